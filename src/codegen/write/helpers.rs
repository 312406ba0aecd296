//! The types for padded elements and for matrices. Each converts from and to the plain value.

use super::structs::{FieldText, StandsFor, StructText};
use crate::codegen::Derives;
use crate::codegen::model::{Axis, Matrix};
use crate::codegen::plan::storage::{Helper, HelperKind, RustType};

pub(super) fn write(out: &mut String, helper: &Helper, derives: &Derives) {
    put!(out);
    match &helper.kind {
        HelperKind::Padded { value, .. } => write_padded(out, &helper.ty, value, derives),
        HelperKind::ShortArray { padded, value, length, .. } => {
            write_short_array(out, &helper.ty, padded, value, *length, derives);
        }
        HelperKind::Matrix(matrix) => write_matrix(out, &helper.ty, *matrix, derives),
    }
}

/// The two `From` impls between a helper and the plain value that it stores.
///
/// `store` is statements that copy the variable `plain` into `stored`, which starts as zeros. `load` is an
/// expression that makes the plain value from the variable `stored`.
fn write_conversions(out: &mut String, helper: &str, plain: &str, store: &str, load: &str) {
    put!(
        out,
        "
impl ::core::convert::From<{plain}> for {helper} {{
    fn from(plain: {plain}) -> Self {{
        let mut stored: Self = ::bytemuck::Zeroable::zeroed();
        {store}
        stored
    }}
}}

impl ::core::convert::From<{helper}> for {plain} {{
    fn from(stored: {helper}) -> Self {{
        {load}
    }}
}}"
    );
}

fn public_field<'a>(name: &'a str, ty: &'a RustType, offset: u64, doc: &str) -> FieldText<'a> {
    FieldText { name, ty, offset, doc: Some(doc.to_owned()) }
}

fn write_padded(out: &mut String, ty: &RustType, value: &RustType, derives: &Derives) {
    let plain = &value.text;
    put!(out, "/// A `{plain}` with the padding of its array. Make one with `into()`.");
    let fields = &[public_field("value", value, 0, "The element.")];
    StructText { ty, fields, role: StandsFor::Array(value), derives }.write(out);

    write_conversions(out, &ty.text, plain, "stored.value = plain;", "stored.value");
}

fn write_short_array(
    out: &mut String,
    ty: &RustType,
    padded: &RustType,
    value: &RustType,
    length: u64,
    derives: &Derives,
) {
    let plain_type = value.array(length);
    let plain = &plain_type.text;
    put!(
        out,
        "/// A `{plain}` with padding between its elements but not after them. Make one with `into()`."
    );
    let last = length - 1;
    let leading = padded.array(last);
    let fields = &[
        public_field("leading", &leading, 0, "All elements but the last."),
        public_field("last", value, leading.size, "The last element."),
    ];
    StructText { ty, fields, role: StandsFor::Array(&plain_type), derives }.write(out);

    let store = &format!(
        "stored.leading = ::core::array::from_fn(|at| plain[at].into());
        stored.last = plain[{last}];"
    );
    // The fields are copied first, because those of a packed struct cannot be borrowed.
    let load = "let (leading, last) = (stored.leading, stored.last);
        ::core::array::from_fn(|at| leading.get(at).map_or(last, |&it| it.into()))";
    write_conversions(out, &ty.text, plain, store, load);
}

/// A matrix is one private array of its numbers and its padding, which only indexing looks into.
fn write_matrix(out: &mut String, ty: &RustType, matrix: Matrix, derives: &Derives) {
    let number = RustType::primitive(matrix.scalar);
    let plain_type = number.array(matrix.inner.length).array(matrix.outer.length);
    let plain = &plain_type.text;
    put!(out, "/// A matrix as the shader stores it. Make one from a `{plain}` with `into()`.");
    put!(out, "///");
    put!(
        out,
        "/// That array's `[i][j]`, and this type's `[(i, j)]`, is what the shader reads as `m[i][j]`."
    );
    let numbers = number.array(ty.size / number.size);
    let fields = &[FieldText { name: "numbers", ty: &numbers, offset: 0, doc: None }];
    StructText { ty, fields, role: StandsFor::Matrix(&plain_type), derives }.write(out);

    let store = "for (i, vector) in plain.iter().enumerate() {
            for (j, &number) in vector.iter().enumerate() {
                stored[(i, j)] = number;
            }
        }";
    let load = "::core::array::from_fn(|i| ::core::array::from_fn(|j| stored[(i, j)]))";
    write_conversions(out, &ty.text, plain, store, load);

    let outer_term = index_term("i", matrix.outer, &number);
    let inner_term = index_term("j", matrix.inner, &number);
    put!(
        out,
        "
impl ::core::ops::Index<(usize, usize)> for {name} {{
    type Output = {number};

    fn index(&self, (i, j): (usize, usize)) -> &{number} {{
        assert!(i < {vectors} && j < {length});
        &self.numbers[{outer_term} + {inner_term}]
    }}
}}

impl ::core::ops::IndexMut<(usize, usize)> for {name} {{
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut {number} {{
        assert!(i < {vectors} && j < {length});
        &mut self.numbers[{outer_term} + {inner_term}]
    }}
}}

impl ::core::fmt::Debug for {name} {{
    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{
        let plain: {plain} = (*self).into();
        ::core::fmt::Debug::fmt(&plain, f)
    }}
}}",
        name = ty.text,
        number = number.text,
        vectors = matrix.outer.length,
        length = matrix.inner.length,
    );
}

/// An expression for how many numbers the index of an axis skips: `i * 4`. Clippy objects to `i * 1`.
fn index_term(index: &str, axis: Axis, number: &RustType) -> String {
    match axis.stride / number.size {
        1 => index.to_owned(),
        step => format!("{index} * {step}"),
    }
}
