//! What `NonSemantic.Shader.DebugInfo.100` says about the source's types.

use std::collections::HashMap;

use crate::binary::{Id, ValueId, text};
use crate::hash::FastMap;
use crate::module::Module;
use crate::op;

const SET: &[u8] = b"NonSemantic.Shader.DebugInfo.";
const TYPE_BASIC: u32 = 2;
const TYPE_QUALIFIER: u32 = 4;
const TYPE_ARRAY: u32 = 5;
const TYPE_VECTOR: u32 = 6;
const TYPEDEF: u32 = 7;
const TYPE_COMPOSITE: u32 = 10;
const TYPE_MEMBER: u32 = 11;
const BOOLEAN_ENCODING: u32 = 2;

/// The sorted `(type row, member index)` of each member that is made of booleans in the source.
///
/// Debug types have no link to real ones, so they are matched by the struct's and the member's names.
pub(crate) fn boolean_members(module: &Module<'_>) -> Vec<(u32, u32)> {
    let (index, words) = (&module.declarations().index, module.words());
    let name = |id| text(index.definition(words, Id(id))?.decode::<op::String<'_>>()?.string);
    let is_debug_info = |call: &op::ExtInst<'_>| {
        let import =
            index.definition(words, call.set).and_then(|it| it.decode::<op::ExtInstImport<'_>>());
        import.is_some_and(|import| import.name.to_bytes().starts_with(SET))
    };
    // The boolean types, and every member with its name.
    let (mut booleans, mut members) = (FastMap::<u32, ()>::default(), FastMap::default());
    let mut composites = Vec::new();
    for call in module.declared::<op::ExtInst<'_>>().filter(is_debug_info) {
        let is_boolean = match (call.instruction, call.arguments.as_raw()) {
            (TYPE_BASIC, &[_, _, encoding, ..]) => {
                module.constants().unsigned(module.scope(), ValueId(encoding))
                    == Some(BOOLEAN_ENCODING)
            }
            (TYPE_QUALIFIER | TYPE_ARRAY | TYPE_VECTOR, [base, ..]) | (TYPEDEF, [_, base, ..]) => {
                booleans.contains_key(base)
            }
            (TYPE_MEMBER, &[own, ty, ..]) => {
                members.insert(call.result.0, (own, ty));
                false
            }
            (TYPE_COMPOSITE, [own, _, _, _, _, _, _, _, _, parts @ ..]) => {
                composites.push((*own, parts));
                false
            }
            _ => false,
        };
        booleans.extend(is_boolean.then_some((call.result.0, ())));
    }
    // Names are numbered, as a long one may stand in many places. Two structs of one name must agree.
    let (mut numbers, mut by_id) = (HashMap::new(), FastMap::default());
    let mut number = |id: u32| {
        let next = numbers.len();
        *by_id
            .entry(id)
            .or_insert_with(|| name(id).map(|name| *numbers.entry(name).or_insert(next)))
    };
    let mut verdicts = FastMap::default();
    for (own, parts) in composites {
        for (member, ty) in parts.iter().filter_map(|part| members.get(part)) {
            *verdicts.entry(number(own).zip(number(*member))).or_insert(true) &=
                booleans.contains_key(ty);
        }
    }
    let mut found = Vec::new();
    for ty in module.types().filter(|ty| ty.is_struct() && !booleans.is_empty()) {
        let Some(&own) = ty.name().and_then(|name| numbers.get(name)) else { continue };
        let is_boolean = |name| verdicts.get(&Some((own, *numbers.get(name)?))).copied();
        let members =
            ty.members().filter(|member| member.name().and_then(is_boolean) == Some(true));
        found.extend(members.map(|member| (ty.index.0, member.index())));
    }
    found
}
