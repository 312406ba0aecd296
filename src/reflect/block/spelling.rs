//! How a member is written in a path, so that the path leads back to it.

use std::fmt::Write;

use super::Field;
use super::path::Segment;
use super::position::TypeKey;
use super::walk::Step;
use crate::hash::FastMap;
use crate::sort::Sort;

/// The segments of the members of each struct that was asked about, which are worked out once.
#[derive(Clone, Default)]
pub(crate) struct Spellings<'m> {
    /// Where the segments of a struct's members start.
    starts: FastMap<TypeKey, usize>,
    segments: Vec<Segment<'m>>,
}

/// The members of one struct in a [`Spellings`].
#[derive(Clone, Copy)]
pub(crate) struct Spelled {
    start: usize,
}

impl<'m> Spellings<'m> {
    /// The segment that leads from a struct to the field that starts at this member.
    pub(crate) fn of(&mut self, whole: Field<'m>, member: u32) -> Segment<'m> {
        let members = self.members_of(whole);
        self.of_member(members, member)
    }

    /// The first half of [`of`](Self::of), for a caller that asks about many members of one struct.
    pub(crate) fn members_of(&mut self, whole: Field<'m>) -> Spelled {
        let start = *self.starts.entry(whole.type_key()).or_insert(self.segments.len());
        if start == self.segments.len() {
            spell_members(whole, &mut self.segments);
        }
        Spelled { start }
    }

    pub(crate) fn of_member(&self, members: Spelled, member: u32) -> Segment<'m> {
        self.segments[members.start + member as usize]
    }

    /// Appends to a path the steps from the field that it leads to.
    pub(crate) fn print(&mut self, path: &mut String, start: Field<'m>, steps: &[Step]) {
        let mut field = start;
        for &step in steps {
            match step {
                Step::Member(index) => self.of(field, index).print(path),
                Step::Element(index) => Segment::Index(index).print(path),
                Step::ElementsFrom(0) | Step::Pointee => path.push_str("[]"),
                Step::ElementsFrom(first) => _ = write!(path, "[{first}..]"),
            }
            let Some(part) = field.take(step) else { return };
            field = part;
        }
    }
}

/// Appends a segment for each member: its name, or its position if the name would not lead to it.
fn spell_members<'m>(whole: Field<'m>, segments: &mut Vec<Segment<'m>>) {
    let start = segments.len();
    let count = whole.ty().members().len() as u32;
    segments.extend((0..count).map(Segment::Number));

    let mut names = Vec::with_capacity(count as usize);
    let mut has_positions = false;
    for (index, name) in whole.member_names() {
        match name.and_then(as_segment) {
            Some(name) => names.push((name, index)),
            None => has_positions = true,
        }
    }
    names.order();
    has_positions |= names.windows(2).any(|pair| pair[0].0 == pair[1].0);
    for namesakes in names.chunk_by(|a, b| a.0 == b.0) {
        let &[(name, index)] = namesakes else { continue };
        // Once one member goes by its position, every number must mean a position.
        if !(has_positions && matches!(name, Segment::Number(_))) {
            segments[start + index as usize] = name;
        }
    }
}

/// A member's name as a segment, if parsing its text gives it back.
fn as_segment(name: &str) -> Option<Segment<'_>> {
    let has_separator = name.bytes().any(|byte| matches!(byte, b'.' | b'[' | b']'));
    if has_separator || name.is_empty() || name.starts_with('@') {
        return None;
    }
    match Segment::of_word(name) {
        Segment::Number(number) if number.to_string() != name => None,
        segment => Some(segment),
    }
}

/// The field of a struct that a number in a path means.
///
/// That is the member at this position. But Rust calls a tuple's members `0` and `1` and may store
/// them in another order, and a position may be the start of a split matrix that has no usable name.
pub(super) fn numbered(whole: Field<'_>, number: u32) -> Option<Field<'_>> {
    let is_name = whole.namesakes(&number.to_string()).next().is_some();
    let starts_matrix = whole.field_at(number).is_some_and(|it| it.member_count() > 1);
    if is_name || starts_matrix {
        let mut spellings = Spellings::default();
        for (index, _) in whole.member_names() {
            if spellings.of(whole, index) == Segment::Number(number) {
                return whole.field_at(index);
            }
        }
    }
    Some(whole.enter(whole.ty().member(number)?).unwrapped())
}
