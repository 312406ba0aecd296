//! The inputs or outputs that an entry point lists.

use spirv::StorageClass;

use super::InterfaceVariable;
use crate::hash::FastSet;
use crate::reflect::EntryPoint;
use crate::sort::Sort;

/// The listed variables of one class, in the order of the list. Old modules may list one twice;
/// it comes once.
#[inline]
pub(crate) fn listed(
    entry: EntryPoint<'_>,
    class: StorageClass,
) -> impl Iterator<Item = InterfaceVariable<'_>> {
    let module = entry.module;
    let mut seen = FastSet::default();
    let rows = module.declarations().listed(module.words(), entry.row());
    rows.map(|row| module.variable_at(row))
        .filter(move |variable| variable.storage_class() == class && seen.insert(variable.index))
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
    let mut found: Vec<_> = listed(entry, class).map(|it| (key(&it), it)).collect();
    found.order_by_key(|&(key, _)| key);
    found.into_iter().map(|(_, variable)| variable).collect()
}
