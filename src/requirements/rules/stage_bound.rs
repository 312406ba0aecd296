//! Instructions that a device may support in some stages only, and the entry points that reach them.

use super::collector::Collector;
use super::survey::{Declared, Survey};
use super::wording::part_of;
use crate::binary::{Id, instructions};
use crate::grammar::Opcode;
use crate::module::Module;
use crate::reflect::EntryPoint;
use crate::requirements::table::{Member, named};
use crate::sort::Sort;
use crate::vulkan::Stage;

bitflags::bitflags! {
    /// The groups of instructions for which a device says in which stages it supports them.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub(super) struct StageBound: u8 {
        const SUBGROUP = 1;
        const QUAD = 1 << 1;
    }
}

/// The types that a device may support in some stages only, each with the property that lists those
/// stages, its rule, and its name in a reason.
#[rustfmt::skip]
const TYPES: [(Declared, Member, u32, &str); 4] = [
    (Declared::COOPERATIVE_MATRIX_TYPE, named::cooperativeMatrixSupportedStages_KHR, 8985, "cooperative matrices"),
    (Declared::COOPERATIVE_MATRIX_NV_TYPE, named::cooperativeMatrixSupportedStages_NV, 6322, "cooperative matrices"),
    (Declared::COOPERATIVE_VECTOR_TYPE, named::cooperativeVectorSupportedStages, 10091, "cooperative vectors"),
    (Declared::TENSOR_TYPE, named::shaderTensorSupportedStages, 9901, "tensors"),
];

/// As for the validation layer, a type counts for every entry point of the module that declares it.
pub(super) fn add_types(
    needs: &mut Collector,
    survey: &Survey<'_>,
    entry: EntryPoint<'_>,
    stage: Stage,
) {
    for (declared, stages, rule, what) in TYPES {
        if survey.has(declared) {
            needs.add(stages.at(stage.as_raw().into()), rule, &|| part_of(what, entry));
        }
    }
}

/// The groups that an opcode is in. Like the specification, it goes by the opcodes' names.
pub(super) fn of(opcode: Opcode) -> StageBound {
    match opcode {
        Opcode::GroupNonUniformQuadBroadcast
        | Opcode::GroupNonUniformQuadSwap
        | Opcode::GroupNonUniformQuadAllKHR
        | Opcode::GroupNonUniformQuadAnyKHR => StageBound::SUBGROUP | StageBound::QUAD,
        // This is the lowest opcode of all the groups, so the common ones need no look at their names.
        _ if opcode < Opcode::GroupNonUniformElect => StageBound::empty(),
        _ if opcode.name().is_some_and(|name| name.starts_with("OpGroupNonUniform")) => {
            StageBound::SUBGROUP
        }
        _ => StageBound::empty(),
    }
}

/// For each function, the groups that it has instructions of, itself or through its calls. The
/// functions are in the module's order, which is also that of their rows in the index.
pub(super) struct ByFunction(Vec<StageBound>);

/// The fields are rows of functions. Sorting puts the calls of one callee together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Call {
    callee: usize,
    caller: usize,
}

impl ByFunction {
    /// One pass over the code finds each function's own groups and all the calls.
    pub(super) fn new(module: &Module<'_>) -> Self {
        let declarations = module.declarations();
        let mut groups: Vec<StageBound> = Vec::new();
        let mut calls = Vec::new();
        for instruction in instructions(module.words(), declarations.end as u32) {
            if instruction.opcode() == Opcode::Function {
                groups.push(StageBound::empty());
            }
            let Some(current) = groups.len().checked_sub(1) else { continue };
            groups[current] |= of(instruction.opcode());
            if instruction.opcode() == Opcode::FunctionCall {
                let callee = declarations.index.function_row(Id::from_raw(instruction.word(3)));
                calls.extend(callee.map(|row| Call { callee: row as usize, caller: current }));
            }
        }
        pass_to_callers(&mut groups, calls);
        Self(groups)
    }

    pub(super) fn add_needs(&self, needs: &mut Collector, entry: EntryPoint<'_>, stage: Stage) {
        let row = entry.module().declarations().index.function_row(entry.function());
        let Some(&reached) = row.and_then(|row| self.0.get(row as usize)) else { return };
        if reached.contains(StageBound::SUBGROUP) {
            let in_stage = named::subgroupSupportedStages.at(stage.as_raw().into());
            needs.add(in_stage, 6343, &|| part_of("subgroup operations", entry));
        }
        let always_has_quads = matches!(stage, Stage::Fragment | Stage::Compute);
        if reached.contains(StageBound::QUAD) && !always_has_quads {
            let reason = || part_of("quad operations", entry);
            needs.add(named::subgroupQuadOperationsInAllStages, 6342, &reason);
        }
    }
}

/// Gives every function the groups of all that it calls, directly or not. A function is taken up again
/// only when it gains a group, so the work is bounded even where calls form a cycle.
fn pass_to_callers(groups: &mut [StageBound], mut calls: Vec<Call>) {
    calls.order();
    let mut changed: Vec<usize> =
        (0..groups.len()).filter(|&row| !groups[row].is_empty()).collect();
    while let Some(callee) = changed.pop() {
        let passed = groups[callee];
        let first_call = calls.partition_point(|call| call.callee < callee);
        for call in calls[first_call..].iter().take_while(|call| call.callee == callee) {
            if !groups[call.caller].contains(passed) {
                groups[call.caller] |= passed;
                changed.push(call.caller);
            }
        }
    }
}
