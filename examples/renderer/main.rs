//! A headless renderer in which no set, binding, offset, location, descriptor type or shader
//! feature is written by hand.
//!
//! A compute pass places six cubes. The top row is drawn, the fragment shader is reloaded, and the
//! bottom row is drawn with the new one.
//!
//! `cargo run --all-features --example renderer -- out.png`
//!
//! With `--no-barrier` after the path, synchronization validation shows what the barrier is for.

mod gpu;
mod pass;
mod scene;

use std::ops::Range;

use ash::vk;
use spirv_lens::pipeline::Builder;
use spirv_lens::program::{BarrierScope, Invalidated};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{Program, Stage};

use gpu::{Buffer, Gpu, Image};
use pass::{Pass, Shaders};
use scene::{CUBES, GRID, SIZE};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PLACE: &[u8] = include_bytes!("shaders/place.comp.spv");
const CUBE: &[u8] = include_bytes!("shaders/cube.vert.spv");
const LIT: &[u8] = include_bytes!("shaders/lit.frag.spv");
const GLOWING: &[u8] = include_bytes!("shaders/glowing.frag.spv");

/// What SPIR-V cannot say: how many textures there may be, and that not all need be there.
fn options(builder: Builder<'_>) -> Builder<'_> {
    builder.runtime_array_count(16).runtime_array_flags(BindingFlags::PARTIALLY_BOUND)
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).ok_or("usage: renderer OUT.png [--no-barrier]")?;
    let place = Shaders::link(&[PLACE], options)?;
    let draw = Shaders::link(&[CUBE, LIT], options)?;
    let mut needs = place.program.requirements().clone();
    needs.join(draw.program.requirements());
    let gpu = Gpu::new(&needs)?;

    let mut renderer = Renderer::new(&gpu, &place, &draw)?;
    renderer.has_barrier = !std::env::args_os().any(|argument| argument == "--no-barrier");
    renderer.set_material("material.light", [0.25_f32, 0.75, 0.5])?;
    renderer.set_material("material.ambient", 0.25_f32)?;
    renderer.set_material("material.color", [1.0_f32, 1.0, 0.9])?;
    renderer.frame(0..GRID[0])?;

    renderer.reload(&Shaders::link(&[CUBE, GLOWING], options)?)?;
    renderer.set_material("material.glow", [0.2_f32, 0.1, 0.0])?;
    renderer.frame(GRID[0]..CUBES)?;

    let mut png = png::Encoder::new(std::fs::File::create(path)?, SIZE[0], SIZE[1]);
    png.set_color(png::ColorType::Rgba);
    Ok(png.write_header()?.write_image_data(gpu.download(&renderer.target)?)?)
}

struct Renderer<'g> {
    gpu: &'g Gpu,
    place: Pass,
    draw: Pass,
    cubes: Buffer<'g>,
    material: Buffer<'g>,
    /// One for each of [`scene::streams`].
    vertex_buffers: [vk::Buffer; 2],
    target: Image,
    has_barrier: bool,
}

impl<'g> Renderer<'g> {
    fn new(gpu: &'g Gpu, place: &Shaders, draw: &Shaders) -> Result<Self> {
        let mut place = Pass::new(gpu, place, &[])?;
        let mut draw = Pass::new(gpu, draw, &scene::streams())?;
        let patterns = scene::textures();
        place.set_push_constant("grid.size", GRID)?;
        place.set_push_constant("grid.textures", patterns.len() as u32)?;
        draw.set_push_constant("camera.view", scene::VIEW)?;

        let cubes = place.program.resource("Cubes")?;
        let cubes = gpu.buffer(cubes.block().ok_or("not a buffer")?.size_with(CUBES.into())?)?;
        let material = material_buffer(gpu, &draw.program)?;
        let textures = draw.program.resource("textures")?;
        let layout = textures.barrier_scope().image_layout().ok_or("not an image")?;
        let upload =
            |pixels: &Vec<u8>| Ok(gpu.image([scene::TEXTURE_SIDE; 2], pixels, layout.into())?.view);
        let views = patterns.iter().map(upload).collect::<Result<Vec<_>>>()?;

        place.update(gpu, place.program.descriptor_writes().write("Cubes", cubes.whole())?);
        let mut writes = draw.program.descriptor_writes();
        writes
            .write("Cubes", cubes.whole())?
            .write("material", material.whole())?
            .write("nearest", gpu.sampler()?)?
            .write_elements(&textures, 0, views)?;
        if let Some(missing) = writes.unwritten().next() {
            return Err(format!("{:?} has no descriptor", missing.path()).into());
        }
        draw.update(gpu, &writes);

        let vertex_buffers =
            [gpu.buffer_with(&scene::mesh())?, gpu.buffer_with(scene::TINTS.as_flattened())?];
        let background = scene::BACKGROUND.repeat((SIZE[0] * SIZE[1]) as usize);
        let target = gpu.image(SIZE, &background, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)?;
        Ok(Self { gpu, place, draw, cubes, material, vertex_buffers, target, has_barrier: true })
    }

