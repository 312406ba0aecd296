//! Views of a [`Module`](crate::Module): small `Copy` values. Plain facts are there for
//! the asking; look-ups by name and checks return a `Result`.
//!
//! The ones that every renderer needs are also at the crate's root.

pub(crate) mod binding;
pub(crate) mod block;
pub(crate) mod compilers;
pub(crate) mod decoration;
pub(crate) mod entry_point;
mod execution_mode;
pub(crate) mod interface;
mod module;
pub(crate) mod names;
mod push_constants;
mod register_class;
mod source;
pub(crate) mod specialization;
mod ty;
pub(crate) mod usage;
mod variable;
mod version;

pub use binding::{Binding, DescriptorSet};
pub use block::{Block, Field, FieldKind, HostShape, HostType, OwnedValue, Value};
pub use decoration::{Decoration, Qualifiers};
pub use entry_point::EntryPoint;
pub use execution_mode::ExecutionMode;
pub use interface::{
    FeedbackBuffer, FeedbackOutput, InterfaceMember, InterfaceVariable, Interpolation,
};
pub use names::BindingKey;
pub use push_constants::PushConstants;
pub use register_class::RegisterClass;
pub use source::Source;
pub use specialization::{MapEntry, SpecConstant, SpecKey, Specialization, SpecializationInfo};
pub use ty::{Image, Member, Type, TypeKind};
pub use usage::heaps::HeapAccess;
pub use usage::samplers::SamplerPair;
pub use usage::{Access, Indexing, Usage};
pub use variable::Variable;
pub use version::Version;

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
