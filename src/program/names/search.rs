//! Everything in a program that a path may mean, and the error if that is not one thing.
//!
//! The variables are tried in rounds, from the best kind of name to the worst: the source's names
//! before further ones, and what a stage uses before what is only declared. The first round in which
//! the path leads somewhere decides. If it leads to several places there, it is ambiguous.

use std::fmt;
use std::sync::PoisonError;

use super::{Elements, first_fields, resources};
use crate::error::{Detail, Error, ErrorKind, Result, listed, nearest, quoted};
use crate::limits::Budget;
use crate::program::blocks::Shapes;
use crate::program::parameter::Declarations;
use crate::program::{Parameter, Program, Resource};
use crate::reflect::compilers::slang;
use crate::reflect::{
    Block, Field, Merged, Miss, Numbered, Segment, Site, Start, Unresolved, path,
};
use crate::sort::Sort;

/// One more than an error shows, so that it can say that there are more.
const MOST_CANDIDATES: usize = 65;

/// The paths that a miss is compared with. A larger program gets suggestions among its first.
const MOST_SUGGESTED: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wanted {
    Descriptors,
    Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    SourceNames,
    GatheringBlocks,
    Fallbacks,
}

/// Where a path starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::program) enum Anchor {
    Name,
    /// At all that is declared at a site, as in `@0.2`.
    Site,
    /// At one declaration, as in `@0.2#1`.
    Declaration,
}

/// Descriptors of one declaration, or a value in one of them.
#[derive(Clone)]
pub(super) struct Found<'m> {
    pub(super) declaration: usize,
    pub(super) elements: Elements,
    /// If a value was wanted. Its owners are declarations.
    pub(super) value: Option<Merged<'m>>,
    /// If that is an address, the segments of the path that go on behind it.
    pub(super) left: usize,
}

/// What a path was found to mean. It borrows nothing, so a program can remember it.
#[derive(Clone)]
pub(super) struct Resolved {
    anchor: Anchor,
    declaration: usize,
    elements: Elements,
    value: Option<Declarations>,
    left: usize,
}

pub(in crate::program) fn resource(program: &Program, text: &str) -> Result<Resource> {
    let Resolved { anchor, declaration, elements, .. } =
        meaning(program, text, Wanted::Descriptors)?;
    Resource::new(program, text, anchor, declaration, elements)
        .ok_or_else(|| unknown(program, text, Wanted::Descriptors))
}

pub(in crate::program) fn parameter(program: &Program, text: &str) -> Result<Parameter> {
    let Resolved { elements, value, left, .. } = meaning(program, text, Wanted::Value)?;
    let value = value.ok_or_else(|| unknown(program, text, Wanted::Value))?;
    let parameter = Parameter::new(program, text.into(), elements.first, value);
    if left == 0 {
        return Ok(parameter);
    }
    let segments = path::parse(text)?;
    parameter.follow(&segments[segments.len() - left..]).map_err(|error| path::within(text, error))
}

/// A set of a thousand variants is filled for each of their materials, and a search there tries every
/// variant. So the answer is remembered where many roots share a site.
fn meaning(program: &Program, text: &str, wanted: Wanted) -> Result<Resolved> {
    const MOST_REMEMBERED: usize = 256;
    let Some(remembered) = &program.name_index().remembered else {
        return only(program, text, wanted);
    };
    let lock = || remembered.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (wanted, text.to_owned());
    if let Some(known) = lock().get(&key) {
        return Ok(known.clone());
    }
    let found = only(program, text, wanted)?;
    let mut all = lock();
    if all.len() == MOST_REMEMBERED {
        all.clear();
    }
    all.insert(key, found.clone());
    Ok(found)
}

/// The one thing that a path means.
fn only(program: &Program, text: &str, wanted: Wanted) -> Result<Resolved> {
    // Each variable is tried at most once in a round, so one look-up needs no limit.
    let mut budget = Budget::UNLIMITED;
    let segments = path::parse(text)?;
    let mut search = Search::run(program, &segments, wanted, MOST_CANDIDATES, &mut budget);
    if let Some(Failure::InBlock(unresolved)) = search.failure.filter(|_| search.is_cut_short) {
        return Err(path::within(text, unresolved.explain()));
    }
    if search.found.len() > 1 {
        search.found.order_by_key(|(found, _)| found.declaration);
        let spelled = |(found, tail): (Found<'_>, _)| {
            path::joined(&program.numbered_path(found.declaration), tail)
        };
        let candidates = search.found.into_iter().map(spelled).collect();
        let detail = Detail::AmbiguousPath { path: text.to_owned(), candidates };
        return Err(Error::detailed(ErrorKind::Ambiguous, detail));
    }
    let (found, _) = search.found.pop().ok_or_else(|| unknown(program, text, wanted))?;
    let Found { declaration, elements, value, left } = found;
    let value = value.as_ref().map(Declarations::of);
    Ok(Resolved { anchor: search.anchor, declaration, elements, value, left })
}

