//! From a `Program` to a pipeline and its commands. This works for any shaders.

use ash::vk;
use spirv_lens::ash_0_38::{PipelineLayoutInfo, SetLayoutInfo, StageInfo, VertexInputInfo};
use spirv_lens::pipeline::{SetLayout, VertexLayout, VertexStream};
use spirv_lens::reflect::Value;
use spirv_lens::{Program, Stage};

use crate::Result;
use crate::gpu::Gpu;
use crate::shaders::Shader;

/// A pipeline with its push constants.
pub struct Pass {
    pub program: Program,
    bind_point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    push_constants: Vec<u8>,
}

impl Pass {
    pub fn new(gpu: &Gpu, shader: &Shader, streams: &[VertexStream]) -> Result<Self> {
        let program = shader.program.clone();
        let sets = program.layout().sets().iter().map(|set| set_layout(gpu, set));
        let info = PipelineLayoutInfo::new(program.layout(), &sets.collect::<Result<Vec<_>>>()?)?;
        let layout = unsafe { gpu.device.create_pipeline_layout(&info.create_info(), None)? };
        let layout = gpu.own(layout, ash::Device::destroy_pipeline_layout);
        let push_bytes = program.layout().push_ranges().iter().map(|range| range.bytes().end).max();
        Ok(Self {
            bind_point: match program.stage(Stage::Compute) {
                Some(_) => vk::PipelineBindPoint::COMPUTE,
                None => vk::PipelineBindPoint::GRAPHICS,
            },
            pipeline: create_pipeline(gpu, shader, streams, layout)?,
            push_constants: vec![0; push_bytes.unwrap_or(0)],
            layout,
            program,
        })
    }

    pub fn set_push_constant(&mut self, path: &str, value: impl Value) -> Result<()> {
        Ok(self.program.parameter(path)?.write(&mut self.push_constants, value)?)
    }

    /// `sets` start at set 0.
    pub fn bind(&self, gpu: &Gpu, commands: vk::CommandBuffer, sets: &[vk::DescriptorSet]) {
        let device = &gpu.device;
        unsafe {
            device.cmd_bind_pipeline(commands, self.bind_point, self.pipeline);
            device.cmd_bind_descriptor_sets(commands, self.bind_point, self.layout, 0, sets, &[]);
            for segment in self.program.layout().push_segments() {
                let stages = segment.stages().into();
                let bytes = &self.push_constants[segment.bytes()];
                device.cmd_push_constants(commands, self.layout, stages, segment.offset(), bytes);
            }
        }
    }
}

/// Equal layouts are interchangeable, so a larger renderer would keep these in a map.
pub fn set_layout(gpu: &Gpu, set: &SetLayout) -> Result<vk::DescriptorSetLayout> {
    let info = SetLayoutInfo::new(set);
    let created = unsafe { gpu.device.create_descriptor_set_layout(&info.create_info(), None)? };
    Ok(gpu.own(created, ash::Device::destroy_descriptor_set_layout))
}

fn create_pipeline(
    gpu: &Gpu,
    Shader { program, code }: &Shader,
    streams: &[VertexStream],
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let mut stages = Vec::new();
    for stage in program.stages() {
        let info = vk::ShaderModuleCreateInfo::default().code(&code[stage.module_index()]);
        let module = unsafe { gpu.device.create_shader_module(&info, None)? };
        let module = gpu.own(module, ash::Device::destroy_shader_module);
        stages.push(StageInfo::from_linked(stage, module));
    }
    let stages: Vec<_> = stages.iter().map(StageInfo::create_info).collect();
    if program.stage(Stage::Compute).is_some() {
        return gpu.compute_pipeline(stages[0], layout);
    }
    let vertices = VertexLayout::new(program.vertex_inputs(), streams)?;
    gpu.graphics_pipeline(&stages, &VertexInputInfo::from_layout(&vertices).create_info(), layout)
}
