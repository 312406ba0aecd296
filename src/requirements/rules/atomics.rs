//! 64-bit and floating-point atomics, by storage class, width and operation.

use spirv::StorageClass;

use super::collector::Collector;
use super::subject::{Declared, Subject, placed, scalar_of};
use crate::binary::Instruction;
use crate::grammar::Opcode;
use crate::reflect::{ScalarType, TypeKind};
use crate::requirements::table::{Member, named};

/// For 16, 32 and 64 bits: loads, stores and exchanges; additions; minima and maxima.
const BUFFER: [[Member; 3]; 3] = [
    [
        named::shaderBufferFloat16Atomics,
        named::shaderBufferFloat16AtomicAdd,
        named::shaderBufferFloat16AtomicMinMax,
    ],
    [
        named::shaderBufferFloat32Atomics,
        named::shaderBufferFloat32AtomicAdd,
        named::shaderBufferFloat32AtomicMinMax,
    ],
    [
        named::shaderBufferFloat64Atomics,
        named::shaderBufferFloat64AtomicAdd,
        named::shaderBufferFloat64AtomicMinMax,
    ],
];
const SHARED: [[Member; 3]; 3] = [
    [
        named::shaderSharedFloat16Atomics,
        named::shaderSharedFloat16AtomicAdd,
        named::shaderSharedFloat16AtomicMinMax,
    ],
    [
        named::shaderSharedFloat32Atomics,
        named::shaderSharedFloat32AtomicAdd,
        named::shaderSharedFloat32AtomicMinMax,
    ],
    [
        named::shaderSharedFloat64Atomics,
        named::shaderSharedFloat64AtomicAdd,
        named::shaderSharedFloat64AtomicMinMax,
    ],
];
const IMAGE: [Member; 3] = [
    named::shaderImageFloat32Atomics,
    named::shaderImageFloat32AtomicAdd,
    named::shaderImageFloat32AtomicMinMax,
];

pub(super) fn add(needs: &mut Collector, subject: &Subject<'_>, instruction: Instruction<'_>) {
    let (ty, pointer) = match instruction.opcode() {
        Opcode::AtomicStore => (subject.type_of(instruction.word(4)), instruction.word(1)),
        _ => (subject.ty(instruction.word(1)), instruction.word(3)),
    };
    let Some((ty, scalar)) = ty.zip(ty.and_then(scalar_of)) else { return };
    let is_wide = subject.has(Declared::OTHER_INTEGERS) && scalar.bits() == 64;
    if !scalar.is_float() && !is_wide {
        return;
    }
    let class = match subject.type_of(pointer).map(|pointer| pointer.kind()) {
        Some(TypeKind::Pointer { storage_class, .. }) => storage_class.known(),
        _ => None,
    };
    let memory = match class {
        Some(
            StorageClass::StorageBuffer
            | StorageClass::Uniform
            | StorageClass::PhysicalStorageBuffer,
        ) => Memory::Buffer,
        Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => Memory::Shared,
        Some(StorageClass::Image) => Memory::Image,
        _ => Memory::Other,
    };
    let operation = match instruction.opcode() {
        Opcode::AtomicFAddEXT => 1,
        Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => 2,
        _ => 0,
    };
    let width =
        [ScalarType::F16, ScalarType::F32, ScalarType::F64].iter().position(|&it| it == scalar);
    let reason = || format!("{} works on {ty} in {}", placed(instruction), memory.name());
    let (feature, rule) = match (memory, width) {
        _ if matches!(ty.kind(), TypeKind::Vector { .. }) => {
            (named::shaderFloat16VectorAtomics, 9581)
        }
        (Memory::Buffer, Some(width)) => (BUFFER[width][operation], 6284),
        (Memory::Shared, Some(width)) => (SHARED[width][operation], 6285),
        (Memory::Image, Some(1)) => (IMAGE[operation], 6286),
        (Memory::Buffer, None) if scalar.is_integer() => (named::shaderBufferInt64Atomics, 6278),
        (Memory::Shared, None) if scalar.is_integer() => (named::shaderSharedInt64Atomics, 6279),
        (Memory::Image, None) if scalar.is_integer() => (named::shaderImageInt64Atomics, 6288),
        _ => return needs.unknown(reason() + ", which no known Vulkan feature enables"),
    };
    needs.add(feature, rule, &reason);
}

#[derive(Clone, Copy)]
enum Memory {
    Buffer,
    Shared,
    Image,
    Other,
}

impl Memory {
    fn name(self) -> &'static str {
        match self {
            Self::Buffer => "a buffer",
            Self::Shared => "workgroup memory",
            Self::Image => "an image",
            Self::Other => "other memory",
        }
    }
}
