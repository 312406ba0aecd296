//! From a path to what it means in a program, and back.
//!
//! The core's rule leads from the start of a path to a variable. Below a block, a [`Field`] is the
//! tree of names. What a program adds is that several stages may declare one value, and that the
//! members of some blocks go by their own names.

mod listing;
mod search;

use std::collections::HashMap;
use std::sync::Mutex;

pub(super) use self::listing::{addresses, descriptor, first_fields, parameters, resources};
use self::search::Failure::{self, Because};
pub(super) use self::search::{Anchor, parameter, resource};
use self::search::{Resolved, Wanted};
use super::Program;
use crate::hash::FastMap;
use crate::module::names::{BindingNames, NameTable};
use crate::reflect::compilers::{Holders, has_global_members};
use crate::reflect::{Block, Field, Position};
use crate::types::Length;
use crate::vulkan::DescriptorType;

/// From this many declarations of one thing, going through them all is worth avoiding.
pub(super) const MANY_DECLARATIONS: usize = 16;

/// The names of a program's roots. It is worked out when it is first needed.
pub(super) struct Index {
    /// Its targets are roots.
    pub(super) variables: BindingNames,
    /// The members that go by their own names. Its targets are `gathering`'s lists.
    members: NameTable,
    /// The roots with such members, by type. Very many anonymous blocks may have one very wide type.
    gathering: Vec<Vec<usize>>,
    /// For each root that is a block, its contents, and whether their members go by their own names.
    blocks: Vec<Option<(Position, bool)>>,
    /// The latest look-ups, if many roots share a site.
    remembered: Option<Mutex<HashMap<(Wanted, String), Resolved>>>,
}

impl Index {
    fn new(program: &Program) -> Self {
        let variables = program.roots().iter().map(|root| program.variable(root.declaration));
        let mut runs = program.roots().chunk_by(|one, other| one.site == other.site);
        let is_crowded = runs.any(|run| run.len() >= MANY_DECLARATIONS);
        let mut index = Self {
            variables: BindingNames::new(&mut variables.clone(), &Holders::of(&program.0.modules)),
            members: NameTable::default(),
            gathering: Vec::new(),
            blocks: Vec::with_capacity(variables.len()),
            remembered: is_crowded.then(Mutex::default),
        };
        let mut by_type = FastMap::default();
        for (root, variable) in variables.enumerate() {
            let contents = variable.block().map(Block::contents);
            let is_gathering = has_global_members(variable);
            index.blocks.push(contents.map(|contents| (contents.at, is_gathering)));
            let Some(contents) = contents.filter(|_| is_gathering) else { continue };
            let list = *by_type.entry(contents.type_key()).or_insert(index.gathering.len());
            if list == index.gathering.len() {
                index.gathering.push(Vec::new());
                for name in contents.source_fields().filter_map(Field::name) {
                    index.members.add(name, list, false);
                }
            }
            index.gathering[list].push(root);
        }
        index.members.sort();
        index
    }

    fn is_gathering(&self, root: usize) -> bool {
        self.blocks[root].is_some_and(|(_, is_gathering)| is_gathering)
    }

    /// The roots that have a member of this name, which goes by that name alone.
    fn with_member(&self, name: &str) -> impl Iterator<Item = usize> {
        // The members of one block may share a name. Following the path tells them apart.
        let lists = self.members.get(name).chunk_by(|a, b| a.target == b.target);
        lists.flat_map(|entries| &self.gathering[entries[0].target]).copied()
    }
}

impl Program {
    pub(super) fn name_index(&self) -> &Index {
        self.0.names.get_or_init(|| Index::new(self))
    }

    /// The source's name for a root, or that of an anonymous block's type.
    pub(super) fn name_of(&self, root: usize) -> Option<&str> {
        self.name_index().variables.name_of(root)
    }

    /// The contents of a root's block.
    pub(super) fn contents(&self, root: usize) -> Option<Field<'_>> {
        let (at, _) = self.name_index().blocks[root]?;
        Some(Field { module: self.variable(self.roots()[root].declaration).module, at })
    }

    /// The most natural path to what lies at `tail`, such as `.lights[].color`, in a root's block.
    pub(super) fn path_in(&self, root: usize, tail: &str) -> String {
        if let Some(global) = global_path(tail).filter(|_| self.name_index().is_gathering(root)) {
            return global.to_owned();
        }
        match self.name_of(root) {
            Some(name) => format!("{name}{tail}"),
            None => format!("{}{tail}", self.roots()[root].site),
        }
    }
}

