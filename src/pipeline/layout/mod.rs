//! Pipeline layouts: merging what the stages use, overrides, and Vulkan's rules.

mod builder;
mod claims;
mod dynamic;
mod link_options;
mod merge;
mod overrides;
mod pipeline;
pub(crate) mod pool;
mod push;
mod set;
mod slot;
#[cfg(feature = "serde")]
mod stored;

pub use builder::Builder;
pub(crate) use builder::FixedSet;
pub use dynamic::DynamicOffset;
pub(crate) use link_options::LinkOptions;
pub use overrides::Override;
pub use pipeline::PipelineLayout;
pub use pool::PoolSize;
pub use push::PushRange;
pub use set::SetLayout;
pub use slot::Slot;

use crate::error::{Error, ErrorKind};

/// What to do about a program that has more than a shared set.
pub(crate) const MAKE_AGAIN: &str = "make the set again, with this program among the others";

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidLayout, message)
}
