//! Proves layouts on a real Vulkan driver, under the Khronos validation layer. `.ci/vulkan` runs it.

mod descriptors;
mod gpu;
mod objects;
mod parameters;
mod picture;
mod pipelines;
mod pointers;
mod readback;
mod requirements;
mod shader_sets;
mod stage_pairs;
mod structs;
#[path = "../support/mod.rs"]
mod support;
#[path = "../../examples/vulkan/mod.rs"]
mod vulkan;
mod work;
