//! One thing that a device has or lacks.

use std::fmt;

use super::table::{Extension, Kind, Member};
use super::version::{ApiVersion, NEWEST};

/// One way to meet a [`Need`](super::Need), under Vulkan's name for it.
///
/// It prints as `Vulkan 1.2`, `shaderInt64` or `maxComputeWorkGroupSize[0] >= 256`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Condition {
    pub(crate) subject: Subject,
    /// 1 where there is nothing to measure.
    pub(crate) value: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Subject {
    /// The N of Vulkan 1.N.
    Version(u8),
    Extension(Extension),
    Member(Member),
}

/// What a [`Condition`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConditionKind {
    /// The application and the device must have at least this version.
    Version,
    /// The extension must be enabled.
    Extension,
    /// The [feature](https://docs.vulkan.org/spec/latest/chapters/features.html) must be enabled.
    Feature,
    /// The property must be true, have the bit, or allow as much as the enumerant does.
    Property,
    /// The [limit](https://docs.vulkan.org/spec/latest/chapters/limits.html) must reach the value:
    /// upwards for a `max…`, and downwards for a `min…`.
    Limit,
}

const VERSION_NAMES: [&str; NEWEST as usize + 1] =
    ["VK_VERSION_1_0", "VK_VERSION_1_1", "VK_VERSION_1_2", "VK_VERSION_1_3", "VK_VERSION_1_4"];

impl Condition {
    /// What it is about.
    pub fn kind(self) -> ConditionKind {
        match (self.subject, self.member_kind()) {
            (Subject::Version(_), _) => ConditionKind::Version,
            (Subject::Extension(_), _) => ConditionKind::Extension,
            (_, Some(Kind::Feature)) => ConditionKind::Feature,
            (_, Some(Kind::Max | Kind::Min)) => ConditionKind::Limit,
            _ => ConditionKind::Property,
        }
    }

    /// Vulkan's name: `VK_VERSION_1_2`, `VK_EXT_mesh_shader`, `shaderInt64`.
    pub fn name(self) -> &'static str {
        match self.subject {
            Subject::Version(minor) => VERSION_NAMES[usize::from(minor)],
            Subject::Extension(extension) => extension.row().name,
            Subject::Member(member) => member.row().summary.map_or(member.row().name, |it| it.1),
        }
    }

    /// The struct that has the feature, property or limit in the newest Vulkan, such as
    /// `VkPhysicalDeviceVulkan12Features`. [`Enabled::features`](super::Enabled::features) has the
    /// struct for a chosen version.
    pub fn structure(self) -> Option<&'static str> {
        Some(self.member()?.structure_under(NEWEST).name())
    }

    /// Which element it is about, for a limit that is an array.
    pub fn element(self) -> Option<usize> {
        self.member()?.row().element.map(usize::from)
    }

    /// Vulkan's number for what is needed: a version, a limit, a bit or an enumerant; 1 for an
    /// extension and for what must be true.
    pub fn value(self) -> i64 {
        match self.subject {
            Subject::Version(minor) => ApiVersion::of_minor(minor).as_raw().into(),
            _ => self.value,
        }
    }

    pub(crate) fn member(self) -> Option<Member> {
        match self.subject {
            Subject::Member(member) => Some(member),
            _ => None,
        }
    }

    pub(crate) fn member_kind(self) -> Option<Kind> {
        self.member().map(|member| member.row().kind)
    }

    /// A value of its subject, as people read it.
    pub(crate) fn describe(self, value: i64) -> String {
        let Some(kind) = self.member_kind() else {
            return format!("Vulkan {}", ApiVersion::from_raw(value as u32));
        };
        let name = |value| Some(kind.names().iter().find(|name| name.1 == value)?.0);
        match kind {
            Kind::Feature | Kind::Flag => (value != 0).to_string(),
            Kind::Stages | Kind::Operations if value != 0 => {
                let bits = (0..32).map(|bit| 1 << bit).filter(|bit| value & bit != 0);
                bits.filter_map(name).collect::<Vec<_>>().join("|")
            }
            _ => name(value).map_or(value.to_string(), str::to_owned),
        }
    }
}

impl From<Extension> for Condition {
    fn from(extension: Extension) -> Self {
        Self { subject: Subject::Extension(extension), value: 1 }
    }
}

/// That the member is true.
impl From<Member> for Condition {
    fn from(member: Member) -> Self {
        member.at(1)
    }
}

impl Member {
    /// That it serves this value.
    pub(crate) const fn at(self, value: i64) -> Condition {
        Condition { subject: Subject::Member(self), value }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Subject::Version(_) = self.subject {
            return f.write_str(&self.describe(self.value()));
        }
        f.write_str(self.name())?;
        if let Some(element) = self.element() {
            write!(f, "[{element}]")?;
        }
        let relation = match self.member_kind() {
            None | Some(Kind::Feature | Kind::Flag) => return Ok(()),
            Some(Kind::Stages | Kind::Operations) => "has",
            Some(Kind::Max | Kind::Independence) => ">=",
            Some(Kind::Min) => "<=",
        };
        write!(f, " {relation} {}", self.describe(self.value))
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
