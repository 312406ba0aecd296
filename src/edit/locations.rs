//! Where each input and output goes.
//!
//! A location is a decoration either of the variable, or of each member of its struct. Moving one
//! member therefore turns the first form into the second.

use std::collections::BTreeMap;

use spirv::{Decoration, StorageClass};

use super::rewrite::{Rewrite, Target, agree};
use crate::binary::Id;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::hash::FastMap;
use crate::module::Module;
use crate::reflect::InterfaceVariable;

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
    let message = format!("{} cannot be moved: {cause}", variable.variable.describe());
    Error::new(ErrorKind::InvalidArgument, message)
}
