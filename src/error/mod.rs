//! The one error type, and the details that let a program act on an error.

mod detail;
mod text;

use std::fmt;
use std::panic::UnwindSafe;
use std::sync::{Arc, LazyLock};

#[cfg(feature = "sdl")]
pub use self::detail::SdlFault;
pub use self::detail::{Detail, FindingKind, HostFault, Mismatch, ModeSetting, StageVariable};
use self::text::MOST_LISTED;
pub use self::text::escaped;
pub(crate) use self::text::{excerpt, listed, nearest, not_found, quoted};

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it.
///
/// Match on [`kind`](Self::kind) and [`detail`](Self::detail). The message is for people, and its wording may change.
/// A number of five digits in it, as elsewhere in this crate, is the end of the VUID of a rule of Vulkan.
#[derive(Clone, thiserror::Error)]
#[error("{}", self.report())]
pub struct Error(Box<Cause>);

#[derive(Clone)]
enum Cause {
    Reported(Report),
    /// The error is worked out when more than its kind is asked for.
    Deferred(ErrorKind, Arc<LazyLock<Error, Box<dyn FnOnce() -> Error + Send + UnwindSafe>>>),
}

/// An error of this kind, with a formatted message.
macro_rules! error_of {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns such an error.
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error::error_of!($($error)+)) };
}

pub(crate) use bail;
pub(crate) use error_of;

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
        let message = heading.into();
        Self::of(Report { kind, word_offset: None, variant: None, message, details })
    }

    fn of(report: Report) -> Self {
        Self(Box::new(Cause::Reported(report)))
    }

    /// An error that is costly to explain, for a call whose failure is often ignored.
    pub(crate) fn deferred(
        kind: ErrorKind,
        explain: impl FnOnce() -> Self + Send + UnwindSafe + 'static,
    ) -> Self {
        Self(Box::new(Cause::Deferred(kind, Arc::new(LazyLock::new(Box::new(explain))))))
    }

    fn report(&self) -> &Report {
        match &*self.0 {
            Cause::Reported(report) => report,
            Cause::Deferred(_, explained) => explained.report(),
        }
    }

    fn into_report(self) -> Report {
        match *self.0 {
            Cause::Reported(report) => report,
            Cause::Deferred(_, explained) => explained.report().clone(),
        }
    }

    pub(crate) fn at(self, word_offset: u32) -> Self {
        Self::of(Report { word_offset: Some(word_offset as usize), ..self.into_report() })
    }

    /// The same error, with some words before its text.
    pub(crate) fn headed(self, heading: &str) -> Self {
        let report = self.into_report();
        let separator = if report.message.is_empty() { "" } else { ": " };
        Self::of(Report { message: format!("{heading}{separator}{}", report.message), ..report })
    }

    pub(crate) fn in_variant(self, variant: usize) -> Self {
        let error = Self::of(Report { variant: Some(variant), ..self.into_report() });
        error.headed(&format!("in variant {variant}"))
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        match *self.0 {
            Cause::Reported(Report { kind, .. }) | Cause::Deferred(kind, _) => kind,
        }
    }

    /// What the error is about, as data; the first of its [`details`](Self::details).
    pub fn detail(&self) -> Option<&Detail> {
        self.report().details.first()
    }

    /// Every finding of a check that reports all its findings at once.
    pub fn details(&self) -> &[Detail] {
        &self.report().details
    }

    /// Which of the variants given to [`link_variants`](crate::pipeline::Builder::link_variants) is at
    /// fault, counted from 0. Of two that disagree, it is the later one.
    pub fn variant(&self) -> Option<usize> {
        self.report().variant
    }

    /// Where in the module the fault lies, in 32-bit words from its start, if it lies in one place.
    pub fn word_offset(&self) -> Option<usize> {
        self.report().word_offset
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.report() == other.report()
    }
}

impl Eq for Error {}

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
        write!(f, "{:?}: {}", self.kind(), self.report())
    }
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
    /// The input exceeds one of the [limits](crate::guide::limits#limits).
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
    /// A device, a version of Vulkan, a binding of it or this crate lacks something that is needed.
    Unsupported,
    /// A text is not a Vulkan profile, or its profiles do not fit together.
    InvalidProfile,
}
