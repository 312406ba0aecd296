//! The paths of a program's descriptors and values.
//!
//! Each gets the most natural path that leads back to it. A path is right by the way it was put
//! together, unless another variable may have it too. Only then is it looked up. Values are listed as
//! they are read, so the list takes no more memory than the way to one of them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::search::{Anchor, Found, Search, Wanted, resource};
use super::{Choices, Elements, global_path, indices_of, listed_elements};
use crate::error::Result;
use crate::limits::{Budget, too_much_work};
use crate::module::Module;
use crate::program::{Parameter, Program, Resource};
use crate::reflect::compilers::slang;
use crate::reflect::{Field, FieldKind, MOST_SEGMENTS, Segment, path};
use crate::types::Shape;

/// Every resource, by set and binding.
pub(in crate::program) fn resources(program: &Program) -> std::vec::IntoIter<Resource> {
    let mut all = Vec::with_capacity(program.roots().len());
    let mut budget = program.budget();
    let mut listed = HashSet::new();
    for (number, root) in program.roots().iter().enumerate() {
        if root.site.binding().is_none() || !program.is_listed(number) {
            continue;
        }
        // Stages may declare one variable differently, but it is still one resource.
        let has_neighbors = program.roots_at(root.site).len() > 1;
        if has_neighbors && !listed.insert((root.site, program.variable(root.declaration).name())) {
            continue;
        }
        let inner_indices =
            program.name_index().variables.variables[number].inner_indices.iter().sum();
        for indices in Choices::of(program, root.declaration, inner_indices) {
            all.extend(named_descriptors(program, number, &indices, &mut budget));
        }
    }
    all.into_iter()
}

/// One element of a declaration's descriptors, under the path that would be listed for it.
pub(in crate::program) fn descriptor(
    program: &Program,
    declaration: usize,
    element: u32,
) -> Option<Resource> {
    let indices = indices_of(program, declaration, element);
    let root = program.root_of(declaration);
    // Its name nearly always leads to it, and a look-up is remembered where it would be slow.
    let head = Head::new(program, root, Anchor::Name, &indices, Wanted::Descriptors);
    let named = head.and_then(|head| resource(program, &head.text).ok()).filter(|it| {
        Some((it.set(), it.binding())) == program.roots()[root].site.binding()
            && it.element() == element
    });
    named.or_else(|| named_descriptors(program, root, &indices, &mut program.budget()))
}

/// `None` if the layout lacks those elements.
fn named_descriptors(
    program: &Program,
    root: usize,
    indices: &[u64],
    budget: &mut Budget,
) -> Option<Resource> {
    let declaration = program.roots()[root].declaration;
    let elements = Elements::of(program, declaration, indices).ok()?;
    let own = Found { declaration, elements, value: None, left: 0 };
    for anchor in [Anchor::Name, Anchor::Site, Anchor::Declaration] {
        let Some(head) = Head::new(program, root, anchor, indices, Wanted::Descriptors) else {
            continue;
        };
        let found = if head.is_certain {
            Some(own.clone())
        } else {
            confirm(program, &head.text, &own, budget)
        };
        if let Some(found) = found {
            return Resource::new(program, &head.text, anchor, found.declaration, found.elements);
        }
    }
    None
}

/// What a path means, if that is `own` and nothing else. Another stage may declare more of it.
fn confirm<'m>(
    program: &'m Program,
    text: &str,
    own: &Found<'m>,
    budget: &mut Budget,
) -> Option<Found<'m>> {
    let wanted = if own.value.is_some() { Wanted::Value } else { Wanted::Descriptors };
    let segments = path::parse(text).ok()?;
    let mut search = Search::run(program, &segments, wanted, 2, budget);
    let (only, _) =
        search.found.pop().filter(|_| search.found.is_empty() && !search.is_cut_short)?;
    own.clone().absorb(program, &only, false).ok().map(|()| only)
}

/// The start of a path to some of a root's descriptors, or to the values in one of them.
#[derive(Clone)]
struct Head {
    text: String,
    /// Whether no path that starts so can lead to another root.
    is_certain: bool,
}

