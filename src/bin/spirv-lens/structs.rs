//! `spirv-lens structs`.

use std::alloc::Layout;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use spirv_lens::Module;
use spirv_lens::codegen::StructGenerator;

use crate::complain;
use crate::input::{self, Assignment};

#[derive(Args)]
pub struct Arguments {
    /// Give a specialization constant a value; may be repeated
    #[arg(long, value_name = "NAME_OR_ID=VALUE")]
    spec: Vec<Assignment>,
    /// Use a type of your own where it fits, such as 'vec4<f32>=glam::Vec4,16,16'; may be repeated
    #[arg(long, value_name = "TYPE=RUST,SIZE,ALIGN")]
    map: Vec<Mapping>,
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
struct Mapping {
    shader_type: String,
    rust_type: String,
    layout: Layout,
}

impl FromStr for Mapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mapping = Self::split(text)
            .ok_or("write it as TYPE=RUST,SIZE,ALIGN, such as vec4<f32>=glam::Vec4,16,16")?;
        // A generator without modules can only fail for its mapping, so this checks the shader type.
        mapping.apply(StructGenerator::new()).generate().map_err(|error| error.to_string())?;
        Ok(mapping)
    }
}

impl Mapping {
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

/// A file that could be read.
struct Shader<'a> {
    file: &'a Path,
    /// What its Rust module is named after.
    name: String,
    module: Module<'static>,
}

/// Writes the code for the files that can be read. The flag says whether any failed.
pub fn run(mut out: impl Write, arguments: &Arguments) -> (io::Result<()>, bool) {
    let mut files: Vec<&Path> = arguments.files.iter().map(PathBuf::as_path).collect();
    files.sort();
    files.dedup();
    let shaders = specialize_all(&read_all(&files), &arguments.spec);

    let mut generator = StructGenerator::new().run_time_checks(arguments.run_time_checks);
    for mapping in &arguments.map {
        generator = mapping.apply(generator);
    }
    for path in &arguments.derive {
        generator = generator.derive(path);
    }
    for shader in &shaders {
        generator = generator.module(&shader.name, &shader.module);
    }
    let Some(generated) = ok_or_complain(Path::new("structs"), generator.generate()) else {
        return (Ok(()), true);
    };
    for omission in generated.omissions() {
        complain("warning", omission);
    }
    let written = out.write_all(generated.code().as_bytes()).and_then(|()| out.flush());
    (written, shaders.len() < files.len())
}

fn ok_or_complain<T>(file: &Path, result: Result<T, impl std::fmt::Display>) -> Option<T> {
    result.map_err(|error| complain(&file.to_string_lossy(), error)).ok()
}

/// Leaves out the files that fail, after a complaint.
fn read_all<'a>(files: &[&'a Path]) -> Vec<Shader<'a>> {
    let mut shaders = Vec::new();
    for (&file, name) in files.iter().zip(module_names(files)) {
        let Some(bytes) = ok_or_complain(file, input::read(file)) else { continue };
        let Some(module) = ok_or_complain(file, Module::from_bytes(&bytes)) else { continue };
        shaders.push(Shader { file, name, module: module.into_owned() });
    }
    shaders
}

/// Gives each shader the values of the constants that it has. A constant that none of them has goes
/// to all, so that a misspelled name is an error. Leaves out the shaders that fail, after a complaint.
fn specialize_all<'a>(shaders: &[Shader<'a>], assignments: &[Assignment]) -> Vec<Shader<'a>> {
    let (known, unknown): (Vec<&Assignment>, Vec<&Assignment>) = assignments
        .iter()
        .partition(|assignment| shaders.iter().any(|it| assignment.applies_to(&it.module)));
    let mut specialized = Vec::new();
    for Shader { file, name, module } in shaders {
        let own = known.iter().filter(|assignment| assignment.applies_to(module));
        let result = input::specialize(module.clone(), own.chain(&unknown).copied());
        if let Some(module) = ok_or_complain(file, result) {
            specialized.push(Shader { file, name: name.clone(), module });
        }
    }
    specialized
}

/// Each file's name without `.spv`, after as many of its folders as set it apart.
fn module_names(files: &[&Path]) -> Vec<String> {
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
