//! Creates a pipeline for every set of shaders in a folder, and listens to the validation layer.

use std::path::PathBuf;

use spirv_lens::pipeline::{Override, PushRange, SetLayout, Slot};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{
    DescriptorType, EntryPoint, Module, PipelineLayout, Specialization, Stage, Stages,
};

use crate::gpu::{Gpu, Message};
use crate::support::{fixture, fixture_path, sets_in};

/// The layer's messages on stage interfaces, which `check_feeds` must agree with.
const INTERFACE: [&str; 4] = [
    "RuntimeSpirv-OpVariable-08746",
    "RuntimeSpirv-OpEntryPoint-08743",
    "RuntimeSpirv-OpEntryPoint-07754",
    "RuntimeSpirv-maintenance4-06817",
];

/// The only errors that excuse a set, by a part of their text. Reflection has no say in creating
/// a shader module, and any other error is taken as its fault.
const EXCUSES: [(&str, &str); 6] = [
    ("PointSize-08776", "the device has every feature for points but maintenance5"),
    ("Workgroup-06530", "the device has too little workgroup memory"),
    ("OpArrayLength-11807", "it needs the pipeline flag for 64-bit indexing, which ash lacks"),
    ("format-00623", "the device lacks a vertex format"),
    ("vkCreateShaderModule()", "the shader is faulty, or needs what the device lacks"),
    ("MeshEXT-10883", "the set has no task stage for its payload"),
];

/// Warnings about the shaders' own outputs, which no layout can change.
pub const HARMLESS: [&str; 2] =
    ["WARNING-Shader-OutputNotConsumed", "Undefined-Value-ShaderInputNotProduced"];

#[derive(Debug, PartialEq)]
enum Outcome {
    Created,
    LeftOut(String),
    Failed(String),
}

pub fn is_about(message: &Message, ids: &[&str]) -> bool {
    ids.iter().any(|id| message.id.ends_with(id))
}