/// Renderers probe for optional parameters, so the near paths are looked for only if the error is shown.
fn unknown(program: &Program, text: &str, wanted: Wanted) -> Error {
    let program = program.clone();
    let path = text.to_owned();
    Error::deferred(ErrorKind::NotFound, move || {
        let known: Vec<String> = match wanted {
            Wanted::Descriptors => {
                resources(&program).take(MOST_SUGGESTED).map(|it| it.path().to_owned()).collect()
            }
            Wanted::Value => {
                first_fields(&program, MOST_SUGGESTED).map(|it| it.path().to_owned()).collect()
            }
        };
        let segments = path::parse(&path).unwrap_or_default();
        let mut budget = Budget::UNLIMITED;
        let failure = Search::run(&program, &segments, wanted, 1, &mut budget).failure;
        let reason =
            failure.map(|it| it.to_string()).or_else(|| stripping_advice(&program, &known));
        let nearest = nearest(&path, &known);
        Error::detailed(ErrorKind::NotFound, Detail::UnknownPath { path, reason, nearest })
    })
}

fn stripping_advice(program: &Program, known: &[String]) -> Option<String> {
    if program.0.modules.iter().all(|module| module.has_names()) {
        return None;
    }
    let numbered = known.iter().filter(|path| path.starts_with('@')).take(3);
    let mut examples = Vec::from_iter(numbered.map(|path| quoted(path)));
    if examples.is_empty() {
        examples.push(quoted("@0.1"));
    }
    Some(format!(
        "a module has no names, so compile it without stripping them, or use numbers such as {}",
        listed(examples)
    ))
}

impl Program {
    /// The shortest path by numbers that means just one declaration.
    pub(in crate::program) fn numbered_path(&self, declaration: usize) -> String {
        let site = self.declaration(declaration).site;
        match self.declared_at(site) {
            all if all.len() == 1 => site.to_string(),
            all => format!("{site}#{}", declaration - all.start),
        }
    }
}

pub(super) struct Search<'m, 'p, 'b> {
    program: &'m Program,
    wanted: Wanted,
    /// It stops at this many different places.
    most: usize,
    budget: &'b mut Budget,
    anchor: Anchor,
    /// The best matches, each place once, with what follows its declaration in a path by numbers.
    pub(super) found: Vec<(Found<'m>, Vec<Segment<'p>>)>,
    failure: Option<Failure<'m, 'p>>,
    /// Whether it ended early: the budget ran out, or the failure is one that no match may win over.
    pub(super) is_cut_short: bool,
}

