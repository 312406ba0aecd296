//! What one device has, whether a driver or a profile says so.

use super::condition::{Condition, Subject};
use super::need::Need;
use super::table::{Extension, Member, Structure};
use super::version::ApiVersion;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Support {
    /// The lower of the application's and the device's.
    pub(crate) version: ApiVersion,
    /// Sorted, and without repeats.
    extensions: Vec<Extension>,
    /// One for each row of the table of members; `None` where the value is not known.
    values: Vec<Option<i64>>,
    /// For each of those, whether it is only the least that Vulkan guarantees, and the device's own
    /// value is not known.
    is_guarantee: Vec<bool>,
}

impl Support {
    /// A device without extensions, of which no value is known.
    pub(crate) fn new(version: ApiVersion) -> Self {
        let count = Member::all().len();
        Self {
            version,
            extensions: Vec::new(),
            values: vec![None; count],
            is_guarantee: vec![false; count],
        }
    }

    pub(crate) fn add_extension(&mut self, extension: Extension) {
        if let Err(at) = self.extensions.binary_search(&extension) {
            self.extensions.insert(at, extension);
        }
    }

    #[cfg(feature = "profiles")]
    pub(crate) fn extensions(&self) -> &[Extension] {
        &self.extensions
    }

    /// Whether the device has the extension, even if the version is too low to enable it.
    pub(crate) fn lists(&self, extension: Extension) -> bool {
        self.extensions.binary_search(&extension).is_ok()
    }

    pub(crate) fn value(&self, member: Member) -> Option<i64> {
        self.values[usize::from(member.0)]
    }

    pub(crate) fn set(&mut self, member: Member, value: i64) {
        self.values[usize::from(member.0)] = Some(value);
        self.is_guarantee[usize::from(member.0)] = false;
    }

    pub(crate) fn is_guarantee(&self, member: Member) -> bool {
        self.is_guarantee[usize::from(member.0)]
    }

    /// Raises a member to what Vulkan guarantees, unless it has as much already.
    #[cfg(feature = "profiles")]
    pub(crate) fn guarantee(&mut self, member: Member, value: i64) {
        let before = self.value(member);
        self.improve(member, value);
        if self.value(member) != before {
            self.is_guarantee[usize::from(member.0)] = true;
        }
    }

    /// Sets a member to the better of this value and the one that it has. Bits add up.
    #[cfg(feature = "profiles")]
    pub(crate) fn improve(&mut self, member: Member, value: i64) {
        let kind = member.row().kind;
        let better = match self.value(member) {
            Some(old) if kind.is_bits() => old | value,
            Some(old) if kind.serves(old, value) => old,
            _ => value,
        };
        if self.value(member) != Some(better) {
            self.set(member, better);
        }
    }

    /// Whether the version, or an extension that can be enabled, provides the struct.
    pub(crate) fn has_structure(&self, structure: Structure) -> bool {
        structure.is_core_in(self.version.known_minor())
            || structure.row().extensions.iter().any(|&extension| self.can_enable(extension))
    }

    /// Instance extensions are the application's to enable, so every device counts as having them.
    pub(crate) fn can_enable(&self, extension: Extension) -> bool {
        let row = extension.row();
        row.least_minor <= self.version.known_minor() && (row.is_instance || self.lists(extension))
    }

    pub(crate) fn meets(&self, condition: Condition) -> bool {
        match condition.subject {
            Subject::Version(minor) => minor <= self.version.known_minor(),
            Subject::Extension(extension) => self.can_enable(extension),
            Subject::Member(member) => {
                if !self.has_structure(member.row().structure) {
                    return member.binds_only_where_present();
                }
                self.value(member).is_some_and(|it| member.row().kind.serves(it, condition.value))
            }
        }
    }

    pub(crate) fn meets_need(&self, need: &Need) -> bool {
        need.alternatives().iter().any(|&condition| self.meets(condition))
    }
}
