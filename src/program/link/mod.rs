//! From entry points to a [`Program`], with the checks that a layout cannot make.

mod blocks;
mod builder;
mod bytes;
pub(super) mod chain;
mod declarations;
mod family;
mod images;
mod names;
mod stages;
mod variant;
mod variants;

use std::sync::Arc;

pub(super) use self::blocks::{has_aliases, is_array, is_heap};
#[cfg(feature = "serde")]
pub(super) use self::declarations::is_served;
pub(super) use self::declarations::{Modules, joined};
use super::declaration::Site;
use super::linked::Linked;
use super::{LinkedStage, Program};
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::layout::LinkOptions;
use crate::pipeline::{Builder, PipelineLayout};
use crate::reflect::{Binding, EntryPoint};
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
    let bindings = programs.iter().flat_map(|linked| {
        let bound = linked.declarations.iter().filter(|it| it.site.binding().is_some());
        bound.map(|it| linked.modules[it.module as usize].binding_at(it.variable))
    });
    let mut sites = Vec::new();
    for key in &options.aliased {
        let meant: Vec<Binding<'_>> = key.select(bindings.clone())?;
        sites.extend(meant.iter().map(|it| Site::Binding(it.set(), it.binding())));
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
    blocks::check(program, &mut findings)?;
    findings.retain(|finding| !options.allows(finding));
    if findings.is_empty() {
        return Ok(());
    }
    let heading = "the stages do not fit together";
    Err(Error::with_details(ErrorKind::InterfaceMismatch, heading, findings))
}
