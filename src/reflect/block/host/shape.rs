//! [`HostShape`], and all its public methods.

use std::any::TypeId;

use super::HostType;
use crate::types::ScalarType;

/// Where the scalars of a [`HostType`] lie.
///
/// Vectors and matrices are arrays here, with the source's indices. Build them from the last index
/// to the first:
///
/// ```
/// use spirv_lens::reflect::HostShape;
///
/// let padded_mat3 = HostShape::of::<[f32; 3]>().array(3, 16);
/// let row_major_mat4 = HostShape::of::<f32>().array(4, 16).array(4, 4);
/// ```
#[derive(Clone, Debug)]
pub struct HostShape {
    pub(super) core: Core,
    /// The length and stride of each index, from the last.
    pub(super) axes: Vec<(u64, u64)>,
}

#[derive(Clone, Debug)]
pub(super) enum Core {
    Scalar(ScalarType),
    Struct(Vec<Part>),
    /// Described only when it is needed, as a type may stand in very many places.
    Type(TypeId, fn() -> HostShape),
}

/// A field of a struct.
#[derive(Clone, Debug)]
pub(super) struct Part {
    /// Empty if it has none.
    pub(super) name: &'static str,
    pub(super) offset: u64,
    pub(super) shape: HostShape,
}

impl HostShape {
    /// The shape of `T`.
    pub fn of<T: HostType>() -> Self {
        Self { core: Core::Type(TypeId::of::<T>(), T::shape), axes: Vec::new() }
    }

    /// One number, also of a type that Rust lacks.
    pub fn scalar(scalar: ScalarType) -> Self {
        Self { core: Core::Scalar(scalar), axes: Vec::new() }
    }

    /// A struct without fields so far.
    pub fn structure() -> Self {
        Self { core: Core::Struct(Vec::new()), axes: Vec::new() }
    }

    /// Adds a field to a struct. A field with an empty name is matched by its offset.
    ///
    /// Any other shape first becomes a struct that has it at offset 0, without a name.
    #[must_use]
    pub fn field(self, name: &'static str, offset: usize, shape: Self) -> Self {
        let mut parts = match self {
            Self { core: Core::Struct(parts), axes } if axes.is_empty() => parts,
            shape => vec![Part { name: "", offset: 0, shape }],
        };
        parts.push(Part { name, offset: offset as u64, shape });
        Self { core: Core::Struct(parts), axes: Vec::new() }
    }

    /// An array of `length` of this shape, with `stride` bytes from each to the next.
    #[must_use]
    pub fn array(mut self, length: usize, stride: usize) -> Self {
        self.axes.push((length as u64, stride as u64));
        self
    }
}

impl Part {
    pub(super) fn is_padding(&self) -> bool {
        self.name.starts_with('_')
    }
}
