//! A need that a device does not meet.

use std::fmt;

use super::need::Need;

/// A need that a device does not meet, or is not known to meet.
///
/// It prints as the need, with what the device has instead.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(docsrs, doc(cfg(any(feature = "ash-0-38", feature = "profiles"))))]
pub struct Unmet {
    pub(super) need: Need,
    pub(super) values: Vec<Option<i64>>,
    /// What follows "the device" in a sentence; empty for an unknown need.
    pub(super) finding: String,
}

impl Unmet {
    /// The need.
    pub fn need(&self) -> &Need {
        &self.need
    }

    /// What the device has for each [alternative](Need::alternatives), to compare with its
    /// [`value`](super::Condition::value). `None` where the device has no value, or none is known.
    pub fn device_values(&self) -> &[Option<i64>] {
        &self.values
    }
}

impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.need.wanted())?;
        if !self.finding.is_empty() {
            write!(f, " (the device {})", self.finding)?;
        }
        self.need.write_cause(f)
    }
}
