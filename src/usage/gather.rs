//! Adds up the functions' effects for each entry point.
//!
//! A walk from each entry point is quadratic when many share their code, and a total for each
//! function is quadratic along a deep chain. So totals are kept only for *regions*: a region is a
//! function that is an entry point or is called from several regions, with all that only it reaches.

use super::calls::CallGraph;
use super::effects::{Effect, Flags};
use super::places::{PlaceIndex, Places};
use super::trace::{Resolution, Traced, Tracer};
use crate::index::Span;
use crate::limits::Exhausted;
use crate::resource::{Declarations, EntryRow, Role};

/// The result of one analysis.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub(crate) places: Places,
    /// Each entry point's list is sorted by rank and then by place, so a variable's effects are
    /// together and those on the variable itself come first.
    effects: Vec<Effect>,
    /// By entry point; empty if all share the whole of `effects`.
    lists: Vec<Span>,
    /// The work budget ran out, so every variable counts as lost in every entry point.
    pub(crate) is_conservative: bool,
}

impl Findings {
    #[inline]
    pub(crate) fn of_entry(&self, entry: u32) -> &[Effect] {
        self.lists.get(entry as usize).map_or(&self.effects, |list| list.of(&self.effects))
    }

    /// An entry point's effects within one variable.
    #[inline]
    pub(crate) fn of_rank(&self, entry: u32, rank: u32) -> &[Effect] {
        let effects = self.of_entry(entry);
        let effects = &effects[effects.partition_point(|effect| effect.rank < rank)..];
        &effects[..effects.partition_point(|effect| effect.rank == rank)]
    }

    fn conservative(declarations: &Declarations) -> Self {
        let flags = Flags::NAMED | Flags::ESCAPED;
        let variables = declarations.variables.iter().zip(0..);
        let mut effects: Vec<Effect> = variables
            .map(|(variable, row)| Effect { place: PlaceIndex(row), flags, rank: variable.rank })
            .collect();
        effects.sort_unstable_by_key(|effect| effect.rank);
        Self {
            places: Places::of_variables(effects.len()),
            effects,
            lists: Vec::new(),
            is_conservative: true,
        }
    }
}

pub(crate) fn analyze(
    words: &[u32],
    declarations: &Declarations,
    graph: &CallGraph,
    resolution: Resolution<'_>,
) -> Findings {
    if !declarations.has_resources && matches!(resolution, Resolution::Resources(_)) {
        return Findings::default();
    }
    let mut tracer = Tracer::new(words, declarations, resolution);
    let traced = if graph.is_doubtful { Err(Exhausted) } else { tracer.trace_all(graph) };
    match traced.and_then(|()| tracer.gather(graph, matches!(resolution, Resolution::Paths(..)))) {
        Ok(lists) => Findings {
            places: tracer.ledger.places,
            effects: tracer.ledger.effects,
            lists,
            is_conservative: false,
        },
        Err(Exhausted) => Findings::conservative(declarations),
    }
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// The function that heads its region.
    head: Option<u32>,
    /// The next function of the same region.
    next: Option<u32>,
    /// For a head: the region's total, and the last region that included it.
    total: Span,
    included_by: Option<u32>,
}

impl Tracer<'_> {
    fn gather(&mut self, graph: &CallGraph, with_dependencies: bool) -> Traced<Vec<Span>> {
        let Declarations { entries, index, .. } = self.declarations;
        // One entry point is one region, and needs no total of its own.
        if let [entry] = &entries[..] {
            graph
                .order
                .iter()
                .try_for_each(|&row| self.ledger.include(self.summaries[row as usize].concrete))?;
            let list = self.end_entry(entry, with_dependencies)?;
            self.ledger.effects.drain(..list.range().start);
            return Ok(Vec::new());
        }
        let nodes = self.total_regions(graph)?;
        let mut lists = Vec::with_capacity(entries.len());
        for entry in entries {
            if let Some(row) = index.function_row(entry.function) {
                self.ledger.include(nodes[row as usize].total)?;
            }
            lists.push(self.end_entry(entry, with_dependencies)?);
        }
        Ok(lists)
    }

    fn total_regions(&mut self, graph: &CallGraph) -> Traced<Vec<Node>> {
        let mut nodes = find_regions(graph, self.declarations);
        for &head in &graph.order {
            let mut member = Some(head).filter(|_| nodes[head as usize].head == Some(head));
            while let Some(row) = member {
                self.ledger.include(self.summaries[row as usize].concrete)?;
                for callee in graph.callees(row) {
                    let node = &mut nodes[callee as usize];
                    if node.head == Some(callee) && node.included_by.replace(head) != Some(head) {
                        self.ledger.include(node.total)?;
                    }
                }
                member = nodes[row as usize].next;
            }
            nodes[head as usize].total = self.ledger.end_list();
        }
        Ok(nodes)
    }

    /// Adds what an entry point's declaration says to the current list, and ends it.
    fn end_entry(&mut self, entry: &EntryRow, with_dependencies: bool) -> Traced<Span> {
        let (declarations, start) = (self.declarations, self.ledger.list_start);
        for at in start..self.ledger.effects.len() {
            if let Some(target) = self.initial_target(self.ledger.effects[at].place) {
                self.ledger.record(target, Flags::NAMED | Flags::ESCAPED);
            }
        }
        for row in declarations.listed(self.words, entry) {
            if with_dependencies || declarations.variables[row as usize].role != Role::Other {
                self.ledger.record(PlaceIndex(row), Flags::LISTED);
            }
        }
        if with_dependencies {
            self.add_dependencies(entry, start)?;
        }
        let list = self.ledger.end_list();
        let (places, effects) = (&self.ledger.places, &mut self.ledger.effects[list.range()]);
        let mut path_steps = 0;
        for effect in effects.iter_mut() {
            let place = &places[effect.place];
            effect.rank = declarations
                .variables
                .get(place.root.0 as usize)
                .map_or(u32::MAX, |variable| variable.rank);
            path_steps += usize::from(place.depth);
            // Broken code may use a pointer that another function made.
            if effect.flags.intersects(Flags::REACHED) {
                effect.flags |= Flags::NAMED;
            }
        }
        effects.sort_unstable_by_key(|effect| (effect.rank, effect.place));
        // Whoever reads the list walks each path.
        self.ledger.budget.spend(path_steps).map(|()| list)
    }
}

fn find_regions(graph: &CallGraph, declarations: &Declarations) -> Vec<Node> {
    let mut nodes = vec![Node::default(); graph.functions.len()];
    for row in declarations
        .entries
        .iter()
        .filter_map(|entry| declarations.index.function_row(entry.function))
    {
        nodes[row as usize].head = Some(row);
    }
    for &row in graph.order.iter().rev() {
        let head = *nodes[row as usize].head.get_or_insert(row);
        if head != row {
            nodes[row as usize].next = nodes[head as usize].next.replace(row);
        }
        for callee in graph.callees(row) {
            let claimed = &mut nodes[callee as usize].head;
            *claimed = Some(if claimed.is_none_or(|other| other == head) { head } else { callee });
        }
    }
    nodes
}
