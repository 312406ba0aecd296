//! Writes descriptors by name in every way that Vulkan has, and reads the results back.

use ash::vk;
use spirv_lens::ash_0_38::{
    AllocateInfo, DeviceInfo, PipelineLayoutInfo, PoolInfo, SetLayoutInfo, StageInfo, TemplateInfo,
    WriteInfo,
};
use spirv_lens::pipeline::{Builder, Override};
use spirv_lens::program::{Descriptor, DescriptorWrites};
use spirv_lens::requirements::ApiVersion;
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{DescriptorType, PipelineLayout, Program};

use crate::gpu::Gpu;
use crate::objects::Texel;
use crate::pipelines::Pipeline;
use crate::support::fixture;
use crate::work::Buffer;

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const PLAIN: Override = Override::new();

/// A compute pipeline, on a device that has just what it needs.
struct Job {
    gpu: Gpu,
    program: Program,
    pipeline: Pipeline,
}

impl Job {
    fn new(shader: &str, configure: impl for<'m> Fn(Builder<'m>) -> Builder<'m>) -> Self {
        let module = fixture(shader);
        let stages = Vec::from_iter(module.entry_points());
        let program = configure(PipelineLayout::builder(stages.iter().copied())).link().unwrap();
        let bare = Gpu::bare(ApiVersion::V1_3);
        let enabled = bare.support(ApiVersion::V1_3).enable(program.requirements()).unwrap();
        let gpu =
            bare.with_device(DeviceInfo::new(&enabled).unwrap().create_info().unwrap()).unwrap();
        let pipeline = gpu.pipeline(&stages, program.layout()).unwrap();
        Self { gpu, program, pipeline }
    }

    fn allocate(&self, variable_count: Option<u32>) -> vk::DescriptorSet {
        let (device, sets) = (&self.gpu.device, self.program.layout().sets());
        // A clone must point into its own arrays.
        let info = PoolInfo::new(sets, 1).unwrap().clone();
        let pool = unsafe { device.create_descriptor_pool(&info.create_info(), None) }.unwrap();
        let info =
            AllocateInfo::with_counts(pool, sets, &self.pipeline.set_layouts, &[variable_count]);
        unsafe { device.allocate_descriptor_sets(&info.unwrap().allocate_info()) }.unwrap()[0]
    }

    fn updated(&self, writes: &DescriptorWrites, variable_count: Option<u32>) -> vk::DescriptorSet {
        let set = self.allocate(variable_count);
        unsafe {
            self.gpu
                .device
                .update_descriptor_sets(WriteInfo::new(writes, 0, set).unwrap().writes(), &[])
        };
        set
    }

    fn template(&self, writes: &DescriptorWrites) -> (vk::DescriptorUpdateTemplate, Vec<u64>) {
        let template = writes.template(0).unwrap();
        let info = TemplateInfo::new(
            &template,
            self.pipeline.set_layouts[0],
            COMPUTE,
            self.pipeline.layout,
        );
        let created =
            unsafe { self.gpu.device.create_descriptor_update_template(&info.create_info(), None) };
        (created.unwrap(), template.data(writes).unwrap())
    }

    fn bind(&self, commands: vk::CommandBuffer, set: vk::DescriptorSet, offsets: &[u32]) {
        unsafe {
            self.gpu.device.cmd_bind_descriptor_sets(
                commands,
                COMPUTE,
                self.pipeline.layout,
                0,
                &[set],
                offsets,
            )
        };
    }

    fn dispatch(&self, bind: impl FnOnce(vk::CommandBuffer)) {
        self.gpu.submit(|commands| unsafe {
            self.gpu.device.cmd_bind_pipeline(commands, COMPUTE, self.pipeline.handle);
            bind(commands);
            self.gpu.device.cmd_dispatch(commands, 1, 1, 1);
        });
    }

    /// An image in the layout that its resource wants.
    fn image(&self, resource: &spirv_lens::program::Resource, value: [f32; 4]) -> Texel {
        let texel = self.gpu.texel(value);
        let transition = texel.transition(resource.barrier_scope().image_layout().unwrap());
        self.gpu.submit(|commands| self.gpu.barrier(commands, &[transition]));
        texel
    }

    fn word(&self, value: u32) -> Buffer {
        self.gpu.buffer_with(&value.to_le_bytes())
    }

    /// Descriptors that make digits.comp compute 54321, and the buffer that gets it.
    fn digits(&self) -> (DescriptorWrites, Buffer) {
        let (mut writes, result) = (self.program.descriptor_writes(), self.word(0));
        let ones = match self.program.resource("ones").unwrap().descriptor_type() {
            DescriptorType::InlineUniformBlock => Descriptor::InlineData(vec![1, 0, 0, 0]),
            _ => self.word(1).whole().into(),
        };
        let picture = self.image(&self.program.resource("picture").unwrap(), [5.0; 4]);
        for (path, descriptor) in [
            ("ones", ones),
            ("pair[0]", self.word(2).whole().into()),
            ("pair[1]", self.word(3).whole().into()),
            ("texels", self.gpu.texel_view(4.0).into()),
            ("picture", (picture.view, self.gpu.sampler()).into()),
            ("result", result.whole().into()),
        ] {
            writes.write(path, descriptor).unwrap();
        }
        assert_eq!(writes.unwritten().count(), 0);
        (writes, result)
    }
}

