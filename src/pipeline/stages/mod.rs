//! What passes into, between and out of a pipeline's stages.

mod built_ins;
mod chain;
mod equivalence;
mod feeds;
pub(crate) mod images;
mod locations;
mod modes;
mod payload;
mod restrictions;
mod shader_input;
mod vertex;
mod vertex_layout;
mod vertex_stream;

pub(crate) use chain::{Chain, by_pipeline};
pub(crate) use equivalence::{is_declared_alike, is_equivalent};
pub use feeds::StageLink;
pub(crate) use feeds::{Side, check_feeds, match_locations};
pub(crate) use locations::Outputs;
pub(crate) use modes::overruled_spacing;
pub use shader_input::ShaderInput;
pub use vertex::{ColorOutput, VertexAttribute, VertexInput};
pub(crate) use vertex::{color_outputs, shader_inputs, vertex_input};
pub use vertex_layout::{StreamAttribute, VertexBuffer, VertexLayout};
pub use vertex_stream::{VertexElement, VertexStream};
