//! One operation on scalar constants.

use super::scalar::Scalar;
use crate::grammar::Opcode;
use crate::scalar_type::ScalarType;

/// The result of `opcode` as a `ty`; `None` for another opcode, or where SPIR-V leaves it undefined.
pub(crate) fn fold(opcode: Opcode, ty: ScalarType, operands: &[Scalar]) -> Option<Scalar> {
    let bits = match *operands {
        [a] => return unary(opcode, ty, a),
        [a, b] if a.ty().is_float() => return float_binary(opcode, ty, a, b),
        [a, b] => binary(opcode, a, b)?,
        [condition, a, b] if opcode == Opcode::Select => {
            if condition.as_bool()? {
                a.to_bits()
            } else {
                b.to_bits()
            }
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
