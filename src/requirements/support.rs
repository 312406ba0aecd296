//! What one device has, whether a driver or a profile says so, and the needs that it does not meet.

use std::fmt;

use super::condition::{ApiVersion, Condition, Subject};
use super::need::Need;
use super::table::{Extension, Member, Structure};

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
        let values = vec![None; count];
        Self { version, extensions: Vec::new(), values, is_guarantee: vec![false; count] }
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

/// A need that a device does not meet, or is not known to meet.
///
/// It prints as the need, with what the device has instead.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(docsrs, doc(cfg(any(feature = "ash-0-38", feature = "profiles"))))]
pub struct Unmet {
    need: Need,
    values: Vec<Option<i64>>,
    /// Such as "the device has 16384"; empty for an unknown need.
    finding: String,
}

impl Unmet {
    /// `if_unknown` is what to say of a member whose value is not known. It stands between "the
    /// device" and the member's name, as "is not promised to have" does.
    pub(crate) fn new(need: &Need, device: &Support, if_unknown: &str) -> Self {
        let alternatives = need.alternatives();
        let mut of_device: Vec<String> = Vec::new();
        let mut guarantees: Vec<String> = Vec::new();
        for &condition in alternatives {
            // A need's only alternative has just been printed, so its name is not repeated.
            let name =
                (alternatives.len() > 1).then(|| need.qualifier(condition) + condition.name());
            let name = name.as_deref();
            if let Some(value) = guaranteed_instead(device, condition) {
                guarantees.push(value_in_words(condition, value, name));
                continue;
            }
            let finding = finding(device, condition, if_unknown, name);
            if !of_device.contains(&finding) {
                of_device.push(finding);
            }
        }
        let mut clauses = Vec::new();
        if !of_device.is_empty() {
            clauses.push(format!("the device {}", of_device.join(", ")));
        }
        if !guarantees.is_empty() {
            clauses.push(format!("Vulkan guarantees only {}", guarantees.join(", ")));
        }
        Self {
            need: need.clone(),
            values: alternatives.iter().map(|&it| value_instead(device, it)).collect(),
            finding: clauses.join("; "),
        }
    }

    /// The need.
    pub fn need(&self) -> &Need {
        &self.need
    }

    /// What the device has for each [alternative](Need::alternatives), to compare with its
    /// [`value`](super::Condition::value). `None` where the device has no value, or none is known. For
    /// what a profile leaves out, it is the value that Vulkan guarantees.
    pub fn device_values(&self) -> &[Option<i64>] {
        &self.values
    }
}

/// The device's value for a condition that it does not meet.
fn value_instead(device: &Support, condition: Condition) -> Option<i64> {
    match condition.subject {
        Subject::Version(_) => Some(device.version.as_raw().into()),
        Subject::Extension(_) => Some(0),
        Subject::Member(member) if device.has_structure(member.row().structure) => {
            device.value(member)
        }
        Subject::Member(_) => None,
    }
}

/// The same, if that value is only what Vulkan guarantees.
fn guaranteed_instead(device: &Support, condition: Condition) -> Option<i64> {
    let is_guarantee = device.is_guarantee[usize::from(condition.member()?.0)];
    value_instead(device, condition).filter(|_| is_guarantee)
}

fn value_in_words(condition: Condition, value: i64, name: Option<&str>) -> String {
    let value = condition.describe(value);
    name.map_or_else(|| value.clone(), |name| format!("{name} = {value}"))
}

/// Why the device does not meet a condition, in words that follow "the device".
fn finding(device: &Support, condition: Condition, if_unknown: &str, name: Option<&str>) -> String {
    let called = name.unwrap_or("it");
    match condition.subject {
        Subject::Version(_) => format!("has Vulkan {}", device.version),
        Subject::Extension(extension) if device.lists(extension) => {
            format!("cannot enable {condition} under Vulkan {}", device.version)
        }
        Subject::Extension(_) => format!("lacks {called}"),
        Subject::Member(member) if !device.has_structure(member.row().structure) => {
            format!("lacks {}", providers(member.row().structure))
        }
        Subject::Member(member) => match device.value(member) {
            None => format!("{if_unknown} {called}"),
            Some(value) => format!("has {}", value_in_words(condition, value, name)),
        },
    }
}

/// The version and the extensions that have a struct, such as "Vulkan 1.3 and VK_KHR_maintenance4".
fn providers(structure: Structure) -> String {
    let mut names = Vec::new();
    if let Some(minor) = structure.row().core_since {
        names.push(format!("Vulkan {}", ApiVersion::of_minor(minor)));
    }
    names.extend(structure.row().extensions.iter().map(|it| it.row().name.to_owned()));
    names.join(" and ")
}

impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.need.wanted())?;
        if !self.finding.is_empty() {
            write!(f, " ({})", self.finding)?;
        }
        self.need.write_cause(f)
    }
}
