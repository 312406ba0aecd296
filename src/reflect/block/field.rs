//! [`Field`]: what it is in the source, and its members in order, by name, and as a path spells them.
//!
//! Each is one member, but for a matrix that naga has split into a member for each column.
//!
//! - How is a value stored? A compiler puts a struct around an array or a matrix to give it a
//!   layout. [`Field::unwrapped`] takes that off, so that nobody else sees it.
//! - Did the author put it all in one struct? Then each of [`Field::sole_structs`] stands for the
//!   same values, and a caller picks the level that suits it.

use std::fmt;
use std::ops::Range;

use super::{
    Axis, Block, Lattice, MatrixForms, OwnedValue, Position, Segment, Storage, TypeKey, Value,
    path, size_of_scalar,
};
use crate::error::{Error, Result, bail, error_of, quoted};
use crate::hash::FastSet;
use crate::module::Module;
use crate::reflect::compilers::{self, naga, slang};
use crate::reflect::{Member, Type, view_traits};
use crate::sort::Sort;
use crate::types::{Length, ScalarType, Shape, TypeIndex};

/// A part of a [`Block`], at any depth, with its place in that block.
///
/// A field is what the source declares. The structs that Slang and naga put around arrays and
/// matrices are skipped, and indices are the source's in any storage order.
///
/// ```
#[doc = given!(module = "forward.frag")]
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
        if self.is_scattered() {
            let advice = "use `write`, or take one component or the whole matrix";
            bail!(
                InvalidArgument,
                "{} is scattered over a row-major matrix: {advice}",
                self.describe()
            );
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
            _ => bail!(Overflow, "{} lies beyond the address space", self.describe()),
        }
    }

    /// The length of an array, or of a matrix that is stored as one.
    pub fn length(self) -> Option<Length> {
        Some(self.array_axis()?.length)
    }

    /// The bytes from one [element](Self::element) to the next, wherever there is a [length](Self::length).
    pub fn array_stride(self) -> Option<u32> {
        self.array_axis()?.stride
    }

    fn array_axis(self) -> Option<Axis> {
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
        path::follow(self, &path::parse(path)?).map_err(|miss| path::within(path, miss.explain()))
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
        let written = Lattice::of(self).and_then(|it| it.write(buffer, &value));
        written.map_err(|refusal| refusal.explain(self, None))
    }

    /// Reads an [`OwnedValue`] from the bytes of the whole block. From a runtime array, a `Vec`
    /// takes as many elements as the buffer holds.
    ///
    /// # Errors
    ///
    /// As [`write`](Self::write).
    pub fn read<T: OwnedValue>(self, buffer: &[u8]) -> Result<T> {
        let value = Lattice::of(self).and_then(|it| it.read(buffer));
        value.map_err(|refusal| refusal.explain(self, None))
    }

    pub(super) fn unplaced(self) -> Error {
        error_of!(Indeterminate, "{} has no known offset and size", self.describe())
    }

    pub(super) fn overlapping(self) -> Error {
        let cause = "lies on top of a later member: declare an array with a specialized length last in its block";
        error_of!(Conflict, "{} {cause}", self.describe())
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

impl<'m> Field<'m> {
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

    /// The type of a field that is one number. An address counts as a `u64`.
    pub(crate) fn scalar_type(self) -> Option<ScalarType> {
        match self.kind() {
            FieldKind::Scalar(scalar) => Some(scalar),
            FieldKind::Address => Some(ScalarType::U64),
            _ => None,
        }
    }

    /// Itself, its first element, and so on until no index can be taken.
    pub(crate) fn levels(self) -> impl Iterator<Item = Self> + use<'m> {
        std::iter::successors(Some(self), |outer| outer.element(0))
    }

    /// Itself and its members at any depth, each counted from its own struct. A type that is in `seen`
    /// is not entered again. With `follows_addresses`, pointees count too.
    pub(crate) fn parts(self, follows_addresses: bool, seen: &mut FastSet<TypeKey>) -> Vec<Self> {
        let mut parts = vec![self];
        let mut next = 0;
        while let Some(inner) = parts.get(next).map(|part| part.without_arrays()) {
            if seen.insert(inner.type_key()) {
                parts.extend(
                    Self::of_type(inner.ty()).source_fields().filter(|_| inner.is_struct()),
                );
                parts.extend(inner.pointee().filter(|_| follows_addresses).map(Block::root));
            }
            next += 1;
        }
        parts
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
        let of_indices = self.levels().filter_map(|level| level.axis()?.stride);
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

    /// A struct's fields, one after the other.
    pub(crate) fn source_fields(self) -> impl Iterator<Item = Self> + Clone + use<'m> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let field = self.field_at(next)?;
            next += field.member_count();
            Some(field)
        })
    }

    /// The field of a struct that starts at the member with this index.
    #[inline]
    pub(crate) fn field_at(self, index: u32) -> Option<Self> {
        if self.at.storage != Storage::Declared {
            return None;
        }
        let member = self.ty().member(index)?;
        if let Some(matrix) = self.matrix_from(member) {
            Some(matrix)
        } else if member.ty().is_struct() {
            Some(self.enter(member).unwrapped())
        } else {
            // Only a struct can be a wrapper. Not to copy the field saves 3% of a listing's time.
            Some(self.enter(member))
        }
    }

    /// The number of its struct's members that it takes.
    fn member_count(self) -> u32 {
        match self.at.storage {
            Storage::Members { owner, count, .. } if owner != self.at.ty => count,
            _ => 1,
        }
    }

    #[inline]
    fn matrix_from(self, first: Member<'m>) -> Option<Self> {
        self.join_members(first.index(), naga::columns_from(first)?)
    }

    /// The fields of a struct that have a name. Slang gives one name to several, for the uniforms
    /// of different namespaces.
    pub(crate) fn namesakes<'n>(self, name: &'n str) -> impl Iterator<Item = Self> + use<'m, 'n> {
        let members = self.ty().members_named(name).chain(slang::member_of_tuple(self.ty(), name));
        let declared = members.map(move |member| self.enter(member).unwrapped());
        let split = naga::first_column(self.ty(), name).and_then(|it| self.matrix_from(it));
        declared.chain(split)
    }

    /// The one field of a struct that has a name.
    pub(crate) fn named(self, name: &str) -> Option<Self> {
        let mut namesakes = self.namesakes(name);
        let first = namesakes.next()?;
        if namesakes.next().is_none() { Some(first) } else { None }
    }

    /// A struct's fields, each with the segment that leads back to it: its name, or else its position.
    pub(crate) fn spelled_fields(self) -> Vec<(Segment<'m>, Self)> {
        let mut fields = Vec::with_capacity(self.ty().members().len());
        // A column of a split matrix is no field, but has a name that a field may have too.
        let may_have_columns = naga::wrote(self.module);
        let is_own = |name: &&str| !may_have_columns || self.named(name).is_some();
        let name_of = |field: Self| field.name().filter(is_own).and_then(as_segment);
        for field in self.source_fields() {
            fields.push((name_of(field).unwrap_or(Segment::Number(0)), field));
        }
        // Nearly every struct is short, and has a name of its own for each member.
        let is_plain = |(at, (segment, _)): (usize, &(Segment<'m>, Self))| {
            matches!(segment, Segment::Name(_))
                && fields[..at].iter().all(|(other, _)| other != segment)
        };
        if fields.len() <= 32 && fields.iter().enumerate().all(is_plain) {
            return fields;
        }
        let mut names = Vec::new();
        for (at, (segment, field)) in fields.iter_mut().enumerate() {
            names.extend(name_of(*field).map(|name| (name, at)));
            *segment = Segment::Number(field.member().map_or(0, Member::index));
        }
        names.order();
        let has_namesakes = names.windows(2).any(|pair| pair[0].0 == pair[1].0);
        let has_positions = has_namesakes || names.len() < fields.len();
        for namesakes in names.chunk_by(|a, b| a.0 == b.0) {
            let &[(name, at)] = namesakes else { continue };
            // Once one member goes by its position, every number must mean a position.
            if !(has_positions && matches!(name, Segment::Number(_))) {
                fields[at].0 = name;
            }
        }
        fields
    }

    /// The field of a struct that a number in a path means.
    ///
    /// That is the member at this position. But Rust calls a tuple's members `0` and `1` and may store
    /// them in another order, and a position may be the start of a split matrix that has no usable name.
    pub(super) fn numbered(self, number: u32) -> Option<Self> {
        let is_name = self.namesakes(&number.to_string()).next().is_some();
        let starts_matrix = self.field_at(number).is_some_and(|it| it.member_count() > 1);
        if is_name || starts_matrix {
            let mut spelled = self.spelled_fields().into_iter();
            if let Some((_, field)) = spelled.find(|&(it, _)| it == Segment::Number(number)) {
                return Some(field);
            }
        }
        Some(self.enter(self.ty().member(number)?).unwrapped())
    }

    /// The only field of a struct, if that lies at the struct's start.
    pub(crate) fn wrapped_field(self) -> Option<Self> {
        self.only_field().filter(|only| only.member().and_then(Member::offset).unwrap_or(0) == 0)
    }

    /// The only field of a struct that has just one.
    pub(crate) fn only_field(self) -> Option<Self> {
        let count = self.ty().members().len() as u32;
        if count != 1 && naga::columns_from(self.ty().member(0)?) != Some(count) {
            return None;
        }
        self.field_at(0).filter(|only| only.member_count() == count)
    }

    pub(crate) fn is_struct(self) -> bool {
        self.at.storage == Storage::Declared && self.ty().is_struct()
    }
}

