//! From entry points to a [`Program`], with the checks that a layout cannot make.

pub(super) mod blocks;
mod images;
pub(super) mod stages;

use std::sync::Arc;

use self::stages::Chain;
use super::roots::{Declaration, Uses};
use super::shared::{self, Sharer, Who};
use super::{Linked, LinkedStage, Program, SharedSet};
use crate::error::{Detail, Error, ErrorKind, FindingKind, Result};
use crate::hash::FastMap;
use crate::module::Module;
use crate::module::names::BindingNames;
use crate::pipeline::layout::{FixedSet, LinkOptions};
use crate::pipeline::{Builder, PipelineLayout};
use crate::reflect::compilers::Holders;
use crate::reflect::usage::groups::for_each_group;
use crate::reflect::{Access, BindingKey, EntryPoint, Site, Variable};
use crate::sort::{Sort, merge_by_key};
use crate::usage::Flags;

/// A pipeline whose layout is decided.
pub(super) struct Plan<'b, 'm> {
    pub(super) who: Who<'b>,
    pub(super) builder: &'b Builder<'m>,
    pub(super) entries: Vec<EntryPoint<'m>>,
    pub(super) layout: Arc<PipelineLayout>,
    /// The sets that it shares with the pipelines that it is linked with.
    pub(super) shared_sets: Vec<u32>,
}

impl Plan<'_, '_> {
    /// Its program, before anything is compared.
    fn assemble(&self) -> Result<Program> {
        let linked = self.unchecked(&self.entries)?;
        let aliased = aliased_sites(std::slice::from_ref(&linked), &self.builder.linking)?;
        Ok(Program::new(Linked { aliased, ..linked }))
    }

