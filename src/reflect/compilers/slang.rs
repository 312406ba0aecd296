//! The habits of Slang.

use crate::module::Module;
use crate::reflect::{Binding, Field, FieldKind, Member, Type, Variable};
use crate::types::{Length, Shape};

/// The array in a structured buffer, or the struct in a parameter block.
pub(super) const WRAPPED_MEMBER: &str = "__member0";

/// A struct whose one member, the array `data`, gives a value its layout.
#[derive(Clone, Copy)]
pub(crate) enum Wrapper {
    Array,
    /// An array of vectors. If it is transposed, the source's `m[i][j]` is `data[j][i]`.
    Matrix {
        is_transposed: bool,
    },
}

/// The one member of a [`Wrapper`].
const DATA: &str = "data";

/// If a struct is a [`Wrapper`], its member and its kind.
pub(crate) fn wrapped(ty: Type<'_>) -> Option<(Member<'_>, Wrapper)> {
    if ty.members().len() != 1 {
        return None;
    }
    let data = ty.member(0)?;
    if !matches!(data.ty().row().shape, Shape::Array { .. }) {
        return None;
    }
    let name = ty.name()?;
    let wrapper = if let Some(rest) = name.strip_prefix("_MatrixStorage") {
        Wrapper::Matrix { is_transposed: rest.contains("ColMajor") }
    } else if name.starts_with("_Array") {
        Wrapper::Array
    } else {
        return None;
    };
    (data.name() == Some(DATA)).then_some((data, wrapper))
}

/// The buffer that a counter of this name belongs to.
pub(super) fn counted_buffer(counter: &str) -> Option<String> {
    Some(format!("{}.elements", counter.strip_suffix(".counter")?))
}

/// What starts the name of a `cbuffer`'s type.
pub(super) const CBUFFER_PREFIX: &str = "SLANG_ParameterGroup_";

/// Whether Slang wrote a module, or a tool did that may have passed Slang's names on.
pub(super) fn may_have_written(module: &Module<'_>) -> bool {
    const UNREGISTERED: u16 = 0;
    const ASSEMBLER: u16 = 7;
    const LINKER: u16 = 17;
    const SLANG: u16 = 40;
    matches!(module.generator().tool(), SLANG | UNREGISTERED | ASSEMBLER | LINKER)
}

const ENTRY_POINT_TYPE_PREFIX: &str = "EntryPointParams";

/// Whether it gathers the `uniform` parameters of one entry point.
pub(crate) fn holds_entry_point_uniforms(variable: Variable<'_>) -> bool {
    variable.ty().name().is_some_and(|name| name.starts_with(ENTRY_POINT_TYPE_PREFIX))
}

/// Whether a block of this type gathers loose uniforms, or is a `cbuffer`.
pub(super) fn is_gathering(type_name: &str) -> bool {
    let prefixes = [ENTRY_POINT_TYPE_PREFIX, "GlobalParams", CBUFFER_PREFIX];
    prefixes.iter().any(|prefix| type_name.starts_with(prefix))
}

/// Whether this is Slang's own name for a block of loose uniforms.
pub(super) fn is_generated_block(name: &str) -> bool {
    matches!(name, "globalParams" | "entryPointParams")
}

/// An append buffer is called `NAME.elements`, beside its `NAME.counter`.
pub(super) fn without_elements<'m>(variable: Variable<'_>, name: &'m str) -> &'m str {
    match name.strip_suffix(".elements") {
        Some(buffer) if Binding { variable }.counter().is_some() => buffer,
        _ => name,
    }
}

/// For a resource called `material.layers.map`, the block that it was moved out of, and the rest.
pub(super) fn moved_out_of<'n>(
    variable: Variable<'_>,
    name: &'n str,
) -> Option<(&'n str, &'n str)> {
    let (holder, inner) = name.split_once('.')?;
    if !may_have_written(variable.module) {
        return None;
    }
    let is_counter = inner == "counter" && variable.block().is_some();
    if is_counter && !is_generated_block(holder) && has_elements(variable.module, holder) {
        return None;
    }
    Some((holder, inner))
}

fn has_elements(module: &Module<'_>, append_buffer: &str) -> bool {
    module.binding(format!("{append_buffer}.elements").as_str()).is_ok()
}

/// The member in which a struct holds what it inherits.
const BASE: &str = "base";

/// Whether a part of a resource's name may stand for what a struct inherits.
pub(crate) fn may_be_base(module: &Module<'_>, name: &str) -> bool {
    name == BASE && may_have_written(module)
}

/// The part of a struct that it inherits.
///
/// An author's own first member called `base` looks the same. It is told apart only if another
/// member has its type, as in a material with the layers `base` and `coat`.
pub(crate) fn base_of(derived: Field<'_>) -> Option<Field<'_>> {
    let base = derived.field_at(0)?;
    if base.kind() != FieldKind::Struct || !may_be_base(derived.module, base.name()?) {
        return None;
    }
    let has_sibling = derived.ty().members().skip(1).any(|member| member.ty() == base.ty());
    if has_sibling { None } else { Some(base) }
}

/// Whether it is one of the arrays through which handles reach the bindless heap.
pub(crate) fn is_heap(variable: Variable<'_>) -> bool {
    variable.name() == Some("__slang_resource_heap")
}

/// Whether it may be a byte-address buffer, which is declared anew for each type that is loaded.
///
/// Only `-fspv-reflect` records the source's type. Without that, a structured buffer of plain
/// numbers looks the same. One of structs does not, since a struct is loaded member by member.
pub(crate) fn may_be_byte_address_buffer(variable: Variable<'_>) -> bool {
    let Some(array) = variable.block().and_then(|block| block.root().only_field()) else {
        return false;
    };
    if array.name() != Some(WRAPPED_MEMBER) || array.length() != Some(Length::Runtime) {
        return false;
    }
    match (Binding { variable }).user_type() {
        Some(user_type) => user_type.contains("byteaddressbuffer"),
        None => !array.holds_structs(),
    }
}
