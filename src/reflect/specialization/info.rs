//! Specialization in the form that Vulkan takes.

use crate::types::Scalar;

/// A `VkSpecializationMapEntry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkSpecializationMapEntry")]
pub struct MapEntry {
    spec_id: u32,
    offset: u32,
    size: usize,
}

impl MapEntry {
    /// The constant's `constant_id`.
    pub fn spec_id(self) -> u32 {
        self.spec_id
    }

    /// Where its value starts in the data.
    pub fn offset(self) -> u32 {
        self.offset
    }

    /// The bytes of its value: 4 for a boolean.
    pub fn size(self) -> usize {
        self.size
    }
}

/// The contents of a `VkSpecializationInfo`.
///
/// See [its reference page](https://docs.vulkan.org/refpages/latest/refpages/source/VkSpecializationInfo.html).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "VkSpecializationInfo")]
pub struct SpecializationInfo {
    entries: Vec<MapEntry>,
    data: Vec<u8>,
}

impl SpecializationInfo {
    pub(crate) fn of(values: &[(u32, Scalar)]) -> Self {
        let mut info = Self::default();
        for &(spec_id, value) in values {
            let size = value.ty().bits() as usize / 8;
            info.data.resize(info.data.len().next_multiple_of(size), 0);
            info.entries.push(MapEntry { spec_id, offset: info.data.len() as u32, size });
            info.data.extend(&value.to_bits().to_le_bytes()[..size]);
        }
        info
    }

    /// One entry for each constant that was given a value, by id.
    pub fn entries(&self) -> &[MapEntry] {
        &self.entries
    }

    /// The values, each aligned to its size.
    pub fn data(&self) -> &[u8] {
        &self.data
    }
}
