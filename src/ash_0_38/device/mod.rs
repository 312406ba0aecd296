//! Checking a physical device, and creating a device with what shaders need.
//!
//! `generated.rs` calls the macro `structures!` once for features and once for properties. That
//! implements the traits here for each of ash's structs, so that they can be used as trait objects.

#[rustfmt::skip]
mod generated;
mod info;
mod support;

use ash::vk;

use self::info::Chained;
pub use self::info::DeviceInfo;
pub use self::support::DeviceSupport;
use crate::requirements::table::Member;

/// A struct whose members can be read.
trait Fields {
    /// `None` if the struct does not have the member.
    fn get(&self, member: Member) -> Option<i64>;
}

/// A struct whose features can be turned on.
trait Switches: Fields {
    /// Returns whether the struct has the feature.
    fn enable(&mut self, member: Member) -> bool;
}

/// A struct of features that can be chained, both to query a device and to create one.
trait Features: Switches + vk::ExtendsPhysicalDeviceFeatures2 + Chained {}

impl<T: Switches + vk::ExtendsPhysicalDeviceFeatures2 + Chained> Features for T {}

/// A struct of properties that can be chained to query a device.
trait Properties: Fields + vk::ExtendsPhysicalDeviceProperties2 {}

impl<T: Fields + vk::ExtendsPhysicalDeviceProperties2> Properties for T {}

/// Vulkan's number for a field's value.
trait Number {
    fn number(self) -> i64;
}

macro_rules! numbers {
    ($($ty:ty: |$it:ident| $raw:expr;)+) => {$(
        impl Number for $ty {
            fn number(self) -> i64 {
                let $it = self;
                $raw.into()
            }
        }
    )+};
}

numbers! {
    u32: |it| it;
    i32: |it| it;
    vk::ShaderStageFlags: |it| it.as_raw();
    vk::SubgroupFeatureFlags: |it| it.as_raw();
    vk::ShaderFloatControlsIndependence: |it| it.as_raw();
}

/// Takes each struct with its row, and each of its fields with its row. The root is the struct of
/// Vulkan 1.0, which is never chained. It also defines the function `$new`, which makes an empty struct
/// from its row.
macro_rules! structures {
    ($new:ident -> $kind:ident; root $root:ident $root_fields:tt $($row:literal $name:ident $fields:tt)+) => {
        structures!(@$kind vk::$root, $root_fields);
        $(structures!(@$kind vk::$name<'static>, $fields);)+

        /// `None` for the root, and for a struct that this ash lacks.
        pub(super) fn $new(structure: Structure) -> Option<Box<dyn $kind>> {
            Some(match structure.0 {
                $($row => Box::new(vk::$name::default()),)+
                _ => return None,
            })
        }
    };
    (@Properties $ty:ty, { $($row:literal $field:ident $([$element:literal])?),* }) => {
        impl Fields for $ty {
            fn get(&self, member: Member) -> Option<i64> {
                match member.0 {
                    $($row => Some(Number::number(self.$field$([$element])?)),)*
                    _ => None,
                }
            }
        }
    };
    (@Features $ty:ty, { $($row:literal $field:ident),* }) => {
        structures!(@Properties $ty, { $($row $field),* });

        impl Switches for $ty {
            fn enable(&mut self, member: Member) -> bool {
                match member.0 {
                    $($row => self.$field = vk::TRUE,)*
                    _ => return false,
                }
                true
            }
        }
    };
}

use structures;
