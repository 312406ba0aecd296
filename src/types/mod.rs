//! The type graph with its sizes, in flat tables, and constants with their values. A row refers only to
//! earlier rows, except for a pointer that is declared forward.

mod constants;
mod declare;
mod footprint;
mod scalar;

use spirv::StorageClass;

pub(crate) use self::constants::{Constants, Content, Scope, SpecRow, fold};
pub(crate) use self::footprint::{Footprint, Packing, footprints, max_size_in_any_order};
pub use self::scalar::Scalar;
use crate::binary::{Instruction, TypeId};
use crate::error::{Error, ErrorKind};
use crate::grammar::Enumerant;
use crate::index::{AnnotationList, Index, Span};
pub use crate::scalar_type::ScalarType;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TypeIndex(pub(crate) u32);

/// The number of elements in an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Length {
    /// This many, with the specialization constants as they are now. Never 0.
    Fixed(u64),
    /// As many as the bound buffer or descriptor set holds.
    Runtime,
    /// Given by a constant that cannot be evaluated without a device, or that is not positive.
    Unknown,
}

impl Length {
    /// The number, if it is [`Fixed`](Self::Fixed).
    pub const fn fixed(self) -> Option<u64> {
        match self {
            Self::Fixed(length) => Some(length),
            _ => None,
        }
    }

