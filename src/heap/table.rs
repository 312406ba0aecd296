//! [`Table`], and all its public methods.

use super::kind::Heap;
use super::pack::{Packed, REACHABLE_BYTES};
use crate::error::{Detail, Error, ErrorKind, Result};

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
