//! An opcode, and what the grammar declares about it.

use std::fmt;

use spirv::{Capability, Op};

use super::enumerant::Enumerant;
use super::generated::{
    CAPABILITIES, OPCODE_ALIASES, OPCODE_NAMES, OPCODES, OPERANDS, OpcodeClass, OperandKind,
};
use super::{Category, OpcodeRow, OperandSpec, Quantifier};

/// An opcode, which may be newer than the grammar. It compares with [`spirv::Op`].
///
/// ```
/// use spirv_lens::{instruction::Opcode, spirv::Op};
///
/// let opcode = Opcode::from(Op::AtomicIAdd);
/// assert_eq!(Opcode::from_name("OpAtomicIAdd"), Some(opcode));
/// assert!(opcode.is_atomic() && opcode.has_result());
/// assert_eq!(Opcode::from_raw(65000).name(), None);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(pub(super) u16);

/// What the passes need to know of an opcode, found in one step.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// In the table of opcodes.
    row: u16,
    /// The fewest words in an instruction, its first word included.
    pub(crate) min_words: u8,
    /// The word that holds the result id: 2 after a result type, else 1, or 0 for none.
    pub(crate) result_at: u8,
    /// Up to this many words, at most 32, a word's position alone tells what it is.
    pub(crate) fixed_words: u8,
    /// Bit `n` is set if word `n`, among those, is an id other than the result or its type.
    pub(crate) input_bits: u32,
}

impl Shape {
    const UNKNOWN: Self =
        Self { row: u16::MAX, min_words: 1, result_at: 0, fixed_words: 1, input_bits: 0 };

    pub(crate) const fn is_known(self) -> bool {
        self.row != Self::UNKNOWN.row
    }

    /// The shape of the opcode in this row of the table.
    const fn of(row: usize) -> Self {
        let operands = OPCODES[row].operands.range();
        let count = operands.end - operands.start;
        let mut shape = Self { row: row as u16, ..Self::UNKNOWN };
        // Whether each operand so far takes one word, so that the next one's position is known.
        let mut is_position_known = true;
        let mut word = 1;
        while word <= count {
            let operand = OPERANDS[operands.start + word - 1];
            if matches!(operand.quantifier(), Quantifier::One) {
                shape.min_words += 1;
            }
            if matches!(operand.kind(), OperandKind::IdResult) {
                shape.result_at = word as u8;
            }
            if is_position_known {
                shape.add_fixed_operand(operand, word as u8, word == count);
            }
            is_position_known &= is_single_words(operand.kind());
            word += 1;
        }
        shape
    }

    /// Extends `fixed_words` and `input_bits` by an operand that is known to start at `word`.
    const fn add_fixed_operand(&mut self, operand: OperandSpec, word: u8, is_last: bool) {
        const ALL_WORDS: u8 = 32;
        let kind = operand.kind();
        if is_single_words(kind) {
            let repeats = matches!(operand.quantifier(), Quantifier::Any);
            self.fixed_words = if repeats { ALL_WORDS } else { word + 1 };
            if is_input(kind) {
                self.input_bits |= if repeats { u32::MAX << word } else { 1 << word };
            }
        } else if is_last && matches!(kind, OperandKind::ImageOperands) {
            // Whichever bits the mask has, all words after it are ids.
            self.fixed_words = ALL_WORDS;
            self.input_bits |= u32::MAX << (word + 1);
        } else if matches!(kind.category(), Category::BitEnum | Category::ValueEnum) {
            // The enumerant itself is one word, but its parameters depend on its value.
            self.fixed_words = word + 1;
        }
    }
}

/// Whether an operand is an id other than the result or its type, or a pair of such ids.
const fn is_input(kind: OperandKind) -> bool {
    match kind {
        OperandKind::IdResult | OperandKind::IdResultType => false,
        OperandKind::PairIdRefIdRef => true,
        _ => matches!(kind.category(), Category::Id),
    }
}

