//! Reads a traced path against a variable's type: which descriptor, which member, which bytes.
//!
//! The tracer's steps know no types. Here they are taken through the variable's type, and each
//! index becomes a [`Pick`]. Where a step cannot be followed, the picks so far stand for all that
//! lies below them, so an answer may be too large but never too small.

use std::ops::Range;
use std::sync::Arc;

use super::allowed;
use crate::reflect::{EntryPoint, Variable};
use crate::resource::Role;
use crate::sort::Sort;
use crate::types::Shape;
use crate::usage::{Flags, Pick, Reach, Region, Step};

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

    /// The bytes that it may concern.
    pub(super) fn region(&self) -> Region {
        self.variable.root_field().region_at(self.path())
    }
}

/// All that an entry point reaches in one of its own variables, each path once, sorted by region.
pub(crate) fn reaches(entry: EntryPoint<'_>, variable: Variable<'_>) -> Arc<[Reach]> {
    entry.module.derived().reaches.get((entry.index, variable.index), || {
        let mut all = Vec::new();
        for_each(entry, variable, Computed::Evaluate, |part| {
            if part.is_reached() {
                let path = part.path().to_vec();
                all.push(Reach { path, region: part.region(), flags: part.flags, furthest: 0 });
            }
        });
        let order = |a: &Reach, b: &Reach| a.region.cmp(&b.region).then(a.path.cmp(&b.path));
        all.order_by(order);
        all.dedup_by(|next, kept| {
            let is_same = next.path == kept.path;
            if is_same {
                kept.flags |= next.flags;
            }
            is_same
        });
        let mut furthest = 0;
        for reach in &mut all {
            furthest = reach.region.extent().end.max(furthest);
            reach.furthest = furthest;
        }
        all
    })
}

/// What is done with any of some bytes.
pub(crate) fn flags_in(reaches: &[Reach], wanted: &Region) -> Flags {
    let extent = wanted.extent();
    let first = reaches.partition_point(|reach| reach.furthest <= extent.start);
    let near = reaches[first..].iter().take_while(|it| it.region.extent().start < extent.end);
    near.filter(|reach| reach.region.meets(wanted)).map(|reach| reach.flags).collect()
}

/// What is done at the end of an access chain, within it, or to anything that holds it.
pub(super) fn flags_at(reaches: &[Reach], chain: &[u32]) -> Flags {
    let allows = |(&pick, &index): (&Pick, &u32)| match pick {
        Pick::From(first) => first <= index,
        Pick::Only(only) => only == index,
    };
    let on_way = reaches.iter().filter(|reach| reach.path.iter().zip(chain).all(allows));
    on_way.map(|reach| reach.flags).collect()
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
