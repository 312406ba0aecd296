//! Reads a traced path against a variable's type: which descriptor, which member, which bytes.

use std::ops::Range;

use crate::reflect::block::Field;
use crate::reflect::ty::{Type, TypeKind};
use crate::reflect::variable::Variable;

use crate::usage::{Flags, Step};

/// The part of a variable that one effect concerns.
pub(crate) struct Coverage<'m> {
    /// The index into each of the variable's own array dimensions; `None` where it is not constant.
    pub(super) descriptor: Vec<Option<u32>>,
    /// The indices within one element, as far as they are known.
    pub(super) path: Vec<Option<u32>>,
    pub(super) flags: Flags,
    element: Type<'m>,
    base_offset: u32,
}

impl<'m> Coverage<'m> {
    pub(super) fn new(variable: Variable<'m>, steps: &[Step], mut flags: Flags) -> Self {
        let (types, root) = (variable.ty().table(), variable.row().ty);
        let array = |ty| match variable.module.type_at(ty).kind() {
            TypeKind::Array { element, .. } => Some(element.index),
            _ => None,
        };
        let dimensions = std::iter::successors(array(root), |&inner| array(inner)).count();
        // Each index, with the type that it selects from.
        let mut taken = Vec::new();
        let mut ty = root;
        for step in steps {
            let index = match *step {
                Step::Index(index) => Some(index),
                Step::Dynamic => None,
                Step::Cast(cast) if cast == types[ty].id => continue,
                Step::Sibling if taken.last().is_some_and(|&(_, from)| array(from).is_some()) => {
                    let last = taken.len() - 1;
                    taken[last].0 = None;
                    continue;
                }
                Step::Cast(_) | Step::Sibling | Step::Anywhere => {
                    taken.truncate(dimensions);
                    flags |= Flags::INEXACT;
                    break;
                }
                _ => continue,
            };
            let is_struct = variable.module.type_at(ty).is_struct();
            let Some(part) =
                types.part(ty, index.unwrap_or(0)).filter(|_| index.is_some() || !is_struct)
            else {
                break;
            };
            taken.push((index, ty));
            ty = part;
        }
        if flags.contains(Flags::LOST) {
            taken.clear();
        }
        let mut descriptor: Vec<Option<u32>> = taken.iter().map(|&(index, _)| index).collect();
        let path = descriptor.split_off(dimensions.min(descriptor.len()));
        descriptor.resize(dimensions, None);
        Self {
            descriptor,
            path,
            flags,
            element: variable.ty().without_arrays(),
            base_offset: variable.base_offset(),
        }
    }

    /// Whether it overlaps the member or element with these indices.
    pub(super) fn overlaps(&self, indices: &[u32]) -> bool {
        self.path.iter().zip(indices).all(|(own, wanted)| own.is_none_or(|own| own == *wanted))
    }

    /// The smallest range that holds every byte it may concern; `u64::MAX` stands for the end.
    pub(super) fn bytes(&self) -> Range<u64> {
        self.known_bytes().unwrap_or(0..u64::MAX)
    }

    fn known_bytes(&self) -> Option<Range<u64>> {
        let root = Field::of_type(self.element).starting_at(self.base_offset);
        let (mut first, mut last) = (root, Some(root));
        for index in &self.path {
            let highest = || {
                self.element.table().part_count(first.ty().index)?.checked_sub(1)?.try_into().ok()
            };
            let highest = index.or_else(highest);
            // A constant index out of range is undefined behaviour, and the whole array is blamed.
            let Some(next) = first.chain_step(index.unwrap_or(0)) else { break };
            (first, last) = (next, last.and_then(|last| last.chain_step(highest?)));
        }
        Some(first.offset()?..last.and_then(Field::extent).map_or(u64::MAX, |last| last.end))
    }
}

/// Sorts ranges, and joins those that overlap or touch.
pub(crate) fn join<T: Ord + Copy>(mut ranges: Vec<Range<T>>) -> Vec<Range<T>> {
    ranges.retain(|range| range.start < range.end);
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
