//! Specialization constants, and values for them.

mod apply;
mod constant;
mod info;
mod values;

pub(crate) use apply::specialize;
pub use constant::SpecConstant;
pub use info::{MapEntry, SpecializationInfo};
pub use values::{SpecKey, Specialization};
