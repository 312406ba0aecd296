//! What passes into, between and out of a pipeline's stages.

mod built_ins;
pub(crate) mod equivalence;
pub(crate) mod feeds;
pub(crate) mod full_subgroups;
pub(crate) mod locations;
pub(crate) mod modes;
pub(crate) mod payload;
pub(crate) mod restrictions;
mod shader_input;
mod vertex;
mod vertex_layout;
mod vertex_stream;

pub use feeds::StageLink;
pub use shader_input::ShaderInput;
pub use vertex::{ColorOutput, VertexAttribute, VertexInput};
pub use vertex_layout::{StreamAttribute, VertexBuffer, VertexLayout};
pub use vertex_stream::{VertexElement, VertexStream};
