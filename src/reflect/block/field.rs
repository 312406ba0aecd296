//! [`Field`], and what it is in the source.

use std::fmt;
use std::ops::Range;

use super::lattice::Lattice;
use super::position::{MatrixForms, Position, Storage, size_of_scalar};
use super::{Block, HostShape, HostType, OwnedValue, Value, host, path};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::module::Module;
use crate::reflect::compilers::{self, naga};
use crate::reflect::{Member, Type, view_traits};
use crate::types::{Length, ScalarType, Shape, TypeIndex};

/// A part of a [`Block`], at any depth, with its place in that block.
///
/// A field is what the source declares. The structs that Slang and naga put around arrays and
/// matrices are skipped, and indices are the source's in any storage order.
///
/// ```
/// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// # let module = spirv_lens::Module::from_bytes(&bytes)?;
/// let color = module.binding("lighting")?.block()?.field("lights[2].color")?;
/// let mut buffer = [0; 144];
/// color.write(&mut buffer, [1.0_f32, 0.5, 0.0])?;
/// assert_eq!(buffer[100..104], 0.5_f32.to_le_bytes());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias = "SpvReflectBlockVariable")]
pub struct Field<'m> {
    pub(crate) module: &'m Module<'m>,
    pub(crate) at: Position,
}

view_traits!(
    Field,
    identity: |field| (field.ty(), field.at.member, field.at.offset, field.at.storage, field.at.is_behind_pointer),
    debug: name ty offset size
);

