//! What every generated struct has: its fields and padding, `Default`, and assertions.

use super::comparisons::{self, Compared};
use super::serde;
use crate::codegen::derives::Derives;
use crate::codegen::plan::rust_type::RustType;

/// Few users need every item.
pub(super) const ALLOW_UNUSED: &str = "#[allow(dead_code)]";

/// A struct to declare. The bytes between and around its fields become padding.
pub(super) struct Declaration<'a> {
    pub(super) ty: &'a RustType,
    /// By offset.
    pub(super) fields: &'a [DeclaredField<'a>],
    pub(super) role: Role<'a>,
    pub(super) derives: &'a Derives,
}

/// What a struct stands for, which decides what its traits look at.
#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    /// A struct of the shader.
    Record,
    /// A padded element or a short array, which converts from and to this plain type.
    Array(&'a RustType),
    /// A matrix, which does so too. Its one field has padding within it, so it derives no `Debug`.
    Matrix(&'a RustType),
}

pub(super) struct DeclaredField<'a> {
    pub(super) name: &'a str,
    pub(super) ty: &'a RustType,
    pub(super) offset: u64,
    /// A field is public if it has a doc, and private otherwise.
    pub(super) doc: Option<String>,
}

impl Declaration<'_> {
    /// Writes all but the struct's doc, which the caller puts before it.
    pub(super) fn write(&self, out: &mut String) {
        debug_assert!(self.fields.is_sorted_by_key(|field| field.offset));
        self.write_attributes(out);
        self.write_struct(out);
        self.write_default(out);
        self.write_assertions(out);
        match self.role {
            Role::Record => {
                let names = self.fields.iter().map(|field| field.name).collect();
                comparisons::write(out, self.ty, &Compared::Fields(names), self.derives);
            }
            Role::Array(plain) | Role::Matrix(plain) => {
                comparisons::write(out, self.ty, &Compared::As(&plain.text), self.derives);
                serde::write_through(out, self.ty, plain, self.derives);
            }
        }
    }

    /// Whether serde's traits are derived. Those of a helper are written out.
    fn derives_serde(&self) -> bool {
        matches!(self.role, Role::Record) && self.derives.has_serde()
    }

    fn write_attributes(&self, out: &mut String) {
        let is_packed = self.fields.iter().any(|field| field.ty.align > self.ty.align);
        if is_packed {
            put!(out, "#[repr(C, packed({}))]", self.ty.align);
        } else {
            put!(out, "#[repr(C)]");
        }
        let debug = if matches!(self.role, Role::Matrix(_)) { "" } else { " Debug," };
        put!(out, "#[derive(Clone, Copy,{debug} ::bytemuck::Pod, ::bytemuck::Zeroable)]");
        let mut further: Vec<&str> = self.derives.others.iter().map(String::as_str).collect();
        if self.derives_serde() {
            further.extend(serde::derived_paths(self.derives));
        }
        if !further.is_empty() {
            put!(out, "#[derive({})]", further.join(", "));
            // rustfmt would join the two lists, and break serde's attributes over lines.
            put!(out, "#[rustfmt::skip]");
        }
        put!(out, "#[allow(dead_code, clippy::type_complexity)]");
    }

    fn write_struct(&self, out: &mut String) {
        let name = &self.ty.text;
        if self.fields.is_empty() && self.ty.size == 0 {
            put!(out, "pub struct {name} {{}}");
            return;
        }
        put!(out, "pub struct {name} {{");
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

    fn write_field(&self, out: &mut String, field: &DeclaredField<'_>) {
        let DeclaredField { name, ty, doc, .. } = field;
        if let Some(doc) = doc {
            put!(out, "    /// {doc}");
        }
        if self.derives_serde() {
            serde::write_field_attributes(out, ty, self.derives);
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
            put!(out, "    {}", serde::SKIP);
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
        put!(out);
        put!(out, "const _: () = {{");
        // The alias keeps the lines short. It hides nothing, since no generated type starts with `_`.
        put!(out, "    type _Struct = {};", self.ty.text);
        put!(out, "    assert!(::core::mem::size_of::<_Struct>() == {});", self.ty.size);
        for DeclaredField { name, offset, .. } in self.fields {
            put!(out, "    assert!(::core::mem::offset_of!(_Struct, {name}) == {offset});");
        }
        put!(out, "}};");
    }
}
