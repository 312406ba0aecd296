//! The crate's one hash map. `fxhash` is unmaintained (RUSTSEC-2025-0057), so only this file names it.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::LazyLock;

/// A fast map for integer keys that come from the input.
pub(crate) type FastMap<K, V> = HashMap<K, V, Keyed>;
pub(crate) type FastSet<K> = HashSet<K, Keyed>;

static SECRET: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(0_u8));

/// Fx alone only multiplies, so ids that share their low bits would share a bucket. A secret
/// start and a final mix take the choice of bucket away from whoever chose the ids.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Keyed;

pub(crate) struct KeyedHasher(fxhash::FxHasher64);

impl BuildHasher for Keyed {
    type Hasher = KeyedHasher;

    fn build_hasher(&self) -> KeyedHasher {
        let mut hasher = fxhash::FxHasher64::default();
        hasher.write_u64(*SECRET);
        KeyedHasher(hasher)
    }
}

impl Hasher for KeyedHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn write_u32(&mut self, value: u32) {
        self.0.write_u32(value);
    }

    fn write_usize(&mut self, value: usize) {
        self.0.write_usize(value);
    }

    fn finish(&self) -> u64 {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let state = self.0.finish();
        let mixed = (state ^ (state >> 32)).wrapping_mul(GOLDEN_RATIO);
        mixed ^ (mixed >> 32)
    }
}

/// The items that have one key, for each key in the order in which it first comes.
pub(crate) fn grouped<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups = Vec::new();
    // A key may be text, for which Fx has collisions that no secret start prevents.
    let mut positions = HashMap::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}

/// 128 bits that tell values apart in one step. The keys are secret, so no input can aim at them.
pub(crate) fn fingerprint(value: &(impl Hash + ?Sized)) -> [u64; 2] {
    static KEYS: LazyLock<[RandomState; 2]> = LazyLock::new(Default::default);
    KEYS.each_ref().map(|key| key.hash_one(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_with_equal_low_bits_spread_over_buckets() {
        let buckets: std::collections::HashSet<u64> =
            (0..4096_u32).map(|i| Keyed.hash_one(i << 20) & 0xfff).collect();
        // Random placement fills 63% of them; plain Fx fills one.
        assert!(buckets.len() > 2000, "{}", buckets.len());
    }
}
