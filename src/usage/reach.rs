//! Paths whose indices have been evaluated. Unlike places, they depend on the values of
//! specialization constants.

use super::effects::Flags;

/// The members or elements that one index may pick. Every `From` sorts before every `Only`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pick {
    /// This one or any later one.
    From(u32),
    /// Exactly this one.
    Only(u32),
}

impl Pick {
    /// An index of which nothing is known.
    pub(crate) const ANY: Self = Self::From(0);

    /// The index, if it is known exactly.
    pub(crate) fn only(self) -> Option<u32> {
        match self {
            Self::Only(index) => Some(index),
            Self::From(_) => None,
        }
    }

    /// The lowest index that it may be.
    pub(crate) fn first(self) -> u32 {
        match self {
            Self::From(index) | Self::Only(index) => index,
        }
    }
}

/// A path within one element of a variable, and what is done there.
pub(crate) struct Reach {
    pub(crate) path: Vec<Pick>,
    pub(crate) flags: Flags,
}
