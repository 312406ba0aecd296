//! Writes and reads a [`Program`] with serde, in each of its formats.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Additions, Contents, StoredModule, StoredStage, StoredVariable, checksum};
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::PipelineLayout;
use crate::program::Program;
use crate::requirements::Requirements;

const NEWEST_FORMAT: u32 = 2;

/// Some serde formats hold the name of this struct, so it must stay.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    /// First, so that a newer format is refused before its contents are read.
    format: Format,
    layout: PipelineLayout,
    requirements: Requirements,
    modules: Vec<StoredModule>,
    stages: Vec<StoredStage>,
    variables: Vec<StoredVariable>,
    checksum: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    additions: Option<Additions>,
}

const FIELDS: &[&str] = &[
    "format",
    "layout",
    "requirements",
    "modules",
    "stages",
    "variables",
    "checksum",
    "additions",
];

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(transparent)]
struct Format(#[serde(deserialize_with = "known_format")] u32);

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        known @ 1..=NEWEST_FORMAT => Ok(known),
        other => Err(D::Error::custom(format_args!(
            "the program is in format {other}, and this spirv-lens reads formats 1 to {NEWEST_FORMAT}: update it, or link the program again"
        ))),
    }
}

impl Stored {
    fn of(program: &Program) -> Self {
        let contents = Contents::of(program);
        let checksum = checksum::of(&contents);
        let Contents { layout, requirements, modules, stages, variables, additions } = contents;
        let format = Format(if additions.is_some() { NEWEST_FORMAT } else { 1 });
        Self { format, layout, requirements, modules, stages, variables, checksum, additions }
    }

    fn load(self) -> Result<Program> {
        let Self { format, layout, requirements, modules, stages, variables, checksum, additions } =
            self;
        if additions.is_some() != (format.0 == 2) {
            let message = "a program has `additions` in format 2, and only there";
            return Err(Error::new(ErrorKind::Malformed, message));
        }
        let contents = Contents { layout, requirements, modules, stages, variables, additions };
        // Fuzz builds skip the checksum, so that mutated input can load and be used.
        // It only detects damage: anyone can recompute it, so no other check may rely on it.
        let is_intact = checksum == checksum::of(&contents) || cfg!(fuzzing);
        let program = contents.load()?;
        // This is reported last, since every other fault says more.
        if !is_intact {
            return Err(Error::new(ErrorKind::Malformed, "the checksum does not match"));
        }
        Ok(program)
    }
}

/// Without field names, only the format tells whether `additions` follow.
struct ByFormat;

impl<'de> Visitor<'de> for ByFormat {
    type Value = Stored;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a program")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Stored, A::Error> {
        Stored::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Stored, A::Error> {
        let format: Format = next(&mut fields, "format")?;
        Ok(Stored {
            format,
            layout: next(&mut fields, "layout")?,
            requirements: next(&mut fields, "requirements")?,
            modules: next(&mut fields, "modules")?,
            stages: next(&mut fields, "stages")?,
            variables: next(&mut fields, "variables")?,
            checksum: next(&mut fields, "checksum")?,
            additions: if format.0 == 1 { None } else { next(&mut fields, "additions")? },
        })
    }
}

fn next<'de, A: SeqAccess<'de>, T: Deserialize<'de>>(
    fields: &mut A,
    name: &'static str,
) -> Result<T, A::Error> {
    fields.next_element()?.ok_or_else(|| A::Error::missing_field(name))
}

/// Writes a format version, the layout, the requirements, and the declarations without the code.
impl Serialize for Program {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::of(self).serialize(serializer)
    }
}

/// Checks the declarations as those of any module, and that they fit the layout and the stages.
impl<'de> Deserialize<'de> for Program {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = deserializer.deserialize_struct("Stored", FIELDS, ByFormat)?;
        stored.load().map_err(|error| {
            D::Error::custom(format_args!("the stored program is damaged: {error}"))
        })
    }
}
