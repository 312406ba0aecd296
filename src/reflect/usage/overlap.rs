//! Whether what an entry point touches overlaps a field: by its path, or by its bytes.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::coverage::{self, Computed};
use crate::reflect::{EntryPoint, Field, FieldKind, Variable};
use crate::sort::{Sort, equal_range};
use crate::usage::{Flags, Pick, Reach};

/// All that an entry point reaches in a variable, each path once. It is sorted by path, so the
/// paths that start alike are together, the shortest first.
fn reaches(entry: EntryPoint<'_>, variable: Variable<'_>) -> Arc<[Reach]> {
    entry.module.derived().reaches.get((entry.index, variable.index), || {
        let mut all = Vec::new();
        coverage::for_each(entry, variable, Computed::Evaluate, |part| {
            if part.is_reached() {
                all.push(Reach { path: part.path().to_vec(), flags: part.flags });
            }
        });
        all.order_by(|a, b| a.path.cmp(&b.path));
        all.dedup_by(|next, kept| {
            let is_same = next.path == kept.path;
            if is_same {
                kept.flags |= next.flags;
            }
            is_same
        });
        all
    })
}

fn all_flags(reaches: &[Reach]) -> Flags {
    reaches.iter().map(|reach| reach.flags).collect()
}

/// What is done at the end of an access chain, within it, or to anything that holds it.
///
/// The sorted paths are searched like a tree, one index at a time. A *group* is a run of paths whose
/// first `depth` picks are equal, and allow the chain's first `depth` indices.
pub(super) fn at_chain(entry: EntryPoint<'_>, variable: Variable<'_>, chain: &[u32]) -> Flags {
    let all = reaches(entry, variable);
    let mut flags = Flags::empty();
    let mut groups = vec![(&all[..], 0)];
    while let Some((group, depth)) = groups.pop() {
        let Some(&index) = chain.get(depth) else {
            // The chain has ended, so all of these lie within what it leads to.
            flags |= all_flags(group);
            continue;
        };
        // In a group, a path that ends here comes first, then each `From`, then each `Only`.
        let next_pick = |reach: &Reach| reach.path.get(depth).copied();
        let ending_here = equal_range(group, None, next_pick);
        flags |= all_flags(ending_here);
        let mut rest = &group[ending_here.len()..];
        while let Some(Pick::From(first)) = rest.first().and_then(next_pick) {
            let alike = equal_range(rest, Some(Pick::From(first)), next_pick);
            if first <= index {
                groups.push((alike, depth + 1));
            }
            rest = &rest[alike.len()..];
        }
        groups.push((equal_range(rest, Some(Pick::Only(index)), next_pick), depth + 1));
    }
    flags
}

/// What is done with a field, which may be of another module's block for the same buffer.
pub(super) fn at_field(entry: EntryPoint<'_>, variable: Variable<'_>, field: Field<'_>) -> Flags {
    let root = variable.root_field();
    // Where the field's own indices lead to the same place in this variable, they are the answer.
    if let Some(chain) = field.chain() {
        let own = chain.iter().try_fold(root, |own, &index| own.chain_step(index));
        if own.is_some_and(|own| is_same_place(own, field)) {
            return at_chain(entry, variable, &chain);
        }
    }
    // Otherwise its bytes decide. Those of a matrix, or of a vector that runs across one, have gaps
    // that are not theirs, so such a field is taken part by part.
    if field.is_scattered() || matches!(field.kind(), FieldKind::Matrix { .. }) {
        if let Some(parts) = few_parts(field) {
            return parts.map(|part| at_field(entry, variable, part)).collect();
        }
    }
    let wanted = field.extent().unwrap_or(0..u64::MAX);
    reaches(entry, variable)
        .iter()
        .filter(|reach| touches(root, &reach.path, &wanted))
        .map(|reach| reach.flags)
        .collect()
}

fn is_same_place(one: Field<'_>, other: Field<'_>) -> bool {
    if one.extent().is_none() && other.extent().is_none() {
        // Without offsets, only fields of one module can be known to be the same.
        return one.module.has_same_words(other.module) && one.ty().id() == other.ty().id();
    }
    one.extent() == other.extent() && one.is_scattered() == other.is_scattered()
}

/// The vectors of a matrix, or the components of a vector, unless they are absurdly many.
fn few_parts(field: Field<'_>) -> Option<impl Iterator<Item = Field<'_>>> {
    let count = field.axis()?.0.fixed().filter(|&count| count <= 16)?;
    Some((0..count).filter_map(move |index| field.element(index)))
}

/// Whether anything on a path has one of the `wanted` bytes. In doubt the answer is yes.
///
/// It goes down the path from `root`, trying a few indices wherever a pick allows several, and
/// drops each field that lies outside the wanted bytes.
fn touches(root: Field<'_>, path: &[Pick], wanted: &Range<u64>) -> bool {
    // At each level, only the two elements that hold an end of the range can lead nowhere. So this
    // is enough, unless an invalid module makes elements overlap.
    let most_steps = 64 + 4 * path.len();
    let mut pending = vec![(root, path)];
    for _ in 0..most_steps {
        let Some((field, path)) = pending.pop() else { return false };
        let Some(extent) = field.extent() else { return true };
        if extent.start >= wanted.end || extent.end <= wanted.start {
            continue;
        }
        let (pick, rest) = match path {
            [pick, rest @ ..] => (*pick, rest),
            // The bytes between the components of a scattered vector are not its own.
            [] if field.is_scattered() => (Pick::ANY, path),
            [] => return true,
        };
        let Some(indices) = indices_to_try(field, extent.start, pick, wanted.start) else {
            return true;
        };
        let before = pending.len();
        pending
            .extend(indices.filter_map(|index| field.chain_step(index)).map(|part| (part, rest)));
        // As for byte ranges, a constant index that is out of range blames the whole field.
        if pending.len() == before && pick.only().is_some() {
            return true;
        }
    }
    true
}

/// The indices into `field`, which starts at the byte `start`, that are enough to stand for a pick.
/// `None` for a kind of field where that is not known.
fn indices_to_try(
    field: Field<'_>,
    start: u64,
    pick: Pick,
    first_wanted_byte: u64,
) -> Option<RangeInclusive<u32>> {
    let first = match pick {
        Pick::Only(index) => return Some(index..=index),
        Pick::From(first) => first,
    };
    match field.kind() {
        // Of three elements from the first wanted one, the second is wholly wanted unless the range
        // ends before the third. All elements are alike, so no later one can add anything.
        FieldKind::Array { stride: Some(stride @ 1..), .. } => {
            let element = first_wanted_byte.saturating_sub(start) / u64::from(stride);
            let lowest = first.max(element.try_into().unwrap_or(u32::MAX));
            Some(lowest..=lowest.saturating_add(2))
        }
        FieldKind::Matrix { vectors: ..=4, .. } | FieldKind::Vector { length: ..=4, .. } => {
            Some(first..=first.saturating_add(3))
        }
        _ => None,
    }
}
