//! The parts and the bytes that code reaches, with indices evaluated. Unlike [places](super::places), they depend on
//! the values of specialization constants.
//!
//! Arrays are not expanded. Bytes are a [`Region`]: a run that repeats along some axes. Two arrays
//! are in step again after the least common multiple of their strides, so one such period stands for
//! all their elements.

use std::ops::Range;

use super::places::Flags;
use crate::limits::{Budget, Exhausted};
use crate::sort::Sort;

/// The members or elements that one index may pick. Every `From` sorts before every `Only`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pick {
    /// This one or any later one.
    From(u32),
    /// Exactly this one.
    Only(u32),
}

impl Pick {
    /// An index of which nothing is known.
    pub(crate) const ANY: Self = Self::From(0);

    /// The index, if it is known exactly.
    pub(crate) fn only(self) -> Option<u32> {
        match self {
            Self::Only(index) => Some(index),
            Self::From(_) => None,
        }
    }

    /// The lowest index that it may be.
    pub(crate) fn first(self) -> u32 {
        match self {
            Self::From(index) | Self::Only(index) => index,
        }
    }
}

/// A path within one element of a variable, and what is done there.
pub(crate) struct Reach {
    pub(crate) path: Vec<Pick>,
    pub(crate) region: Region,
    pub(crate) flags: Flags,
    /// The furthest end of any region so far, in a list that is sorted by region.
    pub(crate) furthest: u64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Region {
    /// The first run of bytes.
    start: u64,
    size: u64,
    /// The stride and the count of each axis, from the widest stride.
    repeats: Vec<(u64, u64)>,
}

impl Region {
    /// All of a buffer.
    pub(crate) const WHOLE: Self = Self { start: 0, size: u64::MAX, repeats: Vec::new() };

    /// Each axis is a stride and a count. `None` if the device decides a stride that matters.
    pub(crate) fn new(first: Range<u64>, axes: &[(Option<u32>, u64)]) -> Option<Self> {
        let mut repeats = Vec::new();
        for &(stride, count) in axes {
            if count > 1 && stride != Some(0) {
                repeats.push((u64::from(stride?), count));
            }
        }
        repeats.order_by_key(|&repeat| std::cmp::Reverse(repeat));
        Some(Self { start: first.start, size: first.end.saturating_sub(first.start), repeats })
    }

    /// From its first byte to its last. An end of `u64::MAX` stands for the end of the buffer.
    pub(crate) fn extent(&self) -> Range<u64> {
        self.start..self.rest().end()
    }

    /// The first byte that all these regions have.
    pub(crate) fn shared_byte(
        all: &[&Self],
        budget: &mut Budget,
    ) -> Result<Option<u64>, Exhausted> {
        search(&mut Vec::from_iter(all.iter().map(|region| region.rest())), budget)
    }

    /// Whether the two share a byte. Where that is too hard to tell, they do.
    pub(crate) fn meets(&self, other: &Self) -> bool {
        const MOST_STEPS: usize = 1 << 12;
        !matches!(Self::shared_byte(&[self, other], &mut Budget::of(MOST_STEPS)), Ok(None))
    }

    fn rest(&self) -> Subregion<'_> {
        Subregion { start: self.start, size: self.size, repeats: &self.repeats }
    }
}

/// A part of a region: one choice of its first indices.
#[derive(Clone, Copy)]
struct Subregion<'r> {
    start: u64,
    size: u64,
    repeats: &'r [(u64, u64)],
}

impl Subregion<'_> {
    fn span(self) -> u64 {
        let to_last = self.repeats.iter().map(|&(stride, count)| stride.saturating_mul(count - 1));
        to_last.fold(self.size, u64::saturating_add)
    }

    fn end(self) -> u64 {
        self.start.saturating_add(self.span())
    }

    fn stride(self) -> Option<u64> {
        Some(self.repeats.first()?.0)
    }
}

/// Takes the outermost index of the region with the widest stride, and goes on with each element.
fn search(parts: &mut [Subregion<'_>], budget: &mut Budget) -> Result<Option<u64>, Exhausted> {
    budget.spend(1)?;
    let start = parts.iter().map(|it| it.start).max().unwrap_or(0);
    let end = parts.iter().map(|it| it.end()).min().unwrap_or(0);
    if start >= end {
        return Ok(None);
    }
    let widest = (0..parts.len()).max_by_key(|&at| parts[at].stride()).unwrap_or(0);
    let whole = parts[widest];
    let [(stride, count), ref inner @ ..] = *whole.repeats else { return Ok(Some(start)) };
    let element = Subregion { repeats: inner, ..whole };

    let first = (start - whole.start + 1).saturating_sub(element.span()).div_ceil(stride);
    let last = ((end - 1 - whole.start) / stride).min(count - 1);
    let period = parts.iter().filter_map(|it| it.stride()).fold(stride, least_common_multiple);
    // The first element may be cut by the start, so a whole period follows it.
    for index in first..=last.min(first.saturating_add(period / stride)) {
        parts[widest] = Subregion { start: whole.start + index * stride, ..element };
        if let Some(byte) = search(parts, budget)? {
            return Ok(Some(byte));
        }
    }
    parts[widest] = whole;
    Ok(None)
}

fn least_common_multiple(one: u64, other: u64) -> u64 {
    let mut divisor = one;
    let mut rest = other;
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (one / divisor).saturating_mul(other)
}
