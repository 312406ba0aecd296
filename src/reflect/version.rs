//! Versions of SPIR-V.

use std::fmt;

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: u8,
    minor: u8,
}

impl Version {
    /// The version `major.minor`, to compare with.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// The 1 of 1.6.
    pub const fn major(self) -> u8 {
        self.major
    }

    /// The 6 of 1.6.
    pub const fn minor(self) -> u8 {
        self.minor
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
