//! The built-in inputs and outputs that code touches.

use std::collections::BTreeMap;

use spirv::BuiltIn;

use crate::reflect::{Access, EntryPoint, Enumerant};

pub(crate) fn used(entry: EntryPoint<'_>) -> Vec<(Enumerant<BuiltIn>, Access)> {
    let mut used = BTreeMap::<Enumerant<BuiltIn>, Access>::new();
    for variable in entry.inputs().chain(entry.outputs()) {
        let usage = entry.usage(variable);
        let whole = variable.built_in().map(|built_in| (built_in, usage.access()));
        let members: Vec<_> = variable.members().map(|member| member.built_in()).collect();
        let mut of_all_members = Access::empty();
        let mut parts = Vec::new();
        for part in usage.coverage() {
            match part
                .path
                .first()
                .copied()
                .flatten()
                .and_then(|member| members.get(member as usize))
            {
                Some(built_in) => {
                    parts.extend(built_in.map(|built_in| (built_in, Access::of(part.flags))))
                }
                None => of_all_members |= Access::of(part.flags),
            }
        }
        parts.extend(members.iter().flatten().map(|&built_in| (built_in, of_all_members)));
        for (built_in, access) in
            whole.into_iter().chain(parts).filter(|(_, access)| !access.is_empty())
        {
            *used.entry(built_in).or_default() |= access;
        }
    }
    used.into_iter().collect()
}
