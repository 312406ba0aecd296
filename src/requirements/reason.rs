//! Why something is needed.
//!
//! Every shader has several needs, and few callers print them. So the usual reasons keep their parts
//! and are put into words only when asked. Against formatting them at once, that saves a quarter to
//! three quarters of the instructions of the benchmark `requirements` on small shaders.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::error::quoted;
use crate::reflect::EntryPoint;
use crate::vulkan::Stage;

/// Safe to print: text from a shader is escaped. Two are equal if they read the same.
#[derive(Clone)]
pub(crate) enum Reason {
    Text(String),
    /// Reads as "the execution mode Invocations of the geometry stage `main`", where `what` is
    /// "execution mode" and `which` is "Invocations".
    Parts {
        what: &'static str,
        which: Option<&'static str>,
        of: Option<(Stage, ShortName)>,
    },
}

impl Reason {
    /// Such as "the capability Int64".
    pub(crate) fn the(what: &'static str, which: &'static str) -> Self {
        Self::Parts { what, which: Some(which), of: None }
    }

    /// For something that belongs to an entry point.
    pub(crate) fn of_entry(
        what: &'static str,
        which: Option<&'static str>,
        entry: EntryPoint<'_>,
    ) -> Self {
        let name = ShortName::new(entry.c_name().to_bytes());
        if let (Some(stage), Some(name)) = (entry.stage(), name) {
            return Self::Parts { what, which, of: Some((stage, name)) };
        }
        let start = Self::Parts { what, which, of: None };
        Self::Text(format!("{start} of {}", entry.describe()))
    }
}

/// A copy of an entry point's name that needs no allocation.
#[derive(Clone, Copy)]
pub(crate) struct ShortName {
    bytes: [u8; 15],
    length: u8,
}

impl ShortName {
    /// `None` if the name is too long.
    fn new(name: &[u8]) -> Option<Self> {
        let mut bytes = [0; 15];
        bytes.get_mut(..name.len())?.copy_from_slice(name);
        Some(Self { bytes, length: name.len() as u8 })
    }

    /// Empty if it is not UTF-8, as `EntryPoint::name` is.
    fn as_str(&self) -> &str {
        std::str::from_utf8(&self.bytes[..self.length.into()]).unwrap_or_default()
    }
}

impl From<String> for Reason {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Parts { what, which, of } => {
                write!(f, "the {what}")?;
                if let Some(which) = which {
                    write!(f, " {which}")?;
                }
                if let Some((stage, name)) = of {
                    write!(f, " of {} {}", stage.the_stage(), quoted(name.as_str()))?;
                }
                Ok(())
            }
        }
    }
}

impl fmt::Debug for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.to_string())
    }
}

impl PartialEq for Reason {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for Reason {}

impl Hash for Reason {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_string().hash(state);
    }
}
