//! What a field is in the source.

use std::fmt;

use super::Field;
use super::position::{MatrixForms, Storage};
use crate::error::quoted;
use crate::types::{Length, ScalarType, Shape, TypeIndex};

/// What a [`Field`] is in the source, however the compiler stores it.
///
/// It prints like a [`Type`](crate::reflect::Type): `f32`, `vec3<f32>`, `mat4x3<f32>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldKind {
    /// A number. Compilers store a `bool` as an integer.
    Scalar(ScalarType),
    /// A vector.
    #[non_exhaustive]
    Vector {
        /// The type of a component.
        scalar: ScalarType,
        /// The number of components.
        length: u32,
    },
    /// A matrix, whose value in Rust is a `[[scalar; length]; vectors]`.
    #[non_exhaustive]
    Matrix {
        /// The type of a component.
        scalar: ScalarType,
        /// What the first index counts: columns in GLSL and WGSL, rows in HLSL and Slang.
        vectors: u32,
        /// What the second index counts.
        length: u32,
    },
    /// An array.
    #[non_exhaustive]
    Array {
        /// The number of elements.
        length: Length,
        /// The bytes from one element to the next, unless the device decides.
        stride: Option<u32>,
    },
    /// A struct.
    Struct,
    /// A device address, whose value in Rust is a `u64`.
    Address,
    /// Anything else.
    Opaque,
}

impl fmt::Display for FieldKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(f, "{scalar}"),
            Self::Vector { scalar, length } => write!(f, "vec{length}<{scalar}>"),
            Self::Matrix { scalar, vectors, length } => {
                write!(f, "mat{vectors}x{length}<{scalar}>")
            }
            Self::Array { length: Length::Fixed(length), .. } => write!(f, "array of {length}"),
            Self::Array { .. } => f.write_str("array"),
            Self::Struct => f.write_str("struct"),
            Self::Address => f.write_str("device address"),
            Self::Opaque => f.write_str("opaque type"),
        }
    }
}

impl Field<'_> {
    pub(super) fn source_kind(self) -> FieldKind {
        let types = self.module.type_table();
        let kind = match (self.at.storage, types[self.at.ty].shape) {
            (Storage::Scattered { length, .. }, _) => self.vector_kind(length),
            (Storage::Members { owner, first, count }, _) => {
                let vector = types.part(owner, first);
                vector.and_then(|vector| self.matrix_kind(vector, count.into(), false))
            }
            (Storage::VectorArray, Shape::Array { element, length: Length::Fixed(count), .. }) => {
                self.matrix_kind(element, count, self.at.row_major)
            }
            (_, Shape::Scalar(scalar)) => Some(FieldKind::Scalar(scalar)),
            (_, Shape::Vector { length, .. }) => self.vector_kind(length),
            (_, Shape::Matrix { column, columns }) => {
                self.matrix_kind(column, columns.into(), false)
            }
            (_, Shape::Array { length, stride, .. }) => Some(FieldKind::Array { length, stride }),
            (_, Shape::Struct(_)) => Some(FieldKind::Struct),
            _ => self.ty().is_address().then_some(FieldKind::Address),
        };
        kind.unwrap_or(FieldKind::Opaque)
    }

    fn vector_kind(self, length: u32) -> Option<FieldKind> {
        let (scalar, _) = self.module.type_table().components(self.at.ty)?;
        Some(FieldKind::Vector { scalar, length })
    }

    /// The matrix that is stored as `count` vectors of a type.
    fn matrix_kind(self, vector: TypeIndex, count: u64, is_transposed: bool) -> Option<FieldKind> {
        let (scalar, components) = self.module.type_table().components(vector)?;
        let count = count.try_into().ok()?;
        Some(if is_transposed {
            FieldKind::Matrix { scalar, vectors: components, length: count }
        } else {
            FieldKind::Matrix { scalar, vectors: count, length: components }
        })
    }

    pub(crate) fn is_array(self) -> bool {
        matches!(self.kind(), FieldKind::Array { .. })
    }

    /// Whether it is a matrix whose stages index it differently.
    pub(crate) fn is_only_flat(self) -> bool {
        self.at.forms == MatrixForms::Flat && matches!(self.kind(), FieldKind::Matrix { .. })
    }

    /// The first element of an array, at every depth; itself if it is not an array.
    pub(crate) fn without_arrays(mut self) -> Self {
        while self.is_array() {
            let Some(element) = self.element(0) else { break };
            self = element;
        }
        self
    }

    /// Whether it is a struct, or an array of them.
    #[inline]
    pub(crate) fn holds_structs(&self) -> bool {
        // Slang stores arrays and matrices in structs, so the type alone can only say no.
        self.ty().without_arrays().is_struct() && self.without_arrays().is_struct()
    }

    /// The bytes that each index moves by, that of a pointer included, for a message.
    pub(crate) fn strides(self) -> Vec<u32> {
        let levels = std::iter::successors(Some(self), |outer| outer.element(0));
        let of_indices = levels.filter_map(|level| level.axis()?.1);
        of_indices.chain(self.without_arrays().pointee().and_then(|it| it.stride())).collect()
    }

    /// The name and type, for a message.
    pub(crate) fn describe(self) -> String {
        self.describe_as(self.name())
    }

    pub(crate) fn describe_as(self, name: Option<&str>) -> String {
        match name {
            Some(name) => format!("{} (`{}`)", quoted(name), self.type_name()),
            None => format!("this `{}`", self.type_name()),
        }
    }

    /// The type as the source has it, for a message.
    pub(crate) fn type_name(mut self) -> String {
        let mut lengths = String::new();
        while let FieldKind::Array { length, .. } = self.kind() {
            let Some(element) = self.element(0) else { break };
            lengths += &length.brackets();
            self = element;
        }
        match self.kind() {
            kind @ (FieldKind::Vector { .. } | FieldKind::Matrix { .. }) => {
                format!("{kind}{lengths}")
            }
            _ => format!("{}{lengths}", self.ty()),
        }
    }
}
