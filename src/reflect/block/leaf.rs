//! A field flattened to what decides its bytes, and the one test for whether two are the same value.
//!
//! Linking, shared sets, reloads, look-ups, payloads and host types all compare leaves. They differ
//! only in how they pair members up, and in which [`Differences`] they mind.

use super::{Block, Field, FieldKind};
use crate::reflect::compilers::MatrixIndexing;
use crate::types::{Length, ScalarType};

/// One index into an array, a matrix or a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Axis {
    pub(crate) length: Length,
    /// `None` without an explicit layout, and where the device decides.
    pub(crate) stride: Option<u32>,
}

/// What is left of a field when no index can be taken.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Element {
    Scalar(ScalarType),
    /// With the bytes from `pointer[0]` to `pointer[1]`, if the shader has them.
    Address(Option<u32>),
    Struct,
    Opaque,
}

/// Arrays stay axes, and a struct is not entered, so a leaf is small however large its field is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Leaf {
    pub(crate) offset: Option<u64>,
    /// Those of its arrays, and then those of its matrix or vector, in the source's order.
    pub(crate) axes: Vec<Axis>,
    /// How many of the axes are arrays.
    pub(crate) arrays: usize,
    pub(crate) element: Element,
    /// For a matrix whose language is known.
    pub(crate) indexing: Option<MatrixIndexing>,
}

bitflags::bitflags! {
    /// The ways in which two leaves differ.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Differences: u16 {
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
        /// The rows behind two addresses lie at other distances.
        const POINTER_STRIDE = 1 << 9;
    }
}

impl Differences {
    /// Values that a path must tell apart. A stage may declare a shorter array or vector.
    pub(crate) const FOR_LOOK_UP: Self =
        Self::KIND.union(Self::RANK).union(Self::SCALAR).union(Self::ADDRESS).union(Self::PLACE);

    /// The types that stages and programs must agree on. As in the validation layer, a sign makes
    /// no difference.
    pub(crate) const FOR_LINKING: Self =
        Self::KIND.union(Self::RANK).union(Self::SCALAR).union(Self::SHAPE);

    /// What keeps an old value from being copied to a new field, number by number.
    pub(crate) const FOR_CARRYING: Self =
        Self::KIND.union(Self::RANK).union(Self::SCALAR).union(Self::SIGN);

    /// Where a value lies.
    pub(crate) const PLACE: Self = Self::OFFSET.union(Self::STRIDE);

    /// What a value is.
    pub(crate) const TYPE: Self =
        Self::FOR_CARRYING.union(Self::ADDRESS).union(Self::SHAPE).union(Self::LENGTH);
}

impl Leaf {
    pub(crate) fn of(whole: Field<'_>) -> Self {
        let mut axes = Vec::new();
        let mut arrays = 0;
        let mut indexing = None;
        let mut element = Element::Opaque;
        for level in whole.levels() {
            axes.extend(level.axis());
            match level.kind() {
                FieldKind::Array { .. } => arrays += 1,
                FieldKind::Matrix { .. } => indexing = MatrixIndexing::of(level.module),
                FieldKind::Scalar(scalar) => element = Element::Scalar(scalar),
                FieldKind::Address => {
                    element = Element::Address(level.pointee().and_then(Block::stride))
                }
                FieldKind::Struct => element = Element::Struct,
                FieldKind::Vector { .. } | FieldKind::Opaque => {}
            }
        }
        Self { offset: whole.offset(), axes, arrays, element, indexing }
    }

    /// The leaf of a field, through each struct that holds nothing but one value at its start. Such
    /// a wrapper changes no byte. Also gives the field that is left, without its arrays.
    pub(crate) fn through_wrappers(whole: Field<'_>) -> (Self, Field<'_>) {
        let mut leaf = Self::of(whole);
        let mut inner = whole.without_arrays();
        while let Some(only) = inner.wrapped_field() {
            leaf = leaf.holding(Self::of(only));
            inner = only.without_arrays();
        }
        (leaf, inner)
    }

