//! The one error type.

use std::fmt;

use super::text::MOST_LISTED;
use super::{Detail, ErrorKind};

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it.
///
/// Match on [`kind`](Self::kind) and [`detail`](Self::detail). The message is for people, and its wording may change.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<Report>);

#[derive(Clone, PartialEq, Eq)]
struct Report {
    kind: ErrorKind,
    word_offset: Option<usize>,
    variant: Option<usize>,
    /// What precedes the details in the text; all of it if there are none.
    message: String,
    details: Vec<Detail>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::with_details(kind, message, Vec::new())
    }

    /// An error whose text is that of its detail.
    #[cold]
    pub(crate) fn detailed(kind: ErrorKind, detail: Detail) -> Self {
        Self::with_details(kind, "", vec![detail])
    }

    /// An error with several findings, which its text lists after the heading.
    #[cold]
    pub(crate) fn with_details(
        kind: ErrorKind,
        heading: impl Into<String>,
        details: Vec<Detail>,
    ) -> Self {
        Self(Box::new(Report {
            kind,
            word_offset: None,
            variant: None,
            message: heading.into(),
            details,
        }))
    }

    pub(crate) fn at(mut self, word_offset: u32) -> Self {
        self.0.word_offset = Some(word_offset as usize);
        self
    }

    /// The same error, with some words before its text.
    pub(crate) fn headed(mut self, heading: &str) -> Self {
        let separator = if self.0.message.is_empty() { "" } else { ": " };
        self.0.message = format!("{heading}{separator}{}", self.0.message);
        self
    }

    pub(crate) fn in_variant(mut self, variant: usize) -> Self {
        self.0.variant = Some(variant);
        self.headed(&format!("in variant {variant}"))
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What the error is about, as data; the first of its [`details`](Self::details).
    pub fn detail(&self) -> Option<&Detail> {
        self.0.details.first()
    }

    /// Every finding of a check that reports all its findings at once.
    pub fn details(&self) -> &[Detail] {
        &self.0.details
    }

    /// Which of the variants given to [`link_variants`](crate::pipeline::Builder::link_variants) is at
    /// fault, counted from 0. Of two that disagree, it is the later one.
    pub fn variant(&self) -> Option<usize> {
        self.0.variant
    }

    /// Where in the module the fault lies, in 32-bit words from its start, if it lies in one place.
    pub fn word_offset(&self) -> Option<usize> {
        self.0.word_offset
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        let mut separator = if self.message.is_empty() { "" } else { ": " };
        for detail in self.details.iter().take(MOST_LISTED) {
            write!(f, "{separator}{detail}")?;
            separator = "; ";
        }
        if self.details.len() > MOST_LISTED {
            write!(f, "; and {} more", self.details.len() - MOST_LISTED)?;
        }
        if let Some(offset) = self.word_offset {
            write!(f, " (at word {offset})")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0)
    }
}
