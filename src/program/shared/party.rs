//! What one program, or a set that was made before, brings to a shared set.

use std::fmt;

use crate::program::declaration::{Declaration, Site};
use crate::program::link::{has_aliases, is_array, is_heap};
use crate::program::{Program, names, roots};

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

/// With which others at its binding a variable must agree. These are the rules of linking.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Sharing {
    /// With all: it is the one buffer or image there.
    Whole,
    /// With those of its name: it is an array, or one of several views that a stage has of a buffer.
    ByName,
    /// With none: aliasing was allowed, or it is a view of a bindless heap.
    Free,
}

/// A root of a party's program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Claim {
    pub(super) binding: u32,
    pub(super) root: usize,
    pub(super) sharing: Sharing,
}

pub(in crate::program) struct Party<'p> {
    pub(super) who: Who,
    pub(super) program: &'p Program,
    /// By binding.
    pub(super) claims: Vec<Claim>,
}

impl<'p> Party<'p> {
    /// All that a program lists in a set.
    pub(in crate::program) fn new(who: Who, program: &'p Program, set: u32) -> Self {
        let all = program.roots();
        let first = roots::at(all, Site::Binding(set, 0)).start;
        let end = roots::at(all, Site::Binding(set, u32::MAX)).end;
        let mut claims = Vec::new();
        let mut next = first;
        while next < end {
            let site = all[next].site;
            let at_site = roots::at(all, site);
            next = at_site.end;
            let Some((_, binding)) = site.binding() else { continue };
            let declared = &program.0.declarations[program.declared_at(site)];
            let has_views =
                has_aliases(&declared[..declared.partition_point(Declaration::is_used)]);
            let is_free = program.0.aliased.binary_search(&site).is_ok();
            for root in at_site.filter(|&root| names::is_listed(program, root)) {
                let variable = program.variable(all[root].declaration);
                let sharing = if is_free || is_heap(variable) {
                    Sharing::Free
                } else if has_views || is_array(variable) {
                    Sharing::ByName
                } else {
                    Sharing::Whole
                };
                claims.push(Claim { binding, root, sharing });
            }
        }
        Self { who, program, claims }
    }
}
