//! What a module needs for the instructions in its functions, found in one pass.

use spirv::{ImageOperands, Scope, StorageClass};

use super::collector::{Collector, Why, placed};
use super::declarations::{add_forward_reference, add_wide_index};
use super::survey::{Contents, Survey, scalar_of};
use super::{indexing, subgroups, variables};
use crate::binary::{Instruction, TypeId, ValueId, instructions};
use crate::grammar::{Opcode, OperandKind};
use crate::op;
use crate::reflect::{Type, TypeKind};
use crate::requirements::table::{Member, named};
use crate::types::ScalarType;

pub(super) fn add(needs: &mut Collector, survey: &mut Survey<'_>) {
    let mut rules = CodeRules { needs, survey, found: Contents::empty() };
    let start = survey.module.declarations().end as u32;
    for instruction in instructions(survey.module.words(), start) {
        rules.add(instruction);
    }
    survey.contents |= rules.found;
}

struct CodeRules<'r, 'm> {
    needs: &'r mut Collector,
    survey: &'r Survey<'m>,
    found: Contents,
}

impl CodeRules<'_, '_> {
    /// Takes any instruction. `None` only says that nothing more can be found in it.
    fn add(&mut self, found: Instruction<'_>) -> Option<()> {
        let survey = self.survey;
        let reason = || placed(found);
        match found.opcode() {
            Opcode::AccessChain
            | Opcode::InBoundsAccessChain
            | Opcode::FunctionCall
            | Opcode::CopyObject => {
                if survey.has(Contents::DESCRIPTOR_ARRAYS)
                    && indexing::add(self.needs, survey, found).is_err()
                {
                    self.found |= Contents::INDIRECT_INDEXING;
                }
            }
            Opcode::ArrayLength | Opcode::UntypedArrayLengthKHR => {
                add_wide_index(self.needs, found, survey.result_type(found), 11807);
            }
            Opcode::FmaKHR => match survey.result_type(found).and_then(scalar_of) {
                Some(ScalarType::F16) => self.needs.add(named::shaderFmaFloat16, 10977, &reason),
                Some(ScalarType::F64) => self.needs.add(named::shaderFmaFloat64, 10979, &reason),
                _ => self.needs.add(named::shaderFmaFloat32, 10978, &reason),
            },
            Opcode::TensorReadARM => self.add_tensor_access(found, survey.result_type(found)?),
            Opcode::ExtInstWithForwardRefsKHR => add_forward_reference(self.needs, found),
            opcode if opcode.is_atomic() => self.add_atomic(found)?,
            opcode if !subgroups::of(opcode).is_empty() => {
                subgroups::add(self.needs, survey, found);
                self.found |= Contents::SUBGROUP_OPERATIONS;
            }
            _ => self.add_by_operands(found)?,
        }
        Some(())
    }

