//! The instructions that reflection reads. Fields are the specification's operands, in order.

use std::ffi::CStr;

use super::decode::{Ids, ops};
use crate::binary::{Id, TypeId, ValueId};
use crate::grammar::{Enumerant, Opcode};

// Mode setting and debug information.
ops! {
    Capability { capability: Enumerant<spirv::Capability> }
    Extension<'a> { name: &'a CStr }
    ExtInstImport<'a> { result: Id, name: &'a CStr }
    MemoryModel { addressing: Enumerant<spirv::AddressingModel>, memory: Enumerant<spirv::MemoryModel> }
    EntryPoint<'a> {
        model: Enumerant<spirv::ExecutionModel>, function: Id, name: &'a CStr, interface: Ids<'a, ValueId>
    }
    ExecutionMode<'a> | ExecutionModeId {
        function: Id, mode: Enumerant<spirv::ExecutionMode>, parameters: &'a [u32]
    }
    String<'a> { result: Id, string: &'a CStr }
    Source<'a> {
        language: Enumerant<spirv::SourceLanguage>, version: u32, file: Option<Id>, text: Option<&'a CStr>
    }
    SourceContinued<'a> { text: &'a CStr }
    SourceExtension<'a> { name: &'a CStr }
    Name<'a> { target: Id, name: &'a CStr }
    MemberName<'a> { target: TypeId, member: u32, name: &'a CStr }
    Line { file: Id, line: u32, column: u32 }
}

// Annotations.
ops! {
    Decorate<'a> | DecorateId | DecorateString {
        target: Id, decoration: Enumerant<spirv::Decoration>, parameters: &'a [u32]
    }
    MemberDecorate<'a> | MemberDecorateIdEXT | MemberDecorateString {
        target: Id, member: u32, decoration: Enumerant<spirv::Decoration>, parameters: &'a [u32]
    }
    DecorationGroup { result: Id }
    GroupDecorate<'a> { group: Id, targets: Ids<'a, Id> }
    GroupMemberDecorate<'a> { group: Id, target_member_pairs: &'a [u32] }
}

// Types.
ops! {
    TypeVoid { result: TypeId }
    TypeBool { result: TypeId }
    TypeInt { result: TypeId, width: u32, signed: bool }
    TypeFloat { result: TypeId, width: u32, encoding: Option<Enumerant<spirv::FPEncoding>> }
    TypeVector { result: TypeId, component: TypeId, count: u32 }
    TypeVectorIdEXT { result: TypeId, component: TypeId, count: ValueId }
    TypeMatrix { result: TypeId, column: TypeId, count: u32 }
    TypeImage {
        result: TypeId, sampled_type: TypeId, dim: Enumerant<spirv::Dim>, depth: u32, arrayed: bool,
        multisampled: bool, sampled: u32, format: Enumerant<spirv::ImageFormat>,
        access: Option<Enumerant<spirv::AccessQualifier>>
    }
    TypeSampler { result: TypeId }
    TypeSampledImage { result: TypeId, image: TypeId }
    TypeArray { result: TypeId, element: TypeId, length: ValueId }
    TypeRuntimeArray { result: TypeId, element: TypeId }
    TypeStruct<'a> { result: TypeId, members: Ids<'a, TypeId> }
    TypePointer { result: TypeId, storage_class: Enumerant<spirv::StorageClass>, pointee: TypeId }
    TypeForwardPointer { pointer: TypeId, storage_class: Enumerant<spirv::StorageClass> }
    TypeUntypedPointerKHR { result: TypeId, storage_class: Enumerant<spirv::StorageClass> }
    TypeFunction<'a> { result: TypeId, returns: TypeId, parameters: Ids<'a, TypeId> }
    TypeAccelerationStructureKHR { result: TypeId }
    TypeTensorARM { result: TypeId, element: TypeId, rank: Option<ValueId>, shape: Option<ValueId> }
    TypeCooperativeMatrixKHR {
        result: TypeId, component: TypeId, scope: ValueId, rows: ValueId, columns: ValueId, usage: ValueId
    }
    TypeBufferEXT { result: TypeId, storage_class: Enumerant<spirv::StorageClass> }
}

// Constants and variables.
ops! {
    ConstantTrue | SpecConstantTrue { result_type: TypeId, result: ValueId }
    ConstantFalse | SpecConstantFalse { result_type: TypeId, result: ValueId }
    ConstantNull { result_type: TypeId, result: ValueId }
    Constant<'a> | SpecConstant { result_type: TypeId, result: ValueId, value: &'a [u32] }
    ConstantComposite<'a> | SpecConstantComposite {
        result_type: TypeId, result: ValueId, constituents: Ids<'a, ValueId>
    }
    ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT {
        result_type: TypeId, result: ValueId, value: ValueId
    }
    ConstantSizeOfEXT { result_type: TypeId, result: ValueId, measured: TypeId }
    SpecConstantOp<'a> { result_type: TypeId, result: ValueId, opcode: Opcode, operands: &'a [u32] }
    Variable {
        result_type: TypeId, result: ValueId, storage_class: Enumerant<spirv::StorageClass>,
        initializer: Option<ValueId>
    }
    UntypedVariableKHR {
        result_type: TypeId, result: ValueId, storage_class: Enumerant<spirv::StorageClass>,
        data_type: Option<TypeId>, initializer: Option<ValueId>
    }
}

