//! Places, which are the variables, members and elements that code points to, and effects, which are
//! what is done to a place.
//!
//! A place is a *root*, such as a variable, or one [`Step`] from another place, its *parent*. So the
//! places form trees, which grow only by what the code's access chains name. Steps know no types;
//! those are applied when a path is read.
//!
//! A *joined* place is an image together with a sampler, as `OpSampledImage` makes it. Its last step
//! is [`Step::SampledBy`].

use super::trace::{RayData, Traced};
use crate::binary::{Id, TypeId, ValueId};
use crate::hash::FastMap;
use crate::index::Span;
use crate::limits::{Budget, Exhausted, TYPE_DEPTH};
use crate::sort::merge_by_key;

/// A row of [`Places`]. The global variables come first, so a variable's place has the same index as
/// the variable has among the module's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PlaceIndex(pub(crate) u32);

/// How a place follows from its parent, or what kind of root it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// A root: a global variable.
    Variable,
    /// A root: whatever the caller passes at this position.
    Parameter(u32),
    /// A root: all memory behind device addresses.
    DeviceMemory,
    /// A root: a function in the call tree could not be traced.
    Lost,
    /// A root: the payload or callable data that an NV instruction names by its location,
    /// which is `None` if it is not a plain constant.
    Located { kind: RayData, location: Option<u32> },
    /// A root: a specialization constant, or a declaration that is built on several. The id is that
    /// of its node in the [`Dependence`](super::Dependence). It is no memory, but as a place its use
    /// is passed on to callers like any other effect.
    Declaration(Id),
    /// A member or element, by a constant index.
    Index(u32),
    /// An element, by an index that is computed: in code, or by specialization.
    Computed(ValueId),
    /// The parent, or any later element of the array that holds it.
    Onward,
    /// Any element of the array that holds the parent.
    Sibling,
    /// Anywhere in the buffer that holds the parent.
    Anywhere,
    /// The parent, taken as this type through an untyped pointer.
    Cast(TypeId),
    /// A descriptor of this type, taken through an untyped pointer. For a buffer, the pointer type.
    Descriptor(TypeId),
    /// The parent image, joined with this sampler.
    SampledBy(PlaceIndex),
    /// The image of a parameter that is a sampled image.
    ImageOf,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PlaceRow {
    /// A root is its own parent.
    pub(crate) parent: PlaceIndex,
    pub(crate) root: PlaceIndex,
    pub(crate) step: Step,
    /// The number of steps from the root.
    depth: u16,
    /// Whether it depends on a parameter, and so means something only at a call.
    pub(super) is_symbolic: bool,
    /// The position of its latest effect in the [`Ledger`], or `u32::MAX`.
    latest_effect: u32,
}

/// Each pair of a parent and a step has one row, so equal paths are equal indices.
#[derive(Default)]
pub(crate) struct Places {
    rows: Vec<PlaceRow>,
    /// By parent and step. The variables are not in here: their rows are known.
    known: FastMap<(Option<PlaceIndex>, Step), PlaceIndex>,
}

impl std::ops::Index<PlaceIndex> for Places {
    type Output = PlaceRow;

    fn index(&self, place: PlaceIndex) -> &PlaceRow {
        &self.rows[place.0 as usize]
    }
}

impl std::ops::IndexMut<PlaceIndex> for Places {
    fn index_mut(&mut self, place: PlaceIndex) -> &mut PlaceRow {
        &mut self.rows[place.0 as usize]
    }
}

impl PlaceRow {
    fn root(own: PlaceIndex, step: Step) -> Self {
        let is_symbolic = matches!(step, Step::Parameter(_));
        Self { parent: own, root: own, step, depth: 0, is_symbolic, latest_effect: u32::MAX }
    }
}

impl Places {
    /// `expected` is a guess at the number of further places.
    fn of_variables(count: usize, expected: usize) -> Self {
        let mut rows = Vec::with_capacity(count + expected + 8);
        rows.extend((0..count as u32).map(|row| PlaceRow::root(PlaceIndex(row), Step::Variable)));
        Self { rows, known: FastMap::with_capacity_and_hasher(expected, Default::default()) }
    }

