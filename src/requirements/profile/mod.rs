//! Device profiles, in the JSON form of the Vulkan Profiles toolset.
//!
//! The profile and its ancestors are visited depth first, each once. Every entry in their lists of
//! capabilities becomes one promise, and `guarantees` then makes one [`Profile`] of the promises.

mod file;
mod guarantees;

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use self::file::{Declared, File, OtherFiles, Source, invalid};
use self::guarantees::Promise;
use super::Requirements;
use super::condition::ApiVersion;
use super::need::Need;
use super::support::{Support, Unmet};
use crate::error::{Error, Result, bail, listed, not_found, quoted};
use crate::limits::{INHERITED_PROFILES, PROFILE_CAPABILITIES, exceeded};

/// What a device, or every device of a class, is known to have. It is read from the JSON of the
/// [Vulkan Profiles toolset](https://github.com/KhronosGroup/Vulkan-Profiles), which
/// `vulkaninfo --json` writes too.
///
/// What a profile leaves out is taken to be what its version and its extensions guarantee. But
/// where it lists some features of an extension, it does not promise the others.
///
/// ```
/// use spirv_lens::Module;
/// use spirv_lens::requirements::Profile;
///
/// let json = br#"{"profiles": {"VP_GAME_low": {"api-version": "1.1.0", "capabilities": []}}}"#;
/// let profile = Profile::from_json(json, None, &[])?;
/// let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// let needs = Module::from_bytes(&bytes)?.requirements();
/// assert!(profile.unmet(&needs).any(|unmet| unmet.to_string().contains("runtimeDescriptorArray")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(docsrs, doc(cfg(feature = "profiles")))]
pub struct Profile {
    name: String,
    /// What every device with this profile has.
    certain: Support,
    /// A device has one option of each choice. Every option includes what is certain.
    choices: Vec<Vec<Support>>,
}

impl Profile {
    /// Reads a profile from a file. `name` may be left out where the file has one profile. Those
    /// that it inherits from are looked for in the file, and then in the `.json` files beside it.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, and as [`from_json`](Self::from_json).
    pub fn open(path: impl AsRef<Path>, name: Option<&str>) -> Result<Self> {
        let path = path.as_ref();
        profile(&Source::Path(path.to_owned()), name, &|| file::beside(path))
    }

    /// Reads a profile from the bytes of a file. `others` are the files to look for inherited
    /// profiles in.
    ///
    /// # Errors
    ///
    /// If the text is not a file of profiles, a value has the wrong type, a feature or a limit of
    /// Vulkan 1.0 is misspelled, a profile or a capability is missing or ambiguous, or profiles inherit
    /// from one another in a cycle.
    pub fn from_json(json: &[u8], name: Option<&str>, others: &[&[u8]]) -> Result<Self> {
        let others = || others.iter().zip(1..).map(|(json, at)| Source::Bytes(at, json)).collect();
        profile(&Source::Bytes(0, json), name, &others)
    }

    /// The name that the file gives it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The version of Vulkan that it has.
    pub fn version(&self) -> ApiVersion {
        self.certain.version
    }

    /// The same devices for an application that asks for this version, and so must get anything
    /// newer from extensions.
    #[must_use]
    pub fn limited_to(mut self, version: ApiVersion) -> Self {
        for support in self.choices.iter_mut().flatten().chain([&mut self.certain]) {
            support.version = support.version.min(version);
        }
        self
    }

    /// Every need that some device with this profile may fail, with what the profile has instead.
    /// It cannot see the rules that the guide lists as
    /// [not covered](crate::guide::requirements#what-meets-does-not-cover).
    pub fn unmet(&self, requirements: &Requirements) -> impl Iterator<Item = Unmet> {
        let unmet = requirements.needs().filter(|need| !self.promises(need));
        unmet.map(|need| Unmet::new(need, &self.certain, "is not promised to have"))
    }

    /// Whether the need is met by what is certain, or by every option of one choice.
    fn promises(&self, need: &Need) -> bool {
        self.certain.meets_need(need)
            || self.choices.iter().any(|options| options.iter().all(|it| it.meets_need(need)))
    }
}

debug_by_accessors!(Profile: name version);

/// `list_others` gives the files in which a parent may be. It is called only if a parent is neither
/// in `source` nor in the same file as its child.
fn profile<'a>(
    source: &Source<'_>,
    name: Option<&str>,
    list_others: &dyn Fn() -> Vec<Source<'a>>,
) -> Result<Profile> {
    let file = Rc::new(source.read()?);
    let name = chosen_name(&file, name)?;
    let mut family = Family {
        first_file: Rc::clone(&file),
        list_others,
        other_files: None,
        descendants: Vec::new(),
        finished: Vec::new(),
        promises: Vec::new(),
        capability_count: 0,
        version: ApiVersion::V1_0,
    };
    family.visit(&file, name)?;
    Ok(guarantees::profile(name, family.version, &family.promises))
}

