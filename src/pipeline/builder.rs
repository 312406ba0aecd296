//! Collects the stages and the overrides, and builds the layout.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::invalid;
use super::layout::{PipelineLayout, check_set_count};
use super::merge::{Claim, Claims, Need};
use super::overrides::Override;
use super::push::{PushRange, absorb};
use super::set::SetLayout;
use crate::error::{Error, ErrorKind, Result};
use crate::reflect::binding::Binding;
use crate::reflect::entry_point::EntryPoint;
use crate::reflect::{BindingKey, PushConstants};
use crate::resource::Role;
use crate::usage::Flags;
use crate::vulkan::{BindingFlags, Stages};

type Rule<'m> = Arc<dyn Fn(Binding<'m>) -> Option<Override> + Send + Sync + 'm>;

/// Merges entry points into a [`PipelineLayout`]. [`PipelineLayout::builder`] makes one.
///
/// ```
/// use spirv_lens::pipeline::Override;
/// use spirv_lens::vulkan::BindingFlags;
/// use spirv_lens::{DescriptorType, Module, PipelineLayout};
///
/// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// # let module = Module::from_bytes(&bytes)?;
/// let layout = PipelineLayout::builder(module.entry_points())
///     .binding("camera", Override::new().dynamic())
///     .binding((2, 0), Override::new().count(1024).flags(BindingFlags::PARTIALLY_BOUND))
///     .rule(|binding| binding.name()?.ends_with("_dyn").then(|| Override::new().dynamic()))
///     .build()?;
/// assert_eq!(layout.sets()[0].bindings()[0].descriptor_type(), DescriptorType::UniformBufferDynamic);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Builder<'m> {
    entry_points: Vec<EntryPoint<'m>>,
    /// The default count and the flags of runtime arrays.
    runtime_arrays: Override,
    overrides: Vec<(BindingKey, Override)>,
    rules: Vec<Rule<'m>>,
    fixed_sets: BTreeMap<u32, SetLayout>,
    widening: Stages,
    takes_all_declared: bool,
    push: PushPolicy,
}

#[derive(Clone, Copy, Debug)]
enum PushPolicy {
    PerStage,
    Single,
    Fixed(PushRange),
}

impl PipelineLayout {
    /// Starts the layout that serves all these entry points.
    pub fn builder<'m>(entry_points: impl IntoIterator<Item = EntryPoint<'m>>) -> Builder<'m> {
        Builder {
            entry_points: entry_points.into_iter().collect(),
            runtime_arrays: Override::new(),
            overrides: Vec::new(),
            rules: Vec::new(),
            fixed_sets: BTreeMap::new(),
            widening: Stages::empty(),
            takes_all_declared: false,
            push: PushPolicy::PerStage,
        }
    }
}

impl<'m> Builder<'m> {
    /// The capacity of each runtime array of descriptors that has no [count](Override::count) of its own.
    pub fn runtime_array_count(self, count: u32) -> Self {
        Self { runtime_arrays: self.runtime_arrays.count(count), ..self }
    }

    /// Binding flags for every runtime array of descriptors, such as partially bound.
    pub fn runtime_array_flags(self, flags: BindingFlags) -> Self {
        Self { runtime_arrays: self.runtime_arrays.flags(flags), ..self }
    }

    /// Changes the binding with a name, or at a `(set, binding)`. It must be in the layout.
    pub fn binding(mut self, key: impl Into<BindingKey>, changes: Override) -> Self {
        self.overrides.push((key.into(), changes));
        self
    }

    /// Asks a function about each binding, for conventions such as a suffix in the name. Rules
    /// come before the overrides of [`binding`](Self::binding), and skip fixed sets.
    pub fn rule(
        mut self,
        rule: impl Fn(Binding<'m>) -> Option<Override> + Send + Sync + 'm,
    ) -> Self {
        self.rules.push(Arc::new(rule));
        self
    }

    /// Uses the engine's own layout for a set. The shaders are checked against it.
    pub fn fixed_set(mut self, set: u32, layout: SetLayout) -> Self {
        self.fixed_sets.insert(set, layout);
        self
    }

    /// Adds stages to every binding, so that more pipelines can share their sets, and to a
    /// [single push range](Self::single_push_range). Fixed sets and input attachments keep theirs.
    pub fn widen_stages(self, stages: Stages) -> Self {
        Self { widening: self.widening | stages, ..self }
    }

    /// Takes every binding that the modules declare, not only those that the entry points use.
    pub fn all_declared(self) -> Self {
        Self { takes_all_declared: true, ..self }
    }

    /// Gives all stages that have push constants one range, which covers them all.
    pub fn single_push_range(self) -> Self {
        Self { push: PushPolicy::Single, ..self }
    }

    /// Uses the engine's own push range. The shaders are checked against it.
    pub fn fixed_push_range(self, range: PushRange) -> Self {
        Self { push: PushPolicy::Fixed(range), ..self }
    }

    /// Builds the layout.
    ///
    /// # Errors
    ///
    /// If variables conflict, a runtime array has no count, or an override matches nothing or
    /// breaks a rule of Vulkan. The message names the set, binding, variables and stages.
    pub fn build(&self) -> Result<PipelineLayout> {
        let (mut claims, mut ranges) = (Vec::with_capacity(16), Vec::new());
        // Claims on a whole module are the same for all its entry points of one stage.
        let mut seen = BTreeSet::new();
        for &entry in &self.entry_points {
            let stage = Stages::from(entry.vulkan_stage()?);
            let is_conservative = entry.module.parsed.resource_usage.is_conservative;
            let is_first = (is_conservative || self.takes_all_declared)
                && seen.insert((entry.module.address(), stage));
            if is_first || !is_conservative {
                add_used(entry, stage, &mut claims, &mut ranges)?;
            }
            if is_first && self.takes_all_declared {
                // An attachment that another stage of the module declares is not this stage's to have.
                let is_legal = |binding: &Binding<'m>| {
                    stage == Stages::FRAGMENT || binding.input_attachment_index().is_none()
                };
                claims.extend(
                    entry
                        .module
                        .bindings()
                        .filter(is_legal)
                        .map(|binding| Claim::new(binding, stage, Need::Declared)),
                );
            }
        }
        claims.sort_by_key(|claim| claim.at);
        PipelineLayout::from_parts(self.sets(&claims)?, self.push_ranges(ranges)?)
    }

