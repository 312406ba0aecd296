//! From entry points to what a pipeline is created with. It starts at
//! [`PipelineLayout::builder`](crate::PipelineLayout::builder).

mod builder;
mod feeds;
pub(crate) mod layout;
mod merge;
mod overrides;
pub(crate) mod pool;
mod push;
mod set;
mod vertex;

pub use builder::Builder;
pub use feeds::StageLink;
pub(crate) use feeds::check_feeds;
pub use overrides::Override;
pub use pool::PoolSize;
pub use push::PushRange;
pub use set::{SetLayout, Slot};
pub use vertex::{ColorOutput, VertexAttribute, VertexInput};
pub(crate) use vertex::{color_outputs, vertex_input};

use crate::error::{Error, ErrorKind};

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidLayout, message)
}
