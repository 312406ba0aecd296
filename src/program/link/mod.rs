//! From entry points to a [`Program`], with the checks that a layout cannot make.

mod blocks;
mod bytes;
mod stages;

use std::sync::{Arc, OnceLock};

use super::declaration::{Declaration, Site, Uses};
use super::linked::Linked;
use super::{LinkedStage, Program};
use crate::error::{Error, ErrorKind, Result};
use crate::hash::FastMap;
use crate::module::Module;
use crate::pipeline::PipelineLayout;
use crate::reflect::usage::access::allowed;
use crate::reflect::usage::groups::for_each_group;
use crate::reflect::{Access, BindingKey, EntryPoint, Variable};
use crate::sort::Sort;
use crate::usage::Flags;

/// What a builder is told for linking alone.
#[derive(Clone, Default)]
pub(crate) struct Options<'m> {
    pub(crate) aliased: Vec<BindingKey>,
    pub(crate) aliases_push_constants: bool,
    /// A payload or callable data, and a stage that receives it.
    pub(crate) receivers: Vec<(EntryPoint<'m>, Variable<'m>, EntryPoint<'m>)>,
    pub(crate) hit_groups: Vec<Vec<EntryPoint<'m>>>,
}

pub(crate) fn link(
    entries: &[EntryPoint<'_>],
    layout: PipelineLayout,
    options: &Options<'_>,
) -> Result<Program> {
    let mut modules = Modules::default();
    let linked = |&entry: &EntryPoint<'_>| {
        let index = modules.index_of(entry.module);
        LinkedStage::new(entry, modules.owned[index as usize].clone())
    };
    let stages = entries.iter().map(linked).collect::<Result<_>>()?;
    let declarations = declarations(entries, &mut modules, &layout)?;
    let program = Program(Arc::new(Linked {
        layout,
        modules: modules.owned,
        stages,
        declarations,
        requirements: OnceLock::new(),
        names: Default::default(),
    }));

    let mut findings = Vec::new();
    stages::check_order(entries, &mut findings)?;
    stages::check_rays(options, &mut findings)?;
    blocks::check(&program, options, &mut findings)?;
    if findings.is_empty() {
        return Ok(program);
    }
    Err(Error::with_details(
        ErrorKind::InterfaceMismatch,
        "the stages do not fit together",
        findings,
    ))
}

/// The distinct modules, in the order of their first entry points.
#[derive(Default)]
struct Modules {
    owned: Vec<Module<'static>>,
    /// For those after the first few, by address.
    later: FastMap<usize, u32>,
}

impl Modules {
    fn index_of(&mut self, module: &Module<'_>) -> u32 {
        const FEW: usize = 8;
        let (address, next) = (module.address(), self.owned.len());
        let index = match self.owned.iter().take(FEW).position(|known| known.address() == address) {
            Some(index) => index as u32,
            None if next < FEW => next as u32,
            None => *self.later.entry(address).or_insert(next as u32),
        };
        if index as usize == next {
            self.owned.push(module.clone().into_owned());
        }
        index
    }
}

/// What the entry points use, and what else their modules declare of the layout.
fn declarations(
    entries: &[EntryPoint<'_>],
    modules: &mut Modules,
    layout: &PipelineLayout,
) -> Result<Vec<Declaration>> {
    let mut all = Vec::with_capacity(16);
    for_each_group(entries, |group| {
        let (module, stage) = (modules.index_of(group.first.module), group.first.vulkan_stage()?);
        let list = group.effects();
        for (variable, _) in group.first.module.variables_of(list.clone()) {
            let Some(site) = Site::of(variable) else { continue };
            let flags = allowed(
                variable,
                list.of_rank(variable.row().rank).iter().map(|effect| effect.flags).collect(),
            );
            let uses =
                Uses::new(stage.into(), Access::of(flags), flags.contains(Flags::DEPTH_COMPARED));
            all.push(Declaration { site, module, variable: variable.index, uses });
        }
        Ok(())
    })?;
    for (owned, module) in modules.owned.iter().zip(0..) {
        let unused = |variable: Variable<'_>| {
            Some(Declaration {
                site: Site::of(variable)?,
                module,
                variable: variable.index,
                uses: Uses::default(),
            })
        };
        all.extend(owned.bindings().filter_map(|binding| unused(binding.variable)));
    }
    all.order_by_key(|it| (it.module, it.variable));
    all.dedup_by(|next, kept| {
        let is_same = (next.module, next.variable) == (kept.module, kept.variable);
        kept.uses = if is_same { kept.uses.union(next.uses) } else { kept.uses };
        is_same
    });
    all.retain(|it| {
        is_served(it.site, modules.owned[it.module as usize].variable_at(it.variable), layout)
    });
    all.order_by_key(Declaration::key);
    Ok(all)
}

/// Whether the layout has a descriptor for a variable, if it needs one. It has none for one that
/// is only listed, where another stage's code wants another type.
pub(super) fn is_served(site: Site, variable: Variable<'_>, layout: &PipelineLayout) -> bool {
    let Some((set, binding)) = site.binding() else { return true };
    let slot = layout.sets().get(set as usize).and_then(|set| set.binding(binding));
    slot.zip(variable.row().descriptor_type).is_some_and(|(slot, needed)| slot.serves(needed))
}
