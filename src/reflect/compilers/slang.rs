//! The habits of Slang.

use crate::module::Module;
use crate::reflect::{Binding, Field, FieldKind, Member, Type, Variable};
use crate::types::{Length, Shape};

/// Its number among the generators.
pub(super) const TOOL: u16 = 40;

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

    matches!(module.generator().tool(), TOOL | UNREGISTERED | ASSEMBLER | LINKER)
}

/// Whether it gathers the `uniform` parameters of one entry point.
pub(crate) fn holds_entry_point_uniforms(variable: Variable<'_>) -> bool {
    is_own_block(variable, "entryPointParams", "EntryPointParams")
}

/// Whether a block gathers loose uniforms, or is a `cbuffer`.
pub(super) fn is_gathering(variable: Variable<'_>) -> bool {
    let is_cbuffer = variable.ty().name().is_some_and(|name| name.starts_with(CBUFFER_PREFIX));
    is_cbuffer
        || is_own_block(variable, "globalParams", "GlobalParams")
        || holds_entry_point_uniforms(variable)
}

/// An author may give a struct the name of Slang's own, so the variable must have Slang's name too.
fn is_own_block(variable: Variable<'_>, name: &str, type_prefix: &str) -> bool {
    variable.name() == Some(name)
        && variable.ty().name().is_some_and(|own| own.starts_with(type_prefix))
        && may_have_written(variable.module)
}

/// Whether this is Slang's own name for a block of loose uniforms.
pub(super) fn is_generated_block(name: &str) -> bool {
    matches!(name, "globalParams" | "entryPointParams")
}

/// Slang stores a tuple as a struct with the members `value0`, `value1`, and so on.
const TUPLE_MEMBERS: [&str; 16] = [
    "_0", "_1", "_2", "_3", "_4", "_5", "_6", "_7", "_8", "_9", "_10", "_11", "_12", "_13", "_14",
    "_15",
];

/// What the source calls a member that is declared with this name, if its struct is a tuple.
pub(crate) fn tuple_member(declared: &str) -> Option<&'static str> {
    let number = declared.strip_prefix("value")?;
    TUPLE_MEMBERS.into_iter().find(|name| &name[1..] == number)
}

pub(crate) fn is_tuple(ty: Type<'_>) -> bool {
    let layout = ty.name().and_then(|name| name.strip_prefix("Tuple"));
    layout.is_some_and(|it| it.is_empty() || it.starts_with('_')) && may_have_written(ty.module)
}

/// The member of a tuple that the source calls `_0`, `_1`, and so on.
pub(crate) fn member_of_tuple<'m>(ty: Type<'m>, name: &str) -> Option<Member<'m>> {
    if !TUPLE_MEMBERS.contains(&name) || !is_tuple(ty) {
        return None;
    }
    ty.members_named(&format!("value{}", &name[1..])).next()
}

/// An append buffer is called `NAME.elements`, beside its `NAME.counter`.
pub(super) fn without_elements<'m>(variable: Variable<'_>, name: &'m str) -> &'m str {
    match name.strip_suffix(".elements") {
        Some(buffer) if Binding { variable }.counter().is_some() => buffer,
        _ => name,
    }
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
    let declared_name = array.member().and_then(|member| member.name());
    if declared_name != Some(WRAPPED_MEMBER) || array.length() != Some(Length::Runtime) {
        return false;
    }
    match (Binding { variable }).user_type() {
        Some(user_type) => user_type.contains("byteaddressbuffer"),
        None => !array.holds_structs(),
    }
}
