//! Creates any kind of pipeline from reflection alone.

use ash::prelude::VkResult;
use ash::vk;
use spirv_lens::ash_0_38::{PipelineLayoutInfo, SetLayoutInfo, StageInfo, VertexInputInfo};
use spirv_lens::pipeline::ShaderOutput;
use spirv_lens::spirv::ExecutionMode;
use spirv_lens::{EntryPoint, PipelineLayout, Stage};

use crate::gpu::Gpu;

/// The side of the square that graphics pipelines draw to.
pub const SIDE: u32 = 4;

pub struct Pipeline {
    pub set_layouts: Vec<vk::DescriptorSetLayout>,
    pub layout: vk::PipelineLayout,
    pub handle: vk::Pipeline,
}

impl Gpu {
    pub fn pipeline(
        &self,
        stages: &[EntryPoint<'_>],
        layout: &PipelineLayout,
    ) -> VkResult<Pipeline> {
        let device = &self.device;
        let mut owners = Vec::new();
        for &entry in stages {
            let module = unsafe {
                device.create_shader_module(
                    &vk::ShaderModuleCreateInfo::default().code(entry.module().words()),
                    None,
                )
            }?;
            owners.push(StageInfo::new(entry, module).unwrap());
        }

        let sets = layout.sets().iter().map(|set| unsafe {
            device.create_descriptor_set_layout(&SetLayoutInfo::new(set).create_info(), None)
        });
        let set_layouts = sets.collect::<VkResult<Vec<_>>>()?;
        let layout = unsafe {
            device.create_pipeline_layout(
                &PipelineLayoutInfo::new(layout, &set_layouts).unwrap().create_info(),
                None,
            )
        }?;

        let infos: Vec<_> = owners.iter().map(StageInfo::create_info).collect();
        let handle = match stages[0].stage().unwrap() {
            Stage::Compute => {
                let info = vk::ComputePipelineCreateInfo::default().stage(infos[0]).layout(layout);
                unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
                    .map_err(|failure| failure.1)?[0]
            }
            Stage::Raygen => self.ray_tracing(stages, &infos, layout)?,
            _ => self.graphics(stages, &infos, layout)?,
        };
        Ok(Pipeline { set_layouts, layout, handle })
    }

    fn ray_tracing(
        &self,
        stages: &[EntryPoint<'_>],
        infos: &[vk::PipelineShaderStageCreateInfo<'_>],
        layout: vk::PipelineLayout,
    ) -> VkResult<vk::Pipeline> {
        use vk::RayTracingShaderGroupTypeKHR as Kind;
        let unused = vk::SHADER_UNUSED_KHR;
        let empty = vk::RayTracingShaderGroupCreateInfoKHR::default()
            .general_shader(unused)
            .closest_hit_shader(unused)
            .any_hit_shader(unused)
            .intersection_shader(unused);
        let groups = (0..).zip(stages).map(|(index, entry)| match entry.stage().unwrap() {
            Stage::ClosestHit => empty.ty(Kind::TRIANGLES_HIT_GROUP).closest_hit_shader(index),
            Stage::AnyHit => empty.ty(Kind::TRIANGLES_HIT_GROUP).any_hit_shader(index),
            Stage::Intersection => empty.ty(Kind::PROCEDURAL_HIT_GROUP).intersection_shader(index),
            _ => empty.ty(Kind::GENERAL).general_shader(index),
        });
        let groups: Vec<_> = groups.collect();
        let info = vk::RayTracingPipelineCreateInfoKHR::default()
            .stages(infos)
            .groups(&groups)
            .max_pipeline_ray_recursion_depth(1)
            .layout(layout);
        let rays = ash::khr::ray_tracing_pipeline::Device::new(&self.instance, &self.device);
        let created = unsafe {
            rays.create_ray_tracing_pipelines(
                vk::DeferredOperationKHR::null(),
                vk::PipelineCache::null(),
                &[info],
                None,
            )
        };
        Ok(created.map_err(|failure| failure.1)?[0])
    }

    fn graphics(
        &self,
        stages: &[EntryPoint<'_>],
        infos: &[vk::PipelineShaderStageCreateInfo<'_>],
        layout: vk::PipelineLayout,
    ) -> VkResult<vk::Pipeline> {
        let find = |stage| stages.iter().copied().find(|entry| entry.stage() == Some(stage));
        let vertices =
            find(Stage::Vertex).map(|entry| VertexInputInfo::new(&entry.vertex_input().unwrap()));
        let vertex_input = vertices.as_ref().map(VertexInputInfo::create_info).unwrap_or_default();
        let takes =
            |mode| find(Stage::Geometry).is_some_and(|entry| entry.execution_mode(mode).is_some());
        let topology = match () {
            () if find(Stage::TessellationControl).is_some() => vk::PrimitiveTopology::PATCH_LIST,
            () if takes(ExecutionMode::InputPoints) => vk::PrimitiveTopology::POINT_LIST,
            () if takes(ExecutionMode::InputLines) => vk::PrimitiveTopology::LINE_LIST,
            () => vk::PrimitiveTopology::TRIANGLE_LIST,
        };
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let tessellation =
            vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
        let viewports =
            [vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0)];
        let scissors = [vk::Extent2D { width: SIDE, height: SIDE }.into()];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default();

        let formats = color_formats(
            &find(Stage::Fragment).map_or(Vec::new(), |entry| entry.color_outputs().unwrap()),
        );
        let blends = vec![
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA);
            formats.len()
        ];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let render_pass = self.render_pass(&formats, find(Stage::Fragment))?;
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(infos)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(render_pass);
        Ok(unsafe {
            self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
        }
        .map_err(|failure| failure.1)?[0])
    }

    /// One subpass, with these color attachments and the input attachments that the stage declares.
    pub fn render_pass(
        &self,
        colors: &[vk::Format],
        fragment: Option<EntryPoint<'_>>,
    ) -> VkResult<vk::RenderPass> {
        let inputs = fragment
            .into_iter()
            .flat_map(EntryPoint::bindings)
            .filter_map(|it| Some(it.input_attachment_index()? + it.count().fixed()?));
        let formats =
            [colors, &vec![vk::Format::R8G8B8A8_UNORM; inputs.max().unwrap_or(0) as usize]]
                .concat();
        let describe = |&format| {
            vk::AttachmentDescription::default()
                .format(format)
                .samples(vk::SampleCountFlags::TYPE_1)
                .initial_layout(vk::ImageLayout::GENERAL)
                .final_layout(vk::ImageLayout::GENERAL)
        };
        let attachments: Vec<_> = formats.iter().map(describe).collect();
        let references: Vec<_> = (0..formats.len() as u32)
            .map(|attachment| vk::AttachmentReference {
                attachment,
                layout: vk::ImageLayout::GENERAL,
            })
            .collect();
        let (colors, inputs) = references.split_at(colors.len());
        let subpasses =
            [vk::SubpassDescription::default().color_attachments(colors).input_attachments(inputs)];
        unsafe {
            self.device.create_render_pass(
                &vk::RenderPassCreateInfo::default()
                    .attachments(&attachments)
                    .subpasses(&subpasses),
                None,
            )
        }
    }
}

fn color_formats(outputs: &[ShaderOutput]) -> Vec<vk::Format> {
    let mut formats = vec![
        vk::Format::R8G8B8A8_UNORM;
        outputs.last().map_or(0, |last| last.location() as usize + 1)
    ];
    for output in outputs.iter().filter(|output| output.scalar_type().is_integer()) {
        let is_signed = output.scalar_type().is_signed_integer();
        formats[output.location() as usize] =
            if is_signed { vk::Format::R32G32B32A32_SINT } else { vk::Format::R32G32B32A32_UINT };
    }
    formats
}
