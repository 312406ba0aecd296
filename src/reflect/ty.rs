//! Types, as nodes of a graph.

use std::fmt;

use spirv::{Dim, ImageFormat, StorageClass};

use super::decoration::{Decoration, Decorations, Qualifiers};
use super::view_traits;
use crate::binary::TypeId;
use crate::error::excerpt;
use crate::grammar::Enumerant;
use crate::index::Key;
use crate::module::Module;
use crate::op;
use crate::types::{Length, MemberRow, ScalarType, Shape, TypeIndex, TypeRow, Types};
use crate::vulkan::{Format, ViewType};

/// A type. Types may form cycles through device addresses, so keep track of
/// [`id`](Self::id)s when you follow pointers.
///
/// It prints in a short form that never expands a struct: `f32`, `vec3<f32>`, `Light[4]`.
#[derive(Clone, Copy)]
pub struct Type<'m> {
    pub(crate) module: &'m Module<'m>,
    pub(crate) index: TypeIndex,
}

view_traits!(Type, identity: |ty| (ty.module.address(), ty.index), debug: id to_string);

/// What a [`Type`] is, and its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeKind<'m> {
    /// The type of no value.
    Void,
    /// A boolean or a number.
    Scalar(ScalarType),
    /// A vector.
    #[non_exhaustive]
    Vector {
        /// The type of a component.
        element: Type<'m>,
        /// The number of components.
        length: u32,
    },
    /// A matrix. Its stride and order belong to the [`Member`] that has it.
    #[non_exhaustive]
    Matrix {
        /// The type of a column.
        column: Type<'m>,
        /// The number of columns.
        columns: u32,
    },
    /// An array.
    #[non_exhaustive]
    Array {
        /// The type of an element.
        element: Type<'m>,
        /// The number of elements.
        length: Length,
        /// The bytes from one element to the next; `None` outside blocks, or if the device decides.
        stride: Option<u32>,
    },
    /// A struct, with [`Type::members`].
    Struct,
    /// A pointer. With the class `PhysicalStorageBuffer` it is a device address.
    #[non_exhaustive]
    Pointer {
        /// The kind of memory that it points into.
        storage_class: Enumerant<StorageClass>,
        /// `None` for an untyped pointer.
        pointee: Option<Type<'m>>,
    },
    /// An image without a sampler.
    Image(Image<'m>),
    /// A sampler.
    Sampler,
    /// An image together with its sampler.
    SampledImage(Image<'m>),
    /// A ray-tracing acceleration structure.
    AccelerationStructure,
    /// A tensor.
    #[non_exhaustive]
    Tensor {
        /// The type of an element.
        element: Type<'m>,
        /// The number of dimensions, if it is declared.
        rank: Option<u32>,
    },
    /// Anything else, types newer than this crate included.
    Opaque,
}

/// # Types
impl Module<'_> {
    /// Every type, in the order of declaration.
    pub fn types(&self) -> impl ExactSizeIterator<Item = Type<'_>> + Clone {
        (0..self.declarations().types.rows.len() as u32).map(|row| self.type_at(TypeIndex(row)))
    }

    /// The type with this id.
    pub fn ty(&self, id: TypeId) -> Option<Type<'_>> {
        Types::find(&self.declarations().index, id).map(|index| self.type_at(index))
    }

    pub(crate) fn type_at(&self, index: TypeIndex) -> Type<'_> {
        Type { module: self, index }
    }
}

