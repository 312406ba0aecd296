//! The parts and the bytes that code reaches, with indices evaluated. Unlike places, they depend on
//! the values of specialization constants.
//!
//! Arrays are not expanded. Bytes are a [`Region`]: a run that repeats along some axes. Two arrays
//! are in step again after the least common multiple of their strides, so one such period stands for
//! all their elements.

use std::hash::Hash;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::places::Flags;
use crate::hash::FastMap;
use crate::limits::{Budget, CACHED_ITEMS, Exhausted};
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

    fn rest(&self) -> Rest<'_> {
        Rest { start: self.start, size: self.size, repeats: &self.repeats }
    }
}

/// A part of a region: one choice of its first indices.
#[derive(Clone, Copy)]
struct Rest<'r> {
    start: u64,
    size: u64,
    repeats: &'r [(u64, u64)],
}

impl Rest<'_> {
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
fn search(rests: &mut [Rest<'_>], budget: &mut Budget) -> Result<Option<u64>, Exhausted> {
    budget.spend(1)?;
    let start = rests.iter().map(|it| it.start).max().unwrap_or(0);
    let end = rests.iter().map(|it| it.end()).min().unwrap_or(0);
    if start >= end {
        return Ok(None);
    }
    let widest = (0..rests.len()).max_by_key(|&at| rests[at].stride()).unwrap_or(0);
    let whole = rests[widest];
    let [(stride, count), ref inner @ ..] = *whole.repeats else { return Ok(Some(start)) };
    let element = Rest { repeats: inner, ..whole };

    let first = (start - whole.start + 1).saturating_sub(element.span()).div_ceil(stride);
    let last = ((end - 1 - whole.start) / stride).min(count - 1);
    let period = rests.iter().filter_map(|it| it.stride()).fold(stride, least_common_multiple);
    // The first element may be cut by the start, so a whole period follows it.
    for index in first..=last.min(first.saturating_add(period / stride)) {
        rests[widest] = Rest { start: whole.start + index * stride, ..element };
        if let Some(byte) = search(rests, budget)? {
            return Ok(Some(byte));
        }
    }
    rests[widest] = whole;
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

/// Forgets everything when it is full, but always keeps the latest list.
pub(crate) struct Recent<Key, Item>(Mutex<Kept<Key, Item>>);

struct Kept<Key, Item> {
    lists: FastMap<Key, Arc<[Item]>>,
    /// The items in all lists, and one more for each list, so that empty ones count too.
    items: usize,
}

impl<Key, Item> Default for Recent<Key, Item> {
    fn default() -> Self {
        Self(Mutex::new(Kept { lists: FastMap::default(), items: 0 }))
    }
}

impl<Key: Hash + Eq, Item> Recent<Key, Item> {
    /// The list under `key`, which is made if it is not there. The lock is not held meanwhile, so
    /// two threads may both make it.
    pub(crate) fn get(&self, key: Key, make: impl FnOnce() -> Vec<Item>) -> Arc<[Item]> {
        if let Some(list) = self.lock().lists.get(&key) {
            return Arc::clone(list);
        }
        let list = Arc::<[Item]>::from(make());
        let mut kept = self.lock();
        if kept.items > CACHED_ITEMS {
            *kept = Kept { lists: FastMap::default(), items: 0 };
        }
        kept.items += list.len() + 1;
        kept.lists.insert(key, Arc::clone(&list));
        list
    }

    /// Every list in the cache is whole, even after a panic in another thread.
    fn lock(&self) -> MutexGuard<'_, Kept<Key, Item>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
