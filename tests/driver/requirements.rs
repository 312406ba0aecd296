//! Creates each pipeline on a device with exactly its computed needs, and then without each feature.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use ash::vk;
use spirv_lens::ash_0_38::{DeviceInfo, DeviceSupport, SetLayoutInfo};
use spirv_lens::pipeline::Override;
use spirv_lens::requirements::{ApiVersion, Enabled, Need};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{EntryPoint, Module, PipelineLayout, Requirements, Specialization, Stage, Stages};

use crate::gpu::{Gpu, Message};
use crate::shader_sets::{HARMLESS, can_start_a_pipeline, is_about, partner};
use crate::support::{fixture, fixture_path, sets_in};

/// Features that the layer misses only where the module declares their capabilities.
const UNCHECKED: [&str; 5] = [
    // The specification says of each: without it, such descriptors "must be indexed only by constant
    // integral expressions when aggregated into arrays in shader code".
    "shaderSampledImageArrayDynamicIndexing",
    "shaderStorageBufferArrayDynamicIndexing",
    "shaderUniformBufferArrayDynamicIndexing",
    // Rule 10135 forbids an index that is not uniform. Slang marks the index, but leaves out the
    // capability that this feature enables.
    "shaderSampledImageArrayNonUniformIndexing",
    // Rule 07955 demands `NonReadable` without it. The layer passes over that rule on a device that
    // supports `VK_KHR_format_feature_flags2`, as lavapipe does.
    "shaderStorageImageReadWithoutFormat",
];

/// Rules that version 1.4.341 of the layer does not check.
const UNCHECKED_RULES: [u32; 2] = [9218, 10980];

fn is_unchecked(need: &Need) -> bool {
    need.rule().is_some_and(|rule| UNCHECKED_RULES.contains(&rule))
}

/// The rule that capabilities be enabled.
const CAPABILITY_RULE: u32 = 8740;

const VERSIONS: [ApiVersion; 5] =
    [ApiVersion::V1_0, ApiVersion::V1_1, ApiVersion::V1_2, ApiVersion::V1_3, ApiVersion::V1_4];

