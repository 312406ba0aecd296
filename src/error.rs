//! The one error type.

use std::fmt;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it.
///
/// Match on [`kind`](Self::kind). The message is for people, and its wording may change.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<Report>);

#[derive(Clone, PartialEq, Eq)]
struct Report {
    kind: ErrorKind,
    word_offset: Option<usize>,
    message: String,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is empty, or is something else: source text, DXIL, an archive.
    NotSpirv,
    /// The module ends too early.
    Truncated,
    /// The words do not form one module of well-formed instructions in SPIR-V's order.
    Malformed,
    /// An id is undefined, defined twice, or of the wrong kind.
    InvalidId,
    /// A type contains itself by value.
    RecursiveType,
    /// A function calls itself, directly or through others.
    RecursiveCall,
    /// A size, count or location does not fit in its integer.
    Overflow,
    /// The input exceeds one of the limits in `docs/limits-and-testing.md`.
    LimitExceeded,
    /// Nothing has the name, path or number that was asked for.
    NotFound,
    /// Several things have the name that was asked for.
    Ambiguous,
    /// An argument cannot be right: a value of the wrong type, a bad path, the wrong stage.
    InvalidArgument,
    /// The answer needs a fact that the module does not give, such as a device-dependent size.
    Indeterminate,
    /// Two things claim one binding or location, and cannot share it.
    Conflict,
    /// A runtime array of descriptors was given no capacity.
    MissingCount,
    /// A layout or an override breaks a rule of Vulkan, or does not serve the shaders.
    InvalidLayout,
    /// A stage's outputs do not match the next stage's inputs.
    InterfaceMismatch,
    /// A host struct does not match a block.
    HostMismatch,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Report { kind, word_offset: None, message: message.into() }))
    }

    pub(crate) fn at(mut self, word_offset: u32) -> Self {
        self.0.word_offset = Some(word_offset as usize);
        self
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where in the module the fault lies, in 32-bit words from its start, if it lies in one place.
    pub fn word_offset(&self) -> Option<usize> {
        self.0.word_offset
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.word_offset.map_or(Ok(()), |offset| write!(f, " (at word {offset})"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0)
    }
}

/// Text from a module, made safe for a message: control characters escaped, length bounded.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 160;
    let mut characters = text.chars();
    let mut shown = String::new();
    for character in characters.by_ref().take(LONGEST) {
        if character.is_control() {
            shown.extend(character.escape_debug());
        } else {
            shown.push(character);
        }
    }
    if characters.next().is_some() {
        shown.push('…');
    }
    shown
}

/// A name in backticks.
pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", excerpt(name))
}

/// A bounded, comma-separated list for a message.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 64;
    let mut shown: Vec<String> = items.into_iter().take(MOST + 1).collect();
    if let Some(extra) = shown.get_mut(MOST) {
        "…".clone_into(extra);
    }
    if shown.is_empty() { "none".to_owned() } else { shown.join(", ") }
}

/// The error for a failed look-up by name, which lists the names that exist.
pub(crate) fn not_found<'n>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'n str>,
) -> Error {
    let known = listed(known.into_iter().map(quoted));
    Error::new(ErrorKind::NotFound, format!("no {what} is named {}; known: {known}", quoted(name)))
}
