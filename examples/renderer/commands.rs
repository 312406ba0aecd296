//! Plain Vulkan: the device, images and fixed state. Reflection has a say only in which features the
//! device gets, and in the barriers.

use ash::vk;
use spirv_lens::Requirements;
use spirv_lens::ash_0_38::DeviceInfo;
use spirv_lens::program::BarrierScope;
use spirv_lens::requirements::ApiVersion;
use spirv_lens::vulkan::{AccessMask, ImageLayout, PipelineStages};

use crate::vulkan::{Buffer, Gpu, Result, Validation};

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub const ATTACHMENT: BarrierScope = BarrierScope::of_masks(
    PipelineStages::COLOR_ATTACHMENT_OUTPUT,
    AccessMask::COLOR_ATTACHMENT_READ.union(AccessMask::COLOR_ATTACHMENT_WRITE),
)
.in_layout(ImageLayout::ColorAttachmentOptimal);

pub struct Image {
    handle: vk::Image,
    pub view: vk::ImageView,
    extent: vk::Extent2D,
}

/// A device with what the shaders need, and what this file's commands do.
pub fn start(needs: &Requirements, validates: bool) -> Result<Gpu> {
    let version = needs.least_version().max(ApiVersion::V1_3);
    let validation = if validates { Validation::WithSynchronization } else { Validation::Off };
    let gpu = Gpu::start(version, validation)?;
    let mut info = DeviceInfo::new(&gpu.support(version).enable(needs)?)?.features(
        |core: vk::PhysicalDeviceVulkan13Features<'_>| {
            core.dynamic_rendering(true).synchronization2(true)
        },
    );
    Ok(gpu.with_device(info.create_info()?)?)
}

impl Gpu {
    /// A buffer of zeros, for any use here.
    pub fn mapped(&self, size: u64) -> Result<Buffer> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::UNIFORM_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS
            | Usage::INDIRECT_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        self.filled_buffer(size, usage, 0)
    }

    pub fn nearest_sampler(&self) -> Result<vk::Sampler> {
        Ok(unsafe { self.device.create_sampler(&Default::default(), None)? })
    }

    /// An image of these RGBA pixels, ready for its first use.
    pub fn image(
        &self,
        [width, height]: [u32; 2],
        pixels: &[u8],
        usage: BarrierScope,
    ) -> Result<Image> {
        use vk::ImageUsageFlags as Usage;
        let device = &self.device;
        let extent = vk::Extent2D { width, height };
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
            let handle = device.create_image(&info, None)?;
            let allocation =
                self.allocation(device.get_image_memory_requirements(handle), Default::default())?;
            device.bind_image_memory(handle, device.allocate_memory(&allocation, None)?, 0)?;
            let info = vk::ImageViewCreateInfo::default()
                .image(handle)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(FORMAT)
                .subresource_range(whole_image());
            Image { handle, view: device.create_image_view(&info, None)?, extent }
        };
        let source = self.mapped(pixels.len() as u64)?;
        source.bytes.copy_from_slice(pixels);
        let receiving = BarrierScope::new(PipelineStages::ALL_TRANSFER, AccessMask::TRANSFER_WRITE)
            .in_layout(ImageLayout::TransferDstOptimal);
        let before =
            BarrierScope::default().image_barrier(receiving, image.handle, whole_image())?;
        let after = receiving.image_barrier(usage, image.handle, whole_image())?;
        self.execute(|commands| unsafe {
            self.barriers(commands, &[], &[before]);
            device.cmd_copy_buffer_to_image(
                commands,
                source.handle,
                image.handle,
                before.new_layout,
                &[copy_of(&image)],
            );
            self.barriers(commands, &[], &[after]);
        })?;
        Ok(image)
    }

    /// The pixels of a color attachment.
    pub fn download(&self, image: &Image) -> Result<&[u8]> {
        let pixels = self.mapped(u64::from(image.extent.width * image.extent.height * 4))?;
        let sending = BarrierScope::new(PipelineStages::ALL_TRANSFER, AccessMask::TRANSFER_READ)
            .in_layout(ImageLayout::TransferSrcOptimal);
        let before = ATTACHMENT.image_barrier(sending, image.handle, whole_image())?;
        let copied = BarrierScope::new(PipelineStages::ALL_TRANSFER, AccessMask::TRANSFER_WRITE);
        let to_host =
            copied.memory_barrier(BarrierScope::new(PipelineStages::HOST, AccessMask::HOST_READ));
        self.execute(|commands| unsafe {
            self.barriers(commands, &[], &[before]);
            self.device.cmd_copy_image_to_buffer(
                commands,
                image.handle,
                before.new_layout,
                pixels.handle,
                &[copy_of(image)],
            );
            self.barriers(commands, &[to_host], &[]);
        })?;
        Ok(pixels.bytes)
    }

    pub fn barriers(
        &self,
        commands: vk::CommandBuffer,
        memory: &[vk::MemoryBarrier2<'_>],
        images: &[vk::ImageMemoryBarrier2<'_>],
    ) {
        let dependency =
            vk::DependencyInfo::default().memory_barriers(memory).image_memory_barriers(images);
        unsafe { self.device.cmd_pipeline_barrier2(commands, &dependency) };
    }

    /// A kernel, or a pipeline that draws opaque triangles to one color attachment.
    pub fn pipeline(
        &self,
        bind_point: vk::PipelineBindPoint,
        stages: &[vk::PipelineShaderStageCreateInfo<'_>],
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline> {
        if bind_point == vk::PipelineBindPoint::COMPUTE {
            let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
            let created =
                unsafe { self.device.create_compute_pipelines(Default::default(), &[info], None) };
            return Ok(created.map_err(|failure| failure.1)?[0]);
        }
        let no_vertices = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let opaque = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&opaque);
        let mut target =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&no_vertices)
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
        Ok(created.map_err(|failure| failure.1)?[0])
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
