//! An opcode, and what the grammar declares about it.

use std::fmt;

use spirv::{Capability, Op};

use super::enumerant::Enumerant;
use super::generated::{OPCODE_NAMES, OPCODES, OpcodeClass, OperandKind};
use super::rows::{Category, OpcodeRow, OperandSpec, Quantifier};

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

    const fn of(row: usize) -> Self {
        let operands = OPCODES[row].operands;
        let mut shape = Self { row: row as u16, ..Self::UNKNOWN };
        let (mut at, mut is_fixed) = (0, true);
        while at < operands.len() {
            let (kind, quantifier) = (operands[at].kind(), operands[at].quantifier());
            at += 1;
            shape.min_words += matches!(quantifier, Quantifier::One) as u8;
            let (is_input, is_one_word) = match kind {
                OperandKind::IdResult => {
                    shape.result_at = at as u8;
                    (false, true)
                }
                OperandKind::IdResultType
                | OperandKind::LiteralInteger
                | OperandKind::LiteralExtInstInteger => (false, true),
                OperandKind::PairIdRefIdRef => (true, true),
                _ => (
                    matches!(kind.category(), Category::Id),
                    matches!(kind.category(), Category::Id),
                ),
            };
            let is_enumerant = matches!(kind.category(), Category::BitEnum | Category::ValueEnum);
            if is_fixed && (is_one_word || is_enumerant) {
                let repeats = is_one_word && matches!(quantifier, Quantifier::Any);
                shape.fixed_words = if repeats { 32 } else { at as u8 + 1 };
                shape.input_bits |= (if repeats { u32::MAX } else { 1 } << at) * is_input as u32;
            }
            if is_fixed && matches!(kind, OperandKind::ImageOperands) && at == operands.len() {
                // Every parameter of these is an id.
                (shape.fixed_words, shape.input_bits) =
                    (32, shape.input_bits | u32::MAX << (at + 1));
            }
            // An enumerant's parameters, like a string, shift all that follows.
            is_fixed &= is_one_word;
        }
        shape
    }
}

const OPCODE_END: usize = OPCODES[OPCODES.len() - 1].number as usize + 1;

static SHAPES: [Shape; OPCODE_END] = {
    let mut shapes = [Shape::UNKNOWN; OPCODE_END];
    let mut row = 0;
    while row < OPCODES.len() {
        shapes[OPCODES[row].number as usize] = Shape::of(row);
        row += 1;
    }
    shapes
};

impl Opcode {
    /// The opcode with this number.
    pub const fn from_raw(number: u16) -> Self {
        Self(number)
    }

    /// The opcode with this name or alias, such as `"OpLoad"`.
    pub fn from_name(name: &str) -> Option<Self> {
        let at = OPCODE_NAMES.binary_search_by_key(&name, |row| row.0).ok()?;
        Some(Self(OPCODE_NAMES[at].1))
    }

    /// The opcode's number.
    pub const fn as_raw(self) -> u16 {
        self.0
    }

    /// The `spirv` crate's value, to `match` on; `None` if the opcode is newer than that crate.
    pub fn known(self) -> Option<Op> {
        Op::from_u32(self.0.into())
    }

    #[inline]
    pub(crate) const fn shape(self) -> Shape {
        if (self.0 as usize) < OPCODE_END { SHAPES[self.0 as usize] } else { Shape::UNKNOWN }
    }

    fn row(self) -> Option<&'static OpcodeRow> {
        OPCODES.get(usize::from(self.shape().row))
    }

    /// The grammar's name, such as `"OpLoad"`.
    pub fn name(self) -> Option<&'static str> {
        self.row().map(|row| row.name)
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
        self.row().map_or(&[], |row| row.operands)
    }

    /// The capabilities of which any one enables it; empty if it needs none.
    pub fn capabilities(self) -> impl ExactSizeIterator<Item = Enumerant<Capability>> + Clone {
        let numbers: &[u32] = self.row().map_or(&[], |row| row.capabilities);
        numbers.iter().copied().map(Enumerant::from_raw)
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

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
