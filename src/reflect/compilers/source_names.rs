//! The names that the source has for types, inputs and outputs, whichever compiler has added to them.

use super::{dxc, naga, slang};
use crate::reflect::{InterfaceVariable, Member, Type, Variable};

/// The generators' numbers for glslang and for `glslc`.
const GLSLANG_TOOLS: [u16; 2] = [8, 13];

/// Slang declares a struct once for each layout, and ends its name with one of these.
const SLANG_LAYOUTS: [&str; 5] = ["_std140", "_std430", "_natural", "_scalar", "_default"];

/// The same for the layout of C, which only Slang itself is trusted with: an author may write it too.
const SLANG_C_LAYOUT: &str = "_c";

/// Slang's copy of a struct for a function's own variables ends in this, after any layout.
const SLANG_LOGICAL: &str = "_logical";

/// What Slang calls the block of an entry point's `uniform` parameters, and its type.
const SLANG_PARAMETERS: &str = "entryPointParams";
const SLANG_PARAMETERS_TYPE: &str = "EntryPointParams";

/// What the source calls a struct.
pub(crate) fn of_struct(ty: Type<'_>) -> Option<&str> {
    let name = ty.name()?;
    // glslang adds nothing, so there a name like another compiler's is the author's own.
    if GLSLANG_TOOLS.contains(&ty.module.generator().tool()) {
        return Some(name);
    }
    if let Some(block) = dxc_block_name(name) {
        return Some(block);
    }
    // naga rewrites a struct for a uniform buffer if it holds a matrix with two rows.
    if let Some(rewritten) = name.strip_prefix("std140_") {
        if naga::wrote(ty.module) {
            return Some(rewritten);
        }
    }
    let name = name.strip_prefix(slang::CBUFFER_PREFIX).unwrap_or(name);
    let name = name.strip_suffix(SLANG_LOGICAL).unwrap_or(name);
    match name.strip_suffix(SLANG_C_LAYOUT) {
        Some(plain) if slang::may_have_written(ty.module) => Some(plain),
        _ => Some(without_layout(name)),
    }
}

fn without_layout(name: &str) -> &str {
    SLANG_LAYOUTS.iter().find_map(|layout| name.strip_suffix(layout)).unwrap_or(name)
}

/// DXC calls the type of a block `type.NAME`, or with its kind as in `type.PushConstant.NAME`.
fn dxc_block_name(type_name: &str) -> Option<&str> {
    let name = type_name.strip_prefix("type.")?;
    Some(match name.split_once('.') {
        Some(("PushConstant" | "ConstantBuffer" | "TextureBuffer", name)) => name,
        Some((kind, name)) if kind.starts_with("ShaderRecordBuffer") => name,
        _ => name,
    })
}

/// Whether a struct stands for a `cbuffer` or a `tbuffer`, which the source does not declare as a type.
pub(crate) fn is_cbuffer(ty: Type<'_>) -> bool {
    let Some(name) = ty.name() else { return false };
    // DXC's other blocks have their kind in the name, or are `$Globals`.
    let is_of_dxc = name.strip_prefix("type.").is_some_and(|name| !name.contains(['.', '$']));
    is_of_dxc || name.starts_with(slang::CBUFFER_PREFIX)
}

/// If a variable passes `uniform` parameters of an entry point for Slang, the rest of its name: nothing
/// for their block, and `.source` for a resource that was moved out of it.
pub(crate) fn within_entry_parameters(variable: Variable<'_>) -> Option<&str> {
    let rest = variable.name()?.strip_prefix(SLANG_PARAMETERS)?;
    let is_whole_word = rest.is_empty() || rest.starts_with('.');
    (is_whole_word && slang::may_have_written(variable.module)).then_some(rest)
}

/// Whether it is the struct in which Slang gathers the `uniform` parameters of an entry point.
pub(crate) fn is_entry_parameters(ty: Type<'_>) -> bool {
    of_struct(ty) == Some(SLANG_PARAMETERS_TYPE)
}

/// What the source calls an input. DXC names one after its semantic, as `in.var.POSITION`.
pub(crate) fn of_input(name: &str) -> &str {
    name.strip_prefix("in.var.").unwrap_or(name)
}

/// The parameter and the field that an input comes from, which Slang calls `input.position`.
pub(crate) fn split_input(name: &str) -> Option<(&str, &str)> {
    name.split_once('.')
}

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
