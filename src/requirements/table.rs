//! The rows of the table that is generated from `vk.xml`, and ways to find them.
//!
//! The table has only the extensions, structs and members that a need can be about. Code refers to
//! one by Vulkan's name in the module [`named`]. Versions are the N of Vulkan 1.N throughout.

use super::condition::Condition;
use super::generated::{self, CAPABILITIES, EXTENSIONS, MEMBERS, SPIRV_EXTENSIONS, STRUCTURES};

pub(crate) use generated::named;

/// A Vulkan extension, by its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Extension(pub(crate) u16);

/// A struct of features or properties, by its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Structure(pub(crate) u16);

/// A feature, a property, a limit or one element of a limit, by its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Member(pub(crate) u16);

pub(crate) struct ExtensionRow {
    pub(crate) name: &'static str,
    pub(crate) is_instance: bool,
    /// The lowest version under which it can be enabled, with all that it depends on.
    pub(crate) least_minor: u8,
    /// Any one of these will do.
    pub(crate) dependencies: &'static [Dependency],
}

/// One way to satisfy what an extension depends on: a version, together with other extensions.
pub(crate) struct Dependency {
    pub(crate) least_minor: u8,
    pub(crate) extensions: &'static [Extension],
}

pub(crate) struct StructureRow {
    /// The current name, and then its aliases.
    pub(super) names: &'static [&'static str],
    /// The first version that has it without an extension.
    pub(crate) core_since: Option<u8>,
    /// Any one of these provides it.
    pub(crate) extensions: &'static [Extension],
}

pub(crate) struct MemberRow {
    pub(crate) kind: Kind,
    /// The struct that first had it.
    pub(crate) structure: Structure,
    pub(crate) name: &'static str,
    /// The index, if the member is an array. Its elements are consecutive rows.
    pub(crate) element: Option<u8>,
    pub(crate) summary: Option<Summary>,
}

/// Where a `VkPhysicalDeviceVulkan1N…` struct repeats a member, sometimes under another name.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub(crate) structure: Structure,
    pub(crate) name: &'static str,
}

/// How a member's value is read and compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Feature,
    /// A property that is true or false.
    Flag,
    /// A `VkShaderStageFlags`.
    Stages,
    /// A `VkSubgroupFeatureFlags`.
    Operations,
    /// A `VkShaderFloatControlsIndependence`.
    Independence,
    /// A limit where more is better.
    Max,
    /// A limit where less is better.
    Min,
}

/// `VkShaderFloatControlsIndependence` by Vulkan's numbers, which do not go by strength.
pub(crate) const INDEPENDENT_32_BIT: i64 = 0;
pub(crate) const INDEPENDENT_ALL: i64 = 1;
const INDEPENDENT_NONE: i64 = 2;

impl Kind {
    /// Whether a device with the value `found` serves a need for `needed`.
    pub(crate) fn serves(self, found: i64, needed: i64) -> bool {
        match self {
            Self::Feature | Self::Flag | Self::Max => found >= needed,
            Self::Min => found <= needed,
            Self::Stages | Self::Operations => found & needed == needed,
            Self::Independence => {
                found == needed || found == INDEPENDENT_ALL || needed == INDEPENDENT_NONE
            }
        }
    }

    /// Whether its values are masks.
    pub(crate) fn is_bits(self) -> bool {
        matches!(self, Self::Stages | Self::Operations)
    }

    /// Vulkan's name for one of its bits or enumerants.
    pub(crate) fn name_of(self, value: i64) -> Option<&'static str> {
        self.names().iter().find(|&&(_, own)| own == value).map(|&(name, _)| name)
    }

    /// The bit or the enumerant that has this name.
    #[cfg(feature = "profiles")]
    pub(crate) fn value_named(self, name: &str) -> Option<i64> {
        self.names().iter().find(|&&(own, _)| own == name).map(|&(_, value)| value)
    }

    /// Empty for booleans and numbers. Aliases come last.
    fn names(self) -> &'static [(&'static str, i64)] {
        match self {
            Self::Stages => generated::STAGE_BITS,
            Self::Operations => generated::OPERATION_BITS,
            Self::Independence => generated::INDEPENDENCE,
            _ => &[],
        }
    }
}

