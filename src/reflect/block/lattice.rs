//! Where each scalar of a field lies, and copying values to and from there.
//!
//! A field of plain numbers is a lattice: each index, whether into an array, a matrix or a vector,
//! is an axis with a length and a stride. Making one checks that no two scalars share a byte. A
//! write then only compares the value's shape with the axes, and checks the buffer's length.
//!
//! Each `inline(always)` here and in `value.rs` lets the compiler see a value's shape as constants.
//! Without them, writing a matrix takes over three times the instructions.

use std::ops::Range;

use super::value::sealed::{Filled, Primitive, Scalars};
use super::{Axis, Field, FieldKind, MatrixForms, size_of_scalar};
use crate::error::{Detail, Error, ErrorKind, error_of};
use crate::limits::{VALUE_AXES, exceeded};
use crate::types::{Length, Scalar, ScalarType};

/// The scalar at the indices `i` lies at `start + Σ i[axis] × strides[axis]`. No two share a byte.
#[derive(Clone, Copy)]
pub(crate) struct Lattice {
    scalar: ScalarType,
    rank: usize,
    lengths: [usize; VALUE_AXES],
    strides: [usize; VALUE_AXES],
    /// The first axis is a runtime array, which has the length 1 here.
    is_open: bool,
    /// If the last two axes are those of a matrix: whether the first of them counts its columns, or
    /// why no flat list suits it.
    matrix: Option<Result<bool, &'static str>>,
    /// Whether its matrices take only flat lists.
    is_only_flat: bool,
    start: usize,
    /// Where the last scalar ends.
    end: usize,
    /// Where the next member starts.
    barrier: usize,
    /// What each number must be a multiple of. It is above 1 only for device addresses.
    pub(crate) alignment: u32,
}

fn known(value: Option<u64>) -> Result<usize, Refusal> {
    value.and_then(|value| usize::try_from(value).ok()).ok_or(Refusal::Unplaced)
}

impl Lattice {
    pub(crate) fn of(whole: Field<'_>) -> Result<Self, Refusal> {
        let is_open = whole.length() == Some(Length::Runtime);
        let mut lengths = [0; VALUE_AXES];
        let mut strides = [0; VALUE_AXES];
        let mut rank = 0;
        let mut matrix = None;
        let mut field = whole;
        for level in whole.levels() {
            field = level;
            let Some(Axis { length, stride }) = level.axis() else { break };
            if rank == VALUE_AXES {
                return Err(Refusal::TooDeep);
            }
            lengths[rank] = if is_open && rank == 0 { 1 } else { known(length.fixed())? };
            strides[rank] = known(stride.map(u64::from))?;
            if let FieldKind::Matrix { .. } = level.kind() {
                matrix = Some((rank, level.has_columns_first()));
            }
            rank += 1;
        }
        let scalar = field.scalar_type().ok_or(Refusal::NotPlain)?;
        // An invalid module may have scalars for a matrix's vectors. It then has only one axis.
        let matrix = matrix.filter(|&(axis, _)| axis + 2 == rank).map(|(_, order)| order);
        let is_only_flat = whole.at.forms == MatrixForms::Flat;
        let start = known(field.offset())?;
        let barrier = known(whole.at.barrier).unwrap_or(usize::MAX);
        let mut lattice = Self {
            scalar,
            rank,
            lengths,
            strides,
            is_open,
            matrix,
            is_only_flat,
            start,
            end: 0,
            barrier,
            alignment: 1,
        };
        lattice.end = start.checked_add(lattice.span()?).ok_or(Refusal::Unplaced)?;
        if lattice.end > barrier {
            return Err(Refusal::Overlapping);
        }
        Ok(lattice)
    }

