//! Collects the stages and the overrides, and builds the layout.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::claims::{Claim, Demands};
use super::merge::Claims;
use super::pipeline::check_set_count;
use super::push::PushPolicy;
use super::{Override, PipelineLayout, PushRange, SetLayout, invalid};
use crate::error::{Error, Result};
use crate::reflect::{Binding, BindingKey, EntryPoint};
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

impl<'m> Builder<'m> {
    pub(super) fn new(entry_points: Vec<EntryPoint<'m>>) -> Self {
        Self {
            entry_points,
            runtime_arrays: Override::new(),
            overrides: Vec::new(),
            rules: Vec::new(),
            fixed_sets: BTreeMap::new(),
            widening: Stages::empty(),
            takes_all_declared: false,
            push: PushPolicy::PerStage,
        }
    }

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
        let Demands { claims, push_ranges } =
            Demands::of(&self.entry_points, self.takes_all_declared)?;
        let sets = self.sets(&claims)?;
        PipelineLayout::from_parts(sets, self.push.ranges(push_ranges, self.widening)?)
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
