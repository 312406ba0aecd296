//! What a module needs for the instructions in its functions, found in one pass.

use spirv::{Scope, StorageClass};

use super::collector::Collector;
use super::stage_bound::{self, ByFunction, StageBound};
use super::survey::{Declared, Survey, scalar_of};
use super::wording::placed;
use super::{atomics, declarations, indexing, offsets, subgroups, tensors, variables};
use crate::binary::{Instruction, instructions};
use crate::grammar::Opcode;
use crate::requirements::table::named;
use crate::types::ScalarType;

/// What the rules for entry points need to know of the code.
#[derive(Default)]
pub(super) struct InCode {
    /// `None` if the module has no instruction that a device may support in some stages only.
    pub(super) stage_bound: Option<ByFunction>,
    /// Whether an array of descriptors is indexed in a way that only tracing can follow.
    pub(super) has_indirect_indexing: bool,
    /// Whether vertices go to a stream other than the first.
    pub(super) has_later_streams: bool,
    pub(super) has_split_barrier: bool,
}

pub(super) fn add(needs: &mut Collector, survey: &Survey<'_>) -> InCode {
    let mut in_code = InCode::default();
    for instruction in instructions(survey.module.words(), survey.module.declarations().end as u32)
    {
        match instruction.opcode() {
            Opcode::AccessChain
            | Opcode::InBoundsAccessChain
            | Opcode::FunctionCall
            | Opcode::CopyObject => {
                if survey.has(Declared::DESCRIPTOR_ARRAYS) {
                    let is_indirect = indexing::add(needs, survey, instruction).is_err();
                    in_code.has_indirect_indexing |= is_indirect;
                }
            }
            _ => add_instruction(needs, survey, &mut in_code, instruction),
        }
    }
    in_code
}

fn add_instruction(
    needs: &mut Collector,
    survey: &Survey<'_>,
    in_code: &mut InCode,
    instruction: Instruction<'_>,
) {
    let mut add_offset = |word: usize, rule: u32| {
        let ty = survey.type_of(instruction.word(word));
        declarations::add_wide_index(needs, instruction, ty, rule);
    };
    match instruction.opcode() {
        Opcode::CooperativeVectorMatrixMulNV => add_offset(6, 11808),
        Opcode::CooperativeVectorMatrixMulAddNV => {
            add_offset(6, 11808);
            add_offset(9, 11808);
        }
        Opcode::CooperativeVectorLoadNV => add_offset(4, 11809),
        Opcode::CooperativeVectorStoreNV
        | Opcode::CooperativeVectorOuterProductAccumulateNV
        | Opcode::CooperativeVectorReduceSumAccumulateNV => add_offset(2, 11809),
        Opcode::ArrayLength | Opcode::UntypedArrayLengthKHR => {
            declarations::add_wide_index(needs, instruction, survey.ty(instruction.word(1)), 11807);
        }
        Opcode::UntypedAccessChainKHR
        | Opcode::UntypedInBoundsAccessChainKHR
        | Opcode::UntypedPtrAccessChainKHR
        | Opcode::UntypedInBoundsPtrAccessChainKHR => add_untyped_chain(needs, survey, instruction),
        Opcode::ControlBarrier
        | Opcode::ControlBarrierArriveEXT
        | Opcode::ControlBarrierWaitEXT => {
            in_code.has_split_barrier |= instruction.opcode() != Opcode::ControlBarrier;
            add_memory_scope(needs, survey, instruction, instruction.word(2));
        }
        Opcode::MemoryBarrier => add_memory_scope(needs, survey, instruction, instruction.word(1)),
        Opcode::ReadClockKHR => add_clock(needs, survey, instruction),
        Opcode::BitFieldInsert
        | Opcode::BitFieldSExtract
        | Opcode::BitFieldUExtract
        | Opcode::BitReverse
        | Opcode::BitCount => add_bit_operation(needs, survey, instruction),
        Opcode::EmitStreamVertex | Opcode::EndStreamPrimitive => {
            let stream = survey.unsigned(instruction.word(1));
            in_code.has_later_streams |= stream != Some(0);
            let count = stream.map(|stream| u64::from(stream) + 1);
            needs.limit(named::maxTransformFeedbackStreams, count, 6310, &|| placed(instruction));
        }
        Opcode::EmitMeshTasksEXT => add_mesh_tasks(needs, survey, instruction),
        Opcode::LoopMerge => add_wait_queues(needs, instruction),
        Opcode::ImageTexelPointer => add_texel_pointer(needs, survey, instruction, 3),
        Opcode::UntypedImageTexelPointerEXT => add_texel_pointer(needs, survey, instruction, 4),
        Opcode::FmaKHR => add_fused_multiply_add(needs, survey, instruction),
        Opcode::ExtInstWithForwardRefsKHR => {
            declarations::add_forward_reference(needs, instruction);
        }
        opcode if opcode.is_atomic() => {
            // The scope follows the pointer, which follows the result's type and id if there is one.
            let scope = instruction.word(if opcode.has_result() { 4 } else { 2 });
            add_memory_scope(needs, survey, instruction, scope);
            atomics::add(needs, survey, instruction);
        }
        opcode => {
            offsets::add(needs, survey, instruction);
            tensors::add(needs, survey, instruction);
            let bound = stage_bound::of(opcode);
            if bound.contains(StageBound::SUBGROUP) {
                subgroups::add(needs, survey, instruction);
            }
            if !bound.is_empty() && in_code.stage_bound.is_none() {
                in_code.stage_bound = Some(ByFunction::new(survey.module));
            }
        }
    }
}

