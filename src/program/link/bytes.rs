//! Whether two stages take the bytes that both use as the same types.

use std::ops::Range;

use super::blocks::Variant;
use crate::error::{Detail, quoted};
use crate::limits::{Budget, Exhausted};
use crate::pipeline::stages::is_same_kind;
use crate::program::declaration::Site;
use crate::reflect::usage::coverage::join;
use crate::reflect::{Access, EntryPoint, Field, FieldKind, Variable};
use crate::types::ScalarType;

/// A scalar, a vector, a matrix or an address.
#[derive(Clone, Copy)]
struct Leaf<'m> {
    field: Field<'m>,
    /// Of the member that is it, or is an array of it.
    name: Option<&'m str>,
}

type Users<'m> = [(EntryPoint<'m>, Variable<'m>)];

/// With `by_name`, values of one type differ too if their names do.
pub(super) fn check(
    one: &Variant<'_>,
    other: &Variant<'_>,
    site: Site,
    by_name: bool,
    budget: &mut Budget,
    findings: &mut Vec<Detail>,
) -> Result<(), Exhausted> {
    let users = [one.users(budget)?, other.users(budget)?];
    let shared = intersection(&used_bytes(&users[0], budget)?, &used_bytes(&users[1], budget)?);
    let (roots, mut reported) = ([one.contents, other.contents], Vec::new());
    // Each leaf is compared with the one that has its first byte, from both sides.
    for side in [0, 1] {
        for leaf in leaves_in(roots[side], &shared, budget)? {
            let Some(offset) = leaf.field.offset() else { continue };
            let Some(found) = leaf_at(roots[1 - side], offset, budget)? else { continue };
            let pair = if side == 0 { [leaf, found] } else { [found, leaf] };
            let members = pair.map(|leaf| (leaf.name, leaf.field.ty()));
            if agree(leaf, found, by_name) || reported.contains(&members) {
                continue;
            }
            budget.spend(users[0].len() + users[1].len() + reported.len())?;
            if [0, 1].iter().all(|&side| is_used(&users[side], pair[side].field)) {
                reported.push(members);
                let describe = |leaf: Leaf<'_>| {
                    format!(
                        "{} (`{}`)",
                        leaf.name.map_or("a value".into(), quoted),
                        leaf.field.kind()
                    )
                };
                let variables = [one.in_stage(), other.in_stage()];
                findings.push(Detail::BytesMismatch {
                    binding: site.binding(),
                    offset,
                    fields: pair.map(describe),
                    variables,
                });
            }
        }
    }
    Ok(())
}

fn agree(one: Leaf<'_>, other: Leaf<'_>, by_name: bool) -> bool {
    let scalar_or_vector = |kind| match kind {
        FieldKind::Scalar(scalar) => Some((scalar, 1)),
        FieldKind::Vector { scalar, length } => Some((scalar, length)),
        FieldKind::Address => Some((ScalarType::U64, 1)),
        _ => None,
    };
    let (a, b, has_same_name) = (one.field, other.field, one.name == other.name);
    let has_same_type = match (scalar_or_vector(a.kind()), scalar_or_vector(b.kind())) {
        // A `vec3` that stands for a `vec4` of the same name is a part of it.
        (Some(a), Some(b)) => is_same_kind(a.0, b.0) && (a.1 == b.1 || has_same_name),
        _ => {
            (a.kind(), a.matrix_stride(), a.is_row_major())
                == (b.kind(), b.matrix_stride(), b.is_row_major())
        }
    };
    has_same_type && a.offset() == b.offset() && (has_same_name || !by_name)
}

fn is_used(users: &Users<'_>, field: Field<'_>) -> bool {
    users.iter().any(|&(entry, variable)| !entry.usage(variable).field_access(field).is_empty())
}

fn used_bytes(users: &Users<'_>, budget: &mut Budget) -> Result<Vec<Range<u64>>, Exhausted> {
    let mut all = Vec::new();
    for &(entry, variable) in users {
        let ranges = entry.usage(variable).byte_ranges(Access::all());
        budget.spend(1 + ranges.len())?;
        all.extend(ranges);
    }
    Ok(join(all))
}

/// The sorted ranges that overlap `range`.
fn overlapping<'r>(ranges: &'r [Range<u64>], range: &Range<u64>) -> &'r [Range<u64>] {
    let rest = &ranges[ranges.partition_point(|it| it.end <= range.start)..];
    &rest[..rest.partition_point(|it| it.start < range.end)]
}

fn intersection(one: &[Range<u64>], other: &[Range<u64>]) -> Vec<Range<u64>> {
    let cut = |a: &Range<u64>| {
        Vec::from_iter(overlapping(other, a).iter().map(|b| a.start.max(b.start)..a.end.min(b.end)))
    };
    one.iter().flat_map(cut).collect()
}

/// The leaves with bytes in these ranges. A long array repeats itself, so only the first elements
/// in each range are taken.
fn leaves_in<'m>(
    root: Field<'m>,
    ranges: &[Range<u64>],
    budget: &mut Budget,
) -> Result<Vec<Leaf<'m>>, Exhausted> {
    const ELEMENTS: u64 = 16;
    let (mut leaves, mut pending) = (Vec::new(), vec![Leaf { field: root, name: None }]);
    while let Some(next @ Leaf { field, name }) = pending.pop() {
        let extent = field.extent().unwrap_or_default();
        let (touched, before) = (overlapping(ranges, &extent), pending.len());
        match field.kind() {
            _ if touched.is_empty() => {}
            FieldKind::Struct => pending
                .extend(field.source_fields().map(|field| Leaf { field, name: field.name() })),
            FieldKind::Array { stride: Some(stride @ 1..), .. } => {
                let (element_at, mut from) =
                    (|byte: u64| byte.saturating_sub(extent.start) / u64::from(stride), 0);
                for range in touched {
                    let first = element_at(range.start);
                    let elements = first.max(from)
                        ..(element_at(range.end - 1) + 1).min(first.saturating_add(ELEMENTS));
                    from = elements.end.max(from);
                    pending.extend(
                        elements
                            .filter_map(|index| Some(Leaf { field: field.element(index)?, name })),
                    );
                }
            }
            _ => leaves.push(next),
        }
        pending[before..].reverse();
        budget.spend(1 + touched.len() + pending.len() - before)?;
    }
    Ok(leaves)
}

/// The leaf that has a byte, unless that is padding.
fn leaf_at<'m>(
    root: Field<'m>,
    byte: u64,
    budget: &mut Budget,
) -> Result<Option<Leaf<'m>>, Exhausted> {
    let mut found = Some(Leaf { field: root, name: None });
    while let Some(Leaf { field, name }) = found {
        budget.spend(1)?;
        let Some(extent) = field.extent().filter(|extent| extent.contains(&byte)) else {
            return Ok(None);
        };
        found = match field.kind() {
            FieldKind::Struct => field
                .field_from(byte - extent.start)
                .map(|field| Leaf { field, name: field.name() }),
            FieldKind::Array { stride: Some(stride @ 1..), .. } => field
                .element((byte - extent.start) / u64::from(stride))
                .map(|field| Leaf { field, name }),
            _ => break,
        };
    }
    Ok(found)
}
