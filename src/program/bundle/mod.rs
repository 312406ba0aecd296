//! [`Bundle`]: all pipelines of an engine, linked in one call and stored as one value.

mod builder;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

pub use self::builder::BundleBuilder;
use super::blocks::{Comparison, Purpose};
use super::shared::{Sharer, Who, first_conflict};
use super::warnings::kept;
use super::{Change, ChangeKind, Invalidated, Pointer, Program, SharedSet, Warning};
use crate::error::{Result, bail, not_found, quoted};
use crate::hash::FastSet;
use crate::reflect::compilers::source_names;
use crate::reflect::{DeclaredField, Field};
use crate::requirements::Requirements;

/// The [`Program`]s of an engine under their names, with the sets that they share.
///
/// It owns all that it needs, the code included, and a clone is cheap. With the feature `serde` it is
/// stored as one value, with each module once.
///
/// ```
/// use spirv_lens::program::Bundle;
/// use spirv_lens::Program;
///
#[doc = given!(scene = "sets/scene.vert", plain = "sets/plain.frag")]
/// let [scene, plain] = [scene.entry_point("main")?, plain.entry_point("main")?];
/// let bundle = Bundle::builder()
///     .pipeline("shadow", Program::builder([scene]))
///     .pipeline("plain", Program::builder([scene, plain]))
///     .share(0)
///     .link()?;
/// assert_eq!(bundle.program("shadow")?.layout().compatible_sets(bundle.program("plain")?.layout()), 1);
///
/// let mut bytes = [0; 84];
/// bundle.shared_set("shadow", 0)?.parameter("frame.time")?.write(&mut bytes, 1.5_f32)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Bundle(pub(super) Arc<Contents>);

pub(super) struct Contents {
    programs: Vec<(Box<str>, Program)>,
    positions: HashMap<Box<str>, usize>,
    pub(super) shares: Vec<(Share, SharedSet)>,
    /// By a pipeline's position and a set's number, the position of the share.
    shares_by_member: HashMap<(usize, u32), usize>,
    pub(super) allowed_structs: Vec<String>,
    requirements: OnceLock<Requirements>,
    warnings: OnceLock<Vec<BundleWarning>>,
}

/// A set that some pipelines share.
#[derive(PartialEq)]
pub(super) struct Share {
    pub(super) set: u32,
    /// Their positions, sorted. Never empty.
    pub(super) members: Vec<usize>,
}

fn positions_by_name<'n>(names: impl Iterator<Item = &'n str>) -> Result<HashMap<Box<str>, usize>> {
    let mut positions = HashMap::new();
    for (position, name) in names.enumerate() {
        if positions.insert(name.into(), position).is_some() {
            bail!(InvalidArgument, "two pipelines are named {}", quoted(name));
        }
    }
    Ok(positions)
}

impl Bundle {
    /// Starts on a bundle.
    pub fn builder<'m>() -> BundleBuilder<'m> {
        BundleBuilder::default()
    }

    /// Each program has its shared sets in its layout already, and agrees on them with the others.
    pub(super) fn of_linked(
        programs: Vec<(Box<str>, Program)>,
        shares: Vec<Share>,
        allowed_structs: Vec<String>,
    ) -> Result<Self> {
        let mut shares_by_member = HashMap::new();
        let mut with_sets = Vec::new();
        for share in shares {
            let Share { set, ref members } = share;
            let mut sharers = Vec::new();
            for &at in members {
                let who = Who::Pipeline(at, &programs[at].0);
                if shares_by_member.insert((at, set), with_sets.len()).is_some() {
                    let remedy = "name all its pipelines in one call";
                    bail!(InvalidArgument, "{who} is to share set {set} twice: {remedy}");
                }
                sharers.push(Sharer::new(who, &programs[at].1, set));
            }
            let layout = sharers[0].program.layout().sets()[set as usize].clone();
            with_sets.push((share, SharedSet::of_checked(set, layout, &sharers)?));
        }
        Ok(Self(Arc::new(Contents {
            positions: positions_by_name(programs.iter().map(|(name, _)| &**name))?,
            programs,
            shares: with_sets,
            shares_by_member,
            allowed_structs,
            requirements: OnceLock::new(),
            warnings: OnceLock::new(),
        })))
    }

    /// The program of a pipeline.
    ///
    /// # Errors
    ///
    /// If no pipeline has that name.
    pub fn program(&self, pipeline: &str) -> Result<&Program> {
        Ok(&self.0.programs[self.position(pipeline)?].1)
    }

