//! The one comparison of blocks.
//!
//! Several declarations of a block are put side by side, one struct at a time. Their members are
//! gathered by path, each as a [`Leaf`](crate::reflect::block::leaf::Leaf). A struct that all have
//! alike stays one leaf, so the work follows what differs. Linking, shared sets and reloads then ask
//! two questions of each [`Level`]: does one path have two leaves, and do two paths share a byte?

mod comparison;
mod overlap;
mod padding;
mod shapes;

pub(super) use self::comparison::{Comparison, Level, Member, NEW, OLD, Purpose, Version};
pub(super) use self::overlap::Placed;
pub(super) use self::shapes::Shapes;
