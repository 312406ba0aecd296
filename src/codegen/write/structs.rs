//! The struct of a record, with the methods of a head or a push block.

use std::ops::Range;

use super::declaration::{self, ALLOW, Debug, Slot};
use crate::codegen::model::{Core, Member, MemberNotes, Model, Record, RecordId, Tail};
use crate::codegen::names::commented;
use crate::codegen::plan::{Field, Struct};
use crate::codegen::storage::RustType;

pub(super) fn write(out: &mut String, model: &Model, id: RecordId, planned: &Struct) {
    let (record, notes) = (&model.records[id], &model.notes[id]);
    let (place, shader) = (commented(&notes.place), commented(&model.shaders[notes.shader].name));
    put!(out);
    if record.vertex_stride.is_some() {
        put!(out, "/// One tightly packed vertex for {place} in {shader}.");
    } else if record.tail.is_some() {
        put!(out, "/// What precedes a runtime array. Used by {place} in {shader}.");
    } else {
        put!(out, "/// Used by {place} in {shader}.");
    }
    for RustType { text, size, .. } in &planned.padded {
        put!(out, "///\n/// Behind a device address with the stride {size}, use [`{text}`].");
    }
    let slots = record.members.iter().zip(&planned.fields).map(|(member, field)| {
        let doc = doc(record, member, field, notes.members.get(&member.index));
        Slot { name: &field.name, ty: &field.ty, offset: member.offset, doc: Some(doc) }
    });
    declaration::write(out, &planned.ty, &Vec::from_iter(slots), Debug::Derived);
    if let (Some(tail), Some(element)) = (&record.tail, &planned.element) {
        head(out, &planned.ty, tail, element, notes.members.get(&tail.index));
    }
    if let Some(range) = &notes.push_range {
        push_block(out, &planned.ty, range);
    }
}

fn doc(record: &Record, member: &Member, field: &Field, notes: Option<&MemberNotes>) -> String {
    let mut doc = member
        .name
        .as_deref()
        .map_or("At".to_owned(), |name| format!("The shader's {}, at", commented(name)));
    if record.vertex_stride.is_some() {
        doc += &format!(" location {} and", member.index);
    }
    doc += &format!(" offset {}.", member.offset);
    doc + &remarks(member.form.core, field, notes)
}

/// What the Rust type does not tell about a value.
fn remarks(core: Core, field: &Field, notes: Option<&MemberNotes>) -> String {
    let mut doc = String::new();
    if notes.is_some_and(|notes| notes.is_bool) {
        doc += " In the source it is made of `bool`, so 0 is false.";
    }
    if notes.is_some_and(|notes| notes.is_specialized) {
        doc += " A specialization constant decides the length: this one fits only the values that the code was generated with.";
    }
    match core {
        Core::Scalar(scalar) | Core::Vector(scalar, _)
            if scalar.is_float() && scalar.bits() < 32 =>
        {
            doc += &format!(" Each number has the bits of `{scalar}`.");
        }
        Core::Address if field.pointees.is_empty() => doc += " A device address.",
        Core::Address => {
            let pointees = field.pointees.iter().map(|ty| format!("`{}`", ty.text));
            doc += &format!(" The device address of {}.", Vec::from_iter(pointees).join(" or "));
        }
        _ => {}
    }
    doc
}

fn head(
    out: &mut String,
    head: &RustType,
    tail: &Tail,
    element: &Field,
    notes: Option<&MemberNotes>,
) {
    let array = tail.name.as_deref().map_or("the runtime array".to_owned(), commented);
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

{ALLOW}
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

fn push_block(out: &mut String, block: &RustType, range: &Range<u64>) {
    let Range { start, end } = *range;
    put!(
        out,
        "
{ALLOW}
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
        size = end - start,
    );
}
