//! Reads a traced path against a variable's type: which descriptor, which member, which bytes.

use std::ops::Range;

use super::access::allowed;
use crate::binary::ValueId;
use crate::reflect::{EntryPoint, Field, Variable};
use crate::resource::Role;
use crate::sort::Sort;
use crate::types::{Shape, TypeIndex};
use crate::usage::{Flags, Step};

/// The members or elements that one index may pick.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pick {
    /// This one or any later one.
    From(u32),
    Only(u32),
}

impl Pick {
    pub(super) fn only(self) -> Option<u32> {
        if let Self::Only(index) = self { Some(index) } else { None }
    }

    pub(super) fn first(self) -> u32 {
        let (Self::From(index) | Self::Only(index)) = self;
        index
    }
}

/// Whether indices that are computed from constants are wanted. The first takes a pass over the code.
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
    /// How many of a full path's picks choose a descriptor, or a vertex.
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
    let evaluate = |id| (computed == Computed::Evaluate).then(|| module.computed_index(id))?;
    for effect in entry.effects(findings).of_rank(variable.row().rank) {
        findings.places.path(effect.place, &mut steps);
        coverage.flags = allowed(variable, effect.flags);
        coverage.read(&steps, evaluate);
        each(&coverage);
    }
}

impl Coverage<'_> {
    fn read(&mut self, steps: &[Step], evaluate: impl Fn(ValueId) -> Option<u32>) {
        self.picks.clear();
        // A heap has no type that a path could depart from.
        if self.flags.contains(Flags::LOST) || self.variable.row().role == Role::Heap {
            return;
        }
        let types = self.variable.module.type_table();
        let (mut ty, mut outer) = (self.variable.row().ty, None::<TypeIndex>);
        for &step in steps {
            let is_element =
                outer.is_some_and(|outer| matches!(types[outer].shape, Shape::Array { .. }));
            let pick = match (step, self.picks.last_mut()) {
                (Step::Index(index), _) => Pick::Only(index),
                (Step::Computed(id), _) => evaluate(id).map_or(Pick::From(0), Pick::Only),
                (Step::Cast(cast), _) if cast == types[ty].id => continue,
                (Step::Sibling | Step::Onward, Some(last)) if is_element => {
                    *last = Pick::From(if step == Step::Onward { last.first() } else { 0 });
                    continue;
                }
                (Step::Cast(_) | Step::Sibling | Step::Onward | Step::Anywhere, _) => {
                    self.picks.truncate(self.dimensions);
                    self.flags |= Flags::INEXACT;
                    return;
                }
                _ => continue,
            };
            let is_valid = pick.only().is_some() || !matches!(types[ty].shape, Shape::Struct(_));
            let Some(part) = types.part(ty, pick.first()).filter(|_| is_valid) else { return };
            self.picks.push(pick);
            (outer, ty) = (Some(ty), part);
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

    /// The indices within one element of the variable.
    pub(super) fn path(&self) -> &[Pick] {
        self.picks.get(self.dimensions..).unwrap_or_default()
    }

    /// The smallest range that holds every byte it may concern; `u64::MAX` stands for the end.
    pub(super) fn bytes(&self) -> Range<u64> {
        let root = self.variable.root_field();
        let (mut first, mut last) = (root, Some(root));
        for pick in self.path() {
            let highest =
                pick.only().or_else(|| first.axis()?.0.fixed()?.checked_sub(1)?.try_into().ok());
            // A constant index out of range is undefined behaviour, and the whole array is blamed.
            let Some(next) = first.chain_step(pick.first()) else { break };
            (first, last) = (next, last.and_then(|last| last.chain_step(highest?)));
        }
        let end = last.and_then(Field::extent).map_or(u64::MAX, |last| last.end);
        first.offset().map_or(0..u64::MAX, |start| start..end)
    }
}

/// Sorts ranges, and joins those that overlap or touch.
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
