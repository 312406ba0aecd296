//! Where each input and output goes, and whether that puts two of them in one place.
//!
//! A location is a decoration either of the variable, or of each member of its struct. Moving one
//! member therefore turns the first form into the second.

use std::collections::BTreeMap;

use spirv::{Decoration, StorageClass};

use super::rewrite::{Rewrite, Target, agree};
use crate::binary::Id;
use crate::error::{Error, ErrorKind, Result, bail, error_of};
use crate::hash::FastMap;
use crate::limits::Budget;
use crate::module::Module;
use crate::reflect::interface::leaves::{Leaf, leaves_within};
use crate::reflect::{InterfaceVariable, Interpolation};

#[derive(Clone, Copy, Debug)]
pub(super) struct LocationEdit<'m> {
    pub(super) variable: InterfaceVariable<'m>,
    pub(super) member: Option<u32>,
    pub(super) location: u32,
}

/// All edits of one variable.
struct Moved<'m> {
    variable: InterfaceVariable<'m>,
    /// The new locations: the variable's first under `None`, and members' under their indices.
    wishes: FastMap<Option<u32>, u32>,
}

/// Has `rewrite` change the locations as the edits say.
pub(super) fn plan(
    module: &Module<'_>,
    edits: &[LocationEdit<'_>],
    rewrite: &mut Rewrite<'_>,
) -> Result<()> {
    let mut by_row = BTreeMap::<u32, Moved<'_>>::new();
    for &LocationEdit { variable, member, location } in edits {
        if !module.has_same_words(variable.variable.module) {
            return Err(refuse(variable, "it belongs to another module"));
        }
        let unmoved = Moved { variable, wishes: FastMap::default() };
        let moved = by_row.entry(variable.variable.index).or_insert(unmoved);
        agree(&mut moved.wishes, member, location, || variable.variable.describe())?;
    }

    // A member's location is a decoration of the struct, so all its variables must want the same.
    let mut by_struct = FastMap::<Id, Vec<Option<u32>>>::default();
    for moved in by_row.values() {
        let variable = moved.variable;
        let own = Target { id: variable.id().into(), member: None };
        if !moved.has_member_locations() {
            if variable.location().is_none() {
                return Err(refuse(variable, "it has no location"));
            }
            rewrite.decorate(own, Decoration::Location, moved.first_location());
            continue;
        }
        let block = variable.ty().without_arrays().id().into();
        let locations = moved.member_locations()?;
        for (member, &location) in (0..).zip(&locations) {
            if location.is_some() {
                let target = Target { id: block, member: Some(member) };
                rewrite.decorate(target, Decoration::Location, location);
            }
        }
        rewrite.decorate(own, Decoration::Location, None);
        let describe = || format!("the members of {}", module.describe(block));
        agree(&mut by_struct, block, locations, describe)?;
    }

    // An input or output that was left alone would move with its struct.
    for other in module.variables() {
        let class = other.storage_class();
        let is_interface = class == StorageClass::Input || class == StorageClass::Output;
        let has_changed_struct = by_struct.contains_key(&other.ty().without_arrays().id().into());
        if !is_interface || !has_changed_struct {
            continue;
        }
        if !by_row.get(&other.index).is_some_and(Moved::has_member_locations) {
            bail!(
                Conflict,
                "{} has the same struct type as a block whose members move: move both alike",
                other.describe()
            );
        }
    }
    Ok(())
}

impl Moved<'_> {
    /// The new first location, if the variable is moved as a whole.
    fn first_location(&self) -> Option<u32> {
        self.wishes.get(&None).copied()
    }

    /// Whether the variable's locations will be on its members.
    fn has_member_locations(&self) -> bool {
        self.variable.has_placed_members() || self.wishes.keys().any(Option::is_some)
    }

    /// The new location of each member; `None` for one that has none, such as a built-in.
    fn member_locations(&self) -> Result<Vec<Option<u32>>> {
        let variable = self.variable;
        let ty = variable.vertex_type();
        let is_block =
            ty.is_struct() && ty.module.decorations_of(ty.id().into()).has(Decoration::Block);
        if !is_block && !variable.has_placed_members() {
            let cause = "only the members of a single block can have locations of their own";
            return Err(refuse(variable, cause));
        }
        let old_first =
            variable.members().filter_map(|member| member.location()).min().unwrap_or(0);
        let new_first = self.first_location().unwrap_or(old_first);
        let mut locations = Vec::new();
        for member in variable.members() {
            let wished = self.wishes.get(&Some(member.member().index()));
            locations.push(match (member.location(), wished) {
                (None, None) => None,
                (None, Some(_)) => return Err(refuse(variable, "that member has no location")),
                (Some(_), Some(&wished)) => Some(wished),
                // A member without an edit of its own keeps its distance from the first.
                (Some(old), None) => {
                    let new = new_first.checked_add(old - old_first);
                    Some(new.ok_or_else(|| refuse(variable, "a location overflows"))?)
                }
            });
        }
        Ok(locations)
    }
}

fn refuse(variable: InterfaceVariable<'_>, cause: &str) -> Error {
    error_of!(InvalidArgument, "{} cannot be moved: {cause}", variable.variable.describe())
}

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
            let added = new.iter().find(|(owners, _)| !old.contains_key(owners));
            let Some((_, (location, earlier, later))) = added else { continue };
            let both = format!("{} and {}", earlier.describe(), later.describe());
            if may_share_location(earlier, later) {
                bail!(Conflict, "{both} would share location {location}");
            }
            bail!(
                Conflict,
                "{both} would share location {location}, but differ in type or interpolation"
            );
        }
    }
    Ok(())
}

/// The row of the variable that a leaf is in, and the member. An edit changes neither number.
type Owner = (u32, Option<u32>);

/// All values in one location must have one type and one interpolation.
fn may_share_location(one: &Leaf<'_>, other: &Leaf<'_>) -> bool {
    let differing = (one.interpolation ^ other.interpolation) - Interpolation::INVARIANT;
    one.scalar == other.scalar && differing.is_empty()
}

/// The pairs that share a component, or a location that they may not share. The lower owner of a
/// pair comes first in its key. Each has the location, the earlier leaf and the later one.
fn overlaps<'m>(leaves: &[Leaf<'m>]) -> BTreeMap<(Owner, Owner), (u64, Leaf<'m>, Leaf<'m>)> {
    // A cell is one component: `location * 4 + component`.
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
            let [one, other] = [earlier, leaf].map(|it| (it.variable.variable.index, it.member));
            if one != other {
                found.insert((one.min(other), one.max(other)), (location, *earlier, *leaf));
            }
        }
    }
    found
}
