//! What `NonSemantic.Shader.DebugInfo.100` says about the source's types.

use std::collections::HashMap;

use crate::binary::{Id, ValueId, text};
use crate::hash::{FastMap, FastSet};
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
/// Where several debug structs have one name, a member counts only if it is boolean in all of them.
pub(crate) fn boolean_members(module: &Module<'_>) -> Vec<(u32, u32)> {
    let debug = DebugTypes::of(module);
    if debug.booleans.is_empty() {
        return Vec::new();
    }
    let mut names = NumberedNames::default();
    let mut verdicts = FastMap::default();
    for composite in &debug.composites {
        let Some(owner) = names.number(module, composite.name) else { continue };
        for member in composite.parts.iter().filter_map(|part| debug.members.get(part)) {
            let Some(name) = names.number(module, member.name) else { continue };
            *verdicts.entry((owner, name)).or_insert(true) &= debug.booleans.contains(&member.ty);
        }
    }

    let mut found = Vec::new();
    for ty in module.types().filter(|ty| ty.is_struct()) {
        let Some(owner) = names.find(ty.name()) else { continue };
        for member in ty.members() {
            let Some(name) = names.find(member.name()) else { continue };
            if verdicts.get(&(owner, name)) == Some(&true) {
                found.push((ty.index.0, member.index()));
            }
        }
    }
    found
}

/// The debug types of a module, by their ids. Names are the ids of `OpString`s.
#[derive(Default)]
struct DebugTypes<'m> {
    /// `bool`, and the vectors, arrays and aliases of it.
    booleans: FastSet<u32>,
    members: FastMap<u32, DebugMember>,
    composites: Vec<DebugComposite<'m>>,
}

struct DebugMember {
    name: u32,
    ty: u32,
}

struct DebugComposite<'m> {
    name: u32,
    parts: &'m [u32],
}

impl<'m> DebugTypes<'m> {
    fn of(module: &'m Module<'_>) -> Self {
        let mut all = Self::default();
        for call in module.declared::<op::ExtInst<'_>>() {
            if !is_debug_info(module, call.set) {
                continue;
            }
            let id = call.result.0;
            match (call.instruction, call.arguments.as_raw()) {
                (TYPE_BASIC, &[_, _, encoding, ..]) => {
                    let encoding = module.constants().unsigned(module.scope(), ValueId(encoding));
                    if encoding == Some(BOOLEAN_ENCODING) {
                        all.booleans.insert(id);
                    }
                }
                (TYPE_QUALIFIER | TYPE_ARRAY | TYPE_VECTOR, [base, ..])
                | (TYPEDEF, [_, base, ..])
                    if all.booleans.contains(base) =>
                {
                    all.booleans.insert(id);
                }
                (TYPE_MEMBER, &[name, ty, ..]) => {
                    all.members.insert(id, DebugMember { name, ty });
                }
                (TYPE_COMPOSITE, [name, _, _, _, _, _, _, _, _, parts @ ..]) => {
                    all.composites.push(DebugComposite { name: *name, parts });
                }
                _ => {}
            }
        }
        all
    }
}

fn is_debug_info(module: &Module<'_>, set: Id) -> bool {
    let definition = module.declarations().index.definition(module.words(), set);
    let import = definition.and_then(|it| it.decode::<op::ExtInstImport<'_>>());
    import.is_some_and(|import| import.name.to_bytes().starts_with(SET))
}

/// A number for each distinct name, so that a long one that stands in many places is read once.
#[derive(Default)]
struct NumberedNames<'m> {
    by_text: HashMap<&'m str, usize>,
    by_id: FastMap<u32, Option<usize>>,
}

impl<'m> NumberedNames<'m> {
    /// The number of the text of an `OpString`, which gets one if it has none yet.
    fn number(&mut self, module: &'m Module<'_>, id: u32) -> Option<usize> {
        if let Some(&known) = self.by_id.get(&id) {
            return known;
        }
        let definition = module.declarations().index.definition(module.words(), Id(id));
        let name = definition.and_then(|it| text(it.decode::<op::String<'_>>()?.string));
        let next = self.by_text.len();
        let number = name.map(|name| *self.by_text.entry(name).or_insert(next));
        self.by_id.insert(id, number);
        number
    }

    fn find(&self, name: Option<&str>) -> Option<usize> {
        self.by_text.get(name?).copied()
    }
}
