//! Types, as nodes of a graph.

use std::fmt;

use spirv::{Dim, ImageFormat, StorageClass};

use super::block::Origin;
use super::decoration::Decorations;
use super::{Block, Decoration, Qualifiers, view_traits};
use crate::binary::TypeId;
use crate::error::excerpt;
use crate::grammar::Enumerant;
use crate::module::Module;
use crate::op;
use crate::types::{
    Footprint, Length, MemberRow, Packing, ScalarType, Shape, TypeIndex, TypeRow, Types,
};
use crate::vulkan::{Format, ViewType};

/// A type. Types may form cycles through device addresses, so keep track of
/// [`id`](Self::id)s when you follow pointers.
///
/// It prints in a short form that never expands a struct: `f32`, `vec3<f32>`, `Light[4]`.
#[derive(Clone, Copy)]
#[doc(alias("SpvReflectTypeDescription", "ReflectTypeDescription"))]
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
        /// The bytes from `pointer[0]` to `pointer[1]`, if the shader has them.
        stride: Option<u32>,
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

impl<'m> Type<'m> {
    pub(crate) fn table(self) -> &'m Types {
        self.module.type_table()
    }

    pub(crate) fn row(self) -> &'m TypeRow {
        &self.table()[self.index]
    }

    /// The type's id.
    pub fn id(self) -> TypeId {
        self.row().id
    }

    /// The type's debug name, as the compiler wrote it.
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
                let decorations = self.module.decorations_of(self.id().into());
                let stride = decorations.value(spirv::Decoration::ArrayStride);
                TypeKind::Pointer { storage_class: class, pointee: pointee.map(ty), stride }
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

    /// The size under std430 with 32-bit booleans, whatever the decorations say. This is how Vulkan
    /// measures workgroup memory and task payloads.
    pub fn std430_size(self) -> Option<u64> {
        Some(self.footprint(Packing::Std430)?.size)
    }

    /// The size with scalar alignment and 32-bit booleans, whatever the decorations say. This is how
    /// Vulkan measures ray payloads and hit attributes.
    pub fn scalar_layout_size(self) -> Option<u64> {
        Some(self.footprint(Packing::Scalar)?.size)
    }

    pub(crate) fn footprint(self, packing: Packing) -> Option<Footprint> {
        self.module.footprints(packing)[self.index.0 as usize]
    }

    /// A struct's layout from offset 0, or the layout of what a device address points to.
    pub fn block(self) -> Option<Block<'m>> {
        match self.kind() {
            TypeKind::Struct => {
                let stride = self.module.stride_of_pointers_to(self.index);
                Some(Block::new(self, Origin::Type { stride }))
            }
            TypeKind::Pointer { pointee, stride, .. } if self.is_address() => {
                Some(Block::new(pointee?, Origin::Pointer { stride }))
            }
            _ => None,
        }
    }

    /// A struct's members in the order of declaration; nothing for another type.
    pub fn members(self) -> impl ExactSizeIterator<Item = Member<'m>> + Clone + use<'m> {
        let rows = self.table().members_of(self.index).iter();
        rows.enumerate().map(move |(index, row)| Member { parent: self, index: index as u32, row })
    }

    pub(crate) fn member(self, index: u32) -> Option<Member<'m>> {
        let row = self.table().members_of(self.index).get(index as usize)?;
        Some(Member { parent: self, index, row })
    }

    /// The member that lies furthest, or without offsets the last.
    pub(crate) fn last_member(self) -> Option<Member<'m>> {
        let last = self.member((self.members().len() as u32).checked_sub(1)?)?;
        if last.row().next_offset.is_none() {
            Some(last)
        } else {
            self.members().max_by_key(|it| it.offset())
        }
    }

    pub(crate) fn is_address(self) -> bool {
        self.row().is_address()
    }

    /// The members of a struct that have a name, in their order.
    pub(crate) fn members_named(self, name: &str) -> impl Iterator<Item = Member<'m>> {
        let own_rows = if let Shape::Struct(rows) = self.row().shape { rows.range() } else { 0..0 };
        let by_name = &self.module.parsed.on_request().names.members;
        let name_of = move |row| self.module.member_name(row);
        let rows = by_name.find(self.table().members.len(), own_rows.clone(), name_of, name);
        rows.filter_map(move |row| self.member((row - own_rows.start) as u32))
    }

    /// The innermost element of an array, or the type itself.
    pub fn without_arrays(self) -> Self {
        self.module.type_at(self.table().without_arrays(self.index))
    }

    /// The lengths of the array dimensions, from the outermost.
    pub(crate) fn dimensions(self) -> impl Iterator<Item = Length> + Clone + use<'m> {
        self.table().dimensions(self.index)
    }

    pub(crate) fn is_struct(self) -> bool {
        matches!(self.row().shape, Shape::Struct(_))
    }

    /// Writes a type that is neither an array nor a pointer.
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
            if let Some(pointee) = pointee {
                pointee.write_core(f)?;
            }
        } else {
            core.write_core(f)?;
        }
        self.dimensions().try_for_each(|length| f.write_str(&length.brackets()))
    }
}

