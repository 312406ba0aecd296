//! Whether the programs that share a set have the same things at each binding, and agree on what is in a buffer.
//!
//! A path must have one offset, type and stride, and two paths must share no byte. Two things that
//! one program has side by side do not conflict: linking has accepted them, or they are deliberate.

use super::{Conflicts, Sharer, Who, have_a_sharer};
use crate::error::{Detail, Result, quoted};
use crate::pipeline::layout::MAKE_AGAIN;
use crate::program::blocks::{Comparison, Level, Member, Placed, Version};
use crate::program::roots::{self, Claim, Sharing, View};
use crate::reflect::compilers::{dxc, has_global_members, slang};
use crate::reflect::{DeclaredField, Differences, Field};
use crate::sort::Sort;
use crate::vulkan::DescriptorType;

const MINDED: Differences =
    Differences::FOR_LINKING.union(Differences::PLACE).union(Differences::POINTER_STRIDE);

/// A finding takes as much memory as this many leaves.
const COST_OF_FINDING: usize = 64;

/// Compares blocks that are meant as one. Their owners are sharers.
fn check<'p>(
    claims: &[Claim<'p>],
    comparison: &mut Comparison<'p>,
    findings: &mut Conflicts<'_>,
) -> Result<()> {
    comparison.start_on_claims(claims);
    let ways = comparison.ways.clone();
    let path_in = |block: usize, path: &str| {
        let Claim { program, root, .. } = claims[block];
        program.path_in(root, &format!("{}{path}", ways[block]))
    };
    let mut check = SetCheck { binding: binding_of(&claims[0]), path_in: &path_in, findings };
    while let Some(level) = comparison.next_level()? {
        check.level(comparison, &level)?;
    }
    Ok(())
}

