//! A struct's fields as the source declares them: in order, by name, and as a path spells them.
//!
//! Each is one member, but for a matrix that naga has split into a member for each column.
//!
//! - How is a value stored? A compiler puts a struct around an array or a matrix to give it a
//!   layout. [`Field::unwrapped`] takes that off, so that nobody else sees it.
//! - Did the author put it all in one struct? Then each of [`Field::sole_structs`] stands for the
//!   same values, and a caller picks the level that suits it.

use super::path::Segment;
use super::position::{Position, Storage};
use super::{Field, FieldKind};
use crate::reflect::compilers::{naga, slang};
use crate::reflect::{Member, Type};
use crate::sort::Sort;

impl<'m> Field<'m> {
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
        let members = members_named(self.ty(), name).chain(slang::member_of_tuple(self.ty(), name));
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
        for field in self.source_fields() {
            fields.push((field.name().and_then(as_segment).unwrap_or(Segment::Number(0)), field));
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
            names.extend(field.name().and_then(as_segment).map(|name| (name, at)));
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
