//! From entry points to a [`Program`], with the checks that a layout cannot make.

pub(super) mod blocks;
mod builder;
pub(super) mod chain;
mod images;
pub(super) mod stages;

use std::sync::Arc;

use self::chain::Chain;
use super::linked::Linked;
use super::roots::{Declaration, Uses};
use super::shared::{self, Party, Who};
use super::{LinkedStage, Program, SharedSet};
use crate::error::{Detail, Error, ErrorKind, Result};
use crate::hash::FastMap;
use crate::module::Module;
use crate::module::names::BindingNames;
use crate::pipeline::layout::LinkOptions;
use crate::pipeline::{Builder, PipelineLayout};
use crate::reflect::compilers::Holders;
use crate::reflect::names::Site;
use crate::reflect::usage::groups::for_each_group;
use crate::reflect::{Access, EntryPoint, Variable};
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
    fn link(&self) -> Result<Program> {
        let program = self.assemble()?;
        self.check(&program)?;
        Ok(program)
    }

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
            pruned_sets.extend(
                self.builder
                    .shared_sets()
                    .map(SharedSet::set)
                    .chain(self.shared_sets.iter().copied()),
            );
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
            shared::check(set, &[shared.as_party(), Party::new(self.who, program, set)])?;
        }
        Ok(())
    }
}

/// Links several pipelines, but does not compare them with each other.
pub(super) fn link_all(plans: &[Plan<'_, '_>]) -> Result<Vec<Program>> {
    // A module that several pipelines have is copied once, and they all share that copy.
    let mut modules = Modules::default();
    let numbers = Vec::from_iter(
        plans.iter().flat_map(|it| &it.entries).map(|it| modules.index_of(it.module)),
    );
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
        let aliased =
            aliased_sites(&all, &family[0].builder.linking).map_err(|error| {
                match family[0].who {
                    Who::Variant(_) => error,
                    who => who.blame(error),
                }
            })?;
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
    Ok(Linked {
        layout,
        modules: modules.owned,
        stages,
        declarations,
        pruned_sets,
        ..Linked::default()
    })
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
    findings.retain(|finding| !options.allows(finding));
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