    fn add_by_operands(&mut self, found: Instruction<'_>) -> Option<()> {
        let survey = self.survey;
        let reason = || placed(found);
        if let Some(op::ControlBarrier { memory_scope, .. }) = found.decode() {
            if found.opcode() != Opcode::ControlBarrier {
                self.found |= Contents::SPLIT_BARRIER;
            }
            self.add_memory_scope(found, memory_scope);
        } else if let Some(op::MemoryBarrier { memory_scope, .. }) = found.decode() {
            self.add_memory_scope(found, memory_scope);
        } else if let Some(op::ReadClockKHR { scope, .. }) = found.decode() {
            match survey.scope(scope) {
                Some(Scope::Subgroup) => self.needs.add(named::shaderSubgroupClock, 6267, &reason),
                _ => self.needs.add(named::shaderDeviceClock, 6268, &reason),
            }
        } else if let Some(op::BitCount { base, .. }) = found.decode() {
            if scalar_of(survey.type_of(base)?)?.bits() != 32 {
                let reason = || format!("{} works on integers that are not 32 bits wide", reason());
                self.needs.add(named::maintenance9, 10824, &reason);
            }
        } else if let Some(op::EmitStreamVertex { stream }) = found.decode() {
            let stream = survey.unsigned(stream);
            if stream != Some(0) {
                self.found |= Contents::LATER_STREAMS;
            }
            let count = stream.map(|stream| u64::from(stream) + 1);
            self.needs.limit(named::maxTransformFeedbackStreams, count, 6310, &reason);
        } else if let Some(op::EmitMeshTasksEXT { x, y, z, .. }) = found.decode() {
            let counts = [x, y, z].map(|count| survey.unsigned(count).map(u64::from));
            add_mesh_tasks(self.needs, counts, &reason);
        } else if let Some(merge) = found.decode() {
            add_wait_queues(self.needs, merge, &reason);
        } else if let Some(op::TensorWriteARM { object, .. }) = found.decode() {
            self.add_tensor_access(found, survey.type_of(object)?);
        } else if let Some(op::ImageTexelPointer { image, .. }) = found.decode() {
            self.add_texel_pointer(found, image);
        } else if let Some(op::UntypedImageTexelPointerEXT { image, .. }) = found.decode() {
            self.add_texel_pointer(found, image);
        } else if let Some(op::UntypedAccessChainKHR { result, base_type, .. }) = found.decode() {
            self.add_untyped_chain(result, base_type)?;
        } else if let Some(op::UntypedPtrAccessChainKHR { result, base_type, .. }) = found.decode()
        {
            self.add_untyped_chain(result, base_type)?;
        } else if let Some(op::CooperativeVectorLoadNV { offset, .. }) = found.decode() {
            add_wide_index(self.needs, found, survey.type_of(offset), 11809);
        } else if let Some(op::CooperativeVectorStoreNV { offset, .. }) = found.decode() {
            add_wide_index(self.needs, found, survey.type_of(offset), 11809);
        } else if let Some(product) = found.decode::<op::CooperativeVectorMatrixMulNV<'_>>() {
            add_wide_index(self.needs, found, survey.type_of(product.matrix_offset), 11808);
            if let (Opcode::CooperativeVectorMatrixMulAddNV, &[_bias, offset, ..]) =
                (found.opcode(), product.rest)
            {
                add_wide_index(self.needs, found, survey.type_of(ValueId(offset)), 11808);
            }
        } else {
            self.add_texel_offset(found);
        }
        Some(())
    }

    /// An untyped pointer leaves it to each access chain to say how its memory is laid out.
    fn add_untyped_chain(&mut self, chain: ValueId, base_type: TypeId) -> Option<()> {
        let class = self.survey.class_of(chain)?;
        let base = self.survey.module.ty(base_type)?.without_arrays();
        let name = || format!("the type `{base}` behind an untyped pointer");
        variables::add_block(self.needs, self.survey, base, class, &name);
        Some(())
    }

    fn add_memory_scope(&mut self, instruction: Instruction<'_>, scope: ValueId) {
        let has_scope = |name: &str| format!("{} has the memory scope {name}", placed(instruction));
        match self.survey.scope(scope) {
            Some(Scope::Device) => {
                let reason = || has_scope("Device, and the Vulkan memory model is enabled");
                self.needs.dormant(named::vulkanMemoryModelDeviceScope, 6265, &reason);
            }
            Some(Scope::QueueFamily) => {
                self.needs.add(named::vulkanMemoryModel, 6266, &|| has_scope("QueueFamily"));
            }
            _ => {}
        }
    }

    fn add_texel_pointer(&mut self, instruction: Instruction<'_>, image: ValueId) {
        if self.survey.class_of(image) == Some(StorageClass::TileAttachmentQCOM) {
            self.needs.add(named::tileShadingAtomicOps, 10706, &|| placed(instruction));
        }
    }

    /// Takes any instruction.
    fn add_texel_offset(&mut self, instruction: Instruction<'_>) {
        let Some((mask, offset)) = find_offset(instruction) else { return };
        let is_gather = instruction.opcode().name().is_some_and(|name| name.contains("Gather"));
        if mask.contains(ImageOperands::OFFSET) && !is_gather {
            let reason = || format!("{} has the operand Offset", placed(instruction));
            let advice = "make the offset a constant, or add it to the coordinate";
            self.needs.avoidable(&[named::maintenance8.is_true()], 10213, advice, &reason);
        }

        // An offset that is computed at run time is the application's to keep within the limits.
        let Some(constant) = self.survey.declaration(offset).filter(|it| it.opcode().is_constant())
        else {
            return;
        };
        if constant.opcode() == Opcode::ConstantNull {
            return;
        }
        if mask.contains(ImageOperands::CONST_OFFSETS) {
            for element in constant.inputs().take(MOST as usize) {
                self.add_constant(instruction, element, is_gather);
            }
        } else {
            self.add_constant(instruction, offset, is_gather);
        }
    }

    /// For one constant offset, which is a scalar or a vector.
    fn add_constant(&mut self, instruction: Instruction<'_>, offset: ValueId, is_gather: bool) {
        let [(lower_limit, lower_rule), (upper_limit, upper_rule)] = if is_gather {
            [(named::minTexelGatherOffset, 6376), (named::maxTexelGatherOffset, 6377)]
        } else {
            [(named::minTexelOffset, 6435), (named::maxTexelOffset, 6436)]
        };
        let reason = || format!("the offset of {}", placed(instruction));
        let mut add_value = |value: Option<i64>| match value {
            Some(value) if value < 0 => self.needs.add(lower_limit.at(value), lower_rule, &reason),
            _ => self.needs.limit(upper_limit, value.map(i64::unsigned_abs), upper_rule, &reason),
        };
        match self.survey.type_of(offset).map(|ty| ty.kind()) {
            Some(TypeKind::Vector { length, .. }) => {
                for component in 0..length.min(MOST) {
                    add_value(self.survey.signed(offset, Some(component)));
                }
            }
            _ => add_value(self.survey.signed(offset, None)),
        }
    }

    /// What a read or a write moves is one scalar or an array of them.
    fn add_tensor_access(&mut self, instruction: Instruction<'_>, moved: Type<'_>) {
        let reason = || placed(instruction);
        let mut count = Some(1);
        if let TypeKind::Array { length, .. } = moved.kind() {
            count = length.fixed();
            self.needs.limit(named::maxTensorShaderAccessArrayLength, count, 9903, &reason);
        }
        let scalar_bytes = scalar_of(moved.without_arrays()).map(|it| u64::from(it.bits() / 8));
        let bytes = count.zip(scalar_bytes).map(|(count, each)| count.saturating_mul(each));
        self.needs.limit(named::maxTensorShaderAccessSize, bytes, 9904, &reason);
    }

    /// Every atomic instruction takes a pointer, a scope and the semantics, and then its values.
    fn add_atomic(&mut self, instruction: Instruction<'_>) -> Option<()> {
        let mut inputs = instruction.inputs();
        let (pointer, scope) = (inputs.next()?, inputs.next()?);
        self.add_memory_scope(instruction, scope);
        // A store has no result, so its type is that of the value which it stores.
        let ty = match instruction.opcode() {
            Opcode::AtomicStore => self.survey.type_of(inputs.last()?)?,
            _ => self.survey.result_type(instruction)?,
        };
        let scalar = scalar_of(ty).filter(|scalar| scalar.is_float() || scalar.bits() == 64)?;

        let memory = Memory::behind(self.survey, pointer);
        let needed = if matches!(ty.kind(), TypeKind::Vector { .. }) {
            Some((named::shaderFloat16VectorAtomics, 9581))
        } else if scalar.is_float() {
            for_float(memory, scalar, instruction.opcode())
        } else {
            for_64_bit_integer(memory)
        };
        let reason = || format!("{} works on {ty} in {}", placed(instruction), memory.name());
        match needed {
            Some((feature, rule)) => self.needs.add(feature, rule, &reason),
            None => self.needs.unknown(reason() + ", which no known Vulkan feature enables"),
        }
        Some(())
    }
}

