//! Gathers the variables that a program keeps.

use crate::error::Result;
use crate::hash::FastMap;
use crate::module::Module;
use crate::pipeline::PipelineLayout;
use crate::program::declaration::{Declaration, Uses};
use crate::reflect::names::Site;
use crate::reflect::usage::groups::for_each_group;
use crate::reflect::{Access, EntryPoint, Variable};
use crate::sort::{Sort, merge_by_key};
use crate::usage::Flags;

/// The distinct modules, in the order in which they are first met.
#[derive(Default)]
pub(in crate::program) struct Modules {
    pub(in crate::program) owned: Vec<Module<'static>>,
    by_address: FastMap<usize, u32>,
}

impl Modules {
    pub(in crate::program) fn index_of(&mut self, module: &Module<'_>) -> u32 {
        let next = self.owned.len() as u32;
        let index = *self.by_address.entry(module.address()).or_insert(next);
        if index == next {
            self.owned.push(module.clone().into_owned());
        }
        index
    }
}

/// What the entry points use, and what else their modules declare of the layout.
pub(super) fn of(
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
pub(in crate::program) fn joined(mut all: Vec<Declaration>) -> Vec<Declaration> {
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
pub(in crate::program) fn is_served(
    site: Site,
    variable: Variable<'_>,
    layout: &PipelineLayout,
) -> bool {
    let Some((set, binding)) = site.binding() else { return true };
    let slot = layout.sets().get(set as usize).and_then(|set| set.binding(binding));
    slot.zip(variable.row().descriptor_type).is_some_and(|(slot, needed)| slot.serves(needed))
}
