//! The built-in inputs and outputs that code touches.

use spirv::BuiltIn;

use super::coverage::{self, Computed};
use crate::grammar::Enumerant;
use crate::reflect::{Access, EntryPoint, InterfaceVariable};
use crate::sort::merge_by_key;

/// By number, each with all that is done to it as an input and as an output.
pub(crate) fn used(entry: EntryPoint<'_>) -> Vec<(Enumerant<BuiltIn>, Access)> {
    let mut used = Vec::new();
    for variable in entry.inputs().chain(entry.outputs()) {
        used.extend(used_in(variable));
    }
    merge_by_key(&mut used, |&(built_in, _)| built_in, |(_, all), (_, access)| *all |= *access);
    used
}

/// The built-ins that code touches in one variable: the variable itself, or members of its block.
pub(crate) fn used_in(variable: InterfaceVariable<'_>) -> Vec<(Enumerant<BuiltIn>, Access)> {
    let mut members: Vec<_> =
        variable.members().map(|member| (member.built_in(), Access::empty())).collect();
    if variable.built_in().is_none() && members.iter().all(|(built_in, _)| built_in.is_none()) {
        return Vec::new();
    }
    let mut of_variable = Access::empty();
    let mut of_all_members = Access::empty();
    coverage::for_each(variable.entry, variable.into(), Computed::Ignore, |part| {
        let access = Access::of(part.flags);
        of_variable |= access;
        let index = part.path().first().and_then(|pick| pick.only());
        match index.and_then(|index| members.get_mut(index as usize)) {
            Some((_, of_member)) => *of_member |= access,
            None => of_all_members |= access,
        }
    });
    let members = members.into_iter().map(|(built_in, own)| (built_in, own | of_all_members));
    members
        .chain([(variable.built_in(), of_variable)])
        .filter(|(_, access)| !access.is_empty())
        .filter_map(|(built_in, access)| Some((built_in?, access)))
        .collect()
}
