//! Compares two values at every depth, also behind pointers.
//!
//! Types form a graph, in which one struct may stand in very many places, and pointers make cycles.
//! So this compares types, not places: each pair of struct or pointer types is a node, and is
//! expanded once. The differences of a node then flow back to every node that leads to it. After
//! that, the verdict on any pair is known, and a report enters only pairs that differ.

use std::collections::VecDeque;

use super::differs::{Differs, differs};
use super::paired::Paired;
use super::position::TypeKey;
use super::walk::Step;
use super::{Field, FieldKind};
use crate::hash::{FastMap, FastSet};
use crate::limits::{Budget, Exhausted};

/// Remembers its verdicts, so that many comparisons together take linear time.
pub(crate) struct Comparison {
    /// For each node, all that differs within it at any depth.
    verdicts: FastMap<Key, Differs>,
    pub(crate) budget: Budget,
}

/// A field, or the place of one, that differs between two values.
pub(crate) struct Difference<'m> {
    /// The way to it in the second value, or in the first if only that has it.
    pub(crate) steps: Vec<Step>,
    pub(crate) one: Option<Field<'m>>,
    pub(crate) other: Option<Field<'m>>,
    pub(crate) differs: Differs,
    /// Whether it is not the field itself that differs, but something in it that was already reported
    /// where its type first stood.
    pub(crate) is_within: bool,
}

/// The nodes whose insides were reported.
#[derive(Default)]
pub(crate) struct Reported(FastSet<Key>);

/// Two structs, or two device addresses.
#[derive(Clone, Copy)]
struct Node<'m> {
    one: Field<'m>,
    other: Field<'m>,
    /// How much further the second lies than the first, if that counts as a move of each member.
    /// It is 0 for a struct within another, whose members move only if they do so within it.
    shift: u64,
}

/// What the verdict on a node depends on.
type Key = (TypeKey, TypeKey, u64);

/// A pair of members or pointees, or a member without a partner.
struct Part<'m> {
    one: Option<Field<'m>>,
    other: Option<Field<'m>>,
    differs: Differs,
}

impl Comparison {
    pub(crate) fn new(budget: Budget) -> Self {
        Self { verdicts: FastMap::default(), budget }
    }

    /// All the ways in which two values differ.
    pub(crate) fn verdict<'m>(
        &mut self,
        one: Field<'m>,
        other: Field<'m>,
    ) -> Result<Differs, Exhausted> {
        let (own, node) = top(one, other);
        let Some(node) = node else { return Ok(own) };
        Ok(own | self.explore(node)?)
    }

    /// Each place where two values differ in one of the `wanted` ways, from the outside in.
    pub(crate) fn differences<'m>(
        &mut self,
        one: Field<'m>,
        other: Field<'m>,
        wanted: Differs,
        reported: &mut Reported,
    ) -> Result<Vec<Difference<'m>>, Exhausted> {
        let mut found = Vec::new();
        let (own, node) = top(one, other);
        // Each place that waits has its node, and the way to it in both values.
        let whole = Part { one: Some(one), other: Some(other), differs: own };
        let mut queue = VecDeque::from([(whole, node, [Vec::new(), Vec::new()])]);
        while let Some((part, node, ways)) = queue.pop_front() {
            if part.differs.intersects(wanted) {
                found.push(part.as_difference(&ways, part.differs & wanted, false));
            }
            let Some(node) = node else { continue };
            let within = self.explore(node)? & wanted;
            if within.is_empty() {
                continue;
            }
            if !reported.0.insert(node.key()) {
                found.push(part.as_difference(&ways, within, true));
                continue;
            }
            for inner in node.parts(&mut self.budget)? {
                let inner_node = inner.node();
                if inner.differs.intersects(wanted) || inner_node.is_some() {
                    let ways = part.ways_to(&inner, &ways);
                    self.budget.spend(1 + ways[0].len())?;
                    queue.push_back((inner, inner_node, ways));
                }
            }
        }
        Ok(found)
    }

    /// The verdict on a node. It also settles every node that this one leads to.
    fn explore(&mut self, start: Node<'_>) -> Result<Differs, Exhausted> {
        if let Some(&known) = self.verdicts.get(&start.key()) {
            return Ok(known);
        }
        // The new nodes are kept apart until all are settled, in case the budget runs out.
        let mut nodes = vec![Unsettled::new(start)];
        let mut numbers = FastMap::from_iter([(start.key(), 0)]);
        let mut next = 0;
        while let Some(node) = nodes.get(next).map(|it| it.node) {
            for part in node.parts(&mut self.budget)? {
                nodes[next].differs |= part.differs;
                let Some(inner) = part.node() else { continue };
                if let Some(&known) = self.verdicts.get(&inner.key()) {
                    nodes[next].differs |= known;
                    continue;
                }
                let number = *numbers.entry(inner.key()).or_insert(nodes.len());
                if number == nodes.len() {
                    nodes.push(Unsettled::new(inner));
                }
                nodes[number].holders.push(next);
            }
            next += 1;
        }
        pass_to_holders(&mut nodes);
        self.verdicts.extend(nodes.iter().map(|it| (it.node.key(), it.differs)));
        Ok(nodes[0].differs)
    }
}