    /// The bytes from the first scalar to the end of the last. From the inside out, each stride must
    /// clear all that it repeats.
    fn span(&self) -> Result<usize, Refusal> {
        let mut inside_out: [usize; VALUE_AXES] = std::array::from_fn(|axis| axis);
        let inside_out = &mut inside_out[..self.rank];
        inside_out.reverse();
        // In a row-major matrix, the source's first index is the one that moves least.
        if self.matrix.is_some() && self.strides[self.rank - 2] < self.strides[self.rank - 1] {
            inside_out.swap(0, 1);
        }
        let mut span = self.scalar_size();
        for &mut axis in inside_out {
            let repeats = self.lengths[axis] > 1 || (self.is_open && axis == 0);
            if repeats && self.strides[axis] < span {
                return Err(Refusal::Overlapping);
            }
            let to_last = (self.lengths[axis] - 1).checked_mul(self.strides[axis]);
            span = to_last.and_then(|bytes| bytes.checked_add(span)).ok_or(Refusal::Unplaced)?;
        }
        Ok(span)
    }

    fn scalar_size(&self) -> usize {
        size_of_scalar(self.scalar) as usize
    }

    /// The elements of a runtime array that fit in a buffer.
    fn elements_held(&self, buffer_length: usize) -> usize {
        match buffer_length.min(self.barrier).checked_sub(self.end) {
            Some(further) => 1 + further / self.strides[0],
            None => 0,
        }
    }

    /// Whether a value of this type goes into the field's scalars.
    #[inline(always)]
    fn takes(&self, given: ScalarType) -> bool {
        use ScalarType::{Bool, F8E4M3, F8E5M2, I32, U8, U32};
        let has_same_bits =
            matches!((given, self.scalar), (Bool, I32 | U32) | (U8, F8E4M3 | F8E5M2));
        given == self.scalar || has_same_bits || self.narrows(given)
    }

    /// Whether the field's scalars are narrower than the usual ones for a value of this type.
    #[inline(always)]
    fn narrows(&self, given: ScalarType) -> bool {
        use ScalarType::{BF16, Bool, F8E4M3, F8E5M2, F16, F32, I8, U8};
        matches!((given, self.scalar), (Bool, I8 | U8) | (F32, F16 | BF16 | F8E4M3 | F8E5M2))
    }

    /// The bytes that a value takes in a buffer of `available` bytes, if it suits the field.
    #[inline(always)]
    fn place<V: Scalars>(&self, value: &V, available: usize) -> Result<Range<usize>, Refusal> {
        let has_length = |axis: usize| self.lengths.get(axis) == Some(&value.length(axis));
        if !(self.takes(V::Scalar::TYPE) && V::RANK == self.rank && (1..V::RANK).all(has_length)) {
            return Err(mismatch(value));
        }
        let mut end = self.end;
        if V::RANK > 0 && !has_length(0) {
            if !self.is_open {
                return Err(mismatch(value));
            }
            let Some(further) = value.length(0).checked_sub(1) else { return Ok(0..0) };
            end = further.saturating_mul(self.strides[0]).saturating_add(self.end);
            if end > self.barrier {
                return Err(Refusal::Overlapping);
            }
        }
        if end > available {
            return Err(Refusal::Short { needed: end, given: available });
        }
        Ok(self.start..end)
    }

    #[inline(always)]
    pub(crate) fn write<V: Scalars>(&self, buffer: &mut [u8], value: &V) -> Result<(), Refusal> {
        if V::Scalar::TYPE == ScalarType::U64 && self.alignment > 1 {
            self.check_alignment(value)?;
        }
        if V::RANK != self.rank || self.is_only_flat || self.narrows(V::Scalar::TYPE) {
            return self.write_converted(buffer, value);
        }
        let range = self.place(value, buffer.len())?;
        let bytes = buffer.get_mut(range).unwrap_or_default();
        // With strides that are constants, the common cases compile to a few plain moves.
        let size = size_of_scalar(V::Scalar::TYPE) as usize;
        match self.strides[..V::RANK.min(VALUE_AXES)] {
            [inner] if inner == size => scatter_tightly(value, bytes, [size]),
            [16, inner] if inner == size => scatter_tightly(value, bytes, [16, size]),
            [outer, 16] if outer == size => scatter_tightly(value, bytes, [size, 16]),
            _ => scatter(value, bytes, &self.strides),
        }
        Ok(())
    }

    fn check_alignment<V: Scalars>(&self, addresses: &V) -> Result<(), Refusal> {
        let mut outcome = Ok(());
        addresses.visit(0, &[0; VALUE_AXES], &mut |_, scalar| {
            let mut bytes = [0; 8];
            scalar.put(&mut bytes);
            outcome = outcome.and(check_address(u64::from_le_bytes(bytes), self.alignment));
        });
        outcome
    }

