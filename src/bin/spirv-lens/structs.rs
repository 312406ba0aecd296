//! `spirv-lens structs`.

use std::alloc::Layout;
use std::collections::{BTreeSet, HashMap};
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
    /// Implement HostType, so that Block::check_type can check the structs
    #[arg(long)]
    run_time_checks: bool,
    /// SPIR-V files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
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
        let parse = || {
            let (shader_type, rest) = text.split_once('=')?;
            let (rest, align) = rest.rsplit_once(',')?;
            let (rust_type, size) = rest.rsplit_once(',').filter(|(name, _)| !name.is_empty())?;
            let layout = Layout::from_size_align(size.parse().ok()?, align.parse().ok()?).ok()?;
            Some(Self { shader_type: shader_type.into(), rust_type: rust_type.into(), layout })
        };
        let it = parse()
            .ok_or("write it as TYPE=RUST,SIZE,ALIGN, such as vec4<f32>=glam::Vec4,16,16")?;
        // Without modules, only the mapping can be wrong.
        it.apply(StructGenerator::new()).generate().map_err(|error| error.to_string())?;
        Ok(it)
    }
}

impl Mapping {
    fn apply<'m>(&self, generator: StructGenerator<'m>) -> StructGenerator<'m> {
        generator.map_type(&self.shader_type, &self.rust_type, self.layout)
    }
}

/// Writes the code for the files that can be read. The flag says whether any failed.
pub fn run(mut out: impl Write, arguments: &Arguments) -> (io::Result<()>, bool) {
    let files = Vec::from_iter(BTreeSet::from_iter(arguments.files.iter().map(PathBuf::as_path)));
    let modules = load(&files, &arguments.spec);
    let mut generator = StructGenerator::new().run_time_checks(arguments.run_time_checks);
    generator = arguments.map.iter().fold(generator, |generator, it| it.apply(generator));
    for (name, module) in module_names(&files).into_iter().zip(&modules) {
        if let Some(module) = module {
            generator = generator.module(name, module);
        }
    }
    let Some(generated) = reported(Path::new("structs"), generator.generate()) else {
        return (Ok(()), true);
    };
    generated.omissions().iter().for_each(|omission| complain("warning", omission));
    let written = out.write_all(generated.code().as_bytes()).and_then(|()| out.flush());
    (written, modules.iter().any(Option::is_none))
}

fn reported<T>(file: &Path, result: Result<T, impl std::fmt::Display>) -> Option<T> {
    result.map_err(|error| complain(&file.to_string_lossy(), error)).ok()
}

/// The name of a constant needs to be known to one of the files only.
fn load(files: &[&Path], spec: &[Assignment]) -> Vec<Option<Module<'static>>> {
    let modules = Vec::from_iter(files.iter().map(|file| {
        let bytes = reported(file, input::read(file))?;
        reported(file, Module::from_bytes(&bytes).map(Module::into_owned))
    }));
    let is_known = Vec::from_iter(
        spec.iter().map(|it| modules.iter().flatten().any(|module| it.applies_to(module))),
    );
    let specialize = |(file, module): (&&Path, Option<Module<'static>>)| {
        let module = module?;
        let own = spec
            .iter()
            .zip(&is_known)
            .filter(|&(it, &is_known)| !is_known || it.applies_to(&module));
        reported(file, input::specialize(module.clone(), own.map(|(it, _)| it)))
    };
    files.iter().zip(modules).map(specialize).collect()
}

/// Each file's name without `.spv`, after as many of its folders as set it apart.
fn module_names(files: &[&Path]) -> Vec<String> {
    let paths = Vec::from_iter(files.iter().map(|file| match file.to_string_lossy() {
        path if path == "-" => "shader".to_owned(),
        path => path.strip_suffix(".spv").unwrap_or(&path).replace(std::path::MAIN_SEPARATOR, "/"),
    }));
    fn endings(path: &str) -> impl Iterator<Item = &str> {
        path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).chain([path])
    }
    let mut counts = HashMap::<&str, usize>::new();
    for ending in paths.iter().flat_map(|path| endings(path)) {
        *counts.entry(ending).or_default() += 1;
    }
    let shortest = |path| endings(path).find(|ending| counts[ending] == 1).unwrap_or(path);
    paths.iter().map(|path| shortest(path).to_owned()).collect()
}
