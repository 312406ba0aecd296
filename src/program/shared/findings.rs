//! What the parties to a set disagree on, as the details of one error.

use super::party::{Party, Who};
use crate::error::{Detail, Error, ErrorKind, Result};

pub(super) struct Findings {
    set: u32,
    /// By the parties' numbers.
    who: Vec<Who>,
    details: Vec<Detail>,
}

/// Two parties differ at a binding.
pub(super) struct Finding {
    pub(super) binding: u32,
    /// The resource or value, if it is about one.
    pub(super) path: Option<String>,
    /// Their numbers.
    pub(super) parties: [usize; 2],
    /// Where each has the value, if that is what differs.
    pub(super) offsets: Option<[u64; 2]>,
    pub(super) reason: String,
}

impl Findings {
    pub(super) fn new(set: u32, parties: &[Party<'_>]) -> Self {
        Self { set, who: parties.iter().map(|party| party.who).collect(), details: Vec::new() }
    }

    pub(super) fn who(&self, parties: [usize; 2]) -> [Who; 2] {
        parties.map(|party| self.who[party])
    }

    /// Whether party 0 is a set that was made before.
    pub(super) fn has_set(&self) -> bool {
        self.who.first() == Some(&Who::Set)
    }

    pub(super) fn count(&self) -> usize {
        self.details.len()
    }

    pub(super) fn add(&mut self, finding: Finding) {
        let Finding { binding, path, parties, offsets, reason } = finding;
        let programs = self.who(parties).map(Who::position);
        let detail =
            Detail::SetMismatch { set: self.set, binding, path, programs, offsets, reason };
        // A variable is compared both with all at its binding and with those of its name.
        if !self.details.iter().rev().take(64).any(|known| *known == detail) {
            self.details.push(detail);
        }
    }

    pub(super) fn into_result(self) -> Result<()> {
        let Some(Detail::SetMismatch { programs, .. }) = self.details.first() else {
            return Ok(());
        };
        let is_family = matches!(self.who.last(), Some(Who::Variant(_)));
        let later = programs[0].max(programs[1]);
        let heading = format!("set {} cannot be shared", self.set);
        let error = Error::with_details(ErrorKind::InterfaceMismatch, heading, self.details);
        match later {
            Some(variant) if is_family => Err(error.in_variant(variant)),
            _ => Err(error),
        }
    }
}

/// Whether two sorted lists of parties have one in common.
pub(super) fn share_a_party(one: &[usize], other: &[usize]) -> bool {
    let (fewer, more) = if one.len() < other.len() { (one, other) } else { (other, one) };
    fewer.iter().any(|party| more.binary_search(party).is_ok())
}
