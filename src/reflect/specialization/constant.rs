//! The specialization constants that a module declares.

use crate::binary::ValueId;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::module::Module;
use crate::reflect::{Type, view_traits};
use crate::types::{Content, Scalar, ScalarType, SpecRow};

/// All constants of a module that share one `SpecId`.
///
/// See [specialization constants](https://docs.vulkan.org/spec/latest/chapters/pipelines.html#pipelines-specialization-constants).
#[derive(Clone, Copy)]
#[doc(alias("constant_id", "SpvReflectSpecializationConstant"))]
pub struct SpecConstant<'m> {
    pub(crate) module: &'m Module<'m>,
    /// Never empty.
    pub(crate) rows: &'m [SpecRow],
}

view_traits!(SpecConstant, identity: |this| (this.module.address(), this.spec_id()), debug: spec_id name value);

impl<'m> SpecConstant<'m> {
    /// The constant's `constant_id`.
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

    /// The constant's type, which is nearly always a scalar.
    pub fn ty(self) -> Type<'m> {
        self.module.type_at(self.rows[0].ty)
    }

    /// The type of the constant's values; `None` for a number type that is newer than this crate, and for an array of data.
    ///
    /// Such a number has its bits as its value, in an unsigned integer. Data cannot be given a value.
    pub fn scalar_type(self) -> Option<ScalarType> {
        (self.rows[0].content == Content::Scalar).then_some(self.rows[0].default.ty())
    }

    /// The bits of the default at the type's own width; `None` for an array of data.
    pub fn default_bits(self) -> Option<u64> {
        (self.rows[0].content != Content::Data).then_some(self.rows[0].default.to_bits())
    }

    /// The value in the module's words. Without a [`scalar_type`](Self::scalar_type), it is only the
    /// [bits](Self::default_bits), or 0 where there are none.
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
    /// If the text is not a value of that type, or is out of range.
    pub fn parse(self, text: &str) -> Result<Scalar> {
        self.parse_value(text).ok_or_else(|| self.refuse(&quoted(text)))
    }

    fn parse_value(self, text: &str) -> Option<Scalar> {
        let ty = self.value_type()?;
        if let Some(digits) = text.strip_prefix("0x") {
            let bits = u64::from_str_radix(digits, 16).ok()?;
            let value = Scalar::from_bits(ty, bits);
            return (value.to_bits() == bits).then_some(value);
        }
        // A number of an unknown type can be given only as its bits.
        match self.scalar_type()? {
            ScalarType::Bool => match text {
                "true" | "1" => Some(true.into()),
                "false" | "0" => Some(false.into()),
                _ => None,
            },
            _ if ty.is_integer() => Scalar::from_integer(ty, text.parse().ok()?),
            _ => nearest(ty, text.parse().ok()?),
        }
    }

    /// The type in which values are given; `None` for data, which cannot be given one.
    fn value_type(self) -> Option<ScalarType> {
        (self.rows[0].content != Content::Data).then_some(self.default_value().ty())
    }

    /// The value as this constant's type. An integer may differ in sign if it fits. An `f64`, which is
    /// what Rust makes of a bare `2.0`, goes into any float whose range holds it, and an `f32` into a half.
    pub(crate) fn accept(self, value: Scalar) -> Result<Scalar> {
        let accepted = self.value_type().and_then(|ty| convert(value, ty));
        accepted.ok_or_else(|| self.refuse(&format!("{value:?}")))
    }

    /// The value that these bytes of a `VkSpecializationInfo` stand for.
    pub(super) fn accept_bytes(self, bytes: &[u8]) -> Result<Scalar> {
        match self.value_type() {
            Some(ty) if bytes.len() == ty.bits() as usize / 8 => {
                Ok(Scalar::from_le_bytes(ty, bytes))
            }
            // Only the first nine bytes of an entry are kept, so its length is not known.
            _ if bytes.len() > 8 => Err(self.refuse("more than 8 bytes long")),
            _ => Err(self.refuse(&format!("{} bytes long", bytes.len()))),
        }
    }

    fn refuse(self, given: &str) -> Error {
        let name = self.name().map(|name| format!(" ({})", quoted(name))).unwrap_or_default();
        let ty = match self.rows[0].content {
            Content::Scalar => format!("the type {}", self.default_value().ty()),
            Content::Bits => {
                format!("a type that is known only as the bits of a {}", self.default_value().ty())
            }
            Content::Data => "data that this version cannot specialize".to_owned(),
        };
        let message = format!(
            "specialization constant {}{name} has {ty}, and cannot be {given}",
            self.spec_id()
        );
        Error::new(ErrorKind::InvalidArgument, message)
    }
}

/// The conversions of [`SpecConstant::accept`].
fn convert(value: Scalar, ty: ScalarType) -> Option<Scalar> {
    if value.ty() == ty {
        Some(value)
    } else if value.ty().bits() == ty.bits() {
        Scalar::from_integer(ty, value.as_integer()?)
    } else if value.ty().bits() > ty.bits() {
        nearest(ty, value.as_float()?)
    } else {
        None
    }
}

/// The nearest value of a float type, unless that is infinite and the value is not.
fn nearest(ty: ScalarType, value: f64) -> Option<Scalar> {
    let near = Scalar::from_float(ty, value)?;
    let is_in_range = near.as_float()?.is_finite() == value.is_finite();
    is_in_range.then_some(near)
}
