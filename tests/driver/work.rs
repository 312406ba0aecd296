//! Buffers, descriptor sets and commands: the plumbing of the read-back tests.

use ash::vk;
use spirv_lens::ash_0_38::{AllocateInfo, PoolInfo};
use spirv_lens::{Binding, PipelineLayout};

use crate::gpu::Gpu;
use crate::pipelines::Pipeline;
pub use crate::vulkan::Buffer;
use crate::vulkan::MAPPABLE;

impl Gpu {
    pub fn memory(&self, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
        unsafe { self.device.allocate_memory(&self.allocation(needs, MAPPABLE).unwrap(), None) }
            .unwrap()
    }

    /// Filled with NaNs, so that a read from a wrong offset shows.
    pub fn buffer(&self, size: u64) -> Buffer {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::TRANSFER_DST;
        self.buffer_for(size, usage)
    }

    pub fn buffer_for(&self, size: u64, usage: vk::BufferUsageFlags) -> Buffer {
        self.filled_buffer(size, usage, 0xff).unwrap()
    }

    /// The device address of a copy of these bytes.
    pub fn address_of(&self, bytes: &[u8]) -> u64 {
        let buffer =
            self.buffer_for(bytes.len() as u64, vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        buffer.bytes.copy_from_slice(bytes);
        buffer.address
    }

    pub fn descriptor_sets(
        &self,
        layout: &PipelineLayout,
        pipeline: &Pipeline,
    ) -> Vec<vk::DescriptorSet> {
        let pool = unsafe {
            self.device.create_descriptor_pool(
                &PoolInfo::new(layout.sets(), 1).unwrap().create_info(),
                None,
            )
        };
        let info = AllocateInfo::new(pool.unwrap(), layout.sets(), &pipeline.set_layouts).unwrap();
        unsafe { self.device.allocate_descriptor_sets(&info.allocate_info()) }.unwrap()
    }

    /// A new buffer, written to the binding's descriptor.
    pub fn bound_buffer(
        &self,
        sets: &[vk::DescriptorSet],
        binding: Binding<'_>,
        size: u64,
    ) -> Buffer {
        let buffer = self.buffer(size);
        let whole = [vk::DescriptorBufferInfo::default().buffer(buffer.handle).range(size)];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(sets[binding.set() as usize])
            .dst_binding(binding.binding())
            .descriptor_type(binding.descriptor_type().unwrap().into())
            .buffer_info(&whole);
        unsafe { self.device.update_descriptor_sets(&[write], &[]) };
        buffer
    }

    /// Binds the pipeline, its sets and its push constants, records the rest, runs it and waits.
    pub fn run(
        &self,
        (point, pipeline): (vk::PipelineBindPoint, &Pipeline),
        (layout, sets, push): (&PipelineLayout, &[vk::DescriptorSet], &[u8]),
        record: impl FnOnce(vk::CommandBuffer),
    ) {
        let device = &self.device;
        self.submit(|commands| unsafe {
            device.cmd_bind_pipeline(commands, point, pipeline.handle);
            device.cmd_bind_descriptor_sets(commands, point, pipeline.layout, 0, sets, &[]);
            for segment in layout.push_segments() {
                device.cmd_push_constants(
                    commands,
                    pipeline.layout,
                    segment.stages().into(),
                    segment.offset(),
                    &push[segment.bytes()],
                );
            }
            record(commands);
        });
    }

    /// Records commands, runs them and waits. The layer must have said nothing so far.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let with_barrier = |commands| {
            record(commands);
            self.barrier(commands, &[]);
        };
        self.execute(with_barrier).unwrap();
        assert_eq!(format!("{:#?}", self.take_messages()), "[]");
    }

    /// Everything before, before everything after.
    pub fn barrier(&self, commands: vk::CommandBuffer, images: &[vk::ImageMemoryBarrier<'_>]) {
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        unsafe {
            self.device.cmd_pipeline_barrier(
                commands,
                all,
                all | vk::PipelineStageFlags::HOST,
                Default::default(),
                &[memory],
                &[],
                images,
            )
        };
    }
}
