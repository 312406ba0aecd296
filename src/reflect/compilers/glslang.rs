//! The habits of glslang, which `glslc` uses too.

use crate::reflect::Variable;

/// The array in a structured buffer that was written in HLSL.
pub(super) const WRAPPED_MEMBER: &str = "@data";

/// The buffer that a counter of this name belongs to.
pub(super) fn counted_buffer(counter: &str) -> Option<&str> {
    counter.strip_suffix("@count")
}

/// The name of a block's type. An anonymous block has no other.
pub(crate) fn block_name(variable: Variable<'_>) -> Option<&str> {
    let ty = variable.ty().without_arrays();
    if ty.is_struct() { ty.name() } else { None }
}
