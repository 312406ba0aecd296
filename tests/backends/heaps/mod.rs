//! Descriptor heaps, through `vulkanalia`. Objects live until the process ends.

mod gpu;
#[path = "../../../examples/heaps/mapping.rs"]
mod mapping;
mod objects;
mod pipelines;
mod run;

mod outputs;
mod shader_sets;
