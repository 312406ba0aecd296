//! Which declarations depend on specialization constants, and on which.

use crate::binary::{HEADER_WORDS, Id, instructions};
use crate::grammar::Opcode;
use crate::hash::FastMap;
use crate::index::IdMap;
use crate::resource::Declarations;
use crate::sort::Sort;

/// A graph whose nodes are the specialization constants, and the declarations that join several
/// nodes. A declaration that is built on just one node shares that node, so chains cost nothing.
pub(crate) struct Dependence {
    /// For each declaration the id of its node, or 0.
    nodes: IdMap<u32>,
    joined: FastMap<u32, Vec<u32>>,
}

impl Dependence {
    pub(crate) fn new(words: &[u32], declarations: &Declarations) -> Self {
        let (mut nodes, mut joined) = (IdMap::for_module(words), FastMap::default());
        for spec in &declarations.specs {
            *nodes.get_mut(spec.id.0) = spec.id.0;
        }
        let mut parts = Vec::new();
        for instruction in instructions(&words[..declarations.end], HEADER_WORDS as u32) {
            let Some(Id(result)) = instruction.result_id() else { continue };
            parts.clear();
            parts.push(nodes.get(result));
            parts.extend(instruction.result_type().map(|ty| nodes.get(ty.0)));
            if instruction.opcode() != Opcode::Constant {
                instruction.for_each_input(|id| parts.push(nodes.get(id.0)));
            }
            parts.retain(|&node| node != 0);
            parts.order_by(Ord::cmp);
            parts.dedup();
            match parts[..] {
                [] => {}
                [only] => *nodes.get_mut(result) = only,
                _ => {
                    *nodes.get_mut(result) = result;
                    joined.insert(result, parts.clone());
                }
            }
        }
        Self { nodes, joined }
    }

    #[inline]
    pub(crate) fn node(&self, declaration: Id) -> Option<Id> {
        Some(Id(self.nodes.get(declaration.0))).filter(|node| node.0 != 0)
    }

    /// Every node that these declarations are built on, once each.
    pub(crate) fn reached_from(
        &self,
        declarations: impl Iterator<Item = Id>,
    ) -> impl Iterator<Item = Id> {
        let mut pending: Vec<u32> = declarations.filter_map(|id| Some(self.node(id)?.0)).collect();
        let mut seen = FastMap::default();
        while let Some(node) = pending.pop() {
            if seen.insert(node, ()).is_none() {
                pending.extend(self.joined.get(&node).into_iter().flatten());
            }
        }
        seen.into_keys().map(Id)
    }
}
