//! The habits of glslang.

use std::collections::HashMap;

use crate::hash::FastMap;
use crate::module::Module;

/// From the row of each buffer to the row of the one that is named as its counter.
pub(crate) fn counters_by_name(module: &Module<'_>) -> FastMap<u32, u32> {
    let named =
        || module.bindings().filter_map(|binding| Some((binding.name()?, binding.variable.index)));
    let counters: HashMap<&str, u32> =
        named().filter_map(|(name, row)| Some((name.strip_suffix("@count")?, row))).collect();
    named().filter_map(|(name, row)| Some((row, *counters.get(name)?))).collect()
}
