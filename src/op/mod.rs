//! Typed op structs, and the way from an instruction to them.

mod decode;
mod table;

pub use decode::{Ids, TypedOp};
pub use table::*;
