//! The value of a constant.

use crate::types::Scalar;

/// A number, or the numbers of a vector, a matrix or an array.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ConstantValue {
    /// The lengths of the arrays around the numbers, from the outermost. None is 0.
    pub(crate) lengths: Vec<u64>,
    /// As many as the product of the lengths, all of one type, with the last index changing fastest.
    pub(crate) numbers: Vec<Scalar>,
}

impl From<Scalar> for ConstantValue {
    fn from(number: Scalar) -> Self {
        Self { lengths: Vec::new(), numbers: vec![number] }
    }
}
