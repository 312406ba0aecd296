//! The habits of Slang.

use crate::reflect::{Binding, Member, Type, Variable};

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

const GLOBAL_UNIFORMS: &str = "globalParams";
const ENTRY_POINT_UNIFORMS: &str = "entryPointParams";

fn type_starts_with(variable: Variable<'_>, prefix: &str) -> bool {
    variable.ty().name().is_some_and(|name| name.starts_with(prefix))
}

/// Whether it gathers the `uniform` parameters of one entry point.
pub(crate) fn holds_entry_point_uniforms(variable: Variable<'_>) -> bool {
    type_starts_with(variable, "EntryPointParams")
}

/// Whether it gathers loose uniforms, or is a `cbuffer`.
pub(super) fn has_global_members(variable: Variable<'_>) -> bool {
    holds_entry_point_uniforms(variable)
        || ["GlobalParams", CBUFFER_PREFIX].iter().any(|prefix| type_starts_with(variable, prefix))
}

/// A resource is named after the block that it was moved out of, and an append buffer after its elements.
pub(super) fn source_name<'m>(variable: Variable<'m>, name: &'m str) -> &'m str {
    let inner = [GLOBAL_UNIFORMS, ENTRY_POINT_UNIFORMS]
        .iter()
        .find_map(|block| name.strip_prefix(block)?.strip_prefix('.'));
    let name = inner.unwrap_or(name);
    name.strip_suffix(".elements")
        .filter(|_| Binding { variable }.counter().is_some())
        .unwrap_or(name)
}
