//! A stage's interface, flattened to the scalars and vectors that sit in its locations.

use std::ops::Range;

use spirv::StorageClass;

use super::placement::{Placement, without_views};
use super::{InterfaceVariable, Interpolation, listing};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::limits::{self, Budget, INTERFACE_LOCATIONS};
use crate::reflect::{EntryPoint, Member, Type};
use crate::sort::Sort;
use crate::types::{ScalarType, Shape, TypeIndex};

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
    /// With that of all that it is in.
    pub(crate) interpolation: Interpolation,
    pub(crate) is_passthrough: bool,
}

impl<'m> Leaf<'m> {
    /// The 32-bit components of a location that one of its own components takes.
    pub(crate) fn width(&self) -> u32 {
        self.scalar.bits().div_ceil(32)
    }

    /// The 32-bit components that it takes, counted through all locations: four to each.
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
    let mut walker = Walker { leaves: Vec::new(), budget };
    for variable in listing::listed(entry, class) {
        walker.add_variable(variable)?;
    }
    walker
        .leaves
        .order_by_key(|leaf| (leaf.location, leaf.component, leaf.variable.variable.index));
    Ok(walker.leaves)
}

struct Walker<'m, 'b> {
    leaves: Vec<Leaf<'m>>,
    budget: &'b mut Budget,
}

impl<'m> Walker<'m, '_> {
    fn spend(&mut self, steps: u64) -> Result<()> {
        let is_within = self.leaves.len() as u64 <= 4 * INTERFACE_LOCATIONS
            && self.budget.spend(steps as usize).is_ok();
        if is_within { Ok(()) } else { Err(too_many_locations()) }
    }

    fn add_variable(&mut self, variable: InterfaceVariable<'m>) -> Result<()> {
        let own = variable.placement();
        if own.built_in.is_some() || own.is_per_task {
            return Ok(());
        }
        let ty = variable.located_type(own);
        if !(ty.is_struct() || own.location.is_none() && ty.without_arrays().is_struct()) {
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

    /// Adds a variable or a top-level member, depth first.
    fn add_value(
        &mut self,
        variable: InterfaceVariable<'m>,
        member: Option<u32>,
        whole: Type<'m>,
        placement: Placement,
    ) -> Result<()> {
        let unplaced = |cause: &str| {
            let message = format!("{} {cause}", variable.variable.describe());
            Error::new(ErrorKind::Indeterminate, message)
        };
        let mut location =
            placement.location.ok_or_else(|| unplaced("has no Location decoration"))?;
        let count = whole.row().locations();
        let count = count.ok_or_else(|| unplaced("takes an unknown number of locations"))?;
        if u64::from(count) > INTERFACE_LOCATIONS || location.checked_add(count).is_none() {
            return Err(too_many_locations());
        }
        let types = whole.table();
        let (mut next, mut pending) = (Some((whole.index, placement)), Vec::new());
        while let Some((ty, placement)) = next.take().or_else(|| pending.pop()) {
            let is_address = matches!(types[ty].shape, Shape::Pointer { .. });
            let components = types.components(ty).or(is_address.then_some((ScalarType::U64, 1)));
            if let Some((scalar, length)) = components {
                let component = placement.component.unwrap_or(0);
                if component > 3 || !(1..=4).contains(&length) {
                    return Err(unplaced("does not fit in the four components of a location"));
                }
                if self.leaves.is_empty() {
                    self.leaves.reserve(8);
                }
                let Placement { interpolation, is_passthrough, .. } = placement;
                self.leaves.push(Leaf {
                    variable,
                    member,
                    ty,
                    scalar,
                    length,
                    location,
                    component,
                    interpolation,
                    is_passthrough,
                });
                location = location.saturating_add(types[ty].locations().unwrap_or(1));
                self.spend(1)?;
            } else if types[ty].locations() != Some(0) {
                let parts = types.part_count(ty);
                let parts =
                    parts.ok_or_else(|| unplaced("has a type that no location can hold"))?;
                self.spend(parts)?;
                pending.extend((0..parts as u32).rev().filter_map(|at| {
                    let inner = whole.module.type_at(ty).member(at);
                    let own = inner.map(|inner| Placement::of(inner.decorated()));
                    Some((types.part(ty, at)?, own.map_or(placement, |own| nested(placement, own))))
                }));
            }
        }
        Ok(())
    }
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
