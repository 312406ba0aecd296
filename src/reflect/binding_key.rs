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
        let matching = |is_meant: &dyn Fn(Binding<'m>) -> bool| {
            Some(candidates.clone().filter(|&binding| is_meant(binding)).collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        match self {
            Self::Number(set, number) => matching(&|it| {
                (it.set(), it.binding()) == (*set, *number)
            })
            .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is nothing at {self}"))),
            Self::Name(name) => matching(&|it| it.name() == Some(name))
                .or_else(|| matching(&|it| it.block_name() == Some(name)))
                .ok_or_else(|| {
                    not_found("binding", name, candidates.clone().filter_map(Binding::lookup_name))
                }),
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
