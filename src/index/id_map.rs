//! A table by id: dense for the ids that a module of its size can plausibly have, hashed beyond.

use crate::binary::id_bound;
use crate::hash::FastMap;

/// Every id has a value, which starts as the default.
#[derive(Clone)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    sparse: FastMap<u32, T>,
}

impl<T: Copy + Default> IdMap<T> {
    pub(crate) fn for_module(words: &[u32]) -> Self {
        Self { dense: vec![T::default(); dense_length(words)], sparse: FastMap::default() }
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

/// A set of ids, kept by their low bits alone, so that a test needs no branch. In a module with
/// sparse ids it may therefore seem to hold ids that were never put in. It never misses one.
#[derive(Clone)]
pub(crate) struct IdFilter {
    /// Each is 0 or 1. The length is a power of two.
    marks: Vec<u8>,
}

impl IdFilter {
    /// The length that modules with thousands of ids get, unless they need more. An id's position is
    /// then its low 16 bits, which lets the scan of such a module use a quicker loop.
    pub(crate) const LARGE: usize = 1 << 16;

    pub(crate) fn for_module(words: &[u32]) -> Self {
        /// With fewer ids, zeroing a large filter would cost more than it saves.
        const MANY_IDS: usize = 4096;
        let ids = dense_length(words);
        let least = if ids < MANY_IDS { 0 } else { Self::LARGE };
        Self { marks: vec![0; ids.next_power_of_two().max(least)] }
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

/// The number of ids that get a dense row. The header's bound is only a claim, and must not decide
/// an allocation. But a definition takes at least two words, which limits how many there can be.
fn dense_length(words: &[u32]) -> usize {
    const ROOM_FOR_GAPS: usize = 4096;
    (id_bound(words) as usize).clamp(1, words.len() / 2 + ROOM_FOR_GAPS)
}