impl<'m, 'p, 'b> Search<'m, 'p, 'b> {
    pub(super) fn run(
        program: &'m Program,
        segments: &[Segment<'p>],
        wanted: Wanted,
        most: usize,
        budget: &'b mut Budget,
    ) -> Self {
        let mut search = Self {
            program,
            wanted,
            most,
            budget,
            anchor: Anchor::Name,
            found: Vec::new(),
            failure: None,
            is_cut_short: false,
        };
        match Numbered::of(segments) {
            Some(numbered) => search.try_numbers(numbered),
            None => search.try_names(segments),
        }
        search
    }

    fn try_numbers(&mut self, Numbered { site, position, rest }: Numbered<'_, 'p>) {
        let program = self.program;
        if let Some(position) = position {
            self.anchor = Anchor::Declaration;
            if let Some(declaration) = program.declared_at(site).nth(position) {
                self.try_declaration(declaration, &[], rest);
            }
            return;
        }
        self.anchor = Anchor::Site;
        for is_used in [true, false] {
            if self.found.is_empty() {
                self.try_roots(program.roots_at(site).map(Some), is_used, &[], rest);
            }
        }
    }

    fn try_names(&mut self, segments: &[Segment<'p>]) {
        let index = self.program.name_index();
        let starts = index.variables.starts(segments);
        let first_name = match segments.first() {
            Some(Segment::Name(name)) if !name.starts_with('@') => name,
            _ => "",
        };
        // The source cannot read a value by the name of its `cbuffer`, so a member of that name comes first.
        let wants_value = self.wanted == Wanted::Value;
        let is_late = |root| wants_value && index.is_gathering(root);
        for round in [Round::SourceNames, Round::GatheringBlocks, Round::Fallbacks] {
            for is_used in [true, false] {
                // The longest name comes first, since its failure says most.
                for Start { entries, indices, rest } in &starts {
                    let (own, fallbacks) =
                        entries.split_at(entries.partition_point(|it| !it.is_fallback));
                    let entries = if round == Round::Fallbacks { fallbacks } else { own };
                    let is_due = |root| {
                        round == Round::Fallbacks
                            || is_late(root) == (round == Round::GatheringBlocks)
                    };
                    let roots = entries.iter().map(|it| Some(it.target).filter(|&it| is_due(it)));
                    self.try_roots(roots, is_used, indices, rest);
                }
                if round == Round::SourceNames {
                    self.try_roots(index.with_member(first_name).map(Some), is_used, &[], segments);
                }
                if !self.found.is_empty() || self.is_cut_short {
                    return;
                }
            }
        }
    }

    /// Tries those of some roots that are used, or else those that are not. `None` stands for one that
    /// is passed over, which counts as work too.
    fn try_roots(
        &mut self,
        roots: impl Iterator<Item = Option<usize>>,
        is_used: bool,
        indices: &[u64],
        rest: &[Segment<'p>],
    ) {
        for root in roots {
            self.is_cut_short |= self.budget.spend(1 + rest.len() / 4).is_err();
            if self.is_cut_short || self.found.len() >= self.most {
                return;
            }
            let root = root.map(|root| self.program.roots()[root]);
            if let Some(root) = root.filter(|root| root.is_used() == is_used) {
                self.try_declaration(root.declaration, indices, rest);
            }
        }
    }

    /// Follows the `rest` of a path from a declaration. The `indices` stood within its name.
    fn try_declaration(&mut self, declaration: usize, indices: &[u64], mut rest: &[Segment<'p>]) {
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
        let given = indices.iter().copied().map(Segment::Index);
        let tail = Vec::from_iter(given.chain(rest.iter().copied()));
        let found = Found { declaration, elements, value: None, left: 0 };

        let has_descriptors = self.program.declaration(declaration).site.binding().is_some();
        match (self.wanted, variable.block()) {
            (Wanted::Descriptors, _) if has_descriptors && rest.is_empty() => self.add(found, tail),
            (Wanted::Descriptors, Some(block)) if in_variable(block, rest).is_ok() => self
                .fail(Failure::Because("it is a value in a block, so ask for it with `parameter`")),
            (Wanted::Value, None) if rest.is_empty() => {
                self.fail(Failure::Because("it is a descriptor, so ask for it with `resource`"))
            }
            (Wanted::Value, Some(_)) if indices.len() < dimensions => {
                self.fail(Failure::Because("it is in an array of buffers, which needs an index"))
            }
            (Wanted::Value, Some(block)) => match in_variable(block, rest) {
                Ok(field) => self.add(found.at(field), tail),
                Err(miss) if miss.is_at_address() => {
                    self.add(Found { left: miss.left, ..found.at(miss.field) }, tail)
                }
                Err(miss) if miss.is_ambiguous => self.add_namesakes(&found, &tail, block, miss),
                Err(miss) => self.fail(Failure::InBlock(Unresolved::Miss(miss))),
            },
            _ => {}
        }
    }

    /// Adds each of the members that share a name in the path, under its position.
    fn add_namesakes(
        &mut self,
        start: &Found<'m>,
        tail: &[Segment<'p>],
        block: Block<'m>,
        miss: Box<Miss<'m, 'p>>,
    ) {
        let name_at = tail.len() - miss.left;
        let mut before = tail[..name_at].to_vec();
        // A position counts in the outermost struct, so any sole struct on the way must be spelled out.
        if let Some(depth) = block.contents().sole_structs().position(|it| it == miss.field) {
            before.truncate(start.elements.depth);
            before.extend((0..depth).map(|_| Segment::Number(0)));
        }
        let known = self.found.len();
        let rest = &tail[name_at + 1..];
        for position in miss.positions_with(rest).take(self.most) {
            let tail = [&before[..], &[Segment::Number(position)], rest].concat();
            if let Ok(field) = in_variable(block, &tail[start.elements.depth..]) {
                self.found.push((start.at(field), tail));
            }
        }
        // Fewer than two remain if a further name is ambiguous too. The path has several meanings
        // all the same, so no match may win, in this block or in another.
        if self.found.len() < known + 2 {
            self.cut_short(Unresolved::Miss(miss));
        }
    }

    fn cut_short(&mut self, unresolved: Unresolved<'m, 'p>) {
        self.failure = Some(Failure::InBlock(unresolved));
        self.is_cut_short = true;
    }

    fn fail(&mut self, failure: Failure<'m, 'p>) {
        if self.failure.as_ref().is_none_or(|earlier| failure.is_better_than(earlier)) {
            self.failure = Some(failure);
        }
    }

    /// Keeps each place once.
    fn add(&mut self, new: Found<'m>, tail: Vec<Segment<'p>>) {
        for at in 0..self.found.len() {
            let (known, known_tail) = &mut self.found[at];
            match known.absorb(self.program, &new, tail.is_empty()) {
                Ok(()) if known.declaration == new.declaration => return *known_tail = tail,
                Ok(()) => return,
                Err(Unresolved::Transposed) => return self.cut_short(Unresolved::Transposed),
                Err(_) => {}
            }
        }
        self.found.push((new, tail));
    }
}

impl<'m> Found<'m> {
    /// A field in its descriptors' buffer.
    pub(super) fn at(&self, field: Field<'m>) -> Self {
        Self { value: Some(Merged::new(self.declaration, field)), ..*self }
    }

    #[inline]
    pub(super) fn parameter(&self, program: &Program, path: Box<str>) -> Option<Parameter> {
        let declared = Declarations::of(self.value.as_ref()?);
        Some(Parameter::new(program, path, self.elements.first, declared))
    }

    /// Takes in what another stage declares of the same thing. It fails if that is another thing.
    pub(super) fn absorb(
        &mut self,
        program: &'m Program,
        other: &Self,
        is_whole_block: bool,
    ) -> Result<(), Unresolved<'m, 'static>> {
        let site = program.declaration(self.declaration).site;
        let place =
            |it: &Self| (program.declaration(it.declaration).site, it.elements.first, it.left);
        if place(self) != place(other) {
            return Err(Unresolved::Apart);
        }
        let (Some(value), Some(other_value)) = (&mut self.value, &other.value) else {
            if other.elements.count > self.elements.count {
                self.clone_from(other);
            }
            return Ok(());
        };
        // Each group has a shader record of its own, and each of Slang's entry points its own uniforms.
        // Two structs there are not parts of one, and are the same only if all their members are.
        let is_own = |index| slang::holds_entry_point_uniforms(program.variable(index));
        let are_own_uniforms =
            !is_whole_block && (is_own(self.declaration) || is_own(other.declaration));
        let [own, others] = [&*value, other_value].map(|it| it.field().without_arrays());
        let is_own_struct = (site == Site::Record || are_own_uniforms) && own.is_struct();
        if is_own_struct && !Shapes::default().are_alike(own, others) {
            return Err(Unresolved::Apart);
        }
        value.add(other_value.largest)?;
        self.declaration = value.largest.owner;
        Ok(())
    }
}

/// In the source, a path goes on from the variable's contents.
fn in_variable<'m, 'p>(block: Block<'m>, segments: &[Segment<'p>]) -> path::Followed<'m, 'p> {
    let plainly = path::follow(block.contents(), segments);
    path::or_else(plainly, || path::in_block(block, segments))
}

/// Why a path that began well leads nowhere.
pub(super) enum Failure<'m, 'p> {
    /// A cause that needs no numbers.
    Because(&'static str),
    OutOfRange {
        index: u64,
        length: u64,
    },
    InBlock(Unresolved<'m, 'p>),
}

impl Failure<'_, '_> {
    /// Whether it explains a path better than one that was met before. Stages may declare an array
    /// with different lengths, and it is the longest that an index has gone beyond.
    fn is_better_than(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::OutOfRange { length, .. }, Self::OutOfRange { length: shorter, .. }) => {
                length > shorter
            }
            (Self::InBlock(Unresolved::Miss(miss)), Self::InBlock(Unresolved::Miss(earlier))) => {
                miss.progress() > earlier.progress()
            }
            // The index suited this declaration, so it is not what is wrong.
            (_, Self::OutOfRange { .. }) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Failure<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Because(cause) => f.write_str(cause),
            Self::OutOfRange { index, length } => {
                let elements = if *length == 1 { "element" } else { "elements" };
                write!(f, "the index is {index}, but the array has {length} {elements}")
            }
            Self::InBlock(unresolved) => write!(f, "{}", unresolved.explain()),
        }
    }
}
