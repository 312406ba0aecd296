//! The rows that the generated tables are made of.
//!
//! No row holds a reference. A table of references needs a relocation for each when a program loads,
//! and those took more bytes than the grammar itself. So names and lists lie in flat pools.

use std::ops::Range;

use super::generated::{ENUMERANT_NAMES, ENUMERANTS, KINDS, OPERANDS, OpcodeClass, OperandKind};

/// One operand of an opcode, or one parameter of an enumerant, as the grammar declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandSpec {
    kind: OperandKind,
    quantifier: Quantifier,
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// Once or not at all.
    Optional,
    /// Any number of times.
    Any,
}

impl OperandSpec {
    /// What the operand is.
    pub const fn kind(self) -> OperandKind {
        self.kind
    }

    /// How often it occurs.
    pub const fn quantifier(self) -> Quantifier {
        self.quantifier
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Category {
    BitEnum,
    ValueEnum,
    Id,
    Literal,
    Composite,
}

/// The start and the length of a run in a pool.
#[derive(Clone, Copy)]
pub(super) struct Span(pub(super) u16, pub(super) u16);

impl Span {
    pub(super) const fn range(self) -> Range<usize> {
        self.0 as usize..self.0 as usize + self.1 as usize
    }
}

pub(super) struct OpcodeRow {
    pub(super) number: u16,
    pub(super) class: OpcodeClass,
    pub(super) name: Span,
    pub(super) operands: Span,
    pub(super) capabilities: Span,
}

pub(super) struct EnumerantRow {
    value: u32,
    name: Span,
    parameters: Span,
}

impl OperandKind {
    pub(crate) const fn category(self) -> Category {
        KINDS[self as usize].0
    }

    fn row(self, value: u32) -> Option<&'static EnumerantRow> {
        let rows = &ENUMERANTS[KINDS[self as usize].1.range()];
        rows.get(rows.binary_search_by_key(&value, |row| row.value).ok()?)
    }

    /// The grammar's name for an enumerant of this kind, or for one bit of a mask.
    pub fn enumerant_name(self, value: u32) -> Option<&'static str> {
        ENUMERANT_NAMES.get(self.row(value)?.name.range())
    }

    /// The operands that follow an enumerant of this kind; `None` if the grammar lacks it.
    pub fn enumerant_parameters(self, value: u32) -> Option<&'static [OperandSpec]> {
        OPERANDS.get(self.row(value)?.parameters.range())
    }
}

pub(super) const fn one(kind: OperandKind) -> OperandSpec {
    OperandSpec { kind, quantifier: Quantifier::One }
}

pub(super) const fn optional(kind: OperandKind) -> OperandSpec {
    OperandSpec { kind, quantifier: Quantifier::Optional }
}

pub(super) const fn any(kind: OperandKind) -> OperandSpec {
    OperandSpec { kind, quantifier: Quantifier::Any }
}

pub(super) const fn opcode(
    number: u16,
    class: OpcodeClass,
    name: Span,
    operands: Span,
    capabilities: Span,
) -> OpcodeRow {
    OpcodeRow { number, class, name, operands, capabilities }
}

pub(super) const fn enumerant(value: u32, name: Span, parameters: Span) -> EnumerantRow {
    EnumerantRow { value, name, parameters }
}
