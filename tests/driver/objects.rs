//! One-texel images and a one-triangle scene, for descriptors to point to.

use ash::vk;

use crate::gpu::Gpu;
use crate::work::Buffer;

const FORMAT: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

/// An image of one texel, which the host can see.
pub struct Texel {
    image: vk::Image,
    pub view: vk::ImageView,
    mapped: *mut [f32; 4],
}

fn whole_image() -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(1)
        .layer_count(1)
}

impl Texel {
    pub fn value(&self) -> [f32; 4] {
        unsafe { self.mapped.read() }
    }

    pub fn transition(
        &self,
        layout: impl Into<vk::ImageLayout>,
    ) -> vk::ImageMemoryBarrier<'static> {
        vk::ImageMemoryBarrier::default()
            .image(self.image)
            .old_layout(vk::ImageLayout::PREINITIALIZED)
            .new_layout(layout.into())
            .subresource_range(whole_image())
    }
}

impl Gpu {
    pub fn texel(&self, value: [f32; 4]) -> Texel {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(vk::Extent3D { width: 1, height: 1, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::LINEAR)
            .initial_layout(vk::ImageLayout::PREINITIALIZED)
            .usage(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE);
        let device = &self.device;
        unsafe {
            let image = device.create_image(&info, None).unwrap();
            let memory = self.memory(device.get_image_memory_requirements(image));
            device.bind_image_memory(image, memory, 0).unwrap();
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default());
            let mapped = mapped.unwrap().cast::<[f32; 4]>();
            mapped.write(value);
            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(FORMAT)
                .subresource_range(whole_image());
            Texel { image, view: device.create_image_view(&info, None).unwrap(), mapped }
        }
    }

    pub fn sampler(&self) -> vk::Sampler {
        unsafe { self.device.create_sampler(&Default::default(), None) }.unwrap()
    }

    pub fn buffer_with(&self, contents: &[u8]) -> Buffer {
        let buffer = self.buffer(contents.len() as u64);
        buffer.bytes.copy_from_slice(contents);
        buffer
    }

    pub fn texel_view(&self, value: f32) -> vk::BufferView {
        let buffer = self.buffer_with(&value.to_le_bytes()).handle;
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer)
            .format(vk::Format::R32_SFLOAT)
            .range(vk::WHOLE_SIZE);
        unsafe { self.device.create_buffer_view(&info, None) }.unwrap()
    }

    /// A buffer for ray tracing, and its address.
    pub fn addressed(&self, contents: &[u8]) -> (vk::Buffer, vk::DeviceAddress) {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::SHADER_DEVICE_ADDRESS
            | Usage::STORAGE_BUFFER
            | Usage::ACCELERATION_STRUCTURE_STORAGE_KHR
            | Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR
            | Usage::SHADER_BINDING_TABLE_KHR;
        let buffer = self.buffer_for(contents.len() as u64, usage);
        buffer.bytes.copy_from_slice(contents);
        (buffer.handle, buffer.address)
    }

    /// A scene of one triangle.
    pub fn scene(&self, corners: [[f32; 3]; 3]) -> vk::AccelerationStructureKHR {
        let input = |bytes: &[u8]| vk::DeviceOrHostAddressConstKHR {
            device_address: self.addressed(bytes).1,
        };
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(input(bytemuck::bytes_of(&corners)))
            .vertex_stride(12)
            .max_vertex(2)
            .index_type(vk::IndexType::NONE_KHR);
        let (_, mesh) = self.build(
            vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL,
            vk::GeometryTypeKHR::TRIANGLES,
            vk::AccelerationStructureGeometryDataKHR { triangles },
        );
        // A `VkAccelerationStructureInstanceKHR`: the transform, a full mask, and the mesh.
        let identity = [1_f32, 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0.];
        let instance =
            [bytemuck::bytes_of(&identity), &[0, 0, 0, 0xff, 0, 0, 0, 0], &mesh.to_le_bytes()];
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default()
            .data(input(&instance.concat()));
        let data = vk::AccelerationStructureGeometryDataKHR { instances };
        self.build(
            vk::AccelerationStructureTypeKHR::TOP_LEVEL,
            vk::GeometryTypeKHR::INSTANCES,
            data,
        )
        .0
    }

    fn build(
        &self,
        level: vk::AccelerationStructureTypeKHR,
        kind: vk::GeometryTypeKHR,
        data: vk::AccelerationStructureGeometryDataKHR<'_>,
    ) -> (vk::AccelerationStructureKHR, vk::DeviceAddress) {
        let builder = ash::khr::acceleration_structure::Device::new(&self.instance, &self.device);
        let geometry = [vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(kind)
            .geometry(data)
            .flags(vk::GeometryFlagsKHR::OPAQUE)];
        let info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(level)
            .geometries(&geometry);
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        let zeros = |size: u64| self.addressed(&vec![0; size.max(4) as usize]);
        unsafe {
            builder.get_acceleration_structure_build_sizes(
                vk::AccelerationStructureBuildTypeKHR::DEVICE,
                &info,
                &[1],
                &mut sizes,
            );
            let size = sizes.acceleration_structure_size;
            let storage = vk::AccelerationStructureCreateInfoKHR::default()
                .buffer(zeros(size).0)
                .size(size)
                .ty(level);
            let built = builder.create_acceleration_structure(&storage, None).unwrap();
            let scratch =
                vk::DeviceOrHostAddressKHR { device_address: zeros(sizes.build_scratch_size).1 };
            let info = info.dst_acceleration_structure(built).scratch_data(scratch);
            let one = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(1);
            self.submit(|commands| {
                builder.cmd_build_acceleration_structures(commands, &[info], &[&[one]])
            });
            let info = vk::AccelerationStructureDeviceAddressInfoKHR::default()
                .acceleration_structure(built);
            (built, builder.get_acceleration_structure_device_address(&info))
        }
    }
}
