//! The rows that the generated tables are made of.

use super::generated::{KINDS, OpcodeClass, OperandKind};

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

pub(super) struct OpcodeRow {
    pub(super) number: u16,
    pub(super) name: &'static str,
    pub(super) class: OpcodeClass,
    pub(super) operands: &'static [OperandSpec],
    pub(super) capabilities: &'static [u32],
}

pub(super) struct KindRow {
    category: Category,
    enumerants: &'static [EnumerantRow],
}

pub(super) struct EnumerantRow {
    value: u32,
    name: &'static str,
    parameters: &'static [OperandSpec],
}

impl OperandKind {
    pub(crate) const fn category(self) -> Category {
        KINDS[self as usize].category
    }

    fn row(self, value: u32) -> Option<&'static EnumerantRow> {
        let rows = KINDS[self as usize].enumerants;
        rows.get(rows.binary_search_by_key(&value, |row| row.value).ok()?)
    }

    /// The grammar's name for an enumerant of this kind, or for one bit of a mask.
    pub fn enumerant_name(self, value: u32) -> Option<&'static str> {
        self.row(value).map(|row| row.name)
    }

    /// The operands that follow an enumerant of this kind; `None` if the grammar lacks it.
    pub fn enumerant_parameters(self, value: u32) -> Option<&'static [OperandSpec]> {
        self.row(value).map(|row| row.parameters)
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
    name: &'static str,
    class: OpcodeClass,
    operands: &'static [OperandSpec],
    capabilities: &'static [u32],
) -> OpcodeRow {
    OpcodeRow { number, name, class, operands, capabilities }
}

pub(super) const fn kind(category: Category, enumerants: &'static [EnumerantRow]) -> KindRow {
    KindRow { category, enumerants }
}

pub(super) const fn enumerant(
    value: u32,
    name: &'static str,
    parameters: &'static [OperandSpec],
) -> EnumerantRow {
    EnumerantRow { value, name, parameters }
}
