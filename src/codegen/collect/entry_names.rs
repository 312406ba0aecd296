//! Names that follow from entry points.

use std::collections::{HashMap, HashSet};

use crate::binary::ValueId;
use crate::codegen::names::case::{clipped, type_case};
use crate::hash::FastMap;
use crate::limits::Budget;
use crate::module::Module;
use crate::reflect::EntryPoint;
use crate::reflect::compilers::source_names;

/// The name of each of these entry points. Where several have one, their stages tell them apart.
pub(super) fn distinct(entries: &[EntryPoint<'_>]) -> Vec<String> {
    let mut counts = HashMap::<&str, usize>::new();
    for entry in entries {
        *counts.entry(clipped(entry.name())).or_default() += 1;
    }
    let mut names = Vec::new();
    for entry in entries {
        let name = clipped(entry.name());
        names.push(match entry.stage() {
            Some(stage) if counts[name] > 1 => format!("{name} {}", stage.name().to_lowercase()),
            _ => name.to_owned(),
        });
    }
    names
}

/// New names for the variables in which Slang passes the `uniform` parameters of entry points.
///
/// Slang calls them all `entryPointParams`, so only their order would tell them apart. Here the
/// block of the entry point `blur` is `blur params`, and its texture `source` is `blur params.source`.
pub(super) fn of_parameters<'m>(module: &'m Module<'m>) -> FastMap<ValueId, String> {
    let mut names = FastMap::<ValueId, String>::default();
    if !module.variables().any(|it| source_names::within_entry_parameters(it).is_some()) {
        return names;
    }
    let authors_types: HashSet<String> =
        module.types().filter_map(source_names::of_struct).map(type_case).collect();
    let entries: Vec<EntryPoint<'m>> = module.entry_points().collect();
    // Many entry points may share many variables. Past the budget, the rest keep Slang's names.
    let mut budget = Budget::for_analysis(module.words().len());
    for (entry, entry_name) in entries.iter().zip(distinct(&entries)) {
        let mut block = format!("{entry_name} params");
        // An author often has a `BlurParams` for the kernel `blur`, and that keeps its name.
        if authors_types.contains(&type_case(&block)) {
            block = format!("{entry_name} entry params");
        }
        for variable in entry.variables() {
            if budget.spend(1).is_err() {
                return names;
            }
            let Some(rest) = source_names::within_entry_parameters(variable) else { continue };
            let name = format!("{block}{}", clipped(rest));
            // Of several entry points that share a variable, the first in the alphabet names it.
            if names.get(&variable.id()).is_none_or(|known| name < *known) {
                names.insert(variable.id(), name);
            }
        }
    }
    names
}
