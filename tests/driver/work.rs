//! Buffers, descriptor sets and commands: the plumbing of the read-back tests.

use ash::vk;
use spirv_lens::ash_0_38::{AllocateInfo, PoolInfo};
use spirv_lens::{Binding, PipelineLayout};

use crate::gpu::Gpu;
use crate::pipelines::Pipeline;

pub struct Buffer {
    pub handle: vk::Buffer,
    /// Mapped for as long as the process lives.
    pub bytes: &'static mut [u8],
}

impl Buffer {
    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo::default().buffer(self.handle).range(self.bytes.len() as u64)
    }
}

impl Gpu {
    pub fn memory(&self, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
        unsafe { self.device.allocate_memory(&self.allocation(needs), None) }.unwrap()
    }

    pub fn allocation(&self, needs: vk::MemoryRequirements) -> vk::MemoryAllocateInfo<'static> {
        let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let types = unsafe { self.instance.get_physical_device_memory_properties(self.physical) }
            .memory_types;
        let fits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 == 1
                && types[index as usize].property_flags.contains(wanted)
        };
        vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index((0..32).find(fits).unwrap())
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
        let mut addressed =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        unsafe {
            let handle = self
                .device
                .create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)
                .unwrap();
            let mut info = self.allocation(self.device.get_buffer_memory_requirements(handle));
            if usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS) {
                info = info.push_next(&mut addressed);
            }
            let memory = self.device.allocate_memory(&info, None).unwrap();
            self.device.bind_buffer_memory(handle, memory, 0).unwrap();
            let mapped =
                self.device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty()).unwrap();
            mapped.cast::<u8>().write_bytes(0xff, size as usize);
            Buffer { handle, bytes: std::slice::from_raw_parts_mut(mapped.cast(), size as usize) }
        }
    }

    /// The device address of a copy of these bytes.
    pub fn address_of(&self, bytes: &[u8]) -> u64 {
        let (device, size) = (&self.device, bytes.len() as u64);
        let usage = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        unsafe {
            let buffer = device
                .create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)
                .unwrap();
            let allocation = self.allocation(device.get_buffer_memory_requirements(buffer));
            let memory = device.allocate_memory(&allocation.push_next(&mut flags), None).unwrap();
            device.bind_buffer_memory(buffer, memory, 0).unwrap();
            let mapped = device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty()).unwrap();
            mapped.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
            device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer))
        }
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
        let device = &self.device;
        unsafe {
            let pool = device.create_command_pool(&Default::default(), None).unwrap();
            let allocation =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&allocation).unwrap()[0];
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            record(commands);
            self.barrier(commands, &[]);
            device.end_command_buffer(commands).unwrap();
            let queue = device.get_device_queue(0, 0);
            device
                .queue_submit(
                    queue,
                    &[vk::SubmitInfo::default().command_buffers(&[commands])],
                    vk::Fence::null(),
                )
                .unwrap();
            device.queue_wait_idle(queue).unwrap();
        }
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