/// A member's name as a segment, if parsing its text gives it back.
fn as_segment(name: &str) -> Option<Segment<'_>> {
    let has_separator = name.bytes().any(|byte| matches!(byte, b'.' | b'[' | b']'));
    if has_separator || name.is_empty() || name.starts_with('@') {
        return None;
    }
    match Segment::of_word(name) {
        Segment::Number(number) if number.to_string() != name => None,
        segment => Some(segment),
    }
}

impl<'m> Field<'m> {
    /// What the source has here, if this is a struct that a compiler put around a matrix or an array.
    pub(crate) fn unwrapped(self) -> Self {
        let mut field = self;
        while let Some((data, wrapper)) = slang::wrapped(field.ty()) {
            // The value goes by the name of the member that the wrapper is.
            field = field.moved(Position { member: self.at.member, ..field.enter(data).at });
            if let (slang::Wrapper::Matrix { is_transposed }, FieldKind::Array { stride, .. }) =
                (wrapper, field.kind())
            {
                field.at.matrix_stride = stride;
                field.at.row_major = is_transposed;
                field.at.storage = Storage::VectorArray;
                return field;
            }
        }
        let Some(columns) = naga::columns_of_struct(field.ty()) else { return field };
        let Some(matrix) = field.join_members(0, columns) else { return field };
        field.moved(Position { ty: field.at.ty, member: field.at.member, ..matrix.at })
    }

