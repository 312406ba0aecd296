//! What passes into, between and out of a pipeline's stages.

mod built_ins;
mod equivalence;
mod feeds;
mod locations;
mod payload;
mod shader_input;
mod vertex;
mod vertex_layout;
mod vertex_stream;

pub(crate) use equivalence::is_equivalent;
pub use feeds::StageLink;
pub(crate) use feeds::{check_feeds, find_mismatches};
pub(crate) use payload::unfed_payload;
pub use shader_input::ShaderInput;
pub use vertex::{ColorOutput, VertexAttribute, VertexInput};
pub(crate) use vertex::{color_outputs, shader_inputs, vertex_input};
pub use vertex_layout::{StreamAttribute, VertexBuffer, VertexLayout};
pub use vertex_stream::{VertexElement, VertexStream};
