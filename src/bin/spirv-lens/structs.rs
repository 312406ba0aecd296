//! `spirv-lens structs`.

use std::alloc::Layout;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use spirv_lens::codegen::StructGenerator;

use crate::input::{Argument, Assignment};
use crate::{Run, complain};

#[derive(Args)]
pub struct Arguments {
    /// Give a specialization constant a value; may be repeated
    #[arg(long, value_name = "NAME_OR_ID=VALUE")]
    spec: Vec<Assignment>,
    /// Use a type of your own where it fits, such as 'vec4<f32>=glam::Vec4,16,16'; may be repeated
    #[arg(long, value_name = "TYPE=RUST,SIZE,ALIGN")]
    map: Vec<MapOption>,
    /// Give the structs a further trait, such as PartialEq or serde::Serialize; may be repeated
    #[arg(long, value_name = "TRAIT", value_delimiter = ',', value_parser = checked_derive)]
    derive: Vec<String>,
    /// Implement HostType, so that Block::check_type can check the structs
    #[arg(long)]
    run_time_checks: bool,
    /// SPIR-V files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// One `--derive`. A generator without modules can only fail for that, so this checks it.
fn checked_derive(path: &str) -> spirv_lens::Result<String> {
    StructGenerator::new().derive(path).generate()?;
    Ok(path.to_owned())
}

/// One `--map`.
#[derive(Clone)]
struct MapOption {
    shader_type: String,
    rust_type: String,
    layout: Layout,
}

impl FromStr for MapOption {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mapping = Self::split(text)
            .ok_or("write it as TYPE=RUST,SIZE,ALIGN, such as vec4<f32>=glam::Vec4,16,16")?;
        // A generator without modules can only fail for its mapping, so this checks the shader type.
        mapping.apply(StructGenerator::new()).generate().map_err(|error| error.to_string())?;
        Ok(mapping)
    }
}

impl MapOption {
    /// The numbers are taken from the end, because a Rust type may have commas of its own.
    fn split(text: &str) -> Option<Self> {
        let (shader_type, rest) = text.split_once('=')?;
        let (rest, align) = rest.rsplit_once(',')?;
        let (rust_type, size) = rest.rsplit_once(',')?;
        if rust_type.is_empty() {
            return None;
        }
        let layout = Layout::from_size_align(size.parse().ok()?, align.parse().ok()?).ok()?;
        Some(Self { shader_type: shader_type.into(), rust_type: rust_type.into(), layout })
    }

    fn apply<'m>(&self, generator: StructGenerator<'m>) -> StructGenerator<'m> {
        generator.map_type(&self.shader_type, &self.rust_type, self.layout)
    }
}

impl<W: Write> Run<W> {
    /// Writes the code for the files that can be read.
    pub fn structs(&mut self, arguments: &Arguments) -> io::Result<()> {
        let mut files = arguments.files.clone();
        files.sort();
        files.dedup();
        let names: HashMap<_, _> = files.iter().zip(module_names(&files)).collect();
        let modules = self.load(&files, Argument::whole_file, &arguments.spec);

        let mut generator = StructGenerator::new().run_time_checks(arguments.run_time_checks);
        for mapping in &arguments.map {
            generator = mapping.apply(generator);
        }
        for path in &arguments.derive {
            generator = generator.derive(path);
        }
        for (argument, module) in &modules {
            generator = generator.module(&names[&argument.file], module);
        }
        let Some(generated) = self.report("structs", generator.generate()) else { return Ok(()) };
        for omission in generated.omissions() {
            complain("warning", omission);
        }
        self.out.write_all(generated.code().as_bytes())?;
        self.out.flush()
    }
}

/// Each file's name without `.spv`, after as many of its folders as set it apart.
fn module_names(files: &[PathBuf]) -> Vec<String> {
    let paths: Vec<String> = files.iter().map(|file| plain_path(file)).collect();
    let mut counts = HashMap::<&str, usize>::new();
    for ending in paths.iter().flat_map(|path| endings(path)) {
        *counts.entry(ending).or_default() += 1;
    }
    let mut names = Vec::new();
    for path in &paths {
        let shortest_unique = endings(path).find(|ending| counts[ending] == 1);
        names.push(shortest_unique.unwrap_or(path).to_owned());
    }
    names
}

/// A path without `.spv`, and with `/` on every system.
fn plain_path(file: &Path) -> String {
    let path = file.to_string_lossy();
    if path == "-" {
        return "shader".to_owned();
    }
    path.strip_suffix(".spv").unwrap_or(&path).replace(std::path::MAIN_SEPARATOR, "/")
}

/// For `a/b/c`, these are `c`, `b/c` and `a/b/c`.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[slash + 1..]).chain([path])
}