impl<'m> Type<'m> {
    pub(crate) fn table(self) -> &'m Types {
        &self.module.declarations().types
    }

    pub(crate) fn row(self) -> &'m TypeRow {
        &self.table()[self.index]
    }

    /// Its id.
    pub fn id(self) -> TypeId {
        self.row().id
    }

    /// Its debug name, as the compiler wrote it.
    pub fn name(self) -> Option<&'m str> {
        self.module.name(self.id())
    }

    /// What it is.
    pub fn kind(self) -> TypeKind<'m> {
        let ty = |index| self.module.type_at(index);
        match self.row().shape {
            Shape::Void => TypeKind::Void,
            Shape::Scalar(scalar) => TypeKind::Scalar(scalar),
            Shape::Vector { element, length } => TypeKind::Vector { element: ty(element), length },
            Shape::Matrix { column, columns } => TypeKind::Matrix { column: ty(column), columns },
            Shape::Array { element, length, stride } => {
                TypeKind::Array { element: ty(element), length, stride }
            }
            Shape::Struct(_) => TypeKind::Struct,
            Shape::Pointer { class, pointee } => {
                TypeKind::Pointer { storage_class: class, pointee: pointee.map(ty) }
            }
            Shape::Image => Image::of(self).map_or(TypeKind::Opaque, TypeKind::Image),
            Shape::Sampler => TypeKind::Sampler,
            Shape::SampledImage(image) => {
                Image::of(ty(image)).map_or(TypeKind::Opaque, TypeKind::SampledImage)
            }
            Shape::AccelerationStructure => TypeKind::AccelerationStructure,
            Shape::Tensor { element, rank } => TypeKind::Tensor { element: ty(element), rank },
            Shape::Opaque => TypeKind::Opaque,
        }
    }

    /// The declared size in bytes, not rounded up. A runtime array adds nothing to it.
    ///
    /// `None` without an explicit layout, for a matrix (ask its [`Member`]), and where the device
    /// decides.
    pub fn size(self) -> Option<u64> {
        self.row().size
    }

    /// A struct's members in the order of declaration; nothing for another type.
    pub fn members(self) -> impl ExactSizeIterator<Item = Member<'m>> + Clone + use<'m> {
        (0..self.table().members_of(self.index).len() as u32)
            .map(move |index| Member { parent: self, index })
    }

    pub(crate) fn member(self, index: u32) -> Option<Member<'m>> {
        ((index as usize) < self.members().len()).then_some(Member { parent: self, index })
    }

    /// The innermost element of an array, or the type itself.
    pub fn without_arrays(self) -> Self {
        self.module.type_at(self.table().without_arrays(self.index))
    }

    pub(crate) fn is_struct(self) -> bool {
        matches!(self.row().shape, Shape::Struct(_))
    }

    /// Writes a type that is no array or pointer.
    fn write_core(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let components = |ty: Self| ty.table().components(ty.index);
        match (self.kind(), components(self)) {
            (TypeKind::Void, _) => f.write_str("void"),
            (TypeKind::Scalar(scalar), _) => write!(f, "{scalar}"),
            (_, Some((scalar, length))) => write!(f, "vec{length}<{scalar}>"),
            (TypeKind::Matrix { column, columns }, _) => match components(column) {
                Some((scalar, rows)) => write!(f, "mat{columns}x{rows}<{scalar}>"),
                None => write!(f, "{}", self.id()),
            },
            (TypeKind::Image(image), _) => write!(f, "image{image}"),
            (TypeKind::SampledImage(image), _) => write!(f, "sampler{image}"),
            (TypeKind::Sampler, _) => f.write_str("sampler"),
            (TypeKind::AccelerationStructure, _) => f.write_str("acceleration_structure"),
            (TypeKind::Tensor { .. }, _) => f.write_str("tensor"),
            _ => f.write_str(&self.name().map_or_else(|| self.id().to_string(), excerpt)),
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let core = self.without_arrays();
        if let TypeKind::Pointer { pointee, .. } = core.kind() {
            f.write_str("*")?;
            pointee.map_or(Ok(()), |pointee| pointee.write_core(f))?;
        } else {
            core.write_core(f)?;
        }
        let mut ty = *self;
        while let TypeKind::Array { element, length, .. } = ty.kind() {
            match length {
                Length::Fixed(length) => write!(f, "[{length}]")?,
                Length::Runtime => f.write_str("[]")?,
                Length::Unknown => f.write_str("[?]")?,
            }
            ty = element;
        }
        Ok(())
    }
}

/// A member as its struct type declares it. For its place in a block, see [`Field`](crate::Field).
#[derive(Clone, Copy)]
pub struct Member<'m> {
    pub(crate) parent: Type<'m>,
    index: u32,
}

view_traits!(Member, identity: |member| (member.parent, member.index), debug: name ty offset size);

