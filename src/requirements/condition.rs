//! One thing that a device has or lacks, and the versions of Vulkan.

use std::fmt;

use super::table::{Extension, Kind, Member};

/// One way to meet a [`Need`](super::Need), under Vulkan's name for it.
///
/// It prints as `Vulkan 1.2`, `shaderInt64` or `maxComputeWorkGroupSize[0] >= 256`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Condition {
    pub(crate) subject: Subject,
    /// The value that a member must serve: a limit, a bit or an enumerant. Otherwise 1.
    pub(crate) value: i64,
}

/// The version, the extension or the member of a struct that a condition is about.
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
        match self.subject {
            Subject::Version(_) => ConditionKind::Version,
            Subject::Extension(_) => ConditionKind::Extension,
            Subject::Member(member) => match member.row().kind {
                Kind::Feature => ConditionKind::Feature,
                Kind::Max | Kind::Min => ConditionKind::Limit,
                _ => ConditionKind::Property,
            },
        }
    }

    /// Vulkan's name: `VK_VERSION_1_2`, `VK_EXT_mesh_shader`, `shaderInt64`.
    pub fn name(self) -> &'static str {
        match self.subject {
            Subject::Version(minor) => VERSION_NAMES[usize::from(minor)],
            Subject::Extension(extension) => extension.row().name,
            Subject::Member(member) => member.newest_name(),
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

    /// That Vulkan is at least 1.`minor`.
    pub(crate) const fn version(minor: u8) -> Self {
        Self { subject: Subject::Version(minor), value: 1 }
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

    /// The N of the lowest Vulkan 1.N under which some device can meet it.
    pub(super) fn least_minor(self) -> u8 {
        match self.subject {
            Subject::Version(minor) => minor,
            Subject::Extension(extension) => extension.row().least_minor,
            Subject::Member(member) if member.binds_only_where_present() => 0,
            Subject::Member(member) => {
                let structure = member.row().structure.row();
                let by_extensions = structure.extensions.iter().map(|it| it.row().least_minor);
                by_extensions.chain(structure.core_since).min().unwrap_or(u8::MAX)
            }
        }
    }

    /// A value of its member as people read it: `true`, a number, or Vulkan's names.
    pub(super) fn describe(self, value: i64) -> String {
        match self.member_kind() {
            None | Some(Kind::Feature | Kind::Flag) => (value != 0).to_string(),
            Some(kind) if kind.is_bits() && value != 0 => {
                let bits = (0..32).map(|number| 1 << number).filter(|bit| value & bit != 0);
                bits.filter_map(|bit| kind.name_of(bit)).collect::<Vec<_>>().join("|")
            }
            Some(kind) => kind.name_of(value).map_or(value.to_string(), str::to_owned),
        }
    }
}

impl Extension {
    /// The condition that it is enabled.
    pub(crate) const fn enabled(self) -> Condition {
        Condition { subject: Subject::Extension(self), value: 1 }
    }
}

impl Member {
    /// The condition that it serves this value: a limit reaches it, or a mask has this bit.
    pub(crate) const fn at(self, value: i64) -> Condition {
        Condition { subject: Subject::Member(self), value }
    }

    /// The condition that a feature is enabled, or that a property is true.
    pub(crate) const fn is_true(self) -> Condition {
        self.at(1)
    }
}

impl From<Extension> for Condition {
    fn from(extension: Extension) -> Self {
        extension.enabled()
    }
}

impl From<Member> for Condition {
    fn from(member: Member) -> Self {
        member.is_true()
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Subject::Version(minor) = self.subject {
            return write!(f, "Vulkan {}", ApiVersion::of_minor(minor));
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

debug_by_display!(Condition);

/// A version of Vulkan, without its patch number. It prints as `1.3`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "apiVersion")]
pub struct ApiVersion {
    major: u8,
    minor: u16,
}

/// The N of the newest Vulkan 1.N that the table knows.
pub(crate) const NEWEST: u8 = 4;

impl ApiVersion {
    /// Vulkan 1.0.
    pub const V1_0: Self = Self::of_minor(0);
    /// Vulkan 1.1.
    pub const V1_1: Self = Self::of_minor(1);
    /// Vulkan 1.2.
    pub const V1_2: Self = Self::of_minor(2);
    /// Vulkan 1.3.
    pub const V1_3: Self = Self::of_minor(3);
    /// Vulkan 1.4.
    pub const V1_4: Self = Self::of_minor(4);

    /// From a number made by `VK_MAKE_API_VERSION`.
    pub const fn from_raw(number: u32) -> Self {
        Self { major: (number >> 22 & 0x7f) as u8, minor: (number >> 12 & 0x3ff) as u16 }
    }

    /// The number for `VkApplicationInfo::apiVersion`.
    pub const fn as_raw(self) -> u32 {
        (self.major as u32) << 22 | (self.minor as u32) << 12
    }

    pub(crate) const fn of_minor(minor: u8) -> Self {
        Self { major: 1, minor: minor as u16 }
    }

    /// The N of the newest known Vulkan 1.N that it includes. To Vulkan, 0 means 1.0.
    pub(crate) fn known_minor(self) -> u8 {
        (0..=NEWEST).rfind(|&minor| Self::of_minor(minor) <= self).unwrap_or(0)
    }
}

impl fmt::Display for ApiVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

debug_by_display!(ApiVersion);
