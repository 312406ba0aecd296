//! Runs a compute shader through a descriptor heap: no set layout, pool or pipeline layout.
//!
//! ash 0.38 lacks `VK_EXT_descriptor_heap`, so this uses `vulkanalia` 0.35 with its feature
//! `libloading`, and needs a device with Vulkan 1.4 and that extension:
//!
//! ```sh
//! cargo run --manifest-path tests/backends/Cargo.toml --example heaps
//! ```

mod mapping;

use std::error::Error;

use spirv_lens::heap::{Heap, HeapLayout};
use spirv_lens::program::LinkedStage;
use spirv_lens::{Module, PipelineLayout};
use vulkanalia::loader::{LIBRARY, LibloadingLoader};
use vulkanalia::prelude::v1_2::*;
use vulkanalia::vk::ExtDescriptorHeapExtensionDeviceCommands;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let module = Module::from_bytes(include_bytes!("../../fixtures/particles.comp.spv"))?;
    let program = PipelineLayout::builder(module.entry_points()).link()?;
    let stage = &program.stages()[0];
    let gpu = Gpu::new()?;

    // This stands for the pipeline layout. Each stage takes its mappings.
    let heaps = HeapLayout::builder(&program, mapping::properties_of(&gpu.limits)?).build()?;
    let pipeline = gpu.compute_pipeline(module.words(), stage, &heaps)?;

    let swarm = program.resource("swarm")?;
    let size = swarm.block().ok_or("`swarm` is not a buffer")?.size_with(1)?;
    let particles = gpu.buffer(size, vk::BufferUsageFlags::STORAGE_BUFFER)?;
    program.parameter("swarm.count")?.write(particles.bytes, 1_u32)?;
    program.parameter("swarm.particles[0].mass")?.write(particles.bytes, 2.0_f32)?;

    // The heap starts with the driver's reserved range, and the table of set 0 follows.
    let table = heaps.table(swarm.set(), Heap::Resource).ok_or("the set has no resources")?;
    let reserved = gpu.limits.min_resource_heap_reserved_range;
    let table_offset = reserved.next_multiple_of(table.alignment());
    let heap =
        gpu.buffer(table_offset + table.size(), vk::BufferUsageFlags::DESCRIPTOR_HEAP_EXT)?;

    // A descriptor is written straight into the heap's memory.
    let place = heaps.place(&swarm, Heap::Resource)?;
    let descriptor = vk::ResourceDescriptorInfoEXT::builder()
        .type_(vk::DescriptorType::from_raw(place.descriptor_type().as_raw()))
        .data(vk::ResourceDescriptorDataEXT { address_range: &particles.range });
    let start = (table_offset + place.offset()) as usize;
    let target = &mut heap.bytes[start..][..place.stride() as usize];
    let target = vk::HostAddressRangeEXT::builder().address(target);
    unsafe { gpu.device.write_resource_descriptors_ext(&[descriptor], &[target])? };

    // The push data has the push constants, and after them where the table is.
    let mut push = vec![0; heaps.push_size() as usize];
    program.parameter("tick.force")?.write(&mut push, [0.0_f32, -10.0, 0.0])?;
    program.parameter("tick.seconds")?.write(&mut push, 2.0_f32)?;
    table.write_index(&mut push, table_offset)?;

    gpu.run(|device, commands| unsafe {
        let bind =
            vk::BindHeapInfoEXT::builder().heap_range(heap.range).reserved_range_size(reserved);
        device.cmd_bind_resource_heap_ext(commands, &bind);
        let data = vk::HostAddressRangeConstEXT::builder().address(&push);
        device.cmd_push_data_ext(commands, &vk::PushDataInfoEXT::builder().data(data));
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
        device.cmd_dispatch(commands, 1, 1, 1);
    })?;

    let height: f32 = program.parameter("swarm.particles[0].position[1]")?.read(particles.bytes)?;
    println!("the particle fell to {height}");
    Ok(())
}

/// The first device. To keep this short, its objects live until the process ends.
struct Gpu {
    _loader: Entry,
    device: Device,
    memory: vk::PhysicalDeviceMemoryProperties,
    limits: vk::PhysicalDeviceDescriptorHeapPropertiesEXT,
}

/// A buffer that stays mapped.
struct Buffer {
    range: vk::DeviceAddressRangeEXT,
    bytes: &'static mut [u8],
}

