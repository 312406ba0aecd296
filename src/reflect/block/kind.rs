//! What a field is in the source.

use std::fmt;

use crate::types::{Length, ScalarType};

/// What a [`Field`](super::Field) is in the source, however the compiler stores it.
///
/// It prints like a [`Type`](crate::reflect::Type): `f32`, `vec3<f32>`, `mat4x3<f32>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldKind {
    /// A number. Compilers store a `bool` as a 32-bit integer.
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
