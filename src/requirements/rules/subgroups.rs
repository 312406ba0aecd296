//! Subgroup operations and cooperative types: what they need, and in which stages.

use super::collector::{Collector, part_of, placed};
use super::survey::{Contents, Survey, scalar_of};
use crate::binary::{Instruction, instructions};
use crate::grammar::Opcode;
use crate::module::Module;
use crate::op;
use crate::pipeline::stages::modes::takes_flag;
use crate::reflect::EntryPoint;
use crate::requirements::table::{Member, named};
use crate::sort::{Sort, equal_range};
use crate::types::ScalarType;
use crate::vulkan::Stage;

/// Takes any `OpGroupNonUniform…`.
pub(super) fn add(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    if let Some(scalar) = operand_scalar(survey, instruction).filter(|&it| is_extended(it)) {
        let reason = || format!("{} works on {scalar}", placed(instruction));
        needs.add(named::shaderSubgroupExtendedTypes, 6275, &reason);
    }

    let Some(op::GroupNonUniformBroadcast { source, cluster_size, .. }) = instruction.decode()
    else {
        return;
    };
    let (feature, rule, what) = match instruction.opcode() {
        Opcode::GroupNonUniformQuadBroadcast if !survey.is_constant(source) => {
            (named::subgroupBroadcastDynamicId, 6276, "an index that is not constant")
        }
        Opcode::GroupNonUniformBroadcast if !survey.is_constant(source) => {
            (named::subgroupBroadcastDynamicId, 6277, "an id that is not constant")
        }
        Opcode::GroupNonUniformRotateKHR if cluster_size.is_some() => {
            (named::shaderSubgroupRotateClustered, 9566, "a cluster size")
        }
        _ => return,
    };
    needs.add(feature, rule, &|| format!("{} has {what}", placed(instruction)));
}

/// The scalar type of the value that is shared. Most operations return a value of the same type.
fn operand_scalar(survey: &Survey<'_>, instruction: Instruction<'_>) -> Option<ScalarType> {
    let ty = if let Some(op::GroupNonUniformAllEqual { value, .. }) = instruction.decode() {
        survey.type_of(value)
    } else if let Some(op::GroupNonUniformPartitionEXT { value, .. }) = instruction.decode() {
        survey.type_of(value)
    } else {
        survey.result_type(instruction)
    };
    scalar_of(ty?)
}

/// Whether subgroup operations take this type only with `shaderSubgroupExtendedTypes`.
fn is_extended(scalar: ScalarType) -> bool {
    scalar == ScalarType::F16 || (scalar.is_integer() && scalar.bits() != 32)
}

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
const TYPES: [(Contents, Member, u32, &str); 4] = [
    (Contents::COOPERATIVE_MATRIX_TYPE, named::cooperativeMatrixSupportedStages_KHR, 8985, "cooperative matrices"),
    (Contents::COOPERATIVE_MATRIX_NV_TYPE, named::cooperativeMatrixSupportedStages_NV, 6322, "cooperative matrices"),
    (Contents::COOPERATIVE_VECTOR_TYPE, named::cooperativeVectorSupportedStages, 10091, "cooperative vectors"),
    (Contents::TENSOR_TYPE, named::shaderTensorSupportedStages, 9901, "tensors"),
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
    if survey.has(Contents::COOPERATIVE_MATRIX_TYPE) && takes_flag(survey.module, stage) {
        let remedy = "so it must be created with REQUIRE_FULL_SUBGROUPS";
        let reason = || format!("{} has cooperative matrices, {remedy}", entry.describe());
        let feature = named::computeFullSubgroups.is_true();
        needs.avoidable(&[feature], 10770, "compile it to SPIR-V 1.6", &reason);
    }
}

/// The groups that an opcode is in. Like the specification, it goes by the opcodes' names.
pub(super) fn of(opcode: Opcode) -> StageBound {
    match opcode {
        Opcode::GroupNonUniformQuadBroadcast
        | Opcode::GroupNonUniformQuadSwap
        | Opcode::GroupNonUniformQuadAllKHR
        | Opcode::GroupNonUniformQuadAnyKHR => StageBound::SUBGROUP | StageBound::QUAD,
        _ if opcode.is_non_uniform_group_operation() => StageBound::SUBGROUP,
        _ => StageBound::empty(),
    }
}

/// For each function, the groups that it has instructions of, itself or through its calls. The
/// functions are in the module's order, which is also that of their rows in the index.
pub(super) struct ByFunction(Vec<StageBound>);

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
            if let Some(op::FunctionCall { function, .. }) = instruction.decode() {
                let callee = declarations.index.function_row(function);
                calls.extend(callee.map(|row| (row as usize, current)));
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
/// only when it gains a group, so the work is bounded even where calls form a cycle. `calls` has the rows
/// of each callee and its caller.
fn pass_to_callers(groups: &mut [StageBound], mut calls: Vec<(usize, usize)>) {
    calls.order();
    let mut changed: Vec<usize> =
        (0..groups.len()).filter(|&row| !groups[row].is_empty()).collect();
    while let Some(callee) = changed.pop() {
        let passed = groups[callee];
        for &(_, caller) in equal_range(&calls, callee, |&(callee, _)| callee) {
            if !groups[caller].contains(passed) {
                groups[caller] |= passed;
                changed.push(caller);
            }
        }
    }
}
