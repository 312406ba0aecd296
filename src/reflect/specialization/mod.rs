//! Specialization constants, and values for them.

mod constant;
mod info;
mod values;

pub use constant::SpecConstant;
pub use info::{MapEntry, SpecializationInfo};
pub use values::{SpecKey, Specialization};
