//! Reads a traced path against a variable's type: which descriptor, which member, which bytes.
//!
//! The tracer's steps know no types. Here they are taken through the variable's type, and each
//! index becomes a [`Pick`]. Where a step cannot be followed, the picks so far stand for all that
//! lies below them, so an answer may be too large but never too small.

use std::ops::Range;

use super::access::allowed;
use crate::reflect::{EntryPoint, Field, Variable};
use crate::resource::Role;
use crate::sort::Sort;
use crate::types::Shape;
use crate::usage::{Flags, Pick, Step};

/// What to make of an index that is computed. Evaluating finds those that follow from constants
/// alone, but takes a pass over the code the first time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Computed {
    Evaluate,
    Ignore,
}

/// The part of a variable that one effect concerns.
pub(super) struct Coverage<'m> {
    pub(super) variable: Variable<'m>,
    /// The indices from the variable, as far as they are known.
    picks: Vec<Pick>,
    /// The variable's own array dimensions. So many of the first picks choose a descriptor, or a vertex.
    dimensions: usize,
    pub(super) flags: Flags,
}

/// Shows each effect of an entry point on a variable in turn.
pub(super) fn for_each<'m>(
    entry: EntryPoint<'m>,
    variable: Variable<'m>,
    computed: Computed,
    mut each: impl FnMut(&Coverage<'m>),
) {
    let module = entry.module;
    let findings =
        if variable.row().role == Role::Other { module.all_usage() } else { module.path_usage() };
    let dimensions = variable.ty().dimensions().count();
    let mut coverage = Coverage { variable, picks: Vec::new(), dimensions, flags: Flags::empty() };
    let mut steps = Vec::new();
    for effect in entry.effects(findings).of_rank(variable.row().rank) {
        findings.places.path(effect.place, &mut steps);
        coverage.flags = allowed(variable, effect.flags);
        coverage.read(&steps, computed);
        each(&coverage);
    }
}

impl Coverage<'_> {
    /// Replaces the picks with those of a path from the variable.
    fn read(&mut self, steps: &[Step], computed: Computed) {
        self.picks.clear();
        // A lost pointer may reach all of the variable, and a heap has no type to follow a path in.
        if self.flags.contains(Flags::LOST) || self.variable.row().role == Role::Heap {
            return;
        }
        let module = self.variable.module;
        let types = module.type_table();
        // The type that the picks so far lead to, and whether the last one was into an array.
        let mut ty = self.variable.row().ty;
        let mut is_element = false;
        for &step in steps {
            let pick = match step {
                Step::Index(index) => Pick::Only(index),
                Step::Computed(id) if computed == Computed::Evaluate => {
                    module.computed_index(id).map_or(Pick::ANY, Pick::Only)
                }
                Step::Computed(_) => Pick::ANY,
                // A cast to the type that is there changes nothing.
                Step::Cast(cast) if cast == types[ty].id => continue,
                // These stay within the array, so only the last pick widens.
                Step::Sibling | Step::Onward if is_element => {
                    if let Some(last) = self.picks.last_mut() {
                        *last =
                            if step == Step::Onward { Pick::From(last.first()) } else { Pick::ANY };
                    }
                    continue;
                }
                // These may lead anywhere in the buffer, but not into another descriptor's.
                Step::Cast(_) | Step::Sibling | Step::Onward | Step::Anywhere => {
                    self.picks.truncate(self.dimensions);
                    self.flags |= Flags::INEXACT;
                    return;
                }
                // The steps of handles choose no part.
                _ => continue,
            };
            // The members of a struct differ in type, so only an exact index leads on.
            if pick.only().is_none() && matches!(types[ty].shape, Shape::Struct(_)) {
                return;
            }
            let Some(part) = types.part(ty, pick.first()) else { return };
            self.picks.push(pick);
            is_element = matches!(types[ty].shape, Shape::Array { .. });
            ty = part;
        }
    }

    /// Whether it is read, written or asked for its length.
    pub(super) fn is_reached(&self) -> bool {
        self.flags.intersects(Flags::REACHED)
    }

    /// The index into each of the variable's own array dimensions; `None` where it is not constant.
    pub(super) fn descriptor(&self) -> impl Iterator<Item = Option<u32>> {
        (0..self.dimensions).map(|at| self.picks.get(at)?.only())
    }

    /// The descriptor's index with all dimensions flattened into one; `None` if it is not constant.
    pub(super) fn flat_descriptor(&self) -> Option<u32> {
        let mut flat = 0_u32;
        for (index, length) in self.descriptor().zip(self.variable.ty().dimensions()) {
            // The outermost length is not needed, so a runtime array has an answer too.
            if flat != 0 {
                flat = flat.checked_mul(length.fixed()?.try_into().ok()?)?;
            }
            flat = flat.checked_add(index?)?;
        }
        Some(flat)
    }

    /// The indices within one element of the variable.
    pub(super) fn path(&self) -> &[Pick] {
        self.picks.get(self.dimensions..).unwrap_or_default()
    }

    /// The smallest range that holds every byte it may concern; `u64::MAX` stands for the end.
    pub(super) fn bytes(&self) -> Range<u64> {
        // The fields that the lowest and the highest choices of every pick lead to. There is no
        // highest in an array without a known length.
        let mut lowest = self.variable.root_field();
        let mut highest = Some(lowest);
        for pick in self.path() {
            let highest_index = pick.only().or_else(|| last_index(lowest));
            // A constant index out of range is undefined behaviour, and the whole array is blamed.
            let Some(next) = lowest.chain_step(pick.first()) else { break };
            lowest = next;
            highest = highest.zip(highest_index).and_then(|(field, index)| field.chain_step(index));
        }
        let Some(start) = lowest.offset() else { return 0..u64::MAX };
        let end = highest.and_then(Field::extent).map_or(u64::MAX, |extent| extent.end);
        start..end
    }
}

/// The highest index into an array, a matrix or a vector.
fn last_index(field: Field<'_>) -> Option<u32> {
    let length = field.axis()?.0.fixed()?;
    length.checked_sub(1)?.try_into().ok()
}

/// Sorts ranges, drops the empty ones, and joins those that overlap or touch.
pub(crate) fn join<T: Ord + Copy>(mut ranges: Vec<Range<T>>) -> Vec<Range<T>> {
    ranges.retain(|range| range.start < range.end);
    ranges.order_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
