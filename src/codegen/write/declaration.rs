//! What every generated struct has: its fields and padding, `Default`, and assertions.

use crate::codegen::storage::RustType;

/// Few users need every item.
pub(super) const ALLOW: &str = "#[allow(dead_code)]";

pub(super) struct Slot<'a> {
    pub(super) name: &'a str,
    pub(super) ty: &'a RustType,
    pub(super) offset: u64,
    /// `None` keeps the field private.
    pub(super) doc: Option<String>,
}

/// Where a struct's `Debug` comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Debug {
    Derived,
    Own,
}

pub(super) fn write(out: &mut String, ty: &RustType, slots: &[Slot<'_>], debug: Debug) {
    let name = &ty.text;
    if slots.iter().any(|slot| slot.ty.align > ty.align) {
        put!(out, "#[repr(C, packed({}))]", ty.align);
    } else {
        put!(out, "#[repr(C)]");
    }
    let debug = if debug == Debug::Derived { " Debug," } else { "" };
    put!(out, "#[derive(Clone, Copy,{debug} ::bytemuck::Pod, ::bytemuck::Zeroable)]");
    put!(out, "#[allow(dead_code, clippy::type_complexity)]");
    if slots.is_empty() && ty.size == 0 {
        put!(out, "pub struct {name} {{}}");
    } else {
        put!(out, "pub struct {name} {{");
        fields(out, ty.size, slots);
        put!(out, "}}");
    }
    put!(
        out,
        "
impl ::core::default::Default for {name} {{
    fn default() -> Self {{
        ::bytemuck::Zeroable::zeroed()
    }}
}}

const _: () = {{"
    );
    // No type has this name, and with it the lines stay short.
    put!(out, "    type _Struct = {name};");
    put!(out, "    assert!(::core::mem::size_of::<_Struct>() == {});", ty.size);
    for Slot { name, offset, .. } in slots {
        put!(out, "    assert!(::core::mem::offset_of!(_Struct, {name}) == {offset});");
    }
    put!(out, "}};");
}

/// Padding is named after the field before it, so no other member can rename it. It is public
/// because `..Default::default()` needs that.
fn fields(out: &mut String, size: u64, slots: &[Slot<'_>]) {
    let pad = |out: &mut String, name: &str, bytes: u64| {
        if bytes > 0 {
            put!(out, "    #[doc(hidden)]\n    pub {name}: [u8; {bytes}],");
        }
    };
    let mut starts = slots.iter().map(|slot| slot.offset).chain([size]);
    pad(out, "_start", starts.next().unwrap_or(0));
    for (Slot { name, ty, offset, doc }, next) in slots.iter().zip(starts) {
        match doc {
            Some(doc) => put!(out, "    /// {doc}\n    pub {name}: {},", ty.text),
            None => put!(out, "    {name}: {},", ty.text),
        }
        pad(out, &format!("_after_{name}"), next.saturating_sub(offset + ty.size));
    }
}
