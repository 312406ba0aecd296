//! Effects: what is done to a place, in lists that hold each place once.

use super::places::{PlaceIndex, Places, Step};
use crate::index::Span;
use crate::limits::{Budget, Exhausted};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u16 {
        const READ = 1;
        const WRITE = 1 << 1;
        const ATOMIC = 1 << 2;
        /// The resource's size or length is asked.
        const QUERY = 1 << 3;
        /// An instruction has the variable as an operand.
        const NAMED = 1 << 4;
        /// The entry point's interface has the variable.
        const LISTED = 1 << 5;
        /// The effects may be more than what the code does.
        const INEXACT = 1 << 6;
        /// Tracing lost it, so all of its variable may be reached.
        const LOST = 1 << 7;
        const SAMPLED = 1 << 8;
        const DEPTH_COMPARED = 1 << 9;
        const NON_UNIFORM = 1 << 10;
        /// Only a non-semantic instruction has the variable as an operand.
        const MENTIONED = 1 << 11;

        const WRITES = Self::WRITE.bits() | Self::ATOMIC.bits();
        const ESCAPED = Self::READ.bits() | Self::WRITES.bits() | Self::INEXACT.bits() | Self::LOST.bits();
        const REACHED = Self::READ.bits() | Self::WRITE.bits() | Self::QUERY.bits();
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Effect {
    pub(crate) place: PlaceIndex,
    pub(crate) flags: Flags,
    /// In an entry point's list, the [rank](crate::resource::VariableRow::rank) of the place's
    /// variable. Elsewhere, and for a place in no variable, `u32::MAX`.
    pub(crate) rank: u32,
}

/// Sorts effects by rank and place, and joins those on one place.
pub(super) fn merge(effects: &mut Vec<Effect>) {
    effects.sort_unstable_by_key(|effect| u64::from(effect.rank) << 32 | u64::from(effect.place.0));
    effects.dedup_by(|next, kept| {
        let is_same = next.place == kept.place;
        kept.flags |= if is_same { next.flags } else { Flags::empty() };
        is_same
    });
}

/// Where the tracer writes down effects: one list for each function, one after the other.
///
/// Only the last list grows, and it holds each place once: a place's `latest_effect` is in that
/// list exactly if it is at or after `list_start`.
pub(super) struct Ledger {
    pub(super) places: Places,
    pub(super) effects: Vec<Effect>,
    pub(super) budget: Budget,
    pub(super) list_start: usize,
}

impl Ledger {
    #[inline(always)]
    pub(super) fn new(variables: usize, expected: usize) -> Self {
        let places = Places::of_variables(variables, expected);
        Self { places, effects: Vec::with_capacity(64), budget: Budget::UNLIMITED, list_start: 0 }
    }

    /// Ends the current list, and starts the next.
    #[inline]
    pub(super) fn end_list(&mut self) -> Span {
        Span::new(std::mem::replace(&mut self.list_start, self.effects.len()), self.effects.len())
    }

    #[inline(always)]
    pub(super) fn record(&mut self, place: PlaceIndex, flags: Flags) {
        let latest = &mut self.places[place].latest_effect;
        match self.effects.get_mut(*latest as usize) {
            Some(effect) if *latest as usize >= self.list_start => effect.flags |= flags,
            _ => {
                *latest = self.effects.len() as u32;
                self.effects.push(Effect { place, flags, rank: u32::MAX });
            }
        }
    }

    /// Records an effect, which on an image joined with a sampler is one on both as well.
    #[inline(always)]
    pub(super) fn touch(&mut self, place: PlaceIndex, flags: Flags) {
        self.record(place, flags);
        if let Step::SampledBy(sampler) = self.places[place].step {
            self.record(self.places[place].parent, flags);
            self.record(sampler, flags);
        }
    }

    /// Replaces all lists with the sum of some.
    pub(super) fn keep_only_sum(&mut self, lists: impl Iterator<Item = Span>) {
        for at in lists.flat_map(Span::range) {
            let Effect { place, flags, .. } = self.effects[at];
            self.record(place, flags);
        }
        self.effects.drain(..self.list_start);
    }

    pub(super) fn root(&mut self, kind: Step) -> Result<PlaceIndex, Exhausted> {
        self.places.intern(None, kind, &mut self.budget)
    }

    pub(super) fn step(&mut self, from: PlaceIndex, step: Step) -> Result<PlaceIndex, Exhausted> {
        self.places.step(from, step, &mut self.budget)
    }
}