impl Extension {
    pub(crate) fn row(self) -> &'static ExtensionRow {
        &EXTENSIONS[usize::from(self.0)]
    }

    pub(crate) fn find(name: &str) -> Option<Self> {
        EXTENSIONS.binary_search_by_key(&name, |row| row.name).ok().map(|row| Self(row as u16))
    }
}

impl Structure {
    pub(crate) fn row(self) -> &'static StructureRow {
        &STRUCTURES[usize::from(self.0)]
    }

    pub(crate) fn name(self) -> &'static str {
        self.row().names[0]
    }

    /// Whether Vulkan 1.`minor` has it without an extension.
    pub(crate) fn is_core_in(self, minor: u8) -> bool {
        self.row().core_since.is_some_and(|since| since <= minor)
    }

    /// By any of its names.
    #[cfg(any(feature = "profiles", feature = "serde"))]
    pub(crate) fn find(name: &str) -> Option<Self> {
        STRUCTURES.iter().position(|row| row.names.contains(&name)).map(|row| Self(row as u16))
    }

    /// The members that it has or repeats, each with its name here.
    #[cfg(any(feature = "profiles", feature = "serde"))]
    pub(crate) fn members(self) -> impl Iterator<Item = (Member, &'static str)> {
        Member::all().filter_map(move |member| {
            let row = member.row();
            if row.structure == self {
                return Some((member, row.name));
            }
            let summary = row.summary.filter(|summary| summary.structure == self)?;
            Some((member, summary.name))
        })
    }
}

impl Member {
    pub(crate) fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..MEMBERS.len() as u16).map(Self)
    }

    pub(crate) fn row(self) -> &'static MemberRow {
        &MEMBERS[usize::from(self.0)]
    }

    /// A later element of the array that this starts.
    pub(crate) const fn element(self, index: usize) -> Self {
        Self(self.0 + index as u16)
    }

    /// Its name in the newest Vulkan.
    pub(super) fn newest_name(self) -> &'static str {
        self.row().summary.map_or(self.row().name, |summary| summary.name)
    }

    /// The struct to use for it under Vulkan 1.`minor`: its summary if that version has it, and
    /// otherwise its own. Vulkan 1.2 brought the first summaries, also that of Vulkan 1.1.
    pub(crate) fn structure_under(self, minor: u8) -> Structure {
        match self.row().summary {
            Some(summary) if summary.structure.is_core_in(minor) => summary.structure,
            _ => self.row().structure,
        }
    }

    /// Whether its rule binds only a device that has its struct, so that any other device meets it.
    /// The portability subset takes features away, and Vulkan 1.3 added a limit to an older extension.
    pub(crate) fn binds_only_where_present(self) -> bool {
        self == named::maxInlineUniformTotalSize
            || self.row().structure.row().extensions == [named::VK_KHR_portability_subset]
    }
}

/// What enables a capability; `None` if Vulkan, as far as the table knows it, has no such thing.
pub(super) fn for_capability(number: u32) -> Option<&'static [Condition]> {
    let row = CAPABILITIES.binary_search_by_key(&number, |&(own, _)| own).ok()?;
    let (_, alternatives) = CAPABILITIES[row];
    Some(alternatives)
}

/// The same for a SPIR-V extension.
pub(super) fn for_spirv_extension(name: &[u8]) -> Option<&'static [Condition]> {
    let row = SPIRV_EXTENSIONS.binary_search_by_key(&name, |(own, _)| own.as_bytes()).ok()?;
    let (_, alternatives) = SPIRV_EXTENSIONS[row];
    Some(alternatives)
}
