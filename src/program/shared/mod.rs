//! One descriptor set of several programs, and whether they agree on it.

mod contents;
mod set;

use std::collections::BTreeMap;
use std::fmt;

pub use self::set::SharedSet;
use super::Program;
use super::blocks::{Comparison, Purpose};
use super::reload::slot_in_words;
use super::roots::Claim;
use crate::error::{Detail, Error, ErrorKind, Result, bail, quoted};
use crate::pipeline::{PipelineLayout, SetLayout, Slot};
use crate::reflect::names::Site;

/// Checks that the parties agree on the names and the contents of a set. One error has all findings.
///
/// If the first party is a [`SharedSet`], the others must also have nothing that it lacks.
pub(super) fn check(set: u32, parties: &[Party<'_>]) -> Result<()> {
    let modules = parties.iter().flat_map(|party| &party.program.0.modules);
    let mut comparison = Comparison::new(Purpose::Agreement, modules);
    let mut findings = Findings::new(set, parties.iter().map(|party| party.who));
    contents::check_names(parties, &mut comparison, &mut findings)?;
    contents::check_each(parties, &mut comparison, &mut findings)?;
    findings.into_result()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Who<'n> {
    Set,
    /// The one program that is linked with a set.
    Joining,
    /// By its position among those that a set is made of.
    Program(usize),
    Variant(usize),
    /// By its position and its name in a bundle.
    Pipeline(usize, &'n str),
}

impl Who<'_> {
    /// Says that an error is about it.
    pub(super) fn blame(self, error: Error) -> Error {
        match self {
            Self::Variant(position) => error.in_variant(position),
            Self::Pipeline(..) => error.headed(&format!("in {self}")),
            _ => error,
        }
    }

    /// As an error's detail has it.
    fn position(self) -> Option<usize> {
        match self {
            Self::Set => None,
            Self::Joining => Some(0),
            Self::Program(position) | Self::Variant(position) | Self::Pipeline(position, _) => {
                Some(position)
            }
        }
    }
}

impl fmt::Display for Who<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set => f.write_str("the shared set"),
            Self::Joining => f.write_str("this program"),
            Self::Program(position) => write!(f, "program {position}"),
            Self::Variant(position) => write!(f, "variant {position}"),
            Self::Pipeline(_, name) => write!(f, "the pipeline {}", quoted(name)),
        }
    }
}

pub(super) struct Party<'p> {
    who: Who<'p>,
    pub(super) program: &'p Program,
    /// By binding.
    claims: Vec<Claim<'p>>,
}

impl<'p> Party<'p> {
    /// All that a program lists in a set.
    pub(super) fn new(who: Who<'p>, program: &'p Program, set: u32) -> Self {
        let all = program.roots();
        let first = program.roots_at(Site::Binding(set, 0)).start;
        let end = program.roots_at(Site::Binding(set, u32::MAX)).end;
        let sites = all[first..end].chunk_by(|a, b| a.site == b.site);
        Self { who, program, claims: sites.flat_map(|it| program.claims_at(it[0].site)).collect() }
    }
}

struct Findings<'p> {
    set: u32,
    /// By the parties' numbers.
    who: Vec<Who<'p>>,
    details: Vec<Detail>,
}

/// Two parties differ at a binding.
struct Finding {
    binding: u32,
    /// The resource or value, if it is about one.
    path: Option<String>,
    /// Their numbers.
    parties: [usize; 2],
    /// Where each has the value, if that is what differs.
    offsets: Option<[u64; 2]>,
    reason: String,
}

impl<'p> Findings<'p> {
    fn new(set: u32, parties: impl Iterator<Item = Who<'p>>) -> Self {
        Self { set, who: parties.collect(), details: Vec::new() }
    }

    fn who(&self, parties: [usize; 2]) -> [Who<'p>; 2] {
        parties.map(|party| self.who[party])
    }

    /// Whether party 0 is a set that was made before.
    fn has_set(&self) -> bool {
        self.who.first() == Some(&Who::Set)
    }

    fn count(&self) -> usize {
        self.details.len()
    }

    fn add(&mut self, finding: Finding) {
        let Finding { binding, path, parties, offsets, reason } = finding;
        let programs = self.who(parties).map(Who::position);
        let detail =
            Detail::SetMismatch { set: self.set, binding, path, programs, offsets, reason };
        // A variable is compared both with all at its binding and with those of its name.
        if !self.details.iter().rev().take(64).any(|known| *known == detail) {
            self.details.push(detail);
        }
    }

    fn into_result(self) -> Result<()> {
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
fn share_a_party(one: &[usize], other: &[usize]) -> bool {
    let (fewer, more) = if one.len() < other.len() { (one, other) } else { (other, one) };
    fewer.iter().any(|party| more.binary_search(party).is_ok())
}

/// The layout that has every party's slots, with all their stages and the larger counts.
pub(super) fn unite_slots(set: u32, parties: &[(Who<'_>, &PipelineLayout)]) -> Result<SetLayout> {
    let mut findings = Findings::new(set, parties.iter().map(|&(who, _)| who));
    // With each slot, the first party that has it.
    let mut slots = BTreeMap::<u32, (Slot, usize)>::new();
    let mut pushing = None;
    let mut allocating = None;
    for (number, &(who, whole)) in parties.iter().enumerate() {
        let Some(layout) = whole.sets().get(set as usize) else { continue };
        if layout.is_push() {
            pushing.get_or_insert(who);
        } else if !layout.bindings().is_empty() {
            allocating.get_or_insert(who);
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
        bail!(Conflict, "set {set} has push descriptors in {pushing}, but not in {allocating}");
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

fn conflict(slots: [Slot; 2], parties: [usize; 2], findings: &Findings<'_>) -> Finding {
    let [one, other] = findings.who(parties);
    let [first, second] = slots.map(slot_in_words);
    let reason = format!("{one} has {first}, but {other} has {second}");
    Finding { binding: slots[0].binding(), path: None, parties, offsets: None, reason }
}
