//! What passes into, between and out of a pipeline's stages.

mod feeds;
mod vertex;

pub use feeds::StageLink;
pub(crate) use feeds::check_feeds;
pub use vertex::{ColorOutput, VertexAttribute, VertexInput};
pub(crate) use vertex::{color_outputs, vertex_input};
