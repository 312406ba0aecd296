//! From shaders and layouts to needs. Rule numbers are VUID suffixes.
//!
//! `vkCreateShaderModule` judges a whole module, so [`declarations`] and [`code`] look at all of
//! it, once. [`stage`] then adds what each chosen entry point needs.

mod atomics;
mod block_layout;
mod code;
mod collector;
mod declarations;
mod feedback;
mod float_controls;
mod indexing;
mod interface;
mod layout;
mod offsets;
mod pairs;
mod stage;
mod stage_bound;
mod subject;
mod workgroup;

use collector::Collector;
use subject::Subject;

use super::list::Requirements;
use super::table::named;
use crate::sort::Sort;
use crate::{EntryPoint, Module, PipelineLayout};

/// The needs of a module, with those of these entry points of it.
pub(crate) fn of_module<'m>(
    module: &'m Module<'m>,
    entries: impl Iterator<Item = EntryPoint<'m>>,
) -> Requirements {
    let mut needs = Collector::new();
    add_module(&mut needs, module, entries);
    needs.finish()
}

pub(crate) fn of_layout(layout: &PipelineLayout) -> Requirements {
    let mut needs = Collector::new();
    layout::add(&mut needs, layout, 0);
    needs.finish()
}

pub(super) fn of_pipeline(
    entries: Vec<EntryPoint<'_>>,
    layout: Option<&PipelineLayout>,
) -> Requirements {
    let mut needs = Collector::new();
    // Modules keep the order in which they were given, since the first cause of a need is its reason.
    let mut first_seen = crate::hash::FastMap::default();
    let mut by_module: Vec<_> = (entries.iter().enumerate())
        .map(|(at, &entry)| (*first_seen.entry(entry.module().address()).or_insert(at), entry))
        .collect();
    by_module.order_by_key(|&(first, _)| first);
    for group in by_module.chunk_by(|a, b| a.0 == b.0) {
        add_module(&mut needs, group[0].1.module(), group.iter().map(|&(_, entry)| entry));
    }
    pairs::add(&mut needs, &entries);
    if let Some(layout) = layout {
        let colors = needs.amount(named::maxFragmentOutputAttachments);
        layout::add(&mut needs, layout, colors);
    }
    needs.finish()
}

fn add_module<'m>(
    needs: &mut Collector,
    module: &'m Module<'m>,
    entries: impl Iterator<Item = EntryPoint<'m>>,
) {
    let mut subject = Subject::new(module);
    declarations::add(needs, &mut subject);
    indexing::follow_marks(&mut subject);
    let found = code::add(needs, &subject);
    for entry in entries {
        if stage::add(needs, &mut subject, &found, entry).is_err() {
            return needs.unknown("the entry points share more than can be measured".to_owned());
        }
    }
}
