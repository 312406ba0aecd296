//! Creates any kind of pipeline, with a pipeline layout or with mappings.

use std::ffi::c_void;

use spirv_lens::heap::HeapLayout;
use spirv_lens::pipeline::SetLayout;
use spirv_lens::spirv::ExecutionMode;
use spirv_lens::{EntryPoint, PipelineLayout, Stage};
use vulkanalia::prelude::v1_2::*;
use vulkanalia::vk::KhrRayTracingPipelineExtensionDeviceCommands;

use super::gpu::Gpu;
use super::mapping::to_vulkan;
use super::objects::sampler_info;

/// The formats of color attachments for floats, and of input attachments.
pub const COLOR_FORMAT: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
pub const TEXTURE_FORMAT: vk::Format = vk::Format::R32_SFLOAT;

/// How a pipeline finds its descriptors.
pub enum Binder {
    Layout(vk::PipelineLayout),
    Mappings(Vec<vk::DescriptorSetAndBindingMappingEXT>),
}

/// In these tests, the key of an immutable sampler is the number of its filter.
fn immutable_sampler(key: u64) -> vk::SamplerCreateInfo {
    sampler_info(vk::Filter::from_raw(key as i32))
}

pub fn mappings_of(heaps: &HeapLayout) -> Vec<vk::DescriptorSetAndBindingMappingEXT> {
    let mut mappings = Vec::new();
    for &mapping in heaps.mappings() {
        let embedded =
            mapping.embedded_sampler().map(|key| &*Box::leak(Box::new(immutable_sampler(key))));
        mappings.push(to_vulkan(mapping, embedded));
    }
    mappings
}

pub fn stage_flags(raw: u32) -> vk::ShaderStageFlags {
    vk::ShaderStageFlags::from_bits_truncate(raw)
}

/// What the create-infos of all kinds of pipeline have.
struct Common<'a> {
    entries: &'a [EntryPoint<'a>],
    stages: &'a [vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
    next: *const c_void,
}

impl Common<'_> {
    fn entry(&self, stage: Stage) -> Option<EntryPoint<'_>> {
        self.entries.iter().copied().find(|entry| entry.stage() == Some(stage))
    }
}

impl Gpu {
    fn set_layout(&self, set: &SetLayout) -> VkResult<vk::DescriptorSetLayout> {
        let mut bindings = Vec::new();
        let mut type_lists = Vec::new();
        for slot in set.bindings() {
            let mut binding = vk::DescriptorSetLayoutBinding::builder();
            if let Some(key) = slot.immutable_samplers() {
                let sampler = unsafe { self.device.create_sampler(&immutable_sampler(key), None) }?;
                binding = binding.immutable_samplers(vec![sampler].leak());
            }
            bindings.push(
                binding
                    .binding(slot.binding())
                    .descriptor_type(vk::DescriptorType::from_raw(slot.descriptor_type().as_raw()))
                    .descriptor_count(slot.count())
                    .stage_flags(stage_flags(slot.stages().as_raw())),
            );
            let types: Vec<_> =
                slot.mutable_types().map(|ty| vk::DescriptorType::from_raw(ty.as_raw())).collect();
            type_lists
                .push(vk::MutableDescriptorTypeListEXT::builder().descriptor_types(types.leak()));
        }
        let mut mutable = vk::MutableDescriptorTypeCreateInfoEXT::builder()
            .mutable_descriptor_type_lists(&type_lists);
        let info = vk::DescriptorSetLayoutCreateInfo::builder()
            .bindings(&bindings)
            .push_next(&mut mutable);
        unsafe { self.device.create_descriptor_set_layout(&info, None) }
    }

    pub fn layouts(
        &self,
        layout: &PipelineLayout,
    ) -> VkResult<(Vec<vk::DescriptorSetLayout>, vk::PipelineLayout)> {
        let sets =
            layout.sets().iter().map(|set| self.set_layout(set)).collect::<VkResult<Vec<_>>>()?;
        let ranges =
            Vec::from_iter(layout.push_ranges().iter().map(|range| vk::PushConstantRange {
                stage_flags: stage_flags(range.stages().as_raw()),
                offset: range.offset(),
                size: range.size(),
            }));
        let info = vk::PipelineLayoutCreateInfo::builder()
            .set_layouts(&sets)
            .push_constant_ranges(&ranges);
        let layout = unsafe { self.device.create_pipeline_layout(&info, None) }?;
        Ok((sets, layout))
    }