    /// For a value with flat matrices, or with numbers that are stored in fewer bits.
    fn write_converted<V: Scalars>(&self, buffer: &mut [u8], value: &V) -> Result<(), Refusal> {
        let (lattice, mut within) = self.for_rank(V::RANK)?;
        let bytes = buffer.get_mut(lattice.place(value, buffer.len())?).unwrap_or_default();
        if !self.narrows(V::Scalar::TYPE) {
            value.visit(0, &lattice.strides, &mut |at, scalar| {
                scalar.put(bytes.get_mut(at + within.next()..).unwrap_or_default());
            });
            return Ok(());
        }
        let mut misfit = None;
        value.visit(0, &lattice.strides, &mut |_, scalar| {
            if Scalar::fitted(self.scalar, scalar.to_float()).is_none() {
                misfit = Some(Refusal::OutOfRange(scalar.to_float() as f32));
            }
        });
        misfit.map_or(Ok(()), Err)?;
        let size = self.scalar_size();
        value.visit(0, &lattice.strides, &mut |at, scalar| {
            let bits = Scalar::fitted(self.scalar, scalar.to_float()).map_or(0, Scalar::to_bits);
            let start = at + within.next();
            if let Some(own) = bytes.get_mut(start..start + size) {
                own.copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        });
        Ok(())
    }

    /// The lattice for a value of this many indices. Where that has each matrix as one flat list, the
    /// two axes become one. It has the stride 0, since its numbers do not lie at equal distances.
    fn for_rank(&self, value_rank: usize) -> Result<(Self, InMatrix), Refusal> {
        let Some(has_columns_first) = self.matrix.filter(|_| value_rank + 1 == self.rank) else {
            if self.is_only_flat {
                return Err(Refusal::Form(MatrixForms::ONLY_FLAT));
            }
            return Ok((*self, InMatrix { lengths: [1, 1], strides: [0, 0], indices: [0, 0] }));
        };
        let outer = self.rank - 2;
        let axes = if has_columns_first.map_err(Refusal::Form)? {
            [outer, outer + 1]
        } else {
            [outer + 1, outer]
        };
        let lengths = axes.map(|axis| self.lengths[axis]);
        let strides = axes.map(|axis| self.strides[axis]);
        let mut flat = Self { rank: value_rank, ..*self };
        flat.lengths[outer] = lengths[0].saturating_mul(lengths[1]);
        flat.strides[outer] = 0;
        Ok((flat, InMatrix { lengths, strides, indices: [0, 0] }))
    }

    pub(crate) fn read<V: Filled>(&self, buffer: &[u8]) -> Result<V, Refusal> {
        let (lattice, mut within) = self.for_rank(V::RANK)?;
        // A field may claim any length, so nothing is allocated for one that the buffer lacks.
        if !self.is_open && self.end > buffer.len() {
            return Err(Refusal::Short { needed: self.end, given: buffer.len() });
        }
        let length =
            if self.is_open { self.elements_held(buffer.len()) } else { lattice.lengths[0] };
        let mut value = V::zeroed(length);
        let bytes = buffer.get(lattice.place(&value, buffer.len())?).unwrap_or_default();
        value.visit_mut(0, &lattice.strides, &mut |at, scalar| {
            let own = bytes.get(at + within.next()..).unwrap_or_default();
            if self.narrows(V::Scalar::TYPE) {
                let own = own.get(..self.scalar_size()).unwrap_or_default();
                let stored = Scalar::from_le_bytes(self.scalar, own);
                *scalar =
                    Primitive::from_float(stored.as_float().unwrap_or(stored.to_bits() as f64));
            } else {
                scalar.take(own);
            }
        });
        Ok(value)
    }

    /// The Rust type that suits it.
    pub(super) fn rust_type(&self) -> String {
        let scalar = if self.narrows(ScalarType::F32) { ScalarType::F32 } else { self.scalar };
        rust_type(scalar, &self.lengths[..self.rank], self.is_open)
    }
}

pub(crate) fn check_address(address: u64, alignment: u32) -> Result<(), Refusal> {
    if address % u64::from(alignment.max(1)) == 0 {
        Ok(())
    } else {
        Err(Refusal::Misaligned { address, alignment })
    }
}

/// Goes through the numbers of one matrix after another, column by column. Each array has the
/// columns first, and then the rows.
struct InMatrix {
    lengths: [usize; 2],
    strides: [usize; 2],
    indices: [usize; 2],
}

impl InMatrix {
    /// The offset of the next number within its matrix.
    fn next(&mut self) -> usize {
        let [outer, inner] = self.indices;
        self.indices = if inner + 1 < self.lengths[1] {
            [outer, inner + 1]
        } else if outer + 1 < self.lengths[0] {
            [outer + 1, 0]
        } else {
            [0, 0]
        };
        outer * self.strides[0] + inner * self.strides[1]
    }
}

#[inline(always)]
fn scatter<V: Scalars>(value: &V, bytes: &mut [u8], strides: &[usize]) {
    value.visit(0, strides, &mut |at, scalar| scalar.put(bytes.get_mut(at..).unwrap_or_default()));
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
        scatter(value, bytes, &strides);
    }
}

