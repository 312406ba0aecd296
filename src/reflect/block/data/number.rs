//! Between the numbers in serde's data and the bits in a buffer.

use std::fmt;

use crate::reflect::{Field, FieldKind};
use crate::types::{Scalar, ScalarType};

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

impl Number {
    /// `None` for a `bool`, which no block can store.
    pub(super) fn of(scalar: Scalar) -> Option<Self> {
        Some(match scalar.ty() {
            ScalarType::Bool => return None,
            ScalarType::F64 => Self::Double(scalar.as_float()?),
            ty if ty.is_float() => Self::Single(scalar.as_float()? as f32),
            _ => Self::Integer(scalar.as_integer()?),
        })
    }

    /// `None` if it does not fit.
    pub(super) fn to_scalar(self, ty: ScalarType) -> Option<Scalar> {
        match self {
            Self::Bool(value) if ty.is_integer() && matches!(ty.bits(), 8 | 32) => {
                Scalar::from_integer(ty, value.into())
            }
            Self::Integer(value) if ty.is_integer() => Scalar::from_integer(ty, value),
            _ => Scalar::fitted(ty, self.as_float()?),
        }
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
