//! The type graph with its sizes, and constants with their values.

mod constants;
mod declare;
mod fold;
mod footprint;
mod repeated;
mod scalar;
mod structure;
mod table;

pub use crate::scalar_type::ScalarType;
pub(crate) use constants::{Constants, Content, Scope, SpecRow};
pub(crate) use fold::fold;
pub(crate) use footprint::{Footprint, Packing, footprints, worst_order};
pub use scalar::Scalar;
pub use table::Length;
pub(crate) use table::{Holds, MemberRow, Shape, TypeIndex, TypeRow, Types};
