//! Checks a Rust type against the block that it is meant to fill.

mod compare;
mod described;
mod layout;
mod shape;

pub(crate) use self::compare::{match_block, match_field};
pub use self::described::HostType;
pub use self::layout::HostLayout;
pub(crate) use self::layout::{check_block, check_field};
pub use self::shape::HostShape;
pub(crate) use layout::is_padding;
