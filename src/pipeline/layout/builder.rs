//! Collects the stages and the overrides, and builds the layout.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::claims::{Blamed, Claim, Claims, Demands, Policy};
use super::overrides::Overrides;
use super::push::PushPolicy;
use super::{MAKE_AGAIN, Override, PipelineLayout, PushRange, SetLayout, check_set_count, set};
use crate::error::{Error, ErrorKind, FindingKind, Result, bail};
use crate::reflect::{Binding, BindingKey, EntryPoint, Variable};
use crate::sort::equal_range;
use crate::vulkan::{BindingFlags, Stages};

type Rule<'m> = Arc<dyn Fn(Binding<'m>) -> Option<Override> + Send + Sync + 'm>;

/// Merges entry points into a [`PipelineLayout`], or with the feature `program` links them.
/// [`PipelineLayout::builder`] makes one.
///
/// ```
/// use spirv_lens::pipeline::Override;
/// use spirv_lens::vulkan::BindingFlags;
/// use spirv_lens::{DescriptorType, Module, PipelineLayout};
///
#[doc = given!(module = "forward.frag")]
/// let layout = PipelineLayout::builder(module.entry_points())
///     .binding("camera", Override::new().dynamic())
///     .binding((2, 0), Override::new().count(1024).flags(BindingFlags::PARTIALLY_BOUND))
///     .rule(|binding| binding.lookup_name()?.ends_with("_dyn").then(|| Override::new().dynamic()))
///     .build()?;
/// assert_eq!(layout.sets()[0].bindings()[0].descriptor_type(), DescriptorType::UniformBufferDynamic);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Builder<'m> {
    pub(crate) entry_points: Vec<EntryPoint<'m>>,
    policy: Policy,
    overrides: Vec<(BindingKey, Override)>,
    rules: Vec<Rule<'m>>,
    /// Sorted by number.
    pub(crate) fixed_sets: Vec<FixedSet>,
    /// Sorted.
    push_sets: Vec<u32>,
    requires_names: bool,
    /// Set by the first option that goes by names.
    naming: Option<Naming>,
    push: PushPolicy,
    pub(crate) linking: LinkOptions<'m>,
}

/// The code that knows every compiler's names. It is reached only through these pointers, so a program
/// that gives no option by name does not link it, which saves 80 KB.
#[derive(Clone, Copy)]
struct Naming {
    resolve: Resolve,
    has_name: fn(Binding<'_>) -> bool,
}

type Resolve =
    for<'m> fn(&[(BindingKey, Override)], &[Claim<'m>], &[EntryPoint<'m>]) -> Result<Overrides>;

const NAMING: Naming =
    Naming { resolve: Overrides::resolve, has_name: |it| it.lookup_name().is_some() };

/// A set whose layout is given.
#[derive(Clone)]
pub(crate) struct FixedSet {
    pub(crate) number: u32,
    pub(crate) layout: SetLayout,
    /// The `SharedSet` that it is from, if any. Only the layer that has that type looks into it.
    pub(crate) shared: Option<Arc<dyn Any + Send + Sync>>,
}

impl PipelineLayout {
    /// Starts the layout that serves all these entry points.
    pub fn builder<'m>(entry_points: impl IntoIterator<Item = EntryPoint<'m>>) -> Builder<'m> {
        Builder { entry_points: entry_points.into_iter().collect(), ..Builder::default() }
    }
}