impl Head {
    /// `None` for a name that the root lacks, or that no path can spell.
    fn new(
        program: &Program,
        root: usize,
        anchor: Anchor,
        mut indices: &[u64],
        wanted: Wanted,
    ) -> Option<Self> {
        let own = program.roots()[root];
        let mut head = match anchor {
            Anchor::Name => {
                let name = program.name_of(root).filter(|name| is_path(name))?;
                let mut depths =
                    program.name_index().variables.variables[root].inner_indices.iter();
                let mut text = String::with_capacity(name.len());
                for part in name.split('.') {
                    Segment::Name(part).print(&mut text);
                    let (inner, rest) =
                        indices.split_at(depths.next().map_or(0, |&it| it.min(indices.len())));
                    inner.iter().for_each(|&index| Segment::Index(index).print(&mut text));
                    indices = rest;
                }
                Self { text, is_certain: has_own_name(program, root, name, wanted) }
            }
            Anchor::Site => {
                let is_certain = program.roots_at(own.site).len() == 1;
                Self { text: own.site.to_string(), is_certain }
            }
            Anchor::Declaration => {
                Self { text: program.numbered_path(own.declaration), is_certain: true }
            }
        };
        indices.iter().for_each(|&index| Segment::Index(index).print(&mut head.text));
        Some(head)
    }
}

/// Whether a name, as a path, gives that name back. It may have indices, as where DXC flattens an array.
fn is_path(name: &str) -> bool {
    if name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
        return !name.is_empty();
    }
    let segments = path::parse(name).unwrap_or_default();
    let starts_with_name = !name.starts_with(['@', '[']);
    starts_with_name && segments.len() <= MOST_SEGMENTS && path::joined("", segments) == name
}

/// Whether the paths that start with a root's name are sure to lead to it.
fn has_own_name(program: &Program, root: usize, name: &str, wanted: Wanted) -> bool {
    let index = program.name_index();
    let table = &index.variables.table;
    let first_word = name.split(['.', '[']).next().unwrap_or(name);
    if wanted == Wanted::Value {
        // The name of a block whose members go by their own names comes after all others.
        return !index.is_gathering(root)
            && is_only_block(program, root, first_word)
            && table.get(name).first().is_some_and(|entry| !entry.is_fallback);
    }
    let is_array = index.variables.variables[root].dimensions > 0;
    let mut namesakes = table.get(name).iter();
    let is_first = namesakes.next().is_some_and(|entry| entry.target == root);
    // An index may also be a part of another variable's name.
    let has_rival_element = is_array && table.below(first_word).any(|entry| entry.target != root);
    is_first && namesakes.next().is_none() && !has_rival_element && !name.contains('[')
}

/// Whether a path to a value that starts with this word can lead into no other root.
fn is_only_block(program: &Program, root: usize, word: &str) -> bool {
    let index = program.name_index();
    let table = &index.variables.table;
    let named = table.get(word).iter().chain(table.below(word)).filter(|it| !it.is_fallback);
    let blocks = named.map(|entry| entry.target).filter(|&it| index.blocks[it].is_some());
    index.with_member(word).chain(blocks).all(|other| other == root)
}

pub(in crate::program) fn parameters(
    program: &Program,
) -> Result<impl Iterator<Item = Parameter> + Clone> {
    check_length(program)?;
    Ok(Parameters::new(program, usize::MAX))
}

/// The parameters that are device addresses, or arrays of them.
pub(in crate::program) fn addresses(program: &Program) -> impl Iterator<Item = Parameter> + Clone {
    Parameters { only_addresses: true, ..Parameters::new(program, usize::MAX) }
}

/// The first parameters, which can be had of any program. They end at a huge path.
pub(in crate::program) fn first_fields(
    program: &Program,
    count: usize,
) -> impl Iterator<Item = Parameter> {
    const LONGEST_PATH: usize = 1 << 12;
    let all = Parameters::new(program, count.saturating_mul(2));
    all.take_while(|parameter| parameter.path().len() <= LONGEST_PATH).take(count)
}

