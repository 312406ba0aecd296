//! The traits that a derive cannot give, because they must leave out the padding: the comparisons, serde's,
//! and `HostType`.
//!
//! serde knows arrays of up to 32 elements. A longer one is cast to a private type with the same
//! bytes, `_LongArray`, which is written as a tuple just as the shorter ones are. The struct of a
//! record derives the traits, and a helper goes through the plain value that it converts to.
//!
//! Each function that returns a `String` gives a Rust expression that builds a `HostShape`.

use crate::codegen::Derives;
use crate::codegen::model::{Axis, Core, Form, Record};
use crate::codegen::plan::Plan;
use crate::codegen::plan::storage::{Helper, HelperKind, RustType, is_held_as_bits};
use crate::types::ScalarType;

const ATTRIBUTES: &str = "#[automatically_derived]\n#[allow(clippy::all)]";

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
    let name = &ty.text;
    if derives.partial_eq {
        put!(out, "\n{ATTRIBUTES}\nimpl ::core::cmp::PartialEq for {name} {{");
        put!(out, "    fn eq(&self, _other: &Self) -> bool {{");
        // A statement for each part, because one long `&&` could overflow the compiler's stack.
        for (own, other) in compared.parts("self").iter().zip(compared.parts("_other")) {
            put!(
                out,
                "        if ::core::cmp::PartialEq::ne(&{own}, &{other}) {{ return false; }}"
            );
        }
        put!(out, "        true\n    }}\n}}");
    }
    // Rust's floats implement neither `Eq` nor `Hash`, so a type that holds one gets neither.
    if derives.eq && !ty.has_floats {
        put!(out, "\n{ATTRIBUTES}\nimpl ::core::cmp::Eq for {name} {{}}");
    }
    if derives.hash && !ty.has_floats {
        put!(out, "\n{ATTRIBUTES}\nimpl ::core::hash::Hash for {name} {{");
        put!(out, "    fn hash<_H: ::core::hash::Hasher>(&self, _state: &mut _H) {{");
        for part in compared.parts("self") {
            put!(out, "        ::core::hash::Hash::hash(&{part}, _state);");
        }
        put!(out, "    }}\n}}");
    }
}

/// For a field of padding, which is zero after deserializing.
pub(super) const SKIP: &str = r#"#[serde(skip, default = "::bytemuck::Zeroable::zeroed")]"#;

/// The attributes of a field of a struct that derives the traits.
pub(super) fn write_field_attributes(out: &mut String, field: &RustType, derives: &Derives) {
    let serialized = &field.serialized;
    if *serialized == field.text {
        return;
    }
    if derives.serialize {
        put!(out, r#"    #[serde(serialize_with = "_serialize_as::<{serialized}, _, _>")]"#);
    }
    if derives.deserialize {
        put!(out, r#"    #[serde(deserialize_with = "_deserialize_as::<{serialized}, _, _>")]"#);
    }
}

/// The traits for a helper that converts from and to `plain`.
pub(super) fn write_through(
    out: &mut String,
    helper: &RustType,
    plain: &RustType,
    derives: &Derives,
) {
    let name = &helper.text;
    let RustType { text: plain, serialized, .. } = plain;
    if derives.serialize {
        put!(
            out,
            "
#[allow(clippy::type_complexity)]
impl ::serde::Serialize for {name} {{
    fn serialize<_S: ::serde::Serializer>(&self, to: _S) -> ::core::result::Result<_S::Ok, _S::Error> {{
        _serialize_as::<{serialized}, {plain}, _S>(&(*self).into(), to)
    }}
}}"
        );
    }
    if derives.deserialize {
        put!(
            out,
            "
#[allow(clippy::type_complexity)]
impl<'de> ::serde::Deserialize<'de> for {name} {{
    fn deserialize<_D: ::serde::Deserializer<'de>>(from: _D) -> ::core::result::Result<Self, _D::Error> {{
        _deserialize_as::<{serialized}, {plain}, _D>(from).map(::core::convert::From::from)
    }}
}}"
        );
    }
}

/// The private items that the above use, once for the file. No type of a shader starts with `_`.
pub(super) fn write_support(out: &mut String, derives: &Derives) {
    if derives.has_serde() {
        *out += LONG_ARRAY;
    }
    if derives.serialize {
        *out += SERIALIZING;
    }
    if derives.deserialize {
        *out += DESERIALIZING;
    }
}

const LONG_ARRAY: &str = "
/// An array that is too long for serde's own implementations.
#[repr(transparent)]
#[derive(Clone, Copy, ::bytemuck::Pod, ::bytemuck::Zeroable)]
struct _LongArray<_T, const _N: usize>([_T; _N]);
";

const SERIALIZING: &str = "
/// Serializes a value as the type `_As`, which has the same bytes.
fn _serialize_as<_As, _T, _S>(value: &_T, to: _S) -> ::core::result::Result<_S::Ok, _S::Error>
    where _As: ::bytemuck::Pod + ::serde::Serialize, _T: ::bytemuck::Pod, _S: ::serde::Serializer {
    ::serde::Serialize::serialize(::bytemuck::cast_ref::<_T, _As>(value), to)
}

