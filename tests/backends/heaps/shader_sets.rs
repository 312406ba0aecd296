//! Each pipeline of a folder that can be created with a layout can also be created with mappings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use spirv_lens::heap::{Heap, HeapLayout, HeapProperties};
use spirv_lens::{EntryPoint, Module, PipelineLayout, Program, Stage};
use vulkanalia::prelude::v1_0::*;

use super::gpu::Gpu;
use super::pipelines::{Binder, mappings_of};
use crate::files::sets_in;
use crate::{fixture, fixtures};

type Sets = BTreeMap<PathBuf, Vec<Module<'static>>>;

/// Stages may disagree about what a buffer holds or how an image is viewed, as that has no bearing on mappings.
fn link(entries: &[EntryPoint<'_>]) -> spirv_lens::Result<Program> {
    let mut builder = PipelineLayout::builder(entries.iter().copied())
        .runtime_array_count(16)
        .mutable_descriptors()
        .allow_push_aliasing();
    for binding in entries.iter().flat_map(|entry| entry.bindings()) {
        builder = builder.allow_aliasing((binding.set(), binding.binding()));
    }
    builder.link()
}

/// The stages of a set. One that has no first stage gets a vertex stage from its folder.
fn stages_of<'s>(name: &Path, sets: &'s Sets) -> Option<Vec<EntryPoint<'s>>> {
    let mut own = Vec::from_iter(sets[name].iter().flat_map(Module::entry_points));
    own.sort_by_key(|entry| entry.stage());
    let first_stages = [Stage::Vertex, Stage::Mesh, Stage::Compute, Stage::Raygen].map(Some);
    if own.iter().any(|entry| first_stages.contains(&entry.stage())) {
        return Some(own);
    }
    let neighbours = sets.iter().filter(|(other, _)| other.parent() == name.parent());
    neighbours
        .flat_map(|(_, modules)| modules.iter().flat_map(Module::entry_points))
        .filter(|entry| entry.stage() == Some(Stage::Vertex))
        .map(|vertex| [&[vertex][..], &own].concat())
        .find(|entries| link(entries).is_ok())
}

/// The error has what the layer or the driver says.
fn create(gpu: &Gpu, entries: &[EntryPoint<'_>], binder: VkResult<Binder>) -> Result<(), String> {
    let created = binder.and_then(|binder| gpu.pipeline(entries, &binder));
    if let Ok(pipeline) = created {
        unsafe { gpu.device.destroy_pipeline(pipeline, None) };
    }
    match gpu.take_messages().into_iter().next() {
        Some(message) => Err(message),
        None => created.map(drop).map_err(|code| code.to_string()),
    }
}

fn create_with_layout(
    gpu: &Gpu,
    entries: &[EntryPoint<'_>],
    layout: &PipelineLayout,
) -> Result<(), String> {
    create(gpu, entries, gpu.layouts(layout).map(|(_, layout)| Binder::Layout(layout)))
}

fn create_with_mappings(gpu: &Gpu, entries: &[EntryPoint<'_>]) -> Result<(), String> {
    let program = link(entries).map_err(|error| error.to_string())?;
    let pushed = HeapLayout::builder(&program, HeapProperties::PORTABLE);
    // Push constants may leave no room for an index.
    let heaps = pushed.build().or_else(|_| pushed.fixed_table(0, Heap::Resource, 0).build());
    let mappings = mappings_of(&heaps.map_err(|error| error.to_string())?);
    create(gpu, entries, Ok(Binder::Mappings(mappings)))
}

#[test]
fn every_pipeline_with_a_layout_is_also_created_with_mappings() {
    let folder = std::env::var_os("SPIRV_LENS_SHADERS").map_or(fixtures(), PathBuf::from);
    let least: usize =
        std::env::var("SPIRV_LENS_LEAST_PIPELINES").map_or(150, |it| it.parse().unwrap());
    let gpu = Gpu::new();
    let sets = sets_in(&folder);
    let mut created = 0;
    let mut failures = Vec::new();
    for name in sets.keys() {
        let Some(entries) = stages_of(name, &sets) else { continue };
        let builder =
            PipelineLayout::builder(entries.clone()).runtime_array_count(16).mutable_descriptors();
        let Ok(layout) = builder.build() else { continue };
        if create_with_layout(&gpu, &entries, &layout).is_err() {
            continue;
        }
        match create_with_mappings(&gpu, &entries) {
            Ok(()) => created += 1,
            Err(reason) => failures.push(format!("{}: {reason}", name.display())),
        }
    }
    println!(
        "{} sets: {created} created both ways, {} only with a layout",
        sets.len(),
        failures.len()
    );
    assert!(failures.is_empty() && created >= least, "{created} created, and {failures:#?}");
}

#[test]
fn a_missing_mapping_fails_the_harness() {
    let module = fixture("particles.comp");
    let entries = Vec::from_iter(module.entry_points());
    let refusal = create(&Gpu::new(), &entries, Ok(Binder::Mappings(Vec::new()))).unwrap_err();
    assert!(refusal.contains("11312"), "{refusal}");
}
