//! The one walk over the places in a block.

use std::ops::Range;

use super::Field;

/// From a field to one of its parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    /// The field that starts at the member with this index.
    Member(u32),
    Element(u64),
    /// This element, standing for itself and all later ones.
    ElementsFrom(u64),
    /// What a device address points to.
    Pointee,
}

impl Field<'_> {
    #[inline]
    pub(crate) fn take(self, step: Step) -> Option<Self> {
        match step {
            Step::Member(index) => self.field_at(index),
            Step::Element(index) | Step::ElementsFrom(index) => self.element(index),
            Step::Pointee => Some(self.pointee()?.root()),
        }
    }
}

/// Goes through fields depth first, and holds only the way to where it is.
///
/// It enters nothing by itself: after each [`next`](Self::next), the caller decides whether to enter
/// that field, and which of its parts. With each field that it enters it can keep a note.
#[derive(Clone)]
pub(crate) struct Walk<'m, Note> {
    way: Vec<Level<'m, Note>>,
}

/// A field that was entered.
#[derive(Clone)]
pub(crate) struct Level<'m, Note> {
    pub(crate) whole: Field<'m>,
    pub(crate) note: Note,
    /// To the part that was given last.
    pub(crate) step: Step,
    /// The indices of the members or elements that are still to come.
    left: Range<u64>,
}

impl<'m, Note> Walk<'m, Note> {
    pub(crate) fn new() -> Self {
        Self { way: Vec::new() }
    }

    pub(crate) fn enter_members(&mut self, whole: Field<'m>, note: Note) {
        let left = 0..whole.ty().members().len() as u64;
        self.way.push(Level { whole, note, step: Step::Member(0), left });
    }

    /// Enters the first `count` elements, one by one.
    pub(crate) fn enter_elements(&mut self, whole: Field<'m>, count: u64, note: Note) {
        self.way.push(Level { whole, note, step: Step::Element(0), left: 0..count });
    }

    /// Enters the first element, in the place of all.
    pub(crate) fn enter_every_element(&mut self, whole: Field<'m>, note: Note) {
        self.way.push(Level { whole, note, step: Step::ElementsFrom(0), left: 0..1 });
    }

    /// The next part of the field that was entered last and has one left.
    pub(crate) fn next(&mut self) -> Option<Field<'m>> {
        loop {
            let level = self.way.last_mut()?;
            if level.advance() {
                let part = level.whole.take(level.step);
                if let Some(field) = &part {
                    if let Step::Member(index) = level.step {
                        level.left.start = u64::from(index + field.member_count());
                    }
                    return part;
                }
            }
            self.way.pop();
        }
    }

    /// What holds the field that was given last, from the outside in.
    pub(crate) fn way(&self) -> &[Level<'m, Note>] {
        &self.way
    }
}

impl<Note> Level<'_, Note> {
    /// Moves `step` to the next part. False if none is left.
    fn advance(&mut self) -> bool {
        let Some(index) = self.left.next() else { return false };
        self.step = match self.step {
            Step::Member(_) => Step::Member(index as u32),
            Step::Element(_) => Step::Element(index),
            other => other,
        };
        true
    }
}
