//! The rows of the generated table, and ways to find them.

use super::condition::{Condition, Subject};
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

/// Versions are the N of Vulkan 1.N, here and in the other rows.
pub(crate) struct ExtensionRow {
    pub(crate) name: &'static str,
    pub(crate) is_instance: bool,
    pub(crate) least_version: u8,
    /// Any one will do: a least version, and other extensions.
    pub(crate) dependencies: &'static [(u8, &'static [Extension])],
}

pub(crate) struct StructureRow {
    /// The current name, and then its aliases.
    names: &'static [&'static str],
    pub(crate) core_since: Option<u8>,
    /// Any one of these provides it.
    pub(crate) extensions: &'static [Extension],
}

pub(crate) struct MemberRow {
    pub(crate) kind: Kind,
    /// The struct that first had it.
    pub(crate) structure: Structure,
    pub(crate) name: &'static str,
    pub(crate) element: Option<u8>,
    /// The `VkPhysicalDeviceVulkan1N…` struct that repeats it, and its name there.
    pub(crate) summary: Option<(Structure, &'static str)>,
}

/// How a member's value is read and compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Feature,
    /// A property that is true or false.
    Flag,
    Stages,
    Operations,
    /// A `VkShaderFloatControlsIndependence`.
    Independence,
    /// A limit where more is better.
    Max,
    /// A limit where less is better.
    Min,
}

/// `VkShaderFloatControlsIndependence` by Vulkan's numbers, which do not go by strength.
pub(crate) const INDEPENDENCE: [(&str, i64); 3] = [
    ("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY", INDEPENDENT_32_BIT),
    ("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL", INDEPENDENT_ALL),
    ("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE", INDEPENDENT_NONE),
];
pub(crate) const INDEPENDENT_32_BIT: i64 = 0;
pub(crate) const INDEPENDENT_ALL: i64 = 1;
const INDEPENDENT_NONE: i64 = 2;

impl Kind {
    /// Whether a device with the value `found` serves a need for `needed`.
    #[cfg(any(feature = "ash-0-38", feature = "profiles"))]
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

    /// Vulkan's names for its bits or values; empty for booleans and numbers.
    pub(crate) fn names(self) -> &'static [(&'static str, i64)] {
        match self {
            Self::Stages => generated::STAGE_BITS,
            Self::Operations => generated::OPERATION_BITS,
            Self::Independence => &INDEPENDENCE,
            _ => &[],
        }
    }
}

impl Extension {
    pub(crate) fn row(self) -> &'static ExtensionRow {
        &EXTENSIONS[usize::from(self.0)]
    }

    #[cfg(any(feature = "ash-0-38", feature = "profiles", feature = "serde"))]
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
            let mut homes = [(row.structure, row.name)].into_iter().chain(row.summary);
            Some((member, homes.find(|home| home.0 == self)?.1))
        })
    }
}

impl Member {
    #[cfg(any(feature = "ash-0-38", feature = "profiles", feature = "serde"))]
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

    /// The struct to use for it under a version. Vulkan 1.2 brought the first summaries.
    pub(crate) fn structure_under(self, version: u8) -> Structure {
        let summary = self.row().summary.map(|(summary, _)| summary);
        let usable = summary.filter(|it| it.row().core_since.is_some_and(|since| since <= version));
        usable.unwrap_or(self.row().structure)
    }

    /// Whether its rule binds only a device that has its struct.
    pub(crate) fn binds_only_where_present(self) -> bool {
        self == named::maxInlineUniformTotalSize
            || self.row().structure.row().extensions == [named::VK_KHR_portability_subset]
    }
}

/// What enables a capability; `None` if Vulkan, as far as the table knows it, has no such thing.
pub(super) fn for_capability(number: u32) -> Option<&'static [Condition]> {
    CAPABILITIES.binary_search_by_key(&number, |row| row.0).ok().map(|row| CAPABILITIES[row].1)
}

/// The same for a SPIR-V extension.
pub(super) fn for_spirv_extension(name: &[u8]) -> Option<&'static [Condition]> {
    let row = SPIRV_EXTENSIONS.binary_search_by_key(&name, |row| row.0.as_bytes()).ok()?;
    Some(SPIRV_EXTENSIONS[row].1)
}

// What the generated rows are written with.

pub(crate) const fn v(version: u8) -> Condition {
    Condition { subject: Subject::Version(version), value: 1 }
}

pub(crate) const fn e(row: u16) -> Condition {
    Condition { subject: Subject::Extension(Extension(row)), value: 1 }
}

pub(super) const fn m(row: u16, value: i64) -> Condition {
    Condition { subject: Subject::Member(Member(row)), value }
}

pub(super) const fn extension(
    name: &'static str,
    is_instance: bool,
    least_version: u8,
    dependencies: &'static [(u8, &'static [Extension])],
) -> ExtensionRow {
    ExtensionRow { name, is_instance, least_version, dependencies }
}

pub(super) const fn structure(
    names: &'static [&'static str],
    core_since: Option<u8>,
    extensions: &'static [Extension],
) -> StructureRow {
    StructureRow { names, core_since, extensions }
}

pub(super) const fn member(
    kind: Kind,
    structure: u16,
    name: &'static str,
    element: Option<u8>,
    summary: Option<(Structure, &'static str)>,
) -> MemberRow {
    MemberRow { kind, structure: Structure(structure), name, element, summary }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requirements::need::MOST_ALTERNATIVES;

    #[test]
    fn the_table_fits_in_the_keys_of_needs() {
        let rows = CAPABILITIES.iter().map(|it| it.1).chain(SPIRV_EXTENSIONS.iter().map(|it| it.1));
        assert!(rows.map(<[_]>::len).all(|count| (1..=MOST_ALTERNATIVES).contains(&count)));
        assert!(MEMBERS.len() < 1 << 15);
    }
}
