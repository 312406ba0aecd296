//! Vulkan's concepts, with Vulkan's numbers.

mod descriptor;
mod format;
mod stage;
mod synchronization;

pub(crate) use self::descriptor::TypeList;
pub use self::descriptor::{BindingFlags, DescriptorType, ViewType};
pub use self::format::Format;
pub use self::stage::{Stage, Stages};
pub use self::synchronization::{AccessMask, ImageLayout, PipelineStages};

/// Declares an enum whose variants have Vulkan's numbers and names.
macro_rules! vulkan_enum {
    (
        $(#[$doc:meta])* $name:ident: $raw:ty, $prefix:literal;
        $($variant:ident = $number:literal $text:literal $($suffix:literal)?,)+
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $prefix, $text, $($suffix,)? "`")] $variant = $number,)+
        }

        impl $name {
            /// Every value, by number.
            #[allow(dead_code)]
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];

            /// Vulkan's number for it.
            pub const fn as_raw(self) -> $raw {
                self as $raw
            }

            /// The value that has this number in Vulkan.
            pub const fn from_raw(number: $raw) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)+
                    _ => None,
                }
            }

            /// Vulkan's name for it, without its prefix, and without a suffix where none is needed.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

use vulkan_enum;