    /// As it follows an element's type in a message.
    pub(crate) fn brackets(self) -> String {
        match self {
            Self::Fixed(length) => format!("[{length}]"),
            Self::Runtime => "[]".to_owned(),
            Self::Unknown => "[?]".to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    Void,
    Scalar(ScalarType),
    Vector { element: TypeIndex, length: u32 },
    Matrix { column: TypeIndex, columns: u32 },
    Array { element: TypeIndex, length: Length, stride: Option<u32> },
    Struct(Span),
    Pointer { class: Enumerant<StorageClass>, pointee: Option<TypeIndex> },
    Image,
    Sampler,
    SampledImage(TypeIndex),
    AccelerationStructure,
    Tensor { element: TypeIndex, rank: Option<u32> },
    Opaque,
}

bitflags::bitflags! {
    /// What a value of a type can carry, at any depth.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Holds: u8 {
        /// An image, a sampler or the like.
        const HANDLE = 1;
        /// A pointer that is not a device address.
        const POINTER = 2;
        /// A way to a descriptor or to push constants, also through pointers.
        const RESOURCE = 4;
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TypeRow {
    pub(crate) id: TypeId,
    pub(crate) shape: Shape,
    /// `None` for a matrix, whose size belongs to the member that has it.
    pub(crate) size: Option<u64>,
    /// The interface locations that it takes; [`Self::UNKNOWN_LOCATIONS`] if that has no answer.
    locations: u32,
    /// How deeply composites of any kind are nested in it; 0 for a type without parts.
    pub(crate) depth: u16,
    /// The same, counting only structs.
    struct_depth: u16,
    pub(crate) holds: Holds,
    /// Whether this row may change with the values of specialization constants.
    pub(crate) is_specialized: bool,
}

impl TypeRow {
    const UNKNOWN_LOCATIONS: u32 = u32::MAX;

    pub(crate) fn locations(&self) -> Option<u32> {
        if self.locations == Self::UNKNOWN_LOCATIONS { None } else { Some(self.locations) }
    }

    pub(crate) fn is_pointer(&self) -> bool {
        matches!(self.shape, Shape::Pointer { .. })
    }

    pub(crate) fn is_address(&self) -> bool {
        matches!(self.shape, Shape::Pointer { class, .. } if class == StorageClass::PhysicalStorageBuffer)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MemberRow {
    pub(crate) ty: TypeIndex,
    pub(crate) annotations: AnnotationList,
    pub(crate) offset: Option<u32>,
    /// The next higher offset in the struct, whatever the order of declaration.
    pub(crate) next_offset: Option<u32>,
    pub(crate) matrix_stride: Option<u32>,
    pub(crate) row_major: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Types {
    pub(crate) rows: Vec<TypeRow>,
    pub(crate) members: Vec<MemberRow>,
    /// Pointers that were declared forward and still lack their definition.
    unresolved_pointers: u32,
    pub(crate) has_untyped_pointers: bool,
    pub(crate) has_addresses: bool,
}

impl std::ops::Index<TypeIndex> for Types {
    type Output = TypeRow;

    fn index(&self, ty: TypeIndex) -> &TypeRow {
        &self.rows[ty.0 as usize]
    }
}

impl Types {
    pub(crate) fn new(module_words: usize) -> Self {
        let rows = Vec::with_capacity((module_words / 24).clamp(16, 128));
        Self { rows, ..Self::default() }
    }

    pub(crate) fn find(index: &Index, id: TypeId) -> Option<TypeIndex> {
        index.type_row(id).map(TypeIndex)
    }

    pub(crate) fn row(&self, index: &Index, id: TypeId) -> Option<&TypeRow> {
        Self::find(index, id).map(|ty| &self[ty])
    }

    pub(crate) fn members_of(&self, ty: TypeIndex) -> &[MemberRow] {
        match self[ty].shape {
            Shape::Struct(members) => members.of(&self.members),
            _ => &[],
        }
    }

    /// What is left of a type without its array dimensions.
    pub(crate) fn without_arrays(&self, mut ty: TypeIndex) -> TypeIndex {
        while let Shape::Array { element, .. } = self[ty].shape {
            ty = element;
        }
        ty
    }

    /// The lengths of a type's array dimensions, from the outermost.
    pub(crate) fn dimensions(&self, mut ty: TypeIndex) -> impl Iterator<Item = Length> + Clone {
        std::iter::from_fn(move || {
            let Shape::Array { element, length, .. } = self[ty].shape else { return None };
            ty = element;
            Some(length)
        })
    }

    /// The scalar type of a scalar or vector, and its number of components.
    pub(crate) fn components(&self, ty: TypeIndex) -> Option<(ScalarType, u32)> {
        let (scalar, count) = match self[ty].shape {
            Shape::Vector { element, length } => (element, length),
            _ => (ty, 1),
        };
        match self[scalar].shape {
            Shape::Scalar(scalar) => Some((scalar, count)),
            _ => None,
        }
    }

    /// The number of parts of a composite.
    pub(crate) fn part_count(&self, ty: TypeIndex) -> Option<u64> {
        match self[ty].shape {
            Shape::Vector { length: count, .. } | Shape::Matrix { columns: count, .. } => {
                Some(count.into())
            }
            Shape::Array { length, .. } => length.fixed(),
            Shape::Struct(members) => Some(members.range().len() as u64),
            _ => None,
        }
    }

    /// The type of a composite's part.
    pub(crate) fn part(&self, ty: TypeIndex, position: u32) -> Option<TypeIndex> {
        match self[ty].shape {
            Shape::Vector { element, .. }
            | Shape::Array { element, .. }
            | Shape::Matrix { column: element, .. } => Some(element),
            _ => self.members_of(ty).get(position as usize).map(|member| member.ty),
        }
    }

    /// The declared size of a type inside a member that has this matrix layout.
    pub(crate) fn size_in(
        &self,
        ty: TypeIndex,
        stride: Option<u32>,
        row_major: bool,
    ) -> Option<u64> {
        let Shape::Matrix { column, columns } = self[ty].shape else { return self[ty].size };
        let vectors = if row_major { self.components(column)?.1 } else { columns };
        Some(u64::from(stride?) * u64::from(vectors))
    }

    pub(crate) fn member_size(&self, member: &MemberRow) -> Option<u64> {
        self.size_in(member.ty, member.matrix_stride, member.row_major)
    }
}

#[cold]
fn too_large(instruction: Instruction<'_>) -> Error {
    instruction.error(ErrorKind::Overflow, "the size of this type overflows 64 bits")
}
