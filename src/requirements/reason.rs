//! Why something is needed. Every shader has several needs, so the usual reasons take no allocation.

use std::ffi::CStr;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::error::quoted;
use crate::{EntryPoint, Stage};

const SHORT_NAME: usize = 16;

/// Safe to print: text from a shader is escaped. Two are equal if they read the same.
#[derive(Clone)]
pub(crate) enum Reason {
    Text(String),
    /// "the", these words, and the entry point that they are about, whose name ends at a zero.
    Words([&'static str; 2], Option<(Stage, [u8; SHORT_NAME])>),
}

impl Reason {
    /// Such as "the execution mode Invocations of the geometry stage `main`". The second word may be empty.
    pub(crate) fn of_entry(words: [&'static str; 2], entry: EntryPoint<'_>) -> Self {
        let from_name = entry.row().words_from_name(entry.module().words());
        let is_plain =
            |short: &[u8]| short.iter().find(|byte| !byte.is_ascii_graphic()) == Some(&0);
        match entry.stage().zip(bytemuck::cast_slice(from_name).first_chunk().copied()) {
            Some((stage, short)) if is_plain(&short) => Self::Words(words, Some((stage, short))),
            _ => Self::Text(format!("{} of {}", Self::Words(words, None), entry.describe())),
        }
    }
}

impl From<String> for Reason {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (words, entry) = match self {
            Self::Text(text) => return f.write_str(text),
            Self::Words(words, entry) => (words, entry),
        };
        f.write_str("the")?;
        words.iter().filter(|word| !word.is_empty()).try_for_each(|word| write!(f, " {word}"))?;
        entry.map_or(Ok(()), |(stage, name)| {
            let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
            write!(f, " of {} {}", stage.the_stage(), quoted(&name.to_string_lossy()))
        })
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
