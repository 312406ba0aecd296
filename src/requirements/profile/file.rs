//! Files of profiles: how they are found and read, and what one of their capabilities states.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{Error, ErrorKind, Result, bail, excerpt, listed, nearest, quoted};
use crate::limits::{PROFILE_BYTES, exceeded};
use crate::requirements::condition::ApiVersion;
use crate::requirements::generated::{FEATURES_OF_1_0, LIMITS_OF_1_0};
use crate::requirements::support::Support;
use crate::requirements::table::{Extension, Kind, Member, Structure, named};
use crate::sort::Sort;
use crate::vulkan::Stages;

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
            let limit = format!("{} MiB", PROFILE_BYTES >> 20);
            return Err(exceeded("the profile's size", limit));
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

/// How many unreadable files the error for a missing parent names.
const MOST_FAULTS_SHOWN: usize = 4;

/// Only the names of their profiles are kept, since a folder may have many large files.
pub(super) struct OtherFiles<'a> {
    /// Each with the names of its profiles.
    readable: Vec<(Source<'a>, Vec<String>)>,
    /// For each file that is not one of profiles, its name and what is wrong with it.
    faults: Vec<String>,
}

impl<'a> OtherFiles<'a> {
    pub(super) fn new(sources: Vec<Source<'a>>) -> Self {
        let mut files = Self { readable: Vec::new(), faults: Vec::new() };
        for source in sources {
            match source.read() {
                Ok(file) => files.readable.push((source, file.profiles.into_keys().collect())),
                Err(error) => files.faults.push(format!("{} [{error}]", source.describe())),
            }
        }
        files
    }

    /// The file that defines `parent`. Several may do so only if they are copies of one another.
    pub(super) fn find(&self, parent: &str, child: &str) -> Result<File> {
        let inherits = format!("{} inherits from {}", quoted(child), quoted(parent));
        let mut defining =
            self.readable.iter().filter(|(_, names)| names.iter().any(|it| it == parent));
        let Some((first, _)) = defining.next() else { return Err(self.missing(&inherits)) };
        let file = first.read()?;
        for (other, _) in defining {
            if other.read()? != file {
                let both = format!("{} and {}", first.describe(), other.describe());
                bail!(Ambiguous, "{inherits}, which {both} both define: remove one");
            }
        }
        Ok(file)
    }

    /// The parent may be in a file that could not be read, so the error names those.
    fn missing(&self, inherits: &str) -> Error {
        let mut message = format!("{inherits}, which is missing: put its file beside this one");
        if !self.faults.is_empty() {
            message += "; passed over: ";
            message += &listed(self.faults.iter().take(MOST_FAULTS_SHOWN).cloned());
        }
        Error::new(ErrorKind::NotFound, message)
    }
}

/// Names that the table lacks are passed over, since no need can be about them.
pub(super) fn read(capability: &Capability, version: ApiVersion) -> Result<Support> {
    let mut support = Support::new(version);
    for extension in capability.extensions.keys().filter_map(|name| Extension::find(name)) {
        support.add_extension(extension);
    }
    for (name, members) in capability.features.iter().chain(&capability.properties) {
        let Some((inner_name, pointer)) = wrapped_by(name) else {
            add_struct(&mut support, name, members)?;
            continue;
        };
        if !members.is_object() {
            return Err(not_an_object(name));
        }
        if let Some(inner_members) = members.pointer(pointer) {
            add_struct(&mut support, inner_name, inner_members)?;
        }
    }
    Ok(support)
}

/// The features and limits of Vulkan 1.0 are nested in other structs. For such an outer struct, this
/// gives the name of the inner one and the JSON pointer to it.
fn wrapped_by(outer: &str) -> Option<(&'static str, &'static str)> {
    match outer.strip_suffix("KHR").unwrap_or(outer) {
        "VkPhysicalDeviceFeatures2" => Some(("VkPhysicalDeviceFeatures", "/features")),
        "VkPhysicalDeviceProperties" => Some(("VkPhysicalDeviceLimits", "/limits")),
        "VkPhysicalDeviceProperties2" => Some(("VkPhysicalDeviceLimits", "/properties/limits")),
        _ => None,
    }
}