    pub fn pipeline(&self, entries: &[EntryPoint<'_>], binder: &Binder) -> VkResult<vk::Pipeline> {
        let mut mapping_info = vk::ShaderDescriptorSetAndBindingMappingInfoEXT::builder();
        let flags = vk::PipelineCreateFlags2CreateInfo::builder()
            .flags(vk::PipelineCreateFlags2::DESCRIPTOR_HEAP_EXT)
            .build();
        let (layout, next_of_stage, next_of_pipeline) = match binder {
            Binder::Layout(layout) => (*layout, std::ptr::null(), std::ptr::null()),
            Binder::Mappings(mappings) => {
                mapping_info = mapping_info.mappings(mappings);
                (
                    vk::PipelineLayout::null(),
                    (&raw const *mapping_info).cast(),
                    (&raw const flags).cast(),
                )
            }
        };
        let mut stages = Vec::new();
        for entry in entries {
            let code = entry.module().words();
            let info =
                vk::ShaderModuleCreateInfo::builder().code(code).code_size(size_of_val(code));
            stages.push(vk::PipelineShaderStageCreateInfo {
                next: next_of_stage,
                stage: stage_flags(entry.stage().unwrap().as_raw()),
                module: unsafe { self.device.create_shader_module(&info, None) }?,
                name: entry.c_name().as_ptr(),
                ..Default::default()
            });
        }
        let common = Common { entries, stages: &stages, layout, next: next_of_pipeline };
        let (pipelines, _) = match entries[0].stage().unwrap() {
            Stage::Compute => self.compute(&common)?,
            stage if stage >= Stage::Raygen => self.ray_tracing(&common)?,
            _ => self.graphics(&common)?,
        };
        Ok(pipelines[0])
    }

    fn compute(&self, common: &Common<'_>) -> VkSuccessResult<Vec<vk::Pipeline>> {
        let mut info =
            vk::ComputePipelineCreateInfo::builder().stage(common.stages[0]).layout(common.layout);
        info.next = common.next;
        unsafe { self.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
    }

    /// Each stage has a group of its own.
    fn ray_tracing(&self, common: &Common<'_>) -> VkSuccessResult<Vec<vk::Pipeline>> {
        use vk::RayTracingShaderGroupTypeKHR as Kind;
        let empty = vk::RayTracingShaderGroupCreateInfoKHR::builder()
            .general_shader(vk::SHADER_UNUSED_KHR)
            .closest_hit_shader(vk::SHADER_UNUSED_KHR)
            .any_hit_shader(vk::SHADER_UNUSED_KHR)
            .intersection_shader(vk::SHADER_UNUSED_KHR);
        let groups = Vec::from_iter((0..).zip(common.entries).map(|(index, entry)| {
            match entry.stage().unwrap() {
                Stage::ClosestHit => {
                    empty.type_(Kind::TRIANGLES_HIT_GROUP).closest_hit_shader(index)
                }
                Stage::AnyHit => empty.type_(Kind::TRIANGLES_HIT_GROUP).any_hit_shader(index),
                Stage::Intersection => {
                    empty.type_(Kind::PROCEDURAL_HIT_GROUP).intersection_shader(index)
                }
                _ => empty.type_(Kind::GENERAL).general_shader(index),
            }
        }));
        let mut info = vk::RayTracingPipelineCreateInfoKHR::builder()
            .stages(common.stages)
            .groups(&groups)
            .max_pipeline_ray_recursion_depth(1)
            .layout(common.layout);
        info.next = common.next;
        let at_once = vk::DeferredOperationKHR::null();
        unsafe {
            self.device.create_ray_tracing_pipelines_khr(
                at_once,
                vk::PipelineCache::null(),
                &[info],
                None,
            )
        }
    }

    /// It draws one pixel.
    fn graphics(&self, common: &Common<'_>) -> VkSuccessResult<Vec<vk::Pipeline>> {
        let mut buffers = Vec::new();
        let mut attributes = Vec::new();
        if let Some(input) = common.entry(Stage::Vertex).and_then(|entry| entry.vertex_input().ok())
        {
            for attribute in input.attributes() {
                let format = vk::Format::from_raw(attribute.format().as_raw());
                let location = attribute.location();
                attributes.push(vk::VertexInputAttributeDescription {
                    location,
                    binding: 0,
                    format,
                    offset: attribute.offset(),
                });
            }
            if !attributes.is_empty() {
                buffers.push(vk::VertexInputBindingDescription::builder().stride(input.stride()));
            }
        }
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::builder()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::builder().topology(topology(common));
        let tessellation =
            vk::PipelineTessellationStateCreateInfo::builder().patch_control_points(3);
        let viewports = [vk::Viewport::builder().width(1.0).height(1.0).max_depth(1.0)];
        let scissors = [vk::Rect2D::builder().extent(vk::Extent2D { width: 1, height: 1 })];
        let viewport = vk::PipelineViewportStateCreateInfo::builder()
            .viewports(&viewports)
            .scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::builder().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::builder()
            .rasterization_samples(vk::SampleCountFlags::_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default();

        let fragment = common.entry(Stage::Fragment);
        let all_channels = vk::PipelineColorBlendAttachmentState::builder()
            .color_write_mask(vk::ColorComponentFlags::all());
        let blends = vec![all_channels; color_formats(fragment).len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::builder().attachments(&blends);
        let mut info = vk::GraphicsPipelineCreateInfo::builder()
            .stages(common.stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(common.layout)
            .render_pass(self.render_pass(fragment)?);
        info.next = common.next;
        unsafe { self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
    }

    /// One subpass, with the color attachments of a fragment stage and then its input attachments.
    pub fn render_pass(&self, fragment: Option<EntryPoint<'_>>) -> VkResult<vk::RenderPass> {
        let colors = color_formats(fragment);
        let bindings = fragment.into_iter().flat_map(EntryPoint::bindings);
        let ends =
            bindings.filter_map(|it| Some(it.input_attachment_index()? + it.count().fixed()?));
        let inputs = vec![TEXTURE_FORMAT; ends.max().unwrap_or(0) as usize];

        let mut attachments = Vec::new();
        let mut references = Vec::new();
        for (attachment, &format) in (0..).zip(colors.iter().chain(&inputs)) {
            let layout = vk::ImageLayout::GENERAL;
            attachments.push(
                vk::AttachmentDescription::builder()
                    .format(format)
                    .samples(vk::SampleCountFlags::_1)
                    .initial_layout(layout)
                    .final_layout(layout),
            );
            references.push(vk::AttachmentReference { attachment, layout });
        }
        let (colors, inputs) = references.split_at(colors.len());
        let subpasses =
            [vk::SubpassDescription::builder().color_attachments(colors).input_attachments(inputs)];
        let info =
            vk::RenderPassCreateInfo::builder().attachments(&attachments).subpasses(&subpasses);
        unsafe { self.device.create_render_pass(&info, None) }
    }
}

fn topology(common: &Common<'_>) -> vk::PrimitiveTopology {
    let geometry = common.entry(Stage::Geometry);
    let takes = |mode| geometry.is_some_and(|entry| entry.execution_mode(mode).is_some());
    if common.entry(Stage::TessellationControl).is_some() {
        vk::PrimitiveTopology::PATCH_LIST
    } else if takes(ExecutionMode::InputPoints) {
        vk::PrimitiveTopology::POINT_LIST
    } else if takes(ExecutionMode::InputLines) {
        vk::PrimitiveTopology::LINE_LIST
    } else {
        vk::PrimitiveTopology::TRIANGLE_LIST
    }
}

fn color_formats(fragment: Option<EntryPoint<'_>>) -> Vec<vk::Format> {
    let mut formats = Vec::new();
    for output in fragment.and_then(|entry| entry.color_outputs().ok()).unwrap_or_default() {
        let location = output.location() as usize;
        formats.resize(location + 1, COLOR_FORMAT);
        if output.scalar_type().is_signed_integer() {
            formats[location] = vk::Format::R32G32B32A32_SINT;
        } else if output.scalar_type().is_integer() {
            formats[location] = vk::Format::R32G32B32A32_UINT;
        }
    }
    formats
}