#[derive(Clone)]
struct Parameters<'m> {
    program: &'m Program,
    later_roots: Range<usize>,
    /// The buffers of the root at hand that are still to come.
    later_buffers: Option<Choices>,
    buffer: Buffer,
    /// The structs and arrays that hold the field at hand, each with the length of its tail.
    way: Vec<(Remaining<'m>, usize)>,
    /// The path from the buffer to the field at hand, after one letter that stands for the buffer.
    tail: String,
    /// The values that were listed at a site with several roots, which may all have them.
    listed: HashMap<String, Found<'m>>,
    /// When it is spent, a path that is not certain is passed over without a look-up.
    budget: Budget,
    fields_left: usize,
    only_addresses: bool,
}

/// One buffer of a root, or its push constants or shader record.
#[derive(Clone, Default)]
struct Buffer {
    root: usize,
    /// Into the root's descriptors.
    indices: Vec<u64>,
    elements: Elements,
    /// The one by the root's name, which nearly all paths have.
    named: Option<Head>,
    has_neighbors: bool,
}

/// The members or elements that are still to come.
#[derive(Clone)]
enum Remaining<'m> {
    Members(std::vec::IntoIter<(Segment<'m>, Field<'m>)>),
    Elements(Field<'m>, Range<u64>),
}

impl Iterator for Parameters<'_> {
    type Item = Parameter;

    fn next(&mut self) -> Option<Parameter> {
        loop {
            self.fields_left = self.fields_left.checked_sub(1)?;
            let field = self.next_field().or_else(|| self.next_buffer())?;
            let declaration = || self.program.roots()[self.buffer.root].declaration;
            if self.only_addresses && !self.program.holds_addresses(declaration(), field) {
                continue;
            }
            if !field.holds_structs() {
                let Some(parameter) = self.under_best_path(field) else { continue };
                return Some(parameter);
            }
            let parts = match field.kind() {
                FieldKind::Array { length, .. } => {
                    Remaining::Elements(field, 0..listed_elements(length))
                }
                _ => Remaining::Members(field.spelled_fields().into_iter()),
            };
            self.way.push((parts, self.tail.len()));
        }
    }
}

impl<'m> Parameters<'m> {
    fn new(program: &'m Program, fields: usize) -> Self {
        Self {
            program,
            later_roots: 0..program.roots().len(),
            later_buffers: None,
            buffer: Buffer::default(),
            way: Vec::new(),
            tail: String::with_capacity(64),
            listed: HashMap::new(),
            budget: program.budget(),
            fields_left: fields,
            only_addresses: false,
        }
    }

    /// The next field in the buffer at hand, depth first.
    fn next_field(&mut self) -> Option<Field<'m>> {
        loop {
            let (parts, tail_length) = self.way.last_mut()?;
            let next = match parts {
                Remaining::Members(members) => members.next(),
                Remaining::Elements(array, left) => left
                    .next()
                    .and_then(|index| Some((Segment::Index(index), array.element(index)?))),
            };
            if let Some((segment, field)) = next {
                self.tail.truncate(*tail_length);
                segment.print(&mut self.tail);
                return Some(field);
            }
            self.way.pop();
        }
    }

    /// Goes on to the next buffer, and gives its contents.
    fn next_buffer(&mut self) -> Option<Field<'m>> {
        let program = self.program;
        loop {
            let root = self.buffer.root;
            let indices = self.later_buffers.as_mut().and_then(Choices::next);
            let declaration = program.roots().get(root)?.declaration;
            let elements =
                indices.as_ref().and_then(|it| Elements::of(program, declaration, it).ok());
            if let Some((indices, elements)) = indices.zip(elements) {
                let named = Head::new(program, root, Anchor::Name, &indices, Wanted::Value);
                let has_neighbors = program.roots_at(program.roots()[root].site).len() > 1;
                self.buffer = Buffer { root, indices, elements, named, has_neighbors };
                self.tail.replace_range(.., "_");
                return program.contents(root);
            }
            let is_block = |root: usize| program.name_index().blocks[root].is_some();
            let next = self.later_roots.find(|&root| is_block(root) && program.is_listed(root))?;
            if program.roots()[next].site != program.roots()[root].site {
                self.listed = HashMap::new();
            }
            self.buffer.root = next;
            self.later_buffers =
                Some(Choices::of(program, program.roots()[next].declaration, usize::MAX));
        }
    }

    /// The field at hand under its best path; `None` if another stage's root has listed it.
    fn under_best_path(&mut self, field: Field<'m>) -> Option<Parameter> {
        let Self { program, buffer, listed, budget, .. } = self;
        let tail = &self.tail[1..];
        let declaration = program.roots()[buffer.root].declaration;
        let own = Found { declaration, elements: buffer.elements, value: None, left: 0 }.at(field);

        let global = global_path(tail).filter(|_| program.name_index().is_gathering(buffer.root));
        let global = global.into_iter().map(|path| {
            let first_word = path.split(['.', '[']).next().unwrap_or(path);
            (path.to_owned(), is_only_block(program, buffer.root, first_word))
        });
        let after = |head: &Head| ([&head.text, tail].concat(), head.is_certain);
        let numbered = [Anchor::Site, Anchor::Declaration].into_iter().filter_map(|anchor| {
            Some(after(&Head::new(program, buffer.root, anchor, &buffer.indices, Wanted::Value)?))
        });
        for (text, is_certain) in global.chain(buffer.named.iter().map(after)).chain(numbered) {
            if is_certain {
                return own.parameter(program, text.into());
            }
            let is_same = |known| own.clone().absorb(program, known, false).is_ok();
            if listed.get(&text).is_some_and(is_same) {
                return None;
            }
            let Some(found) = confirm(program, &text, &own, budget) else { continue };
            let parameter = found.parameter(program, text.as_str().into());
            if buffer.has_neighbors {
                listed.insert(text, own);
            }
            return parameter;
        }
        None
    }
}

