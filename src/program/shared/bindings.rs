//! Whether the parties to a set have the same things at each binding.

use spirv::ImageFormat;

use super::contents::{self, Declared};
use super::findings::{Finding, Findings, share_a_party};
use super::party::{Claim, Party, Sharing};
use crate::error::quoted;
use crate::limits::{Budget, Exhausted};
use crate::program::Program;
use crate::program::link::is_heap;
use crate::program::view::View;
use crate::reflect::compilers::slang;
use crate::reflect::{Binding, Variable};
use crate::sort::Sort;
use crate::vulkan::DescriptorType;

/// A claim, with the party that makes it.
#[derive(Clone, Copy)]
struct Owned<'p> {
    party: usize,
    program: &'p Program,
    claim: Claim,
}

impl<'p> Owned<'p> {
    fn variable(&self) -> Variable<'p> {
        self.program.variable(self.program.roots()[self.claim.root].declaration)
    }

    /// The source's name, or that of an anonymous block's type.
    fn name(&self) -> Option<&'p str> {
        let by_type = || Binding { variable: self.variable() }.lookup_name();
        self.program.source_name(self.claim.root).or_else(by_type)
    }
}

fn all_claims<'p>(parties: &[Party<'p>]) -> Vec<Owned<'p>> {
    let mut all = Vec::new();
    for (party, Party { program, claims, .. }) in parties.iter().enumerate() {
        all.extend(claims.iter().map(|&claim| Owned { party, program, claim }));
    }
    all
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
    budget: &mut Budget,
    findings: &mut Findings,
) -> Result<(), Exhausted> {
    let mut all = Vec::new();
    for owned in all_claims(parties).into_iter().filter(|it| !is_heap(it.variable())) {
        let Owned { party, program, claim: Claim { binding, root, .. } } = owned;
        let mut names = Vec::from_iter(owned.name());
        if let (true, Some(contents)) = (program.has_global_members(root), program.contents(root)) {
            names.extend(contents.member_names().filter_map(|(_, name)| name));
        }
        budget.spend(4 * names.len())?;
        all.extend(names.into_iter().map(|name| Named { name, party, binding }));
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
pub(super) fn check_each(
    parties: &[Party<'_>],
    budget: &mut Budget,
    findings: &mut Findings,
) -> Result<(), Exhausted> {
    let mut all = all_claims(parties);
    all.retain(|it| it.claim.sharing != Sharing::Free);
    all.order_by_key(|it| it.claim.binding);
    let mut contents = contents::Check::new(budget, findings);
    for at_binding in all.chunk_by_mut(|a, b| a.claim.binding == b.claim.binding) {
        let is_whole = |it: &Owned<'_>| it.claim.sharing == Sharing::Whole;
        let whole = Vec::from_iter(at_binding.iter().copied().filter(is_whole));
        check_images(&whole, contents.findings);
        check_blocks(&whole, &mut contents)?;
        at_binding.order_by_key(Owned::name);
        for namesakes in at_binding.chunk_by(|a, b| a.name() == b.name()) {
            if !namesakes.iter().all(is_whole) {
                check_blocks(namesakes, &mut contents)?;
            }
        }
    }
    Ok(())
}

fn check_blocks<'p>(
    claims: &[Owned<'p>],
    check: &mut contents::Check<'_, 'p>,
) -> Result<(), Exhausted> {
    let Some(first) = claims.first() else { return Ok(()) };
    let is_raw_view = |it: &Owned<'_>| {
        it.name() == first.name() && slang::may_be_byte_address_buffer(it.variable())
    };
    if claims.iter().all(is_raw_view) {
        return Ok(());
    }
    let mut blocks = Vec::new();
    for owned in claims {
        let contents = owned.program.contents(owned.claim.root);
        blocks.extend(contents.map(|field| Declared { party: owned.party, field }));
    }
    let is_global = first.program.has_global_members(first.claim.root);
    let by_number = || first.program.roots()[first.claim.root].site.to_string();
    let label = first.name().map_or_else(by_number, str::to_owned);
    check.block(first.claim.binding, label, is_global, blocks)
}

/// One view must suit every program that uses a descriptor.
fn check_images(claims: &[Owned<'_>], findings: &mut Findings) {
    // Each distinct view, its first claim, and the parties that have it. Vulkan knows few kinds.
    let mut kinds: Vec<(View, Owned<'_>, Vec<usize>)> = Vec::new();
    for owned in claims {
        let root = owned.program.roots()[owned.claim.root];
        let slot = owned.program.slot_of(root.declaration);
        let is_mutable =
            slot.is_some_and(|(_, it)| it.descriptor_type() == DescriptorType::Mutable);
        let (Some(view), false) = (View::of(owned.variable()), is_mutable) else { continue };
        // Each subpass numbers its input attachments in its own way.
        let view = View { attachment_index: None, ..view };
        match kinds.iter_mut().find(|(known, ..)| *known == view) {
            Some((.., parties)) => parties.push(owned.party),
            None => kinds.push((view, *owned, vec![owned.party])),
        }
    }
    for (at, (view, owned, parties)) in kinds.iter().enumerate() {
        let is_rival = |(known, _, others): &&(View, Owned<'_>, Vec<usize>)| {
            !one_view_suits(*view, *known) && !share_a_party(parties, others)
        };
        let Some((known, rival, _)) = kinds[..at].iter().find(is_rival) else { continue };
        let parties = [rival.party, owned.party];
        let [one, other] = findings.who(parties);
        let first = known.in_words(rival.variable());
        let second = view.in_words(owned.variable());
        let reason = format!("{one} needs a view for {first}, but {other} for {second}");
        let path = owned.name().map(str::to_owned);
        findings.add(Finding {
            binding: owned.claim.binding,
            path,
            parties,
            offsets: None,
            reason,
        });
    }
}

/// A shader that names no format takes any.
fn one_view_suits(one: View, other: View) -> bool {
    let is_open = |view: View| view.format == ImageFormat::Unknown;
    let formats_agree = one.format == other.format || is_open(one) || is_open(other);
    formats_agree && View { format: other.format, ..one } == other
}

impl View {
    fn in_words(self, variable: Variable<'_>) -> String {
        let mut text = format!("a `{}`", variable.ty());
        if let Some(numbers) = self.sampled_type {
            text += &format!(" of `{numbers}`");
        }
        if self.format != ImageFormat::Unknown {
            text += &format!(" in the format {}", self.format);
        }
        text
    }
}
