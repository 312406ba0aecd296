//! What to create a device with.

use super::condition::{Condition, Subject};
use super::table::{Extension, Member};
use super::version::ApiVersion;

/// The extensions and features to create a device with, as plain data.
#[derive(Clone, PartialEq, Eq, Hash)]
#[doc(alias = "VkDeviceCreateInfo")]
pub struct Enabled {
    pub(crate) version: ApiVersion,
    /// Sorted.
    pub(crate) extensions: Vec<Extension>,
    /// Sorted by their structs under this version.
    pub(crate) features: Vec<Member>,
}

impl Enabled {
    /// The version that the application and the device must both have.
    pub fn version(&self) -> ApiVersion {
        self.version
    }

    /// The device extensions, with those that they depend on, by name.
    #[doc(alias = "ppEnabledExtensionNames")]
    pub fn extensions(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.extensions.iter().map(|it| it.row()).filter(|it| !it.is_instance).map(|it| it.name)
    }

    /// The instance extensions that the device extensions depend on. Only Vulkan 1.0 has any.
    pub fn instance_extensions(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.extensions.iter().map(|it| it.row()).filter(|it| it.is_instance).map(|it| it.name)
    }

    /// Each feature as its struct and its member, such as
    /// `("VkPhysicalDeviceVulkan12Features", "scalarBlockLayout")`. The features of one struct
    /// follow one another, and all the structs may be chained together.
    pub fn features(&self) -> impl ExactSizeIterator<Item = (&'static str, &'static str)> + Clone {
        let minor = self.version.known_minor();
        self.features.iter().map(move |it| (it.structure_under(minor).name(), it.row().name))
    }

    /// Whether the condition's extension or feature is among these.
    pub(super) fn contains(&self, condition: Condition) -> bool {
        match condition.subject {
            Subject::Version(_) => false,
            Subject::Extension(extension) => self.extensions.contains(&extension),
            Subject::Member(member) => self.features.contains(&member),
        }
    }
}

impl std::fmt::Debug for Enabled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Enabled")
            .field("version", &self.version)
            .field("instance_extensions", &self.instance_extensions().collect::<Vec<_>>())
            .field("extensions", &self.extensions().collect::<Vec<_>>())
            .field("features", &self.features().collect::<Vec<_>>())
            .finish()
    }
}