struct Unsettled<'m> {
    node: Node<'m>,
    differs: Differs,
    /// The numbers of the nodes that have it as a part.
    holders: Vec<usize>,
}

impl<'m> Unsettled<'m> {
    fn new(node: Node<'m>) -> Self {
        Self { node, differs: Differs::empty(), holders: Vec::new() }
    }
}

/// A node is visited again only when it gains a flag, so cycles end.
fn pass_to_holders(nodes: &mut [Unsettled<'_>]) {
    let mut pending = Vec::from_iter((0..nodes.len()).filter(|&at| !nodes[at].differs.is_empty()));
    while let Some(number) = pending.pop() {
        let differs = nodes[number].differs;
        for at in 0..nodes[number].holders.len() {
            let holder = nodes[number].holders[at];
            if !nodes[holder].differs.contains(differs) {
                nodes[holder].differs |= differs;
                pending.push(holder);
            }
        }
    }
}

/// How two values differ, but for what is within their structs or behind their pointers. Unlike
/// [`differs`], it counts the stride of a pointer, which has one only if the shader may index it.
pub(crate) fn own_differences(one: Field<'_>, other: Field<'_>) -> Differs {
    let stride = |field: Field<'_>| field.without_arrays().pointee()?.stride();
    let has_other_stride = stride(one).zip(stride(other)).is_some_and(|(a, b)| a != b);
    let found = differs(one, other);
    if has_other_stride { found | Differs::STRIDE } else { found }
}

/// How the two values themselves differ, and the node within them.
///
/// Two structs may start at different offsets and still have each member in one place, if only one
/// of them stands in a further struct. So at the top, the members' offsets count, not the structs'.
fn top<'m>(one: Field<'m>, other: Field<'m>) -> (Differs, Option<Node<'m>>) {
    if one.is_struct() && other.is_struct() {
        let shift = other.offset().unwrap_or(0).wrapping_sub(one.offset().unwrap_or(0));
        return (Differs::empty(), Some(Node { one, other, shift }));
    }
    let whole = Part::of(one, other);
    (whole.differs, whole.node())
}

impl<'m> Node<'m> {
    fn key(&self) -> Key {
        (self.one.type_key(), self.other.type_key(), self.shift)
    }

    fn parts(self, budget: &mut Budget) -> Result<Vec<Part<'m>>, Exhausted> {
        budget.spend(4 + self.one.ty().members().len() + self.other.ty().members().len())?;
        if self.one.is_struct() { Ok(self.members()) } else { Ok(Vec::from_iter(self.pointees())) }
    }

    fn members(self) -> Vec<Part<'m>> {
        let offset_in_struct = |field: Field<'_>| field.member()?.offset();
        let paired = Paired::new(self.one, self.other);
        let mut parts = Vec::with_capacity(self.one.ty().members().len());
        for field in self.one.source_fields() {
            let Some(partner) = paired.partner(field) else {
                parts.push(Part { one: Some(field), other: None, differs: Differs::MISSING });
                continue;
            };
            let mut part = Part::of(field, partner);
            let shifted = offset_in_struct(partner).map(|it| it.wrapping_add(self.shift));
            part.differs.set(Differs::OFFSET, offset_in_struct(field) != shifted);
            parts.push(part);
        }
        for field in paired.left_over() {
            parts.push(Part { one: None, other: Some(field), differs: Differs::MISSING });
        }
        parts
    }

    fn pointees(self) -> Option<Part<'m>> {
        Some(Part::of(self.one.pointee()?.root(), self.other.pointee()?.root()))
    }
}

impl<'m> Part<'m> {
    fn of(one: Field<'m>, other: Field<'m>) -> Self {
        Self { one: Some(one), other: Some(other), differs: own_differences(one, other) }
    }

    /// The structs or addresses that both sides are, or are arrays of.
    fn node(&self) -> Option<Node<'m>> {
        if self.differs.intersects(Differs::KIND | Differs::RANK | Differs::ADDRESS) {
            return None;
        }
        let one = self.one?.without_arrays();
        let other = self.other?.without_arrays();
        let has_parts = matches!(one.kind(), FieldKind::Struct | FieldKind::Address);
        (has_parts && one.kind() == other.kind()).then_some(Node { one, other, shift: 0 })
    }

    /// Extends the ways to this part, through its arrays, to a part of its node.
    fn ways_to(&self, inner: &Self, ways: &[Vec<Step>; 2]) -> [Vec<Step>; 2] {
        let mut ways = ways.clone();
        let sides = [(self.one, inner.one), (self.other, inner.other)];
        for (way, side) in ways.iter_mut().zip(sides) {
            let (Some(mut whole), Some(part)) = side else { continue };
            while whole.is_array() {
                let Some(element) = whole.element(0) else { break };
                way.push(Step::ElementsFrom(0));
                whole = element;
            }
            way.push(match part.member() {
                Some(member) if whole.is_struct() => Step::Member(member.index()),
                _ => Step::Pointee,
            });
        }
        ways
    }

    fn as_difference(
        &self,
        [in_one, in_other]: &[Vec<Step>; 2],
        differs: Differs,
        is_within: bool,
    ) -> Difference<'m> {
        let steps = if self.other.is_some() { in_other } else { in_one };
        Difference { steps: steps.clone(), one: self.one, other: self.other, differs, is_within }
    }
}
