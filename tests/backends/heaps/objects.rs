//! Buffers, images, samplers and acceleration structures, each with a value that a shader can show.

use vulkanalia::prelude::v1_2::*;
use vulkanalia::vk::KhrAccelerationStructureExtensionDeviceCommands;

use super::gpu::Gpu;

const COLOR: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// Mapped memory.
#[derive(Clone, Copy)]
pub struct Mapped(*mut u8);

impl Mapped {
    pub fn at(self, offset: u64) -> *mut u8 {
        self.0.wrapping_add(offset as usize)
    }

    pub fn write<T: Copy>(self, values: &[T]) {
        unsafe { self.0.cast::<T>().copy_from(values.as_ptr(), values.len()) };
    }

    pub fn floats(self, count: usize) -> Vec<f32> {
        unsafe { std::slice::from_raw_parts(self.0.cast(), count) }.to_vec()
    }
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: vk::Buffer,
    pub range: vk::DeviceAddressRangeEXT,
    pub memory: Mapped,
}

/// Two texels side by side, in the layout `GENERAL`.
#[derive(Clone, Copy)]
pub struct Image {
    pub view_info: vk::ImageViewCreateInfo,
    pub view: vk::ImageView,
    pub memory: Mapped,
}

#[derive(Clone, Copy)]
pub struct AccelerationStructure {
    pub handle: vk::AccelerationStructureKHR,
    pub address: u64,
}

pub fn sampler_info(filter: vk::Filter) -> vk::SamplerCreateInfo {
    vk::SamplerCreateInfo { mag_filter: filter, min_filter: filter, ..Default::default() }
}

