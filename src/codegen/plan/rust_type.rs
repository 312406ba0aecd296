//! A type in the generated code.

use crate::codegen::model::form::{Form, Matrix, size_of_scalar};
use crate::types::ScalarType;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct RustType {
    /// As the code spells it: `[f32; 3]`.
    pub(crate) text: String,
    /// What stands for it in the name of a helper around it: `Vec3F32`.
    pub(super) label: String,
    pub(crate) size: u64,
    pub(crate) align: u64,
}

/// A generated struct that the source does not have. It holds what a plain Rust array cannot.
pub(crate) struct Helper {
    pub(crate) ty: RustType,
    pub(crate) kind: HelperKind,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum HelperKind {
    /// An element with the padding up to its array's stride. `form` is the element's.
    Padded { value: RustType, form: Form },
    /// An array whose last element lacks its padding, because the next member lies there. The last
    /// element is a `value`, the others are `padded`, and `form` is the whole array's.
    ShortArray { padded: RustType, value: RustType, length: u64, form: Form },
    /// A matrix that is row-major or has padded vectors.
    Matrix(Matrix),
}

impl RustType {
    /// A struct that the code declares.
    pub(super) fn named(name: String, size: u64, align: u64) -> Self {
        Self { label: name.clone(), text: name, size, align }
    }

    pub(crate) fn primitive(scalar: ScalarType) -> Self {
        let size = size_of_scalar(scalar);
        let text = if is_held_as_bits(scalar) {
            format!("u{}", scalar.bits())
        } else {
            scalar.to_string()
        };
        Self { text, label: format!("{scalar:?}"), size, align: size }
    }

    /// An array of this type.
    pub(crate) fn array(&self, length: u64) -> Self {
        Self {
            text: format!("[{}; {length}]", self.text),
            label: format!("{}Array{length}", self.label),
            size: self.size * length,
            align: self.align,
        }
    }

    pub(super) fn with_label(self, label: String) -> Self {
        Self { label, ..self }
    }
}

/// Whether it is a float that Rust lacks, for which an unsigned integer holds the bits.
pub(crate) fn is_held_as_bits(scalar: ScalarType) -> bool {
    scalar.is_float() && scalar.bits() < 32
}
