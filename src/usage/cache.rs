//! Lists that are costly to make, kept within a bound on memory.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::hash::FastMap;
use crate::limits::CACHED_ITEMS;

/// Forgets everything when it is full, but always keeps the latest list.
pub(crate) struct ListCache<Key, Item>(Mutex<Kept<Key, Item>>);

struct Kept<Key, Item> {
    lists: FastMap<Key, Arc<[Item]>>,
    /// The items in all lists, and one more for each list, so that empty ones count too.
    items: usize,
}

impl<Key, Item> Default for ListCache<Key, Item> {
    fn default() -> Self {
        Self(Mutex::new(Kept { lists: FastMap::default(), items: 0 }))
    }
}

impl<Key: Hash + Eq, Item> ListCache<Key, Item> {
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
