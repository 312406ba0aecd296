//! The paths of a program's values.
//!
//! The list is made as it is read, so it takes no more memory than the way to one value. Each root
//! is walked once. A path is right by the way it was put together, unless its head is contested.

use std::collections::HashMap;

use super::elements::{Choices, listed_elements};
use super::heads::{Head, Way, heads, listed_roots};
use super::path::Path;
use super::search::{Found, Outcome, Wanted, is_same_place, search};
use super::{Elements, size};
use crate::error::Result;
use crate::limits::Budget;
use crate::program::declaration::Site;
use crate::program::{Parameter, Program, roots};
use crate::reflect::block::comparison::Comparison;
use crate::reflect::block::differs::{Differs, differs};
use crate::reflect::block::path::Segment;
use crate::reflect::block::spelling::Spellings;
use crate::reflect::block::walk::{Step, Walk};
use crate::reflect::{Field, FieldKind};

pub(in crate::program) fn parameters(
    program: &Program,
) -> Result<impl Iterator<Item = Parameter> + Clone> {
    size::check(program)?;
    Ok(list(program, usize::MAX))
}

/// The parameters among the first fields, which can be had of any program. They end at a huge path.
pub(in crate::program) fn first_fields(
    program: &Program,
    fields: usize,
) -> impl Iterator<Item = Parameter> {
    const LONGEST_PATH: usize = 1 << 14;
    list(program, fields).take_while(|parameter| parameter.path().len() <= LONGEST_PATH)
}

/// The parameters among this many fields.
fn list(program: &Program, fields: usize) -> impl Iterator<Item = Parameter> + Clone {
    let mut buffers = listed_roots(program).flat_map(|root| Buffer::all_of(program, root));
    let mut buffer = None;
    let mut listing = Listing::new(program);
    let mut fields = 0..fields;
    std::iter::from_fn(move || {
        loop {
            fields.next()?;
            let field = match listing.next_field() {
                Some(field) => field,
                None => listing.start(buffer.insert(buffers.next()?)),
            };
            if field.holds_structs() {
                listing.enter(field);
            } else if let Some(parameter) = listing.parameter(buffer.as_ref()?, field) {
                return Some(parameter);
            }
        }
    })
}

/// One buffer of a root, or its push constants or shader record.
#[derive(Clone)]
struct Buffer<'m> {
    root: usize,
    contents: Field<'m>,
    /// Into the root's descriptors.
    indices: Vec<u64>,
    elements: Elements,
    /// The most natural one, which nearly all paths have.
    head: Head<'m>,
}

impl<'m> Buffer<'m> {
    fn all_of(program: &'m Program, root: usize) -> impl Iterator<Item = Self> + Clone {
        let declaration = program.roots()[root].declaration;
        Choices::of(program, declaration, usize::MAX).map_while(move |indices| {
            let contents = program.contents(root)?;
            let elements = Elements::of(program, declaration, &indices).ok()?;
            let head = heads(program, root, &indices, Wanted::Value).next()?;
            Some(Self { root, contents, indices, elements, head })
        })
    }
}

#[derive(Clone)]
struct Listing<'m> {
    program: &'m Program,
    /// With each struct or array, the length of its path.
    walk: Walk<'m, usize>,
    spellings: Spellings<'m>,
    /// From the buffer's contents to the field at hand.
    tail: Vec<Segment<'m>>,
    /// The path of the field at hand under the buffer's most natural head.
    text: String,
    /// When it is spent, a contested head is passed over without a try.
    rivals: Budget,
    /// The site at hand, if it has several roots. They may list the same values.
    shared_site: Option<Site>,
    /// The values that were listed there, by their most natural paths.
    listed: HashMap<Path<'m>, Vec<Field<'m>>>,
}

impl<'m> Listing<'m> {
    fn new(program: &'m Program) -> Self {
        Self {
            program,
            walk: Walk::new(),
            spellings: Spellings::default(),
            tail: Vec::new(),
            text: String::with_capacity(64),
            rivals: program.budget(),
            shared_site: None,
            listed: HashMap::new(),
        }
    }

