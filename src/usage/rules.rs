//! What an instruction does to the pointers and handles among its operands, where it does not
//! make a new one. An opcode that is missing here makes them escape, so it cannot hide a use.

use spirv::GlslStd450Op as Glsl;

use super::effects::Flags;
use crate::grammar::{Opcode, OpcodeClass};

const READ_WRITE: Flags = Flags::READ.union(Flags::WRITE);

/// The effect of `opcode` on each of its traced operands.
pub(crate) fn effect_of(opcode: Opcode) -> Flags {
    match opcode {
        Opcode::ImageSampleDrefImplicitLod
        | Opcode::ImageSampleDrefExplicitLod
        | Opcode::ImageSampleProjDrefImplicitLod
        | Opcode::ImageSampleProjDrefExplicitLod
        | Opcode::ImageDrefGather
        | Opcode::ImageSparseSampleDrefImplicitLod
        | Opcode::ImageSparseSampleDrefExplicitLod
        | Opcode::ImageSparseSampleProjDrefImplicitLod
        | Opcode::ImageSparseSampleProjDrefExplicitLod
        | Opcode::ImageSparseDrefGather => Flags::READ | Flags::SAMPLED | Flags::DEPTH_COMPARED,

        Opcode::ImageFetch
        | Opcode::ImageRead
        | Opcode::ImageSparseFetch
        | Opcode::ImageSparseRead
        | Opcode::FragmentFetchAMD
        | Opcode::FragmentMaskFetchAMD
        | Opcode::ColorAttachmentReadEXT
        | Opcode::TensorReadARM
        | Opcode::CooperativeMatrixLoadKHR
        | Opcode::CooperativeMatrixLoadNV
        | Opcode::CooperativeVectorLoadNV
        | Opcode::CooperativeVectorMatrixMulNV
        | Opcode::CooperativeVectorMatrixMulAddNV
        | Opcode::PredicatedLoadINTEL => Flags::READ,

        // Its only pointer is the task payload, which it reads to hand it to the mesh stage.
        Opcode::EmitMeshTasksEXT => Flags::READ,

        Opcode::ImageWrite
        | Opcode::TensorWriteARM
        | Opcode::CooperativeMatrixStoreKHR
        | Opcode::CooperativeMatrixStoreNV
        | Opcode::CooperativeVectorStoreNV
        | Opcode::PredicatedStoreINTEL => Flags::WRITE,

        Opcode::ImageQueryFormat
        | Opcode::ImageQueryOrder
        | Opcode::ImageQuerySizeLod
        | Opcode::ImageQuerySize
        | Opcode::ImageQueryLevels
        | Opcode::ImageQuerySamples
        | Opcode::TensorQuerySizeARM => Flags::QUERY,
        Opcode::ImageQueryLod | Opcode::ImageSampleFootprintNV => Flags::QUERY | Flags::SAMPLED,

        Opcode::AtomicLoad => Flags::READ | Flags::ATOMIC,
        Opcode::AtomicStore | Opcode::AtomicFlagClear => Flags::WRITE | Flags::ATOMIC,
        Opcode::CooperativeVectorOuterProductAccumulateNV
        | Opcode::CooperativeVectorReduceSumAccumulateNV => READ_WRITE | Flags::ATOMIC,

        // These run other shaders, which may read and write the payload or callable data. An
        // acceleration structure among the operands is only read: the caller makes that exception.
        Opcode::TraceRayKHR
        | Opcode::TraceRayMotionNV
        | Opcode::ExecuteCallableKHR
        | Opcode::HitObjectTraceRayNV
        | Opcode::HitObjectTraceRayEXT => READ_WRITE,

        Opcode::PtrEqual
        | Opcode::PtrNotEqual
        | Opcode::PtrDiff
        | Opcode::SizeOf
        | Opcode::LifetimeStart
        | Opcode::LifetimeStop
        | Opcode::UntypedPrefetchKHR => Flags::empty(),

        // The grammar has these in the class `Image`, so the last arm would take them for sampling.
        Opcode::ConvertHandleToImageINTEL
        | Opcode::ConvertHandleToSamplerINTEL
        | Opcode::ConvertHandleToSampledImageINTEL => Flags::ESCAPED,

        _ => match opcode.class() {
            // All that remain of this class sample, gather or filter.
            Some(OpcodeClass::Image) => Flags::READ | Flags::SAMPLED | Flags::PLAINLY_SAMPLED,
            Some(OpcodeClass::Atomic) => READ_WRITE | Flags::ATOMIC,
            _ => Flags::ESCAPED,
        },
    }
}

/// The effect of a `GLSL.std.450` instruction on its pointer argument.
pub(super) fn effect_of_glsl(instruction: u32) -> Flags {
    match Glsl::from_u32(instruction) {
        Some(Glsl::Modf | Glsl::Frexp) => Flags::WRITE,
        Some(
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset,
        ) => Flags::READ,
        _ => Flags::ESCAPED,
    }
}
