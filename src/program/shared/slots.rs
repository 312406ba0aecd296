//! Unites the layouts that several programs have for one set.

use std::collections::BTreeMap;

use super::findings::{Finding, Findings};
use super::party::Party;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{SetLayout, Slot};
use crate::program::reload::slot_in_words;

/// The layout that has every party's slots, with all their stages and the larger counts.
pub(super) fn unite(set: u32, parties: &[Party<'_>]) -> Result<SetLayout> {
    let mut findings = Findings::new(set, parties);
    // With each slot, the first party that has it.
    let mut slots = BTreeMap::<u32, (Slot, usize)>::new();
    let mut pushing = None;
    let mut allocating = None;
    for (number, party) in parties.iter().enumerate() {
        let Some(layout) = party.program.layout().sets().get(set as usize) else { continue };
        if layout.is_push() {
            pushing.get_or_insert(party.who);
        } else if !layout.bindings().is_empty() {
            allocating.get_or_insert(party.who);
        }
        for &slot in layout.bindings() {
            let (known, first) = slots.entry(slot.binding()).or_insert((slot, number));
            match united(*known, slot) {
                Some(both) => *known = both,
                None => findings.add(conflict([*known, slot], [*first, number], &findings)),
            }
        }
    }
    if let (Some(pushing), Some(allocating)) = (pushing, allocating) {
        let message =
            format!("set {set} has push descriptors in {pushing}, but not in {allocating}");
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    findings.into_result()?;
    let slots = slots.into_values().map(|(slot, _)| slot);
    if pushing.is_some() { SetLayout::new_push(slots) } else { SetLayout::new(slots) }
}

/// `None` if the two differ in more than their stages, counts and lists of mutable types.
fn united(one: Slot, other: Slot) -> Option<Slot> {
    if one.descriptor_type() != other.descriptor_type()
        || one.flags() != other.flags()
        || one.immutable_samplers() != other.immutable_samplers()
    {
        return None;
    }
    let count = one.count().max(other.count());
    let types = Vec::from_iter(one.mutable_types().chain(other.mutable_types()));
    let slot =
        Slot::new(one.binding(), one.descriptor_type(), count, one.stages() | other.stages());
    let slot = slot.with_flags(one.flags()).with_mutable_types(&types);
    Some(one.immutable_samplers().map_or(slot, |key| slot.with_immutable_samplers(key)))
}

fn conflict(slots: [Slot; 2], parties: [usize; 2], findings: &Findings) -> Finding {
    let [one, other] = findings.who(parties);
    let [first, second] = slots.map(slot_in_words);
    let reason = format!("{one} has {first}, but {other} has {second}");
    Finding { binding: slots[0].binding(), path: None, parties, offsets: None, reason }
}
