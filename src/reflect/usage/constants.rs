//! The specialization constants that an entry point depends on.

use spirv::Decoration;

use crate::binary::{Id, instruction_at};
use crate::index::Key;
use crate::reflect::{EntryPoint, SpecConstant, SpecKey};
use crate::usage::Step;

pub(crate) fn used(entry: EntryPoint<'_>) -> Vec<SpecConstant<'_>> {
    let (module, declarations) = (entry.module, entry.module.declarations());
    let Some(dependence) = module.dependence() else { return Vec::new() };
    let findings = module.all_usage();
    let in_code = entry.effects(findings).into_effects().filter_map(|effect| {
        match findings.places[effect.place].step {
            Step::Declaration(node) => Some(node),
            _ => None,
        }
    });
    // These shape an entry point without being in its code.
    let mut around: Vec<Id> =
        entry.row().interface.of(module.words()).iter().map(|&id| Id(id)).collect();
    around.extend(declarations.workgroup_size.map(Id::from));
    let modes = module
        .decorations_of(entry.function())
        .annotations()
        .filter(|it| it.key == Key::EXECUTION_MODE);
    for mode in modes.filter_map(|mode| instruction_at(module.words(), mode.offset)) {
        mode.for_each_input(|id| around.push(id));
    }
    let spec_id = |node| module.decorations_of(node).value(Decoration::SpecId);
    let mut spec_ids: Vec<u32> =
        dependence.reached_from(in_code.chain(around)).filter_map(spec_id).collect();
    spec_ids.sort_unstable();
    spec_ids.dedup();
    spec_ids
        .into_iter()
        .filter_map(|id| module.find_spec_constant(&SpecKey::Id(id)).ok()?)
        .collect()
}