fn not_an_object(name: &str) -> Error {
    invalid(format!("{name} must be an object"))
}

fn add_struct(support: &mut Support, name: &str, members: &Value) -> Result<()> {
    let Some(structure) = Structure::find(name) else { return Ok(()) };
    let members = members.as_object().ok_or_else(|| not_an_object(name))?;
    check_spelling(structure, members)?;
    // The rules of the portability subset bind only a device with that extension. A profile that has
    // its struct but forgets to list the extension must still be held to them.
    if structure.row().extensions == [named::VK_KHR_portability_subset] {
        support.add_extension(named::VK_KHR_portability_subset);
    }
    for (member, key) in structure.members() {
        let Some(json) = members.get(key) else { continue };
        let Some(value) = value_of(member, json) else {
            let expected = expected_form(member);
            let found = excerpt(&json.to_string());
            bail!(InvalidProfile, "{key} in {name} must be {expected}, and is {found}");
        };
        // One feature may be given under several struct names.
        support.improve(member, value);
    }
    Ok(())
}

/// The two structs of Vulkan 1.0 never gain members, so a name that they lack is a slip. Passing over it
/// would judge shaders by a guarantee, and not by the value that the author meant.
fn check_spelling(structure: Structure, members: &Map<String, Value>) -> Result<()> {
    let known = match structure.name() {
        "VkPhysicalDeviceFeatures" => FEATURES_OF_1_0,
        "VkPhysicalDeviceLimits" => LIMITS_OF_1_0,
        _ => return Ok(()),
    };
    let Some(slip) = members.keys().find(|key| !known.contains(&key.as_str())) else {
        return Ok(());
    };
    let known = Vec::from_iter(known.iter().map(|&name| name.to_owned()));
    let mut message = format!("{} has no member {}", structure.name(), quoted(slip));
    if let Some(near) = nearest(slip, &known).first() {
        message += &format!(": the nearest is `{near}`");
    }
    Err(invalid(message))
}

/// Vulkan's number for what the JSON gives a member; `None` if it is not in the [`expected_form`].
fn value_of(member: Member, json: &Value) -> Option<i64> {
    let row = member.row();
    let json = match row.element {
        Some(index) => json.get(usize::from(index))?,
        None => json,
    };
    match row.kind {
        Kind::Feature | Kind::Flag => json.as_bool().map(i64::from),
        Kind::Max | Kind::Min => json.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i64),
        Kind::Independence => row.kind.value_named(json.as_str()?),
        Kind::Stages | Kind::Operations => bits_of(row.kind, json.as_array()?),
    }
}

/// Names of bits that are newer than the table are passed over.
fn bits_of(kind: Kind, names: &[Value]) -> Option<i64> {
    let mut single_bits = 0;
    let mut groups = Vec::new();
    for name in names {
        match name.as_str()? {
            "VK_SHADER_STAGE_ALL" => groups.push(i64::from(Stages::ALL.bits())),
            "VK_SHADER_STAGE_ALL_GRAPHICS" => groups.push(i64::from(Stages::ALL_GRAPHICS.bits())),
            name => single_bits |= kind.value_named(name).unwrap_or(0),
        }
    }
    // Some tools add a group's name whenever any one of its bits is set, so a group counts only
    // where none of its own bits is named.
    let whole_groups = groups.into_iter().filter(|&group| group & single_bits == 0);
    Some(whole_groups.fold(single_bits, |all, group| all | group))
}

fn expected_form(member: Member) -> &'static str {
    match member.row().kind {
        Kind::Feature | Kind::Flag => "true or false",
        Kind::Stages | Kind::Operations => "a list of Vulkan's names for bits",
        Kind::Independence => "the name of a VkShaderFloatControlsIndependence",
        Kind::Max | Kind::Min if member.row().element.is_some() => "a list of three whole numbers",
        Kind::Max | Kind::Min => "a whole number",
    }
}
