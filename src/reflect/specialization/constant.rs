//! The specialization constants that a module declares.

use crate::binary::ValueId;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::module::Module;
use crate::reflect::{Type, view_traits};
use crate::types::{Scalar, ScalarType, SpecRow};

/// All constants of a module that share one `SpecId`.
#[derive(Clone, Copy)]
pub struct SpecConstant<'m> {
    pub(crate) module: &'m Module<'m>,
    /// Never empty.
    pub(crate) rows: &'m [SpecRow],
}

view_traits!(SpecConstant, identity: |this| (this.module.address(), this.spec_id()), debug: spec_id name value);

impl<'m> SpecConstant<'m> {
    /// Its `constant_id`.
    pub fn spec_id(self) -> u32 {
        self.rows[0].spec_id
    }

    /// The id of the first constant with this `SpecId`.
    pub fn id(self) -> ValueId {
        self.rows[0].id
    }

    /// The first name that one of them has.
    pub fn name(self) -> Option<&'m str> {
        self.rows.iter().find_map(|row| self.module.name(row.id))
    }

    /// Its type, which is a scalar.
    pub fn ty(self) -> Type<'m> {
        self.module.type_at(self.rows[0].ty)
    }

    /// The value in the module's words.
    pub fn default_value(self) -> Scalar {
        self.rows[0].default
    }

    /// The value that this module's facts rest on: the specialized one, or else the default.
    pub fn value(self) -> Scalar {
        self.module.constants().override_for(self.spec_id()).unwrap_or(self.default_value())
    }

    /// Reads a value of its type from text: `true`, `-3`, `0xff` or `1.5`. For a float, `0x` gives
    /// the bits.
    ///
    /// # Errors
    ///
    /// If the text is no such value, or is out of range.
    pub fn parse(self, text: &str) -> Result<Scalar> {
        let ty = self.default_value().ty();
        let value = match (text, text.strip_prefix("0x")) {
            ("true" | "1", _) if ty == ScalarType::Bool => Some(true.into()),
            ("false" | "0", _) if ty == ScalarType::Bool => Some(false.into()),
            (_, Some(digits)) => (u64::from_str_radix(digits, 16).ok()).and_then(|bits| {
                Some(Scalar::from_bits(ty, bits)).filter(|value| value.to_bits() == bits)
            }),
            _ if ty.is_integer() => {
                text.parse().ok().and_then(|value| Scalar::from_integer(ty, value))
            }
            _ => text.parse().ok().and_then(|value: f64| {
                Scalar::from_float(ty, value).filter(|near| {
                    near.as_float().is_some_and(|near| near.is_finite() == value.is_finite())
                })
            }),
        };
        value.ok_or_else(|| self.refuse(&quoted(text)))
    }

    /// The value as this constant's type. Only the sign may differ, and only if the value fits.
    pub(crate) fn accept(self, value: Scalar) -> Result<Scalar> {
        let ty = self.default_value().ty();
        let converted = value.as_integer().filter(|_| value.ty().bits() == ty.bits());
        let accepted = if value.ty() == ty {
            Some(value)
        } else {
            converted.and_then(|integer| Scalar::from_integer(ty, integer))
        };
        accepted.ok_or_else(|| self.refuse(&format!("{value:?}")))
    }

    fn refuse(self, given: &str) -> Error {
        let name = self.name().map(|name| format!(" ({})", quoted(name))).unwrap_or_default();
        let (id, ty) = (self.spec_id(), self.default_value().ty());
        let message =
            format!("specialization constant {id}{name} has the type {ty}, and cannot be {given}");
        Error::new(ErrorKind::InvalidArgument, message)
    }
}
