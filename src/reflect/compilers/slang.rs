//! The habits of Slang.

use crate::reflect::{Member, Type};

/// The array in a structured buffer, or the struct in a parameter block.
pub(super) const WRAPPED_MEMBER: &str = "__member0";

/// A struct whose one member, `data`, gives a value its layout.
#[derive(Clone, Copy)]
pub(crate) enum Wrapper {
    Array,
    /// An array of vectors. If it is transposed, the source's `m[i][j]` is `data[j][i]`.
    Matrix {
        is_transposed: bool,
    },
}

pub(crate) fn wrapped(ty: Type<'_>) -> Option<(Member<'_>, Wrapper)> {
    let data = ty.member(0).filter(|_| ty.members().len() == 1)?;
    let name = ty.name()?;
    let wrapper = match name.strip_prefix("_MatrixStorage") {
        Some(rest) => Wrapper::Matrix { is_transposed: rest.contains("ColMajor") },
        None => name.starts_with("_Array").then_some(Wrapper::Array)?,
    };
    (data.name() == Some("data")).then_some((data, wrapper))
}

/// The buffer that a counter of this name belongs to.
pub(super) fn counted_buffer(counter: &str) -> Option<String> {
    Some(format!("{}.elements", counter.strip_suffix(".counter")?))
}

/// What starts the name of a `cbuffer`'s type.
#[cfg(feature = "codegen")]
pub(super) const CBUFFER_PREFIX: &str = "SLANG_ParameterGroup_";

/// The source's name for a struct. Slang declares one for each layout, and names it after that.
#[cfg(feature = "codegen")]
pub(super) fn struct_name(type_name: &str) -> &str {
    const LAYOUTS: [&str; 6] =
        ["_std140", "_std430", "_natural", "_scalar", "_logical", "_default"];
    let name = type_name.strip_prefix(CBUFFER_PREFIX).unwrap_or(type_name);
    LAYOUTS.iter().find_map(|layout| name.strip_suffix(layout)).unwrap_or(name)
}

/// The parameter and the field that an input called `input.position` comes from.
#[cfg(feature = "codegen")]
pub(crate) fn split_input(name: &str) -> Option<(&str, &str)> {
    name.split_once('.')
}
