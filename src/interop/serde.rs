//! The stored form of a [`PipelineLayout`]. It is kept apart from the types in memory, so that
//! those can change while stored layouts keep opening.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::layout::PipelineLayout;
use crate::pipeline::{PushRange, SetLayout, Slot};
use crate::vulkan::{BindingFlags, DescriptorType, Stages};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "PipelineLayout", deny_unknown_fields)]
struct Stored {
    /// First, so that a newer format is refused before its contents are read.
    #[serde(deserialize_with = "known_format")]
    format: u32,
    sets: Vec<Vec<StoredSlot>>,
    push_ranges: Vec<StoredRange>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSlot {
    binding: u32,
    descriptor_type: i32,
    count: u32,
    stages: u32,
    flags: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredRange {
    stages: u32,
    offset: u32,
    size: u32,
}

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        FORMAT => Ok(FORMAT),
        other => Err(D::Error::custom(format_args!(
            "the layout is in format {other}, and this spirv-lens reads format {FORMAT}: update it, or rebuild the layout"
        ))),
    }
}

impl Stored {
    fn of(layout: &PipelineLayout) -> Self {
        let slot = |slot: &Slot| StoredSlot {
            binding: slot.binding(),
            descriptor_type: slot.descriptor_type().as_raw(),
            count: slot.count(),
            stages: slot.stages().as_raw(),
            flags: slot.flags().as_raw(),
        };
        let range = |range: &PushRange| StoredRange {
            stages: range.stages().as_raw(),
            offset: range.offset(),
            size: range.size(),
        };
        Self {
            format: FORMAT,
            sets: layout
                .sets()
                .iter()
                .map(|set| set.bindings().iter().map(slot).collect())
                .collect(),
            push_ranges: layout.push_ranges().iter().map(range).collect(),
        }
    }

    fn load(&self) -> Result<PipelineLayout> {
        let slot = |stored: &StoredSlot| {
            let descriptor_type =
                DescriptorType::from_raw(stored.descriptor_type).ok_or_else(|| {
                    Error::new(
                        ErrorKind::InvalidLayout,
                        format!("the descriptor type {} is unknown", stored.descriptor_type),
                    )
                })?;
            let slot = Slot::new(
                stored.binding,
                descriptor_type,
                stored.count,
                Stages::from_bits_retain(stored.stages),
            );
            Ok(slot.with_flags(BindingFlags::from_bits_retain(stored.flags)))
        };
        let range = |stored: &StoredRange| {
            PushRange::new(Stages::from_bits_retain(stored.stages), stored.offset, stored.size)
        };
        let sets = self
            .sets
            .iter()
            .map(|set| SetLayout::new(set.iter().map(slot).collect::<Result<Vec<_>>>()?));
        PipelineLayout::from_parts(
            sets.collect::<Result<_>>()?,
            self.push_ranges.iter().map(range).collect(),
        )
    }
}

/// Writes a format version, and Vulkan's numbers.
impl Serialize for PipelineLayout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::of(self).serialize(serializer)
    }
}

/// Checks the loaded layout against the same rules as a built one.
impl<'de> Deserialize<'de> for PipelineLayout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?.load().map_err(D::Error::custom)
    }
}