/// Whether each word of an operand stands alone, unlike a string's or an enumerant's.
const fn is_single_words(kind: OperandKind) -> bool {
    use OperandKind::{IdResult, IdResultType, LiteralExtInstInteger, LiteralInteger};
    is_input(kind)
        || matches!(kind, IdResult | IdResultType | LiteralInteger | LiteralExtInstInteger)
}

/// The opcodes below this are nearly all that shaders have, and lie close together. Those of
/// extensions start at 4096, with wide gaps.
const CORE_END: usize = 512;

/// By opcode, so that reading an instruction needs no search.
static CORE_SHAPES: [Shape; CORE_END] = {
    let mut shapes = [Shape::UNKNOWN; CORE_END];
    let mut row = 0;
    while (OPCODES[row].number as usize) < CORE_END {
        shapes[OPCODES[row].number as usize] = Shape::of(row);
        row += 1;
    }
    shapes
};

/// A binary search, written out because the op structs call it in constants.
#[cold]
const fn extension_shape(number: u16) -> Shape {
    let mut start = 0;
    let mut end = OPCODES.len();
    while end - start > 1 {
        let middle = (start + end) / 2;
        if OPCODES[middle].number <= number {
            start = middle;
        } else {
            end = middle;
        }
    }
    if OPCODES[start].number == number { Shape::of(start) } else { Shape::UNKNOWN }
}

impl Opcode {
    /// The opcode with this number.
    pub const fn from_raw(number: u16) -> Self {
        Self(number)
    }

    /// The opcode with this name or alias, such as `"OpLoad"`.
    pub fn from_name(name: &str) -> Option<Self> {
        let own_names = OPCODES.iter().map(|row| (row.name, row.number));
        let mut all = own_names.chain(OPCODE_ALIASES);
        let (_, number) = all.find(|(span, _)| OPCODE_NAMES.get(span.range()) == Some(name))?;
        Some(Self(number))
    }

    /// The opcode's number.
    pub const fn as_raw(self) -> u16 {
        self.0
    }

    /// The `spirv` crate's value, to `match` on; `None` if the opcode is newer than that crate.
    pub fn known(self) -> Option<Op> {
        Op::from_u32(self.0.into())
    }

    pub(crate) const fn shape(self) -> Shape {
        if (self.0 as usize) < CORE_END {
            CORE_SHAPES[self.0 as usize]
        } else {
            extension_shape(self.0)
        }
    }

    fn row(self) -> Option<&'static OpcodeRow> {
        OPCODES.get(usize::from(self.shape().row))
    }

    /// The grammar's name, such as `"OpLoad"`.
    pub fn name(self) -> Option<&'static str> {
        OPCODE_NAMES.get(self.row()?.name.range())
    }

    /// The section of the specification that holds it.
    pub fn class(self) -> Option<OpcodeClass> {
        self.row().map(|row| row.class)
    }

    /// Whether it defines an id.
    pub fn has_result(self) -> bool {
        self.shape().result_at != 0
    }

    /// Whether its result has a type.
    pub fn has_result_type(self) -> bool {
        self.shape().result_at == 2
    }

    /// The opcode's operands, the result type and result included; empty for an unknown opcode.
    pub fn operands(self) -> &'static [OperandSpec] {
        self.row().map_or(&[], |row| &OPERANDS[row.operands.range()])
    }

    /// The capabilities of which any one enables it; empty if it needs none.
    pub fn capabilities(self) -> impl ExactSizeIterator<Item = Enumerant<Capability>> + Clone {
        let numbers: &[u16] = self.row().map_or(&[], |row| &CAPABILITIES[row.capabilities.range()]);
        numbers.iter().map(|&number| Enumerant::from_raw(number.into()))
    }
}

impl From<Op> for Opcode {
    fn from(op: Op) -> Self {
        Self(op as u16)
    }
}

impl PartialEq<Op> for Opcode {
    fn eq(&self, op: &Op) -> bool {
        *self == Self::from(*op)
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => write!(f, "OpUnknown({})", self.0),
        }
    }
}

debug_by_display!(Opcode);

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
