//! The names that a variable goes by, and which variables a path may start with.

use std::hash::{BuildHasher, Hasher};

use crate::hash::Keyed;
use crate::program::Program;
use crate::program::declaration::Site;
use crate::reflect::block::path::Segment;
use crate::reflect::compilers::{self, glslang};
use crate::reflect::{Field, Variable};
use crate::sort::Sort;

/// How good a match is. A path means only its best matches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Exact,
    /// By a block's type, or without the name of the `cbuffer` that a resource stands in.
    Loose,
}

/// Dotted names without indices.
pub(super) fn spellings(variable: Variable<'_>) -> impl Iterator<Item = (&str, Rank)> {
    let (declared, source) = (variable.name(), compilers::source_name(variable));
    let inner = declared.and_then(|name| Some(name.split_once('.')?.1));
    let exact = [source, declared.filter(|_| declared != source)]
        .into_iter()
        .flatten()
        .map(|name| (name, Rank::Exact));
    exact.chain(
        [glslang::block_name(variable), inner]
            .into_iter()
            .flatten()
            .map(|name| (name, Rank::Loose)),
    )
}

/// A hash of each spelling and of each global member's name, with the declaration's index; sorted.
pub(super) struct Index(Vec<(u64, u32)>);

/// A name may hold brackets of its own, as where DXC flattens an array.
fn names_in(spelling: &str) -> impl Iterator<Item = &str> {
    spelling.split('.').map(|part| part.split('[').next().unwrap_or(part))
}

fn extend(key: u64, name: &str) -> u64 {
    let mut hasher = Keyed.build_hasher();
    hasher.write_u64(key);
    // Byte by byte, so that no choice of names can cancel out.
    name.bytes().take(256).for_each(|byte| hasher.write_u32(byte.into()));
    hasher.finish()
}

impl Index {
    fn new(program: &Program) -> Self {
        let mut rows = Vec::new();
        for index in 0..program.0.declarations.len() {
            let variable = program.variable(index);
            let block = variable.block().filter(|_| compilers::has_global_members(variable));
            let members = block
                .into_iter()
                .flat_map(|block| block.contents().source_fields())
                .filter_map(Field::name);
            let names = spellings(variable).map(|(name, _)| name).chain(members);
            rows.extend(names.map(|name| (names_in(name).fold(0, extend), index as u32)));
        }
        rows.order_by(Ord::cmp);
        rows.dedup();
        Self(rows)
    }
}

/// The declarations that have a spelling or a global member with which a path may start, in their order.
pub(super) fn candidates(program: &Program, segments: &[Segment<'_>]) -> Vec<usize> {
    let Index(rows) = program.0.names.index.get_or_init(|| Index::new(program));
    let (mut key, mut found) = (0, Vec::new());
    for segment in segments {
        let Segment::Name(name) = segment else { continue };
        key = extend(key, name);
        let rest = &rows[rows.partition_point(|row| row.0 < key)..];
        found.extend(rest.iter().take_while(|row| row.0 == key).map(|row| row.1 as usize));
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The indices that stand between the names of a spelling, and the segments after its last name.
pub(super) fn strip<'s, 'p>(
    spelling: &str,
    mut segments: &'s [Segment<'p>],
) -> Option<(Vec<u64>, &'s [Segment<'p>])> {
    let mut indices = Vec::new();
    for own in crate::reflect::block::path::parse(spelling)? {
        while let (Segment::Name(_), [Segment::Index(index), rest @ ..]) = (own, segments) {
            indices.push(*index);
            segments = rest;
        }
        segments = segments.split_first().filter(|(first, _)| **first == own)?.1;
    }
    Some((indices, segments))
}

/// The site that a path such as `@0.2#1.tint` starts with, the position among the declarations
/// there, and the remaining segments.
pub(super) fn numbered<'s, 'p>(
    segments: &'s [Segment<'p>],
) -> Option<(Site, Option<usize>, &'s [Segment<'p>])> {
    let split = |name: &'p str| match name.split_once('#') {
        Some((name, position)) => Some((name, Some(position.parse().ok()?))),
        None => Some((name, None)),
    };
    let [Segment::Name(first), rest @ ..] = segments else { return None };
    match (split(first.strip_prefix('@')?)?, rest) {
        (("push", position), _) => Some((Site::Push, position, rest)),
        (("record", position), _) => Some((Site::Record, position, rest)),
        ((set, None), [Segment::Name(second), rest @ ..]) => {
            let (binding, position) = split(second)?;
            Some((Site::Binding(set.parse().ok()?, binding.parse().ok()?), position, rest))
        }
        _ => None,
    }
}
