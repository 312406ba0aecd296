//! Specialization constants in code: which declarations depend on them, and the integers that code computes
//! from constants alone, as unoptimized HLSL does for offsets.
//!
//! A list of constants for each declaration would be quadratic along a chain, so this is a graph.
//! Its *nodes* are the specialization constants, and the declarations that are built on several
//! nodes. A declaration that is built on just one node shares that node, so chains cost nothing.
//! Declarations refer backwards, so one pass in their order finds all nodes.

use crate::binary::{HEADER_WORDS, Id, Instruction, ValueId, instructions};
use crate::grammar::Opcode;
use crate::hash::{FastMap, FastSet};
use crate::index::IdMap;
use crate::resource::Declarations;
use crate::sort::Sort;
use crate::types::{Constants, Scalar, Scope, Shape, fold};

/// Stands for a declaration that depends on no specialization constant. It is never an id.
const NO_NODE: u32 = 0;

pub(crate) struct Dependence {
    /// For each declaration the id of its node, or [`NO_NODE`].
    nodes: IdMap<u32>,
    /// For each node that is built on several others, those others.
    joined: FastMap<u32, Vec<u32>>,
}

impl Dependence {
    pub(crate) fn new(words: &[u32], declarations: &Declarations) -> Self {
        let mut nodes = IdMap::for_module(words);
        for spec in &declarations.specs {
            *nodes.get_mut(spec.id.0) = spec.id.0;
        }
        let mut joined = FastMap::default();
        // The nodes that the current declaration is built on.
        let mut parts = Vec::new();
        for instruction in instructions(&words[..declarations.end], HEADER_WORDS as u32) {
            let Some(Id(result)) = instruction.result_id() else { continue };
            parts.clear();
            // A specialization constant has itself as a node already.
            parts.push(nodes.get(result));
            if let Some(ty) = instruction.result_type() {
                parts.push(nodes.get(ty.0));
            }
            // The operands of a plain constant are its value, and never ids.
            if instruction.opcode() != Opcode::Constant {
                instruction.for_each_input(|id| parts.push(nodes.get(id.0)));
            }
            parts.retain(|&node| node != NO_NODE);
            parts.order();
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

    /// The node of a declaration; `None` if no specialization constant affects it.
    pub(crate) fn node(&self, declaration: Id) -> Option<Id> {
        Some(Id(self.nodes.get(declaration.0))).filter(|node| node.0 != NO_NODE)
    }

    /// Every node that these declarations are built on, once each and in no order.
    pub(crate) fn reached_from(
        &self,
        declarations: impl Iterator<Item = Id>,
    ) -> impl Iterator<Item = Id> {
        let mut pending: Vec<u32> =
            declarations.filter_map(|id| self.node(id)).map(Id::as_raw).collect();
        let mut seen = FastSet::default();
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                pending.extend(self.joined.get(&node).into_iter().flatten());
            }
        }
        seen.into_iter().map(Id)
    }
}

/// The values by id, for the code from the offset `start`. One pass is enough, because the
/// operands of arithmetic are defined before it.
pub(crate) fn fold_code(
    scope: Scope<'_>,
    constants: &Constants,
    start: usize,
) -> FastMap<u32, Scalar> {
    let mut folded = FastMap::default();
    for instruction in instructions(scope.words, start as u32) {
        let value_of =
            |id: u32| constants.scalar(scope, ValueId(id)).or_else(|| folded.get(&id).copied());
        if let Some(value) = fold_integer(scope, instruction, value_of) {
            folded.extend(instruction.result_id().map(|result| (result.0, value)));
        }
    }
    folded
}

/// The result of an instruction that makes an integer from one or two known values.
fn fold_integer(
    scope: Scope<'_>,
    instruction: Instruction<'_>,
    value_of: impl Fn(u32) -> Option<Scalar>,
) -> Option<Scalar> {
    let result_type = scope.types.row(scope.index, instruction.result_type()?)?;
    let Shape::Scalar(ty) = result_type.shape else { return None };
    if !ty.is_integer() {
        return None;
    }
    match *instruction.words_from(3) {
        [a] => fold(instruction.opcode(), ty, &[value_of(a)?]),
        [a, b] => fold(instruction.opcode(), ty, &[value_of(a)?, value_of(b)?]),
        _ => None,
    }
}