struct Bench {
    full: Gpu,
    instances: BTreeMap<ApiVersion, (Gpu, DeviceSupport)>,
    /// By features and extensions. Making a device takes longer than making a pipeline.
    devices: HashMap<(Enabled, Vec<&'static str>), Gpu>,
    /// For each feature, how often the layer missed it and how often it stayed silent.
    removals: BTreeMap<&'static str, [usize; 2]>,
}

enum Outcome {
    Created,
    LeftOut(String),
    Failed(String),
}

/// The layer's messages, and the driver's refusal.
fn complaints(gpu: &Gpu, stages: &[EntryPoint<'_>], layout: &PipelineLayout) -> Vec<Message> {
    let created = gpu
        .pipeline(stages, layout)
        .map(|it| unsafe { gpu.device.destroy_pipeline(it.handle, None) });
    let mut messages = gpu.take_messages();
    messages.retain(|message| !is_about(message, &HARMLESS));
    if let Some(error) = created.err().filter(|_| messages.is_empty()) {
        messages.push(Message { id: "the driver".to_owned(), text: error.to_string() });
    }
    messages
}

fn brief(message: &Message) -> String {
    format!(
        "{}: {}",
        message.id,
        message.text.replace('\n', " ").chars().take(300).collect::<String>()
    )
}

impl Bench {
    fn new() -> Self {
        let instance = |version| {
            let gpu = Gpu::bare(version);
            let support = gpu.support(version);
            assert_eq!(format!("{:?}", gpu.take_messages()), "[]", "querying under {version}");
            (version, (gpu, support))
        };
        let instances = VERSIONS.map(instance).into();
        Self { full: Gpu::new(), instances, devices: HashMap::new(), removals: BTreeMap::new() }
    }

    /// A device with the features of one set and the extensions of another.
    fn device(&mut self, features: &Enabled, extensions: &Enabled) -> &Gpu {
        let instance = &self.instances[&features.version()].0;
        self.devices.entry((features.clone(), extensions.extensions().collect())).or_insert_with(
            || {
                let names =
                    extensions.extensions().map(|name| std::ffi::CString::new(name).unwrap());
                let mut info = names
                    .fold(DeviceInfo::new(features).unwrap(), |info, name| info.extension(&name));
                let gpu = instance.with_device(info.create_info().unwrap());
                assert_eq!(format!("{:?}", instance.take_messages()), "[]", "{features:?}");
                gpu.unwrap()
            },
        )
    }

    fn try_pipeline(
        &mut self,
        stages: &[EntryPoint<'_>],
        layout: &PipelineLayout,
        version: Option<ApiVersion>,
    ) -> Outcome {
        let mut needs = Requirements::of_pipeline(stages.iter().copied(), Some(layout));
        // A block that is too large stops the write of its descriptor, and not the pipeline.
        needs.retain(|need| !matches!(need.rule(), Some(332 | 333)));
        let version = version.unwrap_or(needs.least_version());
        let support = self.instances[&version].1.clone();
        if let Some(unmet) = support.unmet(&needs).next() {
            let is_refused = !complaints(&self.full, stages, layout).is_empty();
            return match is_refused
                || is_unchecked(unmet.need())
                || unmet.to_string().contains("ash 0.38")
            {
                true => Outcome::LeftOut(format!("it needs {unmet}")),
                false => Outcome::Failed(format!("it is created, though said to need {unmet}")),
            };
        }
        let enabled = support.enable(&needs).unwrap();
        let messages = complaints(self.device(&enabled, &enabled), stages, layout);
        if let Some(first) = messages.first() {
            // Only what goes as wrong with every feature, and asks for none, is the shader's own fault.
            let anyway: BTreeSet<_> =
                complaints(&self.full, stages, layout).into_iter().map(|it| it.id).collect();
            let asks = |it: &Message| {
                ["enable", "requirement", "not supported"]
                    .iter()
                    .any(|word| it.text.split("The Vulkan spec").next().unwrap().contains(word))
            };
            return match messages.iter().find(|it| !anyway.contains(&it.id) || asks(it)) {
                Some(message) => {
                    Outcome::Failed(format!("{enabled:?} is not enough: {}", brief(message)))
                }
                None => Outcome::LeftOut(format!("no device takes it: {}", brief(first))),
            };
        }
        for (_, feature) in enabled.features() {
            let names_it = |need: &Need| need.alternatives().iter().any(|it| it.name() == feature);
            let mut causes = needs.needs().filter(|need| names_it(need));
            let is_excused = causes.clone().next().is_some()
                && causes.all(|need| {
                    is_unchecked(need)
                        || UNCHECKED.contains(&feature) && need.rule() != Some(CAPABILITY_RULE)
                });
            let mut fewer = needs.clone();
            fewer.retain(|need| !names_it(need));
            let fewer = support.enable(&fewer).unwrap();
            // One that stays is demanded by `vkCreateDevice` itself, beside another.
            if fewer.features().all(|it| it.1 != feature) {
                let is_silent =
                    complaints(self.device(&fewer, &enabled), stages, layout).is_empty();
                self.removals.entry(feature).or_default()[usize::from(is_silent)] += 1;
                if is_silent && !is_excused {
                    return Outcome::Failed(format!(
                        "the layer does not miss {feature} under Vulkan {version}"
                    ));
                }
            }
        }
        Outcome::Created
    }

    #[track_caller]
    fn assert_created(
        &mut self,
        stages: &[EntryPoint<'_>],
        layout: &PipelineLayout,
        version: ApiVersion,
    ) {
        if let Outcome::LeftOut(reason) | Outcome::Failed(reason) =
            self.try_pipeline(stages, layout, Some(version))
        {
            panic!("under Vulkan {version}: {reason}");
        }
    }
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn every_shader_set_needs_exactly_what_is_computed() {
    let folder = std::env::var_os("SPIRV_LENS_SHADERS").map_or(fixture_path(""), PathBuf::from);
    let least: usize =
        std::env::var("SPIRV_LENS_LEAST_PIPELINES").map_or(50, |text| text.parse().unwrap());
    let (mut bench, sets) = (Bench::new(), sets_in(&folder));
    let (mut created, mut left_out, mut failed) = (0, 0, 0);
    for (name, modules) in &sets {
        // A stranger's matrix may feed a narrower vector, which the layer does not compare.
        let is_wider = |set: &[Module<'_>]| {
            let (writer, reader) = (set[0].entry_points().next(), modules[0].entry_points().next());
            spirv_lens::Requirements::of_pipeline([writer.unwrap(), reader.unwrap()], None)
                .needs()
                .any(|it| it.rule() == Some(6817))
        };
        let support = &bench.instances[&ApiVersion::V1_3].1;
        let is_met = |set: &[Module<'_>]| support.unmet(&set[0].requirements()).next().is_none();
        let neighbours = sets.iter().filter(|(other, set)| {
            other.parent() == name.parent() && !is_wider(set) && is_met(set)
        });
        let can_start = modules.iter().any(can_start_a_pipeline);
        let first = (!can_start).then(|| partner(modules, neighbours)).flatten();
        if !can_start && first.is_none() {
            continue;
        }
        let mut stages: Vec<_> =
            modules.iter().chain(first).flat_map(Module::entry_points).collect();
        stages.sort_by_key(|entry| (entry.stage() == Some(Stage::Fragment), entry.stage()));
        let Ok(layout) =
            PipelineLayout::builder(stages.iter().copied()).runtime_array_count(16).build()
        else {
            continue;
        };
        // Under the least version much comes from extensions, and under 1.3 from the core.
        for version in [None, Some(ApiVersion::V1_3)] {
            match bench.try_pipeline(&stages, &layout, version) {
                Outcome::Created => created += usize::from(version.is_none()),
                Outcome::LeftOut(_) if version.is_some() => {}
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
    }
    println!("removed features, as [missed, not missed]: {:?}", bench.removals);
    println!("{created} created with exactly their needs, {left_out} left out, {failed} failed");
    assert!(failed == 0 && created >= least);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_layouts_features_are_exact_under_each_version() {
    let (mut bench, pair) = (Bench::new(), [fixture("forward.vert"), fixture("forward.frag")]);
    let stages: Vec<_> = pair.iter().flat_map(Module::entry_points).collect();
    let layout = PipelineLayout::builder(stages.iter().copied())
        .binding(
            "lighting",
            Override::new().inline_uniform_block().flags(BindingFlags::UPDATE_AFTER_BIND),
        )
        .binding("decals", Override::new().count(64).flags(BindingFlags::all()))
        .build()
        .unwrap();
    let least = Requirements::of_pipeline(stages.iter().copied(), None).least_version();
    for version in VERSIONS.into_iter().filter(|&version| version >= least) {
        bench.assert_created(&stages, &layout, version);
    }
    assert!(bench.removals.len() >= 7, "{:?}", bench.removals);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_limit_is_unmet_just_where_the_layer_says_so() {
    let gpu = Gpu::new();
    let limit = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) }
        .limits
        .max_compute_shared_memory_size;
    // The shader has one word beside its tiles.
    for (tiles, fits) in [(limit / 4 - 1, true), (limit / 4, false)] {
        let module = fixture("needs/zeroed-shared.comp")
            .specialize(&Specialization::new().set("TILES", tiles))
            .unwrap();
        let stages = [module.entry_point("main").unwrap()];
        let layout = PipelineLayout::builder(stages).build().unwrap();
        let unmet: Vec<_> = gpu.support(ApiVersion::V1_3).unmet(&module.requirements()).collect();
        let values = Vec::from_iter(unmet.iter().flat_map(|it| it.device_values()).copied());
        assert_eq!(values, if fits { vec![] } else { vec![Some(limit.into())] });
        let messages = complaints(&gpu, &stages, &layout);
        assert_eq!(messages.iter().any(|it| it.id.ends_with("06530")), !fits, "{messages:?}");
    }
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn the_applications_own_features_join_the_chain() {
    let module = fixture("needs/scalar-layout.comp");
    let stages = [module.entry_point("main").unwrap()];
    let mut info = DeviceInfo::new(&module.requirements().enable(ApiVersion::V1_3).unwrap())
        .unwrap()
        .extension(vk::KHR_DRAW_INDIRECT_COUNT_NAME)
        .features(|it: vk::PhysicalDeviceVulkan12Features| it.timeline_semaphore(true))
        .features(|it: vk::PhysicalDeviceDynamicRenderingFeatures| it.dynamic_rendering(true));
    let instance = Gpu::bare(ApiVersion::V1_3);
    for _twice in 0..2 {
        let gpu = instance.with_device(info.create_info().unwrap()).unwrap();
        let mut timeline =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        unsafe {
            gpu.device.create_semaphore(
                &vk::SemaphoreCreateInfo::default().push_next(&mut timeline),
                None,
            )
        }
        .unwrap();
        let layout = PipelineLayout::builder(stages).build().unwrap();
        assert_eq!(format!("{:?}", complaints(&gpu, &stages, &layout)), "[]");
    }
}

/// The shaders of one pipeline in `fixtures/rules`, after a vertex stage where they need one.
fn rule_modules(name: &str) -> Vec<Module<'static>> {
    let own = fixture(&format!("rules/{name}"));
    if can_start_a_pipeline(&own) { vec![own] } else { vec![fixture("rules/link-bare.vert"), own] }
}

fn stages_of<'m>(modules: &'m [Module<'m>]) -> (Vec<EntryPoint<'m>>, PipelineLayout) {
    let stages: Vec<_> = modules.iter().flat_map(Module::entry_points).collect();
    let layout = PipelineLayout::builder(stages.iter().copied()).build().unwrap();
    (stages, layout)
}

fn ids(messages: Vec<Message>) -> String {
    Vec::from_iter(messages.iter().map(brief)).join("\n")
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn the_layer_names_the_rule_of_each_unmet_need() {
    let mut bench = Bench::new();
    for (name, rule) in
        [("idle-shared-array.comp", 6530), ("feedback-stride-without-capture.spvasm", 6313)]
    {
        let modules = rule_modules(name);
        let (stages, layout) = stages_of(&modules);
        let mut needs = Requirements::of_pipeline(stages.iter().copied(), Some(&layout));
        let support = bench.instances[&ApiVersion::V1_3].1.clone();
        let unmet = Vec::from_iter(support.unmet(&needs).map(|it| it.need().rule()));
        assert_eq!(unmet, [Some(rule)], "{name}");
        needs.retain(|need| need.rule() != Some(rule));
        let enabled = support.enable(&needs).unwrap();
        let said = ids(complaints(bench.device(&enabled, &enabled), &stages, &layout));
        assert!(said.contains(&format!("{rule:05}")), "{name}: {said}");
    }
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn what_was_thought_to_fail_is_created() {
    let mut bench = Bench::new();
    for name in [
        "geometry-positions-only.geom",
        "fragment-writes-one-buffer-twice.frag",
        "fragment-six-colors.frag",
        "layer-from-vertex.vert",
    ] {
        let modules = rule_modules(name);
        let (stages, layout) = stages_of(&modules);
        for version in [ApiVersion::V1_1, ApiVersion::V1_2] {
            bench.assert_created(&stages, &layout, version);
        }
    }
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_feature_that_another_shader_needs_breaks_no_pipeline() {
    let mut bench = Bench::new();
    let modules = rule_modules("points-without-size.geom");
    let (stages, layout) = stages_of(&modules);
    let mut needs = Requirements::of_pipeline(stages.iter().copied(), Some(&layout));
    needs.join(&fixture("rules/points-with-size.geom").requirements());
    let mut said = |needs: &Requirements| {
        let enabled = needs.enable(ApiVersion::V1_3).unwrap();
        ids(complaints(bench.device(&enabled, &enabled), &stages, &layout))
    };
    assert_eq!(said(&needs), "");
    needs.retain(|need| need.rule() != Some(8776));
    assert!(said(&needs).contains("08776"));
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_widened_push_range_is_valid_with_its_needs_and_not_without() {
    let mut bench = Bench::new();
    let module = fixture("rules/widened-push-range.vert");
    let stages = [module.entry_point("main").unwrap()];
    let mut said = |widening: Stages, has_layouts_needs: bool| {
        let builder = PipelineLayout::builder(stages).widen_stages(widening).single_push_range();
        let layout = builder.build().unwrap();
        let needs = Requirements::of_pipeline(stages, has_layouts_needs.then_some(&layout));
        let enabled = needs.enable(ApiVersion::V1_3).unwrap();
        ids(complaints(bench.device(&enabled, &enabled), &stages, &layout))
    };
    assert_eq!(said(!Stages::FRAGMENT, true), "");
    assert!(said(!Stages::FRAGMENT, false).contains("VkPushConstantRange-stageFlags-parameter"));
    assert_eq!(said(Stages::ALL, false), "");

    // The stages of a binding need no extension.
    let module = fixture("rules/idle-shared-array.comp");
    let builder = PipelineLayout::builder(module.entry_points()).widen_stages(!Stages::FRAGMENT);
    let info = SetLayoutInfo::new(&builder.build().unwrap().sets()[0]);
    let bare = &bench.instances[&ApiVersion::V1_3].0;
    let _ = unsafe { bare.device.create_descriptor_set_layout(&info.create_info(), None) };
    assert_eq!(ids(bare.take_messages()), "");
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn cooperative_matrices_before_spirv_1_6_are_created_with_their_needs() {
    let mut bench = Bench::new();
    let modules = rule_modules("cooperative-matrix-before-1-6.comp");
    let (stages, layout) = stages_of(&modules);
    let mut needs = modules[0].requirements();
    let mut said = |needs: &Requirements| {
        let enabled = needs.enable(ApiVersion::V1_2).unwrap();
        ids(complaints(bench.device(&enabled, &enabled), &stages, &layout))
    };
    assert_eq!(said(&needs), "");
    needs.retain(|need| need.rule() != Some(10770));
    let without = said(&needs);
    assert!(without.contains("VkPipelineShaderStageCreateInfo-flags"), "{without}");
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn push_descriptors_come_from_their_extension_under_vulkan_1_4() {
    let module = fixture("vulkan-rules/pushed.comp");
    let stages = Vec::from_iter(module.entry_points());
    let layout = PipelineLayout::builder(stages.clone()).push_descriptor_set(0).build().unwrap();
    let enabled = layout.requirements().enable(ApiVersion::V1_4).unwrap();
    let mut bench = Bench::new();
    assert_eq!(ids(complaints(bench.device(&enabled, &enabled), &stages, &layout)), "");
}