/// The first difference between the members of some structs of one name: its owners, and a sentence.
pub(in crate::program) fn first_conflict<'p>(
    name: &str,
    structs: &[DeclaredField<'p>],
    owners: &[Who<'_>],
    comparison: &mut Comparison<'p>,
) -> Option<([usize; 2], String)> {
    comparison.start(structs, None);
    let level = comparison.next_level().ok()??;
    let findings = &mut Conflicts::new(0, owners.iter().copied());
    let path_in = &|_, path: &str| format!("{name}{path}");
    // What was found before the limit is still worth a warning.
    _ = SetCheck { binding: 0, path_in, findings }.level(comparison, &level);
    let Detail::SetMismatch { programs, reason, .. } = findings.details.first()? else {
        return None;
    };
    Some(([programs[0]?, programs[1]?], reason.clone()))
}

struct SetCheck<'c, 'w> {
    binding: u32,
    /// The whole path to a member of one of the blocks, by that block's position.
    path_in: &'c dyn Fn(usize, &str) -> String,
    findings: &'c mut Conflicts<'w>,
}

impl<'p> SetCheck<'_, '_> {
    fn level(&mut self, comparison: &mut Comparison<'p>, level: &Level<'p>) -> Result<()> {
        let earlier = self.findings.details.len();
        for member in &level.members {
            self.path(comparison, member)?;
        }
        // A member that is out of place also lies on others, and is not one that the set lacks.
        if self.findings.details.len() == earlier {
            let members = Vec::from_iter(&level.members);
            comparison.for_each_overlap(&members, &mut |it, pair| self.bytes(it, pair))?;
        }
        if self.findings.details.len() == earlier && self.findings.has_set() {
            self.beyond_set(level);
        }
        comparison.spend(COST_OF_FINDING * (self.findings.details.len() - earlier))
    }

    /// Reports the first two versions of a member that conflict.
    fn path(&mut self, comparison: &mut Comparison<'p>, member: &Member<'p>) -> Result<()> {
        for (at, other) in member.versions.iter().enumerate() {
            comparison.spend(at)?;
            for one in &member.versions[..at] {
                let found = one.leaf.differences(&other.leaf) & MINDED;
                if !found.is_empty() && !self.has_both(member, [one, other]) {
                    self.report_conflict(member, [one, other], found);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Whether one sharer has the member in both places, be it with other lengths.
    fn has_both(&self, member: &Member<'p>, versions: [&Version<'p>; 2]) -> bool {
        let [one, other] = versions.map(|own| {
            let agrees = |it: &&Version<'p>| !it.leaf.differences(&own.leaf).intersects(MINDED);
            Vec::from_iter(member.versions.iter().filter(agrees))
        });
        one.iter().any(|one| other.iter().any(|other| have_a_sharer(&one.owners, &other.owners)))
    }

    /// True if it reports the two.
    fn bytes(&mut self, comparison: &mut Comparison<'p>, pair: [&Placed<'p>; 2]) -> Result<bool> {
        let [one, other] = pair;
        if have_a_sharer(&one.version.owners, &other.version.owners) {
            return Ok(false);
        }
        let Some(byte) = comparison.shared_byte(&[&one.region, &other.region])? else {
            return Ok(false);
        };
        let has_names = pair.iter().all(|it| it.version.field().name().is_some());
        if !has_names && one.has_type_of(other, byte) {
            return Ok(false);
        }
        let sharers = pair.map(|it| it.version.owners[0]);
        let [first, second] = self.findings.who(sharers);
        let [path, other_path] = pair.map(|it| (self.path_in)(it.version.block(), &it.path));
        let [name, other_name] = [&path, &other_path].map(|it| quoted(it));
        let reason =
            format!("byte {byte} belongs to {name} in {first}, but to {other_name} in {second}");
        self.findings.add(self.binding, Some(other_path), sharers, None, reason);
        Ok(true)
    }

    /// A program may declare less than a shared set has, but no further member or element.
    fn beyond_set(&mut self, level: &Level<'p>) {
        const SET: usize = 0;
        if level.owners[0] != SET {
            return;
        }
        for Member { path, versions, .. } in &level.members {
            let (of_set, joining): (Vec<_>, Vec<_>) =
                versions.iter().partition(|it| it.owners[0] == SET);
            for version in joining {
                let Some(cause) = what_set_lacks(version, &of_set) else { continue };
                let sharers = [SET, version.owners[0]];
                let [_, who] = self.findings.who(sharers);
                let path = (self.path_in)(version.block(), path);
                let reason = format!("{who} has {}, {cause}: {MAKE_AGAIN}", quoted(&path));
                self.findings.add(self.binding, Some(path), sharers, None, reason);
            }
        }
    }

    fn report_conflict(
        &mut self,
        member: &Member<'p>,
        versions: [&Version<'p>; 2],
        found: Differences,
    ) {
        let sharers = versions.map(|version| version.owners[0]);
        let [one, other] = self.findings.who(sharers);
        let fields = versions.map(Version::field);
        let mut offsets = None;
        let difference = match fields.map(Field::offset) {
            [Some(a), Some(b)] if a != b => {
                offsets = Some([a, b]);
                format!("is at byte {a} in {one}, but at byte {b} in {other}")
            }
            _ if !found.intersects(Differences::FOR_LINKING) => {
                let [a, b] = fields.map(Field::strides);
                format!("has the strides {a:?} in {one}, but {b:?} in {other}")
            }
            _ => {
                let [a, b] = fields.map(Field::type_name);
                format!("is a `{a}` in {one}, but a `{b}` in {other}")
            }
        };
        let path = (self.path_in)(versions[0].block(), &member.path);
        let reason = format!("{} {difference}", quoted(&path));
        self.findings.add(self.binding, Some(path), sharers, offsets, reason);
    }
}

/// The rest of a sentence about a version that has more than those of the set.
fn what_set_lacks(version: &Version<'_>, of_set: &[&Version<'_>]) -> Option<String> {
    if of_set.is_empty() {
        return Some("which the shared set lacks".to_owned());
    }
    for (depth, axis) in version.leaf.axes[..version.leaf.arrays].iter().enumerate() {
        let most = of_set.iter().filter_map(|it| Some(it.leaf.axes.get(depth)?.count())).max()?;
        if axis.count() > most {
            return Some(format!("with more elements than the shared set's {most}"));
        }
    }
    None
}

/// The claims of all sharers, by binding. Their owners are the sharers.
fn all_claims<'p>(sharers: &[Sharer<'p>]) -> Vec<Claim<'p>> {
    let mut all = Vec::new();
    for (owner, sharer) in sharers.iter().enumerate() {
        all.extend(sharer.claims.iter().map(|&claim| Claim { owner, ..claim }));
    }
    all.order_by_key(Claim::site);
    all
}

