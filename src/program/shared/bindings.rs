//! Whether the parties to a set have the same things at each binding.

use super::contents;
use super::findings::{Finding, Findings, share_a_party};
use super::party::Party;
use crate::error::{Result, quoted};
use crate::program::blocks::Comparison;
use crate::program::roots::{self, Claim, Sharing};
use crate::program::view::View;
use crate::reflect::compilers::{dxc, has_global_members, slang};
use crate::sort::Sort;
use crate::vulkan::DescriptorType;

/// The claims of all parties, by binding. Their owners are the parties.
fn all_claims<'p>(parties: &[Party<'p>]) -> Vec<Claim<'p>> {
    let mut all = Vec::new();
    for (owner, party) in parties.iter().enumerate() {
        all.extend(party.claims.iter().map(|&claim| Claim { owner, ..claim }));
    }
    all.order_by_key(Claim::site);
    all
}

fn binding_of(claim: &Claim<'_>) -> u32 {
    claim.site().binding().map_or(0, |(_, binding)| binding)
}

/// A name with which a path can start, where one party has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Named<'p> {
    name: &'p str,
    party: usize,
    binding: u32,
}

/// A name must not be at two bindings, unless one program has it at all of them, as where each of
/// its stages has a `params`.
pub(super) fn check_names(
    parties: &[Party<'_>],
    comparison: &mut Comparison<'_>,
    findings: &mut Findings,
) -> Result<()> {
    let mut all = Vec::new();
    for claim in all_claims(parties) {
        let variable = claim.variable();
        if slang::is_heap(variable) || dxc::is_heap(variable) {
            continue;
        }
        let mut names = Vec::from_iter(claim.name());
        if let Some(block) = variable.block().filter(|_| has_global_members(variable)) {
            names.extend(block.contents().source_fields().filter_map(|field| field.name()));
        }
        comparison.spend(names.len())?;
        let named = |name| Named { name, party: claim.owner, binding: binding_of(&claim) };
        all.extend(names.into_iter().map(named));
    }
    all.order();
    all.dedup();
    for namesakes in all.chunk_by(|a, b| a.name == b.name) {
        let by_party = namesakes.chunk_by(|a, b| a.party == b.party);
        let Some(most) = by_party.rev().max_by_key(|own| own.len()) else { continue };
        let is_further =
            |it: &&Named<'_>| most.binary_search_by_key(&it.binding, |own| own.binding).is_err();
        if let Some(further) = namesakes.iter().find(is_further) {
            let Named { name, party, binding } = most[0];
            let parties = [party, further.party];
            let [one, other] = findings.who(parties);
            let reason =
                format!("{other} has {} here, but {one} has it at binding {binding}", quoted(name));
            let path = Some(name.to_owned());
            findings.add(Finding {
                binding: further.binding,
                path,
                parties,
                offsets: None,
                reason,
            });
        }
    }
    Ok(())
}

/// At each binding, compares the variables that are meant to be the same memory or image.
pub(super) fn check_each<'p>(
    parties: &[Party<'p>],
    comparison: &mut Comparison<'p>,
    findings: &mut Findings,
) -> Result<()> {
    for claims in all_claims(parties).chunk_by(|a, b| a.site() == b.site()) {
        check_images(claims, findings);
        for group in roots::groups(claims) {
            contents::check(&group, comparison, findings)?;
        }
    }
    Ok(())
}

/// One view must suit every program that uses a descriptor.
fn check_images(claims: &[Claim<'_>], findings: &mut Findings) {
    // Each distinct view, its first claim, and the parties that have it. Vulkan knows few kinds.
    let mut kinds: Vec<(View, Claim<'_>, Vec<usize>)> = Vec::new();
    for claim in claims.iter().filter(|claim| claim.sharing == Sharing::Whole) {
        let root = claim.program.roots()[claim.root];
        let slot = claim.program.slot_of(root.declaration);
        let is_mutable =
            slot.is_some_and(|(_, it)| it.descriptor_type() == DescriptorType::Mutable);
        let Some(view) = View::of(claim.variable()).filter(|_| !is_mutable) else { continue };
        match kinds.iter_mut().find(|(known, ..)| *known == view) {
            Some((.., parties)) => parties.push(claim.owner),
            None => kinds.push((view, *claim, vec![claim.owner])),
        }
    }
    for (at, (view, claim, parties)) in kinds.iter().enumerate() {
        let is_rival = |(known, _, others): &&(View, Claim<'_>, Vec<usize>)| {
            !view.suits(*known) && !share_a_party(parties, others)
        };
        let Some((known, rival, _)) = kinds[..at].iter().find(is_rival) else { continue };
        let parties = [rival.owner, claim.owner];
        let [one, other] = findings.who(parties);
        let first = known.in_words(rival.variable());
        let second = view.in_words(claim.variable());
        let reason = format!("{one} needs a view for {first}, but {other} for {second}");
        let path = claim.name().map(str::to_owned);
        findings.add(Finding { binding: binding_of(claim), path, parties, offsets: None, reason });
    }
}