/// An untyped pointer leaves it to each access chain to say how its memory is laid out.
fn add_untyped_chain(needs: &mut Collector, survey: &Survey<'_>, chain: Instruction<'_>) {
    let class = survey.class_of(chain.word(2));
    let base = survey.ty(chain.word(3)).map(|ty| ty.without_arrays());
    if let (Some(class), Some(base)) = (class, base) {
        let name = || format!("the type `{base}` behind an untyped pointer");
        variables::add_block(needs, survey, base, class, &name);
    }
}

/// `scope` is the id of the instruction's memory scope.
fn add_memory_scope(
    needs: &mut Collector,
    survey: &Survey<'_>,
    instruction: Instruction<'_>,
    scope: u32,
) {
    let has_scope = |name: &str| format!("{} has the memory scope {name}", placed(instruction));
    match survey.scope(scope) {
        Some(Scope::Device) => {
            let reason = || has_scope("Device, and the Vulkan memory model is enabled");
            needs.dormant(named::vulkanMemoryModelDeviceScope, 6265, &reason);
        }
        Some(Scope::QueueFamily) => {
            needs.add(named::vulkanMemoryModel, 6266, &|| has_scope("QueueFamily"));
        }
        _ => {}
    }
}

fn add_clock(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    let reason = || placed(instruction);
    match survey.scope(instruction.word(3)) {
        Some(Scope::Subgroup) => needs.add(named::shaderSubgroupClock, 6267, &reason),
        _ => needs.add(named::shaderDeviceClock, 6268, &reason),
    }
}

fn add_bit_operation(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    let base = survey.type_of(instruction.word(3)).and_then(scalar_of);
    if base.is_some_and(|scalar| scalar.bits() != 32) {
        let reason =
            || format!("{} works on integers that are not 32 bits wide", placed(instruction));
        needs.add(named::maintenance9, 10824, &reason);
    }
}

/// A count that is computed at run time is the application's to keep within the limits.
fn add_mesh_tasks(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    let reason = || placed(instruction);
    let counts = [1, 2, 3].map(|word| survey.unsigned(instruction.word(word)).map(u64::from));
    for (axis, rule) in [7299, 7300, 7301].into_iter().enumerate() {
        if counts[axis].is_some() {
            needs.limit(named::maxMeshWorkGroupCount.element(axis), counts[axis], rule, &reason);
        }
    }
    if let [Some(x), Some(y), Some(z)] = counts {
        let total = (x * y).saturating_mul(z);
        needs.limit(named::maxMeshWorkGroupTotalCount, Some(total), 7302, &reason);
    }
}

fn add_wait_queues(needs: &mut Collector, merge: Instruction<'_>) {
    // The `spirv` crate does not have this loop control yet.
    const MULTIPLE_WAIT_QUEUES: u32 = 1 << 28;

    let controls = merge.word(3);
    if controls & MULTIPLE_WAIT_QUEUES == 0 {
        return;
    }
    // The controls' operands are in the order of their bits, and no known control has a higher bit.
    let is_last = controls / MULTIPLE_WAIT_QUEUES == 1;
    let count = if is_last { merge.words_from(4).last().copied().map(u64::from) } else { None };
    needs.limit(named::maxShaderWaitQueues, count, 12426, &|| placed(merge));
}

/// `image_word` is the index of the word that has the pointer to the image.
fn add_texel_pointer(
    needs: &mut Collector,
    survey: &Survey<'_>,
    instruction: Instruction<'_>,
    image_word: usize,
) {
    if survey.has(Declared::TILE_SHADING)
        && survey.class_of(instruction.word(image_word)) == Some(StorageClass::TileAttachmentQCOM)
    {
        needs.add(named::tileShadingAtomicOps, 10706, &|| placed(instruction));
    }
}

fn add_fused_multiply_add(
    needs: &mut Collector,
    survey: &Survey<'_>,
    instruction: Instruction<'_>,
) {
    let reason = || placed(instruction);
    match survey.ty(instruction.word(1)).and_then(scalar_of) {
        Some(ScalarType::F16) => needs.add(named::shaderFmaFloat16, 10977, &reason),
        Some(ScalarType::F64) => needs.add(named::shaderFmaFloat64, 10979, &reason),
        _ => needs.add(named::shaderFmaFloat32, 10978, &reason),
    }
}
