//! The call graph, and an order of the functions in which callees come first.
//!
//! The order comes from a depth-first search from each entry point. A function is *open* while it
//! is on the current call path, so a call to an open function closes a cycle. Shaders may not
//! recurse, so a cycle is an error, unless it may rest on a call that was only guessed.
//!
//! # Regions
//!
//! To add up effects, a walk from each entry point is quadratic when many share their code, and a total for each
//! function is quadratic along a deep chain. So functions are grouped. A *head* is a function that
//! is an entry point, or is called from several regions. Its *region* is the head with all the
//! functions that are reached only through it.
//!
//! Each region gets one merged list of effects. While a budget lasts, the lists of the regions that
//! it calls are merged in too, which makes it a *total*. A walk stops at a total, and goes on to the
//! callees of any other region. So the budget changes the length of a walk, and never its result.

use super::places::{Effect, merge};
use super::trace::Subject;
use crate::binary::{Id, id_bound, instruction_at, truncated};
use crate::error::{Error, ErrorKind, Result};
use crate::few::Few;
use crate::hash::FastSet;
use crate::index::{Index, Span};
use crate::limits::Budget;
use crate::resource::Declarations;
use crate::sort::Sort;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    pub(super) id: Id,
    /// The function's words in the module, without `OpFunction` and `OpFunctionEnd`.
    pub(super) body: Span,
    /// Its rows in [`Code::selected`](super::Code::selected).
    pub(super) selected: Span,
    /// Its rows in [`CallGraph::calls`].
    pub(super) calls: Span,
    state: State,
}

/// How far the search has come with a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Unseen,
    /// On the current call path.
    Open {
        /// The function that the search returns to; `None` for an entry point.
        caller: Option<u32>,
        /// The row of the first of its calls that has not been followed.
        next_call: u32,
    },
    /// In the order, as are all that it calls.
    Ordered,
}

impl Function {
    pub(super) fn new(id: Id, body: Span, selected: Span, calls: Span) -> Self {
        Self { id, body, selected, calls, state: State::Unseen }
    }
}

/// How sure it is that an operand calls a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Certainty {
    /// `OpFunctionCall`.
    Direct,
    /// An id operand, which is a call if it names a function.
    Operand,
    /// A word of an unknown opcode, which may as well be a literal.
    Guessed,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub(super) target: Id,
    /// The offset of the calling instruction.
    pub(super) site: u32,
    pub(super) certainty: Certainty,
    /// The row of the function `target`, once the graph is linked; `None` if this is no call.
    pub(super) callee: Option<u32>,
}

#[derive(Default)]
pub(crate) struct CallGraph {
    pub(super) functions: Few<Function>,
    pub(super) calls: Vec<Call>,
    /// The functions that entry points reach, each after all that it calls.
    pub(super) order: Few<u32>,
    /// Whether there is a cycle that may rest on a guessed call. That is no error, but callees
    /// then need not come first in `order`, so nothing can be traced.
    pub(super) is_doubtful: bool,
}

impl CallGraph {
    /// Resolves every call and entry point to its function, and finds the order.
    pub(crate) fn link(&mut self, words: &[u32], declarations: &Declarations) -> Result<()> {
        let index = &declarations.index;
        for call in &mut self.calls {
            call.callee = index.function_row(call.target);
            if call.callee.is_none() && call.certainty == Certainty::Direct {
                return Err(missing_function(words, index, call.target, call.site));
            }
        }
        for entry in declarations.entries.iter() {
            let root = index
                .function_row(entry.function)
                .ok_or_else(|| missing_function(words, index, entry.function, entry.offset))?;
            self.order_from(root, words, index)?;
        }
        Ok(())
    }

    /// Adds `root` and all that it reaches to the order. There is no separate stack: each open
    /// function remembers its caller, and the call to go on with.
    fn order_from(&mut self, root: u32, words: &[u32], index: &Index) -> Result<()> {
        if self.functions[root as usize].state != State::Unseen {
            return Ok(());
        }
        self.open(root, None);
        let mut current = Some(root);
        while let Some(row) = current {
            let function = &mut self.functions[row as usize];
            debug_assert!(matches!(function.state, State::Open { .. }));
            let State::Open { caller, next_call } = function.state else { break };
            if next_call == function.calls.end {
                function.state = State::Ordered;
                self.order.push(row);
                current = caller;
                continue;
            }
            function.state = State::Open { caller, next_call: next_call + 1 };
            let Some(callee) = self.calls[next_call as usize].callee else { continue };
            match self.functions[callee as usize].state {
                State::Unseen => {
                    self.open(callee, Some(row));
                    current = Some(callee);
                }
                State::Open { .. } => self.break_cycle(next_call as usize, words, index)?,
                State::Ordered => {}
            }
        }
        Ok(())
    }

    fn open(&mut self, row: u32, caller: Option<u32>) {
        let function = &mut self.functions[row as usize];
        function.state = State::Open { caller, next_call: function.calls.start };
    }

    /// Deals with the call in row `closing`, which leads back to an open function.
    #[cold]
    fn break_cycle(&mut self, closing: usize, words: &[u32], index: &Index) -> Result<()> {
        if self.is_doubtful {
            return Ok(());
        }
        let call = self.calls[closing];
        if call.certainty == Certainty::Guessed {
            // A valid module does not recurse, so the word was a literal after all.
            self.calls[closing].callee = None;
            return Ok(());
        }
        // Another call of the cycle may be a wrong guess, and there is no telling which.
        let mut guessed = self.calls.iter().filter(|other| other.certainty == Certainty::Guessed);
        if guessed.any(|other| other.callee.is_some()) {
            self.is_doubtful = true;
            return Ok(());
        }
        let name = index.describe(words, call.target);
        let message =
            format!("function {name} calls itself, and shaders may not recurse: use a loop");
        Err(Error::new(ErrorKind::RecursiveCall, message).at(call.site))
    }

    /// The rows of the functions that the one in row `function` calls, once for each call.
    fn callees(&self, function: u32) -> impl Iterator<Item = u32> {
        let calls = self.functions[function as usize].calls.of(&self.calls);
        calls.iter().filter_map(|call| call.callee)
    }
}

/// The error for the instruction at `site`, whose operand `id` should be a function and is not.
#[cold]
fn missing_function(words: &[u32], index: &Index, id: Id, site: u32) -> Error {
    // Functions come last, so an id that is within the bound and undefined was cut off.
    let is_cut_off = !index.is_defined(id) && id.0 < id_bound(words);
    match instruction_at(words, site) {
        Some(user) if !is_cut_off => index.not_a("a function", id, user),
        _ => {
            let name = index.describe(words, id);
            truncated(format!("function {name} is not defined"), site as usize)
        }
    }
}

pub(super) struct Regions {
    /// By the row of the head; empty for a function that is not a head.
    by_head: Vec<CallRegion>,
    effects: Vec<Effect>,
    callees: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct CallRegion {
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
            by_head: vec![CallRegion::default(); members.len()],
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
        self.by_head[head as usize] = CallRegion {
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