    fn sets(&self, claims: &[Claim<'m>]) -> Result<Vec<SetLayout>> {
        let overrides = self.resolve_overrides(claims)?;
        let highest =
            claims.last().map(|claim| claim.at.0).max(self.fixed_sets.keys().next_back().copied());
        let count = highest.map_or(0, |highest| u64::from(highest) + 1);
        check_set_count(count)?;
        let mut sets = vec![SetLayout::default(); count as usize];
        for (&set, layout) in &self.fixed_sets {
            sets[set as usize].clone_from(layout);
        }
        for in_set in claims.chunk_by(|a, b| a.at.0 == b.at.0) {
            let set = in_set[0].at.0;
            let groups = || in_set.chunk_by(|a, b| a.at == b.at).map(Claims);
            if let Some(fixed) = self.fixed_sets.get(&set) {
                groups()
                    .try_for_each(|group| group.check_against(fixed.binding(group.0[0].at.1)))?;
                continue;
            }
            let mut slots = Vec::with_capacity(in_set.len());
            for group in groups() {
                let by_rule = self
                    .rules
                    .iter()
                    .flat_map(|rule| group.0.iter().filter_map(|claim| rule(claim.binding)));
                let changes = by_rule
                    .chain(overrides.get(&group.0[0].at).copied())
                    .fold(Override::new(), Override::then);
                slots.push(group.merge(changes, self.runtime_arrays, self.widening)?);
            }
            sets[set as usize] = SetLayout::checked(slots, |slot| {
                groups()
                    .filter(|group| group.0[0].at.1 == slot.binding)
                    .map(Claims::describe)
                    .collect()
            })?;
        }
        Ok(sets)
    }

    /// The overrides by set and binding.
    fn resolve_overrides(&self, claims: &[Claim<'m>]) -> Result<BTreeMap<(u32, u32), Override>> {
        let mut resolved = BTreeMap::<(u32, u32), Override>::new();
        for (key, changes) in &self.overrides {
            let meant = key.select(claims.iter().map(|claim| claim.binding)).map_err(|error| {
                Error::new(
                    error.kind(),
                    format!("an override matches no binding that the layout has: {error}"),
                )
            })?;
            for binding in meant {
                if self.fixed_sets.contains_key(&binding.set()) {
                    return Err(invalid(format!(
                        "the override for {key} is in set {}, which is fixed",
                        binding.set()
                    )));
                }
                let known = resolved.entry((binding.set(), binding.binding())).or_default();
                *known = known.then(*changes);
            }
        }
        Ok(resolved)
    }

    fn push_ranges(&self, by_stage: Vec<PushRange>) -> Result<Vec<PushRange>> {
        match self.push {
            PushPolicy::PerStage if by_stage.len() < 2 => Ok(by_stage),
            PushPolicy::PerStage => {
                let mut ranges = Vec::with_capacity(by_stage.len());
                by_stage.into_iter().for_each(|range| {
                    absorb(&mut ranges, range, |known| known.bytes() == range.bytes())
                });
                Ok(ranges)
            }
            PushPolicy::Single => Ok(by_stage
                .into_iter()
                .reduce(PushRange::hull)
                .map(|all| all.widened(self.widening))
                .into_iter()
                .collect()),
            PushPolicy::Fixed(fixed) => {
                match by_stage.into_iter().find(|&needed| fixed.hull(needed) != fixed) {
                    None => Ok(vec![fixed]),
                    Some(needed) => Err(invalid(format!(
                        "{} needs the push-constant bytes {:?}, and the fixed range gives {:?} to {}",
                        needed.stages(),
                        needed.bytes(),
                        fixed.bytes(),
                        fixed.stages()
                    ))),
                }
            }
        }
    }
}

/// Adds the claims of what an entry point uses, and its stage's push range.
fn add_used<'m>(
    entry: EntryPoint<'m>,
    stage: Stages,
    claims: &mut Vec<Claim<'m>>,
    ranges: &mut Vec<PushRange>,
) -> Result<()> {
    for (variable, flags) in entry.resources() {
        let need = if flags.contains(Flags::NAMED) { Need::Named } else { Need::Listed };
        match variable.row().role {
            Role::Binding => claims.push(Claim::new(Binding { variable }, stage, need)),
            Role::PushConstants => {
                if let Some(range) = PushRange::of(PushConstants { variable }, stage)? {
                    absorb(ranges, range, |known| known.stages() == stage);
                }
            }
            Role::Unbound if need == Need::Named => {
                let (name, user) = (variable.describe(), entry.describe());
                let message = format!(
                    "{name} in {user} has no Binding decoration: give it one in the shader"
                );
                return Err(Error::new(ErrorKind::Indeterminate, message));
            }
            _ => {}
        }
    }
    Ok(())
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("entry_points", &self.entry_points)
            .field("overrides", &self.overrides)
            .field("push", &self.push)
            .finish_non_exhaustive()
    }
}
