//! From entry points to what a pipeline is created with. It starts at [`PipelineLayout::builder`].

pub(crate) mod layout;
pub(crate) mod stages;

pub use layout::{Builder, Override, PipelineLayout, PoolSize, PushRange, SetLayout, Slot};
pub use stages::{ColorOutput, StageLink, VertexAttribute, VertexInput};
pub(crate) use stages::{check_feeds, color_outputs, vertex_input};
