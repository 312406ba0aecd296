//! Whether what an entry point touches overlaps a field: by its path, or by its bytes.

use std::ops::Range;
use std::sync::Arc;

use super::coverage::{self, Computed, Pick};
use crate::reflect::{EntryPoint, Field, FieldKind, Variable};
use crate::sort::Sort;
use crate::usage::Flags;

/// A path within one element of a variable, and what is done there.
pub(crate) struct Reach {
    path: Vec<Pick>,
    flags: Flags,
}

/// Sorted by path, so the paths that start alike are together, the shortest first.
fn reaches(entry: EntryPoint<'_>, variable: Variable<'_>) -> Arc<[Reach]> {
    entry.module.derived().reaches.get((entry.index, variable.index), || {
        let mut all = Vec::new();
        coverage::for_each(entry, variable, Computed::Evaluate, |part| {
            all.extend(
                part.is_reached().then(|| Reach { path: part.path().to_vec(), flags: part.flags }),
            );
        });
        all.order_by(|a, b| a.path.cmp(&b.path));
        all.dedup_by(|next, kept| {
            let is_same = next.path == kept.path;
            kept.flags |= if is_same { next.flags } else { Flags::empty() };
            is_same
        });
        all
    })
}

/// What is done at the end of an access chain, within it, or to anything that holds it.
pub(super) fn at_chain(entry: EntryPoint<'_>, variable: Variable<'_>, chain: &[u32]) -> Flags {
    let (all, mut flags) = (reaches(entry, variable), Flags::empty());
    // Each group agrees with the chain, and within itself, up to its depth.
    let mut groups = vec![(&all[..], 0)];
    while let Some((group, depth)) = groups.pop() {
        let Some(&index) = chain.get(depth) else {
            flags |= group.iter().map(|reach| reach.flags).collect();
            continue;
        };
        let up_to = |group: &[Reach], pick: Option<Pick>| {
            group.partition_point(|reach| reach.path.get(depth).copied() <= pick)
        };
        let (ended, mut rest) = group.split_at(up_to(group, None));
        flags |= ended.iter().map(|reach| reach.flags).collect();
        while let Some(pick @ Pick::From(first)) = rest.first().map(|reach| reach.path[depth]) {
            let alike;
            (alike, rest) = rest.split_at(up_to(rest, Some(pick)));
            groups.extend((first <= index).then_some((alike, depth + 1)));
        }
        let rest = &rest[rest.partition_point(|reach| reach.path[depth] < Pick::Only(index))..];
        groups.push((&rest[..up_to(rest, Some(Pick::Only(index)))], depth + 1));
    }
    flags
}

/// What is done with a field, which may be of another module's block for the same buffer.
pub(super) fn at_field(entry: EntryPoint<'_>, variable: Variable<'_>, field: Field<'_>) -> Flags {
    let root = variable.root_field();
    let is_same_place = |own: Field<'_>| match (own.extent(), field.extent()) {
        (None, None) => own.module.has_same_words(field.module) && own.ty().id() == field.ty().id(),
        (own_extent, extent) => own_extent == extent && own.is_scattered() == field.is_scattered(),
    };
    let leads_there = |chain: &Vec<u32>| {
        chain.iter().try_fold(root, |own, &index| own.chain_step(index)).is_some_and(is_same_place)
    };
    if let Some(chain) = field.chain().filter(leads_there) {
        return at_chain(entry, variable, &chain);
    }
    let parts = if field.is_scattered() || matches!(field.kind(), FieldKind::Matrix { .. }) {
        few_parts(field)
    } else {
        None
    };
    if let Some(parts) = parts {
        return parts.map(|part| at_field(entry, variable, part)).collect();
    }
    let wanted = field.extent().unwrap_or(0..u64::MAX);
    let all = reaches(entry, variable);
    all.iter()
        .filter(|reach| touches(root, &reach.path, &wanted))
        .map(|reach| reach.flags)
        .collect()
}

/// The vectors of a matrix, or the components of a vector, unless they are absurdly many.
fn few_parts(field: Field<'_>) -> Option<impl Iterator<Item = Field<'_>>> {
    let count = field.axis()?.0.fixed().filter(|&count| count <= 16)?;
    Some((0..count).filter_map(move |index| field.element(index)))
}

/// Whether anything on a path has one of the `wanted` bytes.
fn touches(root: Field<'_>, path: &[Pick], wanted: &Range<u64>) -> bool {
    let mut pending = vec![(root, path)];
    // Only the elements with an end of the range in them can disappoint, unless elements overlap.
    for _ in 0..64 + 4 * path.len() {
        let Some((field, path)) = pending.pop() else { return false };
        let Some(extent) = field.extent() else { return true };
        if extent.start >= wanted.end || extent.end <= wanted.start {
            continue;
        }
        let (pick, rest) = match path {
            [pick, rest @ ..] => (*pick, rest),
            [] if field.is_scattered() => (Pick::From(0), path),
            [] => return true,
        };
        let indices = match (pick, field.kind()) {
            (Pick::Only(index), _) => [index; 4],
            (Pick::From(first), FieldKind::Array { stride: Some(stride @ 1..), .. }) => {
                let element_at = |byte: u64| {
                    (byte.saturating_sub(extent.start) / u64::from(stride))
                        .try_into()
                        .unwrap_or(u32::MAX)
                };
                let lowest = first.max(element_at(wanted.start));
                [0, 1, 2, 2].map(|step| lowest.saturating_add(step))
            }
            (
                Pick::From(first),
                FieldKind::Matrix { vectors: ..=4, .. } | FieldKind::Vector { length: ..=4, .. },
            ) => [0, 1, 2, 3].map(|step| first.saturating_add(step)),
            _ => return true,
        };
        let distinct = indices.chunk_by(|a, b| a == b).map(|same| same[0]);
        let before = pending.len();
        pending.extend(distinct.filter_map(|index| Some((field.chain_step(index)?, rest))));
        // As for byte ranges, an index out of range blames the whole.
        if pending.len() == before && pick.only().is_some() {
            return true;
        }
    }
    true
}
