//! From this crate's plain data to the structs of `vulkanalia`. Any other binding takes the same lines.

use spirv_lens::heap::{DescriptorSize, HeapProperties, Mapping, MappingSource};
use vulkanalia::vk;

pub fn properties_of(
    device: &vk::PhysicalDeviceDescriptorHeapPropertiesEXT,
) -> spirv_lens::Result<HeapProperties> {
    HeapProperties::new(
        DescriptorSize::new(device.sampler_descriptor_size, device.sampler_descriptor_alignment),
        DescriptorSize::new(device.image_descriptor_size, device.image_descriptor_alignment),
        DescriptorSize::new(device.buffer_descriptor_size, device.buffer_descriptor_alignment),
        device.max_push_data_size,
    )
}

/// `embedded` is the sampler that [`Mapping::embedded_sampler`] has the key of. The result points to it.
pub fn to_vulkan(
    mapping: Mapping,
    embedded: Option<&vk::SamplerCreateInfo>,
) -> vk::DescriptorSetAndBindingMappingEXT {
    let embedded_sampler = embedded.map_or(std::ptr::null(), std::ptr::from_ref);
    let source_data = if mapping.source() == MappingSource::ConstantOffset {
        let constant_offset = vk::DescriptorMappingSourceConstantOffsetEXT {
            heap_offset: mapping.heap_offset(),
            heap_array_stride: mapping.heap_array_stride(),
            embedded_sampler,
            sampler_heap_offset: mapping.sampler_heap_offset(),
            sampler_heap_array_stride: mapping.sampler_heap_array_stride(),
        };
        vk::DescriptorMappingSourceDataEXT { constant_offset }
    } else {
        let push_index = vk::DescriptorMappingSourcePushIndexEXT {
            heap_offset: mapping.heap_offset(),
            push_offset: mapping.push_offset(),
            heap_index_stride: mapping.heap_index_stride(),
            heap_array_stride: mapping.heap_array_stride(),
            embedded_sampler,
            use_combined_image_sampler_index: vk::FALSE,
            sampler_heap_offset: mapping.sampler_heap_offset(),
            sampler_push_offset: mapping.sampler_push_offset(),
            sampler_heap_index_stride: mapping.sampler_heap_index_stride(),
            sampler_heap_array_stride: mapping.sampler_heap_array_stride(),
        };
        vk::DescriptorMappingSourceDataEXT { push_index }
    };
    vk::DescriptorSetAndBindingMappingEXT {
        descriptor_set: mapping.set(),
        first_binding: mapping.first_binding(),
        binding_count: mapping.binding_count(),
        resource_mask: vk::SpirvResourceTypeFlagsEXT::from_bits_truncate(
            mapping.resource_mask().as_raw(),
        ),
        source: vk::DescriptorMappingSourceEXT::from_raw(mapping.source().as_raw()),
        source_data,
        ..Default::default()
    }
}
