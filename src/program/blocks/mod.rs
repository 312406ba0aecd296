//! The one comparison of blocks.
//!
//! Several declarations of a block are put side by side, one struct at a time. Their members are
//! gathered by path, each as a [`Leaf`](crate::reflect::block::leaf::Leaf). A struct that all have
//! alike stays one leaf, so the work follows what differs. Linking, shared sets and reloads then ask
//! two questions of each [`Level`]: does one path have two leaves, and do two paths share a byte?

mod overlap;
mod shapes;

use std::collections::{HashMap, HashSet};

pub(super) use self::overlap::Placed;
pub(super) use self::shapes::{Shapes, is_padding};
use crate::error::{Error, Result};
use crate::hash::grouped;
use crate::limits::{Budget, EXPANDED_LEAVES, Exhausted, exceeded, total};
use crate::module::Module;
use crate::program::roots::Claim;
use crate::reflect::{Axis, DeclaredField, Differences, Element, Field, Leaf, Segment, TypeKey};
use crate::sort::Sort;
use crate::types::{Length, ScalarType};
use crate::usage::Region;

/// The two owners on a reload.
pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The owners use one buffer. Padding is left out, and a member without a name is the one that
    /// has its type at its offset.
    Agreement,
    /// One owner replaces the other. A member without a name has a partner only if the two structs
    /// are laid out alike, since any other pairing would be a guess.
    Changes,
    /// As for changes, between buffers of these lengths. It enters every struct and no pointer, and
    /// gives each array the length that its buffer holds.
    Carrying([usize; 2]),
}

/// One comparison serves any number of blocks, so a struct that stands in many is flattened once.
pub(super) struct Comparison<'p> {
    purpose: Purpose,
    shapes: Shapes<'p>,
    leaves_left: Budget,
    /// For each declaration of the block at hand, the path from it to the level that is compared.
    pub(super) ways: Vec<String>,
    /// The claim of each of those declarations, if it was started on claims.
    claims: Vec<Claim<'p>>,
    pending: Vec<Pending<'p>>,
    /// The lists of address types that were followed, so that cycles end.
    followed: HashSet<Vec<(usize, TypeKey)>>,
}

/// A field of one of the declarations.
#[derive(Clone)]
struct Instance<'p> {
    owner: usize,
    /// The position of its declaration.
    block: usize,
    field: Field<'p>,
    /// The arrays that hold it, from the outermost. The field is the one in their first elements.
    around: Vec<Axis>,
    /// The addresses that it lies behind, from the one in the block.
    behind: Vec<Field<'p>>,
    /// Whether it is an address that its owner never follows, and so may give any type.
    is_opaque: bool,
}

/// Structs whose members are still to be gathered, or else whole values.
struct Pending<'p> {
    path: String,
    pointer: Option<String>,
    instances: Vec<Instance<'p>>,
}

/// The members of one struct as all its owners have them, or one value that is no struct.
pub(super) struct Level<'p> {
    /// In the order of their first declarations.
    pub(super) members: Vec<Member<'p>>,
    /// The path of the address that it lies behind.
    pub(super) pointer: Option<String>,
    /// Those that have the struct, sorted.
    pub(super) owners: Vec<usize>,
}

/// All that is declared under one path.
pub(super) struct Member<'p> {
    /// From the level of the blocks, such as `.lights[].color`.
    pub(super) path: String,
    /// Never empty.
    pub(super) versions: Vec<Version<'p>>,
    /// Whether it is an address whose pointees differ, and were compared under another path.
    pub(super) is_repeat: bool,
}

/// The declarations of a member that have one leaf.
pub(super) struct Version<'p> {
    pub(super) leaf: Leaf,
    /// Sorted.
    pub(super) owners: Vec<usize>,
    /// Never empty.
    instances: Vec<Instance<'p>>,
}

