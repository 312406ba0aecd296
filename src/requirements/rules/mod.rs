//! From shaders and layouts to needs.
//!
//! `vkCreateShaderModule` judges a whole module, so [`declarations`], [`variables`] and [`code`] look
//! at all of it, once. [`stage`] then adds what each chosen entry point needs, [`pairs`] what two
//! stages need together, and [`layout`] what their pipeline layout needs.
//!
//! Each file adds its needs to a [`Collector`]. A number of three to five digits beside a need is the
//! one that ends the VUID of its rule in the specification: 6340 for
//! `VUID-RuntimeSpirv-NonWritable-06340`. `RULES.md`, beside the README, lists the rules that are
//! covered and those that are left out, and a test keeps it in step with the numbers here.

mod block_layout;
mod code;
mod collector;
mod declarations;
mod float_controls;
#[cfg(feature = "heaps")]
pub(crate) mod heaps;
mod indexing;
mod interface;
mod layout;
mod pairs;
mod stage;
mod subgroups;
mod survey;
mod variables;
mod workgroup;

use self::collector::Collector;
use self::stage::Neighbours;
use self::survey::Survey;
use super::Requirements;
use super::table::named;
use crate::error::Result;
use crate::hash::FastMap;
use crate::module::Module;
use crate::pipeline::{PipelineLayout, VertexLayout};
use crate::reflect::EntryPoint;
use crate::vulkan::{Stage, Stages};

/// What is known of the pipeline around an entry point.
#[derive(Clone, Copy)]
struct Pipeline<'p> {
    layout: Option<&'p PipelineLayout>,
    neighbours: Neighbours,
}

/// The needs of a module, with those of these entry points of it.
pub(crate) fn of_module<'m>(
    module: &'m Module<'m>,
    entries: impl Iterator<Item = EntryPoint<'m>> + Clone,
) -> Requirements {
    let mut needs = Collector::default();
    let pipeline = Pipeline { layout: None, neighbours: Neighbours::among(entries.clone()) };
    add_module(&mut needs, module, &Vec::from_iter(entries), pipeline);
    needs.finish()
}

pub(crate) fn of_layout(layout: &PipelineLayout) -> Requirements {
    let mut needs = Collector::default();
    layout::add(&mut needs, layout, Stages::empty());
    layout::add_counts(&mut needs, layout, 0);
    needs.finish()
}

pub(super) fn of_pipeline(
    entries: &[EntryPoint<'_>],
    layout: Option<&PipelineLayout>,
) -> Requirements {
    let mut needs = Collector::default();
    let pipeline = Pipeline { layout, neighbours: Neighbours::among(entries.iter().copied()) };
    for group in grouped_by_module(entries) {
        add_module(&mut needs, group[0].module(), &group, pipeline);
    }
    pairs::add(&mut needs, entries);
    if let Some(layout) = layout {
        let own_stages = entries.iter().filter_map(|entry| entry.stage()).map(Stages::from);
        layout::add(&mut needs, layout, own_stages.collect());
        let color_attachments = needs.amount(named::maxFragmentOutputAttachments);
        layout::add_counts(&mut needs, layout, color_attachments);
    }
    needs.finish()
}

pub(super) fn of_dispatch(stage: Stage, counts: [u32; 3]) -> Result<Requirements> {
    let mut needs = Collector::default();
    workgroup::add_dispatch(&mut needs, stage, counts)?;
    Ok(needs.finish())
}

pub(super) fn of_vertex_layout(layout: &VertexLayout) -> Requirements {
    let mut needs = Collector::default();
    pairs::add_layout(&mut needs, layout);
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
    entries: &[EntryPoint<'m>],
    pipeline: Pipeline<'_>,
) {
    let mut survey = Survey::new(module);
    declarations::add(needs, &mut survey);
    variables::add(needs, &mut survey);
    indexing::mark_access_chains(&mut survey);
    let in_code = code::add(needs, &survey);
    variables::add_descriptors(needs, entries, pipeline.layout);
    for &entry in entries {
        if stage::add(needs, &mut survey, &in_code, entry, pipeline.neighbours).is_err() {
            needs.unknown("the entry points share more than can be measured".to_owned());
            return;
        }
    }
}
