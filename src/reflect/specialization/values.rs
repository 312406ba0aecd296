//! The values that a caller gives to specialization constants.

use std::fmt;

use super::{SpecConstant, apply};
use crate::error::{Error, ErrorKind, Result, bail, not_found, quoted};
use crate::module::Module;
use crate::types::Scalar;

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
            Self::Id(id) => Error::new(
                ErrorKind::NotFound,
                format!("no specialization constant has the id {id}"),
            ),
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
    pub(super) values: Vec<(SpecKey, Given)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Given {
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
    /// # use spirv_lens::{Module, Specialization};
    /// # let (vert, frag) = (std::fs::read("fixtures/forward.vert.spv")?, std::fs::read("fixtures/forward.frag.spv")?);
    /// # let (vert, frag) = (Module::from_bytes(&vert)?, Module::from_bytes(&frag)?);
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
        apply::check_names(&modules, self)?;
        modules.into_iter().map(|module| apply::known_values(module, self)).collect()
    }
}
