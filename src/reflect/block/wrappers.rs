//! Structs that hold nothing but one value. Two questions about them are answered here alone.
//!
//! - How is a value stored? A compiler puts a struct around an array or a matrix to give it a
//!   layout. [`Field::unwrapped`] takes that off, so that nobody else sees it.
//! - Did the author put it all in one struct? Then each of [`Field::sole_structs`] stands for the
//!   same values, and a caller picks the level that suits it.

use super::position::{Position, Storage};
use super::{Field, FieldKind};
use crate::reflect::compilers::{naga, slang};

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
    pub(super) fn join_members(self, first: u32, count: u32) -> Option<Self> {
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