impl Gpu {
    fn new() -> Result<Self> {
        unsafe {
            let loader =
                Entry::new(LibloadingLoader::new(LIBRARY)?).map_err(|it| it.to_string())?;
            let application = vk::ApplicationInfo::builder().api_version(vk::make_version(1, 4, 0));
            let info = vk::InstanceCreateInfo::builder().application_info(&application);
            let instance = loader.create_instance(&info, None)?;
            let physical = *instance.enumerate_physical_devices()?.first().ok_or("no device")?;

            let mut limits = vk::PhysicalDeviceDescriptorHeapPropertiesEXT::default();
            let mut properties = vk::PhysicalDeviceProperties2::builder().push_next(&mut limits);
            instance.get_physical_device_properties2(physical, &mut properties);
            let memory = instance.get_physical_device_memory_properties(physical);

            // These are what `HeapLayout::requirements` lists for this shader.
            let extensions = [c"VK_EXT_descriptor_heap".as_ptr()];
            let mut heaps =
                vk::PhysicalDeviceDescriptorHeapFeaturesEXT::builder().descriptor_heap(true);
            let mut core =
                vk::PhysicalDeviceVulkan12Features::builder().buffer_device_address(true);
            let queues = [vk::DeviceQueueCreateInfo::builder().queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::builder()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut heaps)
                .push_next(&mut core);
            let device = instance.create_device(physical, &info, None)?;
            Ok(Self { _loader: loader, device, memory, limits })
        }
    }

    fn compute_pipeline(
        &self,
        code: &[u32],
        stage: &LinkedStage,
        heaps: &HeapLayout,
    ) -> Result<vk::Pipeline> {
        let info = vk::ShaderModuleCreateInfo::builder().code(code).code_size(size_of_val(code));
        let module = unsafe { self.device.create_shader_module(&info, None)? };

        let mappings: Vec<_> =
            heaps.mappings().iter().map(|&it| mapping::to_vulkan(it, None)).collect();
        let mut mappings =
            vk::ShaderDescriptorSetAndBindingMappingInfoEXT::builder().mappings(&mappings);
        let stage = vk::PipelineShaderStageCreateInfo::builder()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(stage.name().to_bytes_with_nul())
            .push_next(&mut mappings);
        let mut flags = vk::PipelineCreateFlags2CreateInfo::builder()
            .flags(vk::PipelineCreateFlags2::DESCRIPTOR_HEAP_EXT);
        let info = vk::ComputePipelineCreateInfo::builder().stage(stage).push_next(&mut flags);
        let (pipelines, _) = unsafe {
            self.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)?
        };
        Ok(pipelines[0])
    }

    /// A zeroed buffer, at an address that suits a heap too.
    fn buffer(&self, size: u64, usage: vk::BufferUsageFlags) -> Result<Buffer> {
        let device = &self.device;
        let alignment = self.limits.resource_heap_alignment.max(256);
        let info = vk::BufferCreateInfo::builder()
            .size(size + alignment)
            .usage(usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        unsafe {
            let buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let mut flags = vk::MemoryAllocateFlagsInfo::builder()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let allocation = vk::MemoryAllocateInfo::builder()
                .allocation_size(needs.size)
                .memory_type_index(self.mappable_type(needs.memory_type_bits)?)
                .push_next(&mut flags);
            let memory = device.allocate_memory(&allocation, None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;

            let start = device
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::builder().buffer(buffer));
            let address = start.next_multiple_of(alignment);
            let mapped =
                device.map_memory(memory, address - start, size, vk::MemoryMapFlags::empty())?;
            mapped.cast::<u8>().write_bytes(0, size as usize);
            let bytes = std::slice::from_raw_parts_mut(mapped.cast(), size as usize);
            Ok(Buffer { range: vk::DeviceAddressRangeEXT { address, size }, bytes })
        }
    }

    fn mappable_type(&self, allowed: u32) -> Result<u32> {
        let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let found = (0..self.memory.memory_type_count).find(|&index| {
            let flags = self.memory.memory_types[index as usize].property_flags;
            allowed & (1 << index) != 0 && flags.contains(wanted)
        });
        Ok(found.ok_or("no memory can be mapped")?)
    }

    /// Records and submits commands, and waits until the host can read what shaders wrote.
    fn run(&self, record: impl FnOnce(&Device, vk::CommandBuffer)) -> Result<()> {
        let device = &self.device;
        unsafe {
            let pool = device.create_command_pool(&vk::CommandPoolCreateInfo::default(), None)?;
            let info =
                vk::CommandBufferAllocateInfo::builder().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default())?;
            record(device, commands[0]);
            let to_host = vk::MemoryBarrier::builder()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ);
            device.cmd_pipeline_barrier(
                commands[0],
                vk::PipelineStageFlags::COMPUTE_SHADER,
                vk::PipelineStageFlags::HOST,
                vk::DependencyFlags::empty(),
                &[to_host],
                &[] as &[vk::BufferMemoryBarrier],
                &[] as &[vk::ImageMemoryBarrier],
            );
            device.end_command_buffer(commands[0])?;
            let submit = vk::SubmitInfo::builder().command_buffers(&commands);
            device.queue_submit(device.get_device_queue(0, 0), &[submit], vk::Fence::null())?;
            device.device_wait_idle()?;
        }
        Ok(())
    }
}
