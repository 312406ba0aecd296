//! The inputs or outputs that an entry point lists.

use spirv::StorageClass;

use super::InterfaceVariable;
use crate::hash::FastMap;
use crate::reflect::EntryPoint;

/// The listed variables of one class, in the order of the list. Old modules may list one twice;
/// it comes once.
#[inline]
pub(crate) fn listed(
    entry: EntryPoint<'_>,
    class: StorageClass,
) -> impl Iterator<Item = InterfaceVariable<'_>> {
    let module = entry.module;
    // Most modules have few variables, and need no allocation.
    let (mut seen_low, mut seen_high) = (0_u128, FastMap::default());
    let mut is_new = move |row: u32| match 1_u128.checked_shl(row) {
        Some(bit) => {
            let was_seen = seen_low & bit != 0;
            seen_low |= bit;
            !was_seen
        }
        None => seen_high.insert(row, ()).is_none(),
    };
    let rows = module.declarations().listed(module.words(), entry.row());
    rows.map(|row| module.variable_at(row))
        .filter(move |variable| variable.storage_class() == class && is_new(variable.index))
        .map(move |variable| InterfaceVariable { variable, entry })
}

/// The same by location, and then the built-ins.
pub(crate) fn by_location(
    entry: EntryPoint<'_>,
    class: StorageClass,
) -> Vec<InterfaceVariable<'_>> {
    let key = |it: &InterfaceVariable<'_>| {
        let placement = it.placement();
        let first = placement.location.or_else(|| it.members().next()?.location());
        (first.unwrap_or(u32::MAX), placement.component.unwrap_or(0), it.variable.index)
    };
    let mut found = Vec::with_capacity(entry.row().interface.range().len().min(16));
    found.extend(listed(entry, class));
    found.sort_by_cached_key(key);
    found
}