    /// Gives the buffer's first field, which is its contents.
    fn start(&mut self, buffer: &Buffer<'m>) -> Field<'m> {
        let all = self.program.roots();
        let site = all[buffer.root].site;
        if self.shared_site != Some(site) {
            self.shared_site = (roots::at(all, site).len() > 1).then_some(site);
            self.listed = HashMap::new();
        }
        self.tail.clear();
        buffer.head.path.print(self.program, &mut self.text);
        buffer.contents
    }

    fn next_field(&mut self) -> Option<Field<'m>> {
        let field = self.walk.next()?;
        let (level, outer) = self.walk.way().split_last()?;
        let segment = match level.step {
            Step::Member(index) => self.spellings.of(level.whole, index),
            Step::Element(index) | Step::ElementsFrom(index) => Segment::Index(index),
            Step::Pointee => return None,
        };
        self.tail.truncate(outer.len());
        self.tail.push(segment);
        self.text.truncate(level.note);
        segment.print(&mut self.text);
        Some(field)
    }

    fn enter(&mut self, field: Field<'m>) {
        match field.kind() {
            FieldKind::Array { length, .. } => {
                self.walk.enter_elements(field, listed_elements(length), self.text.len())
            }
            _ => self.walk.enter_members(field, self.text.len()),
        }
    }

    /// The field at hand under its best path; `None` if another stage's root has listed it.
    fn parameter(&mut self, buffer: &Buffer<'m>, field: Field<'m>) -> Option<Parameter> {
        if self.shared_site.is_some() && self.is_listed(&buffer.head, field) {
            return None;
        }
        let first = &buffer.head;
        self.under(first, buffer, field).or_else(|| {
            let all = heads(self.program, buffer.root, &buffer.indices, Wanted::Value);
            all.filter(|head| head.way != first.way)
                .find_map(|head| self.under(&head, buffer, field))
        })
    }

    /// Whether the same value was listed under the same natural path. From now on it was.
    fn is_listed(&mut self, head: &Head<'m>, field: Field<'m>) -> bool {
        /// Few roots can disagree about one path without sharing some of their answers.
        const MOST_COMPARED: usize = 64;
        let path = self.joined(head);
        let known = self.listed.entry(path).or_default();
        let mut earlier = known.iter().take(MOST_COMPARED);
        if earlier.any(|&it| !differs(it, field).intersects(Differs::FOR_LOOK_UP)) {
            return true;
        }
        known.push(field);
        false
    }

    /// The field at hand under one head, if that path leads to it and to nothing else.
    fn under(
        &mut self,
        head: &Head<'m>,
        buffer: &Buffer<'m>,
        field: Field<'m>,
    ) -> Option<Parameter> {
        if head.way == Way::Global && !matches!(self.tail.first(), Some(Segment::Name(_))) {
            return None;
        }
        let program = self.program;
        let declaration = program.roots()[buffer.root].declaration;
        let elements = buffer.elements;
        let mut found = Found {
            declaration,
            elements,
            field: Some(field),
            namesakes: Vec::new(),
            tail: Vec::new(),
        };
        if head.is_contested {
            found = self.only_match(head, &found)?;
        }
        if head.way == buffer.head.way {
            return found.to_parameter(program, &self.text);
        }
        found.to_parameter(program, &self.joined(head).to_text(program))
    }

    /// Tries the rivals. Another stage may declare more of the same value, which a look-up then gives.
    fn only_match(&mut self, head: &Head<'m>, own: &Found<'m, 'm>) -> Option<Found<'m, 'm>> {
        let path = self.joined(head);
        let Outcome { mut found, is_cut_short, .. } =
            search(self.program, &path, Wanted::Value, 2, &mut self.rivals);
        let only = found.pop()?;
        // A listed value holds no struct, so no types are compared.
        let mut comparison = Comparison::new(Budget::UNLIMITED);
        let is_own = is_same_place(self.program, own, &only, &mut comparison);
        (is_own && found.is_empty() && !is_cut_short).then_some(only)
    }

    fn joined(&self, head: &Head<'m>) -> Path<'m> {
        Path { anchor: head.path.anchor, segments: [&head.path.segments[..], &self.tail].concat() }
    }
}
