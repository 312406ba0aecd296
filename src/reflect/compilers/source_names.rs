//! The names that the source has, whichever compiler has added to them.

use super::{dxc, glslang, naga, slang};
use crate::reflect::Type;

pub(crate) fn of_struct(ty: Type<'_>) -> Option<&str> {
    let name = ty.name()?;
    if glslang::wrote(ty.module) {
        return Some(name);
    }
    Some(
        dxc::block_name(name).or_else(|| naga::struct_name(ty)).unwrap_or(slang::struct_name(name)),
    )
}

pub(crate) fn of_input(name: &str) -> &str {
    dxc::input_name(name).unwrap_or(name)
}

/// Whether a struct stands for a `cbuffer`, which the source does not declare as a type.
pub(crate) fn is_cbuffer(ty: Type<'_>) -> bool {
    ty.name().is_some_and(|name| dxc::is_cbuffer(name) || name.starts_with(slang::CBUFFER_PREFIX))
}
