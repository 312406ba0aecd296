//! What the source calls an input or output, whichever compiler has added to that.

use super::dxc;
use crate::reflect::{InterfaceVariable, Member};

/// The name and the semantic of a variable, or of a member of an interface block.
#[derive(Clone, Copy)]
pub(crate) struct Label<'m> {
    pub(crate) name: Option<&'m str>,
    pub(crate) semantic: Option<&'m str>,
}

impl<'m> Label<'m> {
    pub(crate) fn of(variable: InterfaceVariable<'m>, member: Option<Member<'m>>) -> Self {
        match member {
            Some(member) => Self { name: member.name(), semantic: dxc::member_semantic(member) },
            None => Self {
                name: variable.name().and_then(field_name),
                semantic: dxc::semantic(variable),
            },
        }
    }

    /// Equal for semantics that are the same: case does not matter, and `TEXCOORD` is `TEXCOORD0`.
    pub(crate) fn semantic_key(self) -> Option<String> {
        let (name, index) = dxc::split_semantic(self.semantic?);
        Some(name.to_ascii_uppercase() + index)
    }

    /// Equal for an output and an input that are named as one value. A GLSL stage cannot give both
    /// one name, so `outColor` and `inColor`, or `out_color` and `in_color`, count as such.
    pub(crate) fn name_key(self) -> Option<String> {
        let name = self.name?;
        let rest = name.strip_prefix("in").or_else(|| name.strip_prefix("out"));
        let core = match rest {
            Some(rest) if rest.starts_with(|c: char| c == '_' || c.is_ascii_uppercase()) => rest,
            _ => name,
        };
        Some(core.trim_start_matches('_').to_ascii_lowercase())
    }
}

/// glslang and Slang name a variable after the parameter or result that it was taken from, and the
/// field in that: `input.tint`, `@entryPointOutput.tint`. DXC keeps only the semantic.
fn field_name(name: &str) -> Option<&str> {
    if name.starts_with("in.var.") || name.starts_with("out.var.") {
        return None;
    }
    Some(name.split_once('.').map_or(name, |(_, field)| field))
}