/// A count that is computed at run time is the application's to keep within the limits.
fn add_mesh_tasks(needs: &mut Collector, counts: [Option<u64>; 3], reason: Why<'_>) {
    for (axis, rule) in [7299, 7300, 7301].into_iter().enumerate() {
        if counts[axis].is_some() {
            needs.limit(named::maxMeshWorkGroupCount.element(axis), counts[axis], rule, reason);
        }
    }
    if let [Some(x), Some(y), Some(z)] = counts {
        let total = (x * y).saturating_mul(z);
        needs.limit(named::maxMeshWorkGroupTotalCount, Some(total), 7302, reason);
    }
}

fn add_wait_queues(needs: &mut Collector, merge: op::LoopMerge<'_>, reason: Why<'_>) {
    // The `spirv` crate does not have this loop control yet.
    const MULTIPLE_WAIT_QUEUES: u32 = 1 << 28;

    let op::LoopMerge { controls, parameters, .. } = merge;
    if controls & MULTIPLE_WAIT_QUEUES == 0 {
        return;
    }
    // The controls' operands are in the order of their bits, and no known control has a higher bit.
    let is_last = controls / MULTIPLE_WAIT_QUEUES == 1;
    let count = if is_last { parameters.last().copied().map(u64::from) } else { None };
    needs.limit(named::maxShaderWaitQueues, count, 12426, reason);
}

