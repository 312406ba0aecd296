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
#[cfg(feature = "requirements")]
mod device;
mod layouts;
#[cfg(feature = "program")]
mod program;
mod stages;

use ash::vk;

#[cfg(feature = "requirements")]
pub use self::device::{DeviceInfo, DeviceSupport};
pub use self::layouts::{AllocateInfo, PipelineLayoutInfo, PoolInfo, SetLayoutInfo};
#[cfg(feature = "program")]
pub use self::program::{TemplateInfo, WriteInfo};
pub use self::stages::{StageInfo, VertexInputInfo};
use crate::pipeline::{PoolSize, PushRange, Slot, StreamAttribute, VertexBuffer};
use crate::reflect::MapEntry;
use crate::vulkan::{
    AccessMask, BindingFlags, DescriptorType, Format, ImageLayout, PipelineStages, Stage, Stages,
    ViewType,
};

/// Each of our plain values as ash's.
fn converted<A: Copy + Into<B>, B>(values: &[A]) -> Vec<B> {
    values.iter().map(|&value| value.into()).collect()
}

/// ash's own types have `Debug` only with a feature that this crate does not force on its users.
macro_rules! opaque_debug {
    ($($name:ident)+) => { $(debug_by_accessors!($name:);)+ };
}

opaque_debug!(AllocateInfo PipelineLayoutInfo PoolInfo SetLayoutInfo StageInfo VertexInputInfo);
#[cfg(feature = "program")]
opaque_debug!(TemplateInfo WriteInfo);

/// For types that have Vulkan's number on both sides.
macro_rules! by_number {
    ($($ours:ident => $theirs:ident),+) => {$(
        impl From<$ours> for vk::$theirs {
            fn from(value: $ours) -> Self {
                Self::from_raw(value.as_raw())
            }
        }
    )+};
}

by_number! {
    Stage => ShaderStageFlags, Stages => ShaderStageFlags, DescriptorType => DescriptorType,
    BindingFlags => DescriptorBindingFlags, Format => Format, ViewType => ImageViewType,
    PipelineStages => PipelineStageFlags2, AccessMask => AccessFlags2, ImageLayout => ImageLayout
}

impl From<Slot> for vk::DescriptorSetLayoutBinding<'_> {
    fn from(slot: Slot) -> Self {
        Self::default()
            .binding(slot.binding())
            .descriptor_type(slot.descriptor_type().into())
            .descriptor_count(slot.count())
            .stage_flags(slot.stages().into())
    }
}

impl From<PushRange> for vk::PushConstantRange {
    fn from(range: PushRange) -> Self {
        Self { stage_flags: range.stages().into(), offset: range.offset(), size: range.size() }
    }
}

impl From<PoolSize> for vk::DescriptorPoolSize {
    fn from(size: PoolSize) -> Self {
        Self { ty: size.descriptor_type().into(), descriptor_count: size.count() }
    }
}

impl From<MapEntry> for vk::SpecializationMapEntry {
    fn from(entry: MapEntry) -> Self {
        Self { constant_id: entry.spec_id(), offset: entry.offset(), size: entry.size() }
    }
}

impl From<StreamAttribute> for vk::VertexInputAttributeDescription {
    fn from(attribute: StreamAttribute) -> Self {
        Self {
            location: attribute.location(),
            binding: attribute.binding(),
            format: attribute.format().into(),
            offset: attribute.offset(),
        }
    }
}

impl From<VertexBuffer> for vk::VertexInputBindingDescription {
    fn from(buffer: VertexBuffer) -> Self {
        let input_rate = if buffer.is_per_instance() {
            vk::VertexInputRate::INSTANCE
        } else {
            vk::VertexInputRate::VERTEX
        };
        Self { binding: buffer.binding(), stride: buffer.stride(), input_rate }
    }
}
