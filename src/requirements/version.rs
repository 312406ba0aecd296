//! Versions of Vulkan.

use std::fmt;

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

impl fmt::Debug for ApiVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
