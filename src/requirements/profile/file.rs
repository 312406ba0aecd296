//! A file of profiles, as it is written.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, ErrorKind, Result, excerpt, quoted};
use crate::limits::{PROFILE_BYTES, exceeded};

#[derive(Deserialize, PartialEq)]
#[serde(expecting = "an object with `capabilities` and `profiles`")]
pub(super) struct File {
    pub(super) profiles: BTreeMap<String, Declared>,
    #[serde(default)]
    pub(super) capabilities: BTreeMap<String, Capability>,
}

#[derive(Deserialize, PartialEq)]
#[serde(expecting = "a profile with `api-version` and `capabilities`")]
pub(super) struct Declared {
    #[serde(rename = "api-version")]
    pub(super) version: String,
    pub(super) capabilities: Vec<Listed>,
    #[serde(default, rename = "profiles")]
    pub(super) parents: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(untagged, expecting = "expected a capability's name, or a list of names")]
pub(super) enum Listed {
    One(String),
    AnyOf(Vec<String>),
}

/// Features and properties are by struct, and then by member.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default, expecting = "a capability with `extensions`, `features` or `properties`")]
pub(super) struct Capability {
    pub(super) extensions: BTreeMap<String, serde_json::Number>,
    pub(super) features: BTreeMap<String, Value>,
    pub(super) properties: BTreeMap<String, Value>,
}

pub(super) enum Source<'a> {
    Path(PathBuf),
    /// With its position among the texts given.
    Bytes(usize, &'a [u8]),
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidProfile, message)
}

impl Source<'_> {
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Path(path) => quoted(&path.file_name().unwrap_or_default().to_string_lossy()),
            Self::Bytes(position, _) => format!("other file {position}"),
        }
    }

    pub(super) fn read(&self) -> Result<File> {
        let bytes = match self {
            Self::Bytes(_, bytes) => Cow::Borrowed(*bytes),
            Self::Path(path) => Cow::Owned(read_within_limit(path).map_err(|error| {
                Error::new(ErrorKind::NotFound, format!("the profile cannot be read: {error}"))
            })?),
        };
        if bytes.len() > PROFILE_BYTES {
            return Err(exceeded(
                "the profile's size",
                format_args!("{} MiB", PROFILE_BYTES >> 20),
            ));
        }
        // This honours a byte order mark, which editors and shells on Windows write.
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        serde_json::from_str(&text).map_err(|error| {
            let what = if error.is_data() { "a file of Vulkan profiles" } else { "valid JSON" };
            invalid(format!("this is not {what}: {}", excerpt(&error.to_string())))
        })
    }
}

fn read_within_limit(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(PROFILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The other `.json` files in a file's folder, by name.
pub(super) fn beside(path: &Path) -> Vec<Source<'static>> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = (entries.map(|entry| entry.path()))
        .filter(|other| other.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")))
        .filter(|other| other.file_name() != path.file_name() && other.is_file())
        .collect();
    paths.sort_unstable();
    paths.into_iter().map(Source::Path).collect()
}
