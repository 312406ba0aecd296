//! Everything in a program that a path may mean.

use super::spelling::{self, Rank};
use crate::error::Result;
use crate::pipeline::Slot;
use crate::pipeline::stages::is_same_kind;
use crate::program::declaration::Site;
use crate::program::{Program, Resource};
use crate::reflect::block::path::{self, Segment};
use crate::reflect::{Field, FieldKind, compilers};
use crate::sort::Sort;
use crate::types::Length;
use crate::vulkan::DescriptorType;

/// Descriptors of one declaration, or a field in one of them.
#[derive(Clone)]
pub(super) struct Found<'p> {
    pub(super) declaration: usize,
    pub(super) element: u32,
    pub(super) count: u32,
    pub(super) field: Option<Field<'p>>,
    /// What follows the variable in a path by numbers.
    tail: String,
}

#[derive(Default)]
pub(super) struct Outcome<'p> {
    /// The best matches, each place once.
    pub(super) found: Vec<Found<'p>>,
    /// Why a match that began well failed.
    pub(super) reason: Option<String>,
}

pub(super) fn slot_of(program: &Program, declaration: usize) -> Option<(u32, Slot)> {
    let (set, binding) = program.declaration(declaration).site.binding()?;
    Some((set, program.layout().sets().get(set as usize)?.binding(binding)?))
}

impl Found<'_> {
    pub(super) fn resource(&self, program: &Program, path: &str) -> Option<Resource> {
        let Self { declaration, element, count, .. } = *self;
        let (set, slot) = slot_of(program, declaration)?;
        Some(Resource {
            program: program.clone(),
            path: path.into(),
            declaration,
            set,
            slot,
            element,
            count,
        })
    }

    /// A path that leads to just this.
    pub(super) fn numbered_path(&self, program: &Program) -> String {
        format!("{}{}", number(program, self.declaration), self.tail)
    }
}

/// The start of a path that means just one declaration.
pub(super) fn number(program: &Program, declaration: usize) -> String {
    let site = program.declaration(declaration).site;
    let sharing = program.declared_at(site);
    if sharing.len() == 1 {
        site.to_string()
    } else {
        format!("{site}#{}", declaration - sharing.start)
    }
}

/// One way for a path to start with a variable.
struct Start<'s, 'p> {
    declaration: usize,
    rank: Rank,
    /// Those that come before `rest`.
    indices: Vec<u64>,
    rest: &'s [Segment<'p>],
}

fn starts<'s, 'p>(program: &Program, segments: &'s [Segment<'p>]) -> Vec<Start<'s, 'p>> {
    let plain =
        |declaration, rest| Start { declaration, rank: Rank::Exact, indices: Vec::new(), rest };
    if let Some((site, position, rest)) = spelling::numbered(segments) {
        let sharing = program.declared_at(site).enumerate();
        return sharing
            .filter(|&(at, _)| position.is_none_or(|wanted| wanted == at))
            .map(|(_, index)| plain(index, rest))
            .collect();
    }
    let mut starts = Vec::new();
    for declaration in spelling::candidates(program, segments) {
        let variable = program.variable(declaration);
        for (name, rank) in spelling::spellings(variable) {
            starts.extend(spelling::strip(name, segments).map(|(indices, rest)| Start {
                declaration,
                rank,
                indices,
                rest,
            }));
        }
        let is_member =
            |name| variable.block().is_some_and(|block| block.contents().named(name).is_some());
        if compilers::has_global_members(variable)
            && matches!(segments, [Segment::Name(name), ..] if is_member(name))
        {
            starts.push(plain(declaration, segments));
        }
    }
    // If all fail, the longest match has the best reason.
    starts.order_by_key(|start| start.rest.len());
    starts
}

/// Takes the indices that choose among a variable's descriptors. Gives the first element, the
/// number of elements, and whether every index was given.
fn choose(program: &Program, start: &mut Start<'_, '_>) -> Result<(u32, u32, bool), String> {
    let lengths: Vec<Length> = program.variable(start.declaration).ty().dimensions().collect();
    while let ([Segment::Index(index), rest @ ..], true) =
        (start.rest, start.indices.len() < lengths.len())
    {
        start.indices.push(*index);
        start.rest = rest;
    }
    let slot = slot_of(program, start.declaration)
        .map(|(_, slot)| slot)
        .filter(|slot| slot.descriptor_type() != DescriptorType::InlineUniformBlock);
    let capacity = slot.map_or(1, |slot| u64::from(slot.count()));
    let inner = |depth: usize| {
        lengths[depth..].iter().try_fold(1_u64, |count, length| count.checked_mul(length.fixed()?))
    };
    let mut element = 0_u64;
    for (depth, &index) in start.indices.iter().enumerate() {
        let length = lengths.get(depth).ok_or("it has too many indices")?;
        let step = inner(depth + 1).ok_or("the array's lengths are unknown")?;
        let length = length.fixed().unwrap_or(capacity / step);
        if index >= length {
            return Err(format!("the index is {index}, but the array has {length} elements"));
        }
        element = element.saturating_add(index.saturating_mul(step));
    }
    let room = capacity
        .checked_sub(element)
        .filter(|&room| room > 0)
        .ok_or("the layout has no such element")?;
    let count = inner(start.indices.len()).map_or(room, |count| count.min(room));
    Ok((element as u32, count as u32, start.indices.len() == lengths.len()))
}