// Functions and their code.
ops! {
    Function { result_type: TypeId, result: Id, control: u32, function_type: TypeId }
    FunctionParameter { result_type: TypeId, result: ValueId }
    FunctionCall<'a> { result_type: TypeId, result: ValueId, function: Id, arguments: Ids<'a, ValueId> }
    ReturnValue { value: ValueId }
    ExtInst<'a> | ExtInstWithForwardRefsKHR {
        result_type: TypeId, result: ValueId, set: Id, instruction: u32, arguments: Ids<'a, Id>
    }
    Load<'a> { result_type: TypeId, result: ValueId, pointer: ValueId, memory_operands: &'a [u32] }
    Store<'a> { pointer: ValueId, object: ValueId, memory_operands: &'a [u32] }
    CopyMemory<'a> { target: ValueId, source: ValueId, memory_operands: &'a [u32] }
    CopyMemorySized<'a> { target: ValueId, source: ValueId, size: ValueId, memory_operands: &'a [u32] }
    AccessChain<'a> | InBoundsAccessChain {
        result_type: TypeId, result: ValueId, base: ValueId, indexes: Ids<'a, ValueId>
    }
    PtrAccessChain<'a> | InBoundsPtrAccessChain {
        result_type: TypeId, result: ValueId, base: ValueId, element: ValueId, indexes: Ids<'a, ValueId>
    }
    UntypedAccessChainKHR<'a> | UntypedInBoundsAccessChainKHR {
        result_type: TypeId, result: ValueId, base_type: TypeId, base: ValueId, indexes: Ids<'a, ValueId>
    }
    UntypedPtrAccessChainKHR<'a> | UntypedInBoundsPtrAccessChainKHR {
        result_type: TypeId, result: ValueId, base_type: TypeId, base: ValueId, element: ValueId,
        indexes: Ids<'a, ValueId>
    }
    ArrayLength { result_type: TypeId, result: ValueId, structure: ValueId, member: u32 }
    UntypedArrayLengthKHR {
        result_type: TypeId, result: ValueId, structure_type: TypeId, structure: ValueId, member: u32
    }
    BufferPointerEXT { result_type: TypeId, result: ValueId, buffer: ValueId }
    CopyObject | CopyLogical { result_type: TypeId, result: ValueId, operand: ValueId }
    CompositeConstruct<'a> { result_type: TypeId, result: ValueId, constituents: Ids<'a, ValueId> }
    CompositeExtract<'a> { result_type: TypeId, result: ValueId, composite: ValueId, indexes: &'a [u32] }
    CompositeInsert<'a> {
        result_type: TypeId, result: ValueId, object: ValueId, composite: ValueId, indexes: &'a [u32]
    }
    Bitcast | ConvertPtrToU | ConvertUToPtr { result_type: TypeId, result: ValueId, operand: ValueId }
    Select { result_type: TypeId, result: ValueId, condition: ValueId, if_true: ValueId, if_false: ValueId }
    Phi<'a> { result_type: TypeId, result: ValueId, value_block_pairs: Ids<'a, Id> }
    SampledImage { result_type: TypeId, result: ValueId, image: ValueId, sampler: ValueId }
    Image { result_type: TypeId, result: ValueId, sampled_image: ValueId }
    ImageTexelPointer {
        result_type: TypeId, result: ValueId, image: ValueId, coordinate: ValueId, sample: ValueId
    }
    UntypedImageTexelPointerEXT {
        result_type: TypeId, result: ValueId, image_type: TypeId, image: ValueId, coordinate: ValueId,
        sample: ValueId
    }
}

// Instructions that need something of a device. Where opcodes share a row, `rest` is where they differ.
ops! {
    MemoryBarrier { memory_scope: ValueId, semantics: ValueId }
    ControlBarrier | ControlBarrierArriveEXT | ControlBarrierWaitEXT {
        execution_scope: ValueId, memory_scope: ValueId, semantics: ValueId
    }
    ReadClockKHR { result_type: TypeId, result: ValueId, scope: ValueId }
    BitCount<'a> | BitReverse | BitFieldInsert | BitFieldSExtract | BitFieldUExtract {
        result_type: TypeId, result: ValueId, base: ValueId, rest: Ids<'a, ValueId>
    }
    EmitStreamVertex | EndStreamPrimitive { stream: ValueId }
    EmitMeshTasksEXT { x: ValueId, y: ValueId, z: ValueId, payload: Option<ValueId> }
    LoopMerge<'a> { merge_block: Id, continue_target: Id, controls: u32, parameters: &'a [u32] }
    TensorWriteARM<'a> { tensor: ValueId, coordinates: ValueId, object: ValueId, operands: &'a [u32] }
    GroupNonUniformAllEqual { result_type: TypeId, result: ValueId, scope: ValueId, value: ValueId }
    GroupNonUniformPartitionEXT { result_type: TypeId, result: ValueId, value: ValueId }
    GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast | GroupNonUniformRotateKHR {
        result_type: TypeId, result: ValueId, scope: ValueId, value: ValueId, source: ValueId,
        cluster_size: Option<ValueId>
    }
    CooperativeVectorLoadNV<'a> {
        result_type: TypeId, result: ValueId, pointer: ValueId, offset: ValueId, rest: &'a [u32]
    }
    CooperativeVectorStoreNV<'a> | CooperativeVectorOuterProductAccumulateNV | CooperativeVectorReduceSumAccumulateNV {
        pointer: ValueId, offset: ValueId, rest: &'a [u32]
    }
    CooperativeVectorMatrixMulNV<'a> | CooperativeVectorMatrixMulAddNV {
        result_type: TypeId, result: ValueId, input: ValueId, input_interpretation: ValueId,
        matrix: ValueId, matrix_offset: ValueId, matrix_interpretation: ValueId, rest: &'a [u32]
    }
}
