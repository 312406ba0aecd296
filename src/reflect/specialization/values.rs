//! The values that a caller gives to specialization constants.

use std::fmt;

use super::SpecConstant;
use crate::error::{Error, ErrorKind, not_found, quoted};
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

/// Values for specialization constants, for [`Module::specialize`](crate::Module::specialize).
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
    pub(crate) values: Vec<(SpecKey, Scalar)>,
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
