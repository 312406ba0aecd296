//! Families of opcodes. Every predicate is false for an unknown opcode.

use super::generated::{OpcodeClass, OperandKind};
use super::opcode::Opcode;

/// Whether an opcode is one of those named.
macro_rules! among {
    ($opcode:expr, $($name:ident)+) => { matches!($opcode, $(Opcode::$name)|+) };
}

impl Opcode {
    fn is_in(self, class: OpcodeClass) -> bool {
        self.class() == Some(class)
    }

    fn name_starts_with(self, prefix: &str) -> bool {
        self.name().is_some_and(|name| name.starts_with(prefix))
    }

    /// Whether it defines a type, vendor types included. `OpTypeForwardPointer` does not.
    pub fn is_type(self) -> bool {
        self.shape().result_at == 1 && self.name_starts_with("OpType")
    }

    /// Whether it defines a boolean, integer or floating-point type.
    pub fn is_scalar_type(self) -> bool {
        among!(self, TypeBool TypeInt TypeFloat)
    }

    /// Whether it defines a type that is made of elements or members.
    pub fn is_composite_type(self) -> bool {
        among!(self, TypeVector TypeMatrix TypeArray TypeRuntimeArray TypeStruct TypeVectorIdEXT
            TypeCooperativeMatrixKHR TypeCooperativeMatrixNV TypeNodePayloadArrayAMDX)
    }

    /// Whether it defines a type whose representation is hidden, such as an image.
    pub fn is_opaque_type(self) -> bool {
        self.is_type()
            && !self.is_scalar_type()
            && !self.is_composite_type()
            && !among!(self, TypeVoid TypePointer TypeUntypedPointerKHR TypeFunction TypeGraphARM)
    }

    /// Whether it defines a constant, specialization constants included.
    pub fn is_constant(self) -> bool {
        self.is_spec_constant() || self.has_result() && self.name_starts_with("OpConstant")
    }

    /// Whether it defines a specialization constant, or a constant computed from them.
    pub fn is_spec_constant(self) -> bool {
        self.has_result() && self.name_starts_with("OpSpecConstant")
    }

    /// Whether it applies decorations. `OpDecorationGroup` only collects them.
    pub fn is_decoration(self) -> bool {
        self.is_in(OpcodeClass::Annotation) && self != Self::DecorationGroup
    }

    /// Whether it is one of the core debug instructions, such as `OpName` or `OpLine`.
    pub fn is_debug(self) -> bool {
        self.is_in(OpcodeClass::Debug)
    }

    /// Whether its result is read from memory or from an image. Atomics are not counted.
    pub fn is_load(self) -> bool {
        self.is_image_sample()
            || among!(self, Load ImageFetch ImageGather ImageDrefGather ImageRead ImageSparseFetch
                ImageSparseGather ImageSparseDrefGather ImageSparseRead FragmentFetchAMD
                FragmentMaskFetchAMD TensorReadARM CooperativeMatrixLoadKHR CooperativeMatrixLoadNV
                CooperativeMatrixLoadTensorNV CooperativeVectorLoadNV ImageGatherQCOM PredicatedLoadINTEL)
    }

    /// Whether it is an atomic operation.
    pub fn is_atomic(self) -> bool {
        self.is_in(OpcodeClass::Atomic)
    }

    /// Whether it is an access chain of any kind: typed, untyped or raw.
    pub fn is_access_chain(self) -> bool {
        among!(self, AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain
            UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR
            UntypedInBoundsPtrAccessChainKHR RawAccessChainNV)
    }

    /// Whether it samples an image. Gathers and fetches are not counted.
    pub fn is_image_sample(self) -> bool {
        (self.name_starts_with("OpImageSample") || self.name_starts_with("OpImageSparseSample"))
            && self != Self::ImageSampleFootprintNV
    }

    /// Whether it jumps to another block.
    pub fn is_branch(self) -> bool {
        among!(self, Branch BranchConditional Switch)
    }

    /// Whether it returns from a function.
    pub fn is_return(self) -> bool {
        among!(self, Return ReturnValue)
    }

    /// Whether it ends a block without a branch or a return.
    pub fn is_abort(self) -> bool {
        among!(self, Kill Unreachable TerminateInvocation TerminateRayKHR IgnoreIntersectionKHR
            EmitMeshTasksEXT AbortKHR)
    }

    /// Whether it ends a block.
    pub fn is_block_terminator(self) -> bool {
        self.is_branch() || self.is_return() || self.is_abort()
    }

    /// Whether it is one of the `OpGroupNonUniform` operations.
    pub fn is_non_uniform_group_operation(self) -> bool {
        self.name_starts_with("OpGroupNonUniform")
    }

    /// Whether its result may be a logical pointer in a module without variable pointers.
    pub fn returns_pointer(self) -> bool {
        among!(self, Variable UntypedVariableKHR AccessChain InBoundsAccessChain RawAccessChainNV
            UntypedAccessChainKHR UntypedInBoundsAccessChainKHR FunctionParameter CopyObject
            ImageTexelPointer UntypedImageTexelPointerEXT BufferPointerEXT AllocateNodePayloadsAMDX)
    }

    /// Whether its result may be a logical pointer in a module with variable pointers.
    pub fn returns_variable_pointer(self) -> bool {
        self.returns_pointer()
            || among!(self, Select Phi FunctionCall PtrAccessChain UntypedPtrAccessChainKHR Load
                ConstantNull)
    }

    /// Whether it has two operands, which can be swapped.
    pub fn is_commutative(self) -> bool {
        among!(self, IAdd FAdd IMul FMul Dot IAddCarry UMulExtended SMulExtended
            BitwiseOr BitwiseXor BitwiseAnd LogicalOr LogicalAnd LogicalEqual LogicalNotEqual
            IEqual INotEqual FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual
            Ordered Unordered LessOrGreater PtrEqual PtrNotEqual)
    }

    /// Whether it is a product of vectors or matrices, or a transposition.
    pub fn is_linear_algebra(self) -> bool {
        among!(self, Dot OuterProduct Transpose VectorTimesScalar VectorTimesMatrix
            MatrixTimesScalar MatrixTimesVector MatrixTimesMatrix)
    }

    /// Whether it works on the bits of integers.
    pub fn is_bit_operation(self) -> bool {
        self.is_in(OpcodeClass::Bit)
    }

    /// Whether each component of a vector result can be computed alone.
    pub fn is_scalarizable(self) -> bool {
        let is_core_arithmetic = (Self::SNegate..=Self::SMulExtended).contains(&self)
            && self.is_in(OpcodeClass::Arithmetic);
        is_core_arithmetic && !self.is_linear_algebra()
            || self.is_bit_operation()
            || self.is_in(OpcodeClass::RelationalAndLogical) && !among!(self, Any All)
            || among!(self, Phi CopyObject VectorInsertDynamic VectorTimesScalar FmaKHR ConvertFToU
                ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert QuantizeToF16)
    }

    /// The positions in [`operands`](Self::operands) that hold memory semantics.
    pub fn memory_semantics_operands(self) -> impl Iterator<Item = usize> + Clone {
        let operands = self.operands().iter().enumerate();
        operands.filter(|(_, spec)| spec.kind() == OperandKind::IdMemorySemantics).map(|(at, _)| at)
    }
}
