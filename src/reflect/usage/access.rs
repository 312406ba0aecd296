//! Kinds of access to memory.

use std::fmt;

use crate::reflect::decoration::write_names;
use crate::usage::Flags;

bitflags::bitflags! {
    /// What code does with memory. Empty for a resource that is only named, or asked for its size.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u32 {
        /// It is loaded, sampled, fetched or traced through.
        const READ = 1;
        /// It is stored to.
        const WRITE = 1 << 1;
        /// Some of the reads or writes are atomic.
        const ATOMIC = 1 << 2;
    }
}

impl Access {
    #[inline]
    pub(crate) fn of(flags: Flags) -> Self {
        const _: () = assert!(
            Flags::READ.bits() == 1 && Flags::WRITE.bits() == 2 && Flags::ATOMIC.bits() == 4
        );
        Self::from_bits_truncate(flags.bits().into())
    }
}

/// The names in lower case, joined by `+`, as in `read+write`.
impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_names(f, self.iter_names().map(|(name, _)| name))
    }
}
