//! Sets every value by its name in a `Program`, runs the shader, and checks what comes back.

use std::collections::BTreeMap;

use ash::vk;
use spirv_lens::program::{Place, Resource};
use spirv_lens::reflect::Value;
use spirv_lens::{DescriptorType, Module, PipelineLayout, Program, Specialization};

use crate::gpu::Gpu;
use crate::pipelines::Pipeline;
use crate::support::fixture;
use crate::work::Buffer;

/// A compute pipeline with a buffer for each of its blocks, and a sampler wherever one is needed.
struct Job {
    gpu: Gpu,
    program: Program,
    pipeline: Pipeline,
    sets: Vec<vk::DescriptorSet>,
    buffers: BTreeMap<(u32, u32), Buffer>,
    push: [u8; 128],
    images: Vec<vk::Image>,
}

impl Job {
    /// Each runtime array gets this many elements.
    fn new(module: &Module<'_>, elements: u64) -> Self {
        let (gpu, main) = (Gpu::new(), module.entry_point("main").unwrap());
        let program = PipelineLayout::builder([main]).link().unwrap();
        // What a game would ship.
        #[cfg(feature = "serde")]
        let program: Program =
            postcard::from_bytes(&postcard::to_allocvec(&program).unwrap()).unwrap();
        let pipeline = gpu.pipeline(&[main], program.layout()).unwrap();
        let sets = gpu.descriptor_sets(program.layout(), &pipeline);
        let mut job = Self {
            gpu,
            program,
            pipeline,
            sets,
            buffers: BTreeMap::new(),
            push: [0xff; 128],
            images: Vec::new(),
        };
        for resource in job.program.clone().resources() {
            if let Some(block) = resource.block() {
                let buffer = job
                    .gpu
                    .buffer(block.size_with(elements).ok().or(resource.buffer_size()).unwrap());
                let info = [vk::DescriptorBufferInfo::default()
                    .buffer(buffer.handle)
                    .range(vk::WHOLE_SIZE)];
                job.bind(&resource, vk::WriteDescriptorSet::default().buffer_info(&info));
                job.buffers.insert((resource.set(), resource.binding()), buffer);
            } else if resource.descriptor_type() == DescriptorType::Sampler {
                let sampler =
                    unsafe { job.gpu.device.create_sampler(&Default::default(), None) }.unwrap();
                job.bind(
                    &resource,
                    vk::WriteDescriptorSet::default()
                        .image_info(&[vk::DescriptorImageInfo::default().sampler(sampler)]),
                );
            }
        }
        job
    }

    fn bind(&self, resource: &Resource, write: vk::WriteDescriptorSet<'_>) {
        let write =
            write.dst_set(self.sets[resource.set() as usize]).dst_binding(resource.binding());
        let write = write
            .dst_array_element(resource.element())
            .descriptor_type(resource.descriptor_type().into());
        unsafe { self.gpu.device.update_descriptor_sets(&[write], &[]) };
    }

    fn set(&mut self, path: &str, value: impl Value) {
        let parameter = self.program.parameter(path).unwrap();
        let bytes = match parameter.place() {
            Place::Buffer { set, binding, .. } => {
                &mut *self.buffers.get_mut(&(set, binding)).unwrap().bytes
            }
            _ => &mut self.push,
        };
        parameter.write(bytes, value).unwrap();
    }

    /// Binds an image of one texel.
    fn set_image(&mut self, path: &str, texel: f32) {
        let (device, format) = (&self.gpu.device, vk::Format::R32_SFLOAT);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: 1, height: 1, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::LINEAR)
            .usage(vk::ImageUsageFlags::SAMPLED)
            .initial_layout(vk::ImageLayout::PREINITIALIZED);
        let view = unsafe {
            let image = device.create_image(&info, None).unwrap();
            let memory = self.gpu.memory(device.get_image_memory_requirements(image));
            device.bind_image_memory(image, memory, 0).unwrap();
            device.map_memory(memory, 0, 4, Default::default()).unwrap().cast::<f32>().write(texel);
            self.images.push(image);
            let view = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D);
            device
                .create_image_view(&view.format(format).subresource_range(WHOLE_IMAGE), None)
                .unwrap()
        };
        let info = [vk::DescriptorImageInfo::default()
            .image_view(view)
            .image_layout(vk::ImageLayout::GENERAL)];
        self.bind(
            &self.program.resource(path).unwrap(),
            vk::WriteDescriptorSet::default().image_info(&info),
        );
    }

    fn run(&self) {
        let to_general = |&image| {
            let barrier =
                vk::ImageMemoryBarrier::default().image(image).subresource_range(WHOLE_IMAGE);
            barrier
                .old_layout(vk::ImageLayout::PREINITIALIZED)
                .new_layout(vk::ImageLayout::GENERAL)
                .dst_access_mask(vk::AccessFlags::SHADER_READ)
        };
        let bound = (self.program.layout(), &self.sets[..], &self.push[..]);
        self.gpu.run((vk::PipelineBindPoint::COMPUTE, &self.pipeline), bound, |commands| {
            self.gpu.barrier(commands, &Vec::from_iter(self.images.iter().map(to_general)));
            unsafe { self.gpu.device.cmd_dispatch(commands, 1, 1, 1) };
        });
    }

    fn get<T: spirv_lens::reflect::OwnedValue>(&self, path: &str) -> T {
        let parameter = self.program.parameter(path).unwrap();
        let buffer = parameter.resource().unwrap();
        parameter.read(self.buffers[&(buffer.set(), buffer.binding())].bytes).unwrap()
    }
}

