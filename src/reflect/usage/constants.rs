//! The specialization constants that an entry point depends on.

use spirv::Decoration;

use crate::binary::{Id, instruction_at};
use crate::index::Key;
use crate::reflect::{EntryPoint, SpecConstant};
use crate::sort::Sort;
use crate::usage::Step;

/// By `SpecId`.
pub(crate) fn used(entry: EntryPoint<'_>) -> Vec<SpecConstant<'_>> {
    let module = entry.module;
    let Some(dependence) = module.dependence() else { return Vec::new() };
    let declarations = named_by_code(entry).chain(named_outside_code(entry));
    let mut spec_ids: Vec<u32> = dependence
        .reached_from(declarations)
        .filter_map(|node| module.decorations_of(node).value(Decoration::SpecId))
        .collect();
    spec_ids.order();
    spec_ids.dedup();
    spec_ids.into_iter().filter_map(|id| module.spec_constant_with_id(id)).collect()
}

/// The declarations that the tracer found in the code, all of which depend on a constant.
fn named_by_code(entry: EntryPoint<'_>) -> impl Iterator<Item = Id> {
    let findings = entry.module.all_usage();
    entry.effects(findings).into_effects().filter_map(|effect| {
        match findings.places[effect.place].step {
            Step::Declaration(node) => Some(node),
            _ => None,
        }
    })
}

/// What shapes an entry point without being in its code: the variables that it lists, the
/// workgroup size, and the operands of its execution modes.
fn named_outside_code(entry: EntryPoint<'_>) -> Vec<Id> {
    let module = entry.module;
    let mut ids: Vec<Id> =
        entry.row().interface.of(module.words()).iter().copied().map(Id).collect();
    ids.extend(module.declarations().workgroup_size.map(Id::from));
    let annotations = module.decorations_of(entry.function()).annotations();
    for mode in annotations.filter(|it| it.key == Key::EXECUTION_MODE) {
        if let Some(instruction) = instruction_at(module.words(), mode.offset) {
            instruction.for_each_input(|id| ids.push(id));
        }
    }
    ids
}
