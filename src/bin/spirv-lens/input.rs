//! From arguments to modules and entry points.

use std::collections::BTreeSet;
use std::error::Error;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use spirv_lens::error::escaped;
use spirv_lens::reflect::SpecKey;
use spirv_lens::{EntryPoint, Module, Specialization, Stage};

/// Hides the dash of `-:ENTRY`, which would be taken for a flag. No real argument has a NUL.
const HIDDEN: &str = "\0";

pub fn arguments() -> impl Iterator<Item = OsString> {
    std::env::args_os().map(|argument| match argument.to_str() {
        Some(text) if text.starts_with("-:") => format!("{HIDDEN}{text}").into(),
        _ => argument,
    })
}

/// Reads a file, or standard input for `-`. It stops just past the library's limit, so that an
/// endless input gets that limit's error.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    const MOST: u64 = (256 << 20) + 4;
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        io::stdin().lock().take(MOST).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        bytes.try_reserve_exact(file.metadata()?.len().min(MOST) as usize)?;
        file.take(MOST).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// One `--spec NAME_OR_ID=VALUE`.
#[derive(Clone)]
pub struct Assignment {
    key: SpecKey,
    value: String,
}

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            Some((key, value)) if !key.is_empty() && !value.is_empty() => {
                let key = key.parse().map_or_else(|_| key.into(), SpecKey::Id);
                Ok(Self { key, value: value.to_owned() })
            }
            _ => Err("write it as NAME_OR_ID=VALUE, such as LIGHTS=8"),
        }
    }
}

impl Assignment {
    /// Whether the module has such a constant. A name that several have counts too.
    pub fn applies_to(&self, module: &Module<'_>) -> bool {
        match module.spec_constant(self.key.clone()) {
            Ok(_) => true,
            Err(error) => error.kind() != spirv_lens::ErrorKind::NotFound,
        }
    }
}

pub fn specialize<'a, 'm>(
    module: Module<'m>,
    assignments: impl Iterator<Item = &'a Assignment>,
) -> spirv_lens::Result<Module<'m>> {
    let mut values = Specialization::new();
    for assignment in assignments {
        let constant = module.spec_constant(assignment.key.clone())?;
        values = values.set(constant.spec_id(), constant.parse(&assignment.value)?);
    }
    if values == Specialization::new() { Ok(module) } else { module.specialize(&values) }
}

/// One `FILE[:ENTRY[:STAGE]]`, or a profile's `FILE[:NAME]`.
pub struct Argument {
    pub file: PathBuf,
    /// All that follows the file.
    pub choice: Option<String>,
}

impl Argument {
    pub fn whole_file(file: &Path) -> Self {
        Self { file: file.to_owned(), choice: None }
    }

    /// A colon may be part of the file's name or the entry point's, so the file that exists decides.
    pub fn parse(argument: &Path) -> Self {
        let whole_file = Self::whole_file(argument);
        if argument.exists() {
            return whole_file;
        }
        let Some(text) = argument.to_str() else { return whole_file };
        let text = text.trim_start_matches(HIDDEN);
        for (colon, _) in text.match_indices(':') {
            let file = &text[..colon];
            if file == "-" || Path::new(file).is_file() {
                return Self { file: file.into(), choice: Some(text[colon + 1..].to_owned()) };
            }
        }
        whole_file
    }

    pub fn name(&self) -> String {
        self.file.to_string_lossy().into_owned()
    }

    /// Standard input can be read only once, so its bytes are kept in `standard_input`.
    pub fn load(
        &self,
        standard_input: &mut Option<Vec<u8>>,
    ) -> Result<Module<'static>, Box<dyn Error>> {
        if self.file != Path::new("-") {
            return Ok(Module::from_bytes(&read(&self.file)?)?.into_owned());
        }
        let bytes = match standard_input {
            Some(bytes) => bytes,
            None => standard_input.insert(read(&self.file)?),
        };
        Ok(Module::from_bytes(bytes)?.into_owned())
    }

    /// All entry points, or all that have the name, or the one that has the name and the stage.
    pub fn select<'m>(
        &self,
        module: &'m Module<'_>,
    ) -> Result<Vec<EntryPoint<'m>>, Box<dyn Error>> {
        let Some(text) = &self.choice else { return Ok(module.entry_points().collect()) };
        let named =
            |name: &str| Vec::from_iter(module.entry_points().filter(|it| it.name() == name));
        // A name may have a colon in it, so the whole text comes first.
        let (name, stage) = match text.rsplit_once(':') {
            Some((name, stage)) if named(text).is_empty() => (name, Some(stage)),
            _ => (text.as_str(), None),
        };
        let mut found = named(name);
        if found.is_empty() {
            // This fails, with the names that exist.
            found.push(module.entry_point(name)?);
        }
        let Some(stage) = stage else { return Ok(found) };
        let stage_of = |entry: &EntryPoint<'_>| entry.stage().map_or("?", Stage::name);
        let stages: BTreeSet<&str> = found.iter().map(stage_of).collect();
        found.retain(|entry| stage_of(entry).eq_ignore_ascii_case(&stage.replace('-', "_")));
        if found.is_empty() {
            let name = escaped(name);
            let stage = escaped(stage);
            let stages = Vec::from_iter(stages).join(", ");
            return Err(format!("`{name}` has no stage `{stage}`; it has: {stages}").into());
        }
        Ok(found)
    }
}
