//! Specialization constants, and values for them.

use std::fmt;

use super::{Type, view_traits};
use crate::binary::ValueId;
use crate::error::{Error, Result, bail, error_of, listed, not_found, quoted};
use crate::module::Module;
use crate::sort::Sort;
use crate::types::{Content, Length, Scalar, ScalarType, Shape, SpecRow};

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
            _ => Scalar::fitted(ty, text.parse().ok()?),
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
    fn accept_bytes(self, bytes: &[u8]) -> Result<Scalar> {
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
        let id = self.spec_id();
        error_of!(
            InvalidArgument,
            "specialization constant {id}{name} has {ty}, and cannot be {given}"
        )
    }
}

/// The conversions of [`SpecConstant::accept`].
fn convert(value: Scalar, ty: ScalarType) -> Option<Scalar> {
    if value.ty() == ty {
        Some(value)
    } else if value.ty().bits() == ty.bits() {
        Scalar::from_integer(ty, value.as_integer()?)
    } else if value.ty().bits() > ty.bits() && ty.is_float() {
        Scalar::fitted(ty, value.as_float()?)
    } else {
        None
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

impl SpecKey {
    /// The error for a key that none of these constants has.
    pub(crate) fn missing<'m>(&self, known: impl Iterator<Item = SpecConstant<'m>>) -> Error {
        match self {
            Self::Name(name) => {
                not_found("specialization constant", name, known.filter_map(SpecConstant::name))
            }
            Self::Id(id) => error_of!(NotFound, "no specialization constant has the id {id}"),
        }
    }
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
    values: Vec<(SpecKey, Given)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Given {
    Value(Scalar),
    /// No constant has more than eight, so nine are enough to refuse an entry that is too long.
    Bytes(Vec<u8>),
}

impl Specialization {
    /// No values so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a constant a value, by name or id. The last value for a constant wins.
    ///
    /// An integer must have the constant's width. A bare `2.0` serves any float.
    #[must_use]
    pub fn set(mut self, constant: impl Into<SpecKey>, value: impl Into<Scalar>) -> Self {
        self.values.push((constant.into(), Given::Value(value.into())));
        self
    }

    /// The values in a `VkSpecializationInfo`. Each entry is a `(constantID, offset, size)`.
    ///
    /// # Errors
    ///
    /// If an entry lies outside the data.
    #[doc(alias = "VkSpecializationInfo")]
    pub fn from_raw(
        entries: impl IntoIterator<Item = (u32, u32, usize)>,
        data: &[u8],
    ) -> Result<Self> {
        let mut values = Vec::new();
        for (spec_id, offset, size) in entries {
            let Some(bytes) = data.get(offset as usize..).and_then(|rest| rest.get(..size)) else {
                bail!(
                    InvalidArgument,
                    "the {size} bytes at {offset} for specialization constant {spec_id} lie \
                     outside the {} bytes of data (00773, 00774)",
                    data.len()
                );
            };
            let kept = bytes.iter().take(9).copied().collect();
            values.push((SpecKey::Id(spec_id), Given::Bytes(kept)));
        }
        Ok(Self { values })
    }

    /// Specializes all modules of a pipeline, and returns them in their order. Each takes the values
    /// that it has a constant for.
    ///
    /// ```
    /// # use spirv_lens::Specialization;
    #[doc = given!(vert = "forward.vert", frag = "forward.frag")]
    /// let stages = Specialization::new().set("LIGHTS", 8).apply([&vert, &frag])?;
    /// assert_eq!(stages[1].specialization_info().data(), [8, 0, 0, 0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Module::specialize`], but a name is unknown only if none of the modules has it.
    pub fn apply<'r, 'a: 'r>(
        &self,
        modules: impl IntoIterator<Item = &'r Module<'a>>,
    ) -> Result<Vec<Module<'a>>> {
        let modules: Vec<&Module<'a>> = modules.into_iter().collect();
        check_names(&modules, self)?;
        modules.into_iter().map(|module| known_values(module, self)).collect()
    }
}