const DIGITS: &str = "driver/digits.comp";
const EXPECTED: [u8; 4] = 54321_u32.to_le_bytes();

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn plain_writes_and_templates() {
    for ones in [PLAIN, PLAIN.inline_uniform_block()] {
        let job = Job::new(DIGITS, |it| it.binding("ones", ones));
        let (writes, result) = job.digits();
        let set = job.updated(&writes, None);
        job.dispatch(|commands| job.bind(commands, set, &[]));
        assert_eq!(result.bytes, EXPECTED);

        let (writes, result) = job.digits();
        let (set, (template, data)) = (job.allocate(None), job.template(&writes));
        unsafe {
            job.gpu.device.update_descriptor_set_with_template(set, template, data.as_ptr().cast())
        };
        job.dispatch(|commands| job.bind(commands, set, &[]));
        assert_eq!(result.bytes, EXPECTED);
    }
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn push_descriptors() {
    let job = Job::new(DIGITS, |it| it.push_descriptor_set(0));
    let (pusher, layout) = (
        ash::khr::push_descriptor::Device::new(&job.gpu.instance, &job.gpu.device),
        job.pipeline.layout,
    );
    let (writes, result) = job.digits();
    let info = WriteInfo::new(&writes, 0, vk::DescriptorSet::null()).unwrap();
    job.dispatch(|commands| unsafe {
        pusher.cmd_push_descriptor_set(commands, COMPUTE, layout, 0, info.writes())
    });
    assert_eq!(result.bytes, EXPECTED);

    let (writes, result) = job.digits();
    let (template, data) = job.template(&writes);
    job.dispatch(|commands| unsafe {
        pusher.cmd_push_descriptor_set_with_template(
            commands,
            template,
            layout,
            0,
            data.as_ptr().cast(),
        );
    });
    assert_eq!(result.bytes, EXPECTED);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn dynamic_offsets() {
    let job =
        Job::new(DIGITS, |it| it.binding("pair", PLAIN.dynamic()).binding("ones", PLAIN.dynamic()));
    let (mut writes, result) = job.digits();
    // The digit n lies at byte 256 n.
    let table =
        job.gpu.buffer_with(bytemuck::cast_slice(&Vec::from_iter((0..640_u32).map(|at| at / 64))));
    let wanted = [("pair[1]", 9), ("ones", 7), ("pair[0]", 8)].map(|(path, digit)| {
        writes.write(path, table.whole().range(4)).unwrap();
        let resource = job.program.resource(path).unwrap();
        ((resource.binding(), resource.element()), 256 * digit)
    });
    let offset_of = |at| wanted.iter().find(|it| it.0 == at).unwrap().1;
    let offsets =
        job.program.layout().dynamic_offsets().map(|it| offset_of((it.binding(), it.element())));
    let set = job.updated(&writes, None);
    job.dispatch(|commands| job.bind(commands, set, &Vec::from_iter(offsets)));
    assert_eq!(result.bytes, 54987_u32.to_le_bytes());
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_variable_count() {
    let job = Job::new("driver/bindless.comp", |it| {
        it.runtime_array_count(16).runtime_array_flags(BindingFlags::VARIABLE_DESCRIPTOR_COUNT)
    });
    let (mut writes, cells) =
        (job.program.descriptor_writes(), [10, 11, 12].map(|it| job.word(it)));
    writes
        .write_elements(&job.program.resource("cells").unwrap(), 0, cells.iter().map(Buffer::whole))
        .unwrap();
    let set = job.updated(&writes, Some(3));
    job.dispatch(|commands| job.bind(commands, set, &[]));
    assert_eq!(cells[0].bytes, 12_u32.to_le_bytes());

    // The count has reached the driver if a set of two has no room for the third.
    job.updated(&writes, Some(2));
    assert!(job.gpu.take_messages().iter().any(|it| it.id.ends_with("00321")));
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_mutable_binding() {
    let job = Job::new("compiler-habits/slang-bindless-handles.slang", |it| {
        it.mutable_descriptors()
            .runtime_array_count(4)
            .runtime_array_flags(BindingFlags::PARTIALLY_BOUND)
    });
    let (mut writes, heap) =
        (job.program.descriptor_writes(), job.program.resource_at(0, 2).unwrap());
    let mut image = |ty, element, value| {
        let typed = heap.with_type(ty).unwrap();
        let texel = job.image(&typed, value);
        writes.write_elements(&typed, element, [texel.view]).unwrap();
        texel
    };
    image(DescriptorType::SampledImage, 3, [1.0, 2.0, 3.0, 4.0]);
    let target = image(DescriptorType::StorageImage, 0, [0.0; 4]);
    let gains = job.gpu.buffer_with(bytemuck::bytes_of(&[10_f32; 8]));
    writes.write_elements(&heap, 2, [gains.whole()]).unwrap();
    writes.write("@0.0[1]", job.gpu.sampler()).unwrap();

    let mut push = [0; 32];
    for (name, element) in [("source", 3_u32), ("how", 1), ("target", 0), ("gains", 2)] {
        job.program
            .parameter(&format!("job.{name}"))
            .unwrap()
            .write(&mut push, [element, 0])
            .unwrap();
    }
    let set = job.updated(&writes, None);
    job.dispatch(|commands| unsafe {
        job.bind(commands, set, &[]);
        job.gpu.device.cmd_push_constants(
            commands,
            job.pipeline.layout,
            vk::ShaderStageFlags::COMPUTE,
            0,
            &push,
        );
    });
    assert_eq!(target.value(), [10.0, 20.0, 30.0, 40.0]);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn one_ray() {
    let (gpu, module) = (Gpu::new(), fixture("compiler-habits/slang-ray-library.slang"));
    let stages = Vec::from_iter(module.entry_points());
    let program = PipelineLayout::builder(stages.iter().copied()).link().unwrap();
    let pipeline = gpu.pipeline(&stages, program.layout()).unwrap();
    let job = Job { gpu, program, pipeline };
    let Job { gpu, program, pipeline } = &job;

    let film = job.image(&program.resource("film").unwrap(), [0.0; 4]);
    let mut writes = program.descriptor_writes();
    writes.write("world", gpu.scene([[0., 0., 1.], [1., 0., 1.], [0., 1., 1.]])).unwrap();
    writes
        .write("paints", gpu.buffer_with(bytemuck::bytes_of(&[4_f32, 8., 12., 0.])).whole())
        .unwrap();
    let set = job.updated(writes.write("film", film.view).unwrap(), None);

    // A table for each stage: its handle, and then its record.
    let rays = ash::khr::ray_tracing_pipeline::Device::new(&gpu.instance, &gpu.device);
    let mut limits = vk::PhysicalDeviceRayTracingPipelinePropertiesKHR::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };
    let [start, struck, lost] = [0, 1, 2].map(|group| {
        let mut record = vec![0; program.stages()[group].shader_record_size().unwrap() as usize];
        if !record.is_empty() {
            program.parameter("jitter").unwrap().write(&mut record, [0.25_f32, 0.5]).unwrap();
        }
        let size = limits.shader_group_handle_size as usize;
        let handle = unsafe {
            rays.get_ray_tracing_shader_group_handles(pipeline.handle, group as u32, 1, size)
        };
        let mut bytes = [handle.unwrap(), record].concat();
        bytes
            .resize(bytes.len().next_multiple_of(limits.shader_group_handle_alignment as usize), 0);
        let size = bytes.len() as u64;
        vk::StridedDeviceAddressRegionKHR {
            device_address: gpu.addressed(&bytes).1,
            stride: size,
            size,
        }
    });
    let point = vk::PipelineBindPoint::RAY_TRACING_KHR;
    gpu.run((point, pipeline), (program.layout(), &[set], &[]), |commands| unsafe {
        rays.cmd_trace_rays(commands, &start, &lost, &struck, &Default::default(), 1, 1, 1);
    });
    // The ray starts at x = 0.25, which is the first barycentric coordinate of the hit.
    assert_eq!(film.value(), [1.0, 2.0, 3.0, 1.0]);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_block_beyond_the_devices_range_is_unmet_as_its_write_is_refused() {
    let gpu = Gpu::new();
    let module = fixture("rules/uniform-block-of-128-kib.vert");
    let stages = Vec::from_iter(module.entry_points());
    let program = PipelineLayout::builder(stages.iter().copied()).link().unwrap();
    let support = gpu.support(ApiVersion::V1_3);
    let unmet = Vec::from_iter(support.unmet(program.requirements()).map(|it| it.need().rule()));
    assert_eq!(unmet, [Some(332)]);

    let pipeline = gpu.pipeline(&stages, program.layout()).unwrap();
    let job = Job { gpu, program, pipeline };
    let mut writes = job.program.descriptor_writes();
    writes.write("@0.0", job.gpu.buffer(131_072).whole()).unwrap();
    job.updated(&writes, None);
    assert!(job.gpu.take_messages().iter().any(|it| it.id.ends_with("00332")));
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_pushed_immutable_sampler() {
    const SHADER: &str = "rules/pushed-immutable-sampler.comp";
    let mut job = Job::new(SHADER, |it| {
        it.push_descriptor_set(0).binding("nearest", PLAIN.immutable_samplers(1))
    });
    // The job's own pipeline has no sampler attached, so it is made again with one.
    let device = job.gpu.device.clone();
    let set_info = SetLayoutInfo::new(&job.program.layout().sets()[0]);
    let set_info = set_info.immutable_samplers(1, &[job.gpu.sampler()]).unwrap();
    let module = fixture(SHADER);
    job.pipeline = unsafe {
        let set_layouts =
            vec![device.create_descriptor_set_layout(&set_info.create_info(), None).unwrap()];
        let info = PipelineLayoutInfo::new(job.program.layout(), &set_layouts).unwrap();
        let layout = device.create_pipeline_layout(&info.create_info(), None).unwrap();
        let code = vk::ShaderModuleCreateInfo::default().code(module.words());
        let code = device.create_shader_module(&code, None).unwrap();
        let stage = StageInfo::from_linked(&job.program.stages()[0], code);
        let info =
            vk::ComputePipelineCreateInfo::default().stage(stage.create_info()).layout(layout);
        let created = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
        Pipeline { set_layouts, layout, handle: created.unwrap()[0] }
    };

    let source = job.image(&job.program.resource("source").unwrap(), [1.0, 2.0, 3.0, 4.0]);
    let result = job.gpu.buffer_with(&[0; 16]);
    let mut writes = job.program.descriptor_writes();
    writes.write("source", source.view).unwrap().write("result", result.whole()).unwrap();
    assert_eq!(writes.unwritten().count(), 0);
    let info = WriteInfo::new(&writes, 0, vk::DescriptorSet::null()).unwrap();
    let pusher = ash::khr::push_descriptor::Device::new(&job.gpu.instance, &device);
    job.dispatch(|commands| unsafe {
        pusher.cmd_push_descriptor_set(commands, COMPUTE, job.pipeline.layout, 0, info.writes())
    });
    assert_eq!(result.bytes, bytemuck::bytes_of(&[1_f32, 2.0, 3.0, 4.0]));
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn the_layer_refuses_a_sampled_image_in_the_layout_for_local_reads() {
    let module = fixture("rules/pushed-immutable-sampler.comp");
    let stages = Vec::from_iter(module.entry_points());
    let program = PipelineLayout::builder(stages.iter().copied()).link().unwrap();
    let enabled = program.requirements().enable(ApiVersion::V1_3).unwrap();
    let mut info =
        DeviceInfo::new(&enabled).unwrap().extension(vk::KHR_DYNAMIC_RENDERING_LOCAL_READ_NAME);
    let gpu = Gpu::bare(ApiVersion::V1_3).with_device(info.create_info().unwrap()).unwrap();
    let pipeline = gpu.pipeline(&stages, program.layout()).unwrap();
    let job = Job { gpu, program, pipeline };
    let view = job.gpu.texel([0.0; 4]).view;
    let images = [vk::DescriptorImageInfo::default()
        .image_view(view)
        .image_layout(vk::ImageLayout::RENDERING_LOCAL_READ_KHR)];
    let write = vk::WriteDescriptorSet::default()
        .dst_set(job.allocate(None))
        .descriptor_type(vk::DescriptorType::SAMPLED_IMAGE)
        .image_info(&images);
    unsafe { job.gpu.device.update_descriptor_sets(&[write], &[]) };
    let messages = job.gpu.take_messages();
    assert!(messages.iter().any(|it| it.id.ends_with("04149")), "{messages:?}");
}