/// Refuses a program whose structs multiply: thirty types can make a billion fields.
fn check_length(program: &Program) -> Result<()> {
    /// The fields that any program may list, beyond a few for each top-level member of a block.
    const FIELDS: u64 = 1 << 17;
    let mut lengths_by_module = vec![Vec::new(); program.0.modules.len()];
    let mut total = 0_u64;
    for root in (0..program.roots().len()).filter(|&root| program.is_listed(root)) {
        let declaration = program.roots()[root].declaration;
        let ty = program.variable(declaration).ty().without_arrays();
        if !ty.is_struct() {
            continue;
        }
        let lengths = &mut lengths_by_module[program.declaration(declaration).module as usize];
        if lengths.is_empty() {
            *lengths = listing_lengths(ty.module);
        }
        let head = program.name_of(root).map_or(0, str::len);
        let buffers = Choices::of(program, declaration, usize::MAX).numbers.end;
        total = total
            .saturating_add(weighted(lengths[ty.index.0 as usize], head).saturating_mul(buffers));
    }
    if total > FIELDS + 4 * program.weight() as u64 {
        return Err(too_much_work("listing the parameters"));
    }
    Ok(())
}

/// For each type, the fields that a listing visits in it. The parts of a type come before it.
fn listing_lengths(module: &Module<'_>) -> Vec<u64> {
    let types = module.type_table();
    let mut lengths: Vec<u64> = Vec::with_capacity(types.rows.len());
    for ty in module.types() {
        let length_of = |row: u32| lengths.get(row as usize).copied().unwrap_or(1);
        let length = match ty.row().shape {
            Shape::Struct(members) if slang::wrapped(ty).is_none() => {
                let member = |at: usize| {
                    weighted(length_of(types.members[at].ty.0), module.member_name_room(at))
                };
                members.range().map(member).fold(2, u64::saturating_add)
            }
            // The struct in which Slang stores a value is no field of its own.
            Shape::Struct(members) => length_of(types.members[members.range().start].ty.0),
            // An array of numbers is one field.
            Shape::Array { element, length, .. } if length_of(element.0) > 1 => {
                length_of(element.0).saturating_mul(listed_elements(length))
            }
            _ => 1,
        };
        lengths.push(length);
    }
    lengths
}

/// Fields whose paths all have a name of this length count once more for each KiB of it.
fn weighted(fields: u64, name_length: usize) -> u64 {
    fields.saturating_mul(1 + name_length as u64 / 1024)
}