/// What makes members of different declarations one.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity<'p> {
    Name(Segment<'p>),
    Place(Leaf),
    /// The number of its struct's layout, and its position there.
    Position(usize, Segment<'p>),
}

impl<'p> Comparison<'p> {
    /// For blocks of these modules. What they declare themselves does not count toward the limit.
    pub(super) fn new<'m>(purpose: Purpose, modules: impl Iterator<Item = &'m Module<'m>>) -> Self {
        let declared = total(modules.map(|module| module.type_table().members.len()));
        Self {
            purpose,
            shapes: Shapes::default(),
            leaves_left: Budget::of(declared.saturating_mul(4).saturating_add(EXPANDED_LEAVES)),
            ways: Vec::new(),
            claims: Vec::new(),
            pending: Vec::new(),
            followed: HashSet::new(),
        }
    }

    /// Counts leaves toward the limit. So does other work or memory that grows with them.
    pub(super) fn spend(&mut self, leaves: usize) -> Result<()> {
        self.leaves_left.spend(leaves).map_err(too_many_leaves)
    }

    /// The first byte that all these regions have.
    pub(super) fn shared_byte(&mut self, regions: &[&Region]) -> Result<Option<u64>> {
        Region::shared_byte(regions, &mut self.leaves_left).map_err(too_many_leaves)
    }

    /// Begins on the blocks of some claims. Those of one owner must be together, in the owners' order.
    pub(super) fn start_on_claims(&mut self, claims: &[Claim<'p>]) {
        self.claims = claims.to_vec();
        let contents = |it: &Claim<'p>| {
            Some(DeclaredField { owner: it.owner, field: it.variable().block()?.contents() })
        };
        self.start(&Vec::from_iter(claims.iter().filter_map(contents)), None);
    }

    /// Begins on the declarations of a block, likewise sorted. With `rows`, each owner has that many of it.
    pub(super) fn start(&mut self, blocks: &[DeclaredField<'p>], rows: Option<[Axis; 2]>) {
        self.pending.clear();
        self.followed.clear();
        self.ways.clear();
        let mut instances = Vec::new();
        for (block, (field, way)) in aligned_levels(blocks).into_iter().enumerate() {
            let owner = blocks[block].owner;
            let around = Vec::from_iter(rows.map(|rows| rows[owner]));
            let behind = Vec::new();
            instances.push(Instance { owner, block, field, around, behind, is_opaque: false });
            self.ways.push(way);
        }
        // At the top only the members' offsets count, since one struct may stand in a further one.
        let Some(first) = instances.first().map(|it| it.field) else { return };
        let are_structs =
            instances.iter().all(|it| it.field.is_struct() && it.field.offset() == first.offset());
        if !(are_structs && self.are_settled(&instances)) {
            self.pending.push(Pending { path: String::new(), pointer: None, instances });
        }
    }

    /// The next struct in which the declarations differ, depth first.
    pub(super) fn next_level(&mut self) -> Result<Option<Level<'p>>> {
        let Some(Pending { path, pointer, instances }) = self.pending.pop() else {
            return Ok(None);
        };
        let mut members = self.gather(&path, &instances)?;
        for member in members.iter_mut().rev() {
            self.enter(member, &pointer);
        }
        Ok(Some(Level { members, pointer, owners: owners_of(&instances) }))
    }

    /// All that is no struct within a member, or else the member itself.
    fn flatten(&mut self, member: &Member<'p>) -> Result<Vec<(String, Version<'p>)>> {
        let mut leaves = Vec::new();
        let instances = member.versions.iter().flat_map(|it| it.instances.iter().cloned());
        let mut pending = vec![self.member(member.path.clone(), instances.collect())];
        while let Some(Member { path, versions, .. }) = pending.pop() {
            for version in versions {
                if version.leaf.element == Element::Struct {
                    let inner_path = path.clone() + &"[]".repeat(version.leaf.arrays);
                    pending.extend(self.gather(&inner_path, &version.elements())?);
                } else {
                    leaves.push((path.clone(), version));
                }
            }
        }
        Ok(leaves)
    }

    /// The members of some structs, by path. Other values are one member together.
    fn gather(&mut self, path: &str, wholes: &[Instance<'p>]) -> Result<Vec<Member<'p>>> {
        let mut layouts = HashMap::new();
        let mut all = Vec::new();
        let mut values = Vec::new();
        for whole in wholes {
            if !whole.field.is_struct() {
                self.spend(1)?;
                values.push(whole.clone());
                continue;
            }
            let mut fields = whole.field.spelled_fields();
            self.spend(1 + fields.len() * (1 + whole.around.len() / 8 + whole.behind.len()))?;
            if self.purpose == Purpose::Agreement {
                fields.retain(|&(_, field)| !is_padding(field));
            }
            let mut layout = None;
            for &(segment, field) in &fields {
                let identity = if is_name(segment, field) {
                    Identity::Name(segment)
                } else if self.purpose == Purpose::Agreement {
                    Identity::Place(outline(field, field.offset()))
                } else {
                    let next = layouts.len();
                    let number = || *layouts.entry(layout_of(&fields)).or_insert(next);
                    Identity::Position(*layout.get_or_insert_with(number), segment)
                };
                all.push((identity, segment, Instance { field, ..whole.clone() }));
            }
        }
        name_by_place(&mut all);

        let mut groups = Vec::new();
        for same in grouped(all, |(identity, ..)| identity.clone()) {
            let own_path = format!("{path}.{}", same[0].1.to_text());
            self.spend(own_path.len() / 64)?;
            groups
                .push((own_path, Vec::from_iter(same.into_iter().map(|(.., instance)| instance))));
        }
        if !values.is_empty() {
            groups.push((path.to_owned(), values));
        }
        for (_, instances) in &mut groups {
            self.find_opaque(instances)?;
        }
        Ok(groups.into_iter().map(|(path, instances)| self.member(path, instances)).collect())
    }

    /// Marks the addresses that their owners never follow. The code is traced only where they differ.
    fn find_opaque(&mut self, instances: &mut [Instance<'p>]) -> Result<()> {
        let first = instances[0].field.without_arrays();
        let mut is_alike = |it: &Instance<'p>| {
            let own = it.field.without_arrays();
            own.strides() == first.strides() && self.shapes.are_alike(first, own)
        };
        let is_address = |it: &Instance<'p>| it.field.without_arrays().pointee().is_some();
        if self.claims.is_empty()
            || !is_address(&instances[0])
            || instances.iter().all(&mut is_alike)
        {
            return Ok(());
        }
        for instance in instances.iter_mut().filter(|it| is_address(it)) {
            let Claim { program, root, .. } = self.claims[instance.block];
            self.spend(instance.behind.len() + instance.field.module.words().len() / 256)?;
            let addresses = [&instance.behind[..], &[instance.field.without_arrays()]].concat();
            let declaration = program.roots()[root].declaration;
            instance.is_opaque = !program.follows(declaration, &addresses);
        }
        Ok(())
    }

    /// Splits the instances under one path by their leaves. On a reload, each version has one owner.
    fn member(&self, path: String, instances: Vec<Instance<'p>>) -> Member<'p> {
        let is_by_owner = self.purpose != Purpose::Agreement;
        let key =
            |it: &Instance<'p>| (self.leaf(it), it.around.clone(), is_by_owner.then_some(it.owner));
        let mut versions = Vec::new();
        for instances in grouped(instances, key) {
            let leaf = self.leaf(&instances[0]);
            versions.push(Version { leaf, owners: owners_of(&instances), instances });
        }
        Member { path, versions, is_repeat: false }
    }

    fn leaf(&self, &Instance { owner, field, is_opaque, .. }: &Instance<'p>) -> Leaf {
        let mut leaf = Leaf::of(field);
        if is_opaque {
            leaf.element = Element::Address(None);
        }
        let Purpose::Carrying(buffer_lengths) = self.purpose else { return leaf };
        if let Some(outermost) = leaf.axes.first_mut().filter(|_| field.is_array()) {
            // An array that runs into the next member has no elements that are safe to read.
            let held = field.bytes().ok().and_then(|_| field.elements_held(buffer_lengths[owner]));
            outermost.length = Length::Fixed(held.unwrap_or(0));
        }
        leaf
    }

    /// Goes on into the structs or behind the addresses of a member, where those differ.
    fn enter(&mut self, member: &mut Member<'p>, pointer: &Option<String>) {
        let has_parts =
            |it: &&Version<'p>| matches!(it.leaf.element, Element::Struct | Element::Address(_));
        let kind = |it: &Version<'p>| (it.leaf.element == Element::Struct, it.leaf.arrays);
        let mut versions = Vec::from_iter(member.versions.iter().filter(has_parts));
        versions.order_by_key(|it| kind(it));
        for alike in versions.chunk_by(|a, b| kind(a) == kind(b)) {
            let (is_struct, arrays) = kind(alike[0]);
            let mut instances = Vec::from_iter(alike.iter().flat_map(|it| it.elements()));
            instances.retain(|it| !it.is_opaque);
            instances.order_by_key(|it| it.block);
            if owners_of(&instances).len() < 2 || self.are_settled(&instances) {
                continue;
            }
            let path = member.path.clone() + &"[]".repeat(arrays);
            if is_struct {
                self.keep_common_elements(&mut instances);
                self.pending.push(Pending { path, pointer: pointer.clone(), instances });
                continue;
            }
            let types = instances.iter().map(|it| (it.owner, it.field.type_key()));
            if self.followed.insert(types.collect()) {
                self.follow(path, &instances);
            } else {
                member.is_repeat = true;
            }
        }
    }

    /// Whether there is nothing to learn within some structs, or behind some addresses.
    fn are_settled(&mut self, instances: &[Instance<'p>]) -> bool {
        let first = instances[0].field;
        match self.purpose {
            Purpose::Agreement => instances.iter().all(|it| self.shapes.are_alike(first, it.field)),
            Purpose::Changes => {
                let (old, new) =
                    instances.split_at(instances.partition_point(|it| it.owner == OLD));
                let mut pairs = old.iter().zip(new);
                old.len() == new.len()
                    && pairs.all(|(a, b)| self.shapes.are_alike(a.field, b.field))
            }
            Purpose::Carrying(_) => !first.is_struct(),
        }
    }

    /// Values are carried only between the elements that both owners have.
    fn keep_common_elements(&self, instances: &mut [Instance<'p>]) {
        let Purpose::Carrying(_) = self.purpose else { return };
        for depth in 0..instances[0].around.len() {
            let longest = |owner| {
                let own = instances.iter().filter(|it| it.owner == owner);
                own.map(|it| it.around[depth].count()).max().unwrap_or(0)
            };
            let common = longest(OLD).min(longest(NEW));
            for instance in instances.iter_mut() {
                let axis = &mut instance.around[depth];
                axis.length = Length::Fixed(axis.count().min(common));
            }
        }
    }

    fn follow(&mut self, pointer: String, addresses: &[Instance<'p>]) {
        let mut instances = Vec::new();
        let mut has_rows = self.purpose == Purpose::Agreement;
        for address in addresses {
            let Some(pointee) = address.field.pointee() else { continue };
            has_rows |= pointee.stride().is_some();
            let behind = [&address.behind[..], &[address.field]].concat();
            let field = pointee.root();
            instances.push(Instance { field, around: Vec::new(), behind, ..*address });
        }
        if owners_of(&instances).len() > 1 {
            let path = if has_rows { format!("{pointer}[]") } else { pointer.clone() };
            self.pending.push(Pending { path, pointer: Some(pointer), instances });
        }
    }
}

impl<'p> Version<'p> {
    /// The first of its declarations.
    pub(super) fn field(&self) -> Field<'p> {
        self.instances[0].field
    }

    /// The position of the block that has that field, among those that the comparison was started on.
    pub(super) fn block(&self) -> usize {
        self.instances[0].block
    }

    /// The arrays that hold it, from the outermost.
    pub(super) fn around(&self) -> &[Axis] {
        &self.instances[0].around
    }

    pub(super) fn declared(&self) -> impl Iterator<Item = DeclaredField<'p>> {
        self.instances.iter().map(|it| DeclaredField { owner: it.owner, field: it.field })
    }

    /// Its declarations without their arrays, which are around them instead.
    fn elements(&self) -> Vec<Instance<'p>> {
        let around = [self.around(), &self.leaf.axes[..self.leaf.arrays]].concat();
        let element = |it: &Instance<'p>| Instance {
            field: it.field.without_arrays(),
            around: around.clone(),
            ..it.clone()
        };
        self.instances.iter().map(element).collect()
    }
}

impl<'p> Member<'p> {
    /// On a reload, each new version with the old one that it replaces. One may be absent.
    ///
    /// Stages may declare different lengths of a value, and then the longest stands for it. An owner has
    /// several places under one path only where its stages alias on purpose, and those pair up in order.
    pub(super) fn replacements(&self) -> Vec<[Option<&Version<'p>>; 2]> {
        /// More places than this under one path are not told apart, so that the work stays linear.
        const MOST_PLACES: usize = 64;
        let lengths = |it: &Version<'_>| {
            Vec::from_iter(it.around().iter().chain(&it.leaf.axes).map(|axis| axis.count()))
        };
        let mut places: [Vec<&Version<'p>>; 2] = Default::default();
        for version in &self.versions {
            let own = &mut places[version.owners[0]];
            let is_same = |known: &&mut &Version<'p>| {
                !known.leaf.differences(&version.leaf).intersects(Differences::FOR_LOOK_UP)
            };
            match own.iter_mut().take(MOST_PLACES).find(is_same) {
                Some(known) if lengths(version) > lengths(known) => *known = version,
                Some(_) => {}
                None => own.push(version),
            }
        }
        let count = places[OLD].len().max(places[NEW].len());
        let nth = |at: usize| places.each_ref().map(|own| own.get(at).or(own.first()).copied());
        (0..count).map(nth).collect()
    }
}

fn too_many_leaves(_: Exhausted) -> Error {
    exceeded("the number of members in which the blocks differ", EXPANDED_LEAVES)
}

fn owners_of(instances: &[Instance<'_>]) -> Vec<usize> {
    let mut owners = Vec::from_iter(instances.iter().map(|it| it.owner));
    owners.order();
    owners.dedup();
    owners
}

/// Whether a member's segment is its name, and not its position.
fn is_name(segment: Segment<'_>, field: Field<'_>) -> bool {
    matches!(segment, Segment::Name(_)) || field.name() == Some(&segment.to_text())
}

/// What shows that a member without a name is the same one: its type, at this offset. Stages and
/// specializations may give an array different lengths.
fn outline(field: Field<'_>, offset: Option<u64>) -> Leaf {
    let mut leaf = Leaf { offset, indexing: None, ..Leaf::of(field) };
    leaf.axes[..leaf.arrays].iter_mut().for_each(|axis| axis.length = Length::Runtime);
    leaf.element = match leaf.element {
        Element::Address(_) => Element::Address(None),
        Element::Scalar(ScalarType::I32) => Element::Scalar(ScalarType::U32),
        other => other,
    };
    leaf
}

/// The names of a struct's members, and their outlines within it.
fn layout_of<'p>(fields: &[(Segment<'p>, Field<'p>)]) -> Vec<(Option<&'p str>, Leaf)> {
    let offset = |field: Field<'_>| field.member()?.offset();
    fields.iter().map(|&(_, field)| (field.name(), outline(field, offset(field)))).collect()
}

/// Gives a member without a name the one that another declaration has for its place.
fn name_by_place<'p>(all: &mut [(Identity<'p>, Segment<'p>, Instance<'p>)]) {
    if !all.iter().any(|(identity, ..)| matches!(identity, Identity::Place(_))) {
        return;
    }
    let mut names = HashMap::new();
    for (identity, _, Instance { field, .. }) in all.iter() {
        if let Identity::Name(name) = *identity {
            names.entry(Identity::Place(outline(*field, field.offset()))).or_insert(name);
        }
    }
    for (identity, segment, _) in all {
        if let Some(&name) = names.get(identity) {
            *identity = Identity::Name(name);
            *segment = name;
        }
    }
}

