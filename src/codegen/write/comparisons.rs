//! `PartialEq`, `Eq` and `Hash`, which leave out the padding.

use crate::codegen::derives::Derives;
use crate::codegen::plan::rust_type::RustType;

const ATTRIBUTES: &str = "#[rustfmt::skip]\n#[automatically_derived]\n#[allow(clippy::all)]";

/// What of a struct is compared.
pub(super) enum Compared<'a> {
    /// These fields, which are all but the padding.
    Fields(Vec<&'a str>),
    /// The value of this plain type, which the struct converts to.
    As(&'a str),
}

impl Compared<'_> {
    /// Expressions that copy each compared part out of the variable `of`. They copy because a field
    /// of a packed struct cannot be borrowed.
    fn parts(&self, of: &str) -> Vec<String> {
        match self {
            Self::Fields(names) => names.iter().map(|name| format!("{{ {of}.{name} }}")).collect(),
            Self::As(plain) => {
                vec![format!("<{plain} as ::core::convert::From<Self>>::from(*{of})")]
            }
        }
    }
}

pub(super) fn write(out: &mut String, ty: &RustType, compared: &Compared<'_>, derives: &Derives) {
    if derives.partial_eq {
        write_partial_eq(out, &ty.text, compared);
    }
    // Rust's floats implement neither `Eq` nor `Hash`, so a type that holds one gets neither.
    if derives.eq && !ty.has_floats {
        put!(out, "\n{ATTRIBUTES}\nimpl ::core::cmp::Eq for {} {{}}", ty.text);
    }
    if derives.hash && !ty.has_floats {
        write_hash(out, &ty.text, compared);
    }
}

fn write_partial_eq(out: &mut String, name: &str, compared: &Compared<'_>) {
    put!(out, "\n{ATTRIBUTES}\nimpl ::core::cmp::PartialEq for {name} {{");
    put!(out, "    fn eq(&self, _other: &Self) -> bool {{");
    // A statement for each part, because one long `&&` could overflow the compiler's stack.
    for (own, other) in compared.parts("self").iter().zip(compared.parts("_other")) {
        put!(out, "        if ::core::cmp::PartialEq::ne(&{own}, &{other}) {{ return false; }}");
    }
    put!(out, "        true\n    }}\n}}");
}

fn write_hash(out: &mut String, name: &str, compared: &Compared<'_>) {
    put!(out, "\n{ATTRIBUTES}\nimpl ::core::hash::Hash for {name} {{");
    put!(out, "    fn hash<_H: ::core::hash::Hasher>(&self, _state: &mut _H) {{");
    for part in compared.parts("self") {
        put!(out, "        ::core::hash::Hash::hash(&{part}, _state);");
    }
    put!(out, "    }}\n}}");
}
