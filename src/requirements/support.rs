//! What one device has, whether a driver or a profile says so.

use super::condition::{Condition, Subject};
use super::need::Need;
use super::table::{Extension, Member, Structure};
use super::unmet::Unmet;
use super::version::ApiVersion;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Support {
    /// The lower of the application's and the device's.
    pub(crate) version: ApiVersion,
    /// Sorted.
    extensions: Vec<Extension>,
    /// By member; `None` where it is not known.
    values: Vec<Option<i64>>,
}

impl Support {
    pub(crate) fn new(version: ApiVersion) -> Self {
        Self { version, extensions: Vec::new(), values: vec![None; Member::all().len()] }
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

    pub(crate) fn value(&self, member: Member) -> Option<i64> {
        self.values[usize::from(member.0)]
    }

    pub(crate) fn set(&mut self, member: Member, value: Option<i64>) {
        self.values[usize::from(member.0)] = value;
    }

    pub(crate) fn has_structure(&self, structure: Structure) -> bool {
        let row = structure.row();
        row.core_since.is_some_and(|since| since <= self.version.known_minor())
            || row.extensions.iter().any(|&extension| self.meets(extension.into()))
    }

    pub(crate) fn meets(&self, condition: Condition) -> bool {
        match condition.subject {
            Subject::Version(version) => version <= self.version.known_minor(),
            Subject::Extension(extension) => {
                let row = extension.row();
                row.least_version <= self.version.known_minor()
                    && (row.is_instance || self.extensions.binary_search(&extension).is_ok())
            }
            Subject::Member(member) if self.has_structure(member.row().structure) => {
                self.value(member).is_some_and(|it| member.row().kind.serves(it, condition.value))
            }
            Subject::Member(member) => member.binds_only_where_present(),
        }
    }

    pub(crate) fn meets_need(&self, need: &Need) -> bool {
        need.alternatives.iter().any(|&condition| self.meets(condition))
    }

    /// The report on a need that it does not meet. `silence` explains a value that is not known.
    pub(crate) fn unmet(&self, need: &Need, silence: &str) -> Unmet {
        let mut findings: Vec<String> = Vec::new();
        let mut values = Vec::new();
        for &condition in need.alternatives() {
            let (value, finding) = self.finding(condition, silence, need.alternatives().len() > 1);
            values.push(value);
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
        Unmet { need: need.clone(), values, finding: findings.join(", ") }
    }

    /// The device's value, and what to say of "the device".
    fn finding(
        &self,
        condition: Condition,
        silence: &str,
        is_one_of_several: bool,
    ) -> (Option<i64>, String) {
        let has = |value| (Some(value), format!("has {}", condition.describe(value)));
        let lacks = |what: &str| format!("lacks {what}");
        match condition.subject {
            Subject::Version(_) => has(self.version.as_raw().into()),
            Subject::Extension(extension) if self.extensions.contains(&extension) => {
                (Some(0), format!("cannot enable {condition} under Vulkan {}", self.version))
            }
            Subject::Extension(_) if !is_one_of_several => (Some(0), lacks("it")),
            Subject::Extension(_) => (Some(0), lacks(condition.name())),
            Subject::Member(member) if !self.has_structure(member.row().structure) => {
                let row = member.row().structure.row();
                let core = row.core_since.map(|it| format!("Vulkan {}", ApiVersion::of_minor(it)));
                let extensions = row.extensions.iter().map(|it| it.row().name.to_owned());
                (None, lacks(&core.into_iter().chain(extensions).collect::<Vec<_>>().join(" and ")))
            }
            Subject::Member(member) => match self.value(member) {
                None if !is_one_of_several => (None, format!("{silence} it")),
                Some(value) if !is_one_of_several => has(value),
                None => (None, format!("{silence} {}", condition.name())),
                Some(value) => (
                    Some(value),
                    format!("has {} = {}", condition.name(), condition.describe(value)),
                ),
            },
        }
    }
}
