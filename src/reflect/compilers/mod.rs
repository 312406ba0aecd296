//! What each compiler does beyond the specification: its wrappers, its names, its counters.

mod as_written;
pub(crate) mod debug_info;
pub(crate) mod dxc;
pub(crate) mod glslang;
pub(crate) mod naga;
pub(crate) mod slang;
#[cfg(feature = "codegen")]
pub(crate) mod source_names;
pub(crate) mod tessellation;
pub(crate) mod varyings;

use std::collections::HashMap;

pub(crate) use self::as_written::{AsWritten, Holders};
use super::Field;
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
    let mut counters = HashMap::new();
    for (name, row) in named.clone() {
        if let Some(buffer) = counted_buffer(name) {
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
