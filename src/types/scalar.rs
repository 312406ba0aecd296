//! Scalar types as a module declares them, and values of them.

use std::fmt;

use spirv::FPEncoding;

use crate::binary::{SmallFloat, f16_to_f64};
use crate::op;
use crate::scalar_type::ScalarType;

impl ScalarType {
    pub(super) fn of_int(int: op::TypeInt) -> Option<Self> {
        let (signed, unsigned) = match int.width {
            8 => (Self::I8, Self::U8),
            16 => (Self::I16, Self::U16),
            32 => (Self::I32, Self::U32),
            64 => (Self::I64, Self::U64),
            _ => return None,
        };
        Some(if int.signed { signed } else { unsigned })
    }

    pub(super) fn of_float(float: op::TypeFloat) -> Option<Self> {
        match (float.width, float.encoding.map(|encoding| encoding.known())) {
            (16, None) => Some(Self::F16),
            (32, None) => Some(Self::F32),
            (64, None) => Some(Self::F64),
            (16, Some(Some(FPEncoding::BFloat16KHR))) => Some(Self::BF16),
            (8, Some(Some(FPEncoding::Float8E4M3EXT))) => Some(Self::F8E4M3),
            (8, Some(Some(FPEncoding::Float8E5M2EXT))) => Some(Self::F8E5M2),
            _ => None,
        }
    }
}

/// A value of a [`ScalarType`]. It converts from Rust's primitives; equality compares the bits.
///
/// ```
/// use spirv_lens::reflect::{Scalar, ScalarType};
///
/// assert_eq!(Scalar::from(-3_i8).to_bits(), 0xfd);
/// assert_eq!(Scalar::from_bits(ScalarType::F16, 0x3e00).as_float(), Some(1.5));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    ty: ScalarType,
    bits: u64,
}

impl Scalar {
    /// The value with these low bits. For a boolean, anything but 0 is true.
    pub const fn from_bits(ty: ScalarType, bits: u64) -> Self {
        let bits = match ty {
            ScalarType::Bool => (bits != 0) as u64,
            _ => bits & (u64::MAX >> (64 - ty.bits())),
        };
        Self { ty, bits }
    }

    /// The value's type.
    pub const fn ty(self) -> ScalarType {
        self.ty
    }

    /// The value's bits at its own width, as an unsigned integer.
    pub const fn to_bits(self) -> u64 {
        self.bits
    }

    /// The value of a boolean.
    pub fn as_bool(self) -> Option<bool> {
        (self.ty == ScalarType::Bool).then_some(self.bits != 0)
    }

    /// The value of an integer of any width and sign.
    pub fn as_integer(self) -> Option<i128> {
        if self.ty.is_signed_integer() {
            Some(self.signed().into())
        } else if self.ty.is_integer() {
            Some(self.bits.into())
        } else {
            None
        }
    }

    /// The value of a float of any width.
    pub fn as_float(self) -> Option<f64> {
        let half = self.bits as u16;
        Some(match self.ty {
            ScalarType::F64 => f64::from_bits(self.bits),
            ScalarType::F32 => f32::from_bits(self.bits as u32).into(),
            ScalarType::BF16 => f32::from_bits(u32::from(half) << 16).into(),
            ScalarType::F16 => f16_to_f64(half),
            ScalarType::F8E5M2 => f16_to_f64(half << 8),
            ScalarType::F8E4M3 if half & 0x7f == 0x7f => f64::NAN,
            // The same fields in a half, whose exponent's bias is greater by 8.
            ScalarType::F8E4M3 => f16_to_f64((half & 0x80) << 8 | (half & 0x7f) << 7) * 256.0,
            _ => return None,
        })
    }

    /// The value with these bytes, of which there are at most eight.
    pub(crate) fn from_le_bytes(ty: ScalarType, bytes: &[u8]) -> Self {
        Self::from_bits(ty, bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)))
    }

    /// The bits, sign-extended whatever the type says.
    pub(crate) fn signed(self) -> i64 {
        let unused = 64 - self.ty.bits();
        ((self.bits << unused) as i64) >> unused
    }

    /// The integer of this type with this value, if there is one.
    pub(crate) fn from_integer(ty: ScalarType, value: i128) -> Option<Self> {
        let scalar = Self::from_bits(ty, value as u64);
        (scalar.as_integer() == Some(value)).then_some(scalar)
    }

    /// The nearest value of a floating-point type.
    pub(crate) fn from_float(ty: ScalarType, value: f64) -> Option<Self> {
        let small = match ty {
            ScalarType::F64 => return Some(value.into()),
            ScalarType::F32 => return Some((value as f32).into()),
            ScalarType::F16 => SmallFloat::HALF,
            ScalarType::BF16 => SmallFloat::BRAIN,
            ScalarType::F8E5M2 => SmallFloat::E5M2,
            ScalarType::F8E4M3 => SmallFloat::E4M3,
            _ => return None,
        };
        Some(Self::from_bits(ty, small.round(value).into()))
    }

    /// The value of a type that a number converts to, if it fits. A float is rounded, but never to infinity.
    pub(crate) fn fitted(ty: ScalarType, value: f64) -> Option<Self> {
        if ty.is_integer() {
            // Not a number, and infinity, have no fraction of 0 either.
            return Self::from_integer(ty, value as i128).filter(|_| value.fract() == 0.0);
        }
        let rounded = Self::from_float(ty, value)?;
        let stored = rounded.as_float()?;
        let fits = stored.is_finite() == value.is_finite() && stored.is_nan() == value.is_nan();
        fits.then_some(rounded)
    }
}

macro_rules! from_primitives {
    ($($primitive:ty => $ty:ident),+) => {$(
        impl From<$primitive> for Scalar {
            fn from(value: $primitive) -> Self {
                Self::from_bits(ScalarType::$ty, value as u64)
            }
        }
    )+};
}

from_primitives! {
    bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64,
    u8 => U8, u16 => U16, u32 => U32, u64 => U64
}

impl From<f32> for Scalar {
    fn from(value: f32) -> Self {
        Self::from_bits(ScalarType::F32, value.to_bits().into())
    }
}

impl From<f64> for Scalar {
    fn from(value: f64) -> Self {
        Self::from_bits(ScalarType::F64, value.to_bits())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_integer(), self.as_float()) {
            (Some(integer), _) => write!(f, "{integer}"),
            (_, Some(float)) if self.ty == ScalarType::F64 => write!(f, "{float:?}"),
            (_, Some(float)) => write!(f, "{:?}", float as f32),
            _ => write!(f, "{}", self.bits != 0),
        }
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}_{}", self.ty)
    }
}
