//! 64-bit and floating-point atomics, by storage class, width and operation.

use spirv::StorageClass;

use super::collector::Collector;
use super::survey::{Survey, scalar_of};
use super::wording::placed;
use crate::binary::Instruction;
use crate::grammar::Opcode;
use crate::reflect::TypeKind;
use crate::requirements::table::{Member, named};
use crate::types::ScalarType;

/// Takes any atomic instruction.
pub(super) fn add(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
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
