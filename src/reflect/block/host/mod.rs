//! Checks a Rust type against the block that it is meant to fill.

mod compare;
mod described;
mod shape;

pub(crate) use self::compare::{loosely, match_block, match_field};
pub use self::described::HostType;
pub use self::shape::HostShape;
