//! From entry points to what a pipeline is created with. It starts at [`PipelineLayout::builder`].

pub(crate) mod layout;
pub(crate) mod stages;

pub use layout::{
    Builder, DynamicOffset, Override, PipelineLayout, PoolSize, PushRange, SetLayout, Slot,
};
pub use stages::{
    ShaderInput, ShaderOutput, StreamAttribute, VertexBuffer, VertexElement, VertexLayout,
    VertexStream,
};
