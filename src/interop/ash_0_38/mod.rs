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

mod convert;
mod device;
mod infos;

pub use device::{DeviceInfo, DeviceSupport};
pub use infos::{PipelineLayoutInfo, PoolInfo, SetLayoutInfo, StageInfo, VertexInputInfo};
