//! The bytes that a field reaches over.

use std::ops::Range;

use super::Field;
use super::leaf::{Axis, Leaf};
use super::position::{Storage, size_of_scalar};
use crate::types::Length;
use crate::usage::{Pick, Region};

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

    /// Its extent, without any padding at its end that HLSL has packed the next member into.
    fn own_extent(self) -> Option<Range<u64>> {
        let extent = self.extent()?;
        if extent.end <= self.at.barrier.unwrap_or(u64::MAX) {
            return Some(extent);
        }
        Some(extent.start..self.data_end().unwrap_or(extent.end))
    }

    /// The bytes of its numbers, or all of its structs, in every element of the arrays `around` it.
    /// `None` if the device decides.
    pub(crate) fn region(self, around: &[Axis]) -> Option<Region> {
        let leaf = Leaf::of(self);
        let mut axes = Vec::from_iter(around.iter().map(|axis| axis.repeat_from(0)));
        let Some(scalar) = leaf.element.scalar() else {
            return Region::new(self.own_extent()?, &axes);
        };
        axes.extend(leaf.axes.iter().map(|axis| axis.repeat_from(0)));
        let start = leaf.offset?;
        Region::new(start..start.saturating_add(size_of_scalar(scalar).into()), &axes)
    }

    /// The bytes that an access chain from here may touch.
    pub(crate) fn region_at(mut self, path: &[Pick]) -> Region {
        let mut axes = Vec::new();
        // The bytes between the components of a scattered vector are not its own.
        for pick in path.iter().map(Some).chain([None]) {
            let Some(pick) = pick.or(self.is_scattered().then_some(&Pick::ANY)) else { break };
            // A constant index out of range is undefined behaviour, and the whole array is blamed.
            let Some(part) = self.chain_step(pick.first()) else { break };
            if let (Pick::From(first), Some((length, stride))) = (*pick, self.axis()) {
                axes.push(Axis { length, stride }.repeat_from(first));
            }
            self = part;
        }
        self.own_extent().and_then(|first| Region::new(first, &axes)).unwrap_or(Region::WHOLE)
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
