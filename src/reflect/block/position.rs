//! Where a field lies, the steps from it to a member or an element, and the bytes that it reaches over.
//!
//! A field is a cursor: it holds its type and its place, and each step computes the next field from
//! those alone. Nothing is expanded, so a step costs the same however large the block is.

use std::ops::Range;

use super::{Axis, Field, FieldKind, Leaf};
use crate::reflect::compilers::MatrixIndexing;
use crate::reflect::{Member, Type};
use crate::types::{Length, ScalarType, Shape, TypeIndex};
use crate::usage::{Pick, Region};

/// A module's address, and the row of a type in it.
pub(crate) type TypeKey = (usize, TypeIndex);

/// A field without its module.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(super) ty: TypeIndex,
    /// The struct, and the member's index in it.
    pub(super) member: Option<(TypeIndex, u32)>,
    pub(super) offset: Option<u64>,
    /// The bytes from the offset to whatever comes next; `None` if it has no padding of its own.
    pub(super) room: Option<u64>,
    /// The offset of the nearest member or element that follows it, or follows what holds it.
    pub(super) barrier: Option<u64>,
    pub(super) matrix_stride: Option<u32>,
    pub(super) row_major: bool,
    pub(super) storage: Storage,
    pub(crate) is_behind_pointer: bool,
    /// For a matrix or an array of them.
    pub(crate) forms: MatrixForms,
    /// For a vector or a number of a matrix, whether that matrix is row-major.
    pub(super) in_row_major: Option<bool>,
}

/// The forms that the value of a matrix may have. Stages in two kinds of language leave only one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MatrixForms {
    Both,
    /// The stages have the same columns, under different indices.
    Flat,
    /// The stages have the same indices, and different columns.
    Nested,
}

/// The rest of a sentence about a matrix.
impl MatrixForms {
    pub(crate) const ONLY_FLAT: &str = "is indexed by columns in one stage and by rows in another: give the whole matrix as one flat list, column by column";
    const ONLY_NESTED: &str = "has its columns in one stage where it has its rows in another: give it as a nested list with the source's indices, not as a flat one";
}

/// How a field is stored, where its type does not say.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Storage {
    Declared,
    /// A matrix as an array of vectors, which run across the source's if it is row-major.
    VectorArray,
    /// A matrix as `count` members of `owner`, one for each vector.
    Members {
        owner: TypeIndex,
        first: u32,
        count: u32,
    },
    /// A vector of a row-major matrix, with `step` bytes between its components.
    Scattered {
        length: u32,
        step: Option<u32>,
    },
}

pub(crate) fn size_of_scalar(scalar: ScalarType) -> u32 {
    scalar.bits() / 8
}

/// The lower of two barriers, of which either may be absent.
fn nearest(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    one.into_iter().chain(other).min()
}

impl<'m> Field<'m> {
    /// A whole value at offset 0.
    pub(crate) fn of_type(ty: Type<'m>) -> Self {
        let at = Position {
            ty: ty.index,
            member: None,
            offset: Some(0),
            room: None,
            barrier: None,
            matrix_stride: None,
            row_major: false,
            storage: Storage::Declared,
            is_behind_pointer: false,
            forms: MatrixForms::Both,
            in_row_major: None,
        };
        Self { module: ty.module, at }
    }

    pub(crate) fn starting_at(self, offset: u32) -> Self {
        self.moved(Position { offset: Some(offset.into()), ..self.at })
    }

    pub(crate) fn pointee_of_type(ty: Type<'m>) -> Self {
        let field = Self::of_type(ty);
        field.moved(Position { is_behind_pointer: true, ..field.at }).unwrapped()
    }

    /// What tells its type from any other, of any module.
    pub(crate) fn type_key(self) -> TypeKey {
        (self.module.address(), self.at.ty)
    }

    /// Another field of the same module.
    pub(super) fn moved(self, at: Position) -> Self {
        Self { at, ..self }
    }

    /// A member as SPIR-V declares it.
    #[inline]
    pub(super) fn enter(self, member: Member<'m>) -> Self {
        let row = member.row();
        let next_offset = row.next_offset.map(u64::from);
        let mut at = Position {
            ty: row.ty,
            member: Some((member.parent.index, member.index())),
            offset: None,
            room: None,
            matrix_stride: row.matrix_stride,
            row_major: row.row_major,
            storage: Storage::Declared,
            ..self.at
        };
        if let Some(own) = member.offset() {
            at.offset = self.at.offset.and_then(|base| base.checked_add(own));
            // The last member has the rest of its struct's room.
            at.room = next_offset.or(self.at.room).and_then(|end| end.checked_sub(own));
        }
        if let (Some(base), Some(next)) = (self.at.offset, next_offset) {
            at.barrier = nearest(at.barrier, Some(base.saturating_add(next)));
        }
        self.moved(at)
    }

