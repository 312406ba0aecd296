//! Why a value was not written or read.

use super::Field;
use super::lattice::Lattice;
use crate::error::{Detail, Error, ErrorKind};
use crate::limits::{VALUE_AXES, exceeded};
use crate::types::ScalarType;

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
        let detail = match self {
            Self::NotPlain => {
                let message =
                    format!("{name} is not made of numbers alone: take its fields one by one");
                return Error::new(ErrorKind::InvalidArgument, message);
            }
            Self::TooDeep => {
                return exceeded(&format!("the number of indices into {name}"), VALUE_AXES);
            }
            Self::Form(cause) => {
                return Error::new(ErrorKind::InvalidArgument, format!("{name} {cause}"));
            }
            Self::OutOfRange(number) => {
                let message = format!(
                    "{name} cannot hold {number:?}: clamp the number, or give the member a wider type"
                );
                return Error::new(ErrorKind::InvalidArgument, message);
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
