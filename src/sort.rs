//! A stable sort that is compiled once, and a search in what it has sorted.
//!
//! Each use of the standard library's sorts is compiled anew, and adds about 10 KB to a program. So
//! the library sorts through this file, which has one use. `BTreeMap` costs as much, so the core has none.

use std::cmp::Ordering;

/// Only the positions are sorted, through a `dyn` comparison, so all item types share that code.
pub(crate) trait Sort<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Sort<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if let Some(sources) = sorted_positions(self.len(), &|a, b| compare(&self[a], &self[b])) {
            permute(sources, &mut |a, b| self.swap(a, b));
        }
    }
}

/// Sorts the items by a key, and lets the first with each key absorb the others that have it.
pub(crate) fn merge_by_key<T, K: Ord>(
    items: &mut Vec<T>,
    key: impl Fn(&T) -> K,
    mut absorb: impl FnMut(&mut T, &mut T),
) {
    items.order_by_key(&key);
    items.dedup_by(|next, kept| {
        let is_same = key(next) == key(kept);
        if is_same {
            absorb(kept, next);
        }
        is_same
    });
}

/// The items whose `key` is `wanted`, in a slice that is sorted by that key.
pub(crate) fn equal_range<T, K: Ord>(sorted: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let start = sorted.partition_point(|item| key(item) < wanted);
    let rest = &sorted[start..];
    &rest[..rest.partition_point(|item| key(item) == wanted)]
}

/// Where each item of the sorted list is now. `None` if all are in their places.
fn sorted_positions(
    length: usize,
    compare: &dyn Fn(usize, usize) -> Ordering,
) -> Option<Vec<usize>> {
    let is_sorted = (1..length).all(|at| compare(at - 1, at).is_le());
    if is_sorted {
        return None;
    }
    let mut positions: Vec<usize> = (0..length).collect();
    // Equal items go by their positions. The unstable sort is half the size of the stable one.
    positions.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    Some(positions)
}

/// Brings the item at `sources[n]` to position `n`, for every `n`. It goes round each cycle of the
/// permutation once. A position that is done becomes its own source, so it is not moved again.
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start {
                break;
            }
            swap(at, source);
            at = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Sort;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..200 {
            let mut ours = Vec::from_iter((0..length).map(|at| (random.u8(..12), at)));
            let mut standard = ours.clone();
            ours.order_by_key(|it| it.0);
            standard.sort_by_key(|it| it.0);
            assert_eq!(ours, standard);
        }
    }
}
