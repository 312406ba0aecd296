//! The built-in inputs and outputs that code touches.

use std::collections::BTreeMap;

use spirv::BuiltIn;

use super::coverage::{self, Computed};
use crate::reflect::{Access, EntryPoint, Enumerant};

pub(crate) fn used(entry: EntryPoint<'_>) -> Vec<(Enumerant<BuiltIn>, Access)> {
    let mut used = BTreeMap::<Enumerant<BuiltIn>, Access>::new();
    let mut note = |built_in: Option<_>, access: Access| {
        if let Some(built_in) = built_in.filter(|_| !access.is_empty()) {
            *used.entry(built_in).or_default() |= access;
        }
    };
    for variable in entry.inputs().chain(entry.outputs()) {
        let members: Vec<_> = variable.members().map(|member| member.built_in()).collect();
        if variable.built_in().is_none() && members.iter().all(Option::is_none) {
            continue;
        }
        let mut of_all_members = Access::empty();
        coverage::for_each(entry, variable.into(), Computed::Ignore, |part| {
            let access = Access::of(part.flags);
            note(variable.built_in(), access);
            match part.path().first().and_then(|pick| members.get(pick.only()? as usize)) {
                Some(&built_in) => note(built_in, access),
                None => of_all_members |= access,
            }
        });
        members.into_iter().for_each(|built_in| note(built_in, of_all_members));
    }
    used.into_iter().collect()
}
