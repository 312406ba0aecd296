//! The one test for whether two fields are the same value, and what each of its users cares about.

use super::{Field, FieldKind};
use crate::types::{Length, ScalarType};

bitflags::bitflags! {
    /// The ways in which two fields differ.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Differs: u16 {
        /// Only one of them is made of structs, or of numbers.
        const KIND = 1;
        /// They take different numbers of indices.
        const RANK = 1 << 1;
        /// Their numbers differ in width, or only one has floats.
        const SCALAR = 1 << 2;
        /// Only one has signed integers.
        const SIGN = 1 << 3;
        /// Only one has device addresses.
        const ADDRESS = 1 << 4;
        /// Vectors or matrices have other sizes, or one has an array in their place.
        const SHAPE = 1 << 5;
        /// Arrays have other lengths.
        const LENGTH = 1 << 6;
        /// Elements lie at other distances, as they do in the two orders of a matrix.
        const STRIDE = 1 << 7;
        const OFFSET = 1 << 8;
        /// Only one struct has a member. [`differs`] never gives this, as it enters no struct.
        const MISSING = 1 << 9;
    }
}

impl Differs {
    /// Values that a path must tell apart. A stage may declare a shorter array or vector.
    pub(crate) const FOR_LOOK_UP: Self =
        Self::KIND.union(Self::RANK).union(Self::SCALAR).union(Self::ADDRESS).union(Self::PLACE);

    /// What stages and programs must agree on. As in the validation layer, a sign makes no difference.
    pub(crate) const FOR_LINKING: Self =
        Self::KIND.union(Self::RANK).union(Self::SCALAR).union(Self::SHAPE).union(Self::PLACE);

    /// What keeps an old value from being copied to a new field, number by number.
    pub(crate) const FOR_CARRYING: Self =
        Self::KIND.union(Self::RANK).union(Self::SCALAR).union(Self::SIGN);

    /// Where a value lies.
    pub(crate) const PLACE: Self = Self::OFFSET.union(Self::STRIDE);

    /// What a value is.
    pub(crate) const TYPE: Self =
        Self::FOR_CARRYING.union(Self::ADDRESS).union(Self::SHAPE).union(Self::LENGTH);
}

/// How two fields differ, down through their indices but not into a struct or behind a pointer.
pub(crate) fn differs(mut one: Field<'_>, mut other: Field<'_>) -> Differs {
    let mut found = Differs::empty();
    found.set(Differs::OFFSET, one.offset() != other.offset());
    loop {
        match (one.element(0), other.element(0)) {
            (Some(element), Some(other_element)) => {
                found |= axes_differ(one, other);
                one = element;
                other = other_element;
            }
            (Some(element), None) => {
                found |= Differs::RANK;
                one = element;
            }
            (None, Some(element)) => {
                found |= Differs::RANK;
                other = element;
            }
            (None, None) => return found | cores_differ(one.kind(), other.kind()),
        }
    }
}

fn axes_differ(one: Field<'_>, other: Field<'_>) -> Differs {
    let mut found = Differs::empty();
    let (Some((length, stride)), Some((other_length, other_stride))) = (one.axis(), other.axis())
    else {
        return found;
    };
    if one.is_array() && other.is_array() {
        found.set(Differs::LENGTH, length != other_length);
    } else {
        found.set(Differs::SHAPE, length != other_length || one.is_array() || other.is_array());
    }
    // A stride says nothing about an array of one element.
    let have_second_elements = length != Length::Fixed(1) && other_length != Length::Fixed(1);
    found.set(Differs::STRIDE, have_second_elements && stride != other_stride);
    found
}

/// For what is left when no index can be taken.
fn cores_differ(one: FieldKind, other: FieldKind) -> Differs {
    match (one, other) {
        _ if one == other => Differs::empty(),
        (FieldKind::Scalar(one), FieldKind::Scalar(other)) => scalars_differ(one, other),
        (FieldKind::Address, FieldKind::Scalar(scalar))
        | (FieldKind::Scalar(scalar), FieldKind::Address) => {
            Differs::ADDRESS | scalars_differ(scalar, ScalarType::U64)
        }
        _ => Differs::KIND,
    }
}

fn scalars_differ(one: ScalarType, other: ScalarType) -> Differs {
    if one == other {
        Differs::empty()
    } else if one.is_integer() && other.is_integer() && one.bits() == other.bits() {
        Differs::SIGN
    } else {
        Differs::SCALAR
    }
}
