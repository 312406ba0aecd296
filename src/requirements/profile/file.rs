//! A file of profiles, as it is written.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, ErrorKind, Result, excerpt, quoted};
use crate::limits::{PROFILE_BYTES, exceeded};
use crate::sort::Sort;

#[derive(Deserialize, PartialEq)]
#[serde(expecting = "an object with `capabilities` and `profiles`")]
pub(super) struct File {
    pub(super) profiles: BTreeMap<String, Declared>,
    #[serde(default)]
    pub(super) capabilities: BTreeMap<String, Capability>,
}

/// One profile. Its capabilities are defined beside it in the file, and its parents anywhere.
#[derive(Deserialize, PartialEq)]
#[serde(expecting = "a profile with `api-version` and `capabilities`")]
pub(super) struct Declared {
    #[serde(rename = "api-version")]
    pub(super) version: String,
    pub(super) capabilities: Vec<Listed>,
    #[serde(default, rename = "profiles")]
    pub(super) parents: Vec<String>,
}

/// An entry in a profile's list of capabilities.
#[derive(Deserialize, PartialEq)]
#[serde(untagged, expecting = "expected a capability's name, or a list of names")]
pub(super) enum Listed {
    One(String),
    AnyOf(Vec<String>),
}

impl Listed {
    /// The capabilities of which a device has at least one.
    pub(super) fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::AnyOf(names) => names,
        }
    }
}

/// Features and properties are by struct, and then by member.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default, expecting = "a capability with `extensions`, `features` or `properties`")]
pub(super) struct Capability {
    pub(super) extensions: BTreeMap<String, serde_json::Number>,
    pub(super) features: BTreeMap<String, Value>,
    pub(super) properties: BTreeMap<String, Value>,
}

/// Where the text of a file comes from.
pub(super) enum Source<'a> {
    Path(PathBuf),
    /// With the number that messages call it by: the `others` of `from_json` count from 1.
    Bytes(usize, &'a [u8]),
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidProfile, message)
}

impl Source<'_> {
    /// What to call it in a message.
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

/// Reads one byte more than the limit at most, which is enough to tell that a file is too large.
fn read_within_limit(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(PROFILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The other `.json` files in a file's folder, sorted by name. A folder that cannot be listed has none.
pub(super) fn beside(path: &Path) -> Vec<Source<'static>> {
    // The parent of a bare file name is the empty path, which cannot be listed.
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let Ok(entries) = std::fs::read_dir(folder) else { return Vec::new() };
    let mut paths = Vec::new();
    for entry in entries.flatten() {
        let other = entry.path();
        let is_json = other.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        if is_json && other.is_file() && other.file_name() != path.file_name() {
            paths.push(other);
        }
    }
    paths.order();
    paths.into_iter().map(Source::Path).collect()
}
