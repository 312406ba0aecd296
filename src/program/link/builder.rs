//! What a [`Builder`] is told for linking, and the calls that link.

use std::sync::Arc;

use super::{Plan, link_all, make_asked_checks};
use crate::error::{Detail, FindingKind, Result};
use crate::pipeline::layout::{FixedSet, LinkOptions};
use crate::pipeline::{Builder, PipelineLayout};
use crate::program::shared::{self, Party, Who};
use crate::program::{Program, SharedSet};
use crate::reflect::{BindingKey, EntryPoint, Variable};

/// # Linking
impl<'m> Builder<'m> {
    /// Uses a set that other programs have too, as a [fixed set](Self::fixed_set). The shaders
    /// must also agree with it on its names and contents.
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
    pub fn shared_set(mut self, shared: &SharedSet) -> Self {
        self.linking.asked_checks = Some(make_asked_checks);
        self.with_fixed_set(FixedSet {
            number: shared.set(),
            layout: shared.layout().clone(),
            shared: Some(Arc::new(shared.clone())),
        })
    }

    pub(super) fn shared_sets(&self) -> impl Iterator<Item = &SharedSet> {
        self.fixed_sets.iter().filter_map(|fixed| fixed.shared.as_ref()?.downcast_ref())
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

    /// Checks that hit, miss or callable stages take what `caller` sends
    /// them: one of its [ray payloads](EntryPoint::ray_payloads), or its [callable data](EntryPoint::callable_data).
    /// Only the shader binding table knows which stages those are.
    pub fn traced_with(
        mut self,
        caller: EntryPoint<'m>,
        payload: Variable<'m>,
        receivers: impl IntoIterator<Item = EntryPoint<'m>>,
    ) -> Self {
        self.linking.asked_checks = Some(make_asked_checks);
        self.linking
            .receivers
            .extend(receivers.into_iter().map(|receiver| (caller, payload, receiver)));
        self
    }

    /// Checks that the intersection, any-hit and closest-hit stages of one
    /// group have the same hit attributes.
    pub fn hit_group(mut self, stages: impl IntoIterator<Item = EntryPoint<'m>>) -> Self {
        self.linking.asked_checks = Some(make_asked_checks);
        self.linking.hit_groups.push(stages.into_iter().collect());
        self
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
        self.plan(self.unchecked_layout()?).link()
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
        let mut whole = self.clone();
        whole.entry_points.extend(own.iter().flatten());
        let layout = whole.unchecked_layout().map_err(|blamed| {
            let user = blamed.user.filter(|it| !self.entry_points.contains(it));
            match user.and_then(|user| own.iter().position(|stages| stages.contains(&user))) {
                Some(variant) => blamed.error.in_variant(variant),
                None => blamed.error,
            }
        })?;
        let shared_sets = Vec::from_iter(0..layout.sets().len() as u32);
        let layout = Arc::new(layout);
        let plans = own.iter().enumerate().map(|(variant, stages)| Plan {
            who: Who::Variant(variant),
            builder: self,
            entries: [&self.entry_points[..], stages].concat(),
            layout: layout.clone(),
            shared_sets: shared_sets.clone(),
        });
        let programs = link_all(&Vec::from_iter(plans))?;
        for set in shared_sets
            .into_iter()
            .filter(|&set| !layout.sets()[set as usize].bindings().is_empty())
        {
            let numbered = programs.iter().enumerate();
            let parties = numbered.map(|(at, program)| Party::new(Who::Variant(at), program, set));
            shared::check(set, &Vec::from_iter(parties))?;
        }
        Ok(programs)
    }

    /// The plan for its own stages alone.
    pub(super) fn plan(&self, layout: PipelineLayout) -> Plan<'_, 'm> {
        let entries = self.entry_points.clone();
        Plan {
            who: Who::Joining,
            builder: self,
            entries,
            layout: Arc::new(layout),
            shared_sets: Vec::new(),
        }
    }
}

impl LinkOptions<'_> {
    pub(super) fn allows(&self, finding: &Detail) -> bool {
        finding.finding_kind().is_some_and(|kind| self.allowed.contains(&kind))
    }
}