    /// The number of parts that an index picks from, and the bytes from each to the next.
    pub(crate) fn axis(self) -> Option<Axis> {
        let (count, stride) = match (self.kind(), self.at.storage) {
            (FieldKind::Array { length, stride }, _) => return Some(Axis { length, stride }),
            (FieldKind::Matrix { scalar, vectors, .. }, _) if self.at.row_major => {
                (vectors, Some(size_of_scalar(scalar)))
            }
            (FieldKind::Matrix { vectors, .. }, _) => (vectors, self.at.matrix_stride),
            (FieldKind::Vector { length, .. }, Storage::Scattered { step, .. }) => (length, step),
            (FieldKind::Vector { scalar, length }, _) => (length, Some(size_of_scalar(scalar))),
            _ => return None,
        };
        Some(Axis { length: Length::Fixed(count.into()), stride })
    }

    /// An element, vector or component by the source's index, with any wrapper still on it.
    pub(super) fn index(self, index: u64) -> Option<Self> {
        let Axis { length, stride } = self.axis()?;
        if length.fixed().is_some_and(|count| index >= count) {
            return None;
        }
        if let Storage::Members { owner, first, .. } = self.at.storage {
            let mut vector = self.vector_member(owner, first, index as u32)?;
            vector.at.in_row_major = Some(false);
            return Some(vector);
        }
        let offset = match self.at.offset.zip(stride) {
            Some((base, stride)) => Some(base.checked_add(index.checked_mul(stride.into())?)?),
            None => None,
        };
        let mut part = Position {
            ty: self.module.type_table().part(self.at.ty, 0).unwrap_or(self.at.ty),
            member: None,
            offset,
            room: stride.map(u64::from),
            matrix_stride: None,
            row_major: false,
            storage: Storage::Declared,
            ..self.at
        };
        match self.kind() {
            FieldKind::Array { .. } => {
                // An element ends where the next one starts.
                if length.fixed() != index.checked_add(1) {
                    let next = offset.zip(part.room).and_then(|(own, room)| own.checked_add(room));
                    part.barrier = nearest(part.barrier, next);
                }
                // A matrix takes its order from its array.
                let types = self.module.type_table();
                if matches!(types[types.without_arrays(self.at.ty)].shape, Shape::Matrix { .. }) {
                    part.matrix_stride = self.at.matrix_stride;
                    part.row_major = self.at.row_major;
                }
            }
            FieldKind::Matrix { length, .. } => {
                part.in_row_major = Some(self.at.row_major);
                // A vector of a row-major matrix has one component in each of the stored vectors.
                if self.at.row_major {
                    part.storage = Storage::Scattered { length, step: self.at.matrix_stride };
                    part.room = None;
                }
            }
            _ => part.room = None,
        }
        Some(self.moved(part))
    }

    /// A vector of a matrix that is stored as members. It is entered from the struct that has them.
    fn vector_member(self, owner: TypeIndex, first: u32, index: u32) -> Option<Self> {
        let owner = self.module.type_at(owner);
        let lead = owner.member(first)?.offset()?;
        let offset = self.at.offset.and_then(|own| own.checked_sub(lead));
        let room = self.at.room.and_then(|room| room.checked_add(lead));
        let whole = self.moved(Position { offset, room, ..self.at });
        Some(whole.enter(owner.member(first + index)?))
    }

