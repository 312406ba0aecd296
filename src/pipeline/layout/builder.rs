//! Collects the stages and the overrides, and builds the layout.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::claims::{Claim, Demands};
use super::merge::{Claims, Policy};
use super::pipeline::check_set_count;
use super::push::PushPolicy;
use super::resolve::Overrides;
use super::{
    LinkOptions, MAKE_AGAIN, Override, PipelineLayout, PushRange, SetLayout, Slot, invalid,
    variants,
};
use crate::error::{Error, ErrorKind, FindingKind, Result};
use crate::program::{Program, SharedSet, link};
use crate::reflect::{Binding, BindingKey, EntryPoint, Variable};
use crate::vulkan::{BindingFlags, Stages};

type Rule<'m> = Arc<dyn Fn(Binding<'m>) -> Option<Override> + Send + Sync + 'm>;

/// Merges entry points into a [`PipelineLayout`], or links them into a [`Program`]. [`PipelineLayout::builder`] makes one.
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
///     .rule(|binding| binding.lookup_name()?.ends_with("_dyn").then(|| Override::new().dynamic()))
///     .require_names()
///     .build()?;
/// assert_eq!(layout.sets()[0].bindings()[0].descriptor_type(), DescriptorType::UniformBufferDynamic);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Builder<'m> {
    entry_points: Vec<EntryPoint<'m>>,
    policy: Policy,
    overrides: Vec<(BindingKey, Override)>,
    rules: Vec<Rule<'m>>,
    fixed_sets: BTreeMap<u32, SetLayout>,
    /// Sorted.
    push_sets: Vec<u32>,
    requires_names: bool,
    push: PushPolicy,
    linking: LinkOptions<'m>,
}

impl<'m> Builder<'m> {
    pub(super) fn new(entry_points: Vec<EntryPoint<'m>>) -> Self {
        Self {
            entry_points,
            policy: Policy::default(),
            overrides: Vec::new(),
            rules: Vec::new(),
            fixed_sets: BTreeMap::new(),
            push_sets: Vec::new(),
            requires_names: false,
            push: PushPolicy::PerStage,
            linking: LinkOptions::default(),
        }
    }