fn try_layout(gpu: &Gpu, stages: &[EntryPoint<'_>], layout: &PipelineLayout) -> Outcome {
    let created = gpu
        .pipeline(stages, layout)
        .map(|pipeline| unsafe { gpu.device.destroy_pipeline(pipeline.handle, None) });
    let messages: Vec<Message> =
        gpu.take_messages().into_iter().filter(|message| !is_about(message, &HARMLESS)).collect();
    let excuse = |message: &Message| {
        let (_, reason) = EXCUSES.iter().find(|(part, _)| message.text.contains(part))?;
        Some(format!(
            "{reason}: {}",
            message
                .text
                .lines()
                .take(2)
                .collect::<Vec<_>>()
                .join(" ")
                .chars()
                .take(240)
                .collect::<String>()
        ))
    };
    if let Some(fault) =
        messages.iter().find(|message| excuse(message).is_none() && !is_about(message, &INTERFACE))
    {
        return Outcome::Failed(format!("{}: {}", fault.id, fault.text));
    }
    // A refused shader never reaches the layer's interface check.
    if let Some(reason) = messages.iter().find_map(excuse) {
        return Outcome::LeftOut(reason);
    }
    let is_chain = !matches!(stages[0].stage(), Some(Stage::Raygen));
    let mismatch =
        stages.windows(2).filter(|_| is_chain).find_map(|pair| pair[0].check_feeds(pair[1]).err());
    match (mismatch, messages.first(), created) {
        (None, None, Ok(())) => Outcome::Created,
        (Some(ours), Some(_), _) => {
            Outcome::LeftOut(format!("the stages do not match, as the layer agrees: {ours}"))
        }
        (ours, layer, created) => Outcome::Failed(format!(
            "check_feeds: {ours:?}; the layer: {layer:?}; the driver: {created:?}"
        )),
    }
}

fn try_set(gpu: &Gpu, modules: &[Module<'_>]) -> Outcome {
    // Every scalar constant is given its default explicitly, so that the layer checks the map entries.
    let specialize = |module: &Module<'_>| {
        module
            .spec_constants()
            .filter(|it| it.scalar_type().is_some())
            .fold(Specialization::new(), |all, it| all.set(it.spec_id(), it.value()))
    };
    let modules: Vec<_> =
        modules.iter().map(|module| module.specialize(&specialize(module)).unwrap()).collect();
    let mut stages: Vec<EntryPoint<'_>> = modules.iter().flat_map(Module::entry_points).collect();
    stages.sort_by_key(|entry| (entry.stage() == Some(Stage::Fragment), entry.stage()));
    match PipelineLayout::builder(stages.iter().copied())
        .runtime_array_count(16)
        .mutable_descriptors()
        .build()
    {
        Ok(layout) => try_layout(gpu, &stages, &layout),
        // Only a set that could not run with any layout is excused.
        Err(error) => match try_layout(gpu, &stages, &PipelineLayout::default()) {
            Outcome::LeftOut(reason) => Outcome::LeftOut(format!("{reason}; also {error}")),
            _ => Outcome::Failed(error.to_string()),
        },
    }
}

pub fn can_start_a_pipeline(module: &Module<'_>) -> bool {
    module.entry_points().any(|entry| {
        matches!(entry.stage(), Some(Stage::Vertex | Stage::Mesh | Stage::Compute | Stage::Raygen))
    })
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn every_shader_set_becomes_a_pipeline() {
    let folder = std::env::var_os("SPIRV_LENS_SHADERS").map_or(fixture_path(""), PathBuf::from);
    let least: usize =
        std::env::var("SPIRV_LENS_LEAST_PIPELINES").map_or(20, |text| text.parse().unwrap());
    let gpu = Gpu::new();
    let (mut created, mut left_out, mut failed) = (0, 0, 0);
    let sets = sets_in(&folder);
    for (name, modules) in &sets {
        let outcome = match modules.iter().any(can_start_a_pipeline) {
            true => try_set(&gpu, modules),
            false => try_with_a_partner(
                &gpu,
                modules,
                sets.iter().filter(|(other, _)| other.parent() == name.parent()),
            ),
        };
        match outcome {
            Outcome::Created => created += 1,
            Outcome::LeftOut(reason) => {
                left_out += 1;
                println!("left out {}: {reason}", name.display());
            }
            Outcome::Failed(reason) => {
                failed += 1;
                println!("FAILED {}: {reason}", name.display());
            }
        }
    }
    println!("{} sets: {created} created, {left_out} left out, {failed} failed", sets.len());
    assert!(failed == 0 && created >= least);
}

/// Later stages without a vertex stage of their name get one from their folder that feeds them.
fn try_with_a_partner<'s>(
    gpu: &Gpu,
    modules: &[Module<'static>],
    neighbours: impl Iterator<Item = (&'s PathBuf, &'s Vec<Module<'static>>)>,
) -> Outcome {
    match partner(modules, neighbours) {
        Some(vertex) => try_set(gpu, &[std::slice::from_ref(vertex), modules].concat()),
        None => Outcome::LeftOut("its folder has no stage that can come before it".to_owned()),
    }
}

pub fn partner<'s>(
    modules: &[Module<'static>],
    neighbours: impl Iterator<Item = (&'s PathBuf, &'s Vec<Module<'static>>)>,
) -> Option<&'s Module<'static>> {
    let entries = || modules.iter().flat_map(Module::entry_points);
    let first = entries().min_by_key(|entry| entry.stage()).unwrap();
    let fits = |module: &&Module<'_>| {
        let vertex = module.entry_points().next().unwrap();
        let merged =
            PipelineLayout::builder(modules.iter().chain([*module]).flat_map(Module::entry_points))
                .runtime_array_count(1)
                .build();
        vertex.stage() == Some(Stage::Vertex) && vertex.check_feeds(first).is_ok() && merged.is_ok()
    };
    neighbours.flat_map(|(_, set)| set).find(fits)
}

fn forward_pair() -> [Module<'static>; 2] {
    [fixture("forward.vert"), fixture("forward.frag")]
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn wrong_layouts_fail_the_harness() {
    let (gpu, pair) = (Gpu::new(), forward_pair());
    let stages: Vec<_> = pair.iter().flat_map(Module::entry_points).collect();
    let both = Stages::VERTEX | Stages::FRAGMENT;
    let slot = |binding, descriptor_type, stages| Slot::new(binding, descriptor_type, 1, stages);
    let camera = slot(0, DescriptorType::UniformBuffer, both);
    let lighting = slot(1, DescriptorType::UniformBuffer, Stages::FRAGMENT);
    let maps =
        SetLayout::new([slot(0, DescriptorType::CombinedImageSampler, Stages::FRAGMENT)]).unwrap();
    // Without entry points, the builder has nothing to check these against.
    let outcome = |frame: &[Slot], push_size| {
        let layout = PipelineLayout::builder([])
            .fixed_set(0, SetLayout::new(frame.to_vec()).unwrap())
            .fixed_set(1, maps.clone())
            .fixed_set(2, maps.clone())
            .fixed_push_range(PushRange::new(both, 0, push_size));
        try_layout(&gpu, &stages, &layout.build().unwrap())
    };
    assert_eq!(outcome(&[camera, lighting], 84), Outcome::Created);
    for (wrong, rule) in [
        (outcome(&[camera], 84), "07988"),
        (outcome(&[slot(0, DescriptorType::UniformBuffer, Stages::VERTEX), lighting], 84), "07988"),
        (outcome(&[camera, slot(1, DescriptorType::StorageBuffer, both)], 84), "07990"),
        (outcome(&[camera, lighting], 80), "10069"),
    ] {
        assert!(
            matches!(&wrong, Outcome::Failed(reason) if reason.contains(rule)),
            "{rule}: {wrong:?}"
        );
    }
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn overrides_pass_validation() {
    let (gpu, pair) = (Gpu::new(), forward_pair());
    let stages: Vec<_> = pair.iter().flat_map(Module::entry_points).collect();
    let layout = PipelineLayout::builder(stages.iter().copied())
        .binding("camera", Override::new().dynamic())
        .binding("lighting", Override::new().inline_uniform_block())
        .binding("decals", Override::new().count(64).flags(BindingFlags::all()))
        .widen_stages(Stages::ALL)
        .single_push_range()
        .build()
        .unwrap();
    assert_eq!(try_layout(&gpu, &stages, &layout), Outcome::Created);

    gpu.descriptor_sets(&layout, &gpu.pipeline(&stages, &layout).unwrap());
    let sampler = unsafe { gpu.device.create_sampler(&Default::default(), None) }.unwrap();
    let info = spirv_lens::ash_0_38::SetLayoutInfo::new(&layout.sets()[1])
        .immutable_samplers(0, &[sampler])
        .unwrap();
    unsafe { gpu.device.create_descriptor_set_layout(&info.create_info(), None) }.unwrap();
    assert_eq!(format!("{:?}", gpu.take_messages()), "[]");
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn check_feeds_agrees_with_the_layer_on_mismatches() {
    let gpu = Gpu::new();
    let vertices = [
        "forward.vert",
        "driver/draw.vert",
        "reflection/interface-block-locations.vert",
        "entry-points/patch.vert",
        "entry-points/signed.vert",
    ];
    let fragments = [
        "forward.frag",
        "entry-points/patch.frag",
        "reflection/component-packing.frag",
        "reflection/stripped-names.frag",
        "entry-points/unsigned.frag",
    ];
    let (mut matches, mut mismatches) = (0, 0);
    for (vertex, fragment) in
        vertices.iter().flat_map(|vertex| fragments.map(|fragment| (vertex, fragment)))
    {
        match try_set(&gpu, &[fixture(vertex), fixture(fragment)]) {
            Outcome::Created => matches += 1,
            Outcome::LeftOut(reason) if reason.contains("do not match") => mismatches += 1,
            other => panic!("{vertex} with {fragment}: {other:?}"),
        }
    }
    assert!(matches >= 3 && mismatches >= 10, "{matches} and {mismatches}");

    let chain = ["vert", "tesc", "tese", "frag"]
        .map(|stage| fixture(&format!("entry-points/patch.{stage}")));
    let [.., evaluation, fragment] =
        chain.each_ref().map(|module| module.entry_point("main").unwrap());
    evaluation.check_feeds(fragment).unwrap();
    assert!(
        spirv_lens::Requirements::of_pipeline([evaluation, fragment], None)
            .needs()
            .any(|it| it.rule() == Some(6817))
    );
    let without = try_set(&Gpu::with_maintenance4(false), &chain);
    assert!(matches!(&without, Outcome::Failed(reason) if reason.contains("06817")), "{without:?}");
}
