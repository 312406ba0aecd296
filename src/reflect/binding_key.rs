//! Says which binding a caller means.

use std::fmt;

use super::Binding;
use crate::error::{Error, ErrorKind, Result, not_found, quoted};

/// Says which binding is meant: a name, or a `(set, binding)` pair.
///
/// A name is the variable's. Where no variable has it, it may be the name of a block's type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingKey {
    /// By name.
    Name(String),
    /// By set and number.
    Number(u32, u32),
}

impl BindingKey {
    /// The bindings among `candidates` that are meant; at least one.
    pub(crate) fn select<'m>(
        &self,
        candidates: impl Iterator<Item = Binding<'m>> + Clone,
    ) -> Result<Vec<Binding<'m>>> {
        let mut found = Vec::new();
        match self {
            Self::Number(..) => {
                found.extend(candidates.clone().filter(|&it| Self::from(it) == *self))
            }
            Self::Name(name) => {
                found.extend(candidates.clone().filter(|it| it.name() == Some(name)));
                if found.is_empty() {
                    found.extend(candidates.clone().filter(|it| it.block_name() == Some(name)));
                }
            }
        }
        if found.is_empty() { Err(self.missing(candidates)) } else { Ok(found) }
    }

    /// The error for a key that none of these bindings has.
    pub(crate) fn missing<'m>(&self, known: impl Iterator<Item = Binding<'m>>) -> Error {
        match self {
            Self::Name(name) => not_found("binding", name, known.filter_map(Binding::lookup_name)),
            Self::Number(..) => {
                Error::new(ErrorKind::NotFound, format!("there is nothing at {self}"))
            }
        }
    }
}

impl From<&str> for BindingKey {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<String> for BindingKey {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

impl From<(u32, u32)> for BindingKey {
    fn from((set, binding): (u32, u32)) -> Self {
        Self::Number(set, binding)
    }
}

impl From<Binding<'_>> for BindingKey {
    fn from(binding: Binding<'_>) -> Self {
        Self::Number(binding.set(), binding.binding())
    }
}

impl fmt::Display for BindingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(&quoted(name)),
            Self::Number(set, binding) => write!(f, "set {set}, binding {binding}"),
        }
    }
}
