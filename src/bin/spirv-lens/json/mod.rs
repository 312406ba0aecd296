//! The JSON reports, as docs/json.md describes them. Keys may be added, never changed.

mod entry_point;
mod layout;
mod link;
mod module;
mod requirements;
mod sdl;
mod types;
mod values;

use std::io::{Result, Write};

use serde::Serialize;
use spirv_lens::{Module, PipelineLayout};

const FORMAT: u32 = 1;

pub fn module(out: &mut dyn Write, file: &str, module: &Module<'_>) -> Result<()> {
    write_line(out, &module::ModuleReport::new(file, module))
}

pub fn layout(out: &mut dyn Write, layout: &PipelineLayout) -> Result<()> {
    write_line(out, &layout::LayoutReport::new(layout))
}

pub fn link(out: &mut dyn Write, report: &crate::link::Report) -> Result<()> {
    write_line(out, &link::LinkReport::new(report))
}

pub fn requirements(out: &mut dyn Write, report: &crate::requires::Report) -> Result<()> {
    write_line(out, &requirements::RequirementsReport::new(report))
}

pub fn sdl<'m>(
    out: &mut dyn Write,
    file: &'m str,
    entry: spirv_lens::EntryPoint<'m>,
    result: &spirv_lens::Result<spirv_lens::sdl::SdlShader<'m>>,
) -> Result<()> {
    write_line(out, &sdl::SdlReport::new(file, entry, result))
}

fn write_line(out: &mut dyn Write, report: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, report)?;
    out.write_all(b"\n")
}
