//! serde's traits, which leave out the padding and take arrays of any length.
//!
//! serde knows arrays of up to 32 elements. A longer one is cast to a private type with the same
//! bytes, `_LongArray`, which is written as a tuple just as the shorter ones are. The struct of a
//! record derives the traits, and a helper goes through the plain value that it converts to.

use crate::codegen::derives::Derives;
use crate::codegen::plan::rust_type::RustType;

/// For a field of padding, which is zero after deserializing.
pub(super) const SKIP: &str = r#"#[serde(skip, default = "::bytemuck::Zeroable::zeroed")]"#;

/// The paths for `#[derive]`.
pub(super) fn derived_paths(derives: &Derives) -> Vec<&'static str> {
    let mut paths = Vec::new();
    if derives.serialize {
        paths.push("::serde::Serialize");
    }
    if derives.deserialize {
        paths.push("::serde::Deserialize");
    }
    paths
}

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
#[rustfmt::skip]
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
#[rustfmt::skip]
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
#[rustfmt::skip]
fn _serialize_as<_As, _T, _S>(value: &_T, to: _S) -> ::core::result::Result<_S::Ok, _S::Error>
    where _As: ::bytemuck::Pod + ::serde::Serialize, _T: ::bytemuck::Pod, _S: ::serde::Serializer {
    ::serde::Serialize::serialize(::bytemuck::cast_ref::<_T, _As>(value), to)
}

#[rustfmt::skip]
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
#[rustfmt::skip]
fn _deserialize_as<'de, _As, _T, _D>(from: _D) -> ::core::result::Result<_T, _D::Error>
    where _As: ::bytemuck::Pod + ::serde::Deserialize<'de>, _T: ::bytemuck::Pod, _D: ::serde::Deserializer<'de> {
    <_As as ::serde::Deserialize>::deserialize(from).map(::bytemuck::cast)
}

#[rustfmt::skip]
impl<'de, _T: ::bytemuck::Pod + ::serde::Deserialize<'de>, const _N: usize> ::serde::Deserialize<'de> for _LongArray<_T, _N> {
    fn deserialize<_D: ::serde::Deserializer<'de>>(from: _D) -> ::core::result::Result<Self, _D::Error> {
        from.deserialize_tuple(_N, <Self as ::bytemuck::Zeroable>::zeroed())
    }
}

/// An array is its own visitor, and fills itself.
#[rustfmt::skip]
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
