//! Where a field lies, and the steps from it to its parts.

use std::ops::Range;

use super::indices::Indices;
use super::{Field, FieldKind};
use crate::reflect::compilers::{naga, slang};
use crate::reflect::{Member, Type};
use crate::types::{Length, ScalarType, Shape, TypeIndex};

/// A field without its module.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(super) ty: TypeIndex,
    /// The struct, and the member's index in it.
    pub(super) member: Option<(TypeIndex, u32)>,
    pub(super) offset: Option<u64>,
    /// The bytes from the offset to whatever comes next.
    pub(super) room: Option<u64>,
    /// The offset of the nearest member or element that follows it, or follows what holds it.
    pub(super) barrier: Option<u64>,
    pub(super) matrix_stride: Option<u32>,
    pub(super) row_major: bool,
    pub(super) storage: Storage,
    /// The access chain from the block to it, unless its `storage` says otherwise.
    chain: Indices,
    pub(crate) is_behind_pointer: bool,
}

/// How a field is stored, where its type does not say.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Storage {
    Declared,
    /// A matrix as an array of vectors, which run across the source's if it is row-major.
    VectorArray,
    /// A matrix as `count` members of `owner`, one for each vector. The chain leads to the owner.
    Members {
        owner: TypeIndex,
        first: u32,
        count: u32,
    },
    /// A vector of a row-major matrix, with `step` bytes between its components. In a
    /// [`Self::VectorArray`] it is component `across` of each element, and the chain leads to the array.
    Scattered {
        length: u32,
        step: Option<u32>,
        across: Option<u32>,
    },
}

pub(super) fn size_of_scalar(scalar: ScalarType) -> u32 {
    scalar.bits() / 8
}

impl<'m> Field<'m> {
    /// A whole value at offset 0.
    pub(crate) fn of_type(ty: Type<'m>) -> Self {
        let at = Position {
            ty: ty.index,
            member: None,
            offset: Some(0),
            room: ty.size(),
            barrier: None,
            matrix_stride: None,
            row_major: false,
            storage: Storage::Declared,
            chain: Indices::default(),
            is_behind_pointer: false,
        };
        Self { module: ty.module, at }
    }

    pub(crate) fn starting_at(self, offset: u32) -> Self {
        self.moved(Position { offset: Some(offset.into()), ..self.at })
    }

    pub(super) fn pointee_of_type(ty: Type<'m>) -> Self {
        let field = Self::of_type(ty);
        field.moved(Position { is_behind_pointer: true, ..field.at }).unwrapped()
    }

    fn moved(self, at: Position) -> Self {
        Self { at, ..self }
    }

    pub(super) fn source_kind(self) -> FieldKind {
        let types = self.module.type_table();
        let matrix = |vector, count: u64, is_transposed: bool| {
            let ((scalar, length), count) = (types.components(vector)?, count.try_into().ok()?);
            let (vectors, length) = if is_transposed { (length, count) } else { (count, length) };
            Some(FieldKind::Matrix { scalar, vectors, length })
        };
        let vector =
            |length| Some(FieldKind::Vector { scalar: types.components(self.at.ty)?.0, length });
        let kind = match (self.at.storage, types[self.at.ty].shape) {
            (Storage::Scattered { length, .. }, _) => vector(length),
            (Storage::Members { owner, first, count }, _) => {
                types.part(owner, first).and_then(|vector| matrix(vector, count.into(), false))
            }
            (Storage::VectorArray, Shape::Array { element, length: Length::Fixed(count), .. }) => {
                matrix(element, count, self.at.row_major)
            }
            (_, Shape::Scalar(scalar)) => Some(FieldKind::Scalar(scalar)),
            (_, Shape::Vector { length, .. }) => vector(length),
            (_, Shape::Matrix { column, columns }) => matrix(column, columns.into(), false),
            (_, Shape::Array { length, stride, .. }) => Some(FieldKind::Array { length, stride }),
            (_, Shape::Struct(_)) => Some(FieldKind::Struct),
            _ => self.ty().is_address().then_some(FieldKind::Address),
        };
        kind.unwrap_or(FieldKind::Opaque)
    }

    /// The number of parts that an index picks from, and the bytes from each to the next.
    pub(crate) fn axis(self) -> Option<(Length, Option<u32>)> {
        let fixed = |count: u32| Length::Fixed(count.into());
        Some(match (self.kind(), self.at.storage) {
            (FieldKind::Array { length, stride }, _) => (length, stride),
            (FieldKind::Matrix { scalar, vectors, .. }, _) if self.at.row_major => {
                (fixed(vectors), Some(size_of_scalar(scalar)))
            }
            (FieldKind::Matrix { vectors, .. }, _) => (fixed(vectors), self.at.matrix_stride),
            (FieldKind::Vector { length, .. }, Storage::Scattered { step, .. }) => {
                (fixed(length), step)
            }
            (FieldKind::Vector { scalar, length }, _) => {
                (fixed(length), Some(size_of_scalar(scalar)))
            }
            _ => return None,
        })
    }

