//! The `spirv-lens` tool.

#![forbid(unsafe_code)]

mod input;
mod json;
mod link;
mod requires;
mod sdl;
mod structs;
mod text;
mod type_walk;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser};
use spirv_lens::error::{Detail, escaped};
use spirv_lens::pipeline::Builder;
use spirv_lens::{EntryPoint, Module, PipelineLayout};

use crate::input::{Argument, Assignment};

/// Reflects SPIR-V shaders, merges them into Vulkan pipeline layouts, and checks that they fit together.
#[derive(Parser)]
#[command(name = "spirv-lens", version)]
enum Command {
    /// Print the entry points, bindings, blocks and constants of each file
    Reflect {
        #[command(flatten)]
        options: Options,
        /// SPIR-V files, or - for standard input
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Merge entry points into one pipeline layout
    Layout(Inputs),
    /// Check that the stages of one pipeline fit together, and print every path of their program
    Link {
        #[command(flatten)]
        pipeline: Inputs,
        #[command(flatten)]
        linking: link::LinkArgs,
    },
    /// Print what a device must have for entry points and their layout, or check it against profiles
    Requires {
        #[command(flatten)]
        pipeline: Inputs,
        #[command(flatten)]
        device: requires::DeviceOptions,
    },
    /// Print the counts and slots for SDL3 GPU, and check its convention of sets and order
    Sdl {
        /// Print one line of JSON for each entry point
        #[arg(long)]
        json: bool,
        /// SPIR-V files, or - for standard input; all entry points of each, unless one is named
        #[arg(required = true, value_name = "FILE[:ENTRY[:STAGE]]")]
        files: Vec<PathBuf>,
    },
    /// Print Rust structs for the blocks of all files
    Structs(structs::Arguments),
}

#[derive(Args)]
struct Options {
    /// Print one line of JSON for each result
    #[arg(long)]
    json: bool,
    /// Give a specialization constant a value; may be repeated
    #[arg(long, value_name = "NAME_OR_ID=VALUE")]
    spec: Vec<Assignment>,
}

#[derive(Args)]
struct Inputs {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    choices: LayoutOptions,
    /// SPIR-V files, or - for standard input; all entry points of each, unless one is named
    #[arg(required = true, value_name = "FILE[:ENTRY[:STAGE]]")]
    files: Vec<PathBuf>,
}

#[derive(Args)]
struct LayoutOptions {
    /// The capacity of runtime arrays of descriptors
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runtime_array_count: Option<u32>,
    /// Make a binding that needs several descriptor types a mutable one
    #[arg(long)]
    mutable: bool,
}

impl LayoutOptions {
    fn builder<'m>(&self, entry_points: &[EntryPoint<'m>]) -> Builder<'m> {
        let mut builder = PipelineLayout::builder(entry_points.iter().copied());
        if let Some(count) = self.runtime_array_count {
            builder = builder.runtime_array_count(count);
        }
        if self.mutable {
            builder = builder.mutable_descriptors();
        }
        builder
    }

    fn build(&self, entry_points: &[EntryPoint<'_>]) -> Result<PipelineLayout, String> {
        self.builder(entry_points).build().map_err(explain)
    }
}

/// An error of the builder, with the flag for the remedy that it names.
fn explain(error: spirv_lens::Error) -> String {
    match error.detail() {
        Some(Detail::MissingCount { .. }) => format!("{error} (here: --runtime-array-count N)"),
        Some(Detail::TypeConflict { mutable_would_help: true, .. }) => {
            format!("{error} (here: --mutable)")
        }
        _ => error.to_string(),
    }
}

/// One run of a command. It goes on after an error where it can, so that all errors are reported.
struct Run<W> {
    out: W,
    has_failed: bool,
}

/// Drops what is written once the reader has closed the pipe. The run goes on, since its exit code
/// must cover every file.
struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(bytes.len()),
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self.0.flush() {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            flushed => flushed,
        }
    }
}

