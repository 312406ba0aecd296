//! What one program, or a set that was made before, brings to a shared set.

use std::fmt;

use crate::program::Program;
use crate::program::roots::Claim;
use crate::reflect::names::Site;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::program) enum Who {
    Set,
    /// The one program that is linked with a set.
    Joining,
    /// By its position among those that a set is made of.
    Program(usize),
    Variant(usize),
}

impl Who {
    /// As an error's detail has it.
    pub(super) fn position(self) -> Option<usize> {
        match self {
            Self::Set => None,
            Self::Joining => Some(0),
            Self::Program(position) | Self::Variant(position) => Some(position),
        }
    }
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set => f.write_str("the shared set"),
            Self::Joining => f.write_str("this program"),
            Self::Program(position) => write!(f, "program {position}"),
            Self::Variant(position) => write!(f, "variant {position}"),
        }
    }
}

pub(in crate::program) struct Party<'p> {
    pub(super) who: Who,
    pub(super) program: &'p Program,
    /// By binding.
    pub(super) claims: Vec<Claim<'p>>,
}

impl<'p> Party<'p> {
    /// All that a program lists in a set.
    pub(in crate::program) fn new(who: Who, program: &'p Program, set: u32) -> Self {
        let all = program.roots();
        let first = program.roots_at(Site::Binding(set, 0)).start;
        let end = program.roots_at(Site::Binding(set, u32::MAX)).end;
        let sites = all[first..end].chunk_by(|a, b| a.site == b.site);
        Self { who, program, claims: sites.flat_map(|it| program.claims_at(it[0].site)).collect() }
    }
}
