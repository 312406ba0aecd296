//! Everything in a program that a path may mean.
//!
//! The targets are tried in rounds, from the best kind of name to the worst: the source's names
//! before further ones, and what a stage uses before what is only declared. The first round in which
//! the path leads somewhere decides. If it leads to several places there, it is ambiguous.

use super::Elements;
use super::failure::Failure;
use super::path::{Anchor, Path};
use super::tree::{Class, Node, Tree};
use crate::limits::Budget;
use crate::program::declaration::Site;
use crate::program::{Program, roots};
use crate::reflect::block::comparison::Comparison;
use crate::reflect::block::differs::{Differs, differs};
use crate::reflect::block::follow::{self, Followed, Miss};
use crate::reflect::block::path::Segment;
use crate::reflect::compilers::slang;
use crate::reflect::{Block, Field};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Descriptors,
    Value,
}

/// Descriptors of one declaration, or a field in one of them.
#[derive(Clone)]
pub(super) struct Found<'m, 'p> {
    pub(super) declaration: usize,
    pub(super) elements: Elements,
    /// If a value was wanted.
    pub(super) field: Option<Field<'m>>,
    /// The same value as other stages declare it, which may be with other members.
    pub(super) namesakes: Vec<(usize, Field<'m>)>,
    /// What follows the declaration in a path by numbers.
    pub(super) tail: Vec<Segment<'p>>,
}

pub(super) struct Outcome<'m, 'p> {
    /// The best matches, each place once.
    pub(super) found: Vec<Found<'m, 'p>>,
    pub(super) failure: Option<Failure<'m, 'p>>,
    /// Whether it ended before all targets were tried: the budget ran out, or the path is ambiguous
    /// at two depths of one block, which is then the failure.
    pub(super) is_cut_short: bool,
}

/// Finds what a path means. It stops at `most` different places.
pub(super) fn search<'m, 'p>(
    program: &'m Program,
    path: &Path<'p>,
    wanted: Wanted,
    most: usize,
    budget: &mut Budget,
) -> Outcome<'m, 'p> {
    let mut search = Search::new(program, wanted, most, budget);
    match path.anchor {
        Anchor::Declaration(declaration) => search.try_start(declaration, &[], &path.segments),
        Anchor::Site(site) => search.try_site(site, &path.segments),
        Anchor::Name => {
            search.try_tree(&program.name_index().tree, &path.segments);
            if !search.is_decided() {
                search.try_tree(program.further_names(), &path.segments);
            }
        }
    }
    search.outcome
}

/// The first value that a path leads to by the source's names.
pub(super) fn first_by_source_name<'m>(
    program: &'m Program,
    path: &Path<'_>,
    budget: &mut Budget,
) -> Option<Field<'m>> {
    let mut search = Search::new(program, Wanted::Value, 1, budget);
    search.try_tree(&program.name_index().tree, &path.segments);
    search.outcome.found.pop()?.field
}

struct Search<'m, 'p, 'b> {
    program: &'m Program,
    wanted: Wanted,
    most: usize,
    budget: &'b mut Budget,
    comparison: Comparison,
    outcome: Outcome<'m, 'p>,
}

/// A node that a path passes.
struct Stop<'m> {
    node: Node<'m>,
    /// The number of the path's segments that lead to it.
    taken: usize,
    /// The indices among those that are no part of a name, as the 1 in `layers[1].map`.
    indices: Vec<u64>,
}

impl<'m, 'p, 'b> Search<'m, 'p, 'b> {
    fn new(program: &'m Program, wanted: Wanted, most: usize, budget: &'b mut Budget) -> Self {
        let comparison = Comparison::new(Budget::for_analysis(1 << 16));
        let outcome = Outcome { found: Vec::new(), failure: None, is_cut_short: false };
        Self { program, wanted, most, budget, comparison, outcome }
    }

    /// Whether no later round counts.
    fn is_decided(&self) -> bool {
        !self.outcome.found.is_empty() || self.outcome.is_cut_short
    }

    /// Whether the rest of this round does not count either.
    fn is_full(&self) -> bool {
        self.outcome.found.len() >= self.most || self.outcome.is_cut_short
    }