    /// Every pipeline's name and program, in the order in which they were given.
    pub fn programs(&self) -> impl ExactSizeIterator<Item = (&str, &Program)> + Clone {
        self.0.programs.iter().map(|(name, program)| (&**name, program))
    }

    /// The set with this number that a pipeline shares with others.
    ///
    /// # Errors
    ///
    /// If no pipeline has that name, or it does not share that set.
    pub fn shared_set(&self, pipeline: &str, set: u32) -> Result<&SharedSet> {
        match self.0.shares_by_member.get(&(self.position(pipeline)?, set)) {
            Some(&share) => Ok(&self.0.shares[share].1),
            None => bail!(NotFound, "the pipeline {} does not share set {set}", quoted(pipeline)),
        }
    }

    /// What a device must have for all pipelines together.
    pub fn requirements(&self) -> &Requirements {
        self.0.requirements.get_or_init(|| {
            let mut all = Requirements::default();
            self.programs().for_each(|(_, program)| all.join(program.requirements()));
            all
        })
    }

    /// Each program's [warnings](Program::warnings), and then those between pipelines.
    pub fn warnings(&self) -> impl ExactSizeIterator<Item = &BundleWarning> + Clone {
        self.0.warnings.get_or_init(|| find_warnings(self)).iter()
    }

    /// What differs in a bundle that replaces this one: in each shared set, and then in each pipeline.
    /// A pipeline must be created again unless its two programs are equal.
    pub fn changes(
        &self,
        reloaded: &Self,
    ) -> impl ExactSizeIterator<Item = BundleChange> + Clone + use<> {
        let mut all = Vec::new();
        let mut add = |pipeline: &str, shared_set, change| {
            all.push(BundleChange { pipeline: pipeline.to_owned(), shared_set, change });
        };
        let anew =
            |kind, set, text: &str| Change::general(kind, Invalidated::all(), set, text.to_owned());
        for (Share { set, members }, new) in &reloaded.0.shares {
            let names = members.iter().map(|&at| &*reloaded.0.programs[at].0);
            let earlier = |name| self.0.shares_by_member.get(&(*self.0.positions.get(name)?, *set));
            let mut known = names.clone().filter(|&name| self.0.positions.contains_key(name));
            // It is the set that it was only if all its pipelines that existed had one and the same.
            let first =
                known.next().filter(|&first| known.all(|other| earlier(other) == earlier(first)));
            match first.and_then(|name| Some((name, earlier(name)?))) {
                Some((name, &old)) => {
                    self.0.shares[old].1.changes(new).for_each(|it| add(name, Some(*set), it))
                }
                None => {
                    let text = format!("set {set} is shared by other pipelines now");
                    let change = anew(ChangeKind::SetLayout, Some(*set), &text);
                    add(&reloaded.0.programs[members[0]].0, Some(*set), change);
                }
            }
        }
        for (name, new) in reloaded.programs() {
            match self.0.positions.get(name) {
                Some(&at) => self.0.programs[at].1.changes(new).for_each(|it| add(name, None, it)),
                None => add(name, None, anew(ChangeKind::PipelineAdded, None, "it is new")),
            }
        }
        for (name, _) in
            self.programs().filter(|(name, _)| !reloaded.0.positions.contains_key(*name))
        {
            add(name, None, anew(ChangeKind::PipelineRemoved, None, "it is gone"));
        }
        all.into_iter()
    }

    fn position(&self, pipeline: &str) -> Result<usize> {
        let found = self.0.positions.get(pipeline).copied();
        found.ok_or_else(|| not_found("pipeline", pipeline, self.programs().map(|(name, _)| name)))
    }
}

/// Two bundles are equal if their stored forms are.
impl PartialEq for Bundle {
    fn eq(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|it| Vec::from_iter(it.0.shares.iter().map(|(share, _)| share)));
        self.0.programs == other.0.programs
            && own == others
            && self.0.allowed_structs == other.0.allowed_structs
    }
}

impl Eq for Bundle {}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.programs()).finish()
    }
}

/// A [`Change`] in one pipeline of a [`Bundle`], or in a set that it shares.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BundleChange {
    pipeline: String,
    shared_set: Option<u32>,
    change: Change,
}

impl BundleChange {
    /// The name of the pipeline. For a shared set, it is one of those that share it.
    pub fn pipeline(&self) -> &str {
        &self.pipeline
    }

    /// The number of the shared set, if the change is one of that.
    pub fn shared_set(&self) -> Option<u32> {
        self.shared_set
    }
}

impl Deref for BundleChange {
    type Target = Change;

