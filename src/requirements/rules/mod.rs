//! From shaders and layouts to needs.
//!
//! `vkCreateShaderModule` judges a whole module, so [`declarations`], [`variables`] and [`code`] look
//! at all of it, once. [`stage`] then adds what each chosen entry point needs, [`pairs`] what two
//! stages need together, and [`layout`] what their pipeline layout needs.
//!
//! Each file adds its needs to a [`Collector`]. A number of four or five digits beside a need is the
//! one that ends the VUID of its rule in the specification: 6340 for
//! `VUID-RuntimeSpirv-NonWritable-06340`.

mod alignment;
mod atomics;
mod block_layout;
mod code;
mod collector;
mod declarations;
mod descriptor_counts;
mod feedback;
mod float_controls;
mod indexing;
mod interface;
mod layout;
mod modes;
mod offsets;
mod pairs;
mod stage;
mod stage_bound;
mod stores;
mod subgroups;
mod survey;
mod tally;
mod variables;
mod wording;
mod workgroup;

use collector::Collector;
use survey::Survey;

use super::list::Requirements;
use super::table::named;
use crate::hash::FastMap;
use crate::module::Module;
use crate::pipeline::PipelineLayout;
use crate::reflect::EntryPoint;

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
    layout::add(&mut needs, layout);
    descriptor_counts::add(&mut needs, layout, 0);
    needs.finish()
}

pub(super) fn of_pipeline(
    entries: &[EntryPoint<'_>],
    layout: Option<&PipelineLayout>,
) -> Requirements {
    let mut needs = Collector::new();
    for group in grouped_by_module(entries) {
        add_module(&mut needs, group[0].module(), group.into_iter());
    }
    pairs::add(&mut needs, entries);
    if let Some(layout) = layout {
        layout::add(&mut needs, layout);
        let color_attachments = needs.amount(named::maxFragmentOutputAttachments);
        descriptor_counts::add(&mut needs, layout, color_attachments);
    }
    needs.finish()
}

/// One list for each module, none of them empty. The modules keep the order in which they were
/// given, because the first cause of a need becomes its reason.
fn grouped_by_module<'m>(entries: &[EntryPoint<'m>]) -> Vec<Vec<EntryPoint<'m>>> {
    let mut groups: Vec<Vec<EntryPoint<'m>>> = Vec::new();
    let mut index_by_address = FastMap::default();
    for &entry in entries {
        let index = *index_by_address.entry(entry.module().address()).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(entry);
    }
    groups
}

/// The order matters: each step notes in the survey what later ones ask about.
fn add_module<'m>(
    needs: &mut Collector,
    module: &'m Module<'m>,
    entries: impl Iterator<Item = EntryPoint<'m>>,
) {
    let mut survey = Survey::new(module);
    declarations::add(needs, &mut survey);
    variables::add(needs, &mut survey);
    indexing::mark_access_chains(&mut survey);
    let in_code = code::add(needs, &survey);
    for entry in entries {
        if stage::add(needs, &mut survey, &in_code, entry).is_err() {
            needs.unknown("the entry points share more than can be measured".to_owned());
            return;
        }
    }
}