fn main() -> ExitCode {
    let out = BufWriter::new(UntilClosed(io::stdout().lock()));
    let mut run = Run { out, has_failed: false };
    let written = match Command::parse_from(input::arguments()) {
        Command::Reflect { options, files } => run.reflect(&files, &options),
        Command::Layout(pipeline) => run.layout(&pipeline),
        Command::Link { pipeline, linking } => run.link(&pipeline, &linking),
        Command::Requires { pipeline, device } => run.requires(&pipeline, &device),
        Command::Sdl { json, files } => run.sdl(&files, json),
        Command::Structs(arguments) => run.structs(&arguments),
    };
    run.report("standard output", written);
    ExitCode::from(u8::from(run.has_failed))
}

fn complain(subject: &str, error: impl std::fmt::Display) {
    // With standard error closed too, the exit code is all that is left to say.
    let _ = writeln!(io::stderr(), "spirv-lens: {}: {error}", escaped(subject));
}

impl<W: Write> Run<W> {
    /// The value, or `None` after the error is reported.
    fn report<T>(&mut self, subject: &str, result: Result<T, impl std::fmt::Display>) -> Option<T> {
        self.has_failed |= result.is_err();
        result.map_err(|error| complain(subject, error)).ok()
    }

    fn reflect(&mut self, files: &[PathBuf], options: &Options) -> io::Result<()> {
        let modules = self.load(files, Argument::whole_file, &options.spec);
        for (position, (argument, module)) in modules.into_iter().enumerate() {
            let name = argument.name();
            if options.json {
                json::module(&name, &module).write_line(&mut self.out)?;
            } else {
                if position > 0 {
                    writeln!(self.out)?;
                }
                text::module(&mut self.out, &name, &module)?;
            }
            self.out.flush()?;
        }
        Ok(())
    }

    /// The modules that can be read, specialized.
    fn load(
        &mut self,
        arguments: &[PathBuf],
        parse: fn(&Path) -> Argument,
        spec: &[Assignment],
    ) -> Vec<(Argument, Module<'static>)> {
        let mut loaded: Vec<(Argument, Module<'static>)> = Vec::new();
        let mut standard_input = None;
        for argument in arguments.iter().map(|argument| parse(argument)) {
            let module = argument.load(&mut standard_input);
            loaded.extend(self.report(&argument.name(), module).map(|module| (argument, module)));
        }
        // Each module gets the values that it has a constant for. A value that none of them has a
        // constant for goes to all, so that each reports it.
        let is_known = |it: &&Assignment| loaded.iter().any(|(_, module)| it.applies_to(module));
        let (known, unknown): (Vec<_>, Vec<_>) = spec.iter().partition(is_known);
        let mut specialized = Vec::new();
        for (argument, module) in loaded {
            let own = known.iter().filter(|it| it.applies_to(&module));
            let module = input::specialize(module.clone(), own.chain(&unknown).copied());
            specialized
                .extend(self.report(&argument.name(), module).map(|module| (argument, module)));
        }
        specialized
    }

    /// The chosen entry points of each module.
    fn select<'m>(&mut self, modules: &'m [(Argument, Module<'_>)]) -> Vec<Vec<EntryPoint<'m>>> {
        let chosen = modules
            .iter()
            .map(|(argument, module)| self.report(&argument.name(), argument.select(module)));
        chosen.map(Option::unwrap_or_default).collect()
    }

    fn layout(&mut self, Inputs { options, choices, files }: &Inputs) -> io::Result<()> {
        let modules = self.load(files, Argument::parse, &options.spec);
        let entry_points = self.select(&modules).concat();
        // The layout of only some stages would be a wrong answer.
        if self.has_failed {
            return Ok(());
        }
        let files: Vec<String> = modules.iter().map(|(argument, _)| argument.name()).collect();
        match self.report(&files.join(", "), choices.build(&entry_points)) {
            Some(layout) if options.json => json::layout(&layout).write_line(&mut self.out)?,
            Some(layout) => text::layout(&mut self.out, &layout, &entry_points)?,
            None => {}
        }
        self.out.flush()
    }
}