    /// For a matrix, whether the source's first index counts its columns, which a flat list goes by.
    /// The error is the rest of a sentence about the matrix.
    pub(crate) fn has_columns_first(self) -> Result<bool, &'static str> {
        if self.at.forms == MatrixForms::Nested {
            return Err(MatrixForms::ONLY_NESTED);
        }
        match MatrixIndexing::of(self.module) {
            Some(indexing) => Ok(indexing == MatrixIndexing::ColumnFirst),
            // Every language stores columns by default, and only those of rows call that `RowMajor`.
            None if self.at.row_major => Err(
                "is row-major in a module that does not say its language, so its columns are unknown: give it as a nested list with the source's indices, or compile without stripping",
            ),
            None => Ok(true),
        }
    }

    /// One step of an access chain, as SPIR-V takes it.
    pub(crate) fn chain_step(self, index: u32) -> Option<Self> {
        match self.ty().member(index) {
            Some(member) => Some(self.enter(member)),
            None => self.index(index.into()),
        }
    }

    /// What `pointer[index]` is, where this is `pointer[0]`.
    pub(crate) fn shifted(self, index: u64, stride: u32) -> Option<Self> {
        let bytes = index.checked_mul(stride.into())?;
        let offset = Some(self.at.offset?.checked_add(bytes)?);
        let barrier = self.at.barrier.map(|barrier| barrier.saturating_add(bytes));
        Some(self.moved(Position { offset, room: Some(stride.into()), barrier, ..self.at }))
    }

    /// The field that lies furthest, at any depth of structs; itself if it has none.
    pub(crate) fn last_field(mut self) -> Self {
        while let Some(last) = self.ty().last_member() {
            self = self.enter(last).unwrapped();
        }
        self
    }

    /// Whether there are other fields' bytes between its components.
    pub(crate) fn is_scattered(self) -> bool {
        matches!(self.at.storage, Storage::Scattered { length: 2.., .. })
    }

    /// From its first byte to its last, which is `u64::MAX` if it ends in a runtime array.
    pub(crate) fn extent(self) -> Option<Range<u64>> {
        let offset = self.at.offset?;
        if self.last_field().length() == Some(Length::Runtime) {
            return Some(offset..u64::MAX);
        }
        Some(offset..offset.checked_add(self.size()?)?)
    }

    /// Where its last scalar ends, without the padding that the last stride adds.
    pub(crate) fn data_end(mut self) -> Option<u64> {
        loop {
            self = self.last_field();
            match self.axis() {
                Some(axis) => self = self.element(axis.length.fixed()?.checked_sub(1)?)?,
                None => return self.at.offset?.checked_add(self.size()?),
            }
        }
    }

    /// The first byte of the next member, element or row that a specialized length makes it run into.
    pub(crate) fn overrun(self) -> Option<u64> {
        let inner = self.without_arrays();
        let first_row = inner.pointee().and_then(|it| it.root().shifted(0, it.stride()?));
        let elements =
            std::iter::successors(Some(self), |it| it.element(0).filter(|_| it.is_array()));
        for level in elements.chain(first_row).filter(|it| it.ty().row().is_specialized) {
            let next = level.offset()?.checked_add(level.at.room.unwrap_or(u64::MAX));
            if next.is_some_and(|next| level.data_end() > Some(next)) {
                return next;
            }
        }
        None
    }

    /// Its extent, without any padding at its end that HLSL has packed the next member into.
    fn own_extent(self) -> Option<Range<u64>> {
        let extent = self.extent()?;
        if extent.end <= self.at.barrier.unwrap_or(u64::MAX) {
            return Some(extent);
        }
        Some(extent.start..self.data_end().unwrap_or(extent.end))
    }

    /// The bytes of its numbers, or all of its structs, in every element of the arrays `around` it.
    /// `None` if the device decides.
    pub(crate) fn region(self, around: &[Axis]) -> Option<Region> {
        let leaf = Leaf::of(self);
        let mut axes = Vec::from_iter(around.iter().map(|axis| axis.repeat_from(0)));
        let Some(scalar) = leaf.element.scalar() else {
            return Region::new(self.own_extent()?, &axes);
        };
        axes.extend(leaf.axes.iter().map(|axis| axis.repeat_from(0)));
        let start = leaf.offset?;
        Region::new(start..start.saturating_add(size_of_scalar(scalar).into()), &axes)
    }

    /// The bytes that an access chain from here may touch.
    pub(crate) fn region_at(mut self, path: &[Pick]) -> Region {
        let mut axes = Vec::new();
        // The bytes between the components of a scattered vector are not its own.
        for pick in path.iter().map(Some).chain([None]) {
            let Some(pick) = pick.or(self.is_scattered().then_some(&Pick::ANY)) else { break };
            // A constant index out of range is undefined behaviour, and the whole array is blamed.
            let Some(part) = self.chain_step(pick.first()) else { break };
            if let Pick::From(first) = *pick {
                axes.extend(self.axis().map(|axis| axis.repeat_from(first)));
            }
            self = part;
        }
        self.own_extent().and_then(|first| Region::new(first, &axes)).unwrap_or(Region::WHOLE)
    }

    /// The elements of an array that a buffer of this many bytes has: all of a fixed length, and of
    /// a runtime array those that fit whole.
    pub(crate) fn elements_held(self, buffer_length: usize) -> Option<u64> {
        let Axis { length, stride } = self.axis()?;
        if length != Length::Runtime {
            return length.fixed();
        }
        let first_end = self.element(0)?.bytes().ok()?.end as u64;
        let end = self.at.barrier.unwrap_or(u64::MAX).min(buffer_length as u64);
        match end.checked_sub(first_end) {
            Some(further) => Some(1 + further.checked_div(stride?.into())?),
            None => Some(0),
        }
    }
}
