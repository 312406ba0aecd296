//! Plain Vulkan: a device, memory, images and commands. Reflection has a say only in which
//! features the device gets.

use std::cell::RefCell;

use ash::vk;
use spirv_lens::Requirements;
use spirv_lens::ash_0_38::{DeviceInfo, DeviceSupport};
use spirv_lens::requirements::ApiVersion;

use crate::Result;

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);
type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// Owns every object that is made through it.
pub struct Gpu {
    _loader: ash::Entry,
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    pub device: ash::Device,
    family: u32,
    cleanups: RefCell<Vec<Cleanup>>,
}

/// A buffer that stays mapped.
pub struct Buffer<'g> {
    pub handle: vk::Buffer,
    pub bytes: &'g mut [u8],
}

impl Buffer<'_> {
    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo::default().buffer(self.handle).range(self.bytes.len() as u64)
    }
}

pub struct Image {
    handle: vk::Image,
    pub view: vk::ImageView,
    extent: vk::Extent2D,
}

impl Gpu {
    pub fn new(needs: &Requirements) -> Result<Self> {
        let version = needs.least_version().max(ApiVersion::V1_3);
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(version.as_raw());
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = loader.create_instance(&info, None)?;
            let physical =
                *instance.enumerate_physical_devices()?.first().ok_or("no Vulkan device")?;

            let support = DeviceSupport::query(
                version,
                &instance.get_physical_device_properties(physical),
                &instance.enumerate_device_extension_properties(physical)?,
                |features| instance.get_physical_device_features2(physical, features),
                |properties| instance.get_physical_device_properties2(physical, properties),
            );
            // What the shaders need, and what this file's commands do.
            let mut enabled = DeviceInfo::new(&support.enable(needs)?)?.features(
                |core: vk::PhysicalDeviceVulkan13Features<'_>| {
                    core.dynamic_rendering(true).synchronization2(true)
                },
            );

