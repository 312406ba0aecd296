//! From a path to what it means in a program, and back.
//!
//! The core's rule leads from the start of a path to a variable. Below a block, a [`Field`] is the
//! tree of names. What a program adds is that several stages may declare one value, and that the
//! members of some blocks go by their own names.

mod elements;
mod listing;
mod search;

pub(super) use self::elements::{Elements, indices_of};
pub(super) use self::listing::{descriptor, first_fields, parameters, resources};
pub(super) use self::search::{Anchor, parameter, resource};
use super::Program;
use crate::hash::FastMap;
use crate::module::names::{BindingNames, NameTable};
use crate::reflect::block::position::Position;
use crate::reflect::compilers::{Holders, has_global_members};
use crate::reflect::{Block, Field};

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
}

impl Index {
    fn new(program: &Program) -> Self {
        let variables = program.roots().iter().map(|root| program.variable(root.declaration));
        let mut index = Self {
            variables: BindingNames::new(&mut variables.clone(), &Holders::of(&program.0.modules)),
            members: NameTable::default(),
            gathering: Vec::new(),
            blocks: Vec::with_capacity(variables.len()),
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
        self.0.derived.names.get_or_init(|| Index::new(self))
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
