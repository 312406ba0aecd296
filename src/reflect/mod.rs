//! Views of a [`Module`](crate::Module): small `Copy` values whose accessors cannot fail.
//!
//! The ones that every renderer needs are at the crate's root.

pub(crate) mod binding;
pub(crate) mod block;
mod coverage;
mod decoration;
pub(crate) mod entry_point;
mod entry_usage;
mod hlsl;
mod host;
pub(crate) mod interface;
pub(crate) mod leaves;
mod module_facts;
mod other_interfaces;
mod path;
pub(crate) mod push_constants;
mod source;
pub(crate) mod specialization;
mod ty;
pub(crate) mod usage;
mod variable;

pub use binding::{BindingKey, DescriptorSet};
pub use decoration::{Decoration, Qualifiers};
pub use entry_point::ExecutionMode;
pub use entry_usage::{HeapAccess, SamplerPair};
pub use hlsl::RegisterClass;
pub use host::HostLayout;
pub use interface::{InterfaceMember, InterfaceVariable, Interpolation};
pub use module_facts::Version;
pub use other_interfaces::{FeedbackBuffer, FeedbackOutput};
pub use push_constants::PushConstants;
pub use source::Source;
pub use specialization::{MapEntry, SpecConstant, SpecKey, SpecializationInfo};
pub use ty::{Image, Member, Type, TypeKind};
pub use usage::{Indexing, Usage};
pub use variable::Variable;

pub use crate::grammar::{Enumerant, Generator, SpirvEnum};
pub use crate::resource::DescriptorCount;
pub use crate::types::{Length, Scalar, ScalarType};

/// Gives a view `Eq` and `Hash` by identity, and a `Debug` that shows the accessors listed.
/// Those must not lead back to the view, because types may form cycles.
macro_rules! view_traits {
    ($view:ident, identity: |$this:ident| $identity:expr, debug: $($accessor:ident)+) => {
        impl PartialEq for $view<'_> {
            fn eq(&self, other: &Self) -> bool {
                let identity = |$this: &Self| $identity;
                identity(self) == identity(other)
            }
        }

        impl Eq for $view<'_> {}

        impl std::hash::Hash for $view<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                let $this = self;
                std::hash::Hash::hash(&$identity, state);
            }
        }

        impl std::fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($view))
                    $(.field(stringify!($accessor), &self.$accessor()))+
                    .finish_non_exhaustive()
            }
        }
    };
}

use view_traits;