    /// A member as SPIR-V declares it.
    pub(super) fn enter(self, member: Member<'m>) -> Self {
        let (at, row) = (self.at, member.row());
        let next =
            at.offset.zip(row.next_offset).map(|(base, next)| base.saturating_add(next.into()));
        let limit = row.next_offset.map(u64::from).or(at.room);
        self.moved(Position {
            ty: row.ty,
            member: Some((member.parent.index, member.index())),
            offset: at.offset.zip(member.offset()).and_then(|(base, own)| base.checked_add(own)),
            room: limit.zip(member.offset()).and_then(|(limit, own)| limit.checked_sub(own)),
            barrier: next.into_iter().chain(at.barrier).min(),
            matrix_stride: row.matrix_stride,
            row_major: row.row_major,
            storage: Storage::Declared,
            chain: at.chain.then(member.index().into()),
            ..at
        })
    }

    /// An element, vector or component by the source's index, with any wrapper still on it.
    pub(super) fn index(self, index: u64) -> Option<Self> {
        let (at, (length, stride)) = (self.at, self.axis()?);
        if length.fixed().is_some_and(|count| index >= count) {
            return None;
        }
        if let Storage::Members { owner, first, .. } = at.storage {
            return self.vector_member(owner, first, index as u32);
        }
        let offset = match at.offset.zip(stride) {
            Some((base, stride)) => Some(base.checked_add(index.checked_mul(stride.into())?)?),
            None => None,
        };
        let types = self.module.type_table();
        let part = Position {
            ty: types.part(at.ty, 0).unwrap_or(at.ty),
            member: None,
            offset,
            room: stride.map(u64::from),
            matrix_stride: None,
            row_major: false,
            storage: Storage::Declared,
            chain: at.chain.then(index),
            ..at
        };
        Some(self.moved(match (self.kind(), at.storage) {
            (FieldKind::Array { .. }, _) => {
                let is_last = length.fixed() == index.checked_add(1);
                let next = offset.zip(part.room).and_then(|(own, stride)| own.checked_add(stride));
                let barrier = next.filter(|_| !is_last).into_iter().chain(at.barrier).min();
                let of_matrices =
                    matches!(types[types.without_arrays(at.ty)].shape, Shape::Matrix { .. });
                let matrix_stride = at.matrix_stride.filter(|_| of_matrices);
                Position { barrier, matrix_stride, row_major: at.row_major && of_matrices, ..part }
            }
            (FieldKind::Matrix { length, .. }, storage) if at.row_major => {
                let across = (storage == Storage::VectorArray).then_some(index as u32);
                let chain = if across.is_some() { at.chain } else { part.chain };
                let storage = Storage::Scattered { length, step: at.matrix_stride, across };
                Position { room: None, storage, chain, ..part }
            }
            (FieldKind::Matrix { .. }, _) => part,
            (_, Storage::Scattered { across: Some(across), .. }) if part.ty != at.ty => {
                Position { room: None, chain: part.chain.then(across.into()), ..part }
            }
            _ => Position { room: None, ..part },
        }))
    }

    fn vector_member(self, owner: TypeIndex, first: u32, index: u32) -> Option<Self> {
        let owner = self.module.type_at(owner);
        let lead = owner.member(first)?.offset()?;
        let offset = self.at.offset.and_then(|own| own.checked_sub(lead));
        let room = self.at.room.and_then(|room| room.checked_add(lead));
        Some(self.moved(Position { offset, room, ..self.at }).enter(owner.member(first + index)?))
    }

    /// The matrix that `count` members of this struct make up, at equal distances.
    pub(super) fn join_members(self, first: u32, count: u32) -> Option<Self> {
        let owner = self.ty();
        let [one, two, last] =
            [0, 1, count - 1].map(|at| Some(self.enter(owner.member(first + at)?).at));
        let (one, last, start) = (one?, last?, one?.offset?);
        let stride = u32::try_from(two?.offset?.checked_sub(start)?).ok()?;
        let span = last
            .offset?
            .checked_sub(start)
            .filter(|&span| span == u64::from(stride) * u64::from(count - 1))?;
        Some(self.moved(Position {
            room: last.room.and_then(|room| room.checked_add(span)),
            barrier: last.barrier,
            matrix_stride: Some(stride),
            storage: Storage::Members { owner: owner.index, first, count },
            chain: self.at.chain,
            ..one
        }))
    }

    /// What the source has here, if this is a struct that a compiler put around a matrix or an array.
    pub(super) fn unwrapped(mut self) -> Self {
        while let Some((data, wrapper)) = slang::wrapped(self.ty()) {
            self = self.moved(Position { member: self.at.member, ..self.enter(data).at });
            if let (slang::Wrapper::Matrix { is_transposed }, FieldKind::Array { stride, .. }) =
                (wrapper, self.kind())
            {
                let storage = Storage::VectorArray;
                return self.moved(Position {
                    matrix_stride: stride,
                    row_major: is_transposed,
                    storage,
                    ..self.at
                });
            }
        }
        let matrix =
            naga::columns_of_struct(self.ty()).and_then(|count| self.join_members(0, count));
        matrix.map_or(self, |it| {
            self.moved(Position { ty: self.at.ty, member: self.at.member, ..it.at })
        })
    }