    /// This leaf with another in the place of its element.
    pub(crate) fn holding(self, inner: Self) -> Self {
        let arrays = self.axes.len() + inner.arrays;
        Self { offset: self.offset, axes: [self.axes, inner.axes].concat(), arrays, ..inner }
    }

    pub(crate) fn is_matrix(&self) -> bool {
        self.axes.len() == self.arrays + 2
    }

    /// Its axes, in the order in which they correspond to those of `other`.
    ///
    /// A language of rows and one of columns give a matrix's two indices in opposite orders. But
    /// engines write both `mul(M, v)` and `mul(v, M)`, so the way it is stored shows which is meant.
    pub(crate) fn axes_like(&self, other: &Self) -> Vec<Axis> {
        let mut axes = self.axes.clone();
        let is_other_language = self.indexing.zip(other.indexing).is_some_and(|(a, b)| a != b);
        if let ([.., outer, inner], [.., other_outer, other_inner]) =
            (&mut axes[..], &other.axes[..])
        {
            let is_stored_across =
                (outer.stride < inner.stride) != (other_outer.stride < other_inner.stride);
            let fits = outer.length == other_inner.length && inner.length == other_outer.length;
            if is_other_language && is_stored_across && fits {
                std::mem::swap(outer, inner);
            }
        }
        axes
    }

    /// How the two differ, but for what is within their structs or behind their addresses.
    pub(crate) fn differences(&self, other: &Self) -> Differences {
        let mut found = self.element.differences(other.element);
        found.set(Differences::OFFSET, self.offset != other.offset);
        found.set(Differences::RANK, self.axes.len() != other.axes.len());
        found.set(Differences::SHAPE, self.arrays != other.arrays);
        for (depth, (own, others)) in self.axes_like(other).iter().zip(&other.axes).enumerate() {
            if own.length != others.length {
                let are_arrays = depth < self.arrays && depth < other.arrays;
                found |= if are_arrays { Differences::LENGTH } else { Differences::SHAPE };
            }
            if !own.has_stride_of(*others) {
                found |= Differences::STRIDE;
            }
        }
        found
    }
}

impl Axis {
    /// Its length, which for a runtime array is more than any buffer holds.
    pub(crate) fn count(self) -> u64 {
        self.length.fixed().unwrap_or(1 << 48)
    }

    /// The stride and the count of the elements from `first` on, as a region takes them.
    pub(super) fn repeat_from(self, first: u32) -> (Option<u32>, u64) {
        let count = self.length.fixed().map(|length| length.saturating_sub(first.into()));
        (self.stride, count.unwrap_or(u64::MAX))
    }

    /// A stride says nothing about an array of one element.
    fn has_stride_of(self, other: Self) -> bool {
        const ONE: Length = Length::Fixed(1);
        self.stride == other.stride || self.length == ONE || other.length == ONE
    }
}

impl Element {
    /// The type of its number. An address counts as a `u64`.
    pub(crate) fn scalar(self) -> Option<ScalarType> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            Self::Address(_) => Some(ScalarType::U64),
            Self::Struct | Self::Opaque => None,
        }
    }

    fn differences(self, other: Self) -> Differences {
        let mut found = Differences::empty();
        match (self, other) {
            (Self::Address(Some(own)), Self::Address(Some(others))) => {
                found.set(Differences::POINTER_STRIDE, own != others);
            }
            (Self::Address(_), Self::Scalar(_)) | (Self::Scalar(_), Self::Address(_)) => {
                found |= Differences::ADDRESS;
            }
            _ => {}
        }
        match self.scalar().zip(other.scalar()) {
            Some((own, others)) if own == others => {}
            Some((own, others)) => {
                let are_integers = own.is_integer() && others.is_integer();
                let is_only_sign = are_integers && own.bits() == others.bits();
                found |= if is_only_sign { Differences::SIGN } else { Differences::SCALAR };
            }
            None => found.set(Differences::KIND, self != other),
        }
        found
    }
}
