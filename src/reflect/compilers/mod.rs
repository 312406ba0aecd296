//! What each compiler does beyond the specification: its wrappers, its names, its counters.

pub(crate) mod debug_info;
pub(crate) mod dxc;
pub(crate) mod glslang;
pub(crate) mod naga;
pub(crate) mod slang;
#[cfg(feature = "codegen")]
pub(crate) mod source_names;

use std::collections::HashMap;

use super::{Field, Variable};
use crate::hash::FastMap;
use crate::module::Module;

/// Whether the only member of a struct is there because a block must be a struct. DXC and naga
/// give such a member no name.
pub(crate) fn is_wrapped(only: Field<'_>) -> bool {
    match only.name() {
        Some(name) => name == slang::WRAPPED_MEMBER || name == glslang::WRAPPED_MEMBER,
        // In a stripped module, only its shape tells a wrapper.
        None => only.module.has_names() || only.length().is_some(),
    }
}

/// From the row of each buffer to the row of the one that is named as its counter.
pub(crate) fn counters_by_name(module: &Module<'_>) -> FastMap<u32, u32> {
    let buffers = module.bindings().filter(|binding| binding.variable.block().is_some());
    let named = buffers.filter_map(|binding| Some((binding.name()?, binding.variable.index)));
    let counted = |name| {
        let plain = glslang::counted_buffer(name).or_else(|| dxc::counted_buffer(name));
        plain.map(str::to_owned).or_else(|| slang::counted_buffer(name))
    };
    let counters: HashMap<String, u32> =
        named.clone().filter_map(|(name, row)| Some((counted(name)?, row))).collect();
    named.filter_map(|(name, row)| Some((row, *counters.get(name)?))).collect()
}

/// Whether the source reads a block's members without naming the block, as for glslang's anonymous ones.
pub(crate) fn has_global_members(variable: Variable<'_>) -> bool {
    variable.ty().is_struct()
        && (variable.name().is_none()
            || dxc::has_global_members(variable)
            || slang::has_global_members(variable))
}

/// A variable's name as the source spells it, without indices: `material.layers.map`.
pub(crate) fn source_name(variable: Variable<'_>) -> Option<&str> {
    Some(slang::source_name(variable, variable.name()?))
}
