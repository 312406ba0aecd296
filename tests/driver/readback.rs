//! Fills memory only through member paths, runs the shaders, and checks what comes back.

use ash::vk;
use spirv_lens::{Block, PipelineLayout, Specialization};

use crate::gpu::Gpu;
use crate::pipelines::SIDE;
use crate::support::fixture;

/// Writes floats to scalars, or to the components of vectors.
fn fill(bytes: &mut [u8], block: Block<'_>, values: &[(&str, &[f32])]) {
    for (path, components) in values {
        let field = block.field(path).unwrap();
        for (index, value) in (0..).zip(*components) {
            bytes[field.element(index).unwrap_or(field).bytes().unwrap()]
                .copy_from_slice(&value.to_le_bytes());
        }
    }
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_compute_shader_reads_every_layout() {
    let values = Specialization::new().set("TERMS", 5u32).set("NEGATE", true).set(2, 0.5f32);
    let module = fixture("driver/layouts.comp").specialize(&values).unwrap();
    let (gpu, main) = (Gpu::new(), module.entry_point("main").unwrap());
    let layout = PipelineLayout::builder([main]).build().unwrap();
    let pipeline = gpu.pipeline(&[main], &layout).unwrap();
    let sets = gpu.descriptor_sets(&layout, &pipeline);
    let filled = |name: &str, elements: Option<u64>, values: &[(&str, &[f32])]| {
        let binding = module.binding(name).unwrap();
        let block = binding.block().unwrap();
        let buffer = gpu.bound_buffer(
            &sets,
            binding,
            elements.map_or(block.size(), |count| block.size_with(count).ok()).unwrap(),
        );
        fill(buffer.bytes, block, values);
        (buffer, block)
    };
    let terms: [(&str, &[f32]); 5] = [
        ("terms[0]", &[1.]),
        ("terms[1]", &[2.]),
        ("terms[2]", &[4.]),
        ("terms[3]", &[8.]),
        ("terms[4]", &[16.]),
    ];
    let others: [(&str, &[f32]); 4] = [
        ("turn[0]", &[1., 2., 3.]),
        ("turn[1]", &[4., 5., 6.]),
        ("items[1].place", &[0., 0., 7.]),
        ("items[1].weights[1]", &[70.]),
    ];
    filled("wide", None, &[&terms[..], &others].concat());
    filled("narrow", Some(3), &[("items[2].weights[1]", &[80.]), ("items[1].place[1]", &[8.])]);
    filled("tight", Some(7), &[("items[2].weights[1]", &[90.]), ("items[1].place[1]", &[9.])]);
    let (results, block) = filled("results", None, &[]);
    let mut push = [0xff; 128];
    fill(
        &mut push,
        main.push_constants().unwrap().block(),
        &[("direction", &[10., 100.]), ("scale", &[3.])],
    );

    gpu.run(
        (vk::PipelineBindPoint::COMPUTE, &pipeline),
        (&layout, &sets, &push),
        |commands| unsafe {
            gpu.device.cmd_dispatch(commands, 1, 1, 1);
        },
    );
    let word = |path: &str| {
        u32::from_le_bytes(
            results.bytes[block.field(path).unwrap().bytes().unwrap()].try_into().unwrap(),
        )
    };
    let floats = ["turned[0]", "turned[1]", "turned[2]", "sum", "picks[0]", "picks[1]", "picks[2]"]
        .map(|path| f32::from_bits(word(path)));
    assert_eq!(floats, [410., 520., 630., -93.5, 77., 88., 99.]);
    assert_eq!(["lengths[0]", "lengths[1]"].map(word), [3, 7]);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_draw_paints_the_right_pixels() {
    let vert = fixture("driver/draw.vert");
    let frag =
        fixture("driver/draw.frag").specialize(&Specialization::new().set("LIGHTS", 3)).unwrap();
    let stages @ [vs, fs] = [vert.entry_point("main").unwrap(), frag.entry_point("main").unwrap()];
    let (gpu, layout) = (Gpu::new(), PipelineLayout::builder(stages).build().unwrap());
    assert_eq!(layout.push_segments().len(), 3);
    let pipeline = gpu.pipeline(&stages, &layout).unwrap();
    let sets = gpu.descriptor_sets(&layout, &pipeline);

    // The matrix turns x into y, so the half plane x > 0 lands on y > 0.25; the shift makes it y > 0.5.
    let view: [(&str, &[f32]); 3] =
        [("place[0]", &[0., 1.]), ("place[1]", &[1., 0.]), ("place[2]", &[0., 0.25])];
    for (binding, values) in [
        (vert.binding("view"), &view[..]),
        (frag.binding("lighting"), &[("lights[2].color", &[0., 0.4, 0.])]),
    ] {
        let block = binding.clone().unwrap().block().unwrap();
        fill(gpu.bound_buffer(&sets, binding.unwrap(), block.size().unwrap()).bytes, block, values);
    }
    let mut push = [0xff; 128];
    fill(
        &mut push,
        vs.push_constants().unwrap().block(),
        &[("shift", &[0., 0.25]), ("gain", &[2.])],
    );
    fill(&mut push, fs.push_constants().unwrap().block(), &[("blue", &[0.4])]);

    let input = vs.vertex_input().unwrap();
    let vertices = gpu.buffer(3 * u64::from(input.stride()));
    for (vertex, position) in
        vertices.bytes.chunks_mut(input.stride() as usize).zip([[0_f32, -9.], [0., 9.], [9., 0.]])
    {
        for (attribute, values) in input.attributes().iter().zip([&position[..], &[0.1]]) {
            let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
            vertex[attribute.offset() as usize..][..bytes.len()].copy_from_slice(&bytes);
        }
    }

    let (target, pixels) = (Target::new(&gpu), gpu.buffer((SIDE * SIDE * 4).into()));
    gpu.run((vk::PipelineBindPoint::GRAPHICS, &pipeline), (&layout, &sets, &push), |commands| {
        target.draw(&gpu, commands, vertices.handle, pixels.handle);
    });
    let expected =
        [[0; 4].repeat(3 * SIDE as usize), [51, 102, 204, 255].repeat(SIDE as usize)].concat();
    assert_eq!(pixels.bytes, expected);
}

struct Target {
    image: vk::Image,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
}

const EXTENT: vk::Extent2D = vk::Extent2D { width: SIDE, height: SIDE };

fn whole_image() -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(1)
        .layer_count(1)
}

impl Target {
    fn new(gpu: &Gpu) -> Self {
        use vk::ImageUsageFlags as Usage;
        let (device, format) = (&gpu.device, vk::Format::R8G8B8A8_UNORM);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(EXTENT.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        unsafe {
            let image = device.create_image(&info, None).unwrap();
            device
                .bind_image_memory(
                    image,
                    gpu.memory(device.get_image_memory_requirements(image)),
                    0,
                )
                .unwrap();
            let view = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format);
            let views =
                [device.create_image_view(&view.subresource_range(whole_image()), None).unwrap()];
            let pass = gpu.render_pass(&[format], None).unwrap();
            let info = vk::FramebufferCreateInfo::default()
                .render_pass(pass)
                .attachments(&views)
                .width(SIDE)
                .height(SIDE)
                .layers(1);
            Self { image, pass, framebuffer: device.create_framebuffer(&info, None).unwrap() }
        }
    }

    /// Clears, draws one triangle, and copies the pixels out.
    fn draw(
        &self,
        gpu: &Gpu,
        commands: vk::CommandBuffer,
        vertices: vk::Buffer,
        pixels: vk::Buffer,
    ) {
        let (device, general) = (&gpu.device, vk::ImageLayout::GENERAL);
        let pass = vk::RenderPassBeginInfo::default()
            .render_pass(self.pass)
            .framebuffer(self.framebuffer)
            .render_area(EXTENT.into());
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let copy =
            vk::BufferImageCopy::default().image_subresource(layers).image_extent(EXTENT.into());
        gpu.barrier(
            commands,
            &[vk::ImageMemoryBarrier::default()
                .image(self.image)
                .new_layout(general)
                .subresource_range(whole_image())],
        );
        unsafe {
            device.cmd_clear_color_image(
                commands,
                self.image,
                general,
                &Default::default(),
                &[whole_image()],
            );
            gpu.barrier(commands, &[]);
            device.cmd_begin_render_pass(commands, &pass, vk::SubpassContents::INLINE);
            device.cmd_bind_vertex_buffers(commands, 0, &[vertices], &[0]);
            device.cmd_draw(commands, 3, 1, 0, 0);
            device.cmd_end_render_pass(commands);
            gpu.barrier(commands, &[]);
            device.cmd_copy_image_to_buffer(commands, self.image, general, pixels, &[copy]);
        }
    }
}
