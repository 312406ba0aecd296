//! Ids, with types that keep their kinds apart.

use std::fmt;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The id with this number.
            pub const fn from_raw(number: u32) -> Self {
                Self(number)
            }

            /// The id's number.
            pub const fn as_raw(self) -> u32 {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "%{}", self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )+};
}

ids! {
    /// A result id of any kind.
    Id
    /// The id of a type.
    TypeId
    /// The id of something that has a type: a constant, a variable, a computed value.
    ValueId
}

impl From<TypeId> for Id {
    fn from(id: TypeId) -> Self {
        Self(id.0)
    }
}

impl From<ValueId> for Id {
    fn from(id: ValueId) -> Self {
        Self(id.0)
    }
}