    /// `entries` are its own, or copies of them.
    fn unchecked(&self, entries: &[EntryPoint<'_>]) -> Result<Linked> {
        let mut pruned_sets = Vec::new();
        if !self.builder.linking.takes_all_declared {
            pruned_sets.extend(self.builder.shared_sets().map(SharedSet::set));
            pruned_sets.extend(&self.shared_sets);
        }
        unchecked(entries, self.layout.clone(), pruned_sets)
    }

    /// Compares the stages with each other, and then with the builder's shared sets.
    fn check(&self, program: &Program) -> Result<()> {
        let options = &self.builder.linking;
        let mut findings = Vec::new();
        let mut compare = || -> Result<()> {
            Chain::of(&self.entries)?.check(&mut findings)?;
            stages::check_ray_stages(options, &mut findings)?;
            images::check(&self.entries, &program.0.aliased, &mut findings)?;
            findings.extend(blocks::check(program)?.findings);
            blocks::check_specialized(program, &mut findings);
            Ok(())
        };
        compare()
            .and_then(|()| verdict(findings, options))
            .map_err(|error| self.who.blame(error))?;
        self.check_shared_sets(program)
    }

    fn check_shared_sets(&self, program: &Program) -> Result<()> {
        for shared in self.builder.shared_sets() {
            let set = shared.set();
            shared::check(set, &[shared.as_sharer(), Sharer::new(self.who, program, set)])?;
        }
        Ok(())
    }
}

/// Links several pipelines, but does not compare them with each other.
pub(super) fn link_all(plans: &[Plan<'_, '_>]) -> Result<Vec<Program>> {
    // A module that several pipelines have is copied once, and they all share that copy.
    let mut modules = Modules::default();
    let entries = plans.iter().flat_map(|plan| &plan.entries);
    let numbers = Vec::from_iter(entries.map(|entry| modules.index_of(entry.module)));
    let mut owned_modules = numbers.iter().map(|&number| &modules.owned[number as usize]);
    let mut programs = Vec::with_capacity(plans.len());
    // Variants have one builder, and a key of that need only fit a binding of one of them.
    for family in plans.chunk_by(|a, b| std::ptr::eq(a.builder, b.builder)) {
        let mut all = Vec::with_capacity(family.len());
        for plan in family {
            let owned = plan.entries.iter().zip(&mut owned_modules);
            let owned =
                Vec::from_iter(owned.map(|(it, module)| EntryPoint { module, index: it.index }));
            all.push(plan.unchecked(&owned).map_err(|error| plan.who.blame(error))?);
        }
        let Plan { who, builder, .. } = family[0];
        let blame = |error| if let Who::Variant(_) = who { error } else { who.blame(error) };
        let aliased = aliased_sites(&all, &builder.linking).map_err(blame)?;
        for (plan, linked) in family.iter().zip(all) {
            let program = Program::new(Linked { aliased: aliased.clone(), ..linked });
            plan.check(&program)?;
            programs.push(program);
        }
    }
    Ok(programs)
}

/// What a layout that is built alone is checked for: the shared sets, and the ray stages that were
/// said to belong together.
fn make_asked_checks(builder: &Builder<'_>, layout: &PipelineLayout) -> Result<()> {
    let mut findings = Vec::new();
    stages::check_ray_stages(&builder.linking, &mut findings)?;
    verdict(findings, &builder.linking)?;
    let plan = builder.plan(layout.clone());
    plan.check_shared_sets(&plan.assemble()?)
}

/// The stages and their declarations, before they are compared.
///
/// In the `pruned_sets` it forgets what no stage uses at a binding that none uses. The layout has such
/// a binding only for another program, whose variable there may be anything. So a program has the
/// same names as if it were linked alone.
pub(super) fn unchecked(
    entries: &[EntryPoint<'_>],
    layout: Arc<PipelineLayout>,
    mut pruned_sets: Vec<u32>,
) -> Result<Linked> {
    let mut modules = Modules::default();
    let mut stages = Vec::with_capacity(entries.len());
    for &entry in entries {
        let index = modules.index_of(entry.module);
        stages.push(LinkedStage::new(entry, modules.owned[index as usize].clone(), index)?);
    }
    let mut declarations = declarations_of(entries, &mut modules, &layout)?;
    pruned_sets.order();
    // A site's used declarations come before its unused ones.
    let mut used_site = None;
    declarations.retain(|declaration| {
        if declaration.is_used() {
            used_site = Some(declaration.site);
        }
        let is_pruned = |(set, _)| pruned_sets.binary_search(&set).is_ok();
        used_site == Some(declaration.site) || !declaration.site.binding().is_some_and(is_pruned)
    });
    let modules = modules.owned;
    Ok(Linked { layout, modules, stages, declarations, pruned_sets, ..Linked::default() })
}

/// The sorted sites where the stages may disagree. Each key must fit a binding of some program.
fn aliased_sites(programs: &[Linked], options: &LinkOptions<'_>) -> Result<Vec<Site>> {
    let mut sites = Vec::new();
    if !options.aliased.is_empty() {
        let mut variables = Vec::new();
        for Linked { modules, declarations, .. } in programs {
            let variable = |it: &Declaration| modules[it.module as usize].variable_at(it.variable);
            variables.extend(declarations.iter().map(|it| (it.site, variable(it))));
        }
        variables.order_by_key(|&(site, _)| site);
        let holders = Holders::of(programs.iter().flat_map(|linked| &linked.modules));
        let names = BindingNames::new(&mut variables.iter().map(|&(_, it)| it), &holders);
        for key in &options.aliased {
            sites.extend(names.select(key)?.into_iter().map(|at| variables[at].0));
        }
    }
    if options.aliases_push_constants {
        sites.push(Site::Push);
    }
    sites.order();
    sites.dedup();
    Ok(sites)
}

/// One error has all findings.
fn verdict(mut findings: Vec<Detail>, options: &LinkOptions<'_>) -> Result<()> {
    findings.retain(|it| it.finding_kind().is_none_or(|kind| !options.allowed.contains(&kind)));
    if findings.is_empty() {
        return Ok(());
    }
    let heading = "the stages do not fit together";
    Err(Error::with_details(ErrorKind::InterfaceMismatch, heading, findings))
}

/// The distinct modules, in the order in which they are first met.
#[derive(Default)]
pub(super) struct Modules {
    pub(super) owned: Vec<Module<'static>>,
    by_address: FastMap<usize, u32>,
}

impl Modules {
    pub(super) fn index_of(&mut self, module: &Module<'_>) -> u32 {
        let next = self.owned.len() as u32;
        let index = *self.by_address.entry(module.address()).or_insert(next);
        if index == next {
            self.owned.push(module.clone().into_owned());
        }
        index
    }
}

/// What the entry points use, and what else their modules declare of the layout.
fn declarations_of(
    entries: &[EntryPoint<'_>],
    modules: &mut Modules,
    layout: &PipelineLayout,
) -> Result<Vec<Declaration>> {
    let mut all = used(entries, modules)?;
    for (owned, module) in modules.owned.iter().zip(0..) {
        for binding in owned.bindings() {
            let site = Site::Binding(binding.set(), binding.binding());
            let variable = binding.variable.index;
            all.push(Declaration { site, module, variable, uses: Uses::default() });
        }
    }
    all.retain(|it| {
        is_served(it.site, modules.owned[it.module as usize].variable_at(it.variable), layout)
    });
    Ok(joined(all))
}

/// One declaration for each variable, with all its uses, in a program's order.
pub(super) fn joined(mut all: Vec<Declaration>) -> Vec<Declaration> {
    let key = |it: &Declaration| (it.site, it.module, it.variable);
    merge_by_key(&mut all, key, |kept, next| kept.uses = kept.uses.union(next.uses));
    all.order_by_key(Declaration::key);
    all
}

/// A declaration for each stage that uses a variable.
fn used(entries: &[EntryPoint<'_>], modules: &mut Modules) -> Result<Vec<Declaration>> {
    let mut all = Vec::with_capacity(16);
    for_each_group(entries, |group| {
        let module = modules.index_of(group.first.module);
        let stage = group.first.vulkan_stage()?;
        for (variable, flags) in group.uses() {
            let Some(site) = Site::of(variable) else { continue };
            let is_depth_compared = flags.contains(Flags::DEPTH_COMPARED);
            let uses = Uses::new(stage.into(), Access::of(flags), is_depth_compared);
            all.push(Declaration { site, module, variable: variable.index, uses });
        }
        Ok(())
    })?;
    Ok(all)
}

/// Whether the layout has a descriptor for a variable, if it needs one. It has none for one that
/// is only listed, where another stage's code wants another type.
pub(super) fn is_served(site: Site, variable: Variable<'_>, layout: &PipelineLayout) -> bool {
    let Some((set, binding)) = site.binding() else { return true };
    let slot = layout.sets().get(set as usize).and_then(|set| set.binding(binding));
    slot.zip(variable.row().descriptor_type).is_some_and(|(slot, needed)| slot.serves(needed))
}

/// # Linking
impl<'m> Builder<'m> {
    /// Uses a set that other programs have too, as a [fixed set](Self::fixed_set). The shaders
    /// must also agree with it on its names and contents.
    ///
    /// The shaders may use less than the set has. For more, or for an override or a rule that the set does not
    /// already follow, it must be made again.
    ///
    /// ```
    /// # use spirv_lens::{Program, program::SharedSet};
    #[doc = given!(scene = "sets/scene.vert", plain = "sets/plain.frag", stale = "sets/stale.frag")]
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

    fn shared_sets(&self) -> impl Iterator<Item = &SharedSet> {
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
        let sent = receivers.into_iter().map(|receiver| (caller, payload, receiver));
        self.linking.receivers.extend(sent);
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
    #[doc = given!(vert = "forward.vert", frag = "forward.frag", scene = "sets/scene.vert")]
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
        let plan = self.plan(self.unchecked_layout()?);
        let program = plan.assemble()?;
        plan.check(&program)?;
        Ok(program)
    }

    /// Links a family: a [`Program`] for each list of stages, together with the builder's own.
    ///
    /// All get one layout, push ranges included, so sets stay bound from one variant to the next. Each
    /// is checked as by [`link`](Self::link), and their sets as by [`SharedSet::new`]. An override
    /// must fit a binding of some variant.
    ///
    /// ```
    /// # use spirv_lens::Program;
    #[doc = given!(scene = "sets/scene.vert", plain = "sets/plain.frag", bumpy = "sets/bumpy.frag")]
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
        for (set, _) in (0..).zip(layout.sets()).filter(|(_, it)| !it.bindings().is_empty()) {
            let numbered = programs.iter().enumerate();
            let sharers = numbered.map(|(at, program)| Sharer::new(Who::Variant(at), program, set));
            shared::check(set, &Vec::from_iter(sharers))?;
        }
        Ok(programs)
    }

    /// The plan for its own stages alone.
    fn plan(&self, layout: PipelineLayout) -> Plan<'_, 'm> {
        let entries = self.entry_points.clone();
        let layout = Arc::new(layout);
        Plan { who: Who::Joining, builder: self, entries, layout, shared_sets: Vec::new() }
    }
}
