//! Runs a compute shader on any Vulkan device. Every feature, layout, size and offset comes from
//! reflection.
//!
//! `cargo run --example headless --features ash-0-38`

use std::error::Error;

use ash::vk;
use spirv_lens::ash_0_38::{
    AllocateInfo, DeviceInfo, DeviceSupport, PipelineLayoutInfo, PoolInfo, SetLayoutInfo,
    StageInfo, WriteInfo,
};
use spirv_lens::requirements::ApiVersion;
use spirv_lens::{Module, PipelineLayout, Program, Specialization};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PARTICLES: u32 = 100;

fn main() -> Result<()> {
    let module = Module::from_bytes(include_bytes!("../fixtures/particles.comp.spv"))?;
    let module = module.specialize(&Specialization::new().set("DRAG", 0.5f32))?;
    let program = PipelineLayout::builder([module.entry_point("main")?]).link()?;

    let swarm = program.resource("swarm")?;
    let size = swarm.block().ok_or("`swarm` is not a buffer")?.size_with(PARTICLES.into())?;
    let mut particles = vec![0; size as usize];
    program.parameter("swarm.count")?.write(&mut particles, PARTICLES)?;
    for index in 0..PARTICLES {
        let mass = program.parameter(&format!("swarm.particles[{index}].mass"))?;
        mass.write(&mut particles, index as f32 + 1.0)?;
    }
    let mut push = [0; 128];
    program.parameter("tick.force")?.write(&mut push, [0.0_f32, -10.0, 0.0])?;
    program.parameter("tick.seconds")?.write(&mut push, 2.0_f32)?;

    // SAFETY: the calls follow Vulkan's rules. The process ends at once, which frees the objects.
    unsafe { simulate(module.words(), &program, &mut particles, &push)? };

    for index in [0, 1, PARTICLES - 1] {
        let height = program.parameter(&format!("swarm.particles[{index}].position[1]"))?;
        println!("particle {index} fell to {}", height.read::<f32>(&particles)?);
    }
    Ok(())
}

unsafe fn simulate(code: &[u32], program: &Program, data: &mut [u8], push: &[u8]) -> Result<()> {
    let (main, layout) = (&program.stages()[0], program.layout());
    unsafe {
        // The device, with just what the shader and its layout need.
        let needs = program.requirements();
        // The calls that ask a device for its features came with Vulkan 1.1.
        let version = needs.least_version().max(ApiVersion::V1_1);
        let loader = Box::leak(Box::new(ash::Entry::load()?));
        let application = vk::ApplicationInfo::default().api_version(version.as_raw());
        let instance = loader.create_instance(
            &vk::InstanceCreateInfo::default().application_info(&application),
            None,
        )?;
        let physical = *instance.enumerate_physical_devices()?.first().ok_or("no Vulkan device")?;
        let support = DeviceSupport::query(
            version,
            &instance.get_physical_device_properties(physical),
            &instance.enumerate_device_extension_properties(physical)?,
            |features| instance.get_physical_device_features2(physical, features),
            |properties| instance.get_physical_device_properties2(physical, properties),
        );
        let mut enabled = DeviceInfo::new(&support.enable(needs)?)?;
        let families = instance.get_physical_device_queue_family_properties(physical);
        let family = families
            .iter()
            .position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE))
            .ok_or("no compute queue")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let device = instance.create_device(
            physical,
            &enabled.create_info()?.queue_create_infos(&queues),
            None,
        )?;

        // The layouts, the pipeline and the descriptor sets.
        let mut set_layouts = Vec::new();
        for set in layout.sets() {
            set_layouts.push(
                device
                    .create_descriptor_set_layout(&SetLayoutInfo::new(set).create_info(), None)?,
            );
        }
        let pipeline_layout = device.create_pipeline_layout(
            &PipelineLayoutInfo::new(layout, &set_layouts)?.create_info(),
            None,
        )?;
        let shader =
            device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
        let stage = StageInfo::from_linked(main, shader);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage.create_info())
            .layout(pipeline_layout);
        let pipeline = device
            .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
            .map_err(|it| it.1)?[0];
        let pool =
            device.create_descriptor_pool(&PoolInfo::new(layout.sets(), 1)?.create_info(), None)?;
        let allocation = AllocateInfo::new(pool, layout.sets(), &set_layouts)?;
        let sets = device.allocate_descriptor_sets(&allocation.allocate_info())?;

        // The buffer.
        let info = vk::BufferCreateInfo::default()
            .size(data.len() as u64)
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let buffer = device.create_buffer(&info, None)?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let types = instance.get_physical_device_memory_properties(physical).memory_types;
        let mappable =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let fits = |&at: &u32| {
            needs.memory_type_bits >> at & 1 == 1
                && types[at as usize].property_flags.contains(mappable)
        };
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index((0..32).find(fits).ok_or("no mappable memory")?);
        let memory = device.allocate_memory(&info, None)?;
        device.bind_buffer_memory(buffer, memory, 0)?;
        let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
        mapped.copy_from(data.as_ptr(), data.len());
        let mut writes = program.descriptor_writes();
        writes.write(
            "swarm",
            vk::DescriptorBufferInfo::default().buffer(buffer).range(data.len() as u64),
        )?;
        for (number, &set) in (0..).zip(&sets) {
            device.update_descriptor_sets(WriteInfo::new(&writes, number, set)?.writes(), &[]);
        }

        // The work.
        let pool = device.create_command_pool(
            &vk::CommandPoolCreateInfo::default().queue_family_index(family),
            None,
        )?;
        let commands = device.allocate_command_buffers(
            &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
        )?[0];
        device.begin_command_buffer(commands, &Default::default())?;
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
        device.cmd_bind_descriptor_sets(
            commands,
            vk::PipelineBindPoint::COMPUTE,
            pipeline_layout,
            0,
            &sets,
            &[],
        );
        for segment in layout.push_segments() {
            device.cmd_push_constants(
                commands,
                pipeline_layout,
                segment.stages().into(),
                segment.offset(),
                &push[segment.bytes()],
            );
        }
        let [x, y, z] = main.workgroup_counts([PARTICLES, 1, 1]).ok_or("no workgroup size")?;
        device.cmd_dispatch(commands, x, y, z);
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (compute, host) =
            (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
        device.cmd_pipeline_barrier(
            commands,
            compute,
            host,
            Default::default(),
            &[to_host],
            &[],
            &[],
        );
        device.end_command_buffer(commands)?;
        let queue = device.get_device_queue(family, 0);
        device.queue_submit(
            queue,
            &[vk::SubmitInfo::default().command_buffers(&[commands])],
            vk::Fence::null(),
        )?;
        device.queue_wait_idle(queue)?;
        mapped.copy_to(data.as_mut_ptr(), data.len());
    }
    Ok(())
}
