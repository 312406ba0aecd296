//! A linked pipeline with its names: where each parameter goes, and what a reload changed.
//!
//! It starts at [`Builder::link`](crate::pipeline::Builder::link), which gives a [`Program`].

mod barrier;
mod carry;
mod change;
mod compare;
mod declaration;
mod descriptors;
pub(crate) mod link;
mod linked;
mod names;
mod parameter;
mod reload;
mod resource;
mod stage;
mod stored;

pub use barrier::BarrierScope;
pub use change::{Change, ChangeKind, Invalidated};
pub use descriptors::{
    Descriptor, DescriptorWrite, DescriptorWrites, TemplateEntry, UpdateTemplate,
};
pub use linked::Program;
pub use parameter::{Parameter, Place};
pub use resource::Resource;
pub use stage::LinkedStage;
