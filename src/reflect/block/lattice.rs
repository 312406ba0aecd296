//! Where each scalar of a field lies, and copying values to and from there.

use super::position::size_of_scalar;
use super::value::sealed::{Filled, Primitive, Scalars};
use super::{Field, FieldKind};
use crate::error::{Detail, Error, ErrorKind};
use crate::limits::VALUE_AXES;
use crate::types::{Length, ScalarType};

/// The scalar at the indices `i` lies at `start + Σ i[axis] × strides[axis]`. No two share a byte.
#[derive(Clone, Copy)]
pub(crate) struct Lattice {
    scalar: ScalarType,
    rank: usize,
    lengths: [usize; VALUE_AXES],
    strides: [usize; VALUE_AXES],
    /// The first axis is a runtime array, which has the length 1 here.
    is_open: bool,
    start: usize,
    /// Where the last scalar ends.
    end: usize,
    /// Where the next member starts.
    barrier: usize,
}

/// Why nothing was copied. It takes no allocation, so a field can keep it.
#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    NotPlain,
    TooDeep,
    Unplaced,
    Overlapping,
    Mismatch { scalar: ScalarType, rank: usize, lengths: [usize; VALUE_AXES] },
    Short { needed: usize, given: usize },
}

impl Lattice {
    pub(crate) fn of(whole: Field<'_>) -> Result<Self, Refusal> {
        let number = |value: Option<u64>| {
            value.and_then(|it| usize::try_from(it).ok()).ok_or(Refusal::Unplaced)
        };
        let (mut field, mut rank, mut arrays) = (whole, 0, 0);
        let (mut lengths, mut strides) = ([0; VALUE_AXES], [0; VALUE_AXES]);
        let is_open = whole.length() == Some(Length::Runtime);
        while let Some((length, stride)) = field.axis() {
            *lengths.get_mut(rank).ok_or(Refusal::TooDeep)? =
                if is_open && rank == 0 { 1 } else { number(length.fixed())? };
            strides[rank] = number(stride.map(u64::from))?;
            arrays += usize::from(matches!(field.kind(), FieldKind::Array { .. }));
            (field, rank) = (field.element(0).ok_or(Refusal::NotPlain)?, rank + 1);
        }
        let scalar = match field.kind() {
            FieldKind::Scalar(scalar) => scalar,
            FieldKind::Address => ScalarType::U64,
            _ => return Err(Refusal::NotPlain),
        };
        // From the inside out, each step must clear all that it repeats.
        let mut order: [usize; VALUE_AXES] = std::array::from_fn(|axis| axis);
        if rank == arrays + 2 && strides[arrays] < strides[arrays + 1] {
            order.swap(arrays, arrays + 1);
        }
        let mut span = size_of_scalar(scalar) as usize;
        for &axis in order[..rank].iter().rev() {
            if strides[axis] < span && (lengths[axis] > 1 || is_open && axis == 0) {
                return Err(Refusal::Overlapping);
            }
            span = (lengths[axis] - 1)
                .checked_mul(strides[axis])
                .and_then(|steps| steps.checked_add(span))
                .ok_or(Refusal::Unplaced)?;
        }
        let start = number(field.offset())?;
        let end = start.checked_add(span).ok_or(Refusal::Unplaced)?;
        let barrier = number(whole.at.barrier).unwrap_or(usize::MAX);
        if end > barrier {
            return Err(Refusal::Overlapping);
        }
        Ok(Self { scalar, rank, lengths, strides, is_open, start, end, barrier })
    }

    /// Whether a value of this type goes into the field's scalars.
    #[inline(always)]
    fn takes(&self, given: ScalarType) -> bool {
        use ScalarType::{Bool, F16, F32, I32, U32};
        given == self.scalar || matches!((given, self.scalar), (Bool, I32 | U32) | (F32, F16))
    }

    /// The bytes that a value takes in a buffer of `available` bytes, if it suits the field.
    #[inline(always)]
    fn place<V: Scalars + ?Sized>(
        &self,
        value: &V,
        available: usize,
    ) -> Result<std::ops::Range<usize>, Refusal> {
        let has_length = |axis: usize| self.lengths.get(axis) == Some(&value.length(axis));
        if !(self.takes(V::Scalar::TYPE) && V::RANK == self.rank && (1..V::RANK).all(has_length)) {
            return Err(Refusal::mismatch(value));
        }
        let end = match value.length(0) {
            _ if V::RANK == 0 || has_length(0) => self.end,
            _ if !self.is_open => return Err(Refusal::mismatch(value)),
            0 => return Ok(0..0),
            length => match (length - 1).saturating_mul(self.strides[0]).saturating_add(self.end) {
                end if end > self.barrier => return Err(Refusal::Overlapping),
                end => end,
            },
        };
        if end > available {
            return Err(Refusal::Short { needed: end, given: available });
        }
        Ok(self.start..end)
    }

    #[inline(always)]
    pub(crate) fn write<V: Scalars>(&self, buffer: &mut [u8], value: &V) -> Result<(), Refusal> {
        let range = self.place(value, buffer.len())?;
        let bytes = buffer.get_mut(range).unwrap_or_default();
        let (size, is_half) =
            (size_of_scalar(V::Scalar::TYPE) as usize, self.scalar == ScalarType::F16);
        // With strides that are constants, the common cases compile to a few plain moves.
        match self.strides[..V::RANK.min(VALUE_AXES)] {
            _ if V::Scalar::TYPE == ScalarType::F32 && is_half => {
                scatter(value, bytes, &self.strides, true)
            }
            [inner] if inner == size => scatter_tightly(value, bytes, [size]),
            [16, inner] if inner == size => scatter_tightly(value, bytes, [16, size]),
            [outer, 16] if outer == size => scatter_tightly(value, bytes, [size, 16]),
            _ => scatter(value, bytes, &self.strides, false),
        }
        Ok(())
    }

