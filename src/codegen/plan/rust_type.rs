//! A type in the generated code.

use crate::codegen::model::form::{Form, Matrix, size_of_scalar};
use crate::types::ScalarType;

/// The longest array that serde has its traits for.
const LONGEST_IN_SERDE: u64 = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct RustType {
    /// As the code spells it: `[f32; 3]`.
    pub(crate) text: String,
    /// What stands for it in the name of a helper around it: `Vec3F32`.
    pub(super) label: String,
    /// The type with the same bytes that serde is given: `text`, with `_LongArray` for each long array.
    pub(crate) serialized: String,
    pub(crate) size: u64,
    pub(crate) align: u64,
    /// Whether the shader has a float anywhere in it.
    pub(crate) has_floats: bool,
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

impl HelperKind {
    pub(super) fn has_floats(&self) -> bool {
        match self {
            Self::Padded { value, .. } | Self::ShortArray { value, .. } => value.has_floats,
            Self::Matrix(matrix) => matrix.scalar.is_float(),
        }
    }
}

impl RustType {
    /// A type that is no array.
    pub(super) fn named(name: String, size: u64, align: u64, has_floats: bool) -> Self {
        Self { label: name.clone(), serialized: name.clone(), text: name, size, align, has_floats }
    }

    pub(crate) fn primitive(scalar: ScalarType) -> Self {
        let size = size_of_scalar(scalar);
        let name = if is_held_as_bits(scalar) {
            format!("u{}", scalar.bits())
        } else {
            scalar.to_string()
        };
        Self::named(name, size, size, scalar.is_float()).with_label(format!("{scalar:?}"))
    }

    /// An array of this type.
    pub(crate) fn array(&self, length: u64) -> Self {
        let serialized = if length > LONGEST_IN_SERDE {
            format!("_LongArray<{}, {length}>", self.serialized)
        } else {
            format!("[{}; {length}]", self.serialized)
        };
        Self {
            text: format!("[{}; {length}]", self.text),
            label: format!("{}Array{length}", self.label),
            serialized,
            size: self.size * length,
            align: self.align,
            has_floats: self.has_floats,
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
