//! What passes into, between and out of a pipeline's stages.

pub(crate) mod feeds;
pub(crate) mod modes;
pub(crate) mod payload;
mod vertex;
mod vertex_layout;

pub use self::vertex::{ShaderInput, ShaderOutput};
pub use self::vertex_layout::{
    StreamAttribute, VertexBuffer, VertexElement, VertexLayout, VertexStream,
};
