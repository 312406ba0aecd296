//! Moves whole structs and arrays between a buffer and any data that serde knows.

mod cursor;
mod read;
mod serializer;
mod write;

use std::fmt;

pub(crate) use self::cursor::Surroundings;
pub(crate) use self::read::read;
pub(crate) use self::write::write;
use super::Field;
use super::lattice::Refusal;
use super::merged::{Declared, Merged};
use super::path::Segment;
use crate::error::{Detail, Error, ErrorKind, Result, excerpt, quoted};
use crate::limits::{DATA_DEPTH, exceeded};

impl Field<'_> {
    /// Writes a whole struct, array or value from any data that serde knows, as
    /// [`Parameter::write_serde`](crate::program::Parameter::write_serde) does.
    ///
    /// # Errors
    ///
    /// For an unknown key, a value that does not fit, or a short buffer. Nothing is written then.
    pub fn write_serde(
        self,
        buffer: &mut [u8],
        value: &(impl serde::Serialize + ?Sized),
    ) -> Result<()> {
        let module = self.module;
        let block_of = |Declared { field, .. }: Declared<'_>| {
            module.variables().find(|&variable| cursor::names_on_way(variable, field).is_some())
        };
        let surroundings = Surroundings {
            declarations: &|_| Merged::new(0, self),
            alignment_of: &|_| 1,
            names: module.binding_names(),
            block_of: &block_of,
        };
        write(
            Declared { owner: 0, field: self },
            self.name().unwrap_or_default(),
            surroundings,
            buffer,
            value,
        )
    }

    /// Reads a whole struct, array or value as any data that serde knows, as
    /// [`Parameter::read_serde`](crate::program::Parameter::read_serde) does.
    ///
    /// # Errors
    ///
    /// If the buffer is too short, or `T` does not take what is there.
    pub fn read_serde<T: serde::de::DeserializeOwned>(self, buffer: &[u8]) -> Result<T> {
        read(Merged::new(0, self), self.name().unwrap_or_default(), buffer)
    }
}

/// Our own error, or the complaint of the caller's type, which does not know its path.
#[derive(Debug, thiserror::Error)]
enum Fault {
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
struct Trail {
    path: String,
    /// The path's length before each step that was taken.
    lengths: Vec<usize>,
}

impl Trail {
    fn new(start: &str) -> Self {
        Self { path: start.to_owned(), lengths: Vec::new() }
    }

    /// serde goes through data by recursion, so the depth must be limited.
    fn enter(&mut self, segment: Segment<'_>) -> Result<(), Fault> {
        self.lengths.push(self.path.len());
        segment.print(&mut self.path);
        if self.lengths.len() > DATA_DEPTH {
            return Err(
                exceeded(&format!("the nesting at {}", quoted(&self.path)), DATA_DEPTH).into()
            );
        }
        Ok(())
    }

    fn leave(&mut self) {
        self.path.truncate(self.lengths.pop().unwrap_or(0));
    }

    /// The bytes of a scalar, which the buffer must have.
    fn bytes_of(&self, field: Field<'_>, buffer: &[u8]) -> Result<std::ops::Range<usize>, Fault> {
        let bytes = field.bytes().map_err(|error| self.place(error.kind(), &error.to_string()))?;
        if bytes.end > buffer.len() {
            let refusal = Refusal::Short { needed: bytes.end, given: buffer.len() };
            return Err(refusal.explain(field, self.name()).into());
        }
        Ok(bytes)
    }

    /// The field takes one thing, and another is given.
    fn wrong_value(&self, field: Field<'_>, expected: String, given: &str) -> Fault {
        let field = field.describe_as(self.name());
        let detail = Detail::WrongValue { field, expected, given: excerpt(given) };
        Error::detailed(ErrorKind::InvalidArgument, detail).into()
    }

    /// The matrix takes the other form of list. `cause` is the rest of a sentence about it.
    fn wrong_form(&self, matrix: Field<'_>, cause: &'static str) -> Fault {
        Refusal::Form(cause).explain(matrix, self.name()).into()
    }

    fn explain(&self, fault: Fault) -> Error {
        match fault {
            Fault::Ours(error) => error,
            Fault::Theirs(message) => self.place(ErrorKind::InvalidArgument, &excerpt(&message)),
        }
    }

    fn place(&self, kind: ErrorKind, message: &str) -> Error {
        match self.name() {
            Some(path) => Error::new(kind, format!("at {}, {message}", quoted(path))),
            None => Error::new(kind, message),
        }
    }

    pub(super) fn name(&self) -> Option<&str> {
        if self.path.is_empty() { None } else { Some(&self.path) }
    }
}
