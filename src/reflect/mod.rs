//! Views of a [`Module`](crate::Module): small `Copy` values. Plain facts are there for
//! the asking; look-ups by name and checks return a `Result`.
//!
//! The ones that every renderer needs are also at the crate's root.

pub(crate) mod binding;
pub(crate) mod block;
pub(crate) mod compilers;
pub(crate) mod decoration;
pub(crate) mod entry_point;
pub(crate) mod interface;
mod module;
pub(crate) mod names;
pub(crate) mod specialization;
mod ty;
pub(crate) mod usage;
mod variable;

pub use self::binding::{Binding, DescriptorSet, PushConstants, RegisterClass};
pub(crate) use self::block::{
    Axis, DeclaredField, Differences, Element, Lattice, Leaf, MatrixForms, Merged, Miss, Position,
    Refusal, Segment, TypeKey, Unresolved, check_address, loosely, path, size_of_scalar,
};
pub use self::block::{Block, Field, FieldKind, HostShape, HostType, OwnedValue, Value};
pub(crate) use self::decoration::Decorations;
pub use self::decoration::{Decoration, Qualifiers};
pub use self::entry_point::{EntryPoint, ExecutionMode};
pub(crate) use self::interface::vector_format;
pub use self::interface::{
    FeedbackBuffer, FeedbackOutput, InterfaceMember, InterfaceVariable, Interpolation,
};
pub use self::module::{Source, Version};
pub use self::names::BindingKey;
pub(crate) use self::names::{MOST_SEGMENTS, Numbered, Site, Start};
pub use self::specialization::{
    MapEntry, SpecConstant, SpecKey, Specialization, SpecializationInfo,
};
pub use self::ty::{Image, Member, Type, TypeKind};
pub use self::usage::handles::{HeapAccess, SamplerPair};
pub(crate) use self::usage::used_in;
pub use self::usage::{Access, Indexing, Usage};
pub use self::variable::Variable;
pub use crate::grammar::{Enumerant, Generator, SpirvEnum};
pub use crate::resource::DescriptorCount;
pub use crate::types::{Length, Scalar, ScalarType};

/// Gives a view `Eq` and `Hash` by identity, and a `Debug` that shows the accessors listed.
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

        debug_by_accessors!($view<'_>: $($accessor)+);
    };
}

use view_traits;
