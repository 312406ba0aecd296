//! How large and how aligned each struct may be, so that one Rust type fits wherever it is used.
//!
//! Rust rounds a struct's size up to its alignment, but a shader may put the next member right
//! after its last byte. So each record starts with all the space there is, and each of its uses
//! narrows that. Records are settled from the outermost inwards, since the space of a member
//! follows from the space of the struct around it.

use crate::codegen::model::Model;
use crate::codegen::model::form::{Axis, Core, Element, Form};
use crate::codegen::model::record::{Notes, Record};

/// The place that a value has.
#[derive(Clone, Copy)]
pub(super) struct Space {
    /// The bytes up to whatever comes next. Never fewer than the value's data.
    pub(super) room: u64,
    /// The power of two that the value's address is a multiple of.
    pub(super) align: u64,
    /// The stride of the array that the value is an element of; the least, if there are several.
    pub(super) stride: Option<u64>,
}

/// The largest power of two that divides a number. For 0 it is larger than any struct.
pub(super) fn alignment_of(bytes: u64) -> u64 {
    1 << bytes.trailing_zeros().min(32)
}

impl Space {
    /// At the start of a buffer: more room and alignment than any generated type needs.
    const FREE: Self = Self { room: 1 << 40, align: 256, stride: None };

    /// The space that every element has in an array that lies here.
    pub(super) fn of_element(self, axis: Axis) -> Self {
        // Whatever follows the array may lie within the stride of its last element.
        let room_of_last = self.room.saturating_sub(axis.last_offset());
        Self {
            room: axis.stride.min(room_of_last),
            align: self.align.min(alignment_of(axis.stride)),
            stride: Some(axis.stride),
        }
    }

    /// The space of a value that only a stride confines: a pointee, or an element of a runtime array.
    pub(super) fn of_stride(stride: Option<u64>) -> Self {
        match stride {
            Some(stride) => Self::FREE.of_element(Axis { length: 1, stride }),
            None => Self::FREE,
        }
    }

    /// The space of `record.members[position]`, if the record lies here.
    pub(super) fn of_member(self, record: &Record, position: usize) -> Self {
        let offset = record.members[position].offset;
        let end = record.members.get(position + 1).map_or(self.room, |next| next.offset);
        Self {
            room: end.saturating_sub(offset),
            align: self.align.min(alignment_of(offset)),
            stride: None,
        }
    }

    /// What both allow.
    fn intersection(self, other: Self) -> Self {
        Self {
            room: self.room.min(other.room),
            align: self.align.min(other.align),
            stride: least(self.stride, other.stride),
        }
    }

    /// Lowers the alignment until the record has room when Rust rounds its size up to that.
    fn settled(self, record: &Record) -> Self {
        let keeps_padding = record.declared_size <= self.room;
        let size = if keeps_padding { record.declared_size } else { record.data_size };
        let mut align = self.align;
        while align > 1 && size.next_multiple_of(align) > self.room {
            align /= 2;
        }
        // The struct's size is a multiple of its alignment, so it cannot use the rest.
        let room = self.room / align * align;
        Self { room, align, stride: self.stride }
    }
}

/// For each record, the space that all its uses leave it.
pub(super) fn of_records(model: &Model) -> Vec<Space> {
    let records = model.records.iter().zip(&model.notes);
    let mut spaces: Vec<Space> = records.map(|(record, notes)| own_space(record, notes)).collect();
    for element in tail_elements(model).chain(pointees(model)) {
        narrow(&mut spaces, &element.form, Space::of_stride(element.stride));
    }
    // Only later records hold an earlier one, so going backwards each has had all its uses.
    for (id, record) in model.records.iter().enumerate().rev() {
        let space = spaces[id].settled(record);
        spaces[id] = space;
        for (position, member) in record.members.iter().enumerate() {
            debug_assert!(!matches!(member.form.core, Core::Record(inner) if inner >= id));
            narrow(&mut spaces, &member.form, space.of_member(record, position));
        }
    }
    spaces
}

/// The space of a record before any other record holds it.
fn own_space(record: &Record, notes: &Notes) -> Space {
    // A struct must end just where its runtime array starts, and a vertex where the next starts.
    let exact_size = record.tail.as_ref().map(|tail| tail.offset).or(record.vertex_stride);
    let least_pointer_stride = notes.pointer_strides.first().copied();
    Space::of_stride(least(exact_size, least_pointer_stride))
}

/// Narrows the space of the record in a form, if it has one, for a value that lies in `space`.
fn narrow(spaces: &mut [Space], form: &Form, mut space: Space) {
    let Core::Record(id) = form.core else { return };
    for &axis in &form.axes {
        space = space.of_element(axis);
    }
    spaces[id] = spaces[id].intersection(space);
}

fn tail_elements(model: &Model) -> impl Iterator<Item = &Element> {
    let tails = model.records.iter().filter_map(|record| record.tail.as_ref());
    tails.map(|tail| &tail.element)
}

/// What any member points to, in no fixed order.
fn pointees(model: &Model) -> impl Iterator<Item = &Element> {
    let members = model.notes.iter().flat_map(|notes| notes.members.values());
    members.flat_map(|member| &member.pointees)
}

/// The least of the numbers that are there.
fn least(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    one.into_iter().chain(other).min()
}
