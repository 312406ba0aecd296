//! The specialization constants that an entry point depends on.

use crate::binary::Id;
use crate::reflect::{EntryPoint, SpecConstant};
use crate::usage::Step;

pub(crate) fn used(entry: EntryPoint<'_>) -> Vec<SpecConstant<'_>> {
    let is_conservative = entry.module.path_usage().is_conservative;
    let declared = entry
        .effects()
        .filter_map(|(step, _)| if let Step::Declaration(id) = step { Some(id) } else { None });
    let mut used: Vec<Id> = declared.collect();
    used.sort_unstable();
    let is_used = |constant: &SpecConstant<'_>| {
        constant.rows.iter().any(|row| used.binary_search(&row.id.into()).is_ok())
    };
    entry.module.spec_constants().filter(|constant| is_conservative || is_used(constant)).collect()
}