impl<'m> Field<'m> {
    /// What the source calls the member. `None` for an element of an array, for the array that is all
    /// of a structured buffer, and in a module without names.
    pub fn name(self) -> Option<&'m str> {
        let member = self.member()?;
        if self.member_count() > 1 {
            return naga::matrix_name(member.name()?);
        }
        compilers::source_name(member)
    }

    /// The struct member that it is, which has the offset within that struct.
    pub fn member(self) -> Option<Member<'m>> {
        let (parent, index) = self.at.member?;
        self.module.type_at(parent).member(index)
    }

    /// What the field is in the source.
    pub fn kind(self) -> FieldKind {
        self.source_kind()
    }

    /// The SPIR-V type that stores it. A compiler may store a matrix as something else, such as an
    /// array of vectors, so prefer [`kind`](Self::kind).
    pub fn ty(self) -> Type<'m> {
        self.module.type_at(self.at.ty)
    }

    /// Bytes from the start of the block; `None` if the device decides.
    #[doc(alias = "absolute_offset")]
    pub fn offset(self) -> Option<u64> {
        self.at.offset
    }

    /// The declared size in bytes; 0 for a runtime array. A vector of a row-major matrix is
    /// scattered, and its size runs from its first component to the end of its last.
    pub fn size(self) -> Option<u64> {
        let Position { ty, matrix_stride, row_major, storage, .. } = self.at;
        match (storage, self.kind()) {
            (Storage::Scattered { step, .. }, FieldKind::Vector { scalar, length }) => {
                let to_last = u64::from(length.checked_sub(1)?) * u64::from(step?);
                Some(to_last + u64::from(size_of_scalar(scalar)))
            }
            (Storage::Members { count, .. }, _) => {
                Some(u64::from(count) * u64::from(matrix_stride?))
            }
            _ => self.module.type_table().size_in(ty, matrix_stride, row_major),
        }
    }

    /// The size with the padding after it: up to the next field, or to the end of what holds it.
    pub fn padded_size(self) -> Option<u64> {
        let size = self.size()?;
        Some(self.at.room.map_or(size, |room| room.max(size)))
    }

    /// The field's bytes within the block, to index a mapped buffer with. No other field has any of them.
    ///
    /// # Errors
    ///
    /// - For a vector of a row-major matrix, whose components lie apart. [`write`](Self::write) takes those too.
    /// - If it runs into a later member: offsets stay as they are when specialization makes an array longer.
    /// - If the device decides the offset or size, or they do not fit in `usize`.
    pub fn bytes(self) -> Result<Range<usize>> {
        let error = |kind, cause: &str| Error::new(kind, format!("{} {cause}", self.describe()));
        if self.is_scattered() {
            let cause = "is scattered over a row-major matrix: use `write`, or take one component or the whole matrix";
            return Err(error(ErrorKind::InvalidArgument, cause));
        }
        let (offset, size) = self.offset().zip(self.size()).ok_or_else(|| self.unplaced())?;
        let mut end = offset.saturating_add(size);
        let barrier = self.at.barrier.unwrap_or(u64::MAX);
        if size > 0 && end > barrier {
            // HLSL packs a member into the padding at the end of an array or a matrix.
            end = self.data_end().unwrap_or(u64::MAX);
            if end > barrier {
                return Err(self.overlapping());
            }
        }
        let has_overflowed = end == u64::MAX;
        match (usize::try_from(offset), usize::try_from(end)) {
            (Ok(start), Ok(end)) if !has_overflowed => Ok(start..end),
            _ => Err(error(ErrorKind::Overflow, "lies beyond the address space")),
        }
    }

    /// The length of an array, or of a matrix that is stored as one.
    pub fn length(self) -> Option<Length> {
        self.array_axis().map(|(length, _)| length)
    }

    /// The bytes from one [element](Self::element) to the next, wherever there is a [length](Self::length).
    pub fn array_stride(self) -> Option<u32> {
        self.array_axis()?.1
    }

    fn array_axis(self) -> Option<(Length, Option<u32>)> {
        if matches!(self.ty().row().shape, Shape::Array { .. }) { self.axis() } else { None }
    }

    /// For a matrix or an array of them, the bytes from one stored vector to the next.
    pub fn matrix_stride(self) -> Option<u32> {
        self.at.matrix_stride
    }

    /// Whether `m[i][j]` and `m[i + 1][j]` are neighbours in memory, which SPIR-V calls row-major.
    /// HLSL and Slang call that `column_major`.
    pub fn is_row_major(self) -> bool {
        self.at.row_major
    }

    /// A struct's fields as the source declares them, in its order; nothing for another type.
    pub fn fields(self) -> impl ExactSizeIterator<Item = Self> + Clone + use<'m> {
        Vec::from_iter(self.source_fields()).into_iter()
    }

    /// What the source reads as `field[index]`, if it exists: an element of an array, a vector of a
    /// matrix or a component of a vector.
    pub fn element(self, index: u64) -> Option<Self> {
        self.index(index).map(Self::unwrapped)
    }

    /// The field at a path that starts here, such as `color`, `[2].color` or `matrix[1][0]`.
    ///
    /// # Errors
    ///
    /// If the path is malformed, a name is unknown or ambiguous, or an index is out of range.
    pub fn field(self, path: &str) -> Result<Self> {
        path::find(path, |segments| path::follow(self, segments))
    }

    /// For a device address, what it points to. Offsets in that block count from the address.
    #[doc(alias("buffer_reference", "dereference"))]
    pub fn pointee(self) -> Option<Block<'m>> {
        if self.ty().is_address() { self.ty().block() } else { None }
    }

    /// Writes a [`Value`] into the bytes of the whole block, and leaves all padding as it is.
    ///
    /// # Errors
    ///
    /// For a value of the wrong type or length, a buffer that is too short, a struct, and a field
    /// without a safe place (see [`bytes`](Self::bytes)). Nothing is written then.
    pub fn write(self, buffer: &mut [u8], value: impl Value) -> Result<()> {
        Lattice::of(self)
            .and_then(|it| it.write(buffer, &value))
            .map_err(|refusal| refusal.explain(self, None))
    }

    /// Reads an [`OwnedValue`] from the bytes of the whole block. From a runtime array, a `Vec`
    /// takes as many elements as the buffer holds.
    ///
    /// # Errors
    ///
    /// As [`write`](Self::write).
    pub fn read<T: OwnedValue>(self, buffer: &[u8]) -> Result<T> {
        Lattice::of(self)
            .and_then(|it| it.read(buffer))
            .map_err(|refusal| refusal.explain(self, None))
    }

    /// Checks that a `T` can be copied to this field, at every depth but not behind device
    /// addresses, as [`Block::check_type`] does. A struct in an array must have the array's stride.
    ///
    /// # Errors
    ///
    /// One error, with a [detail](Error::details) for every field that differs.
    pub fn check_type<T: HostType>(self) -> Result<()> {
        host::match_field(self, HostShape::of::<T>(), size_of::<T>() as u64)
    }

    pub(super) fn unplaced(self) -> Error {
        Error::new(
            ErrorKind::Indeterminate,
            format!("{} has no known offset and size", self.describe()),
        )
    }

    pub(super) fn overlapping(self) -> Error {
        let cause = "lies on top of a later member: declare an array with a specialized length last in its block";
        Error::new(ErrorKind::Conflict, format!("{} {cause}", self.describe()))
    }
}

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
    fn source_kind(self) -> FieldKind {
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
