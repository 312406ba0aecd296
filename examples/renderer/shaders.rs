//! The engine's shaders, linked in one call.

use spirv_lens::pipeline::Override;
use spirv_lens::program::Bundle;
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{Module, Program};

use crate::vulkan::Result;

pub const FIRST: &[u8] = include_bytes!("shaders/tile.frag.spv");
pub const EDITED: &[u8] = include_bytes!("shaders/tile-edited.frag.spv");

pub fn link(fragment: &[u8]) -> Result<Bundle> {
    let cull = Module::from_bytes(include_bytes!("shaders/cull.slang.spv"))?;
    let vertex = Module::from_bytes(include_bytes!("shaders/tile.vert.spv"))?;
    let fragment = Module::from_bytes(fragment)?;
    let bindless = Override::new().count(64).flags(BindingFlags::PARTIALLY_BOUND);
    let tiles = Program::builder(vertex.entry_points().chain(fragment.entry_points()));
    let bundle = Bundle::builder()
        .pipeline("cull", Program::builder(cull.entry_points()))
        .pipeline("tiles", tiles.binding("textures", bindless))
        .share(0)
        .link()?;
    if let Some(warning) = bundle.warnings().next() {
        return Err(warning.to_string().into());
    }
    Ok(bundle)
}
