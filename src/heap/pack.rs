//! Packs the descriptors of a set into one heap, in the order of their bindings.
//!
//! The result depends only on the set's layout and the sizes, so programs that share a set share its
//! tables. All sizes and alignments are powers of two, and no alignment is above its size. So in an
//! array whose first element is aligned and whose stride is the size, every element is aligned.

use super::kind::{Heap, types_of};
use super::properties::{DescriptorSize, HeapProperties};
use crate::error::{Detail, Error, ErrorKind, Result};
use crate::pipeline::{SetLayout, Slot};

/// The bytes that the 32-bit offsets of a mapping can reach.
pub(super) const REACHABLE_BYTES: u64 = 1 << 32;

/// The descriptors of one set in one heap, wherever they may be put.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Packed {
    /// By binding.
    runs: Vec<Run>,
    /// Where the last descriptor ends. At most [`REACHABLE_BYTES`].
    pub(super) size: u64,
    /// The largest alignment of any descriptor.
    pub(super) alignment: u64,
}

/// The descriptors of one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Run {
    binding: u32,
    /// From the start of the table.
    pub(super) offset: u64,
    pub(super) stride: u64,
}

impl Packed {
    /// `None` if the set has no descriptors in this heap.
    pub(super) fn of_set(
        set: u32,
        layout: &SetLayout,
        heap: Heap,
        properties: HeapProperties,
    ) -> Result<Option<Self>> {
        let mut packed = Self { runs: Vec::new(), size: 0, alignment: 1 };
        for &slot in layout.bindings() {
            let element = element_size(slot, heap, properties)
                .map_err(|reason| refuse(ErrorKind::InvalidLayout, set, slot, reason))?;
            let Some(element) = element else { continue };
            let offset = packed.size.next_multiple_of(element.alignment);
            let end = offset + element.size * u64::from(slot.count());
            if end > REACHABLE_BYTES {
                let reason = format!(
                    "its descriptors end at byte {end} of the {heap} table, and offsets have 32 bits: lower the counts"
                );
                return Err(refuse(ErrorKind::Overflow, set, slot, &reason));
            }
            packed.runs.push(Run { binding: slot.binding(), offset, stride: element.size });
            packed.size = end;
            packed.alignment = packed.alignment.max(element.alignment);
        }
        Ok(if packed.runs.is_empty() { None } else { Some(packed) })
    }

    pub(super) fn run_of(&self, binding: u32) -> Option<Run> {
        let position = self.runs.binary_search_by_key(&binding, |run| run.binding).ok()?;
        Some(self.runs[position])
    }
}

/// What one element of a slot takes in a heap; `None` if nothing. An element of a mutable slot has
/// room for any of its types. The error is the reason why no heap can hold the slot.
fn element_size(
    slot: Slot,
    heap: Heap,
    properties: HeapProperties,
) -> Result<Option<DescriptorSize>, &'static str> {
    // An immutable sampler is embedded in the mapping, and lies in no table.
    if heap == Heap::Sampler && slot.immutable_samplers().is_some() {
        return Ok(None);
    }
    let mut sizes = Vec::new();
    for part in types_of(slot).into_iter().filter_map(|ty| heap.part_of(ty)) {
        sizes.push(properties.size_of(part)?);
    }
    Ok(sizes.into_iter().reduce(DescriptorSize::covering))
}

/// The error for a slot that cannot go into a heap.
pub(super) fn refuse(kind: ErrorKind, set: u32, slot: Slot, reason: &str) -> Error {
    let binding = Some(slot.binding());
    Error::detailed(kind, Detail::InvalidTable { set, binding, reason: reason.to_owned() })
}