/// The name that the caller asks for, or else that of the file's only profile.
fn chosen_name<'f>(file: &'f File, asked: Option<&'f str>) -> Result<&'f str> {
    let mut names = file.profiles.keys().map(String::as_str);
    match asked {
        Some(name) if file.profiles.contains_key(name) => Ok(name),
        Some(name) => Err(not_found("profile", name, names)),
        None if names.len() > 1 => {
            let names = listed(names.map(quoted));
            bail!(Ambiguous, "the file has several profiles, so name one: {names}")
        }
        None => names.next().ok_or_else(|| invalid("the file has no profile")),
    }
}

/// The state of the walk over a profile and its ancestors.
struct Family<'o, 'a> {
    /// The file of the profile that was asked for.
    first_file: Rc<File>,
    list_others: &'o dyn Fn() -> Vec<Source<'a>>,
    /// Read when first needed.
    other_files: Option<OtherFiles<'a>>,
    /// The profiles whose parents are being visited, from the one that was asked for.
    descendants: Vec<String>,
    /// The profiles that have been visited with all their ancestors.
    finished: Vec<String>,
    promises: Vec<Promise>,
    /// How many capabilities all the visited profiles list, to hold against the limit.
    capability_count: usize,
    /// The highest version among the visited profiles.
    version: ApiVersion,
}

impl Family<'_, '_> {
    /// Adds the promises of a profile and of its ancestors. The limit on their number also bounds the
    /// depth of the recursion.
    fn visit(&mut self, file: &Rc<File>, name: &str) -> Result<()> {
        if self.descendants.len() + self.finished.len() > INHERITED_PROFILES {
            return Err(exceeded("the number of inherited profiles", INHERITED_PROFILES));
        }
        // `OtherFiles` reads a file once for its names and again for its contents.
        let Some(declared) = file.profiles.get(name) else {
            let name = quoted(name);
            bail!(InvalidProfile, "the file of the profile {name} changed while it was read");
        };
        self.add_promises(file, name, declared)?;

        self.descendants.push(name.to_owned());
        for parent in &declared.parents {
            self.refuse_cycle(parent)?;
            if !self.finished.contains(parent) {
                let parents_file = self.file_of(parent, name, file)?;
                self.visit(&parents_file, parent)?;
            }
        }
        self.descendants.pop();
        self.finished.push(name.to_owned());
        Ok(())
    }

    fn refuse_cycle(&self, parent: &str) -> Result<()> {
        let Some(start) = self.descendants.iter().position(|it| it == parent) else {
            return Ok(());
        };
        let mut cycle: Vec<String> =
            self.descendants[start..].iter().map(|it| quoted(it)).collect();
        cycle.push(quoted(parent));
        Err(invalid(format!("profiles inherit in a cycle: {}", cycle.join(" from "))))
    }

    /// The file that defines a parent: its child's, or else the first file, or else one of the others.
    fn file_of(&mut self, parent: &str, child: &str, childs_file: &Rc<File>) -> Result<Rc<File>> {
        for file in [childs_file, &self.first_file] {
            if file.profiles.contains_key(parent) {
                return Ok(Rc::clone(file));
            }
        }
        let others = self.other_files.get_or_insert_with(|| OtherFiles::new((self.list_others)()));
        others.find(parent, child).map(Rc::new)
    }

    /// Adds one promise for each entry in a profile's own list of capabilities.
    fn add_promises(&mut self, file: &File, profile: &str, declared: &Declared) -> Result<()> {
        let Some(version) = parse_version(&declared.version) else {
            bail!(
                InvalidProfile,
                "the api-version of {} must be like `1.3.204`, and is {}",
                quoted(profile),
                quoted(&declared.version)
            );
        };
        self.version = self.version.max(version);

        // A large capability may be listed many times, so each is read only once.
        let mut already_read = BTreeMap::<&str, Support>::new();
        for entry in &declared.capabilities {
            let names = entry.names();
            self.capability_count += names.len();
            if self.capability_count > PROFILE_CAPABILITIES {
                let what = "the number of a profile's capabilities";
                return Err(exceeded(what, PROFILE_CAPABILITIES));
            }
            if names.is_empty() {
                return Err(fault_in(profile, "a list of alternative capabilities is empty"));
            }
            let mut options = Vec::new();
            for name in names {
                if !already_read.contains_key(name.as_str()) {
                    already_read.insert(name, read_capability(file, profile, name, version)?);
                }
                options.push(already_read[name.as_str()].clone());
            }
            self.promises.push(options);
        }
        Ok(())
    }
}

fn read_capability(file: &File, profile: &str, name: &str, version: ApiVersion) -> Result<Support> {
    let Some(capability) = file.capabilities.get(name) else {
        return Err(fault_in(profile, &format!("the capability {} is not defined", quoted(name))));
    };
    file::read(capability, version)
        .map_err(|error| fault_in(profile, &format!("capability {}: {error}", quoted(name))))
}

fn fault_in(profile: &str, cause: &str) -> Error {
    invalid(format!("in the profile {}, {cause}", quoted(profile)))
}

/// Takes `1.3` and `1.3.204`.
fn parse_version(text: &str) -> Option<ApiVersion> {
    let numbers = text.split('.').map(|it| it.parse::<u16>().ok()).collect::<Option<Vec<_>>>()?;
    match numbers[..] {
        [1, minor] | [1, minor, _] => Some(ApiVersion::of_minor(minor.try_into().ok()?)),
        _ => None,
    }
}