fn binding_of(claim: &Claim<'_>) -> u32 {
    claim.site().binding().map_or(0, |(_, binding)| binding)
}

/// A name with which a path can start, where one sharer has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NameAt<'p> {
    name: &'p str,
    sharer: usize,
    binding: u32,
}

/// A name must not be at two bindings, unless one program has it at all of them, as where each of
/// its stages has a `params`.
pub(super) fn check_names(
    sharers: &[Sharer<'_>],
    comparison: &mut Comparison<'_>,
    findings: &mut Conflicts<'_>,
) -> Result<()> {
    let mut all = Vec::new();
    for claim in all_claims(sharers) {
        let variable = claim.variable();
        if slang::is_heap(variable) || dxc::is_heap(variable) {
            continue;
        }
        let mut names = Vec::from_iter(claim.name());
        if let Some(block) = variable.block().filter(|_| has_global_members(variable)) {
            names.extend(block.contents().source_fields().filter_map(|field| field.name()));
        }
        comparison.spend(names.len())?;
        let named = |name| NameAt { name, sharer: claim.owner, binding: binding_of(&claim) };
        all.extend(names.into_iter().map(named));
    }
    all.order();
    all.dedup();
    for namesakes in all.chunk_by(|a, b| a.name == b.name) {
        let by_sharer = namesakes.chunk_by(|a, b| a.sharer == b.sharer);
        let Some(most) = by_sharer.rev().max_by_key(|own| own.len()) else { continue };
        let is_further =
            |it: &&NameAt<'_>| most.binary_search_by_key(&it.binding, |own| own.binding).is_err();
        if let Some(further) = namesakes.iter().find(is_further) {
            let NameAt { name, sharer, binding } = most[0];
            let sharers = [sharer, further.sharer];
            let [one, other] = findings.who(sharers);
            let reason =
                format!("{other} has {} here, but {one} has it at binding {binding}", quoted(name));
            findings.add(further.binding, Some(name.to_owned()), sharers, None, reason);
        }
    }
    Ok(())
}

/// At each binding, compares the variables that are meant to be the same memory or image.
pub(super) fn check_each<'p>(
    sharers: &[Sharer<'p>],
    comparison: &mut Comparison<'p>,
    findings: &mut Conflicts<'_>,
) -> Result<()> {
    for claims in all_claims(sharers).chunk_by(|a, b| a.site() == b.site()) {
        check_images(claims, findings);
        for group in roots::groups(claims) {
            check(&group, comparison, findings)?;
        }
    }
    Ok(())
}

/// One view must suit every program that uses a descriptor.
fn check_images(claims: &[Claim<'_>], findings: &mut Conflicts<'_>) {
    // Each distinct view, its first claim, and the sharers that have it. Vulkan knows few kinds.
    let mut kinds: Vec<(View, Claim<'_>, Vec<usize>)> = Vec::new();
    for claim in claims.iter().filter(|claim| claim.sharing == Sharing::Whole) {
        let root = claim.program.roots()[claim.root];
        let slot = claim.program.slot_of(root.declaration);
        let is_mutable =
            slot.is_some_and(|(_, it)| it.descriptor_type() == DescriptorType::Mutable);
        let Some(view) = View::of(claim.variable()).filter(|_| !is_mutable) else { continue };
        match kinds.iter_mut().find(|(known, ..)| *known == view) {
            Some((.., sharers)) => sharers.push(claim.owner),
            None => kinds.push((view, *claim, vec![claim.owner])),
        }
    }
    for (at, (view, claim, sharers)) in kinds.iter().enumerate() {
        let is_rival = |(known, _, others): &&(View, Claim<'_>, Vec<usize>)| {
            !view.suits(*known) && !have_a_sharer(sharers, others)
        };
        let Some((known, rival, _)) = kinds[..at].iter().find(is_rival) else { continue };
        let sharers = [rival.owner, claim.owner];
        let [one, other] = findings.who(sharers);
        let first = known.in_words(rival.variable());
        let second = view.in_words(claim.variable());
        let reason = format!("{one} needs a view for {first}, but {other} for {second}");
        let path = claim.name().map(str::to_owned);
        findings.add(binding_of(claim), path, sharers, None, reason);
    }
}
