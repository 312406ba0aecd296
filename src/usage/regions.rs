//! A smaller call graph with the same totals, for modules with several entry points.
//!
//! A walk from each entry point is quadratic when many share their code, and a total for each
//! function is quadratic along a deep chain. So functions are grouped. A *head* is a function that
//! is an entry point, or is called from several regions. Its *region* is the head with all the
//! functions that are reached only through it.
//!
//! Each region gets one merged list of effects. While a budget lasts, the lists of the regions that
//! it calls are merged in too, which makes it a *total*. A walk stops at a total, and goes on to the
//! callees of any other region. So the budget changes the length of a walk, and never its result.

use super::calls::CallGraph;
use super::effects::{Effect, merge};
use super::trace::Subject;
use crate::hash::FastSet;
use crate::index::Span;
use crate::limits::Budget;
use crate::sort::Sort;

pub(super) struct Regions {
    /// By the row of the head; empty for a function that is not a head.
    by_head: Vec<Region>,
    effects: Vec<Effect>,
    callees: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Region {
    /// Rows of [`Regions::effects`].
    effects: Span,
    /// Rows of [`Regions::callees`]: the heads whose effects are not among its own.
    callees: Span,
    /// Whether it has the effects of its whole call tree, and so no callees.
    is_total: bool,
}

/// A function's place in its region.
#[derive(Clone, Copy, Default)]
struct Membership {
    /// `None` for a function that no entry point reaches.
    head: Option<u32>,
    /// The functions of a region form a linked list, which starts at the head.
    next: Option<u32>,
}

impl Regions {
    /// `own_effects` gives the effects of the function in one row, without those of its callees.
    pub(super) fn new<'e>(subject: Subject<'_>, own_effects: impl Fn(u32) -> &'e [Effect]) -> Self {
        let graph = &subject.code.graph;
        let members = memberships(graph, subject);
        let is_head = |row: &u32| members[*row as usize].head == Some(*row);
        let mut regions = Self {
            by_head: vec![Region::default(); members.len()],
            effects: Vec::new(),
            callees: Vec::new(),
        };
        let mut budget = Budget::for_expansion(subject.words.len());
        // Callees come first in the order, so their regions are ready when a caller needs them.
        for head in graph.order.iter().copied().filter(is_head) {
            let mut effects = Vec::new();
            let mut callees = Vec::new();
            for row in std::iter::successors(Some(head), |&row| members[row as usize].next) {
                effects.extend(own_effects(row));
                callees.extend(graph.callees(row).filter(is_head));
            }
            regions.add(head, effects, callees, &mut budget);
        }
        regions
    }

    /// Adds the region of `head`, whose functions have these effects and call these other heads.
    fn add(
        &mut self,
        head: u32,
        mut effects: Vec<Effect>,
        mut callees: Vec<u32>,
        budget: &mut Budget,
    ) {
        /// Copying this many effects of a callee is not charged, so short totals are always made.
        const FREE: usize = 32;
        callees.order();
        callees.dedup();
        let called = callees.iter().map(|&callee| self.by_head[callee as usize]);
        let cost = called.clone().map(|it| it.effects.range().len().saturating_sub(FREE)).sum();
        let is_total = called.clone().all(|it| it.is_total) && budget.spend(cost).is_ok();
        if is_total {
            for region in called {
                effects.extend(region.effects.of(&self.effects));
            }
            callees.clear();
        }
        merge(&mut effects);
        self.by_head[head as usize] = Region {
            effects: append(&mut self.effects, effects),
            callees: append(&mut self.callees, callees),
            is_total,
        };
    }

    /// The effects of all that these heads reach. A place may come several times.
    pub(super) fn walk(&self, heads: Vec<u32>) -> Vec<Effect> {
        let mut pending = heads;
        let mut seen = FastSet::default();
        let mut effects = Vec::new();
        while let Some(head) = pending.pop() {
            if seen.insert(head) {
                let region = self.by_head[head as usize];
                effects.extend(region.effects.of(&self.effects));
                pending.extend(region.callees.of(&self.callees));
            }
        }
        effects
    }
}

/// Adds rows to the end of a table, and returns where they are.
fn append<T>(table: &mut Vec<T>, rows: Vec<T>) -> Span {
    let start = table.len();
    table.extend(rows);
    Span::new(start, table.len())
}

/// Assigns each function to a region. The result is by function row.
fn memberships(graph: &CallGraph, subject: Subject<'_>) -> Vec<Membership> {
    let mut members = vec![Membership::default(); graph.functions.len()];
    for entry in subject.declarations.entries.iter() {
        if let Some(row) = subject.declarations.index.function_row(entry.function) {
            members[row as usize].head = Some(row);
        }
    }
    // The loop below relies on the order, which a cycle breaks. Then every function is a head.
    if graph.is_doubtful {
        for &row in graph.order.iter() {
            members[row as usize].head = Some(row);
        }
    }
    // In reverse, callers come first, so a function's head is settled when its turn comes.
    for &row in graph.order.iter().rev() {
        let head = *members[row as usize].head.get_or_insert(row);
        if head != row {
            // Link it in right after the head.
            members[row as usize].next = members[head as usize].next;
            members[head as usize].next = Some(row);
        }
        for callee in graph.callees(row) {
            let member = &mut members[callee as usize];
            let is_in_another_region = member.head.is_some_and(|other| other != head);
            member.head = Some(if is_in_another_region { callee } else { head });
        }
    }
    members
}