#[inline(always)]
fn mismatch<V: Scalars>(value: &V) -> Refusal {
    let lengths = std::array::from_fn(|axis| value.length(axis));
    Refusal::Mismatch { scalar: V::Scalar::TYPE, rank: V::RANK.min(VALUE_AXES), lengths }
}

/// Why nothing was copied. It takes no allocation, so a parameter can keep it.
#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    NotPlain,
    TooDeep,
    Unplaced,
    Overlapping,
    /// Its matrices take the other form of list. This is the rest of a sentence that says so.
    Form(&'static str),
    /// The field's type cannot hold this number.
    OutOfRange(f32),
    Misaligned {
        address: u64,
        alignment: u32,
    },
    /// The value has this shape, which does not suit the field.
    Mismatch {
        scalar: ScalarType,
        rank: usize,
        lengths: [usize; VALUE_AXES],
    },
    Short {
        needed: usize,
        given: usize,
    },
}

impl Refusal {
    /// `path` stands in for the field's own name.
    #[cold]
    pub(crate) fn explain(self, field: Field<'_>, path: Option<&str>) -> Error {
        let name = field.describe_as(path.or(field.name()));
        let invalid = |cause: &str| error_of!(InvalidArgument, "{name} {cause}");
        let detail = match self {
            Self::NotPlain => {
                return invalid("is not made of numbers alone: take its fields one by one");
            }
            Self::TooDeep => {
                return exceeded(&format!("the number of indices into {name}"), VALUE_AXES);
            }
            Self::Form(cause) => return invalid(cause),
            Self::OutOfRange(number) => {
                let advice = "clamp the number, or give the member a wider type";
                return invalid(&format!("cannot hold {number:?}: {advice}"));
            }
            Self::Misaligned { address, alignment } => {
                return invalid(&format!(
                    "is assumed by the code to be a multiple of {alignment}, which {address:#x} is not (06315): place the buffer at such an address"
                ));
            }
            Self::Unplaced => return field.unplaced(),
            Self::Overlapping => return field.overlapping(),
            Self::Mismatch { scalar, rank, lengths } => Detail::WrongValue {
                field: name,
                expected: Lattice::of(field).map(|it| it.rust_type()).unwrap_or_default(),
                given: rust_type(scalar, &lengths[..rank], false),
            },
            Self::Short { needed, given } => {
                Detail::ShortBuffer { field: name, needed: needed as u64, given: given as u64 }
            }
        };
        Error::detailed(ErrorKind::InvalidArgument, detail)
    }
}

/// Nested arrays of a scalar, as Rust writes them. With `is_open`, the outermost is a slice.
pub(super) fn rust_type(scalar: ScalarType, lengths: &[usize], is_open: bool) -> String {
    let mut text = scalar.to_string();
    for (axis, length) in lengths.iter().enumerate().rev() {
        text =
            if is_open && axis == 0 { format!("[{text}]") } else { format!("[{text}; {length}]") };
    }
    text
}
