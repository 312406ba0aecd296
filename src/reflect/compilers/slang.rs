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
