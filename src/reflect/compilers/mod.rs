//! What each compiler does beyond the specification: its wrappers, its names, its counters.

mod as_written;
pub(crate) mod debug_info;
pub(crate) mod dxc;
pub(crate) mod glslang;
pub(crate) mod naga;
pub(crate) mod slang;
#[cfg(any(feature = "codegen", feature = "program"))]
pub(crate) mod source_names;
pub(crate) mod tessellation;
pub(crate) mod varyings;

use std::collections::HashMap;

pub(crate) use self::as_written::{AsWritten, Holders, has_global_members};
use super::{Field, Member};
use crate::hash::FastMap;
use crate::module::Module;

/// What the first index of a matrix counts in a source language.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum MatrixIndexing {
    /// GLSL and WGSL.
    ColumnFirst,
    /// HLSL and Slang.
    RowFirst,
}

impl MatrixIndexing {
    /// From `OpSource`, or else from a generator that has only one kind of language.
    pub(crate) fn of(module: &Module<'_>) -> Option<Self> {
        let indexing = &module.parsed.on_request().has_columns_first;
        let has_columns_first = *indexing.get_or_init(|| has_columns_first(module));
        has_columns_first.map(|it| if it { Self::ColumnFirst } else { Self::RowFirst })
    }
}

fn has_columns_first(module: &Module<'_>) -> Option<bool> {
    use spirv::SourceLanguage::{ESSL, GLSL, HLSL, Slang, WGSL};
    const DXC: u16 = 14;
    const TINT: u16 = 23;
    const SLANG: u16 = 40;
    let language = module.sources().next().and_then(|source| source.language().known());
    match (language, module.generator().tool()) {
        (Some(GLSL | ESSL | WGSL), _) => Some(true),
        (Some(HLSL | Slang), _) | (_, DXC | SLANG) => Some(false),
        (_, TINT) => Some(true),
        _ => naga::wrote(module).then_some(true),
    }
}

/// What the source calls a member; `None` for one that it does not have.
pub(crate) fn source_name(member: Member<'_>) -> Option<&str> {
    let name = member.name().filter(|name| !is_wrapper_member(name))?;
    let in_tuple = slang::tuple_member(name).filter(|_| slang::is_tuple(member.parent));
    Some(in_tuple.unwrap_or(name))
}

/// Whether a member is the one that a compiler makes to hold all of a block.
fn is_wrapper_member(name: &str) -> bool {
    name == slang::WRAPPED_MEMBER || name == glslang::WRAPPED_MEMBER
}

/// Whether the only member of a struct is there because a block must be a struct. DXC and naga
/// give such a member no name.
pub(crate) fn is_wrapped(only: Field<'_>) -> bool {
    match only.member().and_then(|member| member.name()) {
        Some(name) => is_wrapper_member(name),
        // In a stripped module, only its shape tells a wrapper.
        None => only.module.has_names() || only.length().is_some(),
    }
}

/// From the row of each buffer to the row of the one that is named as its counter.
pub(crate) fn counters_by_name(module: &Module<'_>) -> FastMap<u32, u32> {
    let buffers = module.bindings().filter(|binding| binding.variable.block().is_some());
    let named = buffers.filter_map(|binding| Some((binding.name()?, binding.variable.index)));
    let mut counters = HashMap::new();
    let holders = Holders::of([module]);
    for (name, row) in named.clone() {
        let is_authors_own = holders.is_in_authors_struct(module.variable_at(row));
        if let Some(buffer) = counted_buffer(name).filter(|_| !is_authors_own) {
            counters.insert(buffer, row);
        }
    }
    named.filter_map(|(name, row)| Some((row, *counters.get(name)?))).collect()
}

/// The name of the buffer that a counter of this name belongs to.
fn counted_buffer(counter: &str) -> Option<String> {
    match glslang::counted_buffer(counter).or_else(|| dxc::counted_buffer(counter)) {
        Some(buffer) => Some(buffer.to_owned()),
        None => slang::counted_buffer(counter),
    }
}
