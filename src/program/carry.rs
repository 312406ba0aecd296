//! Moves a buffer's values to a block that has changed, by name.

use std::collections::BTreeSet;

use super::Parameter;
use super::compare::{partner, push_step};
use crate::error::Result;
use crate::limits::{Budget, too_much_work};
use crate::reflect::block::lattice::{Lattice, Refusal};
use crate::reflect::{Field, FieldKind};

pub(super) fn carry_over(
    new: &Parameter,
    buffer: &mut [u8],
    old: Field<'_>,
    old_buffer: &[u8],
) -> Result<Vec<String>> {
    for (field, given) in [(new.as_field(), buffer.len()), (old, old_buffer.len())] {
        let needed = field.bytes()?.end;
        if needed > given {
            return Err(Refusal::Short { needed, given }.explain(field));
        }
    }
    // On a copy, so that a failure changes nothing.
    let (mut carried, mut left_out) = (buffer.to_vec(), BTreeSet::new());
    let mut budget = Budget::for_analysis(buffer.len());
    let mut pending = vec![(new.as_field(), Some(old), new.path().to_owned())];
    while let Some((to, from, path)) = pending.pop() {
        let before = pending.len();
        match (from.map(|from| (from, to.kind(), from.kind())), Lattice::of(to)) {
            (Some((from, FieldKind::Struct, FieldKind::Struct)), _) => {
                pending.extend(
                    to.source_fields()
                        .map(|field| (field, partner(field, from), push_step(&path, field))),
                );
            }
            (
                Some((from, FieldKind::Array { .. }, FieldKind::Array { .. })),
                Err(Refusal::NotPlain),
            ) => {
                let within = |array: Field<'_>, index, bytes: &[u8]| {
                    array.element(index)?.bytes().ok().filter(|it| it.end <= bytes.len()).map(drop)
                };
                let both = (0..=buffer.len() as u64).take_while(|&index| {
                    within(to, index, buffer).and(within(from, index, old_buffer)).is_some()
                });
                pending.extend(both.filter_map(|index| {
                    Some((to.element(index)?, from.element(index), format!("{path}[]")))
                }));
            }
            (_, Err(refusal @ (Refusal::Overlapping | Refusal::Unplaced))) => {
                return Err(refusal.explain(to));
            }
            (Some((from, ..)), Ok(lattice))
                if Lattice::of(from)
                    .is_ok_and(|old| lattice.copy_from(&mut carried, &old, old_buffer)) => {}
            _ => _ = left_out.insert(path),
        }
        let work = pending[before..].iter().map(|(.., path)| 1 + path.len() / 64).sum();
        budget.spend(work).map_err(|_| too_much_work("carrying the fields over"))?;
    }
    buffer.copy_from_slice(&carried);
    Ok(left_out.into_iter().collect())
}
