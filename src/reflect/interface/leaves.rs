//! A stage's interface, flattened to the scalars and vectors that sit in its locations.
//!
//! A variable, or each member of a block, has a first location. From there its scalars and vectors,
//! the *leaves*, follow one another depth first, each in a location of its own.

use std::ops::Range;

use spirv::StorageClass;

use super::{InterfaceVariable, Interpolation, Placement, listed, without_views};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::limits::{self, Budget, INTERFACE_LOCATIONS};
use crate::reflect::{EntryPoint, Member, Type};
use crate::sort::Sort;
use crate::types::{ScalarType, TypeIndex};

/// One scalar or vector of an input or output.
#[derive(Clone, Copy)]
pub(crate) struct Leaf<'m> {
    pub(crate) variable: InterfaceVariable<'m>,
    /// The index of the top-level member that it is in.
    pub(crate) member: Option<u32>,
    ty: TypeIndex,
    pub(crate) scalar: ScalarType,
    pub(crate) length: u32,
    pub(crate) location: u32,
    pub(crate) component: u32,
    /// Its own, together with that of the variable and members that it is in.
    pub(crate) interpolation: Interpolation,
    pub(crate) is_passthrough: bool,
}

impl<'m> Leaf<'m> {
    /// The 32-bit components of a location that one of its own components takes.
    pub(crate) fn width(&self) -> u32 {
        self.scalar.bits().div_ceil(32)
    }

    /// The *cells* that it takes: 32-bit components, counted through all locations, four to each.
    pub(crate) fn cells(&self) -> Range<u64> {
        let first = 4 * u64::from(self.location) + u64::from(self.component);
        first..first + u64::from(self.length * self.width())
    }

    pub(crate) fn is_patch(&self) -> bool {
        self.interpolation.contains(Interpolation::PATCH)
    }

    pub(crate) fn declared_member(&self) -> Option<Member<'m>> {
        self.variable.ty().without_arrays().member(self.member?)
    }

    /// The variable, member and type, for a message.
    pub(crate) fn describe(&self) -> String {
        let member = self.declared_member().map(|member| {
            let name = member.name().map_or_else(|| member.index().to_string(), quoted);
            format!("member {name} of ")
        });
        let variable = self.variable.variable;
        let ty = variable.module.type_at(self.ty);
        format!("{}{} of type {ty}", member.unwrap_or_default(), variable.describe())
    }
}

/// The leaves of an entry point's inputs or outputs, by location and component. Built-ins and a
/// task's payload have none.
pub(crate) fn leaves(entry: EntryPoint<'_>, class: StorageClass) -> Result<Vec<Leaf<'_>>> {
    leaves_within(entry, class, &mut Budget::for_expansion(0))
}

/// The same, for a caller that flattens many interfaces on one budget.
pub(crate) fn leaves_within<'m>(
    entry: EntryPoint<'m>,
    class: StorageClass,
    budget: &mut Budget,
) -> Result<Vec<Leaf<'m>>> {
    let mut walker = Walker { leaves: Vec::new(), pending: Vec::new(), budget };
    for variable in listed(entry, class) {
        walker.add_variable(variable)?;
    }
    walker
        .leaves
        .order_by_key(|leaf| (leaf.location, leaf.component, leaf.variable.variable.index));
    Ok(walker.leaves)
}

struct Walker<'m, 'b> {
    leaves: Vec<Leaf<'m>>,
    /// The parts of the current value that are still to be visited, the next one last.
    pending: Vec<(Type<'m>, Placement)>,
    budget: &'b mut Budget,
}

impl<'m> Walker<'m, '_> {
    /// Pays for some steps, and checks that there are no more leaves than the locations can hold.
    fn spend(&mut self, steps: u64) -> Result<()> {
        let steps = usize::try_from(steps).unwrap_or(usize::MAX);
        let is_within =
            self.leaves.len() as u64 <= 4 * INTERFACE_LOCATIONS && self.budget.spend(steps).is_ok();
        if is_within { Ok(()) } else { Err(too_many_locations()) }
    }

