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
use super::{LinkedStage, Program};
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

fn link(builder: &Builder<'_>, layout: PipelineLayout) -> Result<Program> {
    let program = assemble(builder, layout)?;
    check(&program, &builder.entry_points, &builder.linking)?;
    check_shared_sets(&program, builder)?;
    Ok(program)
}

/// What a layout that is built alone is checked for: the shared sets, and the ray stages that were
/// said to belong together.
fn make_asked_checks(builder: &Builder<'_>, layout: &PipelineLayout) -> Result<()> {
    let mut findings = Vec::new();
    stages::check_ray_stages(&builder.linking, &mut findings)?;
    verdict(findings, &builder.linking)?;
    check_shared_sets(&assemble(builder, layout.clone())?, builder)
}

/// The builder's program, before anything is compared.
fn assemble(builder: &Builder<'_>, layout: PipelineLayout) -> Result<Program> {
    let options = &builder.linking;
    let mut linked = unchecked(&builder.entry_points, Arc::new(layout))?;
    drop_others_bindings(&mut linked, options, |set| {
        builder.shared_sets().any(|shared| shared.set() == set)
    });
    linked.aliased = aliased_sites(std::slice::from_ref(&linked), options)?;
    Ok(Program::new(linked))
}

/// The stages and their declarations, before they are compared.
fn unchecked(entries: &[EntryPoint<'_>], layout: Arc<PipelineLayout>) -> Result<Linked> {
    let mut modules = Modules::default();
    let mut stages = Vec::with_capacity(entries.len());
    for &entry in entries {
        let index = modules.index_of(entry.module);
        stages.push(LinkedStage::new(entry, modules.owned[index as usize].clone(), index)?);
    }
    let declarations = of(entries, &mut modules, &layout)?;
    Ok(Linked { layout, modules: modules.owned, stages, declarations, ..Linked::default() })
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

/// Compares the stages with each other. One error has all findings.
fn check(program: &Program, entries: &[EntryPoint<'_>], options: &LinkOptions<'_>) -> Result<()> {
    let mut findings = Vec::new();
    Chain::of(entries)?.check(&mut findings)?;
    stages::check_ray_stages(options, &mut findings)?;
    images::check(entries, &program.0.aliased, &mut findings)?;
    findings.extend(blocks::check(program)?.findings);
    blocks::check_specialized(program, &mut findings);
    verdict(findings, options)
}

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
fn of(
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

/// Names the first variant with which the layout fails as it does with all `count` of them.
///
/// `build` gives the layout for the first few variants. It is called about log₂ `count` times.
fn blame(error: Error, count: usize, build: impl Fn(usize) -> Result<PipelineLayout>) -> Error {
    let fails = |variants: usize| build(variants).err().filter(|it| it.kind() == error.kind());
    // An override that fits no binding, or a fault in the builder's own stages, is no variant's.
    if error.kind() == ErrorKind::NotFound || fails(0).is_some() {
        return error;
    }
    let variants = Vec::from_iter(0..count);
    let first = variants.partition_point(|&variant| fails(variant + 1).is_none());
    // That error names fewer variables than the one for all variants.
    match fails(first + 1) {
        Some(own) if first < count => own.in_variant(first),
        _ => error,
    }
}

/// Each variant has all its stages, and `layout` serves them all.
fn link_family(
    variants: &[Vec<EntryPoint<'_>>],
    layout: PipelineLayout,
    builder: &Builder<'_>,
) -> Result<Vec<Program>> {
    let options = &builder.linking;
    // A module that every variant has is copied once, and they all share that copy.
    let mut modules = Modules::default();
    let numbers = Vec::from_iter(variants.iter().flatten().map(|it| modules.index_of(it.module)));
    let mut owned_modules = numbers.iter().map(|&number| &modules.owned[number as usize]);

    let layout = Arc::new(layout);
    let mut all = Vec::with_capacity(variants.len());
    for (variant, entries) in variants.iter().enumerate() {
        let owned = entries.iter().zip(&mut owned_modules);
        let owned =
            Vec::from_iter(owned.map(|(it, module)| EntryPoint { module, index: it.index }));
        let mut linked = unchecked(&owned, layout.clone()).map_err(|it| it.in_variant(variant))?;
        drop_others_bindings(&mut linked, options, |_| true);
        all.push(linked);
    }
    let aliased = aliased_sites(&all, options)?;
    let mut programs = Vec::with_capacity(all.len());
    for (variant, (linked, entries)) in all.into_iter().zip(variants).enumerate() {
        let program = Program::new(Linked { aliased: aliased.clone(), ..linked });
        check(&program, entries, options).map_err(|error| error.in_variant(variant))?;
        programs.push(program);
    }

    for (set, _) in (0..).zip(layout.sets()).filter(|(_, it)| !it.bindings().is_empty()) {
        let shared = builder.shared_sets().find(|shared| shared.set() == set);
        let mut parties = Vec::from_iter(shared.map(|it| it.as_party()));
        let numbered = programs.iter().enumerate();
        parties.extend(numbered.map(|(at, program)| Party::new(Who::Variant(at), program, set)));
        shared::check(set, &parties)?;
    }
    Ok(programs)
}

/// Compares one program with each set that it shares.
fn check_shared_sets(program: &Program, builder: &Builder<'_>) -> Result<()> {
    for shared in builder.shared_sets() {
        let set = shared.set();
        shared::check(set, &[shared.as_party(), Party::new(Who::Joining, program, set)])?;
    }
    Ok(())
}

/// In the sets that `is_shared` picks, forgets what no stage uses at a binding that none uses.
///
/// The layout has such a binding only for another program, whose variable there may be anything.
/// So a program has the same names as if it were linked alone.
fn drop_others_bindings(
    linked: &mut Linked,
    options: &LinkOptions<'_>,
    is_shared: impl Fn(u32) -> bool,
) {
    if options.takes_all_declared {
        return;
    }
    // A site's used declarations come before its unused ones.
    let mut used_site = None;
    linked.declarations.retain(|declaration| {
        if declaration.is_used() {
            used_site = Some(declaration.site);
        }
        match declaration.site {
            Site::Binding(set, _) if is_shared(set) => used_site == Some(declaration.site),
            _ => true,
        }
    });
}