    fn deref(&self) -> &Change {
        &self.change
    }
}

impl fmt::Display for BundleChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner = if self.shared_set.is_some() { "a shared set of " } else { "" };
        write!(f, "in {owner}{}, {}", quoted(&self.pipeline), self.change)
    }
}

/// The pointers of one pipeline that are looked behind.
const MOST_POINTERS: usize = 1024;

/// A [`Warning`] about one pipeline of a [`Bundle`], or about two.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BundleWarning {
    pipelines: Vec<String>,
    warning: Warning,
}

impl BundleWarning {
    /// The names of the pipelines.
    pub fn pipelines(&self) -> &[String] {
        &self.pipelines
    }

    /// What is wrong with them.
    pub fn warning(&self) -> &Warning {
        &self.warning
    }
}

impl fmt::Display for BundleWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.pipelines.iter().map(|name| quoted(name)));
        write!(f, "in {}, {}", names.join(" and "), self.warning)
    }
}

fn find_warnings(bundle: &Bundle) -> Vec<BundleWarning> {
    let programs = &bundle.0.programs;
    let about = |positions: &[usize], warning| BundleWarning {
        pipelines: positions.iter().map(|&at| programs[at].0.to_string()).collect(),
        warning,
    };
    let mut all = Vec::new();
    for (at, (_, program)) in programs.iter().enumerate() {
        all.extend(program.warnings().map(|warning| about(&[at], warning.clone())));
    }
    for (Share { set, members }, _) in &bundle.0.shares {
        let first = programs[members[0]].1.layout();
        let layouts = members.iter().map(|&at| (at, programs[at].1.layout()));
        let others = layouts.filter(|&(_, it)| !std::ptr::eq(it, first));
        let mut compatible = others.map(|(at, layout)| (at, first.compatible_sets(layout) as u32));
        if let Some((at, lower_set)) = compatible.find(|(_, count)| count <= set) {
            all.push(about(&[members[0], at], Warning::DisturbedSet { set: *set, lower_set }));
        }
    }
    for (name, (positions, difference)) in struct_layouts(bundle) {
        all.push(about(&positions, Warning::StructLayouts { name, difference }));
    }
    all
}

/// Each name of a struct behind pointers that two pipelines lay out differently, with those and how.
fn struct_layouts(bundle: &Bundle) -> Vec<(String, ([usize; 2], String))> {
    let used = |(_, program): (_, &Program)| {
        Vec::from_iter(program.pointers().take(MOST_POINTERS).filter(|it| !it.access().is_empty()))
    };
    let pointers = Vec::from_iter(bundle.programs().map(used));
    // By name, each declaration, and the strides at which they stand in rows.
    let mut structs = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for (owner, own) in pointers.iter().enumerate() {
        let mut seen = FastSet::default();
        for block in own.iter().flat_map(Pointer::blocks) {
            for part in block.root().parts(false, &mut seen) {
                let whole = part.without_arrays();
                let name = source_names::of_struct(whole.ty());
                let Some(name) = name.filter(|_| whole.is_struct()) else { continue };
                let (declared, strides) = structs.entry(name).or_default();
                // A struct of one struct is laid out as that is, which has a name of its own.
                if whole.innermost_struct() == whole {
                    declared.push(DeclaredField { owner, field: Field::of_type(whole.ty()) });
                }
                let innermost_array = part.levels().take_while(|it| it.is_array()).last();
                let of_array = innermost_array.and_then(Field::array_stride);
                let of_pointer = block.stride().filter(|_| part == block.root());
                strides.extend(of_array.or(of_pointer).map(|stride| (owner, stride)));
            }
        }
    }
    structs.retain(|name, _| !bundle.0.allowed_structs.iter().any(|it| it == name));

    let who =
        Vec::from_iter(bundle.programs().zip(0..).map(|((name, _), at)| Who::Pipeline(at, name)));
    let modules = bundle.programs().flat_map(|(_, program)| program.modules());
    let mut comparison = Comparison::new(Purpose::Agreement, modules);
    let mut found = Vec::new();
    for (name, (declared, strides)) in structs {
        let conflict = first_conflict(name, &declared, &who, &mut comparison).or_else(|| {
            let &(first, known) = strides.first()?;
            let &(other, stride) = strides.iter().find(|it| it.0 != first && it.1 != known)?;
            Some(([first, other], format!("its rows have {known} bytes, and {stride}")))
        });
        found.extend(conflict.map(|conflict| (kept(name), conflict)));
    }
    found
}
