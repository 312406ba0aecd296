//! The habits of DXC.

use spirv::Decoration;

use crate::index::Key;
use crate::reflect::{InterfaceVariable, Member, Variable};

pub(crate) fn semantic(variable: InterfaceVariable<'_>) -> Option<&str> {
    // Without `-fspv-reflect`, DXC leaves the semantic only in the name.
    variable.semantic().or_else(|| {
        let name = variable.name()?;
        name.strip_prefix("in.var.").or(name.strip_prefix("out.var."))
    })
}

pub(crate) fn member_semantic(member: Member<'_>) -> Option<&str> {
    member.decorated().text(Key::of(Decoration::UserSemantic))
}

/// Case does not matter, and `TEXCOORD` is `TEXCOORD0`.
pub(crate) fn is_same_semantic(one: &str, other: &str) -> bool {
    let (name, number) = split_semantic(one);
    let (other_name, other_number) = split_semantic(other);
    name.eq_ignore_ascii_case(other_name) && number == other_number
}

/// A semantic's name, and its number without leading zeros, which leaves nothing of 0.
pub(super) fn split_semantic(semantic: &str) -> (&str, &str) {
    let name = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
    (name, semantic[name.len()..].trim_start_matches('0'))
}

pub(crate) fn has_semantic(variable: InterfaceVariable<'_>, wanted: &str) -> bool {
    semantic(variable).is_some_and(|own| is_same_semantic(own, wanted))
}

/// The buffer that a counter of this name belongs to.
pub(super) fn counted_buffer(counter: &str) -> Option<&str> {
    counter.strip_prefix("counter.var.")
}

/// Whether a type is named after its variable, as for a `cbuffer`, a `tbuffer` and `$Globals`.
pub(super) fn is_named_after(type_name: &str, variable_name: &str) -> bool {
    type_name.strip_prefix("type.") == Some(variable_name)
}

/// Whether it is one of the arrays that `ResourceDescriptorHeap` becomes.
pub(crate) fn is_heap(variable: Variable<'_>) -> bool {
    matches!(variable.name(), Some("ResourceDescriptorHeap" | "counter.var.ResourceDescriptorHeap"))
}
