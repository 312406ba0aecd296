//! Puts the names of a program's roots into trees.

use super::path::{Anchor, Path};
use super::search;
use super::tree::{Class, Entry, Name, Target, Tree};
use crate::hash::FastMap;
use crate::limits::Budget;
use crate::module::Module;
use crate::program::Program;
use crate::reflect::Field;
use crate::reflect::block::path::{Segment, parse_into};
use crate::reflect::block::position::Position;
use crate::reflect::compilers::{AsWritten, Holders, glslang, slang};

/// A type's name is not looked up if it is longer, since very many variables may share the type.
const LONGEST_TYPE_NAME: usize = 4096;

/// The parts of a resource's name in which arrays and inherited structs are looked for.
const DEEPEST_HOLDER: usize = 16;

/// The names that the source has.
pub(super) struct Index {
    pub(super) tree: Tree,
    /// One for each root.
    pub(super) roots: Vec<RootNames>,
}

#[derive(Default)]
pub(super) struct RootNames {
    /// Where the source's name starts and ends in the variable's, if a path can spell it.
    source_name: Option<(usize, usize)>,
    /// That name in the tree, so that a listing need not parse it again.
    in_tree: Option<Name>,
    pub(super) has_global_members: bool,
    /// For a block, so that the compilers' wrappers are looked through only once.
    contents: Option<Position>,
    /// The next root with global members that has the same type. They share their entries, since
    /// very many anonymous blocks may have one very wide type.
    pub(super) next_alike: Option<usize>,
    /// Whether a path to one of its values, by its names, may also lead into another root.
    pub(super) has_contested_values: bool,
    /// The same for a path that starts at a global member, which comes before its own block's name.
    /// DXC's authors often give the two one name, so this saves 6% of listing real shaders.
    pub(super) has_contested_members: bool,
    /// The same for a path to its descriptors.
    pub(super) has_contested_name: bool,
}

impl Program {
    pub(super) fn name_index(&self) -> &Index {
        self.0.derived.names.index.get_or_init(|| Index::new(self))
    }

    pub(super) fn further_names(&self) -> &Tree {
        self.0.derived.names.further.get_or_init(|| further_names(self))
    }

    /// The source's name for a root, if it has one that a path can spell.
    pub(in crate::program) fn source_name(&self, root: usize) -> Option<&str> {
        let (start, end) = self.name_index().roots[root].source_name?;
        self.variable(self.roots()[root].declaration).name()?.get(start..end)
    }

    /// The segments of the [source's name](Self::source_name).
    pub(super) fn source_segments(&self, root: usize) -> Option<Vec<Segment<'_>>> {
        let Index { tree, roots } = self.name_index();
        Some(tree.segments_of(roots[root].in_tree.as_ref()?).collect())
    }

    pub(in crate::program) fn has_global_members(&self, root: usize) -> bool {
        self.name_index().roots[root].has_global_members
    }

    pub(super) fn is_block(&self, root: usize) -> bool {
        self.name_index().roots[root].contents.is_some()
    }

    /// The contents of a root's block.
    pub(in crate::program) fn contents(&self, root: usize) -> Option<Field<'_>> {
        let at = self.name_index().roots[root].contents?;
        Some(Field { module: self.variable(self.roots()[root].declaration).module, at })
    }
}

impl Index {
    fn new(program: &Program) -> Self {
        let count = program.roots().len();
        let holders = Holders::of(&program.0.modules);
        let mut tree = Tree::with_capacity(count);
        let mut roots: Vec<RootNames> = Vec::with_capacity(count);
        let mut last_of_type = FastMap::default();
        let mut segments = Vec::new();
        for (number, root) in program.roots().iter().enumerate() {
            let written = AsWritten::of(program.variable(root.declaration), &holders);
            let is_unused = !root.is_used();
            let class = Class { is_gathering: written.has_global_members, is_unused };
            let target = Target { root: number, is_member: false, class };
            let mut names = RootNames {
                has_global_members: written.has_global_members,
                contents: written.contents.map(|contents| contents.at),
                ..RootNames::default()
            };
            if let Some(name) = written.name.filter(|name| parse_name(name, &mut segments)) {
                names.in_tree = Some(tree.add(&segments, target));
                names.source_name = Some(place_in(name, written.declared_name.unwrap_or(name)));
            }
            if written.declared_name.is_some_and(|name| parse_name(name, &mut segments)) {
                tree.add(&segments, target);
            }
            if let (true, Some(contents)) = (written.has_global_members, written.contents) {
                match last_of_type.insert((contents.type_key(), is_unused), number) {
                    Some(last) => roots[last].next_alike = Some(number),
                    None => add_members(&mut tree, contents, target),
                }
            }
            roots.push(names);
        }
        let tree = tree.sorted();
        for branch in tree.branches() {
            mark_contests(&tree, branch, &mut roots);
        }
        spread_contests(&mut roots);
        Self { tree, roots }
    }
}