impl<'m> Member<'m> {
    pub(super) fn row(self) -> &'m MemberRow {
        &self.parent.table().members_of(self.parent.index)[self.index as usize]
    }

    pub(crate) fn decorated(self) -> Decorations<'m> {
        Decorations::new(self.parent.module, self.row().annotations)
    }

    /// Its position among the struct's members.
    pub fn index(self) -> u32 {
        self.index
    }

    /// Its debug name.
    pub fn name(self) -> Option<&'m str> {
        self.decorated().text(Key::MEMBER_NAME)
    }

    /// Its type.
    pub fn ty(self) -> Type<'m> {
        self.parent.module.type_at(self.row().ty)
    }

    /// Bytes from the start of its struct; `None` outside blocks, or if the device decides.
    pub fn offset(self) -> Option<u64> {
        self.row().offset.map(u64::from)
    }

    /// Its declared size in bytes, as [`Type::size`] but for matrices too.
    pub fn size(self) -> Option<u64> {
        self.parent.table().member_size(self.row())
    }

    /// For a matrix or an array of them, the bytes from one column (or row) to the next.
    pub fn matrix_stride(self) -> Option<u32> {
        self.row().matrix_stride
    }

    /// Whether its matrices are stored row by row, in SPIR-V's terms.
    pub fn is_row_major(self) -> bool {
        self.row().row_major
    }

    /// The qualifiers that it declares.
    pub fn qualifiers(self) -> Qualifiers {
        self.decorated().qualifiers()
    }

    /// Its decorations, in the module's order.
    pub fn decorations(self) -> impl Iterator<Item = Decoration<'m>> + Clone + use<'m> {
        self.decorated().iter()
    }
}

/// An image type. It prints as its dimensions: `2D`, `CubeArray`, `2DMS`.
#[derive(Clone, Copy)]
pub struct Image<'m> {
    ty: Type<'m>,
    declared: op::TypeImage,
}

view_traits!(Image, identity: |image| image.ty, debug: dim is_arrayed is_multisampled image_format);

impl<'m> Image<'m> {
    fn of(ty: Type<'m>) -> Option<Self> {
        Some(Self { ty, declared: ty.module.definition(ty.id())?.decode()? })
    }

    /// The image as a type.
    pub fn ty(self) -> Type<'m> {
        self.ty
    }

    /// Its dimensionality.
    pub fn dim(self) -> Enumerant<Dim> {
        self.declared.dim
    }

    /// Whether it has layers.
    pub fn is_arrayed(self) -> bool {
        self.declared.arrayed
    }

    /// Whether it has several samples for each texel.
    pub fn is_multisampled(self) -> bool {
        self.declared.multisampled
    }

    /// Whether it is declared to hold depths; `None` if the compiler leaves that open, as DXC does.
    /// [`Usage::is_depth_compared`](super::Usage::is_depth_compared) says what the code does.
    pub fn is_depth(self) -> Option<bool> {
        (self.declared.depth < 2).then_some(self.declared.depth == 1)
    }

    /// The type of a texel's components as the shader sees them.
    pub fn sampled_type(self) -> Option<ScalarType> {
        Some(self.ty.table().components(self.ty.module.ty(self.declared.sampled_type)?.index)?.0)
    }

    /// The format that the shader declares, in SPIR-V's terms.
    pub fn image_format(self) -> Enumerant<ImageFormat> {
        self.declared.format
    }

    /// The format that the view must have; `None` if the shader declares none.
    pub fn format(self) -> Option<Format> {
        Format::of_image(self.declared.format.known()?)
    }

    /// The type that the view must have; `None` for a texel buffer.
    pub fn view_type(self) -> Option<ViewType> {
        let (single, layered) = match self.dim().known()? {
            Dim::Dim1D => (ViewType::D1, ViewType::D1Array),
            Dim::Dim2D | Dim::DimRect | Dim::DimSubpassData => (ViewType::D2, ViewType::D2Array),
            Dim::Dim3D => (ViewType::D3, ViewType::D3),
            Dim::DimCube => (ViewType::Cube, ViewType::CubeArray),
            Dim::DimBuffer | Dim::DimTileImageDataEXT => return None,
        };
        Some(if self.is_arrayed() { layered } else { single })
    }
}

impl fmt::Display for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let samples = if self.is_multisampled() { "MS" } else { "" };
        write!(f, "{}{samples}{}", self.dim(), if self.is_arrayed() { "Array" } else { "" })
    }
}
