//! [`Table`]: how the descriptors of a set are packed into a heap, and where each resource then lies.
//!
//! The result depends only on the set's layout and the sizes, so programs that share a set share its
//! tables. All sizes and alignments are powers of two, and no alignment is above its size. So in an
//! array whose first element is aligned and whose stride is the size, every element is aligned.

use std::ops::Range;

use super::properties::{DescriptorSize, Heap, HeapProperties, types_of};
use crate::error::{Detail, Error, ErrorKind, Result};
use crate::pipeline::{SetLayout, Slot};
use crate::program::Resource;
use crate::vulkan::DescriptorType;

/// The bytes of a table's index in the push data.
pub(super) const INDEX_BYTES: u64 = 4;

/// The descriptors that one set has in one heap, side by side in the order of their bindings.
///
/// It stands for a descriptor set: take [`size`](Self::size) bytes of the heap for each copy, and
/// choose the copy with [`write_index`](Self::write_index).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    pub(super) set: u32,
    pub(super) heap: Heap,
    pub(super) packed: Packed,
    pub(super) base: Base,
}

/// How a shader finds the start of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Base {
    /// It is at this offset in the heap.
    Fixed(u64),
    /// The word at this offset in the push data is its offset in the heap.
    Pushed(u32),
}

impl Table {
    /// The number of the set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The heap that it lies in.
    pub fn heap(&self) -> Heap {
        self.heap
    }

    /// The bytes up to the end of its last descriptor, not rounded up.
    pub fn size(&self) -> u64 {
        self.packed.size
    }

    /// What its offset in the heap must be a multiple of.
    pub fn alignment(&self) -> u64 {
        self.packed.alignment
    }

    /// Its offset in the heap, if it is [fixed](super::HeapLayoutBuilder::fixed_table).
    pub fn fixed_offset(&self) -> Option<u64> {
        match self.base {
            Base::Fixed(offset) => Some(offset),
            Base::Pushed(_) => None,
        }
    }

    /// Where its index is in the push data, unless it is fixed. The index is a `u32`, and its value
    /// is the table's offset in the heap, in bytes.
    pub fn push_offset(&self) -> Option<u32> {
        match self.base {
            Base::Fixed(_) => None,
            Base::Pushed(push_offset) => Some(push_offset),
        }
    }

    /// Says in the push data that the table starts `offset` bytes into its heap. A fixed table has
    /// no index, so for that this only checks the offset.
    ///
    /// # Errors
    ///
    /// If the offset is not [aligned](Self::alignment), the table would end beyond 32 bits, it is
    /// fixed elsewhere, or `push_data` is too short. Nothing is written then.
    #[doc(alias = "vkCmdPushDataEXT")]
    pub fn write_index(&self, push_data: &mut [u8], offset: u64) -> Result<()> {
        let index = self.checked_offset(offset)?;
        match self.base {
            Base::Fixed(fixed) if fixed == offset => Ok(()),
            Base::Fixed(fixed) => {
                let reason = format!("is fixed at {fixed}, and cannot be at {offset}");
                Err(self.error(ErrorKind::InvalidArgument, &reason))
            }
            Base::Pushed(push_offset) => {
                let given = push_data.len() as u64;
                let from_index = push_data.get_mut(push_offset as usize..).unwrap_or_default();
                let Some(word) = from_index.first_chunk_mut() else {
                    let field = format!("the index of set {}'s {} table", self.set, self.heap);
                    let needed = u64::from(push_offset) + INDEX_BYTES;
                    let detail = Detail::ShortBuffer { field, needed, given };
                    return Err(Error::detailed(ErrorKind::InvalidArgument, detail));
                };
                *word = index.to_le_bytes();
                Ok(())
            }
        }
    }

    /// The table of a set and a heap, among tables that are sorted by those.
    pub(super) fn find(tables: &[Self], set: u32, heap: Heap) -> Option<&Self> {
        let position = tables.binary_search_by_key(&(set, heap), |it| (it.set, it.heap)).ok()?;
        Some(&tables[position])
    }

