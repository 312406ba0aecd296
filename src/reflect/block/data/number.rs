//! Between the numbers in serde's data and the bits in a buffer.

use std::fmt;

use crate::binary::{f16_from_f64, f16_to_f64};
use crate::reflect::{Field, FieldKind};
use crate::types::ScalarType;

#[derive(Clone, Copy)]
pub(super) enum Number {
    Bool(bool),
    Integer(i128),
    /// Kept apart from the wider floats, so that it is printed and read back as it was given.
    Single(f32),
    Double(f64),
}

/// The type of a field that is one number. An address counts as a `u64`.
pub(super) fn scalar_of(field: Field<'_>) -> Option<ScalarType> {
    match field.kind() {
        FieldKind::Scalar(scalar) => Some(scalar),
        FieldKind::Address => Some(ScalarType::U64),
        _ => None,
    }
}

fn is_signed(scalar: ScalarType) -> bool {
    matches!(scalar, ScalarType::I8 | ScalarType::I16 | ScalarType::I32 | ScalarType::I64)
}

/// The bits of a little-endian number of up to eight bytes.
pub(super) fn bits_in(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}

impl Number {
    /// `None` for a kind of float that Rust lacks and that is not a half.
    pub(super) fn from_bits(scalar: ScalarType, bits: u64) -> Option<Self> {
        Some(match scalar {
            ScalarType::F16 => Self::Single(f16_to_f64(bits as u16) as f32),
            ScalarType::F32 => Self::Single(f32::from_bits(bits as u32)),
            ScalarType::F64 => Self::Double(f64::from_bits(bits)),
            _ if is_signed(scalar) => {
                let unused = 64 - scalar.bits();
                Self::Integer((((bits << unused) as i64) >> unused).into())
            }
            _ if scalar.is_integer() => Self::Integer(bits.into()),
            _ => return None,
        })
    }

    /// `None` if it does not fit. A float is rounded to the nearest, but never to infinity.
    pub(super) fn to_bits(self, scalar: ScalarType) -> Option<u64> {
        if scalar.is_integer() {
            return self.to_integer(scalar);
        }
        let value = self.as_float()?;
        let bits = match scalar {
            ScalarType::F16 => f16_from_f64(value).into(),
            ScalarType::F32 => (value as f32).to_bits().into(),
            ScalarType::F64 => value.to_bits(),
            _ => return None,
        };
        let stored = Self::from_bits(scalar, bits)?.as_float()?;
        (stored.is_finite() == value.is_finite()).then_some(bits)
    }

    fn to_integer(self, scalar: ScalarType) -> Option<u64> {
        let value = match self {
            Self::Bool(value) if matches!(scalar.bits(), 8 | 32) => value.into(),
            Self::Integer(value) => value,
            _ => {
                let float = self.as_float()?;
                // Not a number, and infinity, have no fraction of 0 either.
                if float.fract() != 0.0 {
                    return None;
                }
                float as i128
            }
        };
        let count = 1_i128 << scalar.bits();
        let range = if is_signed(scalar) { -count / 2..count / 2 } else { 0..count };
        range.contains(&value).then_some(value as u64)
    }

    fn as_float(self) -> Option<f64> {
        match self {
            Self::Bool(_) => None,
            Self::Integer(value) => Some(value as f64),
            Self::Single(value) => Some(value.into()),
            Self::Double(value) => Some(value),
        }
    }

    pub(super) fn is_nan(self) -> bool {
        self.as_float().is_some_and(f64::is_nan)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Single(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
        }
    }
}
