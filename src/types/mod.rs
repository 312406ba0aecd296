//! The type graph with its sizes, and constants with their values.

mod constants;
mod declare;
mod fold;
mod repeated;
mod scalar;
mod std430;
mod structure;
mod table;

pub(crate) use constants::{Constants, Scope, SpecRow};
pub(crate) use fold::fold;
pub use scalar::{Scalar, ScalarType};
pub(crate) use std430::{Footprint, std430_footprints};
pub use table::Length;
pub(crate) use table::{Holds, MemberRow, Shape, TypeIndex, TypeRow, Types};