    /// The place one step from `parent`, or the root of this kind if there is no parent. It is
    /// added if it is new.
    pub(super) fn intern(
        &mut self,
        parent: Option<PlaceIndex>,
        step: Step,
        budget: &mut Budget,
    ) -> Traced<PlaceIndex> {
        /// What a new place takes from the budget. It is high because a place takes far more memory
        /// than anything else that the analysis pays for.
        const COST: usize = 16;
        let new = PlaceIndex(self.rows.len() as u32);
        let found = *self.known.entry((parent, step)).or_insert(new);
        // Every earlier place has a lower index, so the map gives `new` only if it just took it.
        let was_known = found != new;
        if was_known {
            return Ok(found);
        }
        let place = match parent {
            Some(parent) => self.child(parent, step),
            None => PlaceRow::root(new, step),
        };
        self.rows.push(place);
        // A path that is much longer than any type is deep cannot be a real one.
        if place.depth > 2 * TYPE_DEPTH {
            return Err(Exhausted);
        }
        // Whoever reads the findings will walk the whole path, so that is paid for here too.
        budget.spend(COST + usize::from(place.depth))?;
        Ok(new)
    }

    fn child(&self, parent: PlaceIndex, step: Step) -> PlaceRow {
        let above = self[parent];
        let has_symbolic_sampler =
            matches!(step, Step::SampledBy(sampler) if self[sampler].is_symbolic);
        PlaceRow {
            parent,
            root: above.root,
            step,
            depth: above.depth + 1,
            is_symbolic: above.is_symbolic || has_symbolic_sampler,
            latest_effect: u32::MAX,
        }
    }

    /// Takes a step. Steps that add nothing are dropped, so that a loop that repeats one stops
    /// making new places.
    pub(super) fn step(
        &mut self,
        from: PlaceIndex,
        step: Step,
        budget: &mut Budget,
    ) -> Traced<PlaceIndex> {
        let place = self[from];
        match (place.step, step) {
            // Taking the image undoes the join. Nothing else leads on from a joined place.
            (Step::SampledBy(_), Step::ImageOf) => Ok(place.parent),
            (Step::SampledBy(_), _) => Ok(from),
            // The image of an image is that image, and a sibling's siblings are in the same array.
            (Step::ImageOf, Step::ImageOf) | (Step::Sibling, Step::Sibling) => Ok(from),
            // A place that depends on a parameter may turn out to be joined at a call, so it keeps
            // this step until then. Any other is known not to be joined, and is its own image.
            (_, Step::ImageOf) if !place.is_symbolic => Ok(from),
            // Once the position in a buffer is lost, a further index cannot narrow it. Only the
            // steps that tell which descriptor and sampler are used there are kept.
            (Step::Anywhere, Step::Descriptor(_) | Step::SampledBy(_)) => {
                self.intern(Some(from), step, budget)
            }
            (Step::Anywhere, _) => Ok(from),
            _ => self.intern(Some(from), step, budget),
        }
    }

    /// Fills `steps` with those from a place's root to the place, without the root's own.
    pub(crate) fn path(&self, mut place: PlaceIndex, steps: &mut Vec<Step>) {
        steps.clear();
        while self[place].parent != place {
            steps.push(self[place].step);
            place = self[place].parent;
        }
        steps.reverse();
    }

    /// The sampler of a joined place, or the place itself.
    pub(super) fn sampler_side(&self, place: PlaceIndex) -> PlaceIndex {
        match self[place].step {
            Step::SampledBy(sampler) => sampler,
            _ => place,
        }
    }
}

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
    pub(super) fn unranked(place: PlaceIndex, flags: Flags) -> Self {
        Self { place, flags, rank: NO_RANK }
    }
}

/// Sorts effects by rank and place, and joins those on one place.
pub(super) fn merge(effects: &mut Vec<Effect>) {
    let key = |effect: &Effect| (effect.rank, effect.place);
    merge_by_key(effects, key, |kept, next| kept.flags |= next.flags);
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
    pub(super) fn root(&mut self, kind: Step) -> Traced<PlaceIndex> {
        self.places.intern(None, kind, &mut self.budget)
    }

    /// The place one step on, which is made if it is new.
    pub(super) fn step(&mut self, from: PlaceIndex, step: Step) -> Traced<PlaceIndex> {
        self.places.step(from, step, &mut self.budget)
    }
}
