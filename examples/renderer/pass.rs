//! From a `Program` to a pipeline, and from a `SharedSet` to a descriptor set. This works for any shaders.

use std::collections::BTreeMap;

use ash::vk;
use spirv_lens::Program;
use spirv_lens::ash_0_38::{
    AllocateInfo, PipelineLayoutInfo, PoolInfo, SetLayoutInfo, StageInfo, WriteInfo,
};
use spirv_lens::pipeline::SetLayout;
use spirv_lens::program::{DescriptorWrites, SharedSet};

use crate::vulkan::{Buffer, Gpu, Result};

/// A pipeline with its push constants.
pub struct Pass {
    pub program: Program,
    pub push_constants: Vec<u8>,
    bind_point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl Pass {
    /// Each pointer `pc.NAME` gets the address of the table of that name.
    pub fn new(gpu: &Gpu, program: &Program, tables: &BTreeMap<&str, Buffer>) -> Result<Self> {
        let sets = program.layout().sets().iter().map(|set| set_layout(gpu, set));
        let info = PipelineLayoutInfo::new(program.layout(), &sets.collect::<Result<Vec<_>>>()?)?;
        let layout = unsafe { gpu.device.create_pipeline_layout(&info.create_info(), None)? };

        let mut stages = Vec::new();
        for stage in program.stages() {
            let module = unsafe { gpu.device.create_shader_module(&stage.module_info()?, None)? };
            stages.push(StageInfo::from_linked(stage, module));
        }
        let bind_point = program.bind_point()?;
        let pipeline = gpu.pipeline(
            bind_point,
            &Vec::from_iter(stages.iter().map(StageInfo::create_info)),
            layout,
        )?;

        let mut push_constants = vec![0; program.layout().push_size()];
        for pointer in program.pointers() {
            let table =
                tables.get(pointer.path().trim_start_matches("pc.")).ok_or("no such table")?;
            pointer.address().write(&mut push_constants, table.address)?;
        }
        Ok(Self { program: program.clone(), push_constants, bind_point, layout, pipeline })
    }

    pub fn bind(&self, gpu: &Gpu, commands: vk::CommandBuffer, set: vk::DescriptorSet) {
        let device = &gpu.device;
        unsafe {
            device.cmd_bind_pipeline(commands, self.bind_point, self.pipeline);
            device.cmd_bind_descriptor_sets(commands, self.bind_point, self.layout, 0, &[set], &[]);
            for segment in self.program.layout().push_segments() {
                let bytes = &self.push_constants[segment.bytes()];
                device.cmd_push_constants(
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

/// Allocates a set from a pool of its own, and fills it.
pub fn descriptor_set(
    gpu: &Gpu,
    shared: &SharedSet,
    writes: &DescriptorWrites,
) -> Result<vk::DescriptorSet> {
    if let Some(missing) = writes.unwritten().next() {
        return Err(format!("`{}` has no descriptor", missing.path()).into());
    }
    let layouts = std::slice::from_ref(shared.layout());
    unsafe {
        let pool =
            gpu.device.create_descriptor_pool(&PoolInfo::new(layouts, 1)?.create_info(), None)?;
        let info = AllocateInfo::new(pool, layouts, &[set_layout(gpu, shared.layout())?])?;
        let set = gpu.device.allocate_descriptor_sets(&info.allocate_info())?[0];
        gpu.device.update_descriptor_sets(WriteInfo::new(writes, shared.set(), set)?.writes(), &[]);
        Ok(set)
    }
}

/// Equal layouts are interchangeable, so a larger renderer would keep these in a map.
fn set_layout(gpu: &Gpu, set: &SetLayout) -> Result<vk::DescriptorSetLayout> {
    Ok(unsafe {
        gpu.device.create_descriptor_set_layout(&SetLayoutInfo::new(set).create_info(), None)?
    })
}
