//! A headless renderer in which no set, binding, offset, location, descriptor type or shader
//! feature is written by hand.
//!
//! A compute pass places six cubes. Each column is drawn with a material from `materials.json`, by
//! one of two variants of the fragment stage. All three pipelines share the frame's set. After the
//! top row the shaders are reloaded, and the frame's block changes but keeps its values.
//!
//! `cargo run --all-features --example renderer -- out.png`
//!
//! With `--no-barrier` after the path, synchronization validation shows what the barrier is for.

mod gpu;
mod pass;
mod scene;
mod set;
mod shaders;

use ash::vk;
use serde_json::{Value, json};
use spirv_lens::Stage;
use spirv_lens::program::{BarrierScope, Invalidated};

use gpu::{Buffer, Gpu, Image};
use pass::Pass;
use scene::{CUBES, GRID, SIZE};
use set::Set;
use shaders::Shaders;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).ok_or("usage: renderer OUT.png [--no-barrier]")?;
    let first = Shaders::link(shaders::FIRST)?;
    let gpu = Gpu::new(&first.requirements())?;

    let mut renderer = Renderer::new(&gpu, &first)?;
    renderer.has_barrier = !std::env::args_os().any(|argument| argument == "--no-barrier");
    renderer.frame.set_values(&json!({ "light": [0.25, 0.75, 0.5], "ambient": 0.25 }))?;
    renderer.draw_row(0)?;

    renderer.reload(&first, &Shaders::link(shaders::EDITED)?)?;
    renderer.frame.set_values(&json!({ "glow": [0.2, 0.1, 0] }))?;
    renderer.draw_row(1)?;

    let mut png = png::Encoder::new(std::fs::File::create(path)?, SIZE[0], SIZE[1]);
    png.set_color(png::ColorType::Rgba);
    Ok(png.write_header()?.write_image_data(gpu.download(&renderer.target)?)?)
}

struct Renderer<'g> {
    gpu: &'g Gpu,
    passes: Passes,
    frame: Set<'g>,
    /// One for each column of cubes.
    materials: Vec<Material<'g>>,
    cubes: Buffer<'g>,
    /// One for each of [`scene::streams`].
    vertex_buffers: [vk::Buffer; 2],
    target: Image,
    has_barrier: bool,
}

struct Passes {
    place: Pass,
    variants: Vec<Pass>,
}

struct Material<'g> {
    variant: usize,
    set: Set<'g>,
}

impl<'g> Renderer<'g> {
    fn new(gpu: &'g Gpu, shaders: &Shaders) -> Result<Self> {
        let frame = Set::new(gpu, &shaders.frame, "frame")?;
        let cubes = shaders.frame.resource("Cubes")?;
        let cubes = gpu.buffer(cubes.block().ok_or("not a buffer")?.size_with(CUBES.into())?)?;
        let textures = shaders.frame.resource("textures")?;
        let layout = textures.barrier_scope().image_layout().ok_or("not an image")?;
        let mut views = Vec::new();
        for pixels in scene::textures() {
            views.push(gpu.image([scene::TEXTURE_SIDE; 2], &pixels, layout.into())?.view);
        }
        let mut writes = frame.writes()?;
        writes.write("Cubes", cubes.whole())?.write("nearest", gpu.sampler()?)?;
        writes.write_elements(&textures, 0, views)?;
        if let Some(missing) = writes.unwritten().next() {
            return Err(format!("{:?} has no descriptor", missing.path()).into());
        }
        frame.update(&writes);

        let file: Vec<Value> = serde_json::from_str(include_str!("materials.json"))?;
        let materials = file.iter().map(|entry| Material::new(gpu, shaders, entry));
        let materials = materials.collect::<Result<_>>()?;
        let vertex_buffers =
            [gpu.buffer_with(&scene::mesh())?, gpu.buffer_with(scene::TINTS.as_flattened())?];
        let background = scene::BACKGROUND.repeat((SIZE[0] * SIZE[1]) as usize);
        let target = gpu.image(SIZE, &background, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)?;
        let passes = Passes::new(gpu, shaders)?;
        Ok(Self { gpu, passes, frame, materials, cubes, vertex_buffers, target, has_barrier: true })
    }

    /// Places all cubes, and draws one row of them.
    fn draw_row(&self, row: u32) -> Result<()> {
        let gpu = self.gpu;
        let Passes { place, variants } = &self.passes;
        let compute = place.program.stage(Stage::Compute);
        let groups = compute.and_then(|stage| stage.workgroup_counts([CUBES, 1, 1]));
        let [x, y, z] = groups.ok_or("no workgroup size")?;
        let scope = |pass: &Pass| pass.program.resource("Cubes").map(|it| it.barrier_scope());
        let barrier = [buffer_barrier(&self.cubes, scope(place)?, scope(&variants[0])?)];
        let dependency = vk::DependencyInfo::default().buffer_memory_barriers(&barrier);

        gpu.submit(|commands| unsafe {
            place.bind(gpu, commands, &[self.frame.handle]);
            gpu.device.cmd_dispatch(commands, x, y, z);
            if self.has_barrier {
                gpu.device.cmd_pipeline_barrier2(commands, &dependency);
            }
            gpu.render(commands, &self.target, || {
                gpu.device.cmd_bind_vertex_buffers(commands, 0, &self.vertex_buffers, &[0; 2]);
                for (cube, material) in (row * GRID[0]..).zip(&self.materials) {
                    let sets = [self.frame.handle, material.set.handle];
                    variants[material.variant].bind(gpu, commands, &sets);
                    gpu.device.cmd_draw(commands, scene::VERTICES, 1, 0, cube);
                }
            });
        })
    }

    /// Switches to edited shaders. The device, the target, the sets and the textures stay.
    fn reload(&mut self, old: &Shaders, edited: &Shaders) -> Result<()> {
        let kept = Invalidated::LAYOUT | Invalidated::REQUIREMENTS | Invalidated::ATTACHMENTS;
        let pairs = old.programs().zip(edited.programs());
        let mut changes = pairs.flat_map(|(old, new)| old.changes(new));
        if let Some(change) = changes.find(|change| change.invalidates().intersects(kept)) {
            return Err(format!("this edit needs a restart: {change}").into());
        }
        self.passes = Passes::new(self.gpu, edited)?;
        self.frame.reload(&edited.frame)?;
        self.materials.iter_mut().try_for_each(|material| material.set.reload(&edited.material))
    }
}

impl Passes {
    fn new(gpu: &Gpu, shaders: &Shaders) -> Result<Self> {
        let mut place = Pass::new(gpu, &shaders.place, &[])?;
        place.set_push_constant("grid.size", GRID)?;
        place.set_push_constant("grid.textures", scene::textures().len() as u32)?;
        let mut variants = Vec::new();
        for shader in &shaders.variants {
            let mut pass = Pass::new(gpu, shader, &scene::streams())?;
            pass.set_push_constant("camera.view", scene::VIEW)?;
            variants.push(pass);
        }
        Ok(Self { place, variants })
    }
}

impl<'g> Material<'g> {
    fn new(gpu: &'g Gpu, shaders: &Shaders, entry: &Value) -> Result<Self> {
        let variant = shaders::VARIANTS.iter().position(|&name| entry["variant"] == name);
        let mut set = Set::new(gpu, &shaders.material, "material")?;
        set.set_values(&entry["values"])?;
        Ok(Self { variant: variant.ok_or("a material has an unknown variant")?, set })
    }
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
