//! The types for padded elements and for matrices. Each converts from and to the plain value.

use super::declaration::{self, Debug, Slot};
use crate::codegen::model::Matrix;
use crate::codegen::storage::{Helper, RustType};

pub(super) fn write(out: &mut String, ty: &RustType, helper: &Helper) {
    put!(out);
    match helper {
        Helper::Padded { value, .. } => padded(out, ty, value),
        Helper::ShortArray { padded, value, length, .. } => {
            short_array(out, ty, padded, value, *length)
        }
        Helper::Matrix(it) => matrix(out, ty, *it),
    }
}

/// Both conversions. The bodies get `plain` and `stored`, and the first starts with zeros in `stored`.
fn conversions(out: &mut String, ty: &RustType, plain: &str, store: &str, load: &str) {
    put!(
        out,
        "
impl ::core::convert::From<{plain}> for {name} {{
    fn from(plain: {plain}) -> Self {{
        let mut stored: Self = ::bytemuck::Zeroable::zeroed();
        {store}
        stored
    }}
}}

impl ::core::convert::From<{name}> for {plain} {{
    fn from(stored: {name}) -> Self {{
        {load}
    }}
}}",
        name = ty.text
    );
}

fn padded(out: &mut String, ty: &RustType, value: &RustType) {
    put!(out, "/// A `{}` with the padding of its array. Make one with `into()`.", value.text);
    let doc = Some("The element.".to_owned());
    declaration::write(
        out,
        ty,
        &[Slot { name: "value", ty: value, offset: 0, doc }],
        Debug::Derived,
    );
    conversions(out, ty, &value.text, "stored.value = plain;", "stored.value");
}

fn short_array(out: &mut String, ty: &RustType, padded: &RustType, value: &RustType, length: u64) {
    let (plain, last) = (format!("[{}; {length}]", value.text), length - 1);
    put!(
        out,
        "/// A `{plain}` with padding between its elements but not after them. Make one with `into()`."
    );
    let leading = padded.array(last, String::new());
    let slots = [
        Slot {
            name: "leading",
            ty: &leading,
            offset: 0,
            doc: Some("All elements but the last.".to_owned()),
        },
        Slot {
            name: "last",
            ty: value,
            offset: leading.size,
            doc: Some("The last element.".to_owned()),
        },
    ];
    declaration::write(out, ty, &slots, Debug::Derived);
    let store = format!(
        "stored.leading = ::core::array::from_fn(|at| plain[at].into());
        stored.last = plain[{last}];"
    );
    let load = "let (leading, last) = (stored.leading, stored.last);
        ::core::array::from_fn(|at| leading.get(at).map_or(last, |&it| it.into()))";
    conversions(out, ty, &plain, &store, load);
}

fn matrix(out: &mut String, ty: &RustType, Matrix { scalar, outer, inner, .. }: Matrix) {
    let (name, number) = (&ty.text, RustType::primitive(scalar));
    let (vectors, length, number_name) = (outer.length, inner.length, &number.text);
    let plain = format!("[[{number_name}; {length}]; {vectors}]");
    put!(out, "/// A matrix as the shader stores it. Make one from a `{plain}` with `into()`.");
    put!(
        out,
        "///\n/// That array's `[i][j]`, and this type's `[(i, j)]`, is what the shader reads as `m[i][j]`."
    );
    let numbers = number.array(ty.size / number.size, String::new());
    declaration::write(
        out,
        ty,
        &[Slot { name: "numbers", ty: &numbers, offset: 0, doc: None }],
        Debug::Own,
    );
    let store = "for (i, vector) in plain.iter().enumerate() {
            for (j, &number) in vector.iter().enumerate() {
                stored[(i, j)] = number;
            }
        }";
    let load = "::core::array::from_fn(|i| ::core::array::from_fn(|j| stored[(i, j)]))";
    conversions(out, ty, &plain, store, load);
    let term = |index: &str, stride: u64| match stride / number.size {
        1 => index.to_owned(),
        step => format!("{index} * {step}"),
    };
    let position = format!("{} + {}", term("i", outer.stride), term("j", inner.stride));
    put!(
        out,
        "
impl ::core::ops::Index<(usize, usize)> for {name} {{
    type Output = {number_name};

    fn index(&self, (i, j): (usize, usize)) -> &{number_name} {{
        assert!(i < {vectors} && j < {length});
        &self.numbers[{position}]
    }}
}}

impl ::core::ops::IndexMut<(usize, usize)> for {name} {{
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut {number_name} {{
        assert!(i < {vectors} && j < {length});
        &mut self.numbers[{position}]
    }}
}}

impl ::core::fmt::Debug for {name} {{
    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{
        let plain: {plain} = (*self).into();
        ::core::fmt::Debug::fmt(&plain, f)
    }}
}}"
    );
}