    fn add_variable(&mut self, variable: InterfaceVariable<'m>) -> Result<()> {
        let own = variable.placement();
        if own.built_in.is_some() || own.is_per_task {
            return Ok(());
        }
        let ty = variable.located_type(own);
        // The members of an array of structs can have locations only if the variable has none.
        let goes_by_member =
            ty.is_struct() || (own.location.is_none() && ty.without_arrays().is_struct());
        if !goes_by_member {
            return self.add_value(variable, None, ty, own);
        }
        for (member, placement) in variable.placed_members(own.location) {
            self.spend(1)?;
            if placement.built_in.is_none() && !placement.is_per_task {
                let ty = without_views(member.ty(), placement);
                self.add_value(variable, Some(member.index()), ty, nested(own, placement))?;
            }
        }
        Ok(())
    }

    /// Adds the leaves of a variable, or of its top-level `member`, whose type is `whole`.
    fn add_value(
        &mut self,
        variable: InterfaceVariable<'m>,
        member: Option<u32>,
        whole: Type<'m>,
        placement: Placement,
    ) -> Result<()> {
        let Some(mut location) = placement.location else {
            return Err(unplaced(variable, "has no Location decoration"));
        };
        let Some(count) = whole.row().locations() else {
            return Err(unplaced(variable, "takes an unknown number of locations"));
        };
        if u64::from(count) > INTERFACE_LOCATIONS || location.checked_add(count).is_none() {
            return Err(too_many_locations());
        }
        debug_assert!(self.pending.is_empty());
        self.pending.push((whole, placement));
        while let Some((ty, placement)) = self.pending.pop() {
            let Some((scalar, length)) = leaf_components(ty) else {
                self.push_parts(variable, ty, placement)?;
                continue;
            };
            let component = placement.component.unwrap_or(0);
            if component > 3 || !(1..=4).contains(&length) {
                let cause = "does not fit in the four components of a location";
                return Err(unplaced(variable, cause));
            }
            self.leaves.push(Leaf {
                variable,
                member,
                ty: ty.index,
                scalar,
                length,
                location,
                component,
                interpolation: placement.interpolation,
                is_passthrough: placement.is_passthrough,
            });
            location = location.saturating_add(ty.row().locations().unwrap_or(1));
            self.spend(1)?;
        }
        Ok(())
    }

    /// Puts the parts of a composite on the stack, so that the first comes off first.
    fn push_parts(
        &mut self,
        variable: InterfaceVariable<'m>,
        ty: Type<'m>,
        outer: Placement,
    ) -> Result<()> {
        // An array of empty structs may be of any length, and has no leaves.
        if ty.row().locations() == Some(0) {
            return Ok(());
        }
        let Some(count) = ty.table().part_count(ty.index) else {
            return Err(unplaced(variable, "has a type that no location can hold"));
        };
        self.spend(count)?;
        for position in (0..count as u32).rev() {
            let Some(part) = ty.table().part(ty.index, position) else { continue };
            let placement = match ty.member(position) {
                Some(member) => nested(outer, Placement::of(member.decorated())),
                None => outer,
            };
            self.pending.push((ty.module.type_at(part), placement));
        }
        Ok(())
    }
}

/// The scalar type and length of a type that is a leaf. A device address counts as a `u64`.
fn leaf_components(ty: Type<'_>) -> Option<(ScalarType, u32)> {
    if ty.row().is_pointer() { Some((ScalarType::U64, 1)) } else { ty.table().components(ty.index) }
}

fn unplaced(variable: InterfaceVariable<'_>, cause: &str) -> Error {
    Error::new(ErrorKind::Indeterminate, format!("{} {cause}", variable.variable.describe()))
}

/// A member's placement, with what it inherits.
fn nested(outer: Placement, own: Placement) -> Placement {
    Placement {
        component: own.component.or(outer.component),
        interpolation: own.interpolation | outer.interpolation,
        is_passthrough: own.is_passthrough || outer.is_passthrough,
        ..own
    }
}

fn too_many_locations() -> Error {
    limits::exceeded("the number of locations in one interface", INTERFACE_LOCATIONS)
}
