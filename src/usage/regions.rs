//! A smaller call graph with the same totals, for modules with several entry points.
//!
//! A walk from each entry point is quadratic when many share their code, and a total for each
//! function is quadratic along a deep chain. A *region* is a function that is an entry point or is
//! called from several regions, with all that only it reaches. Its first function is its *head*.

use super::calls::CallGraph;
use super::effects::{Effect, merge};
use super::trace::Subject;
use crate::hash::FastMap;
use crate::index::Span;
use crate::limits::Budget;

/// A walk from a head finds every effect of that function's call tree. Totals are kept while a
/// budget lasts, which changes the length of a walk and never its result.
pub(super) struct Regions {
    /// By function row; empty for a function that is not a head.
    heads: Vec<Head>,
    effects: Vec<Effect>,
    callees: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Head {
    effects: Span,
    /// The heads whose effects are not among its own.
    callees: Span,
    is_total: bool,
}

/// A function's place in its region.
#[derive(Clone, Copy, Default)]
struct Membership {
    head: Option<u32>,
    next: Option<u32>,
}

impl Regions {
    /// `own` gives the effects of one function without its callees.
    pub(super) fn new<'e>(subject: Subject<'_>, own: impl Fn(u32) -> &'e [Effect]) -> Self {
        /// A total this short is always kept.
        const FREE: usize = 32;
        let graph = &subject.code.graph;
        let members = memberships(graph, subject);
        let mut regions = Self {
            heads: vec![Head::default(); members.len()],
            effects: Vec::new(),
            callees: Vec::new(),
        };
        let (mut budget, mut effects, mut callees) =
            (Budget::for_expansion(subject.words.len()), Vec::new(), Vec::new());
        let is_head = |&row: &u32| members[row as usize].head == Some(row);
        for head in graph.order.iter().copied().filter(is_head) {
            for row in std::iter::successors(Some(head), |&row| members[row as usize].next) {
                effects.extend(own(row));
                callees.extend(graph.callees(row).filter(is_head));
            }
            callees.sort_unstable();
            callees.dedup();
            let below = || callees.iter().map(|&callee| regions.heads[callee as usize]);
            let cost =
                below().map(|callee| callee.effects.range().len().saturating_sub(FREE)).sum();
            let is_total = below().all(|callee| callee.is_total) && budget.spend(cost).is_ok();
            if is_total {
                below().for_each(|callee| effects.extend(callee.effects.of(&regions.effects)));
                callees.clear();
            }
            merge(&mut effects);
            let (effects, callees) = (
                append(&mut regions.effects, &mut effects),
                append(&mut regions.callees, &mut callees),
            );
            regions.heads[head as usize] = Head { effects, callees, is_total };
        }
        regions
    }

    /// The effects of all that these heads reach. A place may come several times.
    pub(super) fn walk(&self, mut pending: Vec<u32>) -> Vec<Effect> {
        let (mut effects, mut seen) = (Vec::new(), FastMap::default());
        while let Some(row) = pending.pop() {
            let is_only = pending.is_empty() && self.heads[row as usize].is_total;
            if is_only || seen.insert(row, ()).is_none() {
                let head = self.heads[row as usize];
                effects.extend(head.effects.of(&self.effects));
                pending.extend(head.callees.of(&self.callees));
            }
        }
        effects
    }
}

fn append<T>(table: &mut Vec<T>, rows: &mut Vec<T>) -> Span {
    let start = table.len();
    table.append(rows);
    Span::new(start, table.len())
}

fn memberships(graph: &CallGraph, subject: Subject<'_>) -> Vec<Membership> {
    let mut members = vec![Membership::default(); graph.functions.len()];
    let entries = subject
        .declarations
        .entries
        .iter()
        .filter_map(|entry| subject.declarations.index.function_row(entry.function));
    // With a cycle in the graph, every function stays apart.
    for row in entries.chain(graph.order.iter().copied().filter(|_| graph.is_doubtful)) {
        members[row as usize].head = Some(row);
    }
    // Callers come first, so a function's head is settled when its turn comes.
    for &row in graph.order.iter().rev() {
        let head = *members[row as usize].head.get_or_insert(row);
        if head != row {
            members[row as usize].next = members[head as usize].next.replace(row);
        }
        for callee in graph.callees(row) {
            let claimed = &mut members[callee as usize].head;
            *claimed = Some(if claimed.is_none_or(|other| other == head) { head } else { callee });
        }
    }
    members
}
