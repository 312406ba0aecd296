//! The struct of a record, with what it needs before a runtime array or as a push block.

use std::ops::Range;

use super::declaration::{ALLOW_UNUSED, Declaration, DeclaredField, Role};
use crate::codegen::derives::Derives;
use crate::codegen::model::form::Core;
use crate::codegen::model::record::{Member, MemberNotes, Record, Tail};
use crate::codegen::model::{Model, RecordId};
use crate::codegen::names::case::commented;
use crate::codegen::plan::rust_type::{RustType, is_held_as_bits};
use crate::codegen::plan::{Field, Struct};

pub(super) fn write(
    out: &mut String,
    model: &Model,
    id: RecordId,
    planned: &Struct,
    derives: &Derives,
) {
    let record = &model.records[id];
    let notes = &model.notes[id];
    put!(out);
    write_doc(out, model, id, planned);

    let mut fields = Vec::new();
    for (member, field) in record.members.iter().zip(&planned.fields) {
        let remarks = remarks(member.form.core, field, notes.members.get(&member.index));
        let doc = Some(describe_place(record, member) + &remarks);
        fields.push(DeclaredField { name: &field.name, ty: &field.ty, offset: member.offset, doc });
    }
    Declaration { ty: &planned.ty, fields: &fields, role: Role::Record, derives }.write(out);
    write_lengths(out, record, planned);

    if let (Some(tail), Some(element)) = (&record.tail, &planned.element) {
        write_tail_items(out, &planned.ty, tail, element, notes.members.get(&tail.index));
    }
    if let Some(range) = &notes.push_range {
        write_push_items(out, &planned.ty, range);
    }
}

fn write_doc(out: &mut String, model: &Model, id: RecordId, planned: &Struct) {
    let record = &model.records[id];
    let notes = &model.notes[id];
    let place = commented(&notes.place);
    let shader = commented(&model.shaders[notes.shader].name);
    if record.is_vertex() {
        put!(out, "/// One tightly packed vertex for {place} in {shader}.");
    } else if record.tail.is_some() {
        put!(out, "/// What precedes a runtime array. Used by {place} in {shader}.");
    } else {
        put!(out, "/// Used by {place} in {shader}.");
    }
    for RustType { text, size, .. } in &planned.padded {
        put!(out, "///");
        put!(out, "/// Behind a device address with the stride {size}, use [`{text}`].");
    }
}

/// The first sentence of a field's doc: "The shader's `color`, at offset 16."
fn describe_place(record: &Record, member: &Member) -> String {
    let place = if record.is_vertex() {
        format!("location {} and offset {}", member.index, member.offset)
    } else {
        format!("offset {}", member.offset)
    };
    match &member.name {
        Some(name) => format!("The shader's {}, at {place}.", commented(name)),
        None => format!("At {place}."),
    }
}

/// Sentences on what the Rust type does not tell about a value, each after a space.
fn remarks(core: Core, field: &Field, notes: Option<&MemberNotes>) -> String {
    let mut doc = String::new();
    if notes.is_some_and(|notes| notes.is_bool) {
        doc += " In the source it is made of `bool`, so 0 is false.";
    }
    if notes.is_some_and(|notes| notes.is_specialized) {
        doc += " A specialization constant decides the length: this one fits only the values that the code was generated with.";
    }
    match core {
        Core::Scalar(scalar) | Core::Vector(scalar, _) if is_held_as_bits(scalar) => {
            doc += &format!(" Each number has the bits of `{scalar}`.");
        }
        Core::Address if field.pointees.is_empty() => doc += " A device address.",
        Core::Address => {
            let pointees: Vec<String> =
                field.pointees.iter().map(|ty| format!("`{}`", ty.text)).collect();
            doc += &format!(" The device address of {}.", pointees.join(" or "));
        }
        _ => {}
    }
    doc
}

/// A constant for the length of each member that is an array.
fn write_lengths(out: &mut String, record: &Record, planned: &Struct) {
    let mut body = String::new();
    for (member, field) in record.members.iter().zip(&planned.fields) {
        let Some(outermost) = member.form.axes.first() else { continue };
        // Only an escaped keyword ends in `_`, so without that the names still differ.
        let stem = field.name.trim_end_matches('_').to_ascii_uppercase();
        put!(body, "    /// The number of elements in `{}`.", field.name);
        put!(body, "    pub const {stem}_LEN: usize = {};", outermost.length);
    }
    if !body.is_empty() {
        put!(out, "\n{ALLOW_UNUSED}\nimpl {} {{\n{body}}}", planned.ty.text);
    }
}

/// The alias for an element of the runtime array that follows `head`, and `size_with`.
fn write_tail_items(
    out: &mut String,
    head: &RustType,
    tail: &Tail,
    element: &Field,
    notes: Option<&MemberNotes>,
) {
    let array = match &tail.name {
        Some(name) => commented(name),
        None => "the runtime array".to_owned(),
    };
    put!(
        out,
        "
/// An element of {array}, which starts right after [`{name}`].{remarks}
#[allow(dead_code, clippy::type_complexity)]
pub type {alias} = {element};

const _: () = {{
    type _Element = {alias};
    assert!(::core::mem::size_of::<_Element>() == {stride});
}};

{ALLOW_UNUSED}
impl {name} {{
    /// The bytes of a buffer with this head and so many elements, or `u64::MAX` if that overflows.
    pub const fn size_with(elements: u64) -> u64 {{
        elements.saturating_mul({stride}).saturating_add({offset})
    }}
}}",
        name = head.text,
        remarks = remarks(tail.element.form.core, element, notes),
        alias = element.name,
        stride = element.ty.size,
        element = element.ty.text,
        offset = tail.offset,
    );
}

/// `PUSH_OFFSET` and `push_bytes`. The range has whole words, so it may end after the struct does.
fn write_push_items(out: &mut String, block: &RustType, range: &Range<u64>) {
    put!(
        out,
        "
{ALLOW_UNUSED}
impl {name} {{
    /// The offset of the push range.
    pub const PUSH_OFFSET: u32 = {start};

    /// Exactly the bytes of the push range, for `vkCmdPushConstants` at [`Self::PUSH_OFFSET`].
    pub fn push_bytes(&self) -> [u8; {size}] {{
        let own = &::bytemuck::bytes_of(self)[{start}..];
        ::core::array::from_fn(|at| own.get(at).copied().unwrap_or(0))
    }}
}}",
        name = block.text,
        start = range.start,
        size = range.end - range.start,
    );
}
