//! Effects: what is done to a place, in lists that hold each place once.

use super::places::{PlaceIndex, Places, Step};
use crate::index::Span;
use crate::limits::{Budget, Exhausted};
use crate::sort::merge_by_key;

bitflags::bitflags! {
    /// What is done to a place.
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
        /// An image or sampler takes part in sampling, gathering or filtering.
        const SAMPLED = 1 << 8;
        /// That sampling compares depths.
        const DEPTH_COMPARED = 1 << 9;
        /// That sampling reads texels without comparing them.
        const PLAINLY_SAMPLED = 1 << 12;
        /// An index, pointer or handle on the way there is decorated `NonUniform`.
        const NON_UNIFORM = 1 << 10;
        /// Only a non-semantic instruction has the variable as an operand.
        const MENTIONED = 1 << 11;

        /// All that read-only memory rules out.
        const WRITES = Self::WRITE.bits() | Self::ATOMIC.bits();
        /// What is assumed of a pointer or handle that tracing cannot follow.
        const ESCAPED = Self::READ.bits() | Self::WRITES.bits() | Self::INEXACT.bits() | Self::LOST.bits();
        /// Any of these means that code really gets to the place, and does not just name it.
        const REACHED = Self::READ.bits() | Self::WRITE.bits() | Self::QUERY.bits();
    }
}

/// The [rank](Effect::rank) of an effect that has none. It sorts after those of all variables.
pub(crate) const NO_RANK: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Effect {
    pub(crate) place: PlaceIndex,
    pub(crate) flags: Flags,
    /// In an entry point's list, the [rank](crate::resource::VariableRow::rank) of the place's
    /// variable. In a function's list, and for a place in no variable, [`NO_RANK`].
    pub(crate) rank: u32,
}

impl Effect {
    #[inline]
    pub(super) fn unranked(place: PlaceIndex, flags: Flags) -> Self {
        Self { place, flags, rank: NO_RANK }
    }
}

/// Sorts effects by rank and place, and joins those on one place.
pub(super) fn merge(effects: &mut Vec<Effect>) {
    merge_by_key(
        effects,
        |effect| (effect.rank, effect.place),
        |kept, next| kept.flags |= next.flags,
    );
}

/// Where the tracer writes down effects: one list for each function, one after the other.
///
/// Only the last list grows, and it holds each place once. To see that without a search, each place
/// remembers the position of its latest effect. That effect is in the last list exactly if the
/// position is at or after `list_start`.
pub(super) struct Ledger {
    pub(super) places: Places,
    pub(super) effects: Vec<Effect>,
    /// The work that is left for the current function.
    pub(super) budget: Budget,
    /// Where the last list starts in `effects`.
    list_start: usize,
}

impl Ledger {
    /// `expected_places` is a guess at how many places there will be besides the variables.
    #[inline]
    pub(super) fn new(variables: usize, expected_places: usize) -> Self {
        Self {
            places: Places::of_variables(variables, expected_places),
            effects: Vec::with_capacity(64),
            budget: Budget::UNLIMITED,
            list_start: 0,
        }
    }

    /// Ends the current list and returns its rows. The next list starts after it.
    pub(super) fn end_list(&mut self) -> Span {
        let list = Span::new(self.list_start, self.effects.len());
        self.list_start = self.effects.len();
        list
    }

    /// Adds flags to the place's effect in the current list, which gets one if it has none.
    #[inline]
    pub(super) fn record(&mut self, place: PlaceIndex, flags: Flags) {
        let latest = self.places[place].latest_effect as usize;
        if (self.list_start..self.effects.len()).contains(&latest) {
            debug_assert_eq!(self.effects[latest].place, place);
            self.effects[latest].flags |= flags;
        } else {
            self.places[place].latest_effect = self.effects.len() as u32;
            self.effects.push(Effect::unranked(place, flags));
        }
    }

    /// As [`Self::record`]. If the place is an image joined with a sampler, the image and the
    /// sampler each get the effect too.
    #[inline]
    pub(super) fn touch(&mut self, place: PlaceIndex, flags: Flags) {
        self.record(place, flags);
        if let Step::SampledBy(sampler) = self.places[place].step {
            self.record(self.places[place].parent, flags);
            self.record(sampler, flags);
        }
    }

    /// Replaces all lists with one, which is the sum of `lists`.
    pub(super) fn keep_only_sum(&mut self, lists: impl Iterator<Item = Span>) {
        debug_assert_eq!(self.list_start, self.effects.len(), "a list is still open");
        for at in lists.flat_map(Span::range) {
            let Effect { place, flags, .. } = self.effects[at];
            self.record(place, flags);
        }
        self.effects.drain(..self.list_start);
    }

    /// The root place of this kind, which is made if it is new.
    pub(super) fn root(&mut self, kind: Step) -> Result<PlaceIndex, Exhausted> {
        self.places.intern(None, kind, &mut self.budget)
    }

    /// The place one step on, which is made if it is new.
    pub(super) fn step(&mut self, from: PlaceIndex, step: Step) -> Result<PlaceIndex, Exhausted> {
        self.places.step(from, step, &mut self.budget)
    }
}