/// A tail as a path of its own, if it starts with a member's name and not with a position.
fn global_path(tail: &str) -> Option<&str> {
    tail.strip_prefix('.').filter(|path| !path.starts_with(|first: char| first.is_ascii_digit()))
}

/// The longest array that is listed element by element.
const EXPANDED: u64 = 64;

/// The elements of an array that are listed: all of a short one, and otherwise the first.
pub(super) fn listed_elements(length: Length) -> u64 {
    length.fixed().filter(|&count| count <= EXPANDED).unwrap_or(1)
}

/// The descriptors of a binding that some indices stand for.
#[derive(Clone, Copy, Default)]
pub(super) struct Elements {
    pub(super) first: u32,
    pub(super) count: u32,
    /// The number of indices that were given.
    pub(super) depth: usize,
}

impl Elements {
    fn of(
        program: &Program,
        declaration: usize,
        indices: &[u64],
    ) -> Result<Self, Failure<'static, 'static>> {
        let lengths = program.variable(declaration).ty().dimensions();
        let capacity = capacity(program, declaration);
        let mut first = 0_u64;
        for (depth, &index) in indices.iter().enumerate() {
            let length = lengths.clone().nth(depth).ok_or(Because("it has too many indices"))?;
            let inner = lengths.clone().skip(depth + 1);
            let step = product(inner).ok_or(Because("the array's lengths are unknown"))?;
            // A runtime array has what the layout gives it.
            let length = length.fixed().unwrap_or(capacity / step);
            if index >= length {
                return Err(Failure::OutOfRange { index, length });
            }
            first = first.saturating_add(index.saturating_mul(step));
        }
        if first >= capacity {
            return Err(Because("the layout has no such element"));
        }
        let room = capacity - first;
        let count = product(lengths.skip(indices.len())).unwrap_or(room).min(room);
        Ok(Self { first: first as u32, count: count as u32, depth: indices.len() })
    }
}

/// The number of descriptors that the layout has for a declaration; 1 if it needs none.
fn capacity(program: &Program, declaration: usize) -> u64 {
    match program.slot_of(declaration) {
        // The count of an inline block is in bytes.
        Some((_, slot)) if slot.descriptor_type() != DescriptorType::InlineUniformBlock => {
            slot.count().into()
        }
        _ => 1,
    }
}

fn product(mut lengths: impl Iterator<Item = Length>) -> Option<u64> {
    lengths.try_fold(1_u64, |count, length| count.checked_mul(length.fixed()?))
}

/// All the indices that lead to one element of a declaration's descriptors.
pub(super) fn indices_of(program: &Program, declaration: usize, element: u32) -> Vec<u64> {
    let lengths = program.variable(declaration).ty().dimensions();
    digits(element.into(), lengths.map(|length| length.fixed().unwrap_or(u64::MAX)).collect())
}

/// The indices of the element with this number, in arrays of these lengths.
fn digits(mut number: u64, mut lengths: Vec<u64>) -> Vec<u64> {
    for digit in lengths.iter_mut().rev() {
        let length = *digit;
        *digit = number % length;
        number /= length;
    }
    lengths
}

/// The listed choices of a declaration's first few indices, which are no more than 64 in all.
#[derive(Clone)]
struct Choices {
    /// For each dimension, the number of its elements that are listed.
    counts: Vec<u64>,
    numbers: std::ops::Range<u64>,
}

impl Choices {
    fn of(program: &Program, declaration: usize, depth: usize) -> Self {
        let mut counts = Vec::new();
        let mut total = 1;
        for length in program.variable(declaration).ty().dimensions().take(depth) {
            let count = listed_elements(length);
            let count = if total * count <= EXPANDED { count } else { 1 };
            counts.push(count);
            total *= count;
        }
        Self { counts, numbers: 0..total }
    }
}

impl Iterator for Choices {
    type Item = Vec<u64>;

    fn next(&mut self) -> Option<Vec<u64>> {
        Some(digits(self.numbers.next()?, self.counts.clone()))
    }
}
