//! Conversions to the types of ash 0.38, and create-infos.
//!
//! Plain values convert with `into()`. A create-info points to arrays, so each `…Info` here owns
//! those arrays and borrows nothing. Keep it until the Vulkan call is made:
//!
//! ```no_run
//! use ash::vk;
//! use spirv_lens::PipelineLayout;
//! use spirv_lens::ash_0_38::{PipelineLayoutInfo, SetLayoutInfo};
//!
//! fn create(device: &ash::Device, layout: &PipelineLayout) -> Result<vk::PipelineLayout, Box<dyn std::error::Error>> {
//!     let mut sets = Vec::new();
//!     for set in layout.sets() {
//!         sets.push(unsafe { device.create_descriptor_set_layout(&SetLayoutInfo::new(set).create_info(), None)? });
//!     }
//!     Ok(unsafe { device.create_pipeline_layout(&PipelineLayoutInfo::new(layout, &sets)?.create_info(), None)? })
//! }
//! ```

// A pointer that an owner holds goes into one of its own heap blocks, which stay in place when it
// moves. Such an owner cannot derive `Clone`.
mod convert;
#[cfg(feature = "requirements")]
mod device;
mod layouts;
mod mutable;
mod pools;
#[cfg(feature = "program")]
mod program;
mod stages;

#[cfg(feature = "requirements")]
pub use device::{DeviceInfo, DeviceSupport};
pub use layouts::{PipelineLayoutInfo, SetLayoutInfo};
pub use pools::{AllocateInfo, PoolInfo};
#[cfg(feature = "program")]
pub use program::{TemplateInfo, WriteInfo};
pub use stages::{StageInfo, VertexInputInfo};

/// Each of our plain values as ash's.
fn converted<A: Copy + Into<B>, B>(values: &[A]) -> Vec<B> {
    values.iter().map(|&value| value.into()).collect()
}

/// ash's own types have `Debug` only with a feature that this crate does not force on its users.
macro_rules! opaque_debug {
    ($($name:ident)+) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )+};
}

use opaque_debug;
