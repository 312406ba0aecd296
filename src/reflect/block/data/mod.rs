//! Moves whole structs and arrays between a buffer and any data that serde knows.

mod cursor;
mod fault;
mod number;
mod read;
mod serializer;
mod write;

use super::Field;
use super::merged::{Declared, Merged};
use crate::error::Result;

pub(crate) use self::cursor::Resources;
pub(crate) use self::read::read;
pub(crate) use self::write::write;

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
        let resources = Resources { names: module.binding_names(), block_of: &block_of };
        write(Merged::new(0, self), self.name().unwrap_or_default(), resources, buffer, value)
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