const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// `value[i][j]` is `base + 10 i + j`.
fn counting<const I: usize, const J: usize>(base: f32) -> [[f32; J]; I] {
    std::array::from_fn(|i| std::array::from_fn(|j| base + (10 * i + j) as f32))
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_slang_material_is_set_by_name() {
    let mut job = Job::new(&fixture("compiler-habits/slang-material.slang"), 12);
    job.set("material.baseColor", [0.1_f32, 0.2, 0.3, 0.4]);
    job.set("material.twoSided", true);
    job.set("material.mode", -7);
    job.set("material.warp", counting::<3, 3>(100.));
    job.set("material.boneByRows", counting::<3, 4>(200.));
    job.set("material.boneByColumns", counting::<3, 4>(300.));
    job.set("material.weights", [4_f32, 5., 6.]);
    job.set("material.cascades", [counting::<4, 4>(400.), counting(500.)]);
    for (layer, base) in
        [("material.layers[0]", 10_f32), ("material.layers[1]", 20.), ("scene.sky", 30.)]
    {
        job.set(&format!("{layer}.tint"), [base; 3]);
        job.set(&format!("{layer}.rough"), base + 1.);
        job.set_image(&format!("{layer}.map"), base + 2.);
    }
    job.set("exposure", 2_f32);
    job.set("gain", 3_f32);
    job.set("pick", 1_u32);
    job.set("scene.time", 5_f32);
    job.set("scene.lights", [[7_f32, 0., 0., 0.]]);
    job.run();
    assert_eq!(
        job.get::<Vec<f32>>("result"),
        [0.2, 1., -7., 101., 213., 313., 6., 503., 21., 210., 22., 32. * 31.]
    );
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn glsl_blocks_are_set_by_name_in_every_layout() {
    let values = Specialization::new().set("TERMS", 3).set("BIAS", 0.5);
    let mut job = Job::new(&fixture("driver/layouts.comp").specialize(&values).unwrap(), 3);
    job.set("wide.turn", [[1_f32, 2., 3.], [4., 5., 6.]]);
    job.set("wide.terms", &[1_f32, 2., 4.][..]);
    for (block, element, base) in [("wide", 1, 10_f32), ("narrow", 2, 20.), ("tight", 2, 30.)] {
        job.set(&format!("{block}.items[{element}].weights"), [0., base * 100.]);
        job.set(&format!("{block}.items[1].place"), [base, base + 1., base + 2.]);
    }
    job.set("knobs.direction", [10_f32, 100.]);
    job.set("knobs.scale", 3_f32);
    job.run();
    assert_eq!(
        (job.get("results.turned"), job.get("results.sum")),
        ([410_f32, 520., 630.], 21.5_f32)
    );
    assert_eq!(
        (job.get("results.picks"), job.get("results.lengths")),
        ([1012_f32, 2021., 3031.], [3_u32, 3])
    );
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn matrices_have_the_source_s_indices_in_every_storage_form() {
    let mut job = Job::new(&fixture("driver/slang-matrices.slang"), 10);
    let pairs = |base| [counting::<2, 3>(0.), counting(base)];
    for (poses, base) in [("near", 100.), ("many[1]", 400.)] {
        job.set(&format!("{poses}.by_rows"), counting::<3, 4>(base));
        job.set(&format!("{poses}.by_columns"), counting::<3, 4>(base + 100.));
        job.set(&format!("{poses}.pairs"), pairs(base + 200.));
    }
    let (mut far, mut bare) = ([0xff; 2 * 144], [0xff; 2 * 48]);
    let second = |pointer| job.program.parameter(pointer).unwrap().pointee(1).unwrap();
    let member = |name| second("places.far").parameter(name).unwrap();
    member("by_rows").write(&mut far, counting::<3, 4>(700.)).unwrap();
    member("by_columns").write(&mut far, counting::<3, 4>(800.)).unwrap();
    member("pairs").write(&mut far, pairs(900.)).unwrap();
    second("places.bare").write(&mut bare, counting::<3, 4>(1000.)).unwrap();
    job.set("places.far", job.gpu.address_of(&far));
    job.set("places.bare", job.gpu.address_of(&bare));
    job.run();
    assert_eq!(
        job.get::<Vec<f32>>("results"),
        Vec::from_iter((1..=10).map(|at| 100. * at as f32 + 12.))
    );
}
