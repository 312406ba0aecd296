//! The type of a value, with its layout.

use super::RecordId;
use crate::types::ScalarType;

/// The size of a device address.
pub(crate) const ADDRESS_BYTES: u64 = 8;

/// A type with its layout: any number of arrays around something that is no array.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Form {
    pub(crate) core: Core,
    /// The arrays around the core, from the outermost.
    pub(crate) axes: Vec<Axis>,
}

/// What is left of a type without the arrays around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Core {
    Scalar(ScalarType),
    /// With the number of its components.
    Vector(ScalarType, u64),
    Matrix(Matrix),
    Address,
    Record(RecordId),
}

/// What one index steps through: the elements of an array, or the vectors or numbers of a matrix.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Axis {
    /// Never 0.
    pub(crate) length: u64,
    /// The bytes from one element to the next.
    pub(crate) stride: u64,
}

/// The source's `m[i][j]` lies at `i * outer.stride + j * inner.stride`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Matrix {
    pub(crate) scalar: ScalarType,
    pub(crate) outer: Axis,
    pub(crate) inner: Axis,
    /// Whether neighbours in memory differ in `i`, and not in `j`.
    pub(crate) is_row_major: bool,
    /// Whether it is row-major in a language of rows, and so stores columns as a mapped type does. It
    /// is set only if the user maps matrices, since it keeps equal structs of two languages apart.
    pub(crate) is_mapped_transposed: bool,
}

/// What a runtime array holds, or a device address points to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Element {
    pub(crate) form: Form,
    /// `None` behind an address that the shader never indexes.
    pub(crate) stride: Option<u64>,
}

pub(crate) fn size_of_scalar(scalar: ScalarType) -> u64 {
    u64::from(scalar.bits() / 8)
}

impl Form {
    /// The outermost array and the form of its elements, if this is an array.
    pub(crate) fn split_array(&self) -> Option<(Axis, Self)> {
        let (&outermost, inner) = self.axes.split_first()?;
        Some((outermost, Self { core: self.core, axes: inner.to_vec() }))
    }

    /// The record that it is, if it is no array.
    pub(crate) fn as_record(&self) -> Option<RecordId> {
        match self.core {
            Core::Record(id) if self.axes.is_empty() => Some(id),
            _ => None,
        }
    }
}

impl Core {
    /// The type of its numbers, if it is a scalar, a vector or a matrix.
    pub(crate) fn scalar(self) -> Option<ScalarType> {
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Some(scalar),
            Self::Matrix(matrix) => Some(matrix.scalar),
            Self::Address | Self::Record(_) => None,
        }
    }
}

impl From<Core> for Form {
    fn from(core: Core) -> Self {
        Self { core, axes: Vec::new() }
    }
}

impl Axis {
    /// The components of a vector, which have no padding between them.
    pub(crate) fn of_vector(scalar: ScalarType, length: u64) -> Self {
        Self { length, stride: size_of_scalar(scalar) }
    }

    /// Where the last element starts.
    pub(crate) fn last_offset(self) -> u64 {
        (self.length - 1).saturating_mul(self.stride)
    }

    /// The bytes of all elements, each with its padding.
    pub(crate) fn span(self) -> u64 {
        self.length.saturating_mul(self.stride)
    }
}

impl Matrix {
    /// The axis that steps from one stored vector to the next.
    pub(crate) fn stored_axis(self) -> Axis {
        if self.is_row_major { self.inner } else { self.outer }
    }

    /// The axis that steps through the numbers of one stored vector.
    pub(crate) fn component_axis(self) -> Axis {
        if self.is_row_major { self.outer } else { self.inner }
    }

    /// Whether there is padding between the stored vectors.
    pub(crate) fn is_padded(self) -> bool {
        self.stored_axis().stride > self.component_axis().span()
    }

    /// The bytes from its start to the end of its last number.
    pub(crate) fn data_size(self) -> u64 {
        let last_number = self.outer.last_offset().saturating_add(self.inner.last_offset());
        last_number.saturating_add(size_of_scalar(self.scalar))
    }
}
