//! How large and how aligned each struct may be, so that one Rust type fits wherever it is used.
//!
//! Rust rounds a struct's size up to its alignment, but a shader may put the next member right
//! after its last byte.

use super::model::{Axis, Core, Element, Form, Model, Record};

/// The place that a value has.
#[derive(Clone, Copy)]
pub(super) struct Space {
    /// The bytes up to whatever comes next. Never fewer than the value's data.
    pub(super) room: u64,
    /// The power of two that the value's address is a multiple of.
    pub(super) align: u64,
    /// The stride of the array that the value is an element of.
    pub(super) stride: Option<u64>,
}

/// The largest power of two that divides a number. Any divides 0.
pub(super) fn alignment_of(bytes: u64) -> u64 {
    1 << bytes.trailing_zeros().min(32)
}

impl Space {
    /// At the start of a buffer.
    pub(super) const FREE: Self = Self { room: 1 << 40, align: 256, stride: None };

    /// The space of every element of an array that lies here. The last may have less than the stride.
    pub(super) fn of_element(self, axis: Axis) -> Self {
        Self {
            room: axis.stride.min(self.room.saturating_sub(axis.last())),
            align: self.align.min(alignment_of(axis.stride)),
            stride: Some(axis.stride),
        }
    }

    /// The space of an element that a device address points to, or of one in a runtime array.
    pub(super) fn of_stride(stride: Option<u64>) -> Self {
        stride.map_or(Self::FREE, |stride| Self::FREE.of_element(Axis { length: 1, stride }))
    }

    /// The space of each member of a record that lies here.
    pub(super) fn of_members(self, record: &Record) -> impl Iterator<Item = Self> {
        let ends = record.members.iter().skip(1).map(|next| next.offset).chain([self.room]);
        record.members.iter().zip(ends).map(move |(member, end)| Self {
            room: end.saturating_sub(member.offset),
            align: self.align.min(alignment_of(member.offset)),
            stride: None,
        })
    }

    /// What both allow.
    fn meet(self, other: Self) -> Self {
        Self {
            room: self.room.min(other.room),
            align: self.align.min(other.align),
            stride: self.stride.into_iter().chain(other.stride).min(),
        }
    }

    /// Lowers the alignment until the record, rounded up to it, has room.
    fn settled(mut self, record: &Record) -> Self {
        let size = if record.declared_end <= self.room { record.declared_end } else { record.end };
        while self.align > 1 && size.next_multiple_of(self.align) > self.room {
            self.align /= 2;
        }
        Self { room: self.room / self.align * self.align, ..self }
    }
}

/// The space that all uses of each record leave it.
pub(super) fn of_records(model: &Model) -> Vec<Space> {
    let mut spaces =
        Vec::from_iter(model.records.iter().zip(&model.notes).map(|(record, notes)| {
            // A head ends just where its runtime array starts.
            let exact = record.tail.as_ref().map(|tail| tail.offset).or(record.vertex_stride);
            Space::of_stride(exact.into_iter().chain(notes.pointer_strides.first().copied()).min())
        }));
    let confine = |spaces: &mut [Space], form: &Form, space: Space| {
        if let Core::Record(id) = form.core {
            spaces[id] =
                spaces[id].meet(form.axes.iter().fold(space, |it, &axis| it.of_element(axis)));
        }
    };
    for Element { form, stride } in elements(model) {
        confine(&mut spaces, form, Space::of_stride(*stride));
    }
    // From the outside in: only later records hold an earlier one.
    for (id, record) in model.records.iter().enumerate().rev() {
        spaces[id] = spaces[id].settled(record);
        for (member, space) in record.members.iter().zip(spaces[id].of_members(record)) {
            confine(&mut spaces, &member.form, space);
        }
    }
    spaces
}

/// Every element of a runtime array and every pointee of a member, in no fixed order.
fn elements(model: &Model) -> impl Iterator<Item = &Element> {
    let tails = model.records.iter().filter_map(|record| Some(&record.tail.as_ref()?.element));
    let members = model.notes.iter().flat_map(|notes| notes.members.values());
    tails.chain(members.flat_map(|member| &member.pointees))
}