    /// A struct's fields as the source declares them, where [`Field::fields`] has naga's split matrices apart.
    pub(crate) fn source_fields(self) -> impl Iterator<Item = Self> + Clone + use<'m> {
        let mut next = if self.kind() == FieldKind::Struct { 0 } else { u32::MAX };
        std::iter::from_fn(move || {
            let member = self.ty().member(next)?;
            let matrix = self.matrix_from(member);
            next += matrix.map_or(1, |(_, count)| count);
            Some(matrix.map_or_else(|| self.enter(member).unwrapped(), |(matrix, _)| matrix))
        })
    }

    fn matrix_from(self, first: Member<'m>) -> Option<(Self, u32)> {
        let count = naga::columns_from(first)?;
        Some((self.join_members(first.index(), count)?, count))
    }

    /// The field of a struct that the source calls so.
    pub(crate) fn named(self, name: &str) -> Option<Self> {
        let ty = self.ty();
        let declared = ty.member_named(name).map(|member| self.enter(member).unwrapped());
        declared.or_else(|| Some(self.matrix_from(naga::first_column(ty, name)?)?.0))
    }

    /// The field of a struct that starts at the member with this index.
    pub(crate) fn field_at(self, index: u32) -> Option<Self> {
        let member = self.ty().member(index).filter(|_| self.at.storage == Storage::Declared)?;
        Some(
            self.matrix_from(member)
                .map_or_else(|| self.enter(member).unwrapped(), |(matrix, _)| matrix),
        )
    }

    /// The field of a struct that starts last, but no later than `offset` bytes into it.
    pub(crate) fn field_from(self, offset: u64) -> Option<Self> {
        let members = self.module.type_table().members_of(self.at.ty);
        let starts_by = |start: Option<u32>| start.is_some_and(|start| u64::from(start) <= offset);
        let is_it = |&at: &usize| {
            members.get(at).is_some_and(|it| starts_by(it.offset) && !starts_by(it.next_offset))
        };
        // Members are nearly always declared in the order of their offsets.
        let likely = members.partition_point(|member| starts_by(member.offset)).wrapping_sub(1);
        let index = Some(likely).filter(is_it).or_else(|| (0..members.len()).find(is_it))? as u32;
        let holds_it = |&first: &u32| {
            self.ty()
                .member(first)
                .and_then(naga::columns_from)
                .is_some_and(|count| index < first + count)
        };
        self.field_at((index.saturating_sub(3)..index).find(holds_it).unwrap_or(index))
    }

    /// One step of an access chain, as SPIR-V takes it.
    pub(crate) fn chain_step(self, index: u32) -> Option<Self> {
        match self.ty().member(index) {
            Some(member) => Some(self.enter(member)),
            None => self.index(index.into()),
        }
    }

    /// The access chain from the block to this field, if one leads to just this field.
    pub(crate) fn chain(self) -> Option<Vec<u32>> {
        let is_in_parts = matches!(
            self.at.storage,
            Storage::Members { .. } | Storage::Scattered { across: Some(_), .. }
        );
        self.at.chain.to_vec().filter(|_| !is_in_parts)
    }

    /// What `pointer[index]` is, where this is `pointer[0]`.
    pub(crate) fn shifted(self, index: u64, stride: u32) -> Option<Self> {
        let bytes = index.checked_mul(stride.into())?;
        let offset = Some(self.at.offset?.checked_add(bytes)?);
        let barrier = self.at.barrier.map(|barrier| barrier.saturating_add(bytes));
        Some(self.moved(Position {
            offset,
            room: Some(stride.into()),
            barrier,
            chain: Indices::UNKNOWN,
            ..self.at
        }))
    }

    /// The only field of a struct that has just one.
    pub(crate) fn only_field(self) -> Option<Self> {
        (self.ty().members().len() == 1).then(|| self.fields().next())?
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
        let is_open = self.last_field().length() == Some(Length::Runtime);
        let offset = self.at.offset?;
        Some(offset..if is_open { u64::MAX } else { offset.checked_add(self.size()?)? })
    }

    /// Where its last scalar ends, without the padding that the last stride adds.
    pub(super) fn data_end(mut self) -> Option<u64> {
        loop {
            self = self.last_field();
            match self.axis() {
                Some((length, _)) => self = self.element(length.fixed()?.checked_sub(1)?)?,
                None => return self.at.offset?.checked_add(self.size()?),
            }
        }
    }

    /// The name and type, for a message.
    pub(crate) fn describe(self) -> String {
        self.describe_as(self.name())
    }

    pub(super) fn describe_as(self, name: Option<&str>) -> String {
        let ty = self.type_name();
        name.map_or_else(
            || format!("this `{ty}`"),
            |name| format!("{} (`{ty}`)", crate::error::quoted(name)),
        )
    }

    /// The type as the source has it, for a message.
    pub(crate) fn type_name(mut self) -> String {
        let mut lengths = String::new();
        while let (FieldKind::Array { length, .. }, Some(element)) = (self.kind(), self.element(0))
        {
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
