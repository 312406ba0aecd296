//! Moves whole structs and arrays between a buffer and any data that serde knows.

mod fault;
mod number;
mod read;
mod resources;
mod serializer;
mod spot;
mod write;

pub(crate) use self::read::read;
pub(crate) use self::resources::Resources;
pub(crate) use self::write::write;
