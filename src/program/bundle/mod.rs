//! [`Bundle`]: all pipelines of an engine, linked in one call and stored as one value.

mod builder;
mod warnings;

use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

pub use self::builder::BundleBuilder;
pub use self::warnings::BundleWarning;
use super::shared::{Party, Who};
use super::{Change, ChangeKind, Invalidated, Program, SharedSet};
use crate::error::{Result, bail, not_found, quoted};
use crate::requirements::Requirements;

/// The [`Program`]s of an engine under their names, with the sets that they share.
///
/// It owns all that it needs, the code included, and a clone is cheap. With the feature `serde` it is
/// stored as one value, with each module once.
///
/// ```
/// use spirv_lens::program::Bundle;
/// use spirv_lens::{Module, Program};
///
/// # let load = |name| -> Result<_, Box<dyn std::error::Error>> {
/// #     Ok(Module::from_bytes(&std::fs::read(format!("fixtures/sets/{name}.spv"))?)?.into_owned())
/// # };
/// let [scene, plain] = [load("scene.vert")?, load("plain.frag")?];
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
            let mut parties = Vec::new();
            for &at in members {
                let who = Who::Pipeline(at, &programs[at].0);
                if shares_by_member.insert((at, set), with_sets.len()).is_some() {
                    bail!(
                        InvalidArgument,
                        "{who} is to share set {set} twice: name all its pipelines in one call"
                    );
                }
                parties.push(Party::new(who, &programs[at].1, set));
            }
            let layout = parties[0].program.layout().sets()[set as usize].clone();
            with_sets.push((share, SharedSet::of_checked(set, layout, &parties)?));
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
        self.0.warnings.get_or_init(|| warnings::find(self)).iter()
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
        let everything = Invalidated::all();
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
                    let change =
                        Change::general(ChangeKind::SetLayout, everything, Some(*set), text);
                    add(&reloaded.0.programs[members[0]].0, Some(*set), change);
                }
            }
        }
        for (name, new) in reloaded.programs() {
            match self.0.positions.get(name) {
                Some(&at) => self.0.programs[at].1.changes(new).for_each(|it| add(name, None, it)),
                None => add(
                    name,
                    None,
                    Change::general(
                        ChangeKind::PipelineAdded,
                        everything,
                        None,
                        "it is new".to_owned(),
                    ),
                ),
            }
        }
        for (name, _) in
            self.programs().filter(|(name, _)| !reloaded.0.positions.contains_key(*name))
        {
            add(
                name,
                None,
                Change::general(
                    ChangeKind::PipelineRemoved,
                    everything,
                    None,
                    "it is gone".to_owned(),
                ),
            );
        }
        all.into_iter()
    }

    fn position(&self, pipeline: &str) -> Result<usize> {
        let known = self.programs().map(|(name, _)| name);
        self.0
            .positions
            .get(pipeline)
            .copied()
            .ok_or_else(|| not_found("pipeline", pipeline, known))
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
