//! Device profiles, in the JSON form of the Vulkan Profiles toolset.

mod file;
mod guarantees;
mod merge;
mod other_files;
mod resolve;
mod stated;

use std::path::Path;

use file::Source;

use super::list::Requirements;
use super::need::Need;
use super::support::Support;
use super::unmet::Unmet;
use super::version::ApiVersion;
use crate::error::Result;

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
        resolve::profile(&Source::Path(path.to_owned()), name, &|| file::beside(path))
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
        resolve::profile(&Source::Bytes(0, json), name, &others)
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

impl std::fmt::Debug for Profile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Profile")
            .field("name", &self.name)
            .field("version", &self.version())
            .finish_non_exhaustive()
    }
}
