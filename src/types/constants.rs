//! The values of constants. Plain ones are read from their words when asked for; specialization
//! constants, and what is computed from them, are evaluated once, in the order of declaration.

use spirv::Decoration;

use super::scalar::Scalar;
use super::{Shape, TypeIndex, Types};
use crate::binary::{Instruction, ValueId, instruction_at};
use crate::grammar::Opcode;
use crate::index::{Index, Meaning, Span};
use crate::limits::Budget;
use crate::op;
use crate::scalar_type::ScalarType;

/// What has been declared so far.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) words: &'a [u32],
    pub(crate) index: &'a Index,
    pub(crate) types: &'a Types,
}

#[derive(Clone, Copy, Debug)]
enum Value {
    Unknown,
    Scalar(Scalar),
    /// A composite of zeros.
    Null(TypeIndex),
    /// A composite whose parts are the operands of the instruction at this offset.
    Declared(u32),
    /// A composite whose parts are in the table of parts.
    Computed(Span),
}

/// A constant with a `SpecId`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpecRow {
    pub(crate) spec_id: u32,
    pub(crate) id: ValueId,
    pub(crate) ty: TypeIndex,
    /// For a number of an unknown type, its bits as an unsigned integer. For data, 0.
    pub(crate) default: Scalar,
    pub(crate) content: Content,
}

/// How much is understood of a specialization constant's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Scalar,
    /// A number whose type is newer than this crate.
    Bits,
    /// An array, or anything else that is not one number.
    Data,
}

pub(crate) struct Constants {
    /// One for each specialization constant and `OpSpecConstantOp`, whatever their values are.
    values: Vec<Value>,
    /// The parts of computed composites.
    parts: Vec<Value>,
    /// The values that replace defaults, sorted by `SpecId`.
    pub(crate) overrides: Vec<(u32, Scalar)>,
    budget: Budget,
}

impl SpecRow {
    /// The row of a constant of type `ty`, if it has a `SpecId`.
    pub(crate) fn read(scope: Scope<'_>, ty: TypeIndex, constant: Instruction<'_>) -> Option<Self> {
        let id = ValueId(constant.result_id()?.0);
        let spec_id = scope.index.value(scope.index.annotations_of(id), Decoration::SpecId)?;
        if constant.opcode() == Opcode::SpecConstantOp {
            return None;
        }
        let (default, content) = if let Some(value) = literal(scope.types, ty, constant) {
            (value, Content::Scalar)
        } else if let Some(bits) = unknown_number(scope, ty, constant) {
            (bits, Content::Bits)
        } else {
            (0_u32.into(), Content::Data)
        };
        Some(Self { spec_id, id, ty, default, content })
    }
}

/// The bits of a number whose type is not a [`ScalarType`], in the narrowest unsigned integer that
/// holds them.
fn unknown_number(scope: Scope<'_>, ty: TypeIndex, constant: Instruction<'_>) -> Option<Scalar> {
    use ScalarType::{U8, U16, U32, U64};
    let definition = scope.index.definition(scope.words, scope.types[ty].id)?;
    if !definition.opcode().is_scalar_type() {
        return None;
    }
    let width = definition.word(2);
    let unsigned = [U8, U16, U32, U64].into_iter().find(|it| (1..=it.bits()).contains(&width))?;
    // The low word comes first.
    let words = constant.decode::<op::Constant<'_>>()?.value;
    let bits = words.iter().take(2).rfold(0, |high, &word| high << 32 | u64::from(word));
    let within_width = u64::MAX >> (64 - width);
    Some(Scalar::from_bits(unsigned, bits & within_width))
}

impl Constants {
    pub(crate) fn new(module_words: usize, overrides: Vec<(u32, Scalar)>) -> Self {
        let budget = Budget::for_expansion(module_words);
        Self { values: Vec::new(), parts: Vec::new(), overrides, budget }
    }

    /// Evaluates the next specialization constant or `OpSpecConstantOp`, and returns its row.
    pub(crate) fn add(
        &mut self,
        scope: Scope<'_>,
        ty: TypeIndex,
        constant: Instruction<'_>,
    ) -> u32 {
        let value = match constant.decode() {
            Some(operation) => self.evaluate(scope, ty, operation),
            None => self.given_or_default(scope, ty, constant).map(Value::Scalar),
        };
        self.values.push(value.unwrap_or(Value::Unknown));
        self.values.len() as u32 - 1
    }

