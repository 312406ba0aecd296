//! The paths of a program's values.
//!
//! The list is made as it is read, so it takes no more memory than the way to one value. Each root
//! is walked once. A path is right by the way it was put together, unless its head is contested.

use std::collections::HashMap;

use super::buffers::{Buffer, Buffers};
use super::elements::listed_elements;
use super::heads::{Head, Way, heads};
use super::path::Path;
use super::search::{Found, Outcome, Wanted, is_same_place, search};
use super::size;
use crate::error::Result;
use crate::limits::Budget;
use crate::program::declaration::Site;
use crate::program::{Parameter, Program, roots};
use crate::reflect::block::comparison::Comparison;
use crate::reflect::block::differs::{Differs, differs};
use crate::reflect::block::path::Segment;
use crate::reflect::block::spelling::{Spelled, Spellings};
use crate::reflect::block::walk::{Step, Walk};
use crate::reflect::{Field, FieldKind};

pub(in crate::program) fn parameters(
    program: &Program,
) -> Result<impl Iterator<Item = Parameter> + Clone> {
    size::check(program)?;
    Ok(Parameters::new(program, usize::MAX))
}

/// The parameters among the first fields, which can be had of any program. They end at a huge path.
pub(in crate::program) fn first_fields(
    program: &Program,
    fields: usize,
) -> impl Iterator<Item = Parameter> {
    const LONGEST_PATH: usize = 1 << 14;
    Parameters::new(program, fields).take_while(|parameter| parameter.path().len() <= LONGEST_PATH)
}

/// The parameters among a number of fields.
#[derive(Clone)]
struct Parameters<'m> {
    buffers: Buffers<'m>,
    /// The one that the listing is in.
    buffer: Option<Buffer<'m>>,
    listing: Listing<'m>,
    fields_left: usize,
}

impl<'m> Parameters<'m> {
    fn new(program: &'m Program, fields: usize) -> Self {
        let buffers = Buffers::of(program);
        Self { buffers, buffer: None, listing: Listing::new(program), fields_left: fields }
    }
}

impl Iterator for Parameters<'_> {
    type Item = Parameter;

    fn next(&mut self) -> Option<Parameter> {
        let listing = &mut self.listing;
        loop {
            self.fields_left = self.fields_left.checked_sub(1)?;
            let mut field = listing.walk.next();
            if field.is_some() {
                listing.spell_step();
            } else {
                field = listing.start(self.buffer.insert(self.buffers.next()?));
            }
            // A field is large, so it is lent from here on and not copied.
            let field = field.as_ref()?;
            if field.holds_structs() {
                listing.enter(*field);
                continue;
            }
            let buffer = self.buffer.as_ref()?;
            // `among_rivals` would give the same. This saves 7% of the benchmark's instructions.
            if listing.is_unrivalled(&buffer.head) {
                let Listing { program, text, .. } = listing;
                let element = buffer.elements.first;
                return Some(Parameter::new(program, text, element, buffer.declaration, field));
            }
            if let Some(parameter) = listing.among_rivals(buffer, *field) {
                return Some(parameter);
            }
        }
    }
}

/// What is kept of a struct or an array while its parts are listed.
#[derive(Clone, Copy)]
struct Entered {
    path_length: usize,
    /// For a struct.
    members: Option<Spelled>,
}

#[derive(Clone)]
struct Listing<'m> {
    program: &'m Program,
    walk: Walk<'m, Entered>,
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
    fn start(&mut self, buffer: &Buffer<'m>) -> Option<Field<'m>> {
        let all = self.program.roots();
        let site = all[buffer.root].site;
        if self.shared_site != Some(site) {
            self.shared_site = (roots::at(all, site).len() > 1).then_some(site);
            self.listed = HashMap::new();
        }
        self.tail.clear();
        buffer.head.path.print(self.program, &mut self.text);
        self.program.contents(buffer.root)
    }

    /// Makes the tail and the text those of the field that the walk gave last.
    fn spell_step(&mut self) {
        let Some((level, outer)) = self.walk.way().split_last() else { return };
        let segment = match (level.step, level.note.members) {
            (Step::Member(index), Some(members)) => self.spellings.of_member(members, index),
            (Step::Element(index), _) => Segment::Index(index),
            // The listing takes no other steps.
            _ => return,
        };
        self.tail.truncate(outer.len());
        self.tail.push(segment);
        self.text.truncate(level.note.path_length);
        segment.print(&mut self.text);
    }

    fn enter(&mut self, field: Field<'m>) {
        let path_length = self.text.len();
        if let FieldKind::Array { length, .. } = field.kind() {
            let note = Entered { path_length, members: None };
            self.walk.enter_elements(field, listed_elements(length), note);
        } else {
            let members = Some(self.spellings.members_of(field));
            self.walk.enter_members(field, Entered { path_length, members });
        }
    }

    /// Whether the text is sure to lead to the field at hand, and no other root may list that too.
    fn is_unrivalled(&self, head: &Head<'m>) -> bool {
        self.shared_site.is_none() && !head.is_contested && self.can_follow(head)
    }

    /// A path without a head must start with a name.
    fn can_follow(&self, head: &Head<'m>) -> bool {
        head.way != Way::Global || matches!(self.tail.first(), Some(Segment::Name(_)))
    }

    /// The field at hand under its best path; `None` if another stage's root has listed it.
    fn among_rivals(&mut self, buffer: &Buffer<'m>, field: Field<'m>) -> Option<Parameter> {
        if self.shared_site.is_some() && self.was_listed(&buffer.head, field) {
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
    fn was_listed(&mut self, head: &Head<'m>, field: Field<'m>) -> bool {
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
        if !self.can_follow(head) {
            return None;
        }
        let program = self.program;
        let mut found = Found {
            declaration: buffer.declaration,
            elements: buffer.elements,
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
