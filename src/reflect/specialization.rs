//! Specialization constants, and a module with other values for them.

use std::fmt;

use super::ty::Type;
use super::view_traits;
use crate::binary::ValueId;
use crate::error::{Error, ErrorKind, Result, listed, not_found, quoted};
use crate::module::Module;
use crate::types::{Length, Scalar, ScalarType, Shape, SpecRow};

/// All constants of a module that share one `SpecId`.
#[derive(Clone, Copy)]
pub struct SpecConstant<'m> {
    module: &'m Module<'m>,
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
        self.names().next()
    }

    fn names(self) -> impl Iterator<Item = &'m str> {
        self.rows.iter().filter_map(move |row| self.module.name(row.id))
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
        self.module
            .declarations()
            .constants
            .override_for(self.spec_id())
            .unwrap_or(self.default_value())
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

/// Says which specialization constant is meant: a name, or a `constant_id`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpecKey {
    /// By name.
    Name(String),
    /// By `SpecId`.
    Id(u32),
}

impl From<&str> for SpecKey {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<String> for SpecKey {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

impl From<u32> for SpecKey {
    fn from(spec_id: u32) -> Self {
        Self::Id(spec_id)
    }
}

impl fmt::Display for SpecKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(&quoted(name)),
            Self::Id(spec_id) => write!(f, "{spec_id}"),
        }
    }
}

/// Values for specialization constants, for [`Module::specialize`].
///
/// ```
/// use spirv_lens::{Module, Specialization};
///
/// let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let module = module.specialize(&Specialization::new().set("LIGHTS", 8u32).set(2, true))?;
/// assert_eq!(module.binding("lighting")?.block()?.size(), Some(16 + 8 * 32));
/// assert_eq!(module.specialization_info().data(), [8, 0, 0, 0, 1, 0, 0, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialization {
    values: Vec<(SpecKey, Scalar)>,
}

impl Specialization {
    /// No values so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a constant a value, by name or id. The last value for a constant wins.
    #[must_use]
    pub fn set(mut self, constant: impl Into<SpecKey>, value: impl Into<Scalar>) -> Self {
        self.values.push((constant.into(), value.into()));
        self
    }
}

/// A `VkSpecializationMapEntry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapEntry {
    spec_id: u32,
    offset: u32,
    size: usize,
}

impl MapEntry {
    /// The constant's `constant_id`.
    pub fn spec_id(self) -> u32 {
        self.spec_id
    }

    /// Where its value starts in the data.
    pub fn offset(self) -> u32 {
        self.offset
    }

    /// The bytes of its value: 4 for a boolean.
    pub fn size(self) -> usize {
        self.size
    }
}

/// The contents of a `VkSpecializationInfo`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SpecializationInfo {
    entries: Vec<MapEntry>,
    data: Vec<u8>,
}

impl SpecializationInfo {
    /// One entry for each constant that was given a value, by id.
    pub fn entries(&self) -> &[MapEntry] {
        &self.entries
    }

    /// The values, each aligned to its size.
    pub fn data(&self) -> &[u8] {
        &self.data
    }
}

/// # Specialization
impl Module<'_> {
    /// The specialization constants, one for each `SpecId`, in its order.
    pub fn spec_constants(&self) -> impl Iterator<Item = SpecConstant<'_>> + Clone {
        let mut rest = &self.declarations().constants.specs[..];
        std::iter::from_fn(move || {
            let spec_id = rest.first()?.spec_id;
            let rows;
            (rows, rest) = rest.split_at(rest.partition_point(|row| row.spec_id == spec_id));
            Some(SpecConstant { module: self, rows })
        })
    }

    /// The specialization constant with a name or an id.
    ///
    /// # Errors
    ///
    /// If there is none, with the names that exist, or if several have the name.
    pub fn spec_constant(&self, key: impl Into<SpecKey>) -> Result<SpecConstant<'_>> {
        let key = key.into();
        let mut meant = self.spec_constants().filter(|constant| match &key {
            SpecKey::Name(name) => constant.names().any(|own| own == name),
            SpecKey::Id(spec_id) => constant.spec_id() == *spec_id,
        });
        match (meant.next(), meant.next(), &key) {
            (Some(only), None, _) => Ok(only),
            (Some(_), ..) => Err(Error::new(
                ErrorKind::Ambiguous,
                format!("several specialization constants are named {key}: use an id"),
            )),
            (None, _, SpecKey::Name(name)) => Err(not_found(
                "specialization constant",
                name,
                self.spec_constants().filter_map(SpecConstant::name),
            )),
            (None, ..) => Err(Error::new(
                ErrorKind::NotFound,
                format!("no specialization constant has the id {key}"),
            )),
        }
    }

    /// The module as it is with these values: array lengths, block sizes, descriptor counts and
    /// workgroup sizes follow them. Values from an earlier call stay unless they are set again.
    ///
    /// The words do not change, so pass [`specialization_info`](Self::specialization_info) to Vulkan.
    ///
    /// # Errors
    ///
    /// For an unknown name, a value of the wrong type, or one that leaves an array without
    /// elements. An unknown id is ignored, as in Vulkan.
    pub fn specialize(&self, specialization: &Specialization) -> Result<Self> {
        let mut overrides = self.declarations().constants.overrides.clone();
        for (key, value) in &specialization.values {
            match self.spec_constant(key.clone()) {
                Ok(constant) => overrides.push((constant.spec_id(), constant.accept(*value)?)),
                Err(_) if matches!(key, SpecKey::Id(_)) => {}
                Err(error) => return Err(error),
            }
        }
        overrides.reverse();
        overrides.sort_by_key(|&(spec_id, _)| spec_id);
        overrides.dedup_by_key(|&mut (spec_id, _)| spec_id);
        let specialized = self.reread(overrides)?;
        self.check_lengths_survive(&specialized)?;
        Ok(specialized)
    }

    /// The map entries and data for the values that [`specialize`](Self::specialize) was given.
    pub fn specialization_info(&self) -> SpecializationInfo {
        let mut info = SpecializationInfo::default();
        for &(spec_id, value) in &self.declarations().constants.overrides {
            let size = value.ty().bits() as usize / 8;
            info.data.resize(info.data.len().next_multiple_of(size), 0);
            info.entries.push(MapEntry { spec_id, offset: info.data.len() as u32, size });
            info.data.extend(&value.to_bits().to_le_bytes()[..size]);
        }
        info
    }

    /// Refuses new values that take an array's length away.
    pub(crate) fn check_lengths_survive(&self, changed: &Module<'_>) -> Result<()> {
        let length = |ty: &Type<'_>| match ty.row().shape {
            Shape::Array { length, .. } => Some(length),
            _ => None,
        };
        let mut pairs = self.types().zip(changed.types());
        let Some((array, _)) = pairs
            .find(|(old, new)| length(new) == Some(Length::Unknown) && length(old) != length(new))
        else {
            return Ok(());
        };
        let changes = self
            .spec_constants()
            .zip(changed.spec_constants())
            .filter(|(old, new)| old.value() != new.value());
        let values = listed(
            changes.map(|(_, new)| format!("{} = {}", changed.describe(new.id()), new.value())),
        );
        let message = format!("the array `{array}` has no positive length with {values}");
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }
}