    fn try_site(&mut self, site: Site, segments: &[Segment<'p>]) {
        let all = self.program.roots();
        for round in all[roots::at(all, site)].chunk_by(|a, b| a.is_used() == b.is_used()) {
            for root in round {
                self.try_start(root.declaration, &[], segments);
                if self.is_full() {
                    return;
                }
            }
            if self.is_decided() {
                return;
            }
        }
    }

    fn try_tree(&mut self, tree: &'m Tree, segments: &[Segment<'p>]) {
        let stops = stops(tree, segments);
        for round in rounds(self.wanted) {
            for &class in *round {
                // The longest name comes first, since its failure says most.
                for stop in stops.iter().rev() {
                    self.try_stop(stop, class, segments);
                }
            }
            if self.is_decided() {
                return;
            }
        }
    }

    fn try_stop(&mut self, stop: &Stop<'m>, class: Class, segments: &[Segment<'p>]) {
        let names = &self.program.name_index().roots;
        for target in stop.node.targets(class) {
            // The name of a member is still to be followed within its block.
            let rest = if target.is_member { segments } else { &segments[stop.taken..] };
            let mut next = Some(target.root);
            while let Some(root) = next {
                if self.is_full() {
                    return;
                }
                self.try_start(self.program.roots()[root].declaration, &stop.indices, rest);
                next = if target.is_member { names[root].next_alike } else { None };
            }
        }
    }

    /// Follows the `rest` of a path from a declaration. The `indices` stood within its name.
    fn try_start(&mut self, declaration: usize, indices: &[u64], mut rest: &[Segment<'p>]) {
        if self.budget.spend(1 + rest.len() / 4).is_err() {
            self.outcome.is_cut_short = true;
            return;
        }
        let variable = self.program.variable(declaration);
        let dimensions = variable.ty().dimensions().count();
        let mut indices = indices.to_vec();
        while let ([Segment::Index(index), after @ ..], true) = (rest, indices.len() < dimensions) {
            indices.push(*index);
            rest = after;
        }
        let elements = match Elements::of(self.program, declaration, &indices) {
            Ok(elements) => elements,
            Err(failure) => return self.fail(failure),
        };
        let tail = indices.iter().map(|&index| Segment::Index(index)).chain(rest.iter().copied());
        let mut found = Found {
            declaration,
            elements,
            field: None,
            namesakes: Vec::new(),
            tail: tail.collect(),
        };

        let has_descriptors = self.program.declaration(declaration).site.binding().is_some();
        match (self.wanted, variable.block()) {
            (Wanted::Descriptors, _) if has_descriptors && rest.is_empty() => self.add(found),
            (Wanted::Descriptors, Some(block)) if in_variable(block, rest).is_ok() => {
                self.fail(Failure::IsValue)
            }
            (Wanted::Value, None) if rest.is_empty() => self.fail(Failure::IsDescriptor),
            (Wanted::Value, Some(_)) if indices.len() < dimensions => {
                self.fail(Failure::NeedsIndex)
            }
            (Wanted::Value, Some(block)) => match in_variable(block, rest) {
                Ok(field) => {
                    found.field = Some(field);
                    self.add(found);
                }
                Err(miss) if miss.is_ambiguous => self.add_namesakes(&found, block, &miss),
                Err(miss) => self.fail(Failure::InBlock(miss)),
            },
            _ => {}
        }
    }

    /// Adds each of the members that share a name in the path, under its position.
    fn add_namesakes(&mut self, start: &Found<'m, 'p>, block: Block<'m>, miss: &Miss<'m, 'p>) {
        let name_at = start.tail.len() - miss.left;
        let mut before = start.tail[..name_at].to_vec();
        // A position counts in the outermost struct, so any sole struct on the way must be spelled out.
        if let Some(depth) = block.contents().sole_structs().position(|it| it == miss.field) {
            before.truncate(start.elements.depth);
            before.extend((0..depth).map(|_| Segment::Number(0)));
        }
        let known = self.outcome.found.len();
        let rest = &start.tail[name_at + 1..];
        for position in miss.positions_with(rest).take(self.most) {
            let tail = [&before[..], &[Segment::Number(position)], rest].concat();
            if let Ok(field) = in_variable(block, &tail[start.elements.depth..]) {
                self.outcome.found.push(Found { field: Some(field), tail, ..start.clone() });
            }
        }
        // Fewer than two remain if a further name is ambiguous too. The path has several meanings
        // all the same, so no match may win, in this block or in another.
        if self.outcome.found.len() < known + 2 {
            self.outcome.found.clear();
            self.outcome.failure = Some(Failure::InBlock(Box::new(*miss)));
            self.outcome.is_cut_short = true;
        }
    }

    fn fail(&mut self, failure: Failure<'m, 'p>) {
        if self.outcome.failure.as_ref().is_none_or(|earlier| failure.is_better_than(earlier)) {
            self.outcome.failure = Some(failure);
        }
    }

    /// Keeps each place once, as the stage declares it that has the most of it.
    fn add(&mut self, mut new: Found<'m, 'p>) {
        for known in &mut self.outcome.found {
            if is_same_place(self.program, known, &new, &mut self.comparison) {
                if new.size() > known.size() {
                    new.namesakes = std::mem::take(&mut known.namesakes);
                    std::mem::swap(known, &mut new);
                }
                known.namesakes.extend(new.field.map(|field| (new.declaration, field)));
                return;
            }
        }
        self.outcome.found.push(new);
    }
}

