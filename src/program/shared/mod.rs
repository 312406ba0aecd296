//! One descriptor set of several programs, and whether they agree on it.

mod contents;

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;

pub(super) use self::contents::first_conflict;
use super::blocks::{Comparison, Purpose};
use super::link::{Modules, joined};
use super::reload::slot_in_words;
use super::roots::{Claim, Declaration, Sharing};
use super::{Change, DescriptorWrites, Linked, LinkedStage, Parameter, Pointer, Program, Resource};
use crate::error::{Detail, Error, ErrorKind, Result, bail, quoted};
use crate::hash::FastMap;
use crate::pipeline::{PipelineLayout, SetLayout, Slot};
use crate::reflect::Site;
use crate::sort::Sort;

/// Checks that the sharers agree on the names and the contents of a set. One error has all findings.
///
/// If the first sharer is a [`SharedSet`], the others must also have nothing that it lacks.
pub(super) fn check(set: u32, sharers: &[Sharer<'_>]) -> Result<()> {
    let modules = sharers.iter().flat_map(|sharer| &sharer.program.0.modules);
    let mut comparison = Comparison::new(Purpose::Agreement, modules);
    let mut findings = Conflicts::new(set, sharers.iter().map(|sharer| sharer.who));
    contents::check_names(sharers, &mut comparison, &mut findings)?;
    contents::check_each(sharers, &mut comparison, &mut findings)?;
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

pub(super) struct Sharer<'p> {
    who: Who<'p>,
    pub(super) program: &'p Program,
    /// By binding.
    claims: Vec<Claim<'p>>,
}

impl<'p> Sharer<'p> {
    /// All that a program lists in a set.
    pub(super) fn new(who: Who<'p>, program: &'p Program, set: u32) -> Self {
        let all = program.roots();
        let first = program.roots_at(Site::Binding(set, 0)).start;
        let end = program.roots_at(Site::Binding(set, u32::MAX)).end;
        let sites = all[first..end].chunk_by(|a, b| a.site == b.site);
        Self { who, program, claims: sites.flat_map(|it| program.claims_at(it[0].site)).collect() }
    }
}

struct Conflicts<'p> {
    set: u32,
    /// By the sharers' numbers.
    who: Vec<Who<'p>>,
    details: Vec<Detail>,
}

impl<'p> Conflicts<'p> {
    fn new(set: u32, sharers: impl Iterator<Item = Who<'p>>) -> Self {
        Self { set, who: sharers.collect(), details: Vec::new() }
    }

    fn who(&self, sharers: [usize; 2]) -> [Who<'p>; 2] {
        sharers.map(|sharer| self.who[sharer])
    }

    /// Whether sharer 0 is a set that was made before.
    fn has_set(&self) -> bool {
        self.who.first() == Some(&Who::Set)
    }

