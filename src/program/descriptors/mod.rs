//! Filling descriptor sets by name.

mod check;
mod descriptor;
mod pushed_samplers;
mod template;
mod unwritten;
mod write;
mod writes;

pub use descriptor::Descriptor;
pub use template::{TemplateEntry, UpdateTemplate};
pub use write::DescriptorWrite;
pub use writes::DescriptorWrites;