impl<_T: ::serde::Serialize, const _N: usize> ::serde::Serialize for _LongArray<_T, _N> {
    fn serialize<_S: ::serde::Serializer>(&self, to: _S) -> ::core::result::Result<_S::Ok, _S::Error> {
        let mut tuple = to.serialize_tuple(_N)?;
        for element in &self.0 {
            ::serde::ser::SerializeTuple::serialize_element(&mut tuple, element)?;
        }
        ::serde::ser::SerializeTuple::end(tuple)
    }
}
";

const DESERIALIZING: &str = r#"
/// Deserializes a value as the type `_As`, which has the same bytes.
fn _deserialize_as<'de, _As, _T, _D>(from: _D) -> ::core::result::Result<_T, _D::Error>
    where _As: ::bytemuck::Pod + ::serde::Deserialize<'de>, _T: ::bytemuck::Pod, _D: ::serde::Deserializer<'de> {
    <_As as ::serde::Deserialize>::deserialize(from).map(::bytemuck::cast)
}

impl<'de, _T: ::bytemuck::Pod + ::serde::Deserialize<'de>, const _N: usize> ::serde::Deserialize<'de> for _LongArray<_T, _N> {
    fn deserialize<_D: ::serde::Deserializer<'de>>(from: _D) -> ::core::result::Result<Self, _D::Error> {
        from.deserialize_tuple(_N, <Self as ::bytemuck::Zeroable>::zeroed())
    }
}

/// An array is its own visitor, and fills itself.
impl<'de, _T: ::serde::Deserialize<'de>, const _N: usize> ::serde::de::Visitor<'de> for _LongArray<_T, _N> {
    type Value = Self;

    fn expecting(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
        ::core::write!(f, "an array of length {}", _N)
    }

    fn visit_seq<_A: ::serde::de::SeqAccess<'de>>(mut self, mut from: _A) -> ::core::result::Result<Self, _A::Error> {
        for at in 0.._N {
            let element = from.next_element()?;
            self.0[at] = element.ok_or_else(|| <_A::Error as ::serde::de::Error>::invalid_length(at, &self))?;
        }
        ::core::result::Result::Ok(self)
    }
}
"#;

pub(super) fn write_for_struct(out: &mut String, plan: &Plan, record: &Record, ty: &RustType) {
    let mut shape = "_Shape::structure()".to_owned();
    for member in &record.members {
        let member_shape = shape_of_form(plan, &member.form);
        shape = with_field(shape, member.name.as_deref(), member.offset, &member_shape);
    }
    // A nested runtime array is in the shape of the last member already.
    if let Some(tail) = record.tail.as_ref().filter(|tail| !tail.is_nested) {
        let element = shape_of_form(plan, &tail.element.form);
        let stride = tail.element.stride.unwrap_or(0);
        // An array of any length stands for a runtime array.
        let array = format!("{element}.array(0, {stride})");
        shape = with_field(shape, tail.name.as_deref(), tail.offset, &array);
    }
    write_impl(out, ty, &shape);
}

pub(super) fn write_for_helper(out: &mut String, plan: &Plan, helper: &Helper) {
    let shape = match &helper.kind {
        HelperKind::Padded { form, .. } | HelperKind::ShortArray { form, .. } => {
            shape_of_form(plan, form)
        }
        HelperKind::Matrix(matrix) => shape_of_core(plan, Core::Matrix(*matrix)),
    };
    write_impl(out, &helper.ty, &shape);
}

fn write_impl(out: &mut String, ty: &RustType, shape: &str) {
    put!(
        out,
        "
impl ::spirv_lens::reflect::HostType for {name} {{
    fn shape() -> ::spirv_lens::reflect::HostShape {{
        use ::spirv_lens::reflect::HostShape as _Shape;
        {shape}
    }}
}}",
        name = ty.text
    );
}

fn with_field(structure: String, name: Option<&str>, offset: u64, field: &str) -> String {
    // The name comes from the shader, and must stay within its string literal.
    let name = name.unwrap_or_default().escape_default();
    structure + &format!("\n            .field(\"{name}\", {offset}, {field})")
}

fn shape_of_form(plan: &Plan, form: &Form) -> String {
    let mut shape = shape_of_core(plan, form.core);
    for &axis in form.axes.iter().rev() {
        shape = array_of(&shape, axis);
    }
    shape
}

fn shape_of_core(plan: &Plan, core: Core) -> String {
    match core {
        Core::Scalar(scalar) => shape_of_scalar(scalar),
        Core::Vector(scalar, length) => {
            array_of(&shape_of_scalar(scalar), Axis::of_vector(scalar, length))
        }
        Core::Matrix(matrix) => {
            let vector = array_of(&shape_of_scalar(matrix.scalar), matrix.inner);
            array_of(&vector, matrix.outer)
        }
        Core::Address => shape_of_scalar(ScalarType::U64),
        Core::Record(id) => format!("_Shape::of::<{}>()", plan.structs[id].ty.text),
    }
}

fn shape_of_scalar(scalar: ScalarType) -> String {
    if is_held_as_bits(scalar) {
        format!("_Shape::scalar(::spirv_lens::reflect::ScalarType::{scalar:?})")
    } else {
        format!("_Shape::of::<{scalar}>()")
    }
}

fn array_of(element: &str, axis: Axis) -> String {
    format!("{element}.array({}, {})", axis.length, axis.stride)
}