    /// The matrix that `count` members of this struct make up, if they lie at equal distances.
    fn join_members(self, first: u32, count: u32) -> Option<Self> {
        let owner = self.ty();
        let first_column = self.enter(owner.member(first)?).at;
        let second_column = self.enter(owner.member(first + 1)?).at;
        let last_column = self.enter(owner.member(first + count - 1)?).at;

        let start = first_column.offset?;
        let stride = u32::try_from(second_column.offset?.checked_sub(start)?).ok()?;
        let span = last_column.offset?.checked_sub(start)?;
        if span != u64::from(stride) * u64::from(count - 1) {
            return None;
        }
        Some(self.moved(Position {
            room: last_column.room.and_then(|room| room.checked_add(span)),
            barrier: last_column.barrier,
            matrix_stride: Some(stride),
            storage: Storage::Members { owner: owner.index, first, count },
            ..first_column
        }))
    }

    /// This field, then the struct that is all it holds, and so on inwards.
    pub(crate) fn sole_structs(self) -> impl Iterator<Item = Self> + Clone + use<'m> {
        std::iter::successors(Some(self), |outer| outer.only_field().filter(|it| it.is_struct()))
    }

    /// The last of its [sole structs](Self::sole_structs).
    pub(crate) fn innermost_struct(self) -> Self {
        self.sole_structs().last().unwrap_or(self)
    }
}