    /// The value of a specialization constant that is a scalar.
    fn given_or_default(
        &self,
        scope: Scope<'_>,
        ty: TypeIndex,
        constant: Instruction<'_>,
    ) -> Option<Scalar> {
        let default = literal(scope.types, ty, constant)?;
        let given = SpecRow::read(scope, ty, constant).and_then(|it| self.override_for(it.spec_id));
        // Constants that share a `SpecId` may differ in type, and each takes the bits as its own.
        Some(Scalar::from_bits(default.ty(), given.unwrap_or(default).to_bits()))
    }

    pub(crate) fn override_for(&self, spec_id: u32) -> Option<Scalar> {
        let at = self.overrides.binary_search_by_key(&spec_id, |&(id, _)| id).ok()?;
        Some(self.overrides[at].1)
    }

    /// The value of a scalar constant.
    pub(crate) fn scalar(&self, scope: Scope<'_>, id: ValueId) -> Option<Scalar> {
        self.value(scope, id)?.scalar()
    }

    /// The value of an integer constant, if it fits.
    pub(crate) fn unsigned(&self, scope: Scope<'_>, id: ValueId) -> Option<u32> {
        self.scalar(scope, id)?.as_integer()?.try_into().ok()
    }

    /// The number that these indices lead to in a constant of any type.
    #[cfg(feature = "codegen")]
    pub(crate) fn scalar_at(
        &self,
        scope: Scope<'_>,
        id: ValueId,
        indices: &[u32],
    ) -> Option<Scalar> {
        let whole = self.value(scope, id)?;
        indices.iter().try_fold(whole, |part, &index| self.part(scope, part, index))?.scalar()
    }

    /// One component of a vector constant.
    pub(crate) fn component(&self, scope: Scope<'_>, id: ValueId, position: u32) -> Option<Scalar> {
        self.part(scope, self.value(scope, id)?, position)?.scalar()
    }

    fn value(&self, scope: Scope<'_>, id: ValueId) -> Option<Value> {
        if let Meaning::Computed(row) = scope.index.meaning(id) {
            return self.values.get(row as usize).copied();
        }
        let definition = scope.index.definition(scope.words, id)?;
        let ty = || Types::find(scope.index, definition.result_type()?);
        match definition.opcode() {
            Opcode::Constant | Opcode::ConstantTrue | Opcode::ConstantFalse => {
                literal(scope.types, ty()?, definition).map(Value::Scalar)
            }
            Opcode::ConstantNull => Some(Value::zero(scope.types, ty()?)),
            Opcode::ConstantComposite
            | Opcode::SpecConstantComposite
            | Opcode::ConstantCompositeReplicateEXT
            | Opcode::SpecConstantCompositeReplicateEXT => {
                Some(Value::Declared(definition.offset()))
            }
            _ => None,
        }
    }

    /// The member, element or component at a position of a composite.
    fn part(&self, scope: Scope<'_>, whole: Value, position: u32) -> Option<Value> {
        match whole {
            Value::Unknown | Value::Scalar(_) => None,
            Value::Null(ty) => Some(Value::zero(scope.types, scope.types.part(ty, position)?)),
            Value::Computed(parts) => parts.of(&self.parts).get(position as usize).copied(),
            Value::Declared(offset) => {
                let definition = instruction_at(scope.words, offset)?;
                if let Some(op::ConstantCompositeReplicateEXT { value, .. }) = definition.decode() {
                    return self.value(scope, value);
                }
                let parts = definition.decode::<op::ConstantComposite<'_>>()?.constituents;
                self.value(scope, ValueId(*parts.as_raw().get(position as usize)?))
            }
        }
    }

    /// Stores a new composite, whose parts are unknown where `part` has no answer.
    fn compose(&mut self, count: u64, part: impl Fn(&Self, u32) -> Option<Value>) -> Option<Value> {
        self.budget.spend(count.try_into().ok()?).ok()?;
        let start = self.parts.len();
        for position in 0..count as u32 {
            self.parts.push(part(self, position).unwrap_or(Value::Unknown));
        }
        Some(Value::Computed(Span::new(start, self.parts.len())))
    }