impl Gpu {
    /// lavapipe has one type of memory, which the host can map.
    fn allocate(&self, size: u64) -> (vk::DeviceMemory, Mapped) {
        let mut flags =
            vk::MemoryAllocateFlagsInfo::builder().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::builder().allocation_size(size).push_next(&mut flags);
        unsafe {
            let memory = self.device.allocate_memory(&info, None).unwrap();
            let mapped =
                self.device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty()).unwrap();
            mapped.cast::<u8>().write_bytes(0, size as usize);
            (memory, Mapped(mapped.cast()))
        }
    }

    pub fn buffer(&self, size: u64, usage: vk::BufferUsageFlags) -> Buffer {
        let usage = usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        unsafe {
            let handle = self
                .device
                .create_buffer(&vk::BufferCreateInfo::builder().size(size).usage(usage), None)
                .unwrap();
            let (memory, mapped) =
                self.allocate(self.device.get_buffer_memory_requirements(handle).size);
            self.device.bind_buffer_memory(handle, memory, 0).unwrap();
            let address = self
                .device
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::builder().buffer(handle));
            Buffer { handle, range: vk::DeviceAddressRangeEXT { address, size }, memory: mapped }
        }
    }

    /// A buffer for any kind of descriptor, with this value in each of its 64 floats.
    pub fn buffer_of(&self, value: f32) -> Buffer {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER;
        let buffer = self.buffer(256, usage);
        buffer.memory.write(&[value; 64]);
        buffer
    }

    /// `texels` has the components of both texels.
    pub fn image(&self, format: vk::Format, texels: &[f32]) -> Image {
        use vk::ImageUsageFlags as Usage;
        let info = vk::ImageCreateInfo::builder()
            .image_type(vk::ImageType::_2D)
            .format(format)
            .extent(vk::Extent3D { width: 2, height: 1, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::_1)
            .tiling(vk::ImageTiling::LINEAR)
            .initial_layout(vk::ImageLayout::PREINITIALIZED)
            .usage(
                Usage::SAMPLED | Usage::STORAGE | Usage::INPUT_ATTACHMENT | Usage::COLOR_ATTACHMENT,
            );
        let image = unsafe { self.device.create_image(&info, None) }.unwrap();
        let (memory, mapped) =
            self.allocate(unsafe { self.device.get_image_memory_requirements(image) }.size);
        unsafe { self.device.bind_image_memory(image, memory, 0) }.unwrap();
        mapped.write(texels);
        let to_general = vk::ImageMemoryBarrier::builder()
            .image(image)
            .subresource_range(COLOR)
            .old_layout(vk::ImageLayout::PREINITIALIZED)
            .new_layout(vk::ImageLayout::GENERAL);
        self.submit(|commands| self.barrier(commands, &[to_general.build()]));

        let view_info = vk::ImageViewCreateInfo::builder()
            .image(image)
            .view_type(vk::ImageViewType::_2D)
            .format(format)
            .subresource_range(COLOR)
            .build();
        let view = unsafe { self.device.create_image_view(&view_info, None) }.unwrap();
        Image { view_info, view, memory: mapped }
    }

    /// A scene with one level triangle, which a ray from `(x, 0, 0)` hits on its way up.
    pub fn roof_over(&self, x: f32) -> AccelerationStructure {
        let usage = vk::BufferUsageFlags::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        let corners = self.buffer(36, usage);
        corners.memory.write(&[[x - 1.0, 1.0, -1.0], [x + 1.0, 1.0, -1.0], [x, 1.0, 1.0]]);
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR {
            vertex_format: vk::Format::R32G32B32_SFLOAT,
            vertex_data: vk::DeviceOrHostAddressConstKHR { device_address: corners.range.address },
            vertex_stride: 12,
            max_vertex: 2,
            index_type: vk::IndexType::NONE_KHR,
            ..Default::default()
        };
        let roof = self.acceleration_structure(
            vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL,
            vk::GeometryTypeKHR::TRIANGLES,
            vk::AccelerationStructureGeometryDataKHR { triangles },
        );

        // A `VkAccelerationStructureInstanceKHR`: no transform, a mask of all bits, and the address.
        let mut words =
            [1_f32, 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0.].map(f32::to_bits).to_vec();
        words.extend([0xff << 24, 0, roof.address as u32, (roof.address >> 32) as u32]);
        let instance = self.buffer(64, usage);
        instance.memory.write(&words);
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR {
            data: vk::DeviceOrHostAddressConstKHR { device_address: instance.range.address },
            ..Default::default()
        };
        self.acceleration_structure(
            vk::AccelerationStructureTypeKHR::TOP_LEVEL,
            vk::GeometryTypeKHR::INSTANCES,
            vk::AccelerationStructureGeometryDataKHR { instances },
        )
    }

    /// Builds one with a single primitive.
    fn acceleration_structure(
        &self,
        level: vk::AccelerationStructureTypeKHR,
        geometry_type: vk::GeometryTypeKHR,
        geometry: vk::AccelerationStructureGeometryDataKHR,
    ) -> AccelerationStructure {
        let device = &self.device;
        let geometries = [vk::AccelerationStructureGeometryKHR {
            geometry_type,
            geometry,
            ..Default::default()
        }];
        let build = vk::AccelerationStructureBuildGeometryInfoKHR::builder()
            .type_(level)
            .geometries(&geometries);
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
        unsafe {
            device.get_acceleration_structure_build_sizes_khr(on_device, &build, &[1], &mut sizes)
        };

        let size = sizes.acceleration_structure_size;
        let storage = self.buffer(size, vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR);
        let info = vk::AccelerationStructureCreateInfoKHR::builder()
            .buffer(storage.handle)
            .size(size)
            .type_(level);
        let handle = unsafe { device.create_acceleration_structure_khr(&info, None) }.unwrap();
        let scratch =
            self.buffer(sizes.build_scratch_size + 256, vk::BufferUsageFlags::STORAGE_BUFFER);
        let scratch = vk::DeviceOrHostAddressKHR {
            device_address: scratch.range.address.next_multiple_of(256),
        };
        let build = build.dst_acceleration_structure(handle).scratch_data(scratch);
        let range = vk::AccelerationStructureBuildRangeInfoKHR::builder().primitive_count(1);
        self.submit(|commands| unsafe {
            device.cmd_build_acceleration_structures_khr(commands, &[build], &[&[range]])
        });

        let info =
            vk::AccelerationStructureDeviceAddressInfoKHR::builder().acceleration_structure(handle);
        let address = unsafe { device.get_acceleration_structure_device_address_khr(&info) };
        AccelerationStructure { handle, address }
    }
}
