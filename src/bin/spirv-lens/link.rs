//! The command `link`: the checks between the stages of a pipeline, and the paths of its program.

use std::io::{self, Write};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use spirv_lens::error::{Detail, FindingKind};
use spirv_lens::pipeline::Builder;
use spirv_lens::program::{Parameter, Place, Pointer, Resource};
use spirv_lens::reflect::{BindingKey, Length};
use spirv_lens::{ErrorKind, Field, Program};

use crate::input::Argument;
use crate::{Inputs, Run, explain, json, text};

#[derive(Args)]
pub struct LinkArgs {
    /// Let all findings of one kind pass; may be repeated
    #[arg(long, value_name = "KIND", value_parser = finding_kinds())]
    allow: Vec<FindingKind>,
    /// Let the stages take one binding as different things; may be repeated
    #[arg(long, value_name = "NAME_OR_SET.BINDING", value_parser = binding_key)]
    allow_aliasing: Vec<BindingKey>,
    /// Let the stages take the same bytes of push constants as different things
    #[arg(long)]
    allow_push_aliasing: bool,
    /// Exit with 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

fn finding_kinds() -> impl TypedValueParser<Value = FindingKind> {
    PossibleValuesParser::new(FindingKind::ALL.iter().map(|kind| kind.name())).try_map(|name| {
        FindingKind::ALL.iter().copied().find(|kind| kind.name() == name).ok_or("no such kind")
    })
}

/// Two numbers, as in `0.2`, are a set and a binding. Anything else is a name.
fn binding_key(text: &str) -> Result<BindingKey, std::convert::Infallible> {
    let numbers = text.trim_start_matches('@').split_once('.');
    Ok(match numbers.map(|(set, binding)| (set.parse(), binding.parse())) {
        Some((Ok(set), Ok(binding))) => BindingKey::Number(set, binding),
        _ => text.into(),
    })
}

impl LinkArgs {
    fn apply<'m>(&self, mut builder: Builder<'m>) -> Builder<'m> {
        for &kind in &self.allow {
            builder = builder.allow(kind);
        }
        for key in &self.allow_aliasing {
            builder = builder.allow_aliasing(key.clone());
        }
        if self.allow_push_aliasing {
            builder = builder.allow_push_aliasing();
        }
        builder
    }
}

const MOST_POINTERS: usize = 4096;

/// All that `link` prints. The program's parameters are listed as they are printed, since there may
/// be millions. That there are too many to list changes no verdict.
pub struct Report {
    pub findings: Vec<Detail>,
    pub program: Program,
    pub resources: Vec<Resource>,
    /// `None` if they are too many to list.
    pub pointers: Option<Vec<Pointer>>,
}

impl Report {
    /// It fails only where there is no program to report on, even with every finding allowed.
    fn new(builder: Builder<'_>) -> spirv_lens::Result<Self> {
        let (findings, program) = match builder.link() {
            Ok(program) => (Vec::new(), program),
            // The warnings and paths often help to see what is wrong, and need a program.
            Err(error) if error.kind() == ErrorKind::InterfaceMismatch => {
                let lenient = FindingKind::ALL.iter().copied().fold(builder, Builder::allow);
                (error.details().to_vec(), lenient.link()?)
            }
            Err(error) => return Err(error),
        };
        let resources = program.resources().collect();
        let pointers = Vec::from_iter(program.pointers().take(MOST_POINTERS + 1));
        let pointers = Some(pointers).filter(|it| it.len() <= MOST_POINTERS);
        Ok(Self { findings, program, resources, pointers })
    }
}

/// The kind of memory that a listed parameter is in.
pub fn place_name(parameter: &Parameter) -> &'static str {
    match parameter.place() {
        Place::PushConstants => "push",
        Place::ShaderRecord => "record",
        _ => "buffer",
    }
}

/// A value's type as the source has it, without a compiler's wrappers: `vec4<f32>[8]`.
pub fn type_name(mut field: Field<'_>) -> String {
    let mut dimensions = String::new();
    while let (Some(length), Some(element)) = (field.length(), field.element(0)) {
        dimensions += &match length {
            Length::Fixed(length) => format!("[{length}]"),
            _ => "[]".to_owned(),
        };
        field = element;
    }
    format!("{}{dimensions}", field.kind())
}

impl<W: Write> Run<W> {
    pub fn link(&mut self, pipeline: &Inputs, linking: &LinkArgs) -> io::Result<()> {
        let Inputs { options, choices, files } = pipeline;
        let specialized = self.load(files, Argument::parse, &options.spec);
        let entry_points = self.select(&specialized).concat();
        // A verdict on only some stages would be a wrong answer.
        if self.has_failed {
            return Ok(());
        }
        let report = Report::new(linking.apply(choices.builder(&entry_points)));
        let files: Vec<String> = specialized.iter().map(|(argument, _)| argument.name()).collect();
        let Some(report) = self.report(&files.join(", "), report.map_err(explain)) else {
            return Ok(());
        };
        let has_denied_warnings = linking.deny_warnings && report.program.warnings().len() > 0;
        self.has_failed = !report.findings.is_empty() || has_denied_warnings;
        if options.json {
            json::link(&report).write_line(&mut self.out)?;
        } else {
            text::link(&mut self.out, &report)?;
        }
        self.out.flush()
    }
}