    /// The value of an `OpSpecConstantOp` of type `ty`.
    fn evaluate(
        &mut self,
        scope: Scope<'_>,
        ty: TypeIndex,
        operation: op::SpecConstantOp<'_>,
    ) -> Option<Value> {
        let value = |id: u32| self.value(scope, ValueId(id));
        match (operation.opcode, operation.operands) {
            (Opcode::CompositeExtract, &[whole, ref path @ ..]) => {
                path.iter().try_fold(value(whole)?, |whole, &at| self.part(scope, whole, at))
            }
            (Opcode::CompositeInsert, &[new, whole, ref path @ ..]) => {
                // Even if one of the two is unknown, the parts from the other are known.
                let new = value(new).unwrap_or(Value::Unknown);
                let whole = value(whole).unwrap_or(Value::Unknown);
                self.insert(scope, ty, whole, path, new)
            }
            (Opcode::VectorShuffle, &[first, second, ref picks @ ..]) => {
                self.shuffle(scope, ValueId(first), ValueId(second), picks)
            }
            // One condition chooses between whole values. A vector of conditions is handled below.
            (Opcode::Select, &[condition, a, b]) if value(condition)?.scalar().is_some() => {
                value(if value(condition)?.scalar()?.as_bool()? { a } else { b })
            }
            // All other operations work on scalars, and on vectors component by component.
            (opcode, operands) => {
                let (scalar, count) = scope.types.components(ty)?;
                if matches!(scope.types[ty].shape, Shape::Scalar(_)) {
                    return apply(opcode, scalar, operands, |id| self.scalar(scope, id));
                }
                self.compose(count.into(), |constants, at| {
                    apply(opcode, scalar, operands, |id| constants.component(scope, id, at))
                })
            }
        }
    }

    /// A vector of components of two others, which `picks` numbers as if they were one.
    fn shuffle(
        &mut self,
        scope: Scope<'_>,
        first: ValueId,
        second: ValueId,
        picks: &[u32],
    ) -> Option<Value> {
        let first_type = scope.index.definition(scope.words, first)?.result_type()?;
        let (_, first_length) = scope.types.components(Types::find(scope.index, first_type)?)?;
        let first = self.value(scope, first);
        let second = self.value(scope, second);
        self.compose(picks.len() as u64, |constants, at| {
            let pick = picks[at as usize];
            if pick < first_length {
                constants.part(scope, first?, pick)
            } else {
                constants.part(scope, second?, pick - first_length)
            }
        })
    }

    /// A copy of `whole`, which has the type `ty`, with `new` at `path`. It goes down the path, and
    /// then copies each composite on it from the innermost, with one part replaced.
    fn insert(
        &mut self,
        scope: Scope<'_>,
        mut ty: TypeIndex,
        mut whole: Value,
        path: &[u32],
        new: Value,
    ) -> Option<Value> {
        let mut levels = Vec::new();
        for &position in path {
            levels.push((whole, scope.types.part_count(ty)?, position));
            ty = scope.types.part(ty, position)?;
            whole = self.part(scope, whole, position).unwrap_or(Value::Unknown);
        }
        let mut inner = new;
        for (outer, count, position) in levels.into_iter().rev() {
            inner = self.compose(count, |constants, at| {
                if at == position { Some(inner) } else { constants.part(scope, outer, at) }
            })?;
        }
        Some(inner)
    }
}

impl Value {
    fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    fn zero(types: &Types, ty: TypeIndex) -> Self {
        match types[ty].shape {
            Shape::Scalar(scalar) => Self::Scalar(Scalar::from_bits(scalar, 0)),
            _ => Self::Null(ty),
        }
    }
}

/// An operation on at most three scalars, which `value` gives for the ids in `operands`.
fn apply(
    opcode: Opcode,
    ty: ScalarType,
    operands: &[u32],
    value: impl Fn(ValueId) -> Option<Scalar>,
) -> Option<Value> {
    let mut scalars = [Scalar::from(false); 3];
    let scalars = scalars.get_mut(..operands.len())?;
    for (scalar, &id) in scalars.iter_mut().zip(operands) {
        *scalar = value(ValueId(id))?;
    }
    fold(opcode, ty, scalars).map(Value::Scalar)
}

/// The value in the words of a scalar constant.
fn literal(types: &Types, ty: TypeIndex, instruction: Instruction<'_>) -> Option<Scalar> {
    let Shape::Scalar(scalar) = types[ty].shape else { return None };
    let bits = match instruction.decode::<op::Constant<'_>>().map(|constant| constant.value) {
        // A boolean has no literal: its opcode is its value.
        None => instruction.decode::<op::ConstantTrue>().is_some().into(),
        Some(&[word]) if scalar.bits() <= 32 => word.into(),
        Some(&[low, high]) if scalar.bits() == 64 => u64::from(high) << 32 | u64::from(low),
        Some(_) => return None,
    };
    Some(Scalar::from_bits(scalar, bits))
}