    /// An offset in the heap as Vulkan takes it, if the table can start there.
    pub(super) fn checked_offset(&self, offset: u64) -> Result<u32> {
        let Packed { size, alignment, .. } = self.packed;
        if offset % alignment != 0 {
            let reason =
                format!("cannot start at {offset}: it must be aligned to {alignment} bytes");
            return Err(self.error(ErrorKind::InvalidArgument, &reason));
        }
        if offset > REACHABLE_BYTES - size {
            let reason =
                format!("cannot start at {offset}: it has {size} bytes, and offsets have 32 bits");
            return Err(self.error(ErrorKind::Overflow, &reason));
        }
        // A table has at least one byte, so its start is below `REACHABLE_BYTES`.
        Ok(offset as u32)
    }

    fn error(&self, kind: ErrorKind, predicate: &str) -> Error {
        let reason = format!("its {} table {predicate}", self.heap);
        Error::detailed(kind, Detail::InvalidTable { set: self.set, binding: None, reason })
    }
}

/// The bytes that the 32-bit offsets of a mapping can reach.
const REACHABLE_BYTES: u64 = 1 << 32;

/// The descriptors of one set in one heap, wherever they may be put.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Packed {
    /// By binding.
    runs: Vec<BindingRun>,
    /// Where the last descriptor ends. At most [`REACHABLE_BYTES`].
    pub(super) size: u64,
    /// The largest alignment of any descriptor.
    pub(super) alignment: u64,
}

/// The descriptors of one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct BindingRun {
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
            packed.runs.push(BindingRun { binding: slot.binding(), offset, stride: element.size });
            packed.size = end;
            packed.alignment = packed.alignment.max(element.alignment);
        }
        Ok(if packed.runs.is_empty() { None } else { Some(packed) })
    }

    pub(super) fn run_of(&self, binding: u32) -> Option<BindingRun> {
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

/// Where the descriptors of a [`Resource`] go in a [`Table`], and what to write them as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TableEntry {
    offset: u64,
    stride: u64,
    count: u32,
    descriptor_type: DescriptorType,
}

impl TableEntry {
    /// The bytes from the start of the table to the first descriptor.
    pub fn offset(self) -> u64 {
        self.offset
    }

    /// The bytes from one descriptor to the next, all of which are the descriptor's own.
    pub fn stride(self) -> u64 {
        self.stride
    }

    /// The number of descriptors: 1, unless the resource's path leaves out an index.
    pub fn count(self) -> u32 {
        self.count
    }

    /// The bytes of all the descriptors in the table.
    pub fn bytes(self) -> Range<u64> {
        self.offset..self.offset + self.stride * u64::from(self.count)
    }

    /// The type for `VkResourceDescriptorInfoEXT`, or `Sampler` in the sampler heap. It is never
    /// combined or mutable.
    pub fn descriptor_type(self) -> DescriptorType {
        self.descriptor_type
    }
}

/// `table` is what the resource's set has in this heap.
pub(super) fn of_resource(
    resource: &Resource,
    heap: Heap,
    table: Option<&Table>,
) -> Result<TableEntry> {
    let ty = resource.descriptor_type();
    if ty == DescriptorType::Mutable {
        let predicate = "has a type that no descriptor of its mutable binding serves";
        return Err(refuse_resource(resource, predicate));
    }
    let Some(descriptor_type) = heap.part_of(ty) else {
        let predicate = format!("is a {ty}, which has nothing in the {heap} heap");
        return Err(refuse_resource(resource, &predicate));
    };
    let Some(run) = table.and_then(|table| table.packed.run_of(resource.binding())) else {
        debug_assert!(resource.slot().immutable_samplers().is_some());
        return Err(refuse_resource(resource, "has an embedded sampler, which lies in no table"));
    };
    let offset = run.offset + run.stride * u64::from(resource.element());
    Ok(TableEntry { offset, stride: run.stride, count: resource.count(), descriptor_type })
}

/// The error for a resource without a place. `predicate` follows its path in the text.
pub(super) fn refuse_resource(resource: &Resource, predicate: &str) -> Error {
    let detail = Detail::InvalidDescriptor {
        path: resource.path().to_owned(),
        set: resource.set(),
        binding: resource.binding(),
        reason: predicate.to_owned(),
    };
    Error::detailed(ErrorKind::InvalidArgument, detail)
}
