//! Why a path that began well leads nowhere.

use std::fmt;

use crate::reflect::block::follow::Miss;

pub(super) enum Failure<'m, 'p> {
    TooManyIndices,
    UnknownLengths,
    OutOfRange {
        index: u64,
        length: u64,
    },
    BeyondLayout,
    /// A value was wanted, in an array of buffers of which no single one was chosen.
    NeedsIndex,
    /// A resource was wanted.
    IsValue,
    /// A value was wanted.
    IsDescriptor,
    InBlock(Box<Miss<'m, 'p>>),
}

impl Failure<'_, '_> {
    /// Whether it explains a path better than one that was met before. Stages may declare an array
    /// with different lengths, and it is the longest that an index has gone beyond.
    pub(super) fn is_better_than(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::OutOfRange { length, .. }, Self::OutOfRange { length: shorter, .. }) => {
                length > shorter
            }
            (Self::InBlock(miss), Self::InBlock(earlier)) => miss.progress() > earlier.progress(),
            // The index suited this declaration, so it is not what is wrong.
            (_, Self::OutOfRange { .. }) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Failure<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooManyIndices => f.write_str("it has too many indices"),
            Self::UnknownLengths => f.write_str("the array's lengths are unknown"),
            Self::OutOfRange { index, length } => {
                let elements = if *length == 1 { "element" } else { "elements" };
                write!(f, "the index is {index}, but the array has {length} {elements}")
            }
            Self::BeyondLayout => f.write_str("the layout has no such element"),
            Self::NeedsIndex => f.write_str("it is in an array of buffers, which needs an index"),
            Self::IsValue => {
                f.write_str("it is a value in a block, so ask for it with `parameter`")
            }
            Self::IsDescriptor => f.write_str("it is a descriptor, so ask for it with `resource`"),
            Self::InBlock(miss) => write!(f, "{}", miss.explain()),
        }
    }
}