/// For each declaration of a block, the level at which its members correspond to the others', and
/// the path to there.
///
/// One may have `view.camera.eye` where another has `view.eye`, and the shorter path serves both.
/// So each goes to its innermost struct, but stops at a struct that another has beside more members.
/// Likewise a struct of one array stands for that array, if another declaration is a bare array.
fn aligned_levels<'p>(blocks: &[DeclaredField<'p>]) -> Vec<(Field<'p>, String)> {
    let innermost = Vec::from_iter(blocks.iter().map(|block| block.field.innermost_struct()));
    let has_bare_array = blocks.iter().any(|block| block.field.is_array());
    let mut verdicts = HashMap::new();
    let mut is_beside_others = |name: &'p str| {
        let search = || innermost.iter().any(|level| level.namesakes(name).next().is_some());
        *verdicts.entry(name).or_insert_with(search)
    };
    let mut levels = Vec::new();
    for block in blocks {
        let mut level = block.field;
        let mut way = String::new();
        while let Some(only) = level.only_field() {
            let goes_on = if only.is_struct() {
                !only.name().is_some_and(&mut is_beside_others)
            } else {
                has_bare_array && only.is_array()
            };
            if !goes_on {
                break;
            }
            way.extend(level.spelled_fields().first().map(|(it, _)| format!(".{}", it.to_text())));
            level = only;
        }
        levels.push((level, way));
    }
    levels
}
