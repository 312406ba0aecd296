//! From a `Program` to Vulkan's objects and commands. This works for any shaders.

use ash::vk;
use spirv_lens::Program;
use spirv_lens::ash_0_38::{
    AllocateInfo, PipelineLayoutInfo, PoolInfo, SetLayoutInfo, StageInfo, VertexInputInfo,
    WriteInfo,
};
use spirv_lens::pipeline::{Builder, VertexLayout, VertexStream};
use spirv_lens::program::{DescriptorWrites, Invalidated};
use spirv_lens::{Module, PipelineLayout, Stage};

use crate::Result;
use crate::gpu::Gpu;

/// The modules of one pipeline, each with one entry point, and what they link to.
pub struct Shaders {
    modules: Vec<Module<'static>>,
    pub program: Program,
}

impl Shaders {
    pub fn link(binaries: &[&[u8]], configure: fn(Builder<'_>) -> Builder<'_>) -> Result<Self> {
        let modules =
            binaries.iter().map(|bytes| Module::from_bytes(bytes).map(Module::into_owned));
        let modules = modules.collect::<spirv_lens::Result<Vec<_>>>()?;
        let program =
            configure(PipelineLayout::builder(modules.iter().flat_map(Module::entry_points)))
                .link()?;
        Ok(Self { modules, program })
    }
}

/// A pipeline with its descriptor sets and push constants.
pub struct Pass {
    pub program: Program,
    bind_point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    sets: Vec<vk::DescriptorSet>,
    push_constants: Vec<u8>,
}

impl Pass {
    pub fn new(gpu: &Gpu, shaders: &Shaders, streams: &[VertexStream]) -> Result<Self> {
        let (device, program) = (&gpu.device, shaders.program.clone());
        let sets = program.layout().sets();
        let mut set_layouts = Vec::new();
        for set in sets {
            let created = unsafe {
                device.create_descriptor_set_layout(&SetLayoutInfo::new(set).create_info(), None)?
            };
            set_layouts.push(gpu.own(created, ash::Device::destroy_descriptor_set_layout));
        }
        let info = PipelineLayoutInfo::new(program.layout(), &set_layouts)?;
        let layout = unsafe { device.create_pipeline_layout(&info.create_info(), None)? };
        let layout = gpu.own(layout, ash::Device::destroy_pipeline_layout);

        let pool =
            unsafe { device.create_descriptor_pool(&PoolInfo::new(sets, 1)?.create_info(), None)? };
        let info = AllocateInfo::new(
            gpu.own(pool, ash::Device::destroy_descriptor_pool),
            sets,
            &set_layouts,
        )?;
        let push_bytes = program.layout().push_ranges().iter().map(|range| range.bytes().end).max();
        Ok(Self {
            bind_point: match program.stage(Stage::Compute) {
                Some(_) => vk::PipelineBindPoint::COMPUTE,
                None => vk::PipelineBindPoint::GRAPHICS,
            },
            pipeline: create_pipeline(gpu, shaders, streams, layout)?,
            sets: unsafe { device.allocate_descriptor_sets(&info.allocate_info())? },
            push_constants: vec![0; push_bytes.unwrap_or(0)],
            layout,
            program,
        })
    }

    /// Takes over edited shaders, and keeps the layout, the sets and the push constants.
    pub fn reload(&mut self, gpu: &Gpu, shaders: &Shaders, streams: &[VertexStream]) -> Result<()> {
        let needs_new_pass = Invalidated::LAYOUT | Invalidated::REQUIREMENTS;
        let mut changes = self.program.changes(&shaders.program);
        if let Some(change) = changes.find(|change| change.invalidates().intersects(needs_new_pass))
        {
            return Err(format!("this edit needs a restart: {change}").into());
        }
        self.pipeline = create_pipeline(gpu, shaders, streams, self.layout)?;
        self.program = shaders.program.clone();
        Ok(())
    }

    pub fn set_push_constant(
        &mut self,
        path: &str,
        value: impl spirv_lens::reflect::Value,
    ) -> Result<()> {
        Ok(self.program.parameter(path)?.write(&mut self.push_constants, value)?)
    }

    pub fn update(&self, gpu: &Gpu, writes: &DescriptorWrites) {
        for (number, &set) in (0..).zip(&self.sets) {
            unsafe {
                gpu.device.update_descriptor_sets(WriteInfo::new(writes, number, set).writes(), &[])
            };
        }
    }

    pub fn bind(&self, gpu: &Gpu, commands: vk::CommandBuffer) {
        unsafe {
            gpu.device.cmd_bind_pipeline(commands, self.bind_point, self.pipeline);
            gpu.device.cmd_bind_descriptor_sets(
                commands,
                self.bind_point,
                self.layout,
                0,
                &self.sets,
                &[],
            );
            for segment in self.program.layout().push_segments() {
                let bytes = &self.push_constants[segment.bytes()];
                gpu.device.cmd_push_constants(
                    commands,
                    self.layout,
                    segment.stages().into(),
                    segment.offset(),
                    bytes,
                );
            }
        }
    }
}

fn create_pipeline(
    gpu: &Gpu,
    shaders: &Shaders,
    streams: &[VertexStream],
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let Shaders { modules, program } = shaders;
    let mut stages = Vec::new();
    for (module, stage) in modules.iter().zip(program.stages()) {
        let info = vk::ShaderModuleCreateInfo::default().code(module.words());
        let created = unsafe { gpu.device.create_shader_module(&info, None)? };
        stages.push(StageInfo::from_linked(
            stage,
            gpu.own(created, ash::Device::destroy_shader_module),
        ));
    }
    let stages: Vec<_> = stages.iter().map(StageInfo::create_info).collect();
    if program.stage(Stage::Compute).is_some() {
        return gpu.compute_pipeline(stages[0], layout);
    }
    let vertices =
        VertexInputInfo::from_layout(&VertexLayout::new(program.vertex_inputs(), streams)?);
    gpu.graphics_pipeline(&stages, &vertices.create_info(), layout)
}
