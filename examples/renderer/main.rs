//! A GPU-driven renderer in which no set, binding, offset, size, descriptor type or shader feature is
//! written by hand.
//!
//! A compute pass in Slang culls four tiles into an indirect draw, through pointers. A pass in GLSL
//! draws the three that are left, with materials from `materials.json` and bindless textures. After the
//! top row the shaders are reloaded: a material gets another layout, and keeps its values.
//!
//! `cargo run --all-features --example renderer -- OUT.png [OPTION]...`
//!
//! | Option | Meaning |
//! |---|---|
//! | `--store FILE` | Also write the shaders, as they are linked, to a file |
//! | `--load FILE` | Draw from such a file alone |
//! | `--validate` | Fail on any message of the validation layer, which checks synchronization too |
//! | `--no-barriers` | Leave out the barriers of a frame, to see what the layer makes of that |

mod commands;
mod pass;
mod shaders;
#[path = "../vulkan/mod.rs"]
mod vulkan;

use std::collections::BTreeMap;

use ash::vk;
use serde_json::{Value, json};
use spirv_lens::Stage;
use spirv_lens::program::{BarrierScope, Bundle, DescriptorWrites, Invalidated};
use spirv_lens::vulkan::{AccessMask, PipelineStages};

use commands::{ATTACHMENT, Image};
use pass::Pass;
use vulkan::{Buffer, Gpu, Result};

const SIZE: [u32; 2] = [320, 160];
const BACKGROUND: [u8; 4] = [24, 26, 32, 255];
const TILES: u32 = 4;
/// Two textures of 2 × 2 texels: a checker, and stripes.
const PATTERNS: [[u8; 4]; 2] = [[255, 0, 0, 255], [255, 255, 0, 0]];

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let has = |flag: &str| arguments.iter().any(|it| it == flag);
    let value_of = |flag: &str| arguments.iter().skip_while(|it| *it != flag).nth(1);
    let path = arguments.first().ok_or("usage: renderer OUT.png [OPTION]...")?;

    let [first, edited]: [Bundle; 2] = match value_of("--load") {
        Some(file) => postcard::from_bytes(&std::fs::read(file)?)?,
        None => [shaders::link(shaders::FIRST)?, shaders::link(shaders::EDITED)?],
    };
    if let Some(file) = value_of("--store") {
        std::fs::write(file, postcard::to_allocvec(&[&first, &edited])?)?;
    }

    let gpu = commands::start(first.requirements(), has("--validate"))?;
    let mut renderer = Renderer::new(&gpu, first)?;
    renderer.has_barriers = !has("--no-barriers");
    renderer.draw_row(-0.5)?;
    renderer.reload(edited)?;
    renderer.fill(
        "materials",
        &[json!({ "glow": [0.2, 0.1, 0] }), json!({}), json!({ "glow": [0, 0, 0.2] })],
    )?;
    renderer.draw_row(0.5)?;

    let mut png = png::Encoder::new(std::fs::File::create(path)?, SIZE[0], SIZE[1]);
    png.set_color(png::ColorType::Rgba);
    png.write_header()?.write_image_data(gpu.download(&renderer.target)?)?;
    match gpu.take_messages().first() {
        Some(message) => Err(format!("{}: {}", message.id, message.text).into()),
        None => Ok(()),
    }
}

/// Each table is a buffer behind the pointer `pc.NAME`. This pipeline gives its layout.
const TABLES: [(&str, &str); 4] =
    [("instances", "cull"), ("visible", "cull"), ("draw", "cull"), ("materials", "tiles")];

struct Renderer<'g> {
    gpu: &'g Gpu,
    bundle: Bundle,
    cull: Pass,
    tiles: Pass,
    tables: BTreeMap<&'static str, Buffer>,
    /// The values of the frame's set, its descriptors, and the set itself.
    frame: Buffer,
    descriptors: DescriptorWrites,
    set: vk::DescriptorSet,
    target: Image,
    has_barriers: bool,
}

impl<'g> Renderer<'g> {
    fn new(gpu: &'g Gpu, bundle: Bundle) -> Result<Self> {
        let shared = bundle.shared_set("tiles", 0)?;
        let frame = gpu.mapped(shared.resource("frame")?.buffer_size().ok_or("not a buffer")?)?;
        let textures = shared.resource("textures")?;
        let mut views = Vec::new();
        for pattern in PATTERNS {
            let texels = pattern.map(|value| [value; 4]);
            views.push(gpu.image([2, 2], texels.as_flattened(), textures.barrier_scope())?.view);
        }
        let mut descriptors = shared.descriptor_writes();
        descriptors.write("frame", frame.whole())?.write("nearest", gpu.nearest_sampler()?)?;
        descriptors.write_elements(&textures, 0, views)?;

        let mut tables = BTreeMap::new();
        for (name, pipeline) in TABLES {
            let pointer = bundle.program(pipeline)?.pointer(&format!("pc.{name}"))?;
            tables.insert(name, gpu.mapped(pointer.size_with(TILES.into())?)?);
        }
        let background = BACKGROUND.repeat((SIZE[0] * SIZE[1]) as usize);
        let mut renderer = Self {
            gpu,
            cull: Pass::new(gpu, bundle.program("cull")?, &tables)?,
            tiles: Pass::new(gpu, bundle.program("tiles")?, &tables)?,
            set: pass::descriptor_set(gpu, shared, &descriptors)?,
            target: gpu.image(SIZE, &background, ATTACHMENT)?,
            has_barriers: true,
            bundle,
            tables,
            frame,
            descriptors,
        };
        let tile = |at: u32| json!({ "center": [0.5 * f64::from(at) - 0.75, 0], "radius": 0.2, "material": at % 3 });
        renderer.fill("instances", &Vec::from_iter((0..TILES).map(tile)))?;
        renderer
            .fill("materials", &serde_json::from_str::<Vec<_>>(include_str!("materials.json"))?)?;
        Ok(renderer)
    }

