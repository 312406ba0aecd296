//! Look-up by name that stays quick where there are thousands of names.

use std::ops::Range;
use std::sync::OnceLock;

use crate::sort::Sort;

/// The rows of one table, sorted by name and then by row. They are sorted when the first long
/// search needs that. Every call on one index must be about the same table.
#[derive(Default)]
pub(crate) struct NameIndex(OnceLock<Vec<u32>>);

impl NameIndex {
    /// The rows of a table of `count` rows that have the `wanted` name, in their order.
    pub(crate) fn find<Name: Ord>(
        &self,
        count: usize,
        name_of: impl Fn(usize) -> Name,
        wanted: Name,
    ) -> Vec<usize> {
        let candidates = self.candidates(count, 0..count, &name_of, &wanted);
        candidates.filter(|&row| name_of(row) == wanted).collect()
    }

    /// The first of those rows that lies `within` a part of the table.
    pub(crate) fn first_within<Name: Ord>(
        &self,
        count: usize,
        within: Range<usize>,
        name_of: impl Fn(usize) -> Name,
        wanted: Name,
    ) -> Option<usize> {
        self.candidates(count, within, &name_of, &wanted).find(|&row| name_of(row) == wanted)
    }

    /// The rows `within` that may have the name, in their order: all of a short range, and of a
    /// long one just those that do.
    fn candidates<Name: Ord>(
        &self,
        count: usize,
        within: Range<usize>,
        name_of: &impl Fn(usize) -> Name,
        wanted: &Name,
    ) -> Box<dyn Iterator<Item = usize> + '_> {
        const LONGEST_SCAN: usize = 32;
        if within.len() <= LONGEST_SCAN {
            return Box::new(within);
        }
        let sorted = self.0.get_or_init(|| {
            let names = Vec::from_iter((0..count).map(name_of));
            let mut rows = Vec::from_iter(0..count as u32);
            rows.order_by_key(|&row| &names[row as usize]);
            rows
        });
        // Where a row with the wanted name would be among the sorted ones.
        let position_of = |row: usize| {
            sorted.partition_point(|&other| {
                (&name_of(other as usize), other as usize) < (wanted, row)
            })
        };
        let found = &sorted[position_of(within.start)..position_of(within.end)];
        Box::new(found.iter().map(|&row| row as usize))
    }
}
