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
use crate::limits::{Budget, too_much_work};

/// Checks that the parties agree on the names and the contents of a set. One error has all findings.
///
/// If the first party is a [`SharedSet`], the others must also have nothing that it lacks.
pub(super) fn check(set: u32, parties: &[Party<'_>]) -> Result<()> {
    let modules = parties.iter().flat_map(|party| &party.program.0.modules);
    let members = modules.map(|module| module.type_table().members.len() as u64 + 1).sum::<u64>();
    let mut budget = Budget::for_analysis(members.min(1 << 26) as usize + (1 << 18));
    let mut findings = Findings::new(set, parties);
    bindings::check_names(parties, &mut budget, &mut findings)
        .and_then(|()| bindings::check_each(parties, &mut budget, &mut findings))
        .map_err(|_| too_much_work(&format!("comparing the programs in set {set}")))?;
    findings.into_result()
}