    fn set_material(&mut self, path: &str, value: impl spirv_lens::reflect::Value) -> Result<()> {
        Ok(self.draw.program.parameter(path)?.write(self.material.bytes, value)?)
    }

    /// Places all cubes, and draws some of them.
    fn frame(&self, instances: Range<u32>) -> Result<()> {
        let (gpu, device) = (self.gpu, &self.gpu.device);
        let compute = self.place.program.stage(Stage::Compute);
        let groups = compute.and_then(|stage| stage.workgroup_counts([CUBES, 1, 1]));
        let [x, y, z] = groups.ok_or("no workgroup size")?;
        let scope = |pass: &Pass| pass.program.resource("Cubes").map(|it| it.barrier_scope());
        let barrier = [buffer_barrier(&self.cubes, scope(&self.place)?, scope(&self.draw)?)];

        gpu.submit(|commands| unsafe {
            self.place.bind(gpu, commands);
            device.cmd_dispatch(commands, x, y, z);
            if self.has_barrier {
                device.cmd_pipeline_barrier2(
                    commands,
                    &vk::DependencyInfo::default().buffer_memory_barriers(&barrier),
                );
            }
            gpu.render(commands, &self.target, || {
                self.draw.bind(gpu, commands);
                device.cmd_bind_vertex_buffers(commands, 0, &self.vertex_buffers, &[0; 2]);
                device.cmd_draw(
                    commands,
                    scene::VERTICES,
                    instances.len() as u32,
                    0,
                    instances.start,
                );
            });
        })
    }

    /// Switches to edited shaders. The material is all that this renderer can make again; the
    /// layout, the sets and the textures stay.
    fn reload(&mut self, edited: &Shaders) -> Result<()> {
        let (old, new) = (self.draw.program.clone(), &edited.program);
        let material = new.resource("material")?;
        let mut is_material_stale = false;
        for change in old.changes(new) {
            println!("{change}");
            let is_stale =
                change.invalidates().intersects(Invalidated::CONTENTS | Invalidated::DESCRIPTORS);
            let is_material =
                change.set().zip(change.binding()) == Some((material.set(), material.binding()));
            if is_stale && !is_material {
                return Err(format!("this edit needs a restart: {change}").into());
            }
            is_material_stale |= is_stale;
        }
        self.draw.reload(self.gpu, edited, &scene::streams())?;
        if is_material_stale {
            let buffer = material_buffer(self.gpu, new)?;
            new.parameter("material")?.carry_over(
                buffer.bytes,
                &old.parameter("material")?,
                self.material.bytes,
            )?;
            self.draw.update(self.gpu, new.descriptor_writes().write("material", buffer.whole())?);
            self.material = buffer;
        }
        Ok(())
    }
}

fn material_buffer<'g>(gpu: &'g Gpu, program: &Program) -> Result<Buffer<'g>> {
    gpu.buffer(program.resource("material")?.buffer_size().ok_or("not a buffer")?)
}

fn buffer_barrier(
    buffer: &Buffer<'_>,
    before: BarrierScope,
    after: BarrierScope,
) -> vk::BufferMemoryBarrier2<'static> {
    vk::BufferMemoryBarrier2::default()
        .src_stage_mask(before.stage_mask().into())
        .src_access_mask(before.access_mask().into())
        .dst_stage_mask(after.stage_mask().into())
        .dst_access_mask(after.access_mask().into())
        .buffer(buffer.handle)
        .size(vk::WHOLE_SIZE)
}
