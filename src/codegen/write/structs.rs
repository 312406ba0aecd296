//! A generated struct: its fields and padding, `Default`, assertions, and what it needs before a runtime
//! array or as a push block.

use std::ops::Range;

use super::remark_on_bits;
use super::traits::{self, Compared};
use crate::codegen::Derives;
use crate::codegen::model::{Core, Member, MemberNotes, Model, Record, RecordId, Tail};
use crate::codegen::names::code_span;
use crate::codegen::plan::storage::RustType;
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
        fields.push(FieldText { name: &field.name, ty: &field.ty, offset: member.offset, doc });
    }
    StructText { ty: &planned.ty, fields: &fields, role: StandsFor::Record, derives }.write(out);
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
    let place = code_span(&notes.place);
    let shader = code_span(&model.shaders[notes.shader].name);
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
        Some(name) => format!("The shader's {}, at {place}.", code_span(name)),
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
        Core::Scalar(scalar) | Core::Vector(scalar, _) => doc += &remark_on_bits(scalar),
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
        Some(name) => code_span(name),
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

/// Few users need every item.
const ALLOW_UNUSED: &str = "#[allow(dead_code)]";

/// A struct to declare. The bytes between and around its fields become padding.
pub(super) struct StructText<'a> {
    pub(super) ty: &'a RustType,
    /// By offset.
    pub(super) fields: &'a [FieldText<'a>],
    pub(super) role: StandsFor<'a>,
    pub(super) derives: &'a Derives,
}

/// What a struct stands for, which decides what its traits look at.
#[derive(Clone, Copy)]
pub(super) enum StandsFor<'a> {
    /// A struct of the shader.
    Record,
    /// A padded element or a short array, which converts from and to this plain type.
    Array(&'a RustType),
    /// A matrix, which does so too. Its one field has padding within it, so it derives no `Debug`.
    Matrix(&'a RustType),
}

pub(super) struct FieldText<'a> {
    pub(super) name: &'a str,
    pub(super) ty: &'a RustType,
    pub(super) offset: u64,
    /// A field is public if it has a doc, and private otherwise.
    pub(super) doc: Option<String>,
}

impl StructText<'_> {
    /// Writes all but the struct's doc, which the caller puts before it.
    pub(super) fn write(&self, out: &mut String) {
        debug_assert!(self.fields.is_sorted_by_key(|field| field.offset));
        self.write_attributes(out);
        self.write_struct(out);
        self.write_default(out);
        self.write_assertions(out);
        match self.role {
            StandsFor::Record => {
                let names = self.fields.iter().map(|field| field.name).collect();
                traits::write(out, self.ty, &Compared::Fields(names), self.derives);
            }
            StandsFor::Array(plain) | StandsFor::Matrix(plain) => {
                traits::write(out, self.ty, &Compared::As(&plain.text), self.derives);
                traits::write_through(out, self.ty, plain, self.derives);
            }
        }
    }

    /// Whether serde's traits are derived. Those of a helper are written out.
    fn derives_serde(&self) -> bool {
        matches!(self.role, StandsFor::Record) && self.derives.has_serde()
    }

    fn write_attributes(&self, out: &mut String) {
        let is_packed = self.fields.iter().any(|field| field.ty.align > self.ty.align);
        if is_packed {
            put!(out, "#[repr(C, packed({}))]", self.ty.align);
        } else {
            put!(out, "#[repr(C)]");
        }
        let debug = if matches!(self.role, StandsFor::Matrix(_)) { "" } else { " Debug," };
        put!(out, "#[derive(Clone, Copy,{debug} ::bytemuck::Pod, ::bytemuck::Zeroable)]");
        let mut further: Vec<&str> = self.derives.others.iter().map(String::as_str).collect();
        if self.derives_serde() {
            further.extend(self.derives.serialize.then_some("::serde::Serialize"));
            further.extend(self.derives.deserialize.then_some("::serde::Deserialize"));
        }
        if !further.is_empty() {
            put!(out, "#[derive({})]", further.join(", "));
        }
        put!(out, "#[allow(dead_code, clippy::type_complexity)]");
    }

    fn write_struct(&self, out: &mut String) {
        put!(out, "pub struct {} {{", self.ty.text);
        self.write_padding(out, "_start", self.start_of_field(0));
        for (position, field) in self.fields.iter().enumerate() {
            self.write_field(out, field);
            let end = field.offset + field.ty.size;
            let gap = self.start_of_field(position + 1).saturating_sub(end);
            // Padding is named after the field before it, so that adding a member renames none.
            self.write_padding(out, &format!("_after_{}", field.name), gap);
        }
        put!(out, "}}");
    }

    fn write_field(&self, out: &mut String, field: &FieldText<'_>) {
        let FieldText { name, ty, doc, .. } = field;
        if let Some(doc) = doc {
            put!(out, "    /// {doc}");
        }
        if self.derives_serde() {
            traits::write_field_attributes(out, ty, self.derives);
        }
        let visibility = if doc.is_some() { "pub " } else { "" };
        put!(out, "    {visibility}{name}: {},", ty.text);
    }

    /// Padding is public, because `..Default::default()` cannot fill in a private field.
    fn write_padding(&self, out: &mut String, name: &str, bytes: u64) {
        if bytes == 0 {
            return;
        }
        put!(out, "    #[doc(hidden)]");
        if self.derives_serde() {
            put!(out, "    {}", traits::SKIP);
        }
        put!(out, "    pub {name}: [u8; {bytes}],");
    }

    /// The offset of a field, or past the last field the size of the struct.
    fn start_of_field(&self, position: usize) -> u64 {
        self.fields.get(position).map_or(self.ty.size, |field| field.offset)
    }

    /// `Default` cannot be derived for arrays of more than 32 elements.
    fn write_default(&self, out: &mut String) {
        put!(
            out,
            "
impl ::core::default::Default for {name} {{
    fn default() -> Self {{
        ::bytemuck::Zeroable::zeroed()
    }}
}}",
            name = self.ty.text
        );
    }

    fn write_assertions(&self, out: &mut String) {
        put!(out, "\nconst _: () = {{");
        // The alias keeps the lines short. It hides nothing, since no generated type starts with `_`.
        put!(out, "    type _Struct = {};", self.ty.text);
        put!(out, "    assert!(::core::mem::size_of::<_Struct>() == {});", self.ty.size);
        for FieldText { name, offset, .. } in self.fields {
            put!(out, "    assert!(::core::mem::offset_of!(_Struct, {name}) == {offset});");
        }
        put!(out, "}};");
    }
}
