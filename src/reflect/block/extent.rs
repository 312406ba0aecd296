//! The bytes that a field reaches over.

use std::ops::Range;

use super::Field;
use super::position::Storage;
use crate::types::Length;

impl Field<'_> {
    /// The field that lies furthest, at any depth of structs; itself if it has none.
    pub(crate) fn last_field(mut self) -> Self {
        while let Some(last) = self.ty().last_member() {
            self = self.enter(last).unwrapped();
        }
        self
    }

    /// Whether there are other fields' bytes between its components.
    pub(crate) fn is_scattered(self) -> bool {
        matches!(self.at.storage, Storage::Scattered { length: 2.., .. })
    }

    /// From its first byte to its last, which is `u64::MAX` if it ends in a runtime array.
    pub(crate) fn extent(self) -> Option<Range<u64>> {
        let offset = self.at.offset?;
        if self.last_field().length() == Some(Length::Runtime) {
            return Some(offset..u64::MAX);
        }
        Some(offset..offset.checked_add(self.size()?)?)
    }

    /// Where its last scalar ends, without the padding that the last stride adds.
    pub(crate) fn data_end(mut self) -> Option<u64> {
        loop {
            self = self.last_field();
            match self.axis() {
                Some((length, _)) => self = self.element(length.fixed()?.checked_sub(1)?)?,
                None => return self.at.offset?.checked_add(self.size()?),
            }
        }
    }

    /// The elements of an array that a buffer of this many bytes has: all of a fixed length, and of
    /// a runtime array those that fit whole.
    pub(crate) fn elements_held(self, buffer_length: usize) -> Option<u64> {
        let (length, stride) = self.axis()?;
        if length != Length::Runtime {
            return length.fixed();
        }
        let first_end = self.element(0)?.bytes().ok()?.end as u64;
        let end = self.at.barrier.unwrap_or(u64::MAX).min(buffer_length as u64);
        match end.checked_sub(first_end) {
            Some(further) => Some(1 + further.checked_div(stride?.into())?),
            None => Some(0),
        }
    }
}
