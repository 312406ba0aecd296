//! What a module needs for the instructions in its functions, found in one pass.

use spirv::{ImageOperands, Scope, StorageClass};

use super::collector::{Collector, placed};
use super::subgroups::{self, ByFunction, StageBound};
use super::survey::{Declared, Survey, scalar_of};
use super::{declarations, indexing, variables};
use crate::binary::{Instruction, instructions};
use crate::grammar::{Opcode, OperandKind};
use crate::reflect::TypeKind;
use crate::requirements::table::{Member, named};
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
            add_atomic(needs, survey, instruction);
        }
        opcode => {
            add_texel_offset(needs, survey, instruction);
            add_tensor_access(needs, survey, instruction);
            let bound = subgroups::of(opcode);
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

/// A gather has at most this many offsets, and an offset at most this many components. The bound keeps
/// the work for one instruction small in a faulty module.
const MOST: u32 = 4;

/// Takes any instruction.
fn add_texel_offset(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    let Some((mask, offset)) = find_offset(instruction) else { return };
    let is_gather = instruction.opcode().name().is_some_and(|name| name.contains("Gather"));
    if mask.contains(ImageOperands::OFFSET) && !is_gather {
        let reason = || format!("{} has the operand Offset", placed(instruction));
        let advice = "make the offset a constant, or add it to the coordinate";
        needs.avoidable(&[named::maintenance8.is_true()], 10213, advice, &reason);
    }

    // An offset that is computed at run time is the application's to keep within the limits.
    let Some(constant) = survey.declaration(offset).filter(|it| it.opcode().is_constant()) else {
        return;
    };
    if constant.opcode() == Opcode::ConstantNull {
        return;
    }
    if mask.contains(ImageOperands::CONST_OFFSETS) {
        // An array, whose elements follow the constant's type and id.
        for &element in constant.words_from(3).iter().take(MOST as usize) {
            add_constant(needs, survey, instruction, element, is_gather);
        }
    } else {
        add_constant(needs, survey, instruction, offset, is_gather);
    }
}

/// The mask of image operands and the id of the offset, if the instruction has one.
fn find_offset(instruction: Instruction<'_>) -> Option<(ImageOperands, u32)> {
    // With an offset, even the shortest has its mask in word 5 and an operand after it.
    if instruction.words().len() < 7 {
        return None;
    }
    // The mask is the last operand in the grammar, and each one before it takes a word.
    let operands = instruction.opcode().operands();
    if operands.last()?.kind() != OperandKind::ImageOperands {
        return None;
    }
    let mask_word = operands.len();
    let mask = ImageOperands::from_bits_retain(instruction.word(mask_word));
    let any_offset =
        ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS;
    if !mask.intersects(any_offset) {
        return None;
    }
    // At most one kind of offset is given. It follows the bias, the level and the two gradients.
    let words_between = usize::from(mask.contains(ImageOperands::BIAS))
        + usize::from(mask.contains(ImageOperands::LOD))
        + 2 * usize::from(mask.contains(ImageOperands::GRAD));
    Some((mask, instruction.word(mask_word + 1 + words_between)))
}

/// For one constant offset, which is a scalar or a vector.
fn add_constant(
    needs: &mut Collector,
    survey: &Survey<'_>,
    instruction: Instruction<'_>,
    offset: u32,
    is_gather: bool,
) {
    let (lower_limit, lower_rule) =
        if is_gather { (named::minTexelGatherOffset, 6376) } else { (named::minTexelOffset, 6435) };
    let (upper_limit, upper_rule) =
        if is_gather { (named::maxTexelGatherOffset, 6377) } else { (named::maxTexelOffset, 6436) };
    let reason = || format!("the offset of {}", placed(instruction));
    let mut add_value = |value: Option<i64>| match value {
        Some(value) if value < 0 => needs.add(lower_limit.at(value), lower_rule, &reason),
        _ => needs.limit(upper_limit, value.map(i64::unsigned_abs), upper_rule, &reason),
    };
    match survey.type_of(offset).map(|ty| ty.kind()) {
        Some(TypeKind::Vector { length, .. }) => {
            for component in 0..length.min(MOST) {
                add_value(survey.signed(offset, Some(component)));
            }
        }
        _ => add_value(survey.signed(offset, None)),
    }
}

/// Takes any instruction. What a read or a write moves is one scalar or an array of them.
fn add_tensor_access(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    let moved = match instruction.opcode() {
        Opcode::TensorReadARM => survey.ty(instruction.word(1)),
        Opcode::TensorWriteARM => survey.type_of(instruction.word(3)),
        _ => None,
    };
    let Some(moved) = moved else { return };
    let reason = || placed(instruction);
    let mut count = Some(1);
    if let TypeKind::Array { length, .. } = moved.kind() {
        count = length.fixed();
        needs.limit(named::maxTensorShaderAccessArrayLength, count, 9903, &reason);
    }
    let scalar_bytes = scalar_of(moved.without_arrays()).map(|it| u64::from(it.bits() / 8));
    let bytes = count.zip(scalar_bytes).map(|(count, each)| count.saturating_mul(each));
    needs.limit(named::maxTensorShaderAccessSize, bytes, 9904, &reason);
}

/// Takes any atomic instruction.
fn add_atomic(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    // A store has no result, so its type is that of the value which it stores.
    let (ty, pointer) = match instruction.opcode() {
        Opcode::AtomicStore => (survey.type_of(instruction.word(4)), instruction.word(1)),
        _ => (survey.ty(instruction.word(1)), instruction.word(3)),
    };
    let Some(ty) = ty else { return };
    let Some(scalar) = scalar_of(ty) else { return };
    if !scalar.is_float() && scalar.bits() != 64 {
        return;
    }

    let memory = Memory::behind(survey, pointer);
    let needed = if matches!(ty.kind(), TypeKind::Vector { .. }) {
        Some((named::shaderFloat16VectorAtomics, 9581))
    } else if scalar.is_float() {
        for_float(memory, scalar, Operation::of(instruction.opcode()))
    } else {
        for_64_bit_integer(memory)
    };
    let reason = || format!("{} works on {ty} in {}", placed(instruction), memory.name());
    match needed {
        Some((feature, rule)) => needs.add(feature, rule, &reason),
        None => needs.unknown(reason() + ", which no known Vulkan feature enables"),
    }
}

/// The feature and its rule.
fn for_64_bit_integer(memory: Memory) -> Option<(Member, u32)> {
    match memory {
        Memory::Buffer => Some((named::shaderBufferInt64Atomics, 6278)),
        Memory::Shared => Some((named::shaderSharedInt64Atomics, 6279)),
        Memory::Image => Some((named::shaderImageInt64Atomics, 6288)),
        Memory::Other => None,
    }
}

/// The feature and its rule.
fn for_float(memory: Memory, scalar: ScalarType, operation: Operation) -> Option<(Member, u32)> {
    use Memory::{Buffer, Image, Shared};
    use Operation::{Add, MinOrMax, Move};
    use ScalarType::{F16, F32, F64};
    Some(match (memory, scalar, operation) {
        (Buffer, F16, Move) => (named::shaderBufferFloat16Atomics, 6284),
        (Buffer, F16, Add) => (named::shaderBufferFloat16AtomicAdd, 6284),
        (Buffer, F16, MinOrMax) => (named::shaderBufferFloat16AtomicMinMax, 6284),
        (Buffer, F32, Move) => (named::shaderBufferFloat32Atomics, 6284),
        (Buffer, F32, Add) => (named::shaderBufferFloat32AtomicAdd, 6284),
        (Buffer, F32, MinOrMax) => (named::shaderBufferFloat32AtomicMinMax, 6284),
        (Buffer, F64, Move) => (named::shaderBufferFloat64Atomics, 6284),
        (Buffer, F64, Add) => (named::shaderBufferFloat64AtomicAdd, 6284),
        (Buffer, F64, MinOrMax) => (named::shaderBufferFloat64AtomicMinMax, 6284),
        (Shared, F16, Move) => (named::shaderSharedFloat16Atomics, 6285),
        (Shared, F16, Add) => (named::shaderSharedFloat16AtomicAdd, 6285),
        (Shared, F16, MinOrMax) => (named::shaderSharedFloat16AtomicMinMax, 6285),
        (Shared, F32, Move) => (named::shaderSharedFloat32Atomics, 6285),
        (Shared, F32, Add) => (named::shaderSharedFloat32AtomicAdd, 6285),
        (Shared, F32, MinOrMax) => (named::shaderSharedFloat32AtomicMinMax, 6285),
        (Shared, F64, Move) => (named::shaderSharedFloat64Atomics, 6285),
        (Shared, F64, Add) => (named::shaderSharedFloat64AtomicAdd, 6285),
        (Shared, F64, MinOrMax) => (named::shaderSharedFloat64AtomicMinMax, 6285),
        (Image, F32, Move) => (named::shaderImageFloat32Atomics, 6286),
        (Image, F32, Add) => (named::shaderImageFloat32AtomicAdd, 6286),
        (Image, F32, MinOrMax) => (named::shaderImageFloat32AtomicMinMax, 6286),
        _ => return None,
    })
}

/// The groups of floating-point operations that have a feature each.
#[derive(Clone, Copy)]
enum Operation {
    /// A load, a store or an exchange.
    Move,
    Add,
    MinOrMax,
}

impl Operation {
    fn of(opcode: Opcode) -> Self {
        match opcode {
            Opcode::AtomicFAddEXT => Self::Add,
            Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => Self::MinOrMax,
            _ => Self::Move,
        }
    }
}

/// The groups of storage classes that have a feature each.
#[derive(Clone, Copy)]
enum Memory {
    Buffer,
    Shared,
    Image,
    Other,
}

impl Memory {
    /// What the value with this id points into.
    fn behind(survey: &Survey<'_>, pointer: u32) -> Self {
        use StorageClass as Class;
        match survey.class_of(pointer) {
            Some(Class::StorageBuffer | Class::Uniform | Class::PhysicalStorageBuffer) => {
                Self::Buffer
            }
            Some(Class::Workgroup | Class::TaskPayloadWorkgroupEXT) => Self::Shared,
            Some(Class::Image) => Self::Image,
            _ => Self::Other,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Buffer => "a buffer",
            Self::Shared => "workgroup memory",
            Self::Image => "an image",
            Self::Other => "other memory",
        }
    }
}