/// The result of `opcode` as a `ty`; `None` for another opcode, or where SPIR-V leaves it undefined.
pub(crate) fn fold(opcode: Opcode, ty: ScalarType, operands: &[Scalar]) -> Option<Scalar> {
    let bits = match *operands {
        [a] => return unary(opcode, ty, a),
        [a, b] if a.ty().is_float() => return float_binary(opcode, ty, a, b),
        [a, b] => binary(opcode, a, b)?,
        [condition, a, b] if opcode == Opcode::Select => {
            let chosen = if condition.as_bool()? { a } else { b };
            chosen.to_bits()
        }
        _ => return None,
    };
    Some(Scalar::from_bits(ty, bits))
}

fn unary(opcode: Opcode, ty: ScalarType, a: Scalar) -> Option<Scalar> {
    let float = |value| Scalar::from_float(ty, value);
    let bits = match opcode {
        Opcode::UConvert | Opcode::CopyObject => a.to_bits(),
        Opcode::Bitcast if a.ty().bits() == ty.bits() => a.to_bits(),
        Opcode::SConvert => a.signed() as u64,
        Opcode::SNegate => a.to_bits().wrapping_neg(),
        Opcode::Not => !a.to_bits(),
        Opcode::LogicalNot => u64::from(a.to_bits() == 0),
        Opcode::ConvertFToS => a.as_float()? as i64 as u64,
        Opcode::ConvertFToU => a.as_float()? as u64,
        Opcode::ConvertSToF => return float(a.signed() as f64),
        Opcode::ConvertUToF => return float(a.to_bits() as f64),
        Opcode::FConvert => return float(a.as_float()?),
        Opcode::FNegate => return float(-a.as_float()?),
        Opcode::QuantizeToF16 => {
            const SMALLEST_NORMAL: f64 = 1.0 / 16384.0;
            let half = Scalar::from_float(ScalarType::F16, a.as_float()?)?.as_float()?;
            return float(if half.abs() < SMALLEST_NORMAL { 0.0_f64.copysign(half) } else { half });
        }
        _ => return None,
    };
    Some(Scalar::from_bits(ty, bits))
}

fn binary(opcode: Opcode, left: Scalar, right: Scalar) -> Option<u64> {
    let (a, b) = (left.to_bits(), right.to_bits());
    let (signed_a, signed_b) = (left.signed(), right.signed());
    // A shift by the whole width or more is undefined.
    let shift = || (b < left.ty().bits().into()).then_some(b);
    Some(match opcode {
        Opcode::IAdd => a.wrapping_add(b),
        Opcode::ISub => a.wrapping_sub(b),
        Opcode::IMul => a.wrapping_mul(b),
        Opcode::UDiv => a.checked_div(b)?,
        Opcode::UMod => a.checked_rem(b)?,
        Opcode::SDiv => signed_a.checked_div(signed_b)? as u64,
        Opcode::SRem => signed_a.checked_rem(signed_b)? as u64,
        Opcode::SMod => {
            // The result has the sign of the divisor, where Rust's has that of the dividend.
            let rest = signed_a.checked_rem(signed_b)?;
            let has_wrong_sign = rest != 0 && (rest < 0) != (signed_b < 0);
            (if has_wrong_sign { rest + signed_b } else { rest }) as u64
        }
        Opcode::ShiftLeftLogical => a << shift()?,
        Opcode::ShiftRightLogical => a >> shift()?,
        Opcode::ShiftRightArithmetic => (signed_a >> shift()?) as u64,
        Opcode::BitwiseOr | Opcode::LogicalOr => a | b,
        Opcode::BitwiseAnd | Opcode::LogicalAnd => a & b,
        Opcode::BitwiseXor => a ^ b,
        Opcode::IEqual | Opcode::LogicalEqual => (a == b).into(),
        Opcode::INotEqual | Opcode::LogicalNotEqual => (a != b).into(),
        Opcode::ULessThan => (a < b).into(),
        Opcode::ULessThanEqual => (a <= b).into(),
        Opcode::UGreaterThan => (a > b).into(),
        Opcode::UGreaterThanEqual => (a >= b).into(),
        Opcode::SLessThan => (signed_a < signed_b).into(),
        Opcode::SLessThanEqual => (signed_a <= signed_b).into(),
        Opcode::SGreaterThan => (signed_a > signed_b).into(),
        Opcode::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}

fn float_binary(opcode: Opcode, ty: ScalarType, left: Scalar, right: Scalar) -> Option<Scalar> {
    let (a, b) = (left.as_float()?, right.as_float()?);
    let value = match opcode {
        Opcode::FAdd => a + b,
        Opcode::FSub => a - b,
        Opcode::FMul => a * b,
        Opcode::FDiv => a / b,
        Opcode::FRem => a % b,
        Opcode::FMod => a - b * (a / b).floor(),
        _ => return None,
    };
    Scalar::from_float(ty, value)
}