impl Found<'_, '_> {
    fn size(&self) -> (u32, Option<u64>) {
        (self.elements.count, self.field.and_then(Field::extent).map(|extent| extent.end))
    }
}

/// The classes of names that are tried together, from the best.
fn rounds(wanted: Wanted) -> &'static [&'static [Class]] {
    const USED: Class = Class { is_gathering: false, is_unused: false };
    const UNUSED: Class = Class { is_gathering: false, is_unused: true };
    const USED_GATHERING: Class = Class { is_gathering: true, is_unused: false };
    const UNUSED_GATHERING: Class = Class { is_gathering: true, is_unused: true };
    match wanted {
        Wanted::Descriptors => &[&[USED, USED_GATHERING], &[UNUSED, UNUSED_GATHERING]],
        // The source cannot read a `cbuffer` by its name, so a member of that name comes first.
        Wanted::Value => &[&[USED], &[UNUSED], &[USED_GATHERING], &[UNUSED_GATHERING]],
    }
}

/// The nodes that a path passes, each after the one that it is a child of.
fn stops<'m>(tree: &'m Tree, segments: &[Segment<'_>]) -> Vec<Stop<'m>> {
    let first = segments.first().and_then(|&first| tree.top().child(first));
    let mut stops = Vec::from_iter(first.map(|node| Stop { node, taken: 1, indices: Vec::new() }));
    let mut next = 0;
    while let Some(Stop { node, taken, indices }) = stops.get(next) {
        let (node, taken, mut indices) = (*node, *taken, indices.clone());
        // An index may be a part of a name, or stand between two names. Both readings are tried.
        for (at, &segment) in segments.iter().enumerate().skip(taken) {
            let is_name = !matches!(segment, Segment::Index(_));
            if let (true, Some(node)) = (is_name || at == taken, node.child(segment)) {
                stops.push(Stop { node, taken: at + 1, indices: indices.clone() });
            }
            match segment {
                Segment::Index(index) if indices.len() < MOST_INDICES => indices.push(index),
                _ => break,
            }
        }
        next += 1;
    }
    stops
}

/// More indices than this within a name are not read, so that a long path takes linear time.
const MOST_INDICES: usize = 64;

/// In the source, a path goes on from the variable's contents. Longer spellings work too.
fn in_variable<'m, 'p>(block: Block<'m>, segments: &[Segment<'p>]) -> Followed<'m, 'p> {
    let plainly = follow::follow(block.contents(), segments);
    follow::or_else(plainly, || follow::in_block(block, segments))
}

/// Whether both are the same thing, of which one stage may declare only a part.
pub(super) fn is_same_place<'m>(
    program: &Program,
    one: &Found<'m, '_>,
    other: &Found<'m, '_>,
    comparison: &mut Comparison,
) -> bool {
    let site = program.declaration(one.declaration).site;
    if site != program.declaration(other.declaration).site
        || one.elements.first != other.elements.first
    {
        return false;
    }
    let (Some(field), Some(other_field)) = (one.field, other.field) else { return true };
    if differs(field, other_field).intersects(Differs::FOR_LOOK_UP) {
        return false;
    }
    // Each group has a shader record of its own, and each of Slang's entry points its own uniforms.
    // Two structs there are not parts of one, and are the same only if all their members are.
    let is_own = |found: &Found<'_, '_>| {
        slang::holds_entry_point_uniforms(program.variable(found.declaration))
    };
    let is_whole_push_block = site == Site::Push && one.tail.is_empty();
    if !field.holds_structs() || is_whole_push_block {
        return true;
    }
    if site != Site::Record && !is_own(one) && !is_own(other) {
        return true;
    }
    let within = comparison.verdict(field, other_field);
    within.is_ok_and(|differs| !differs.intersects(Differs::FOR_LOOK_UP | Differs::MISSING))
}
