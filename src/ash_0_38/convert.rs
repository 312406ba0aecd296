//! Plain values as ash's.

use ash::vk;

use crate::pipeline::{PoolSize, PushRange, Slot, StreamAttribute, VertexAttribute, VertexBuffer};
use crate::reflect::MapEntry;
use crate::vulkan::{
    AccessMask, BindingFlags, DescriptorType, Format, ImageLayout, PipelineStages, Stage, Stages,
    ViewType,
};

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

/// In vertex buffer 0, at its tightly packed offset.
impl From<VertexAttribute<'_>> for vk::VertexInputAttributeDescription {
    fn from(attribute: VertexAttribute<'_>) -> Self {
        Self {
            location: attribute.location(),
            binding: 0,
            format: attribute.format().into(),
            offset: attribute.offset(),
        }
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
