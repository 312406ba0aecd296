//! Where in the data a write or a read is, and its errors.

use std::fmt;

use crate::error::{Detail, Error, ErrorKind, excerpt, quoted};
use crate::limits::{DATA_DEPTH, exceeded};
use crate::reflect::Field;
use crate::reflect::block::path::Segment;
use crate::reflect::block::refusal::Refusal;

/// Our own error, or the complaint of the caller's type, which does not know its path.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Ours(#[from] Error),
    #[error("{0}")]
    Theirs(String),
}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Theirs(message.to_string())
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Theirs(message.to_string())
    }
}

/// The path to the value at hand. A failure leaves it as it is, so that it says where that was.
pub(super) struct Trail {
    pub(super) path: String,
    /// The path's length before each step that was taken.
    lengths: Vec<usize>,
}

impl Trail {
    pub(super) fn new(start: &str) -> Self {
        Self { path: start.to_owned(), lengths: Vec::new() }
    }

    /// serde goes through data by recursion, so the depth must be limited.
    pub(super) fn enter(&mut self, segment: Segment<'_>) -> Result<(), Fault> {
        self.lengths.push(self.path.len());
        segment.print(&mut self.path);
        if self.lengths.len() > DATA_DEPTH {
            return Err(
                exceeded(&format!("the nesting at {}", quoted(&self.path)), DATA_DEPTH).into()
            );
        }
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.path.truncate(self.lengths.pop().unwrap_or(0));
    }

    /// The bytes of a scalar, which the buffer must have.
    pub(super) fn bytes_of(
        &self,
        field: Field<'_>,
        buffer: &[u8],
    ) -> Result<std::ops::Range<usize>, Fault> {
        let bytes = field.bytes().map_err(|error| self.place(error.kind(), &error.to_string()))?;
        if bytes.end > buffer.len() {
            let refusal = Refusal::Short { needed: bytes.end, given: buffer.len() };
            return Err(refusal.explain(field, self.name()).into());
        }
        Ok(bytes)
    }

    /// The field takes one thing, and another is given.
    pub(super) fn wrong_value(&self, field: Field<'_>, expected: String, given: &str) -> Fault {
        let field = field.describe_as(self.name());
        let detail = Detail::WrongValue { field, expected, given: excerpt(given) };
        Error::detailed(ErrorKind::InvalidArgument, detail).into()
    }

    /// The matrix takes the other form of list. `cause` is the rest of a sentence about it.
    pub(super) fn wrong_form(&self, matrix: Field<'_>, cause: &'static str) -> Fault {
        Refusal::Form(cause).explain(matrix, self.name()).into()
    }

    pub(super) fn explain(&self, fault: Fault) -> Error {
        match fault {
            Fault::Ours(error) => error,
            Fault::Theirs(message) => self.place(ErrorKind::InvalidArgument, &excerpt(&message)),
        }
    }

    pub(super) fn place(&self, kind: ErrorKind, message: &str) -> Error {
        match self.name() {
            Some(path) => Error::new(kind, format!("at {}, {message}", quoted(path))),
            None => Error::new(kind, message),
        }
    }

    fn name(&self) -> Option<&str> {
        if self.path.is_empty() { None } else { Some(&self.path) }
    }
}
