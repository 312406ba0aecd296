//! A struct's fields as the source declares them: in order, by name and by offset.
//!
//! Each is one member, but for a matrix that naga has split into a member for each column.

use std::ops::Range;

use super::Field;
use super::position::Storage;
use crate::reflect::compilers::naga;
use crate::reflect::{Member, Type};

impl<'m> Field<'m> {
    /// A struct's fields, where [`Field::fields`] has naga's split matrices apart.
    pub(crate) fn source_fields(self) -> impl Iterator<Item = Self> + Clone + use<'m> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let field = self.field_at(next)?;
            next += field.member_count();
            Some(field)
        })
    }

    /// For each of a struct's fields, the index of its first member and its name.
    pub(crate) fn member_names(self) -> impl Iterator<Item = (u32, Option<&'m str>)> + use<'m> {
        let mut next = 0;
        std::iter::from_fn(move || {
            if self.at.storage != Storage::Declared {
                return None;
            }
            let member = self.ty().member(next)?;
            let matrix = self.matrix_from(member);
            next += matrix.map_or(1, Self::member_count);
            Some((member.index(), matrix.map_or_else(|| member.name(), Self::name)))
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
    pub(super) fn member_count(self) -> u32 {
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
        let declared = members_named(self.ty(), name).map(move |it| self.enter(it).unwrapped());
        let split = naga::first_column(self.ty(), name).and_then(|it| self.matrix_from(it));
        declared.chain(split)
    }

    /// The one field of a struct that has a name.
    pub(crate) fn named(self, name: &str) -> Option<Self> {
        let mut namesakes = self.namesakes(name);
        let first = namesakes.next()?;
        if namesakes.next().is_none() { Some(first) } else { None }
    }

    /// The fields of a struct that may have some of these bytes of the block, by their offsets.
    pub(crate) fn fields_in(self, bytes: Range<u64>) -> impl Iterator<Item = Self> + use<'m> {
        let base = self.offset().unwrap_or(0);
        let first = self.field_from(bytes.start.saturating_sub(base));
        let first = first.or_else(|| self.source_fields().min_by_key(|it| it.offset()));
        let all = std::iter::successors(first, move |field| {
            let last = self.ty().member(field.member()?.index() + field.member_count() - 1)?;
            let next = self.field_from(last.row().next_offset?.into())?;
            (next.offset() > field.offset()).then_some(next)
        });
        all.take_while(move |field| field.offset().is_some_and(|offset| offset < bytes.end))
    }

    /// The field of a struct that starts last, but no later than `offset` bytes into it.
    fn field_from(self, offset: u64) -> Option<Self> {
        let index = member_from(self.ty(), offset)?;
        // A split matrix has up to four columns, so it may start three members earlier.
        for first in index.saturating_sub(3)..index {
            let field = self.field_at(first)?;
            if index < first + field.member_count() {
                return Some(field);
            }
        }
        self.field_at(index)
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

fn members_named<'m, 'n>(
    ty: Type<'m>,
    name: &'n str,
) -> impl Iterator<Item = Member<'m>> + use<'m, 'n> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let member = ty.member_named_from(from, name)?;
        from = member.index() + 1;
        Some(member)
    })
}

/// The index of the member that starts last, but no later than `offset`.
fn member_from(ty: Type<'_>, offset: u64) -> Option<u32> {
    let members = ty.table().members_of(ty.index);
    let starts_in_time = |start: Option<u32>| start.is_some_and(|start| u64::from(start) <= offset);
    let is_last_in_time =
        |at: usize| starts_in_time(members[at].offset) && !starts_in_time(members[at].next_offset);
    // Members are nearly always declared in the order of their offsets, so try a binary search first.
    let likely = members.partition_point(|member| starts_in_time(member.offset)).checked_sub(1);
    let mut candidates = likely.into_iter().chain(0..members.len());
    candidates.find(|&at| is_last_in_time(at)).map(|at| at as u32)
}
