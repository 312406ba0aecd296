//! The stored form of a [`PipelineLayout`]. It is kept apart from the types in memory, so that
//! those can change while stored layouts keep opening.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Result, bail, error_of};
use crate::pipeline::{PipelineLayout, PushRange, SetLayout, Slot};
use crate::sort::Sort;
use crate::vulkan::{BindingFlags, DescriptorType, Stages};

const NEWEST_FORMAT: u32 = 2;

/// Format 2 is format 1 followed by `additions`. Only the newest format is written.
#[derive(Serialize, Deserialize)]
#[serde(rename = "PipelineLayout", deny_unknown_fields)]
struct Stored {
    /// First, so that a newer format is refused before its contents are read.
    format: Format,
    sets: Vec<Vec<StoredSlot>>,
    push_ranges: Vec<StoredRange>,
    #[serde(default)]
    additions: Option<Additions>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(transparent)]
struct Format(#[serde(deserialize_with = "known_format")] u32);

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Additions {
    push_set: Option<u32>,
    /// By set and binding.
    slots: Vec<SlotAdditions>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SlotAdditions {
    set: u32,
    binding: u32,
    mutable_types: Vec<i32>,
    immutable_samplers: Option<u64>,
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
        known @ 1..=NEWEST_FORMAT => Ok(known),
        other => Err(D::Error::custom(format_args!(
            "the layout is in format {other}, and this spirv-lens reads formats 1 to {NEWEST_FORMAT}: update it, or rebuild the layout"
        ))),
    }
}

fn descriptor_type(raw: i32) -> Result<DescriptorType> {
    DescriptorType::from_raw(raw)
        .ok_or_else(|| error_of!(InvalidLayout, "the descriptor type {raw} is unknown"))
}

impl Additions {
    fn of(layout: &PipelineLayout) -> Self {
        let mut additions = Self::default();
        for (set, layout) in (0..).zip(layout.sets()) {
            if layout.is_push() {
                additions.push_set = Some(set);
            }
            let slots = layout.bindings().iter().map(|slot| SlotAdditions {
                set,
                binding: slot.binding(),
                mutable_types: slot.mutable_types().map(DescriptorType::as_raw).collect(),
                immutable_samplers: slot.immutable_samplers(),
            });
            additions.slots.extend(
                slots.filter(|it| !it.mutable_types.is_empty() || it.immutable_samplers.is_some()),
            );
        }
        additions
    }

    /// Each set's slots must be sorted.
    fn apply(&self, sets: &mut [Vec<Slot>]) -> Result<()> {
        if self.push_set.is_some_and(|set| set as usize >= sets.len()) {
            bail!(InvalidLayout, "the push-descriptor set is not among the sets");
        }
        if !self.slots.is_sorted_by(|a, b| (a.set, a.binding) < (b.set, b.binding)) {
            bail!(InvalidLayout, "the additions are out of order, or name a binding twice");
        }
        for added in &self.slots {
            let SlotAdditions { set, binding, .. } = *added;
            let slot = sets.get_mut(set as usize).and_then(|slots| {
                let at = slots.binary_search_by_key(&binding, |slot| slot.binding()).ok()?;
                slots.get_mut(at)
            });
            let Some(slot) = slot else {
                bail!(
                    InvalidLayout,
                    "set {set}, binding {binding} has additions, but does not exist"
                );
            };
            let types = added.mutable_types.iter().map(|&raw| descriptor_type(raw));
            *slot = slot.with_mutable_types(&types.collect::<Result<Vec<_>>>()?);
            if let Some(key) = added.immutable_samplers {
                *slot = slot.with_immutable_samplers(key);
            }
        }
        Ok(())
    }
}

impl StoredSlot {
    fn of(slot: &Slot) -> Self {
        Self {
            binding: slot.binding(),
            descriptor_type: slot.descriptor_type().as_raw(),
            count: slot.count(),
            stages: slot.stages().as_raw(),
            flags: slot.flags().as_raw(),
        }
    }

    /// Unknown stages and flags are kept, so that the set's own checks refuse them.
    fn load(&self) -> Result<Slot> {
        let stages = Stages::from_bits_retain(self.stages);
        let slot =
            Slot::new(self.binding, descriptor_type(self.descriptor_type)?, self.count, stages);
        Ok(slot.with_flags(BindingFlags::from_bits_retain(self.flags)))
    }
}

impl Stored {
    fn of(layout: &PipelineLayout) -> Self {
        let range = |it: &PushRange| StoredRange {
            stages: it.stages().as_raw(),
            offset: it.offset(),
            size: it.size(),
        };
        let sets =
            layout.sets().iter().map(|set| set.bindings().iter().map(StoredSlot::of).collect());
        Self {
            format: Format(NEWEST_FORMAT),
            sets: sets.collect(),
            push_ranges: layout.push_ranges().iter().map(range).collect(),
            additions: Some(Additions::of(layout)),
        }
    }

    fn load(self) -> Result<PipelineLayout> {
        let additions = match (self.format.0, self.additions) {
            (1, None) => Additions::default(),
            (2, Some(additions)) => additions,
            _ => bail!(InvalidLayout, "a layout has `additions` in format 2, and only there"),
        };
        let mut slots_by_set = Vec::new();
        for stored in &self.sets {
            let mut slots = stored.iter().map(StoredSlot::load).collect::<Result<Vec<_>>>()?;
            slots.order_by_key(|slot| slot.binding());
            slots_by_set.push(slots);
        }
        additions.apply(&mut slots_by_set)?;
        let mut sets = Vec::new();
        for (set, slots) in (0..).zip(slots_by_set) {
            let is_push = additions.push_set == Some(set);
            sets.push(SetLayout::restored(slots, is_push, super::set::refuse_slot)?);
        }
        let range = |it: &StoredRange| {
            PushRange::new(Stages::from_bits_retain(it.stages), it.offset, it.size)
        };
        PipelineLayout::from_parts(sets, self.push_ranges.iter().map(range).collect())
    }
}

/// Without field names, only the format tells whether `additions` follow.
struct ByFormat;

impl<'de> Visitor<'de> for ByFormat {
    type Value = Stored;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a pipeline layout")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Stored, A::Error> {
        Stored::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Stored, A::Error> {
        let missing = A::Error::missing_field;
        let format: Format = fields.next_element()?.ok_or_else(|| missing("format"))?;
        Ok(Stored {
            format,
            sets: fields.next_element()?.ok_or_else(|| missing("sets"))?,
            push_ranges: fields.next_element()?.ok_or_else(|| missing("push_ranges"))?,
            additions: if format.0 == 1 { None } else { fields.next_element()?.flatten() },
        })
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
        const FIELDS: &[&str] = &["format", "sets", "push_ranges", "additions"];
        let stored = deserializer.deserialize_struct("PipelineLayout", FIELDS, ByFormat)?;
        stored.load().map_err(D::Error::custom)
    }
}
