//! What a module needs for the instructions in its functions, found in one pass.

use spirv::Scope;

use super::collector::Collector;
use super::declarations::{add_rare, is_extended};
use super::stage_bound::{self, Bound, ByFunction};
use super::subject::{Declared, Subject, placed, scalar_of};
use super::{atomics, indexing, offsets};
use crate::binary::{Instruction, instruction_at};
use crate::grammar::Opcode;
use crate::reflect::ScalarType;
use crate::requirements::table::named;

/// What the rules for entry points need to know of the code.
#[derive(Default)]
pub(super) struct Found {
    pub(super) stage_bound: ByFunction,
    /// Whether an array of descriptors is handed on whole, so that only tracing finds its indices.
    pub(super) has_passed_arrays: bool,
    /// Whether vertices go to a stream other than the first.
    pub(super) has_later_streams: bool,
}

/// Nearly all of a shader is arithmetic, loads and stores, which no rule is about.
fn is_plain(opcode: Opcode) -> bool {
    const fn number(opcode: Opcode) -> usize {
        opcode.as_raw() as usize
    }
    static PLAIN: [bool; 256] = {
        let mut plain = [true; 256];
        let spans = [
            (Opcode::FunctionCall, Opcode::FunctionCall),
            (Opcode::AccessChain, Opcode::InBoundsAccessChain),
            (Opcode::CopyObject, Opcode::CopyObject),
            (Opcode::ImageSampleImplicitLod, Opcode::ImageDrefGather),
            (Opcode::BitFieldInsert, Opcode::BitCount),
            (Opcode::EmitStreamVertex, Opcode::AtomicXor),
        ];
        let mut at = 0;
        while at < spans.len() {
            let mut opcode = number(spans[at].0);
            while opcode <= number(spans[at].1) {
                plain[opcode] = false;
                opcode += 1;
            }
            at += 1;
        }
        plain
    };
    PLAIN.get(number(opcode)) == Some(&true)
}

pub(super) fn add(needs: &mut Collector, subject: &Subject<'_>) -> Found {
    let (words, mut found, mut is_stage_bound) = (subject.module.words(), Found::default(), false);
    let mut offset = subject.module.declarations().end as u32;
    while let Some(instruction) = instruction_at(words, offset) {
        offset = instruction.end() as u32;
        match instruction.opcode() {
            opcode if is_plain(opcode) => {}
            Opcode::AccessChain
            | Opcode::InBoundsAccessChain
            | Opcode::FunctionCall
            | Opcode::CopyObject => {
                if subject.has(Declared::DESCRIPTOR_ARRAYS) {
                    found.has_passed_arrays |= indexing::add(needs, subject, instruction);
                }
            }
            _ => is_stage_bound |= add_instruction(needs, subject, &mut found, instruction),
        }
    }
    if is_stage_bound {
        found.stage_bound = ByFunction::new(subject);
    }
    found
}

