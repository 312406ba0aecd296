//! The value of a constant as Rust code.

use super::rust_type::{RustType, is_held_as_bits};
use crate::codegen::model::constant::ConstantValue;
use crate::types::{Scalar, ScalarType};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Literal {
    /// The type of its numbers in the shader.
    pub(crate) scalar: ScalarType,
    /// Such as `[f32; 2]`.
    pub(crate) ty: String,
    /// Such as `[0.5, -1.0]`.
    pub(crate) expression: String,
}

impl Literal {
    pub(super) fn of(value: &ConstantValue) -> Self {
        let scalar = value.numbers[0].ty();
        let mut ty = RustType::primitive(scalar);
        let mut parts: Vec<String> = value.numbers.iter().copied().map(expression_of).collect();
        // From the innermost array, each run of parts becomes one part of the next.
        for &length in value.lengths.iter().rev() {
            ty = ty.array(length);
            parts =
                parts.chunks(length as usize).map(|run| format!("[{}]", run.join(", "))).collect();
        }
        debug_assert_eq!(parts.len(), 1);
        Self { scalar, ty: ty.text, expression: parts.concat() }
    }

    pub(super) fn of_u32(number: u32) -> Self {
        Self::of(&Scalar::from(number).into())
    }
}

fn expression_of(number: Scalar) -> String {
    let ty = number.ty();
    if is_held_as_bits(ty) {
        return format!("{:#x}", number.to_bits());
    }
    // Rust has no literal for infinity, nor for any NaN.
    if number.as_float().is_some_and(|float| !float.is_finite()) {
        return format!("{ty}::from_bits({:#x})", number.to_bits());
    }
    // A float prints with the fewest digits that give it back exactly.
    number.to_string()
}