/// A `VkSpecializationMapEntry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkSpecializationMapEntry")]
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
///
/// See [its reference page](https://docs.vulkan.org/refpages/latest/refpages/source/VkSpecializationInfo.html).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "VkSpecializationInfo")]
pub struct SpecializationInfo {
    entries: Vec<MapEntry>,
    data: Vec<u8>,
}

impl SpecializationInfo {
    pub(crate) fn of(values: &[(u32, Scalar)]) -> Self {
        let mut info = Self::default();
        for &(spec_id, value) in values {
            let size = value.ty().bits() as usize / 8;
            info.data.resize(info.data.len().next_multiple_of(size), 0);
            info.entries.push(MapEntry { spec_id, offset: info.data.len() as u32, size });
            info.data.extend(&value.to_bits().to_le_bytes()[..size]);
        }
        info
    }

    /// One entry for each constant that was given a value, by id.
    pub fn entries(&self) -> &[MapEntry] {
        &self.entries
    }

    /// The values, each aligned to its size.
    pub fn data(&self) -> &[u8] {
        &self.data
    }
}

/// Refuses a name that none of the modules has.
fn check_names(modules: &[&Module<'_>], given: &Specialization) -> Result<()> {
    for (key, _) in &given.values {
        let is_unknown = matches!(key, SpecKey::Name(_))
            && modules.iter().all(|module| matches!(module.find_spec_constant(key), Ok(None)));
        if is_unknown {
            return Err(key.missing(modules.iter().flat_map(|module| module.spec_constants())));
        }
    }
    Ok(())
}

/// The module with the values that it has constants for.
fn known_values<'a>(module: &Module<'a>, given: &Specialization) -> Result<Module<'a>> {
    let mut overrides = module.constants().overrides.clone();
    for (key, value) in &given.values {
        if let Some(constant) = module.find_spec_constant(key)? {
            let value = match value {
                Given::Value(value) => constant.accept(*value),
                Given::Bytes(bytes) => constant.accept_bytes(bytes),
            };
            overrides.push((constant.spec_id(), value?));
        }
    }
    // The last value for an id wins. The sort is stable, and `dedup` keeps the first of a run.
    overrides.reverse();
    overrides.order_by_key(|&(spec_id, _)| spec_id);
    overrides.dedup_by_key(|&mut (spec_id, _)| spec_id);
    let specialized = module.with_values(overrides)?;
    module.check_lengths_survive(&specialized)?;
    Ok(specialized)
}

impl Module<'_> {
    /// The module as it is with these values: array lengths, block sizes, descriptor counts and
    /// workgroup sizes follow them. Values from an earlier call stay unless they are set again.
    ///
    /// The words do not change, so pass [`specialization_info`](Self::specialization_info) to Vulkan.
    ///
    /// ```
    /// # use spirv_lens::Specialization;
    #[doc = given!(module = "particles.comp")]
    /// // layout(local_size_x = 64, local_size_x_id = 0) in;
    /// let wide = module.specialize(&Specialization::new().set(0, 256_u32))?;
    /// assert_eq!(wide.entry_point("main")?.workgroup_size(), Some([256, 1, 1]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// For an unknown name, a value of the wrong type, or one that leaves an array without
    /// elements. An unknown id is ignored, as in Vulkan.
    pub fn specialize(&self, specialization: &Specialization) -> Result<Self> {
        check_names(&[self], specialization)?;
        known_values(self, specialization)
    }

    /// Refuses new values that take an array's length away.
    pub(crate) fn check_lengths_survive(&self, changed: &Module<'_>) -> Result<()> {
        let is_unknown =
            |ty: &Type<'_>| matches!(ty.row().shape, Shape::Array { length: Length::Unknown, .. });
        let mut pairs = self.types().zip(changed.types());
        let Some((array, _)) = pairs.find(|(old, new)| is_unknown(new) && !is_unknown(old)) else {
            return Ok(());
        };
        let constants = self.spec_constants().zip(changed.spec_constants());
        let changes = constants.filter(|(old, new)| old.value() != new.value()).map(|(_, new)| new);
        let values =
            listed(changes.map(|it| format!("{} = {}", changed.describe(it.id()), it.value())));
        bail!(InvalidArgument, "the array `{array}` has no positive length with {values}")
    }
}