fn tail(start: &Start<'_, '_>) -> String {
    let step = |segment: Segment<'_>| match segment {
        Segment::Name(name) => format!(".{name}"),
        Segment::Index(index) => format!("[{index}]"),
    };
    start
        .indices
        .iter()
        .map(|&index| Segment::Index(index))
        .chain(start.rest.iter().copied())
        .map(step)
        .collect()
}

/// Keeps the best of what `follow` makes of each start.
fn search<'p>(
    program: &'p Program,
    path: &str,
    follow: impl Fn(&Start<'_, '_>, bool) -> Result<Option<Field<'p>>, Option<String>>,
) -> Result<Outcome<'p>> {
    let (segments, mut outcome, mut best) = (path::segments(path)?, Outcome::default(), None);
    for mut start in starts(program, &segments) {
        let chosen = choose(program, &mut start).map_err(Some);
        let (element, count, field) = match chosen
            .and_then(|(element, count, is_one)| Ok((element, count, follow(&start, is_one)?)))
        {
            Ok(found) => found,
            Err(reason) => {
                outcome.reason = outcome.reason.or(reason);
                continue;
            }
        };
        let rank = (start.rank, program.declaration(start.declaration).uses.stages.is_empty());
        if best.is_none_or(|best| rank < best) {
            (best, outcome.found) = (Some(rank), Vec::new());
        }
        let found =
            Found { declaration: start.declaration, element, count, field, tail: tail(&start) };
        // Past a few, the path is ambiguous whatever the rest are.
        match outcome.found.iter_mut().take(8).find(|known| is_same(program, known, &found)) {
            _ if best != Some(rank) => {}
            Some(known) if extent(known) < extent(&found) => *known = found,
            Some(_) => {}
            None => outcome.found.push(found),
        }
    }
    Ok(outcome)
}

fn extent(found: &Found<'_>) -> (u32, Option<u64>) {
    (found.count, found.field.and_then(Field::extent).map(|extent| extent.end))
}

/// Whether both are the same thing, of which one stage may declare only a part.
fn is_same(program: &Program, one: &Found<'_>, other: &Found<'_>) -> bool {
    let site = |found: &Found<'_>| program.declaration(found.declaration).site;
    site(one) == site(other)
        && one.element == other.element
        && one.field.zip(other.field).is_none_or(|(a, b)| is_same_value(a, b))
}

pub(super) fn is_same_value(mut one: Field<'_>, mut other: Field<'_>) -> bool {
    let stride = |field: Field<'_>| field.axis().map(|(_, stride)| stride);
    let mut is_same = one.offset() == other.offset();
    while let (Some(a), Some(b)) = (one.element(0), other.element(0)) {
        is_same &= stride(one) == stride(other);
        (one, other) = (a, b);
    }
    is_same
        && match (one.kind(), other.kind()) {
            (FieldKind::Scalar(a), FieldKind::Scalar(b)) => is_same_kind(a, b),
            (a, b) => a == b,
        }
}

pub(super) fn resource<'p>(program: &'p Program, path: &str) -> Result<Outcome<'p>> {
    search(program, path, |start, _| {
        let is_bound = matches!(program.declaration(start.declaration).site, Site::Binding(..));
        let is_value = || {
            program
                .variable(start.declaration)
                .block()
                .is_some_and(|block| path::in_block(block, start.rest).is_ok())
        };
        if is_bound && start.rest.is_empty() {
            Ok(None)
        } else {
            Err(is_value()
                .then(|| "it is a value in a block, so ask for it with `parameter`".to_owned()))
        }
    })
}

pub(super) fn parameter<'p>(program: &'p Program, path: &str) -> Result<Outcome<'p>> {
    search(program, path, |start, is_one| {
        let resource = || {
            start
                .rest
                .is_empty()
                .then(|| "it is a descriptor, so ask for it with `resource`".to_owned())
        };
        let block = program.variable(start.declaration).block().ok_or_else(resource)?;
        if !is_one {
            return Err(Some("it is in an array of buffers, which needs an index".to_owned()));
        }
        // In the source, a path goes on from the variable's contents. Wrappers are tolerated.
        let found = path::follow(block.contents(), start.rest)
            .or_else(|_| path::in_block(block, start.rest));
        found.map(Some).map_err(|miss| Some(miss.explain().to_string()))
    })
}