/// A gather has at most this many offsets, and an offset at most this many components. The bound keeps
/// the work for one instruction small in a faulty module.
const MOST: u32 = 4;

/// The mask of image operands and the id of the offset, if the instruction has one.
fn find_offset(instruction: Instruction<'_>) -> Option<(ImageOperands, ValueId)> {
    // The mask is the last operand in the grammar, and each one before it takes a word. Dozens of
    // opcodes have one, so this goes by the grammar and not by an op struct.
    let operands = instruction.opcode().operands();
    if operands.last()?.kind() != OperandKind::ImageOperands {
        return None;
    }
    let (&mask, ids) = instruction.words().get(operands.len()..)?.split_first()?;
    let mask = ImageOperands::from_bits_retain(mask);
    let any_offset =
        ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS;
    if !mask.intersects(any_offset) {
        return None;
    }
    // At most one kind of offset is given. It follows the bias, the level and the two gradients.
    let words_between = usize::from(mask.contains(ImageOperands::BIAS))
        + usize::from(mask.contains(ImageOperands::LOD))
        + 2 * usize::from(mask.contains(ImageOperands::GRAD));
    Some((mask, ValueId(*ids.get(words_between)?)))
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
fn for_float(memory: Memory, scalar: ScalarType, opcode: Opcode) -> Option<(Member, u32)> {
    use Memory::{Buffer, Image, Shared};
    use ScalarType::{F16, F32, F64};
    #[rustfmt::skip]
    let (moves, adds, compares, rule) = match (memory, scalar) {
        (Buffer, F16) => (named::shaderBufferFloat16Atomics, named::shaderBufferFloat16AtomicAdd, named::shaderBufferFloat16AtomicMinMax, 6284),
        (Buffer, F32) => (named::shaderBufferFloat32Atomics, named::shaderBufferFloat32AtomicAdd, named::shaderBufferFloat32AtomicMinMax, 6284),
        (Buffer, F64) => (named::shaderBufferFloat64Atomics, named::shaderBufferFloat64AtomicAdd, named::shaderBufferFloat64AtomicMinMax, 6284),
        (Shared, F16) => (named::shaderSharedFloat16Atomics, named::shaderSharedFloat16AtomicAdd, named::shaderSharedFloat16AtomicMinMax, 6285),
        (Shared, F32) => (named::shaderSharedFloat32Atomics, named::shaderSharedFloat32AtomicAdd, named::shaderSharedFloat32AtomicMinMax, 6285),
        (Shared, F64) => (named::shaderSharedFloat64Atomics, named::shaderSharedFloat64AtomicAdd, named::shaderSharedFloat64AtomicMinMax, 6285),
        (Image, F32) => (named::shaderImageFloat32Atomics, named::shaderImageFloat32AtomicAdd, named::shaderImageFloat32AtomicMinMax, 6286),
        _ => return None,
    };
    Some(match opcode {
        Opcode::AtomicFAddEXT => (adds, rule),
        Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => (compares, rule),
        _ => (moves, rule),
    })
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
    fn behind(survey: &Survey<'_>, pointer: ValueId) -> Self {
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
