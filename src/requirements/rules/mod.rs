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
use self::subgroups::ByFunction;
use self::survey::{Contents, Survey};
use super::Requirements;
use super::table::named;
use crate::hash::grouped;
use crate::module::Module;
use crate::pipeline::PipelineLayout;
use crate::reflect::EntryPoint;
use crate::vulkan::Stages;

/// What is known of the pipeline around an entry point.
#[derive(Clone, Copy)]
struct Pipeline<'p> {
    layout: Option<&'p PipelineLayout>,
    neighbours: Neighbours,
}

impl Module<'_> {
    /// What a device must have for the module and all its entry points, as it is specialized.
    /// Nothing of this is worked out before the call.
    pub fn requirements(&self) -> Requirements {
        of_module(self, self.entry_points())
    }
}

impl EntryPoint<'_> {
    /// What a device must have for this entry point. That includes the capabilities and the
    /// instructions of its whole module, which `vkCreateShaderModule` judges as one.
    ///
    /// Each call reads the module. For many entry points, use [`Requirements::of_pipeline`].
    pub fn requirements(self) -> Requirements {
        of_module(self.module, std::iter::once(self))
    }
}

impl PipelineLayout {
    /// What a device must have to create it: the features for its flags and descriptor types, and
    /// the limits on its sets, descriptors and push constants.
    pub fn requirements(&self) -> Requirements {
        let mut needs = Collector::default();
        layout::add(&mut needs, self, Stages::empty());
        layout::add_counts(&mut needs, self, 0);
        needs.finish()
    }
}

impl Requirements {
    /// The needs of a whole pipeline: those of its entry points and its layout, and those that only
    /// a pair of stages shows. Each module is read once, however many entry points it gives.
    ///
    /// If a stage is given several times, every pair that fits together counts.
    pub fn of_pipeline<'m>(
        entry_points: impl IntoIterator<Item = EntryPoint<'m>>,
        layout: Option<&PipelineLayout>,
    ) -> Self {
        let entries = &Vec::from_iter(entry_points);
        let mut needs = Collector::default();
        let pipeline = Pipeline { layout, neighbours: Neighbours::among(entries.iter().copied()) };
        // The modules keep their order, because the first cause of a need becomes its reason.
        for group in grouped(entries.iter().copied(), |entry| entry.module.address()) {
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
}

/// The needs of a module, with those of these entry points of it.
fn of_module<'m>(
    module: &'m Module<'m>,
    entries: impl Iterator<Item = EntryPoint<'m>> + Clone,
) -> Requirements {
    let mut needs = Collector::default();
    let pipeline = Pipeline { layout: None, neighbours: Neighbours::among(entries.clone()) };
    add_module(&mut needs, module, &Vec::from_iter(entries), pipeline);
    needs.finish()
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
    code::add(needs, &mut survey);
    let by_function = survey.has(Contents::SUBGROUP_OPERATIONS).then(|| ByFunction::new(module));
    variables::add_descriptors(needs, entries, pipeline.layout);
    for &entry in entries {
        if stage::add(needs, &mut survey, by_function.as_ref(), entry, pipeline.neighbours).is_err()
        {
            needs.unknown("the entry points share more than can be measured".to_owned());
            return;
        }
    }
}