            let families = instance.get_physical_device_queue_family_properties(physical);
            let wanted = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let family = families.iter().position(|it| it.queue_flags.contains(wanted));
            let family = family.ok_or("no graphics queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let device = instance.create_device(
                physical,
                &enabled.create_info()?.queue_create_infos(&queues),
                None,
            )?;
            Ok(Self {
                _loader: loader,
                instance,
                physical,
                device,
                family,
                cleanups: RefCell::default(),
            })
        }
    }

    /// Destroys the object along with the device.
    pub fn own<T: Copy + 'static>(&self, handle: T, destroy: Destroy<T>) -> T {
        self.cleanups
            .borrow_mut()
            .push(Box::new(move |device| unsafe { destroy(device, handle, None) }));
        handle
    }

    fn memory(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let types = unsafe { self.instance.get_physical_device_memory_properties(self.physical) }
            .memory_types;
        let fits = |&at: &u32| {
            needs.memory_type_bits >> at & 1 == 1
                && types[at as usize].property_flags.contains(flags)
        };
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index((0..32).find(fits).ok_or("no suitable memory")?);
        Ok(self.own(unsafe { self.device.allocate_memory(&info, None)? }, ash::Device::free_memory))
    }

    /// A buffer of zeros, for any use.
    pub fn buffer(&self, size: u64) -> Result<Buffer<'_>> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let mappable =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size).usage(usage);
            let handle =
                self.own(self.device.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let memory =
                self.memory(self.device.get_buffer_memory_requirements(handle), mappable)?;
            self.device.bind_buffer_memory(handle, memory, 0)?;
            let mapped = self.device.map_memory(memory, 0, size, Default::default())?.cast::<u8>();
            mapped.write_bytes(0, size as usize);
            Ok(Buffer { handle, bytes: std::slice::from_raw_parts_mut(mapped, size as usize) })
        }
    }

    pub fn buffer_with(&self, contents: &[u8]) -> Result<vk::Buffer> {
        let buffer = self.buffer(contents.len() as u64)?;
        buffer.bytes.copy_from_slice(contents);
        Ok(buffer.handle)
    }

    pub fn sampler(&self) -> Result<vk::Sampler> {
        let sampler = unsafe { self.device.create_sampler(&Default::default(), None)? };
        Ok(self.own(sampler, ash::Device::destroy_sampler))
    }

    /// An image of these RGBA pixels, in a layout.
    pub fn image(
        &self,
        [width, height]: [u32; 2],
        pixels: &[u8],
        layout: vk::ImageLayout,
    ) -> Result<Image> {
        use vk::ImageUsageFlags as Usage;
        let (device, extent) = (&self.device, vk::Extent2D { width, height });
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(
                Usage::SAMPLED
                    | Usage::COLOR_ATTACHMENT
                    | Usage::TRANSFER_SRC
                    | Usage::TRANSFER_DST,
            );
        let image = unsafe {
            let handle = self.own(device.create_image(&info, None)?, ash::Device::destroy_image);
            let memory =
                self.memory(device.get_image_memory_requirements(handle), Default::default())?;
            device.bind_image_memory(handle, memory, 0)?;
            let info = vk::ImageViewCreateInfo::default()
                .image(handle)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(FORMAT)
                .subresource_range(whole_image());
            let view =
                self.own(device.create_image_view(&info, None)?, ash::Device::destroy_image_view);
            Image { handle, view, extent }
        };
        let (source, receiving) =
            (self.buffer_with(pixels)?, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        self.submit(|commands| unsafe {
            self.transition(commands, &image, vk::ImageLayout::UNDEFINED, receiving);
            device.cmd_copy_buffer_to_image(
                commands,
                source,
                image.handle,
                receiving,
                &[copy_of(&image)],
            );
            self.transition(commands, &image, receiving, layout);
        })?;
        Ok(image)
    }

    /// The pixels of a color attachment.
    pub fn download(&self, image: &Image) -> Result<&[u8]> {
        let pixels = self.buffer(u64::from(image.extent.width * image.extent.height * 4))?;
        let sending = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
        let to_host = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::COPY)
            .src_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::HOST_READ)];
        self.submit(|commands| unsafe {
            self.transition(commands, image, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL, sending);
            self.device.cmd_copy_image_to_buffer(
                commands,
                image.handle,
                sending,
                pixels.handle,
                &[copy_of(image)],
            );
            self.device.cmd_pipeline_barrier2(
                commands,
                &vk::DependencyInfo::default().memory_barriers(&to_host),
            );
        })?;
        Ok(pixels.bytes)
    }

    fn transition(
        &self,
        commands: vk::CommandBuffer,
        image: &Image,
        from: vk::ImageLayout,
        to: vk::ImageLayout,
    ) {
        let barrier = [vk::ImageMemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)
            .old_layout(from)
            .new_layout(to)
            .image(image.handle)
            .subresource_range(whole_image())];
        let dependency = vk::DependencyInfo::default().image_memory_barriers(&barrier);
        unsafe { self.device.cmd_pipeline_barrier2(commands, &dependency) };
    }

    pub fn compute_pipeline(
        &self,
        stage: vk::PipelineShaderStageCreateInfo<'_>,
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline> {
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        let created =
            unsafe { self.device.create_compute_pipelines(Default::default(), &[info], None) };
        Ok(self.own(created.map_err(|failure| failure.1)?[0], ash::Device::destroy_pipeline))
    }

    /// Draws opaque triangles to one color attachment.
    pub fn graphics_pipeline(
        &self,
        stages: &[vk::PipelineShaderStageCreateInfo<'_>],
        vertex_input: &vk::PipelineVertexInputStateCreateInfo<'_>,
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline> {
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(vk::CullModeFlags::BACK)
            .line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let opaque = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&opaque);
        let mut target =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .dynamic_state(&dynamic)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .layout(layout)
            .push_next(&mut target);
        let created =
            unsafe { self.device.create_graphics_pipelines(Default::default(), &[info], None) };
        Ok(self.own(created.map_err(|failure| failure.1)?[0], ash::Device::destroy_pipeline))
    }

    /// Records draws over what the target already shows.
    pub fn render(&self, commands: vk::CommandBuffer, target: &Image, draw: impl FnOnce()) {
        let attachments = [vk::RenderingAttachmentInfo::default()
            .image_view(target.view)
            .image_layout(vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)];
        let info = vk::RenderingInfo::default()
            .render_area(target.extent.into())
            .layer_count(1)
            .color_attachments(&attachments);
        let viewport = vk::Viewport::default()
            .width(target.extent.width as f32)
            .height(target.extent.height as f32)
            .max_depth(1.0);
        unsafe {
            self.device.cmd_begin_rendering(commands, &info);
            self.device.cmd_set_viewport(commands, 0, &[viewport]);
            self.device.cmd_set_scissor(commands, 0, &[target.extent.into()]);
            draw();
            self.device.cmd_end_rendering(commands);
        }
    }

    /// Records commands, runs them and waits.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let device = &self.device;
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
            let pool = self
                .own(device.create_command_pool(&info, None)?, ash::Device::destroy_command_pool);
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            record(commands[0]);
            device.end_command_buffer(commands[0])?;
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            Ok(device.queue_wait_idle(queue)?)
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.cleanups.take().into_iter().rev().for_each(|cleanup| cleanup(&self.device));
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

fn whole_image() -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(1)
        .layer_count(1)
}

fn copy_of(image: &Image) -> vk::BufferImageCopy {
    let layers = vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .layer_count(1);
    vk::BufferImageCopy::default().image_subresource(layers).image_extent(image.extent.into())
}
