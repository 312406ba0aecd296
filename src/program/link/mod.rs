//! From entry points to a [`Program`], with the checks that a layout cannot make.

pub(super) mod blocks;
mod builder;
pub(super) mod chain;
mod declarations;
mod family;
mod images;
mod stages;
mod variants;

use std::sync::Arc;

#[cfg(feature = "serde")]
pub(super) use self::declarations::is_served;
pub(super) use self::declarations::{Modules, joined};
use super::declaration::Declaration;
use super::linked::Linked;
use super::{LinkedStage, Program};
use crate::error::{Error, ErrorKind, Result};
use crate::module::names::BindingNames;
use crate::pipeline::layout::LinkOptions;
use crate::pipeline::{Builder, PipelineLayout};
use crate::reflect::EntryPoint;
use crate::reflect::compilers::Holders;
use crate::reflect::names::Site;
use crate::sort::Sort;

fn link(builder: &Builder<'_>, layout: PipelineLayout) -> Result<Program> {
    let entries = &builder.entry_points;
    let options = &builder.linking;
    let mut linked = unchecked(entries, Arc::new(layout))?;
    family::drop_others_bindings(&mut linked, options, |set| {
        builder.shared_sets().any(|shared| shared.set() == set)
    });
    linked.aliased = aliased_sites(std::slice::from_ref(&linked), options)?;
    let program = Program::new(linked);
    check(&program, entries, options)?;
    family::check_shared_sets(&program, builder)?;
    Ok(program)
}

/// The stages and their declarations, before they are compared.
fn unchecked(entries: &[EntryPoint<'_>], layout: Arc<PipelineLayout>) -> Result<Linked> {
    let mut modules = Modules::default();
    let mut stages = Vec::with_capacity(entries.len());
    for &entry in entries {
        let index = modules.index_of(entry.module);
        stages.push(LinkedStage::new(entry, modules.owned[index as usize].clone(), index)?);
    }
    let declarations = declarations::of(entries, &mut modules, &layout)?;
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
    stages::check(entries, options, &mut findings)?;
    images::check(entries, &program.0.aliased, &mut findings)?;
    findings.extend(blocks::check(program)?.findings);
    findings.retain(|finding| !options.allows(finding));
    if findings.is_empty() {
        return Ok(());
    }
    let heading = "the stages do not fit together";
    Err(Error::with_details(ErrorKind::InterfaceMismatch, heading, findings))
}
