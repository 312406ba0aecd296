//! Where each input and output goes.

use std::collections::BTreeMap;

use spirv::{Decoration, StorageClass};

use super::rewrite::{Rewrite, Target, agree};
use crate::binary::Id;
use crate::error::{Error, ErrorKind, Result};
use crate::hash::FastMap;
use crate::limits::Budget;
use crate::module::Module;
use crate::reflect::interface::leaves::{Leaf, leaves_within};
use crate::reflect::{InterfaceVariable, Interpolation, Variable};
use crate::types::ScalarType;

#[derive(Clone, Copy, Debug)]
pub(super) struct LocationEdit<'m> {
    pub(super) variable: InterfaceVariable<'m>,
    pub(super) member: Option<u32>,
    pub(super) location: u32,
}

/// The new locations for one variable: its first under `None`, and members' under their indices.
type Wishes = FastMap<Option<u32>, u32>;

fn refuse(variable: Variable<'_>, cause: &str) -> Error {
    Error::new(
        ErrorKind::InvalidArgument,
        format!("{} cannot be moved: {cause}", variable.describe()),
    )
}

pub(super) fn plan(
    module: &Module<'_>,
    edits: &[LocationEdit<'_>],
    rewrite: &mut Rewrite<'_>,
) -> Result<()> {
    let mut by_variable = BTreeMap::<u32, (InterfaceVariable<'_>, Wishes)>::new();
    for &LocationEdit { variable, member, location } in edits {
        if !module.has_same_words(variable.variable.module) {
            return Err(refuse(variable.variable, "it belongs to another module"));
        }
        let (_, wishes) =
            by_variable.entry(variable.variable.index).or_insert((variable, Wishes::default()));
        agree(wishes, member, location, || variable.variable.describe())?;
    }

    // A member's location is a decoration of the struct, so all its variables must want the same.
    let mut by_struct = FastMap::<Id, Vec<Option<u32>>>::default();
    for (variable, wishes) in by_variable.values() {
        let own = Target { id: variable.id().into(), member: None };
        if !has_member_locations(*variable, wishes) {
            variable.location().ok_or_else(|| refuse(variable.variable, "it has no location"))?;
            rewrite.decorate(own, Decoration::Location, wishes.get(&None).copied());
            continue;
        }
        let block = variable.ty().without_arrays().id().into();
        let locations = member_locations(*variable, wishes)?;
        for (member, &location) in (0..).zip(&locations).filter(|(_, location)| location.is_some())
        {
            rewrite.decorate(
                Target { id: block, member: Some(member) },
                Decoration::Location,
                location,
            );
        }
        rewrite.decorate(own, Decoration::Location, None);
        agree(&mut by_struct, block, locations, || {
            format!("the members of {}", module.describe(block))
        })?;
    }
    for other in module
        .variables()
        .filter(|other| by_struct.contains_key(&other.ty().without_arrays().id().into()))
    {
        let moves_too = by_variable
            .get(&other.index)
            .is_some_and(|(variable, wishes)| has_member_locations(*variable, wishes));
        let is_interface = [StorageClass::Input, StorageClass::Output]
            .iter()
            .any(|&class| other.storage_class() == class);
        if is_interface && !moves_too {
            let message = format!(
                "{} has the same struct type as a block whose members move: move both alike",
                other.describe()
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        }
    }
    Ok(())
}

/// Whether the variable's locations will be on its members.
fn has_member_locations(variable: InterfaceVariable<'_>, wishes: &Wishes) -> bool {
    variable.has_placed_members() || wishes.keys().any(Option::is_some)
}

fn member_locations(variable: InterfaceVariable<'_>, wishes: &Wishes) -> Result<Vec<Option<u32>>> {
    let block = variable.vertex_type();
    let is_block =
        block.is_struct() && block.module.decorations_of(block.id().into()).has(Decoration::Block);
    if !is_block && !variable.has_placed_members() {
        return Err(refuse(
            variable.variable,
            "only the members of a single block can have locations of their own",
        ));
    }
    let lowest = variable.members().filter_map(|member| member.location()).min().unwrap_or(0);
    let first = wishes.get(&None).copied().unwrap_or(lowest);
    let locations = variable.members().map(|member| {
        match (member.location(), wishes.get(&Some(member.member().index()))) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(refuse(variable.variable, "that member has no location")),
            (Some(_), Some(&wished)) => Ok(Some(wished)),
            (Some(old), None) => (old - lowest)
                .checked_add(first)
                .map(Some)
                .ok_or_else(|| refuse(variable.variable, "a location overflows")),
        }
    });
    locations.collect()
}

/// Refuses components that are shared now, and were not before.
pub(super) fn check_overlaps(before: &Module<'_>, after: &Module<'_>) -> Result<()> {
    let mut budget = Budget::for_expansion(before.words().len());
    for (old, new) in before.entry_points().zip(after.entry_points()) {
        for class in [StorageClass::Input, StorageClass::Output] {
            let old = match leaves_within(old, class, &mut budget) {
                // An interface without sound locations is not this edit's fault.
                Err(error) if error.kind() == ErrorKind::Indeterminate => continue,
                flattened => flattened?,
            };
            let (old, new) = (overlaps(&old), overlaps(&leaves_within(new, class, &mut budget)?));
            if let Some((_, (location, one, other))) =
                new.iter().find(|(pair, _)| !old.contains_key(pair))
            {
                let cause = if kind(one) == kind(other) {
                    ""
                } else {
                    ", but differ in type or interpolation"
                };
                let (one, other) = (one.describe(), other.describe());
                let message = format!("{one} and {other} would share location {location}{cause}");
                return Err(Error::new(ErrorKind::Conflict, message));
            }
        }
    }
    Ok(())
}

/// A variable's row, and a member's index.
type Owner = (u32, Option<u32>);

/// What all values in one location must have in common.
fn kind(leaf: &Leaf<'_>) -> (ScalarType, Interpolation) {
    (leaf.scalar, leaf.interpolation - Interpolation::INVARIANT)
}

/// The pairs that share a component, or a location although their kinds differ.
fn overlaps<'m>(leaves: &[Leaf<'m>]) -> BTreeMap<(Owner, Owner), (u64, Leaf<'m>, Leaf<'m>)> {
    let owner = |leaf: &Leaf<'m>| (leaf.variable.variable.index, leaf.member);
    let (mut taken, mut pairs) = (FastMap::default(), BTreeMap::new());
    for leaf in leaves {
        for (location, component) in leaf.cells().map(|cell| (cell / 4, cell % 4)) {
            let index = leaf.variable.index();
            let in_location: &Leaf<'m> = taken.entry((index, location, None)).or_insert(leaf);
            let in_component: &Leaf<'m> =
                taken.entry((index, location, Some(component))).or_insert(leaf);
            let other = if kind(in_location) == kind(leaf) { in_component } else { in_location };
            let (a, b) = (owner(other), owner(leaf));
            if a != b {
                pairs.insert((a.min(b), a.max(b)), (location, *other, *leaf));
            }
        }
    }
    pairs
}