    /// Two sharers differ at a binding. The other facts are those of [`Detail::SetMismatch`].
    fn add(
        &mut self,
        binding: u32,
        path: Option<String>,
        sharers: [usize; 2],
        offsets: Option<[u64; 2]>,
        reason: String,
    ) {
        let programs = self.who(sharers).map(Who::position);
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

/// Whether two sorted lists of sharers have one in common.
fn have_a_sharer(one: &[usize], other: &[usize]) -> bool {
    let (fewer, more) = if one.len() < other.len() { (one, other) } else { (other, one) };
    fewer.iter().any(|sharer| more.binary_search(sharer).is_ok())
}

/// The layout that has every sharer's slots, with all their stages and the larger counts.
pub(super) fn unite_slots<'p>(
    set: u32,
    sharers: impl Iterator<Item = (Who<'p>, &'p PipelineLayout)> + Clone,
) -> Result<SetLayout> {
    let mut findings = Conflicts::new(set, sharers.clone().map(|(who, _)| who));
    // With each slot, the first sharer that has it.
    let mut slots = BTreeMap::<u32, (Slot, usize)>::new();
    let mut pushing = None;
    let mut allocating = None;
    for (number, (who, whole)) in sharers.enumerate() {
        let Some(layout) = whole.sets().get(set as usize) else { continue };
        if layout.is_push() {
            pushing.get_or_insert(who);
        } else if !layout.bindings().is_empty() {
            allocating.get_or_insert(who);
        }
        for &slot in layout.bindings() {
            let (known, first) = slots.entry(slot.binding()).or_insert((slot, number));
            if let Some(both) = united(*known, slot) {
                *known = both;
                continue;
            }
            let [one, other] = findings.who([*first, number]);
            let [earlier, own] = [*known, slot].map(slot_in_words);
            let reason = format!("{one} has {earlier}, but {other} has {own}");
            findings.add(slot.binding(), None, [*first, number], None, reason);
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
    let fixed = |it: Slot| (it.descriptor_type(), it.flags(), it.immutable_samplers());
    if fixed(one) != fixed(other) {
        return None;
    }
    let count = one.count().max(other.count());
    let types = Vec::from_iter(one.mutable_types().chain(other.mutable_types()));
    let slot =
        Slot::new(one.binding(), one.descriptor_type(), count, one.stages() | other.stages());
    let slot = slot.with_flags(one.flags()).with_mutable_types(&types);
    Some(one.immutable_samplers().map_or(slot, |key| slot.with_immutable_samplers(key)))
}

/// One descriptor set of several programs, under the names of them all.
///
/// A renderer binds a frame's set once for all its pipelines, and a material's set for all its
/// variants. A [`Bundle`](crate::program::Bundle) makes such sets, and a pipeline that is linked later joins
/// one with [`shared_set`](crate::pipeline::Builder::shared_set). It owns all that it needs, and a clone
/// is cheap.
///
/// ```
/// use spirv_lens::program::SharedSet;
/// use spirv_lens::Program;
///
#[doc = given!(scene = "sets/scene.vert", plain = "sets/plain.frag")]
/// let forward = Program::builder([scene.entry_point("main")?, plain.entry_point("main")?]);
/// let shadow = Program::builder([scene.entry_point("main")?]);
///
/// let frame = SharedSet::new(0, [&forward.link()?, &shadow.link()?])?;
/// let shadow = shadow.shared_set(&frame).link()?;
/// assert_eq!(&shadow.layout().sets()[0], frame.layout());
///
/// let mut bytes = [0; 84];
/// frame.parameter("frame.time")?.write(&mut bytes, 1.5_f32)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct SharedSet {
    set: u32,
    /// A program without stages, which has this set alone.
    program: Program,
    /// Its roots, as later programs are compared with them.
    claims: Arc<[(usize, Sharing)]>,
}

impl SharedSet {
    /// Unites what the programs have in one set: each slot gets all their stages and the largest
    /// count. A program may have only some of the bindings, or a part of a block, or no such set.
    ///
    /// Programs that were loaded will do. What
    /// [linking](crate::pipeline::Builder::link) allows as deliberate aliasing stays allowed. It does
    /// not mind two names for one binding, since stages often call one buffer differently.
    ///
    /// ```
    /// # use spirv_lens::{Program, program::SharedSet};
    #[doc = given!(plain = "sets/plain.frag", bumpy = "sets/bumpy.frag")]
    /// # let plain = Program::builder(plain.entry_points()).link()?;
    /// # let bumpy = Program::builder(bumpy.entry_points()).link()?;
    /// // Only `plain` has `albedo`, and only `bumpy` has `normals`.
    /// let material = SharedSet::new(1, [&plain, &bumpy])?;
    /// let paths: Vec<_> = material.resources().map(|it| it.path().to_owned()).collect();
    /// assert_eq!(paths, ["material", "albedo", "normals"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the programs have different types or flags at a binding, need different views of an image,
    /// or have one name at two bindings. If a member has two offsets, types or strides, also behind
    /// pointers, or two members share a byte. Each [detail](crate::error::Detail::SetMismatch) says
    /// which programs disagree, by their positions.
    pub fn new<'p>(set: u32, programs: impl IntoIterator<Item = &'p Program>) -> Result<Self> {
        let numbered = programs.into_iter().enumerate();
        let sharers =
            Vec::from_iter(numbered.map(|(at, it)| Sharer::new(Who::Program(at), it, set)));
        let layout = unite_slots(set, sharers.iter().map(|it| (it.who, it.program.layout())))?;
        check(set, &sharers)?;
        Self::of_checked(set, layout, &sharers)
    }

    pub(super) fn of_checked(set: u32, layout: SetLayout, sharers: &[Sharer<'_>]) -> Result<Self> {
        let layout = PipelineLayout::builder([]).fixed_set(set, layout).build()?;
        let mut modules = Modules::default();
        let mut declarations = Vec::new();
        let mut sharing_stages = Vec::new();
        let mut known_stages = HashSet::new();
        let mut sharings = FastMap::<_, Vec<_>>::default();
        for Sharer { program, claims, .. } in sharers {
            // All are kept, since what a resource is called may depend on another stage's module.
            let numbers = Vec::from_iter(program.0.modules.iter().map(|it| modules.index_of(it)));
            for stage in program.users() {
                let module_index = numbers[stage.module_index()];
                if known_stages.insert((module_index, stage.stage, stage.name.clone())) {
                    let module = modules.owned[module_index as usize].clone();
                    sharing_stages.push(LinkedStage { module, module_index, ..stage.clone() });
                }
            }
            for at_site in claims.chunk_by(|a, b| a.site() == b.site()) {
                for index in program.declared_at(at_site[0].site()) {
                    let own = program.declaration(index);
                    let root = program.root_of(index);
                    let Ok(at) = at_site.binary_search_by_key(&root, |it| it.root) else {
                        continue;
                    };
                    let module = numbers[own.module as usize];
                    declarations.push(Declaration { module, ..*own });
                    sharings.entry((module, own.variable)).or_default().push(at_site[at].sharing);
                }
            }
        }
        let program = Program::new(Linked {
            layout: Arc::new(layout),
            modules: modules.owned,
            declarations: joined(declarations),
            sharing_stages,
            ..Linked::default()
        });

        let mut claims = Vec::new();
        for (index, declaration) in program.0.declarations.iter().enumerate() {
            let own =
                sharings.get(&(declaration.module, declaration.variable)).into_iter().flatten();
            claims.extend(own.map(|&sharing| (program.root_of(index), sharing)));
        }
        claims.order();
        claims.dedup();
        Ok(Self { set, program, claims: claims.into() })
    }

    /// The number of the set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The layout to allocate the set with.
    pub fn layout(&self) -> &SetLayout {
        &self.program.layout().sets()[self.set as usize]
    }

    /// As [`Program::resource`]. Its stages and access are those of all the programs.
    ///
    /// # Errors
    ///
    /// If nothing in this set has that path, or several things do.
    pub fn resource(&self, path: &str) -> Result<Resource> {
        self.program.resource(path)
    }

    /// As [`Program::resources`], for this set.
    pub fn resources(&self) -> impl Iterator<Item = Resource> + Clone {
        self.program.resources()
    }

    /// As [`Program::parameter`]. A struct has the members that any of the programs declares.
    ///
    /// # Errors
    ///
    /// If nothing in this set has that path, or several things do.
    pub fn parameter(&self, path: &str) -> Result<Parameter> {
        self.program.parameter(path)
    }

    /// As [`Program::parameters`], for this set.
    ///
    /// # Errors
    ///
    /// If structs are nested so that the list would exceed its limit.
    pub fn parameters(&self) -> Result<impl Iterator<Item = Parameter> + Clone> {
        self.program.parameters()
    }

    /// As [`Program::pointer`]. Its stages and access are those of all the programs.
    ///
    /// # Errors
    ///
    /// If no one device address in this set has that path.
    pub fn pointer(&self, path: &str) -> Result<Pointer> {
        self.program.pointer(path)
    }

    /// As [`Program::pointers`], for this set.
    pub fn pointers(&self) -> impl Iterator<Item = Pointer> + Clone {
        self.program.pointers()
    }

    /// Starts a list of descriptors for this set. What it calls
    /// [unwritten](DescriptorWrites::unwritten) is of this set alone.
    pub fn descriptor_writes(&self) -> DescriptorWrites {
        self.program.descriptor_writes()
    }

    /// As [`Program::changes`], for the layout, resources and blocks of this set.
    pub fn changes(
        &self,
        reloaded: &Self,
    ) -> impl ExactSizeIterator<Item = Change> + Clone + use<> {
        self.program.changes(&reloaded.program)
    }

    #[cfg(feature = "heaps")]
    pub(crate) fn as_program(&self) -> &Program {
        &self.program
    }

    /// What a program that is linked with it is compared with.
    pub(super) fn as_sharer(&self) -> Sharer<'_> {
        let program = &self.program;
        let claim = |&(root, sharing): &_| Claim { program, root, sharing, owner: 0 };
        Sharer { who: Who::Set, program, claims: self.claims.iter().map(claim).collect() }
    }
}

debug_by_accessors!(SharedSet: set layout);
