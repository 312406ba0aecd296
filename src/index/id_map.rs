//! A table by id: dense for the ids that a module of its size can plausibly have, hashed beyond.

use crate::hash::FastMap;

/// Every id has a value, which starts as the default.
#[derive(Clone)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    sparse: FastMap<u32, T>,
}

impl<T: Copy + Default> IdMap<T> {
    /// The header's bound is only a claim, but each definition takes at least two words.
    pub(crate) fn for_module(words: &[u32]) -> Self {
        const ROOM_FOR_GAPS: usize = 4096;
        let bound = words.get(3).map_or(0, |&bound| bound as usize);
        let length = bound.clamp(1, words.len() / 2 + ROOM_FOR_GAPS);
        Self { dense: vec![T::default(); length], sparse: FastMap::default() }
    }

    #[inline]
    pub(crate) fn get(&self, id: u32) -> T {
        match self.dense.get(id as usize) {
            Some(value) => *value,
            None => self.get_sparse(id),
        }
    }

    #[cold]
    fn get_sparse(&self, id: u32) -> T {
        self.sparse.get(&id).copied().unwrap_or_default()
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

    /// The values of the low ids, for a hot loop; `None` once a higher id has a value.
    #[inline]
    pub(crate) fn dense_mut(&mut self) -> Option<&mut [T]> {
        self.sparse.is_empty().then_some(&mut self.dense)
    }
}