/// Replaces the segments with those of a variable's name. False if no path can start with it.
///
/// A name may have indices of its own, as where DXC flattens an array.
pub(super) fn parse_name<'m>(name: &'m str, segments: &mut Vec<Segment<'m>>) -> bool {
    segments.clear();
    !name.starts_with(['@', '[']) && parse_into(name, segments).is_some()
}

/// Where a source name lies in the declared name that it was cut from.
fn place_in(name: &str, declared: &str) -> (usize, usize) {
    let start = name.as_ptr().addr() - declared.as_ptr().addr();
    (start, start + name.len())
}

fn add_members(tree: &mut Tree, contents: Field<'_>, block: Target) {
    let class = Class { is_gathering: false, ..block.class };
    for (_, name) in contents.member_names() {
        if let Some(name) = name.filter(|name| !name.starts_with('@')) {
            tree.add(&[Segment::of_word(name)], Target { is_member: true, class, ..block });
        }
    }
}

/// Notes the roots whose paths may fit another name of the same branch.
fn mark_contests(tree: &Tree, branch: &[Entry], roots: &mut [RootNames]) {
    if branch.len() == 1 {
        return;
    }
    let blocks = branch.iter().filter(|it| roots[it.target.root].contents.is_some()).count();
    let first_root = branch[0].target.root;
    let has_several_roots = branch.iter().any(|it| it.target.root != first_root);
    let is_index = |segment| matches!(segment, Segment::Index(_));
    let has_indices = branch.iter().any(|it| tree.segments(it).any(is_index));
    for namesakes in branch.chunk_by(|a, b| tree.segments(a).eq(tree.segments(b))) {
        for entry in namesakes {
            let names = &mut roots[entry.target.root];
            names.has_contested_values |= blocks > 1;
            names.has_contested_members |= blocks > 1 && has_several_roots;
            names.has_contested_name |= namesakes.len() > 1 || has_indices;
        }
    }
}

/// Roots that share their members' entries contest each other.
fn spread_contests(roots: &mut [RootNames]) {
    for number in 0..roots.len() {
        if let Some(next) = roots[number].next_alike {
            for alike in [number, next] {
                roots[alike].has_contested_values = true;
                roots[alike].has_contested_members = true;
            }
        }
    }
}

/// The names of blocks' types, and what a resource may be called where SPIR-V does not say.
fn further_names(program: &Program) -> Tree {
    let holders = Holders::of(&program.0.modules);
    let mut tree = Tree::default();
    let mut segments = Vec::new();
    for (number, root) in program.roots().iter().enumerate() {
        let variable = program.variable(root.declaration);
        let written = AsWritten::of(variable, &holders);
        let class = Class { is_gathering: false, is_unused: !root.is_used() };
        let target = Target { root: number, is_member: false, class };
        let type_name =
            glslang::block_name(variable).filter(|name| name.len() <= LONGEST_TYPE_NAME);
        for name in [type_name, written.possible_name].into_iter().flatten() {
            if parse_name(name, &mut segments) {
                tree.add(&segments, target);
            }
        }
        if written.name.is_some_and(|name| parse_name(name, &mut segments)) {
            let shorter = without_bases(program, &segments, variable.module);
            if shorter.len() < segments.len() {
                tree.add(&shorter, target);
            }
        }
    }
    tree.sorted()
}

/// A resource's name without the members that stand for what a struct inherits.
fn without_bases<'m>(
    program: &Program,
    segments: &[Segment<'m>],
    module: &Module<'_>,
) -> Vec<Segment<'m>> {
    let is_base = |segment: &Segment<'_>| matches!(segment, Segment::Name(name) if slang::may_be_base(module, name));
    let mut kept = segments.to_vec();
    let Some((_, holders)) = segments.split_last() else { return kept };
    if !holders.iter().any(is_base) {
        return kept;
    }
    let data = data_of_holders(program, holders);
    // The first name is a variable's, so only a later one can be a base.
    for at in (1..data.len()).rev().filter(|&at| is_base(&holders[at])) {
        let is_authors_own = match (data[at - 1], data[at]) {
            (Some(derived), Some(_)) => slang::base_of(derived.without_arrays()).is_none(),
            _ => false,
        };
        if !is_authors_own {
            kept.remove(at);
        }
    }
    kept
}

/// For each name on the way to a resource, the plain data that Slang has left there, if any.
pub(super) fn data_of_holders<'p>(
    program: &'p Program,
    holders: &[Segment<'_>],
) -> Vec<Option<Field<'p>>> {
    let mut path = Path { anchor: Anchor::Name, segments: Vec::new() };
    let mut all = Vec::new();
    for &segment in holders.iter().take(DEEPEST_HOLDER) {
        path.segments.push(segment);
        let data = search::first_by_source_name(program, &path, &mut Budget::for_analysis(0));
        path.segments.extend((0..data.map_or(0, array_depth)).map(|_| Segment::Index(0)));
        all.push(data);
    }
    all
}

/// The number of indices from an array to what is no array.
pub(super) fn array_depth(field: Field<'_>) -> usize {
    let elements = std::iter::successors(Some(field), |array| array.element(0));
    elements.take_while(|it| it.is_array()).count()
}
