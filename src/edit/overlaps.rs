//! Whether moving inputs and outputs has put two of them in one place.

use std::collections::BTreeMap;

use spirv::StorageClass;

use crate::error::{Error, ErrorKind, Result};
use crate::hash::FastMap;
use crate::limits::Budget;
use crate::module::Module;
use crate::reflect::Interpolation;
use crate::reflect::interface::leaves::{Leaf, leaves_within};

/// Refuses places that are shared in `after`, and were not in `before`.
pub(super) fn check(before: &Module<'_>, after: &Module<'_>) -> Result<()> {
    let mut budget = Budget::for_expansion(before.words().len());
    for (old_entry, new_entry) in before.entry_points().zip(after.entry_points()) {
        for class in [StorageClass::Input, StorageClass::Output] {
            let old = match leaves_within(old_entry, class, &mut budget) {
                // An interface without sound locations is not this edit's fault.
                Err(error) if error.kind() == ErrorKind::Indeterminate => continue,
                flattened => overlaps(&flattened?),
            };
            let new = overlaps(&leaves_within(new_entry, class, &mut budget)?);
            if let Some((_, overlap)) = new.iter().find(|(owners, _)| !old.contains_key(owners)) {
                return Err(overlap.error());
            }
        }
    }
    Ok(())
}

/// The variable or member that a leaf is in. An edit changes neither number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Owner {
    variable_row: u32,
    member: Option<u32>,
}

impl Owner {
    fn of(leaf: &Leaf<'_>) -> Self {
        Self { variable_row: leaf.variable.variable.index, member: leaf.member }
    }
}

struct Overlap<'m> {
    location: u64,
    earlier: Leaf<'m>,
    later: Leaf<'m>,
}

impl Overlap<'_> {
    fn error(&self) -> Error {
        let Self { location, earlier, later } = self;
        let mut message = format!(
            "{} and {} would share location {location}",
            earlier.describe(),
            later.describe()
        );
        if !may_share_location(earlier, later) {
            message += ", but differ in type or interpolation";
        }
        Error::new(ErrorKind::Conflict, message)
    }
}

/// All values in one location must have one type and one interpolation.
fn may_share_location(one: &Leaf<'_>, other: &Leaf<'_>) -> bool {
    let differing = (one.interpolation ^ other.interpolation) - Interpolation::INVARIANT;
    one.scalar == other.scalar && differing.is_empty()
}

/// The pairs that share a component, or a location that they may not share. The lower owner of a
/// pair comes first in its key.
fn overlaps<'m>(leaves: &[Leaf<'m>]) -> BTreeMap<(Owner, Owner), Overlap<'m>> {
    // Each source of dual-source blending has locations of its own, so it is part of both keys.
    let mut first_in_location = FastMap::default();
    let mut first_in_cell = FastMap::default();
    let mut found = BTreeMap::new();
    for leaf in leaves {
        let source = leaf.variable.index();
        for cell in leaf.cells() {
            let location = cell / 4;
            let in_location = *first_in_location.entry((source, location)).or_insert(leaf);
            let in_cell = *first_in_cell.entry((source, cell)).or_insert(leaf);
            let earlier = if may_share_location(in_location, leaf) { in_cell } else { in_location };
            let one = Owner::of(earlier);
            let other = Owner::of(leaf);
            if one != other {
                let overlap = Overlap { location, earlier: *earlier, later: *leaf };
                found.insert((one.min(other), one.max(other)), overlap);
            }
        }
    }
    found
}
