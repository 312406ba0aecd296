//! Which member of one struct is which of another.

use super::Field;
use super::differs::{Differs, differs};

/// Two declarations of one struct.
///
/// Members correspond by name. A member without a name of its own, as in a stripped module, has a
/// partner only if the two structs are laid out alike: otherwise any pairing would be a guess.
#[derive(Clone, Copy)]
pub(crate) struct Paired<'m> {
    one: Field<'m>,
    other: Field<'m>,
    /// Whether both have the same names, in the same order and at the same offsets.
    is_alike: bool,
}

impl<'m> Paired<'m> {
    pub(crate) fn new(one: Field<'m>, other: Field<'m>) -> Self {
        let has_same_count = one.ty().members().len() == other.ty().members().len();
        let mut side_by_side = one.source_fields().zip(other.source_fields());
        let is_alike = has_same_count && side_by_side.all(|(a, b)| is_alike(a, b));
        Self { one, other, is_alike }
    }

    /// The other struct's field for a field of the first.
    pub(crate) fn partner(self, field: Field<'_>) -> Option<Field<'m>> {
        if self.is_alike {
            return self.other.field_at(field.member()?.index());
        }
        let name = field.name()?;
        self.one.named(name).and(self.other.named(name))
    }

    /// The fields of the other struct that are nobody's partner.
    pub(crate) fn left_over(self) -> impl Iterator<Item = Field<'m>> {
        let reversed = Self { one: self.other, other: self.one, ..self };
        let candidates = if self.is_alike { None } else { Some(self.other.source_fields()) };
        candidates.into_iter().flatten().filter(move |&field| reversed.partner(field).is_none())
    }
}

fn is_alike(one: Field<'_>, other: Field<'_>) -> bool {
    let offset_in_struct = |field: Field<'_>| field.member()?.offset();
    let name = one.name();
    if name != other.name()
        || offset_in_struct(one) != offset_in_struct(other)
        || one.member_count() != other.member_count()
    {
        return false;
    }
    // Without a name, only its type shows that it is still the same member. Specialization may have
    // given an array another length, and the offset in the block depends on what holds the struct.
    name.is_some() || (differs(one, other) - Differs::LENGTH - Differs::OFFSET).is_empty()
}
