//! A cache for lists that would take quadratic memory if all were kept.

use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use crate::hash::FastMap;
use crate::limits::CACHED_ITEMS;

/// Forgets everything when it is full, but always keeps the latest list.
pub(crate) struct Recent<Key, Item>(Mutex<Kept<Key, Item>>);

struct Kept<Key, Item> {
    lists: FastMap<Key, Arc<[Item]>>,
    items: usize,
}

impl<Key, Item> Default for Recent<Key, Item> {
    fn default() -> Self {
        Self(Mutex::new(Kept { lists: FastMap::default(), items: 0 }))
    }
}

impl<Key: Hash + Eq, Item> Recent<Key, Item> {
    pub(crate) fn get(&self, key: Key, make: impl FnOnce() -> Vec<Item>) -> Arc<[Item]> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(list) = lock().lists.get(&key) {
            return Arc::clone(list);
        }
        let (list, mut kept) = (Arc::<[Item]>::from(make()), lock());
        if kept.items > CACHED_ITEMS {
            *kept = Kept { lists: FastMap::default(), items: 0 };
        }
        kept.items += list.len() + 1;
        kept.lists.insert(key, Arc::clone(&list));
        list
    }
}