/// Returns whether the instruction's needs also depend on the stage.
#[inline(never)]
fn add_instruction(
    needs: &mut Collector,
    subject: &Subject<'_>,
    found: &mut Found,
    instruction: Instruction<'_>,
) -> bool {
    let reason = || placed(instruction);
    let result = || scalar_of(subject.ty(instruction.word(1))?);
    match instruction.opcode() {
        Opcode::ControlBarrier
        | Opcode::ControlBarrierArriveEXT
        | Opcode::ControlBarrierWaitEXT => {
            add_memory_scope(needs, subject, instruction, 2);
        }
        Opcode::MemoryBarrier => add_memory_scope(needs, subject, instruction, 1),
        Opcode::ReadClockKHR => {
            match subject.unsigned(instruction.word(3)).and_then(Scope::from_u32) {
                Some(Scope::Subgroup) => needs.add(named::shaderSubgroupClock, 6267, &reason),
                _ => needs.add(named::shaderDeviceClock, 6268, &reason),
            }
        }
        Opcode::BitFieldInsert
        | Opcode::BitFieldSExtract
        | Opcode::BitFieldUExtract
        | Opcode::BitReverse
        | Opcode::BitCount => {
            let base = || scalar_of(subject.type_of(instruction.word(3))?);
            if subject.has(Declared::OTHER_INTEGERS) && base().is_some_and(|it| it.bits() != 32) {
                let reason = || {
                    format!("{} works on integers that are not 32 bits wide", placed(instruction))
                };
                needs.add(named::maintenance9, 10824, &reason);
            }
        }
        Opcode::EmitStreamVertex | Opcode::EndStreamPrimitive => {
            let streams = subject.unsigned(instruction.word(1)).map(|it| u64::from(it) + 1);
            found.has_later_streams |= streams != Some(1);
            needs.limit(named::maxTransformFeedbackStreams, streams, 6310, &reason);
        }
        Opcode::EmitMeshTasksEXT => {
            // A count that is computed at run time is the application's to keep within the limit.
            let counts = [1, 2, 3].map(|at| subject.unsigned(instruction.word(at)).map(u64::from));
            for (axis, count) in counts.into_iter().enumerate().filter(|it| it.1.is_some()) {
                needs.limit(
                    named::maxMeshWorkGroupCount.element(axis),
                    count,
                    7299 + axis as u32,
                    &reason,
                );
            }
            let total =
                counts.into_iter().try_fold(1, |all: u64, it| Some(all.saturating_mul(it?)));
            needs.limit(named::maxMeshWorkGroupTotalCount, total.or(Some(0)), 7302, &reason);
        }
        Opcode::FmaKHR => match result() {
            Some(ScalarType::F16) => needs.add(named::shaderFmaFloat16, 10977, &reason),
            Some(ScalarType::F64) => needs.add(named::shaderFmaFloat64, 10979, &reason),
            _ => needs.add(named::shaderFmaFloat32, 10978, &reason),
        },
        Opcode::ExtInstWithForwardRefsKHR => add_rare(needs, subject, instruction),
        opcode if opcode.is_atomic() => {
            add_memory_scope(needs, subject, instruction, if opcode.has_result() { 4 } else { 2 });
            atomics::add(needs, subject, instruction);
        }
        opcode => {
            offsets::add(needs, subject, instruction);
            let bound = stage_bound::of(opcode);
            if bound.contains(Bound::SUBGROUP) {
                add_group_operation(needs, subject, instruction);
            }
            return !bound.is_empty();
        }
    }
    false
}

fn add_memory_scope(
    needs: &mut Collector,
    subject: &Subject<'_>,
    instruction: Instruction<'_>,
    at: usize,
) {
    let reason = |scope| format!("{} has the memory scope {scope}", placed(instruction));
    match subject.unsigned(instruction.word(at)).and_then(Scope::from_u32) {
        Some(Scope::Device) => {
            needs.device_scope(&|| reason("Device, and the Vulkan memory model is enabled"));
        }
        Some(Scope::QueueFamily) => {
            needs.add(named::vulkanMemoryModel, 6266, &|| reason("QueueFamily"))
        }
        _ => {}
    }
}

fn add_group_operation(needs: &mut Collector, subject: &Subject<'_>, instruction: Instruction<'_>) {
    let opcode = instruction.opcode();
    if subject.has(Declared::OTHER_INTEGERS | Declared::HALF) {
        let ty = match opcode {
            Opcode::GroupNonUniformAllEqual => subject.type_of(instruction.word(4)),
            Opcode::GroupNonUniformPartitionEXT => subject.type_of(instruction.word(3)),
            _ => subject.ty(instruction.word(1)),
        };
        if let Some(scalar) = ty.and_then(scalar_of).filter(|&scalar| is_extended(scalar)) {
            let reason = || format!("{} works on {scalar}", placed(instruction));
            needs.add(named::shaderSubgroupExtendedTypes, 6275, &reason);
        }
    }
    let is_dynamic = || !subject.is_constant(instruction.word(5));
    let (feature, rule, what) = match opcode {
        Opcode::GroupNonUniformQuadBroadcast if is_dynamic() => {
            (named::subgroupBroadcastDynamicId, 6276, "an index that is not constant")
        }
        Opcode::GroupNonUniformBroadcast if is_dynamic() => {
            (named::subgroupBroadcastDynamicId, 6277, "an id that is not constant")
        }
        Opcode::GroupNonUniformRotateKHR if instruction.words().len() > 6 => {
            (named::shaderSubgroupRotateClustered, 9566, "a cluster size")
        }
        _ => return,
    };
    needs.add(feature, rule, &|| format!("{} has {what}", placed(instruction)));
}
