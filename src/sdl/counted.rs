//! Which of a module's bindings take a slot of one entry point.
//!
//! An unused binding keeps its slot if it lies in one of the stage's sets. But where another entry
//! point of the module has that set too, the binding may be that one's alone.

use super::kind::Sets;
use crate::hash::{FastMap, FastSet};
use crate::reflect::{Binding, EntryPoint};

/// What becomes of the unused bindings in a set that another entry point has too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Neighbours {
    Ignored,
    /// They count where they lie in a gap below a used binding.
    FillGaps,
}

/// Why a binding counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    Used,
    /// It is unused, in a set that no other entry point has.
    Declared,
    FillsGap,
}

/// By set and number.
pub(super) fn bindings(
    entry: EntryPoint<'_>,
    sets: Sets,
    neighbours: Neighbours,
) -> Vec<(Binding<'_>, Claim)> {
    let used = Used::by(entry);
    let others = entry.module().entry_points().filter(|&other| other != entry);
    let sets_of_others: FastSet<u32> =
        others.filter_map(|other| Sets::of(other.stage()?)).flat_map(Sets::all).collect();

    let mut counted = Vec::new();
    for binding in entry.module().bindings() {
        let is_in_own_set = sets.all().any(|own| own == binding.set());
        if used.bindings.contains(&binding) {
            counted.push((binding, Claim::Used));
        } else if is_in_own_set && !sets_of_others.contains(&binding.set()) {
            counted.push((binding, Claim::Declared));
        } else if is_in_own_set && neighbours == Neighbours::FillGaps && used.has_gap_at(binding) {
            counted.push((binding, Claim::FillsGap));
        }
    }
    counted
}

/// The bindings that an entry point uses.
#[derive(Default)]
struct Used<'m> {
    bindings: FastSet<Binding<'m>>,
    /// Their sets and numbers.
    sites: FastSet<(u32, u32)>,
    /// The highest number in each set.
    highest: FastMap<u32, u32>,
}

impl<'m> Used<'m> {
    fn by(entry: EntryPoint<'m>) -> Self {
        let mut used = Self::default();
        for binding in entry.bindings() {
            used.bindings.insert(binding);
            used.sites.insert((binding.set(), binding.binding()));
            let highest = used.highest.entry(binding.set()).or_default();
            *highest = binding.binding().max(*highest);
        }
        used
    }

    /// Whether none of them is where this binding is, but one is higher in the same set.
    fn has_gap_at(&self, binding: Binding<'_>) -> bool {
        let is_below =
            self.highest.get(&binding.set()).is_some_and(|&highest| binding.binding() < highest);
        is_below && !self.sites.contains(&(binding.set(), binding.binding()))
    }
}
