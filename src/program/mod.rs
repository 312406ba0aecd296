//! A linked pipeline with its names: where each parameter goes, and what a reload changed.
//!
//! It starts at [`Builder::link`](crate::pipeline::Builder::link), which gives a [`Program`].
//! A [`SharedSet`] is one descriptor set of several programs, and a [`Bundle`] has all of an engine's.

mod backing;
mod barrier;
mod blocks;
mod bundle;
mod code;
mod descriptors;
mod heaps;
mod link;
mod linked;
mod names;
mod output;
mod parameter;
mod pointers;
mod public;
mod reload;
mod resource;
mod roots;
mod shared;
mod stage;
#[cfg(feature = "serde")]
mod stored;
mod warnings;

pub use barrier::BarrierScope;
pub use bundle::{Bundle, BundleBuilder, BundleChange, BundleWarning};
pub use descriptors::{
    Descriptor, DescriptorWrite, DescriptorWrites, TemplateEntry, UpdateTemplate,
};
pub use heaps::Heaps;
pub use output::ShaderOutput;
pub use parameter::{Parameter, Place};
pub use pointers::Pointer;
pub use public::Program;
pub use reload::{Change, ChangeKind, Invalidated};
pub use resource::Resource;
pub use shared::SharedSet;
pub use stage::LinkedStage;
pub use warnings::Warning;
