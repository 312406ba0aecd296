//! Look-up by name that stays quick where there are thousands of names.

use std::ops::Range;
use std::sync::OnceLock;

/// The rows of one table, sorted by name and then by row. A short search does without it.
#[derive(Default)]
pub(crate) struct NameIndex(OnceLock<Vec<u32>>);

impl NameIndex {
    /// The rows `within` a table of `count` rows that have the `wanted` name, in their order.
    pub(crate) fn find<'a, Name: Ord + 'a>(
        &'a self,
        count: usize,
        within: Range<usize>,
        name_of: impl Fn(usize) -> Name + Clone + 'a,
        wanted: Name,
    ) -> impl Iterator<Item = usize> + 'a {
        const LONGEST_SCAN: usize = 32;
        let (mut scanned, mut found) = (within.clone(), &[][..]);
        if within.len() > LONGEST_SCAN {
            let sorted = self.0.get_or_init(|| {
                let mut rows: Vec<u32> = (0..count as u32).collect();
                rows.sort_by_cached_key(|&row| name_of(row as usize));
                rows
            });
            let position = |limit| {
                sorted.partition_point(|&row| {
                    (&name_of(row as usize), row as usize) < (&wanted, limit)
                })
            };
            (scanned, found) = (0..0, &sorted[position(within.start)..position(within.end)]);
        }
        let scanned = scanned.filter(move |&row| name_of(row) == wanted);
        scanned.chain(found.iter().map(|&row| row as usize))
    }
}