impl<'m> Builder<'m> {
    /// The capacity of each runtime array of descriptors that has no [count](Override::count) of its own.
    ///
    /// ```
    /// # use spirv_lens::{ErrorKind, PipelineLayout};
    #[doc = given!(frag = "forward.frag")]
    /// // layout(set = 2, binding = 0) uniform sampler2D decals[];
    /// let builder = PipelineLayout::builder(frag.entry_points());
    /// assert_eq!(builder.build().unwrap_err().kind(), ErrorKind::MissingCount);
    ///
    /// let layout = builder.runtime_array_count(1024).build()?;
    /// assert_eq!(layout.sets()[2].bindings()[0].count(), 1024);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn runtime_array_count(mut self, count: u32) -> Self {
        self.policy.runtime_arrays.count = Some(count);
        self
    }

    /// Binding flags for every runtime array of descriptors, such as partially bound.
    pub fn runtime_array_flags(mut self, flags: BindingFlags) -> Self {
        self.policy.runtime_arrays.flags |= flags;
        self
    }

    /// Changes the binding with a name, or at a `(set, binding)`. It must be in the layout,
    /// unless the override is [optional](Override::optional), and a name must fit one binding only.
    ///
    /// ```
    /// # use spirv_lens::{DescriptorType, PipelineLayout, pipeline::Override};
    #[doc = given!(vert = "forward.vert")]
    /// let builder = PipelineLayout::builder(vert.entry_points());
    /// let layout = builder.binding("camera", Override::new().dynamic()).build()?;
    /// assert_eq!(layout.sets()[0].bindings()[0].descriptor_type(), DescriptorType::UniformBufferDynamic);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn binding(mut self, key: impl Into<BindingKey>, changes: Override) -> Self {
        self.overrides.push((key.into(), changes));
        Self { naming: Some(NAMING), ..self }
    }

    /// Asks a function about each binding, for conventions such as a suffix in the name. Rules
    /// come before the overrides of [`binding`](Self::binding). A fixed set stays as you give it, and a
    /// shared set must follow them already.
    ///
    /// Go by [`Binding::lookup_name`], which an anonymous block has too. A rule
    /// [requires names](Self::require_names), since it would do nothing to a stripped module.
    pub fn rule(self, rule: impl Fn(Binding<'m>) -> Option<Override> + Send + Sync + 'm) -> Self {
        self.rule_without_names(rule).require_names()
    }

    /// As [`rule`](Self::rule), for one that goes by numbers or types, and so suits a stripped module.
    pub fn rule_without_names(
        mut self,
        rule: impl Fn(Binding<'m>) -> Option<Override> + Send + Sync + 'm,
    ) -> Self {
        self.rules.push(Arc::new(rule));
        self
    }

    /// Makes a binding without a name an error, outside fixed sets. Optimizers strip names, and what
    /// goes by them would then give a release build another layout than a debug build.
    pub fn require_names(self) -> Self {
        Self { requires_names: true, naming: Some(NAMING), ..self }
    }

    /// Makes each binding whose variables need different types a
    /// [mutable](crate::DescriptorType::Mutable) one, as Slang's `.Handle` and DXC's
    /// `ResourceDescriptorHeap` need. Without this, such a binding is a conflict.
    #[doc(alias = "VK_EXT_mutable_descriptor_type")]
    pub fn mutable_descriptors(mut self) -> Self {
        self.policy.allows_mutable = true;
        self
    }

    /// Makes a set one of [push descriptors](SetLayout::is_push). A layout has one at most.
    #[doc(alias = "VK_KHR_push_descriptor")]
    pub fn push_descriptor_set(mut self, set: u32) -> Self {
        if let Err(at) = self.push_sets.binary_search(&set) {
            self.push_sets.insert(at, set);
        }
        self
    }

    /// Uses the engine's own layout for a set. The shaders are checked against it.
    ///
    /// ```
    /// # use spirv_lens::{DescriptorType, PipelineLayout, Stages, pipeline::{SetLayout, Slot}};
    #[doc = given!(vert = "forward.vert")]
    /// let frame = SetLayout::new([Slot::new(0, DescriptorType::UniformBuffer, 1, Stages::ALL)])?;
    /// let layout = PipelineLayout::builder(vert.entry_points()).fixed_set(0, frame.clone()).build()?;
    /// assert_eq!(layout.sets()[0], frame);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn fixed_set(self, set: u32, layout: SetLayout) -> Self {
        self.with_fixed_set(FixedSet { number: set, layout, shared: None })
    }

    pub(crate) fn with_fixed_set(mut self, fixed: FixedSet) -> Self {
        match self.fixed_sets.binary_search_by_key(&fixed.number, |it| it.number) {
            Ok(at) => self.fixed_sets[at] = fixed,
            Err(at) => self.fixed_sets.insert(at, fixed),
        }
        self
    }

    /// Adds stages to every binding, so that more pipelines can share their sets, and to a
    /// [single push range](Self::single_push_range). Fixed sets and input attachments keep theirs.
    ///
    /// A complement such as `!Stages::FRAGMENT` stands for every other [`Stage`](crate::Stage).
    ///
    /// ```
    /// # use spirv_lens::{PipelineLayout, Stages};
    #[doc = given!(vert = "forward.vert")]
    /// let layout = PipelineLayout::builder(vert.entry_points()).widen_stages(Stages::FRAGMENT).build()?;
    /// assert_eq!(layout.sets()[0].bindings()[0].stages(), Stages::VERTEX | Stages::FRAGMENT);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn widen_stages(mut self, stages: Stages) -> Self {
        self.policy.widening |= stages;
        self
    }

    /// Takes every binding that the modules declare, not only those that the entry points use.
    pub fn all_declared(mut self) -> Self {
        self.linking.takes_all_declared = true;
        self
    }

    /// Gives all stages that have push constants one range, which covers them all.
    ///
    /// ```
    /// # use spirv_lens::{PipelineLayout, Stages, pipeline::PushRange};
    #[doc = given!(stages)]
    /// // The vertex stage has bytes 0 to 64, and the fragment stage 64 to 84.
    /// let layout = PipelineLayout::builder(stages).runtime_array_count(16).single_push_range().build()?;
    /// let whole = PushRange::new(Stages::VERTEX | Stages::FRAGMENT, 0, 84);
    /// assert_eq!(layout.push_ranges(), [whole]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn single_push_range(self) -> Self {
        Self { push: PushPolicy::Single, ..self }
    }

    /// Uses the engine's own push range. The shaders are checked against it.
    pub fn fixed_push_range(self, range: PushRange) -> Self {
        Self { push: PushPolicy::Fixed(range), ..self }
    }

    /// Builds the layout. It does not compare the stages, but for the checks that `shared_set`,
    /// `traced_with` and `hit_group` have asked for.
    ///
    /// # Errors
    ///
    /// If variables conflict, a runtime array has no count, or an override matches nothing or
    /// breaks a rule of Vulkan. The [detail](crate::Error::detail) has the set, binding and variables.
    pub fn build(&self) -> Result<PipelineLayout> {
        let layout = self.unchecked_layout()?;
        if let Some(check) = self.linking.asked_checks {
            check(self, &layout)?;
        }
        Ok(layout)
    }

    pub(crate) fn unchecked_layout(&self) -> Result<PipelineLayout, Blamed<'m>> {
        let demands =
            |entry_points: &[_]| Demands::of(entry_points, self.linking.takes_all_declared);
        let ranges = |by_stage| self.push.ranges(by_stage, self.policy.widening);
        // Each entry point has these faults on its own.
        let blame = |error| {
            let fails =
                |&entry: &_| demands(&[entry]).and_then(|it| ranges(it.push_ranges)).is_err();
            Blamed { error, user: self.entry_points.iter().copied().find(fails) }
        };
        let Demands { claims, push_ranges } = demands(&self.entry_points).map_err(blame)?;
        let sets = self.sets(&claims)?;
        Ok(PipelineLayout::from_parts(sets, ranges(push_ranges).map_err(blame)?)?)
    }

    /// The engine's own push range, if it was given one.
    pub(crate) fn fixed_range(&self) -> Option<PushRange> {
        if let PushPolicy::Fixed(range) = self.push { Some(range) } else { None }
    }

    /// The layout of every set. `claims` are sorted by set and binding.
    fn sets(&self, claims: &[Claim<'m>]) -> Result<Vec<SetLayout>, Blamed<'m>> {
        let overrides = match self.naming {
            Some(naming) => (naming.resolve)(&self.overrides, claims, &self.entry_points)?,
            None => Overrides::default(),
        };
        let highest_used = claims.last().map(|claim| claim.at.set);
        let mut sets = self.sets_without_shaders(highest_used)?;
        for in_set in claims.chunk_by(|a, b| a.at.set == b.at.set) {
            let number = in_set[0].at.set;
            let set = &mut sets[number as usize];
            match equal_range(&self.fixed_sets, number, |it| it.number) {
                [] => *set = self.merged_set(in_set, &overrides, set.is_push())?,
                [fixed, ..] => {
                    for group in Claims::by_binding(in_set) {
                        group.judged(|group| self.check_fixed(fixed, group, &overrides))?;
                    }
                }
            }
        }
        Ok(sets)
    }

    /// Every set up to the highest: the fixed ones as they are, and the others empty.
    fn sets_without_shaders(&self, highest_used: Option<u32>) -> Result<Vec<SetLayout>> {
        let highest_fixed = self.fixed_sets.last().map(|fixed| fixed.number);
        let highest_pushed = self.push_sets.last().copied();
        let highest = highest_used.max(highest_fixed).max(highest_pushed);
        let count = highest.map_or(0, |highest| u64::from(highest) + 1);
        check_set_count(count)?;
        let mut sets = vec![SetLayout::default(); count as usize];
        for &set in &self.push_sets {
            sets[set as usize] = SetLayout::new_push([])?;
        }
        for &FixedSet { number: set, layout: ref fixed, .. } in &self.fixed_sets {
            if sets[set as usize].is_push() && !fixed.is_push() {
                let remedy = "make it with `SetLayout::new_push`";
                bail!(InvalidLayout, "set {set} is fixed without push descriptors: {remedy}");
            }
            sets[set as usize].clone_from(fixed);
        }
        Ok(sets)
    }

    /// The layout that serves all claims on one set.
    fn merged_set(
        &self,
        claims: &[Claim<'m>],
        overrides: &Overrides,
        is_push: bool,
    ) -> Result<SetLayout, Blamed<'m>> {
        let mut slots = Vec::with_capacity(claims.len());
        for group in Claims::by_binding(claims) {
            slots.push(group.judged(|group| {
                self.check_names(group, overrides)?;
                group.merge(&self.changes(group, overrides), &self.policy)
            })?);
        }
        let refuse = |binding, fault: &str| {
            let group = Claims::by_binding(claims).find(|group| group.number().binding == binding);
            group.map_or_else(|| set::refuse_slot(binding, fault), |group| group.invalid(fault))
        };
        Ok(SetLayout::checked(slots, is_push, refuse)?)
    }

    fn check_names(&self, group: Claims<'_, 'm>, overrides: &Overrides) -> Result<()> {
        let Some(naming) = self.naming else { return Ok(()) };
        let needs_names = self.requires_names || overrides.missed.is_some();
        if !needs_names || group.bindings().all(naming.has_name) {
            return Ok(());
        }
        let reason = match &overrides.missed {
            Some(key) => format!("a variable has no name, so the optional override for {key} may mean it: compile without stripping, or give the override a set and binding"),
            None => "names are required, but a variable has none: compile without stripping, or use `rule_without_names` for a rule that needs none".to_owned(),
        };
        Err(group.error(ErrorKind::Indeterminate, &reason))
    }

    /// What the rules and the overrides ask for one binding.
    fn changes(&self, group: Claims<'_, 'm>, overrides: &Overrides) -> Override {
        // Later changes win, so the overrides come after the rules.
        let mut changes = Override::new();
        for rule in &self.rules {
            changes = group.bindings().filter_map(&**rule).fold(changes, Override::then);
        }
        overrides.at(group.number()).fold(changes, Override::then)
    }

    /// Checks that a fixed set serves the claims on one binding. A shared set may have an override that
    /// it already follows, so that the builder which the set came from can go on to share it.
    fn check_fixed(
        &self,
        fixed: &FixedSet,
        group: Claims<'_, 'm>,
        overrides: &Overrides,
    ) -> Result<()> {
        let slot = fixed.layout.binding(group.number().binding);
        let has_override = overrides.at(group.number()).next().is_some();
        if fixed.shared.is_none() {
            if has_override {
                return Err(group.invalid("it has an override, but its set is fixed"));
            }
            return group.check_against(slot);
        }
        let advise = |error: Error| {
            error.headed(&format!("the shared set does not serve the shaders, so {MAKE_AGAIN}"))
        };
        group.check_against(slot).map_err(advise)?;
        let changes = self.changes(group, overrides);
        if changes != Override::new() {
            // The set has the capacities, so the builder need not repeat them.
            let mut policy = self.policy;
            policy.runtime_arrays.count.get_or_insert(1);
            let wanted = group.merge(&changes, &policy)?;
            if !slot.is_some_and(|slot| slot.has_all_of(wanted)) {
                let lack = group.invalid("it has an override or a rule that the set lacks");
                return Err(advise(lack));
            }
        }
        Ok(())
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

type Check = fn(&Builder<'_>, &PipelineLayout) -> Result<()>;

#[derive(Clone, Default)]
pub(crate) struct LinkOptions<'m> {
    /// The bindings that the stages may take as different things.
    pub(crate) aliased: Vec<BindingKey>,
    pub(crate) aliases_push_constants: bool,
    /// It shapes the layout too.
    pub(crate) takes_all_declared: bool,
    pub(crate) allowed: Vec<FindingKind>,
    /// A stage that traces or calls, the payload or callable data that it sends, and a stage that
    /// receives it.
    pub(crate) receivers: Vec<(EntryPoint<'m>, Variable<'m>, EntryPoint<'m>)>,
    pub(crate) hit_groups: Vec<Vec<EntryPoint<'m>>>,
    /// Set once a check is asked for, so that building a layout alone makes it too.
    pub(crate) asked_checks: Option<Check>,
}