    /// Changes the values that a list has for the rows of a table, and keeps the rest.
    fn fill(&mut self, table: &str, rows: &[Value]) -> Result<()> {
        let pointer = self.tiles.program.pointer(&format!("pc.{table}"))?;
        let bytes = &mut self.tables.get_mut(table).ok_or("no such table")?.bytes;
        Ok(pointer.write_rows(bytes, rows)?)
    }

    /// Culls the tiles, and draws the rest at this height.
    fn draw_row(&mut self, height: f32) -> Result<()> {
        // A matrix is given column by column, as glam has it, for Slang and for GLSL alike.
        let view = [1., 0., 0., 0., 0., 2., 0., 0., 0., 0., 1., 0., 0., height, 0., 1.];
        let frame = self.bundle.shared_set("tiles", 0)?.parameter("frame")?;
        frame.write_serde(self.frame.bytes, &json!({ "view": view, "limit": 0.5 }))?;
        self.cull.program.parameter("pc.count")?.write(&mut self.cull.push_constants, TILES)?;

        let Self { gpu, cull, tiles, .. } = &*self;
        let compute = cull.program.stage(Stage::Compute);
        let [x, y, z] =
            compute.and_then(|it| it.workgroup_counts([TILES, 1, 1])).ok_or("no kernel")?;
        let clearing = BarrierScope::new(PipelineStages::ALL_TRANSFER, AccessMask::TRANSFER_WRITE);
        let indirect =
            BarrierScope::new(PipelineStages::DRAW_INDIRECT, AccessMask::INDIRECT_COMMAND_READ);
        let counting = cull.program.pointer("pc.draw")?.barrier_scope();
        let listing = cull.program.pointer("pc.visible")?.barrier_scope();
        let fetching = tiles.program.pointer("pc.visible")?.barrier_scope();
        let barrier = |commands, barriers: &[_]| {
            if self.has_barriers {
                gpu.barriers(commands, barriers, &[]);
            }
        };

        let draw = self.tables["draw"].handle;
        gpu.execute(|commands| unsafe {
            gpu.device.cmd_fill_buffer(commands, draw, 0, vk::WHOLE_SIZE, 0);
            barrier(commands, &[clearing.memory_barrier(counting)]);
            cull.bind(gpu, commands, self.set);
            gpu.device.cmd_dispatch(commands, x, y, z);
            barrier(
                commands,
                &[counting.memory_barrier(indirect), listing.memory_barrier(fetching)],
            );
            gpu.render(commands, &self.target, || {
                tiles.bind(gpu, commands, self.set);
                gpu.device.cmd_draw_indirect(commands, draw, 0, 1, 0);
            });
        })
    }

    /// Switches to edited shaders. The values and the descriptors move by their names.
    fn reload(&mut self, edited: Bundle) -> Result<()> {
        for change in self.bundle.changes(&edited) {
            println!("{change}");
            let is_frame_stale = change.shared_set().is_some()
                && change.path().is_some_and(|it| it.starts_with("frame"));
            if is_frame_stale
                || change
                    .invalidates()
                    .intersects(Invalidated::REQUIREMENTS | Invalidated::ATTACHMENTS)
            {
                return Err(format!("this edit needs a restart: {change}").into());
            }
        }
        for (name, pipeline) in TABLES {
            let old = self.bundle.program(pipeline)?.pointer(&format!("pc.{name}"))?;
            let new = edited.program(pipeline)?.pointer(old.path())?;
            let table = self.gpu.mapped(new.size_with(TILES.into())?)?;
            new.carry_over(table.bytes, &old, self.tables[name].bytes)?;
            self.tables.insert(name, table);
        }
        let shared = edited.shared_set("tiles", 0)?;
        let old = std::mem::replace(&mut self.descriptors, shared.descriptor_writes());
        self.descriptors.carry_over(&old);
        self.set = pass::descriptor_set(self.gpu, shared, &self.descriptors)?;
        self.cull = Pass::new(self.gpu, edited.program("cull")?, &self.tables)?;
        self.tiles = Pass::new(self.gpu, edited.program("tiles")?, &self.tables)?;
        self.bundle = edited;
        Ok(())
    }
}
