//! The habits of each compiler.

pub(crate) mod dxc;
pub(crate) mod glslang;
