//! The slots of one set.
//!
//! SDL makes the bindings 0, 1, … of a set from the counts, one kind after the other. So a count is
//! a span of bindings, and not a number of variables: aliases share a slot, and a binding that the
//! module lacks still takes one. Such a gap has one answer only if the same kind is on both its sides.

use super::Breaches;
use super::classify::{Classified, SdlKind};
use crate::error::SdlFault;
use crate::reflect::Binding;

/// Where SDL binds a variable of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SdlSlot<'m> {
    binding: Binding<'m>,
    kind: SdlKind,
    index: u32,
}

impl<'m> SdlSlot<'m> {
    /// The variable.
    pub fn binding(self) -> Binding<'m> {
        self.binding
    }

    /// Which of SDL's functions binds it.
    pub fn kind(self) -> SdlKind {
        self.kind
    }

    /// The slot's number among those of its kind, from 0.
    #[doc(alias("first_slot", "slot_index"))]
    pub fn index(self) -> u32 {
        self.index
    }
}

/// The slots of the variables that have a kind. `variables` are those of one set, by number.
/// The indices mean nothing if there is a breach.
pub(super) fn of_set<'m>(
    variables: &[Classified<'m>],
    breaches: &mut Breaches,
) -> Vec<SdlSlot<'m>> {
    debug_assert!(variables.is_sorted_by_key(|variable| variable.binding.binding()));
    let mut slots = Vec::new();
    for variable in variables {
        if let Some(kind) = variable.kind {
            slots.push(SdlSlot { binding: variable.binding, kind, index: 0 });
        }
    }
    check_aliases(&slots, breaches);
    let is_in_order = check_order(&slots, breaches);
    check_gaps(variables, breaches);
    if is_in_order {
        for same_kind in slots.chunk_by_mut(|one, other| one.kind == other.kind) {
            number_slots(same_kind);
            check_limit(same_kind, breaches);
        }
    }
    slots
}

/// Variables at one binding share a slot, so they must be of one kind.
fn check_aliases(slots: &[SdlSlot<'_>], breaches: &mut Breaches) {
    for pair in slots.windows(2) {
        let [one, other] = [pair[0], pair[1]];
        if one.binding.binding() == other.binding.binding() && one.kind != other.kind {
            let predicate = format!(
                "is a {}, but {} there is a {}: give them different bindings",
                other.kind,
                one.binding.variable.describe(),
                one.kind
            );
            breaches.add_binding(SdlFault::Order, other.binding, &predicate);
        }
    }
}

/// Reports each variable that has one of an earlier kind at a higher binding. Says whether the kinds
/// are in order.
fn check_order(slots: &[SdlSlot<'_>], breaches: &mut Breaches) -> bool {
    let mut misplaced = Vec::new();
    // Of the variables at higher bindings than the current one, the nearest of the earliest kind.
    let mut earliest_above = None::<SdlSlot<'_>>;
    let by_binding = slots.chunk_by(|one, other| one.binding.binding() == other.binding.binding());
    for aliases in by_binding.rev() {
        if let Some(above) = earliest_above {
            let too_early = aliases.iter().filter(|slot| slot.kind > above.kind);
            misplaced.extend(too_early.map(|&slot| (slot, above)));
        }
        earliest_above = aliases.iter().copied().chain(earliest_above).min_by_key(|slot| slot.kind);
    }
    for (slot, above) in misplaced.into_iter().rev() {
        let predicate = format!(
            "comes before {}, but SDL puts each {} after every {}: give it a higher binding",
            above.binding.variable.describe(),
            slot.kind,
            above.kind
        );
        breaches.add_binding(SdlFault::Order, slot.binding, &predicate);
    }
    slots.is_sorted_by_key(|slot| slot.kind)
}

/// Reports each gap that slots of several kinds could fill.
fn check_gaps(variables: &[Classified<'_>], breaches: &mut Breaches) {
    for (position, variable) in variables.iter().enumerate() {
        let Some(kind) = variable.kind else { continue };
        let (gap_start, kind_before) = match variables[..position].last() {
            Some(before) => (before.binding.binding().saturating_add(1), before.kind),
            None => (0, Some(kind.first_of_its_set())),
        };
        // Beside a variable that has to change anyway, nothing can be said of a gap.
        let Some(kind_before) = kind_before else { continue };
        if gap_start < variable.binding.binding() && kind_before < kind {
            let predicate = format!(
                "follows a gap from binding {gap_start}, which a {kind_before} or a {kind} could fill: close it, or have the compiler keep unused resources"
            );
            breaches.add_binding(SdlFault::Gap, variable.binding, &predicate);
        }
    }
}

/// Gives their indices to all the slots of one kind, which are by binding.
fn number_slots(slots: &mut [SdlSlot<'_>]) {
    // A gap at the start of a set belongs to its first kind. No other kind has a gap before it.
    let first = slots[0];
    let starts_the_set = first.kind == first.kind.first_of_its_set();
    let first_binding = if starts_the_set { 0 } else { first.binding.binding() };
    for slot in slots {
        slot.index = slot.binding.binding() - first_binding;
    }
}

/// Reports the last of the slots of one kind, if it is beyond SDL's limit.
fn check_limit(slots: &[SdlSlot<'_>], breaches: &mut Breaches) {
    let Some(&SdlSlot { binding, kind, index }) = slots.last() else { return };
    let limit = kind.limit();
    if index >= limit {
        let predicate = format!(
            "takes {kind} slot {index}, but SDL has only {limit} of those: use fewer, and leave no gaps"
        );
        breaches.add_binding(SdlFault::TooMany, binding, &predicate);
    }
}
