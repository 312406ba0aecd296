//! Moves a buffer's values to a block that has changed, by name.

use super::Parameter;
use super::compare::{partner, push_step};
use crate::error::Result;
use crate::limits::{Budget, too_much_work};
use crate::reflect::block::lattice::{Lattice, Refusal};
use crate::reflect::{Field, FieldKind};
use crate::types::Length;

pub(super) fn carry_over(
    new: &Parameter,
    buffer: &mut [u8],
    old: Field<'_>,
    old_buffer: &[u8],
) -> Result<Vec<String>> {
    for (field, given) in [(new.as_field(), buffer.len()), (old, old_buffer.len())] {
        let needed = field.bytes()?.end;
        if needed > given {
            return Err(Refusal::Short { needed, given }.explain(field, None));
        }
    }
    // On a copy, so that a failure changes nothing.
    let (mut carried, mut left_out) = (buffer.to_vec(), Vec::new());
    let mut budget = Budget::for_analysis(buffer.len());
    let mut pending = vec![(new.as_field(), Some(old), new.path().to_owned())];
    while let Some((to, from, path)) = pending.pop() {
        let before = pending.len();
        let mut spend = |path: &str| {
            budget.spend(1 + path.len() / 64).map_err(|_| too_much_work("carrying the fields over"))
        };
        match (from, Lattice::of(to)) {
            (_, Err(refusal @ (Refusal::Overlapping | Refusal::Unplaced))) => {
                return Err(refusal.explain(to, Some(&path)));
            }
            (Some(from), _) if [to.kind(), from.kind()] == [FieldKind::Struct; 2] => {
                for field in to.source_fields() {
                    spend(&path)?;
                    pending.push((field, partner(field, from), push_step(&path, field)));
                }
            }
            (Some(from), lattice) if goes_by_element(to, lattice, from) => {
                for index in 0..=buffer.len() as u64 {
                    let old_element = element_in(old_buffer, from, index);
                    let Some(element) = element_in(buffer, to, index)
                        .filter(|_| old_element.is_some() || !is_open(to))
                    else {
                        break;
                    };
                    spend(&path)?;
                    pending.push((element, old_element, format!("{path}[{index}]")));
                }
            }
            (Some(from), Ok(lattice))
                if Lattice::of(from)
                    .is_ok_and(|old| lattice.copy_from(&mut carried, &old, old_buffer)) => {}
            _ => left_out.push(path),
        }
        pending[before..].reverse();
    }
    buffer.copy_from_slice(&carried);
    Ok(left_out)
}

/// Whether the elements need a look each: they are not plain numbers, or some of them are new.
fn goes_by_element(to: Field<'_>, lattice: Result<Lattice, Refusal>, from: Field<'_>) -> bool {
    let is_array = |field: Field<'_>| matches!(field.kind(), FieldKind::Array { .. });
    match lattice {
        Ok(lattice) => Lattice::of(from).is_ok_and(|old| lattice.outgrows(&old)),
        Err(_) => is_array(to) && is_array(from),
    }
}

fn is_open(array: Field<'_>) -> bool {
    array.length() == Some(Length::Runtime)
}

/// A runtime array has the elements that the buffer has room for.
fn element_in<'m>(buffer: &[u8], array: Field<'m>, index: u64) -> Option<Field<'m>> {
    let is_held = |element: Field<'_>| element.bytes().is_ok_and(|it| it.end <= buffer.len());
    array.element(index).filter(|&element| !is_open(array) || is_held(element))
}