/// A member as its struct type declares it. For its place in a block, see [`Field`](crate::Field).
#[derive(Clone, Copy)]
pub struct Member<'m> {
    pub(crate) parent: Type<'m>,
    index: u32,
    row: &'m MemberRow,
}

view_traits!(Member, identity: |member| (member.parent, member.index), debug: name ty offset size);

impl<'m> Member<'m> {
    pub(crate) fn row(self) -> &'m MemberRow {
        self.row
    }

    pub(crate) fn decorated(self) -> Decorations<'m> {
        Decorations::new(self.parent.module, self.row().annotations)
    }

    /// The member's position among the struct's members.
    pub fn index(self) -> u32 {
        self.index
    }

    /// The member's debug name.
    pub fn name(self) -> Option<&'m str> {
        let Shape::Struct(rows) = self.parent.row().shape else { return None };
        self.parent.module.member_name((rows.start + self.index) as usize)
    }

    /// The member's type.
    pub fn ty(self) -> Type<'m> {
        self.parent.module.type_at(self.row().ty)
    }

    /// Bytes from the start of its struct; `None` outside blocks, or if the device decides.
    pub fn offset(self) -> Option<u64> {
        self.row().offset.map(u64::from)
    }

    /// The member's declared size in bytes, as [`Type::size`] but for matrices too.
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

    /// Whether debug information says that the member is a `bool`, or a vector or array of them.
    ///
    /// Compilers store a `bool` in a block as a 32-bit integer, so without that information this is false.
    pub fn is_bool(self) -> bool {
        let booleans = self.parent.module.boolean_members();
        booleans.binary_search(&(self.parent.index.0, self.index)).is_ok()
    }

    /// The qualifiers that it declares.
    pub fn qualifiers(self) -> Qualifiers {
        self.decorated().qualifiers()
    }

    /// The member's decorations, in the module's order.
    pub fn decorations(self) -> impl Iterator<Item = Decoration<'m>> + Clone + use<'m> {
        self.decorated().iter()
    }
}

/// An image type. It prints as its dimensions: `2D`, `CubeArray`, `2DMS`.
///
/// See [`OpTypeImage`](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#OpTypeImage).
#[derive(Clone, Copy)]
#[doc(alias("OpTypeImage", "SpvReflectImageTraits"))]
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

    /// The image's dimensionality.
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
    /// [`Usage::is_depth_compared`](crate::reflect::Usage::is_depth_compared) says what the code does.
    pub fn is_depth(self) -> Option<bool> {
        (self.declared.depth < 2).then_some(self.declared.depth == 1)
    }

    /// The type of a texel's components as the shader sees them.
    pub fn sampled_type(self) -> Option<ScalarType> {
        let sampled = self.ty.module.ty(self.declared.sampled_type)?;
        let (scalar, _) = sampled.table().components(sampled.index)?;
        Some(scalar)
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
