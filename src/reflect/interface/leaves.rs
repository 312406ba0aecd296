//! A stage's interface, flattened to the scalars and vectors that sit in its locations.

use spirv::Decoration;

use super::{InterfaceMember, InterfaceVariable};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::limits::{self, Budget, INTERFACE_LOCATIONS};
use crate::reflect::{Type, TypeKind};
use crate::types::ScalarType;

/// One scalar or vector of an input or output.
#[derive(Clone, Copy)]
pub(crate) struct Leaf<'m> {
    pub(crate) variable: InterfaceVariable<'m>,
    pub(crate) member: Option<InterfaceMember<'m>>,
    pub(crate) ty: Type<'m>,
    pub(crate) scalar: ScalarType,
    pub(crate) length: u32,
    pub(crate) location: u32,
    pub(crate) component: u32,
}

impl Leaf<'_> {
    /// The 32-bit components of a location that one of its own components takes.
    pub(crate) fn width(&self) -> u32 {
        self.scalar.bits().div_ceil(32)
    }

    /// Each `(location, component)` that it takes.
    pub(crate) fn cells(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let (location, first) = (self.location, self.component);
        (first..first + self.length * self.width())
            .map(move |at| (location.saturating_add(at / 4), at % 4))
    }

    pub(crate) fn is_patch(&self) -> bool {
        self.variable.decorated().has(Decoration::Patch)
            || self.member.is_some_and(|member| member.decorated().has(Decoration::Patch))
    }

    /// Its variable, member and type, for a message.
    pub(crate) fn describe(&self) -> String {
        let member = self.member.map(|member| {
            format!(
                "member {} of ",
                member.name().map_or_else(|| member.member().index().to_string(), quoted)
            )
        });
        format!(
            "{}{} of type {}",
            member.unwrap_or_default(),
            self.variable.variable.describe(),
            self.ty
        )
    }
}

/// The leaves of all variables but the built-ins, by location and component.
pub(crate) fn leaves<'m>(
    variables: impl Iterator<Item = InterfaceVariable<'m>>,
) -> Result<Vec<Leaf<'m>>> {
    leaves_within(variables, &mut Budget::for_expansion(0))
}

/// The same, for a caller that flattens many interfaces on one budget.
pub(crate) fn leaves_within<'m>(
    variables: impl Iterator<Item = InterfaceVariable<'m>>,
    budget: &mut Budget,
) -> Result<Vec<Leaf<'m>>> {
    let mut walker = Walker { leaves: Vec::new(), budget };
    for variable in variables.filter(|variable| variable.built_in().is_none()) {
        let ty = variable.vertex_type();
        if !(ty.is_struct() || ty.without_arrays().is_struct() && variable.location().is_none()) {
            walker.walk(variable, None, ty, variable.location())?;
            continue;
        }
        for member in variable.members() {
            walker.spend(1)?;
            if member.built_in().is_none() {
                walker.walk(variable, Some(member), member.ty(), member.location())?;
            }
        }
    }
    walker.leaves.sort_by_key(|leaf| (leaf.location, leaf.component));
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

    fn walk(
        &mut self,
        variable: InterfaceVariable<'m>,
        member: Option<InterfaceMember<'m>>,
        whole: Type<'m>,
        first: Option<u32>,
    ) -> Result<()> {
        let unplaced = |cause: &str| {
            Error::new(
                ErrorKind::Indeterminate,
                format!("{} {cause}", variable.variable.describe()),
            )
        };
        let mut location = first.ok_or_else(|| unplaced("has no Location decoration"))?;
        let count = whole
            .row()
            .locations()
            .ok_or_else(|| unplaced("takes an unknown number of locations"))?;
        if u64::from(count) > INTERFACE_LOCATIONS || location.checked_add(count).is_none() {
            return Err(too_many_locations());
        }
        let own_component =
            |member: Option<InterfaceMember<'m>>| member?.decorated().value(Decoration::Component);
        let types = whole.table();
        let mut pending =
            vec![(whole.index, own_component(member).unwrap_or(variable.component()))];
        while let Some((index, component)) = pending.pop() {
            let ty = whole.module.type_at(index);
            let is_address = matches!(ty.kind(), TypeKind::Pointer { .. });
            if let Some((scalar, length)) =
                types.components(index).or(is_address.then_some((ScalarType::U64, 1)))
            {
                if component > 3 || !(1..=4).contains(&length) {
                    return Err(unplaced("does not fit in the four components of a location"));
                }
                self.leaves.push(Leaf {
                    variable,
                    member,
                    ty,
                    scalar,
                    length,
                    location,
                    component,
                });
                location = location.saturating_add(ty.row().locations().unwrap_or(1));
                self.spend(1)?;
            } else if ty.row().locations() != Some(0) {
                let parts = types
                    .part_count(index)
                    .ok_or_else(|| unplaced("has a type that no location can hold"))?;
                self.spend(parts)?;
                pending.extend((0..parts as u32).rev().filter_map(|at| {
                    let own = ty
                        .member(at)
                        .and_then(|inner| inner.decorated().value(Decoration::Component));
                    Some((types.part(index, at)?, own.unwrap_or(component)))
                }));
            }
        }
        Ok(())
    }
}

fn too_many_locations() -> Error {
    limits::exceeded("the number of locations in one interface", INTERFACE_LOCATIONS)
}