    pub(crate) fn read<V: Filled>(&self, buffer: &[u8]) -> Result<V, Refusal> {
        let further = buffer.len().min(self.barrier).checked_sub(self.end);
        let mut value = V::zeroed(match further {
            Some(bytes) if self.is_open => 1 + bytes / self.strides[0],
            Some(_) => self.lengths[0],
            None if self.is_open => 0,
            None => return Err(Refusal::Short { needed: self.end, given: buffer.len() }),
        });
        let bytes = buffer.get(self.place(&value, buffer.len())?).unwrap_or_default();
        value.visit_mut(0, &self.strides, &mut |at, scalar| {
            scalar.take(bytes.get(at..).unwrap_or_default(), self.scalar == ScalarType::F16);
        });
        Ok(value)
    }

    /// Whether it is of the same kind as `old`, and has a fixed length that `old` does not reach.
    pub(crate) fn outgrows(&self, old: &Self) -> bool {
        (self.scalar, self.rank) == (old.scalar, old.rank)
            && (0..self.rank).any(|axis| self.lengths[axis] > old.lengths[axis])
    }

    /// Copies each scalar that `from` has too, by its indices. False if the two are of different kinds.
    pub(crate) fn copy_from(&self, buffer: &mut [u8], from: &Self, source: &[u8]) -> bool {
        let (size, rank) = (size_of_scalar(self.scalar) as usize, self.rank);
        if (self.scalar, rank) != (from.scalar, from.rank) {
            return false;
        }
        let held = |it: &Self, bytes: usize, axis: usize| match bytes
            .min(it.barrier)
            .checked_sub(it.end)
        {
            Some(further) if it.is_open && axis == 0 => 1 + further / it.strides[0],
            Some(_) => it.lengths[axis],
            None => 0,
        };
        let lengths: [usize; VALUE_AXES] = std::array::from_fn(|axis| {
            held(self, buffer.len(), axis).min(held(from, source.len(), axis))
        });
        for scalar in 0..lengths[..rank].iter().product() {
            let (mut rest, mut to, mut at) = (scalar, self.start, from.start);
            for (axis, length) in lengths.iter().enumerate().take(rank) {
                (to, at) = (
                    to + rest % length * self.strides[axis],
                    at + rest % length * from.strides[axis],
                );
                rest /= length;
            }
            if let (Some(to), Some(value)) =
                (buffer.get_mut(to..to + size), source.get(at..at + size))
            {
                to.copy_from_slice(value);
            }
        }
        true
    }

    /// The Rust type that suits it.
    fn rust_type(&self) -> String {
        let scalar = if self.scalar == ScalarType::F16 { ScalarType::F32 } else { self.scalar };
        rust_type(scalar, &self.lengths[..self.rank], self.is_open)
    }
}

#[inline(always)]
fn scatter<V: Scalars>(value: &V, bytes: &mut [u8], strides: &[usize], is_half: bool) {
    value.visit(0, strides, &mut |at, scalar| {
        scalar.put(bytes.get_mut(at..).unwrap_or_default(), is_half)
    });
}

/// Cuts the bytes to the value's length first, so that one check of the bounds serves every scalar.
#[inline(always)]
fn scatter_tightly<V: Scalars, const RANK: usize>(
    value: &V,
    bytes: &mut [u8],
    strides: [usize; RANK],
) {
    let last: usize =
        (0..RANK).map(|axis| value.length(axis).saturating_sub(1) * strides[axis]).sum();
    if let Some(bytes) = bytes.get_mut(..last + size_of_scalar(V::Scalar::TYPE) as usize) {
        scatter(value, bytes, &strides, false);
    }
}

fn rust_type(scalar: ScalarType, lengths: &[usize], is_open: bool) -> String {
    lengths.iter().enumerate().rfold(scalar.to_string(), |inner, (axis, length)| {
        if is_open && axis == 0 { format!("[{inner}]") } else { format!("[{inner}; {length}]") }
    })
}

impl Refusal {
    #[inline(always)]
    fn mismatch<V: Scalars + ?Sized>(value: &V) -> Self {
        let lengths = std::array::from_fn(|axis| value.length(axis));
        Self::Mismatch { scalar: V::Scalar::TYPE, rank: V::RANK.min(VALUE_AXES), lengths }
    }

    /// `path` stands in for the field's own name.
    #[cold]
    pub(crate) fn explain(self, field: Field<'_>, path: Option<&str>) -> Error {
        let name = field.describe_as(path.or(field.name()));
        let refuse = |detail| Error::detailed(ErrorKind::InvalidArgument, detail);
        match self {
            Self::NotPlain => {
                let message =
                    format!("{name} is not made of numbers alone: take its fields one by one");
                Error::new(ErrorKind::InvalidArgument, message)
            }
            Self::TooDeep => {
                crate::limits::exceeded(&format!("the number of indices into {name}"), VALUE_AXES)
            }
            Self::Unplaced => field.unplaced(),
            Self::Overlapping => field.overlapping(),
            Self::Mismatch { scalar, rank, lengths } => refuse(Detail::WrongValue {
                field: name,
                expected: Lattice::of(field).map(|it| it.rust_type()).unwrap_or_default(),
                given: rust_type(scalar, &lengths[..rank], false),
            }),
            Self::Short { needed, given } => refuse(Detail::ShortBuffer {
                field: name,
                needed: needed as u64,
                given: given as u64,
            }),
        }
    }
}