    /// The capacity of each runtime array of descriptors that has no [count](Override::count) of its own.
    ///
    /// ```
    /// # use spirv_lens::{ErrorKind, Program};
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// // layout(set = 2, binding = 0) uniform sampler2D decals[];
    /// let builder = Program::builder(frag.entry_points());
    /// assert_eq!(builder.link().unwrap_err().kind(), ErrorKind::MissingCount);
    ///
    /// let program = builder.runtime_array_count(1024).link()?;
    /// assert_eq!(program.layout().sets()[2].bindings()[0].count(), 1024);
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
    /// # use spirv_lens::{DescriptorType, Program, pipeline::Override};
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// let builder = Program::builder(vert.entry_points());
    /// let program = builder.binding("camera", Override::new().dynamic()).link()?;
    /// assert_eq!(program.resource("camera")?.descriptor_type(), DescriptorType::UniformBufferDynamic);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn binding(mut self, key: impl Into<BindingKey>, changes: Override) -> Self {
        self.overrides.push((key.into(), changes));
        self
    }

    /// Asks a function about each binding, for conventions such as a suffix in the name. Rules
    /// come before the overrides of [`binding`](Self::binding), and skip fixed sets.
    ///
    /// Go by [`Binding::lookup_name`], which an anonymous block has too, and
    /// [require names](Self::require_names), or the rule does nothing to a stripped module.
    pub fn rule(
        mut self,
        rule: impl Fn(Binding<'m>) -> Option<Override> + Send + Sync + 'm,
    ) -> Self {
        self.rules.push(Arc::new(rule));
        self
    }

    /// Makes a binding without a name an error, outside fixed sets. Optimizers strip names, and a
    /// rule that goes by them would then give a release build another layout than a debug build.
    pub fn require_names(self) -> Self {
        Self { requires_names: true, ..self }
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
    /// # use spirv_lens::{DescriptorType, Program, Stages, pipeline::{SetLayout, Slot}};
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// let frame = SetLayout::new([Slot::new(0, DescriptorType::UniformBuffer, 1, Stages::ALL)])?;
    /// let program = Program::builder(vert.entry_points()).fixed_set(0, frame.clone()).link()?;
    /// assert_eq!(program.layout().sets()[0], frame);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn fixed_set(mut self, set: u32, layout: SetLayout) -> Self {
        self.linking.shared_sets.remove(&set);
        self.fixed_sets.insert(set, layout);
        self
    }

    /// Uses a set that other programs have too, as a [fixed set](Self::fixed_set). Linking also checks
    /// that the shaders agree with it on its names and contents; [`build`](Self::build) does not.
    ///
    /// The shaders may use less than the set has. For more, or for an override that the set does not
    /// already follow, it must be made again.
    ///
    /// ```
    /// # use spirv_lens::{Program, program::SharedSet};
    /// # let bytes = std::fs::read("fixtures/sets/scene.vert.spv")?;
    /// # let scene = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/sets/plain.frag.spv")?;
    /// # let plain = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/sets/stale.frag.spv")?;
    /// # let stale = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let forward = Program::builder([scene.entry_point("main")?, plain.entry_point("main")?]).link()?;
    /// let frame = SharedSet::new(0, [&forward])?;
    /// let shadow = Program::builder(scene.entry_points()).shared_set(&frame).link()?;
    /// assert_eq!(shadow.layout().sets()[0], forward.layout().sets()[0]);
    ///
    /// // This shader has `frame.tint` at byte 80, and the set has it at 64.
    /// assert!(Program::builder(stale.entry_points()).shared_set(&frame).link().is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn shared_set(self, shared: &SharedSet) -> Self {
        let mut builder = self.fixed_set(shared.set(), shared.layout().clone());
        builder.linking.shared_sets.insert(shared.set(), shared.clone());
        builder
    }

    /// Adds stages to every binding, so that more pipelines can share their sets, and to a
    /// [single push range](Self::single_push_range). Fixed sets and input attachments keep theirs.
    ///
    /// A complement such as `!Stages::FRAGMENT` stands for every other [`Stage`](crate::Stage).
    ///
    /// ```
    /// # use spirv_lens::{Program, Stages};
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// let program = Program::builder(vert.entry_points()).widen_stages(Stages::FRAGMENT).link()?;
    /// assert_eq!(program.resource("camera")?.slot().stages(), Stages::VERTEX | Stages::FRAGMENT);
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
    /// # use spirv_lens::{Program, Stages, pipeline::PushRange};
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let stages = [vert.entry_point("main")?, frag.entry_point("main")?];
    /// // The vertex stage has bytes 0 to 64, and the fragment stage 64 to 84.
    /// let program = Program::builder(stages).runtime_array_count(16).single_push_range().link()?;
    /// let whole = PushRange::new(Stages::VERTEX | Stages::FRAGMENT, 0, 84);
    /// assert_eq!(program.layout().push_ranges(), [whole]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn single_push_range(self) -> Self {
        Self { push: PushPolicy::Single, ..self }
    }

    /// Uses the engine's own push range. The shaders are checked against it.
    pub fn fixed_push_range(self, range: PushRange) -> Self {
        Self { push: PushPolicy::Fixed(range), ..self }
    }

    /// Lets [`link`](Self::link) pass all findings of one kind. That is for a pipeline that is valid
    /// for a reason that linking cannot see, such as a payload whose only access a specialization
    /// constant turns off.
    pub fn allow(mut self, kind: FindingKind) -> Self {
        self.linking.allowed.push(kind);
        self
    }

    /// Lets the stages take the buffer or image with a name, or at a `(set, binding)`, as different
    /// things. [`link`](Self::link) then does not compare what they declare there.
    pub fn allow_aliasing(mut self, key: impl Into<BindingKey>) -> Self {
        self.linking.aliased.push(key.into());
        self
    }

    /// Lets the stages take the same bytes of push constants as different things. That is then
    /// neither a finding nor a [warning](Program::warnings).
    pub fn allow_push_aliasing(mut self) -> Self {
        self.linking.aliases_push_constants = true;
        self
    }

    /// Makes [`link`](Self::link) check that hit, miss or callable stages take what `caller` sends
    /// them: one of its [ray payloads](EntryPoint::ray_payloads), or its [callable data](EntryPoint::callable_data).
    /// Only the shader binding table knows which stages those are.
    pub fn traced_with(
        mut self,
        caller: EntryPoint<'m>,
        payload: Variable<'m>,
        receivers: impl IntoIterator<Item = EntryPoint<'m>>,
    ) -> Self {
        self.linking
            .receivers
            .extend(receivers.into_iter().map(|receiver| (caller, payload, receiver)));
        self
    }

    /// Makes [`link`](Self::link) check that the intersection, any-hit and closest-hit stages of one
    /// group have the same hit attributes.
    pub fn hit_group(mut self, stages: impl IntoIterator<Item = EntryPoint<'m>>) -> Self {
        self.linking.hit_groups.push(stages.into_iter().collect());
        self
    }

    /// Builds the layout.
    ///
    /// # Errors
    ///
    /// If variables conflict, a runtime array has no count, or an override matches nothing or
    /// breaks a rule of Vulkan. The [detail](crate::Error::detail) has the set, binding and variables.
    pub fn build(&self) -> Result<PipelineLayout> {
        let Demands { claims, push_ranges } =
            Demands::of(&self.entry_points, self.linking.takes_all_declared)?;
        let sets = self.sets(&claims)?;
        let push_ranges = self.push.ranges(push_ranges, self.policy.widening)?;
        PipelineLayout::from_parts(sets, push_ranges)
    }

    /// Builds the layout, checks the stages against each other, and keeps their names. Ray stages are
    /// compared only as [`traced_with`](Self::traced_with) and [`hit_group`](Self::hit_group) say.
    ///
    /// - Each graphics stage must [feed](EntryPoint::check_feeds) the next. They may be given in any order.
    /// - Stages that share a buffer or push bytes must have each name at one offset, and the same type
    ///   on the bytes that both use. A stage may declare only a part of a block.
    /// - Stages that use one descriptor must take it as the same kind of image.
    /// - Slang puts the uniforms of every entry point at push offset 0, so there the names must agree too.
    ///
    /// Variables that one stage has at one binding count as deliberate aliases. In an array of buffers,
    /// only variables of one name are compared. Stages may be missing at either end of the pipeline,
    /// and no rule that depends on the pipeline's state is checked.
    /// [The guide](crate::guide::linking) has the full lists.
    ///
    /// ```
    /// # use spirv_lens::Program;
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/sets/scene.vert.spv")?;
    /// # let scene = spirv_lens::Module::from_bytes(&bytes)?;
    /// let link = |vertex, fragment| Program::builder([vertex, fragment]).runtime_array_count(16).link();
    /// assert!(link(vert.entry_point("main")?, frag.entry_point("main")?).is_ok());
    ///
    /// // This vertex stage writes none of the fragment stage's inputs.
    /// let error = link(scene.entry_point("main")?, frag.entry_point("main")?).unwrap_err();
    /// assert!(error.to_string().contains("world_normal"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build), and if a graphics stage is given twice or cannot follow the one before
    /// it. Otherwise one error, with a [detail](crate::Error::details) for every mismatch.
    pub fn link(&self) -> Result<Program> {
        link::link(&self.entry_points, self.build()?, &self.linking)
    }

    /// Links a family: a [`Program`] for each list of stages, together with the builder's own.
    ///
    /// All get one layout, push ranges included, so sets stay bound from one variant to the next. Each
    /// is checked as by [`link`](Self::link), and their sets as by [`SharedSet::new`]. An override
    /// must fit a binding of some variant.
    ///
    /// ```
    /// # use spirv_lens::{Module, Program};
    /// # let load = |name| -> Result<_, Box<dyn std::error::Error>> {
    /// #     Ok(Module::from_bytes(&std::fs::read(format!("fixtures/sets/{name}.spv"))?)?.into_owned())
    /// # };
    /// # let [scene, plain, bumpy] = [load("scene.vert")?, load("plain.frag")?, load("bumpy.frag")?];
    /// let base = Program::builder(scene.entry_points());
    /// let variants = base.link_variants([plain.entry_points(), bumpy.entry_points()])?;
    /// assert_eq!(variants[0].layout(), variants[1].layout());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As those two. [`Error::variant`](crate::Error::variant) says which variant is at fault.
    pub fn link_variants<Variant: IntoIterator<Item = EntryPoint<'m>>>(
        &self,
        variants: impl IntoIterator<Item = Variant>,
    ) -> Result<Vec<Program>> {
        let own = Vec::from_iter(variants.into_iter().map(Vec::from_iter));
        if own.is_empty() {
            return Ok(Vec::new());
        }
        let layout = self.with_stages(&own).build().map_err(|error| {
            variants::blame(error, own.len(), |count| {
                let mut builder = self.with_stages(&own[..count]);
                // The binding of an override may be in a later variant.
                builder.overrides.iter_mut().for_each(|(_, changes)| *changes = changes.optional());
                builder.build()
            })
        })?;
        let whole = Vec::from_iter(own.iter().map(|own| [&self.entry_points[..], own].concat()));
        link::link_family(&whole, layout, &self.linking)
    }

    fn with_stages(&self, further: &[Vec<EntryPoint<'m>>]) -> Self {
        let mut builder = self.clone();
        builder.entry_points.extend(further.iter().flatten());
        builder
    }

    /// The layout of every set. `claims` are sorted by set and binding.
    fn sets(&self, claims: &[Claim<'m>]) -> Result<Vec<SetLayout>> {
        let overrides = Overrides::resolve(&self.overrides, claims)?;
        let highest_used = claims.last().map(|claim| claim.at.set);
        let mut sets = self.sets_without_shaders(highest_used)?;
        for in_set in claims.chunk_by(|a, b| a.at.set == b.at.set) {
            let number = in_set[0].at.set;
            let set = &mut sets[number as usize];
            if self.fixed_sets.contains_key(&number) {
                if self.linking.shared_sets.contains_key(&number) {
                    self.check_shared_set(set, in_set, &overrides)?;
                } else {
                    check_fixed_set(set, in_set, &overrides)?;
                }
            } else {
                *set = self.merged_set(in_set, &overrides, set.is_push())?;
            }
        }
        Ok(sets)
    }

    /// Every set up to the highest: the fixed ones as they are, and the others empty.
    fn sets_without_shaders(&self, highest_used: Option<u32>) -> Result<Vec<SetLayout>> {
        let highest_fixed = self.fixed_sets.keys().next_back().copied();
        let highest_pushed = self.push_sets.last().copied();
        let highest = highest_used.max(highest_fixed).max(highest_pushed);
        let count = highest.map_or(0, |highest| u64::from(highest) + 1);
        check_set_count(count)?;
        let mut sets = vec![SetLayout::default(); count as usize];
        for &set in &self.push_sets {
            sets[set as usize] = SetLayout::new_push([])?;
        }
        for (&set, fixed) in &self.fixed_sets {
            if sets[set as usize].is_push() && !fixed.is_push() {
                let remedy = "make it with `SetLayout::new_push`";
                return Err(invalid(format!(
                    "set {set} is fixed without push descriptors: {remedy}"
                )));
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
    ) -> Result<SetLayout> {
        let mut slots = Vec::with_capacity(claims.len());
        for group in Claims::by_binding(claims) {
            if self.requires_names && group.bindings().any(|it| it.lookup_name().is_none()) {
                let reason =
                    "names are required, but a variable has none: compile without stripping";
                return Err(group.error(ErrorKind::Indeterminate, reason));
            }
            slots.push(self.merged_slot(group, overrides)?);
        }
        SetLayout::checked(slots, is_push, |binding, fault| {
            match Claims::by_binding(claims).find(|group| group.number().binding == binding) {
                Some(group) => group.invalid(fault),
                None => invalid(format!("binding {binding}: {fault}")),
            }
        })
    }

    /// The slot that serves all claims on one binding.
    fn merged_slot(&self, group: Claims<'_, 'm>, overrides: &Overrides) -> Result<Slot> {
        // Later changes win, so the overrides come after the rules.
        let mut changes = Override::new();
        for rule in &self.rules {
            changes = group.bindings().filter_map(&**rule).fold(changes, Override::then);
        }
        changes = overrides.at(group.number()).fold(changes, Override::then);
        group.merge(&changes, &self.policy)
    }

    /// Checks that a shared set serves all claims on it. An override that the set already follows is
    /// allowed, so that the builder which the set came from can go on to share it.
    fn check_shared_set(
        &self,
        shared: &SetLayout,
        claims: &[Claim<'m>],
        overrides: &Overrides,
    ) -> Result<()> {
        let advise = |error: Error| {
            error.headed(&format!("the shared set does not serve the shaders, so {MAKE_AGAIN}"))
        };
        for group in Claims::by_binding(claims) {
            let slot = shared.binding(group.number().binding);
            group.check_against(slot).map_err(advise)?;
            if overrides.at(group.number()).next().is_some() {
                let wanted = self.merged_slot(group, overrides)?;
                if !slot.is_some_and(|slot| slot.has_all_of(wanted)) {
                    return Err(advise(group.invalid("it has an override that the set lacks")));
                }
            }
        }
        Ok(())
    }
}

/// Checks that the engine's own layout serves all claims on its set.
fn check_fixed_set(fixed: &SetLayout, claims: &[Claim<'_>], overrides: &Overrides) -> Result<()> {
    for group in Claims::by_binding(claims) {
        if overrides.at(group.number()).next().is_some() {
            return Err(group.invalid("it has an override, but its set is fixed"));
        }
        group.check_against(fixed.binding(group.number().binding))?;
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
