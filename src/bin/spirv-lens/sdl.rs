//! `spirv-lens sdl`.

use std::io::{self, Write};
use std::path::PathBuf;

use spirv_lens::error::escaped;
use spirv_lens::sdl::{SdlKind, SdlShader};
use spirv_lens::{EntryPoint, Stage};

use crate::input::Argument;
use crate::text::{section, table};
use crate::{Run, complain, json};

/// Each count of a create-info: its kind, and the name of its field.
type CountFields = &'static [(SdlKind, &'static str)];

const GRAPHICS_COUNTS: CountFields = &[
    (SdlKind::Sampler, "num_samplers"),
    (SdlKind::StorageTexture, "num_storage_textures"),
    (SdlKind::StorageBuffer, "num_storage_buffers"),
    (SdlKind::UniformBuffer, "num_uniform_buffers"),
];

const COMPUTE_COUNTS: CountFields = &[
    (SdlKind::Sampler, "num_samplers"),
    (SdlKind::StorageTexture, "num_readonly_storage_textures"),
    (SdlKind::StorageBuffer, "num_readonly_storage_buffers"),
    (SdlKind::ReadWriteTexture, "num_readwrite_storage_textures"),
    (SdlKind::ReadWriteBuffer, "num_readwrite_storage_buffers"),
    (SdlKind::UniformBuffer, "num_uniform_buffers"),
];

const THREAD_COUNTS: [&str; 3] = ["threadcount_x", "threadcount_y", "threadcount_z"];

/// The numbers of a shader's create-info, by the names of their fields and in their order.
pub fn create_info(shader: &SdlShader<'_>) -> Vec<(&'static str, u32)> {
    let counts = if shader.stage() == Stage::Compute { COMPUTE_COUNTS } else { GRAPHICS_COUNTS };
    let mut fields: Vec<_> =
        counts.iter().map(|&(kind, name)| (name, shader.count(kind))).collect();
    if let Some(threads) = shader.thread_counts() {
        fields.extend(THREAD_COUNTS.into_iter().zip(threads));
    }
    fields
}

impl<W: Write> Run<W> {
    /// SDL creates each shader alone, so one that fails does not keep the others from being printed.
    pub fn sdl(&mut self, arguments: &[PathBuf], is_json: bool) -> io::Result<()> {
        // SDL cannot specialize a shader.
        let modules = self.load(arguments, Argument::parse, &[]);
        let entries_by_module = self.select(&modules);
        let mut has_printed = false;
        for ((argument, _), entries) in modules.iter().zip(entries_by_module) {
            let file = argument.name();
            for entry in entries {
                let result = SdlShader::new(entry);
                if is_json {
                    json::sdl(&file, entry, &result).write_line(&mut self.out)?;
                }
                let Some(shader) = self.report_breaches(&file, entry, result) else { continue };
                if !is_json {
                    if has_printed {
                        writeln!(self.out)?;
                    }
                    write_text(&mut self.out, &file, entry, &shader)?;
                    has_printed = true;
                }
            }
            self.out.flush()?;
        }
        Ok(())
    }

    /// The shader, or `None` after a line for each breach. What it needs of the device is a warning.
    fn report_breaches<'m>(
        &mut self,
        file: &str,
        entry: EntryPoint<'m>,
        result: spirv_lens::Result<SdlShader<'m>>,
    ) -> Option<SdlShader<'m>> {
        let subject = format!("{file}:{}", entry.name());
        match result {
            Ok(shader) => {
                for need in shader.extra_requirements().needs() {
                    complain(&subject, format_args!("warning: SDL's default device lacks {need}"));
                }
                Some(shader)
            }
            Err(error) => {
                self.has_failed = true;
                if error.details().is_empty() {
                    complain(&subject, &error);
                }
                for breach in error.details() {
                    complain(&subject, breach);
                }
                None
            }
        }
    }
}

fn write_text(
    out: &mut dyn Write,
    file: &str,
    entry: EntryPoint<'_>,
    shader: &SdlShader<'_>,
) -> io::Result<()> {
    writeln!(out, "{}:{}: {}", escaped(file), escaped(entry.name()), shader.stage())?;
    let fields = create_info(shader).into_iter();
    table(out, fields.map(|(name, value)| [name.to_owned(), value.to_string()]))?;
    let slots = shader.slots().iter().map(|slot| {
        let binding = slot.binding();
        let name = binding.lookup_name().map_or_else(|| binding.id().to_string(), str::to_owned);
        let site = format!("{}.{}", binding.set(), binding.binding());
        [slot.kind().to_string(), slot.index().to_string(), name, site]
    });
    section(out, "slots", slots)
}
