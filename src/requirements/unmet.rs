//! A need that a device does not meet, and the words for what the device has instead.

use std::fmt;

use super::condition::{Condition, Subject};
use super::need::Need;
use super::support::Support;
use super::table::Structure;
use super::version::ApiVersion;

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
    if device.is_guarantee(condition.member()?) { value_instead(device, condition) } else { None }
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
