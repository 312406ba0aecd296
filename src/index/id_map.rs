//! A table by id: dense for the ids that a module of its size can plausibly have, hashed beyond.

use crate::hash::FastMap;

/// Every id has a value, which starts as the default.
#[derive(Clone)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    sparse: FastMap<u32, T>,
}

impl<T: Copy + Default> IdMap<T> {
    pub(crate) fn for_module(words: &[u32]) -> Self {
        Self { dense: filled(dense_length(words)), sparse: FastMap::default() }
    }

    #[inline]
    pub(crate) fn get(&self, id: u32) -> T {
        self.get_ref(id).copied().unwrap_or_default()
    }

    /// `None` stands for the default.
    #[inline]
    pub(crate) fn get_ref(&self, id: u32) -> Option<&T> {
        self.dense.get(id as usize).or_else(|| self.get_sparse(id))
    }

    #[cold]
    fn get_sparse(&self, id: u32) -> Option<&T> {
        self.sparse.get(&id)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: u32) -> &mut T {
        #[cold]
        fn sparse_entry<T: Default>(sparse: &mut FastMap<u32, T>, id: u32) -> &mut T {
            sparse.entry(id).or_default()
        }
        match self.dense.get_mut(id as usize) {
            Some(value) => value,
            None => sparse_entry(&mut self.sparse, id),
        }
    }
}

/// A set of ids that may also hold ids that were never put in, but only in a module with sparse
/// ids. In return, a test needs no branch.
#[derive(Clone)]
pub(crate) struct IdFilter {
    /// A power of two long.
    marks: Vec<u8>,
}

impl IdFilter {
    /// The length at which an id's low half is its position, which is the quickest to read.
    pub(crate) const HALF_WORD: usize = 1 << 16;

    pub(crate) fn for_module(words: &[u32]) -> Self {
        const IDS_THAT_REPAY_ZEROING: usize = 4096;
        let ids = dense_length(words);
        let least = if ids < IDS_THAT_REPAY_ZEROING { 0 } else { Self::HALF_WORD };
        Self { marks: filled(ids.next_power_of_two().max(least)) }
    }

    #[inline]
    pub(crate) fn may_contain(&self, id: u32) -> bool {
        self.marks[id as usize & (self.marks.len() - 1)] != 0
    }

    #[inline]
    pub(crate) fn insert_if(&mut self, id: u32, condition: bool) {
        let at = id as usize & (self.marks.len() - 1);
        self.marks[at] |= u8::from(condition);
    }

    /// The marks, each 0 or 1, by the low bits of an id: for a hot loop.
    #[inline]
    pub(crate) fn marks_mut(&mut self) -> &mut [u8] {
        &mut self.marks
    }
}

/// The header's bound is only a claim, but each definition takes at least two words.
fn dense_length(words: &[u32]) -> usize {
    const ROOM_FOR_GAPS: usize = 4096;
    words.get(3).map_or(0, |&bound| bound as usize).clamp(1, words.len() / 2 + ROOM_FOR_GAPS)
}

/// `vec!` would call `calloc`, which in glibc skips the per-thread cache. The spare element keeps
/// the optimizer from making the same call.
fn filled<T: Copy + Default>(length: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(length + 1);
    values.resize(length, T::default());
    values
}
