//! One descriptor set of several programs, and whether they agree on it.

mod bindings;
mod contents;
mod findings;
mod party;
mod set;
mod slots;

use self::findings::Findings;
pub(super) use self::party::{Party, Who};
pub use self::set::SharedSet;
use crate::error::Result;
use crate::program::blocks::{Comparison, Purpose};

/// Checks that the parties agree on the names and the contents of a set. One error has all findings.
///
/// If the first party is a [`SharedSet`], the others must also have nothing that it lacks.
pub(super) fn check(set: u32, parties: &[Party<'_>]) -> Result<()> {
    let modules = parties.iter().flat_map(|party| &party.program.0.modules);
    let mut comparison = Comparison::new(Purpose::Agreement, modules);
    let mut findings = Findings::new(set, parties);
    bindings::check_names(parties, &mut comparison, &mut findings)?;
    bindings::check_each(parties, &mut comparison, &mut findings)?;
    findings.into_result()
}
