//! Creates each pipeline on a device with exactly its computed needs, and then without each feature.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use ash::vk;
use spirv_lens::ash_0_38::{DeviceInfo, DeviceSupport};
use spirv_lens::pipeline::Override;
use spirv_lens::requirements::{ApiVersion, Enabled, Need};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{EntryPoint, Module, PipelineLayout, Requirements, Specialization, Stage};

use crate::gpu::{Gpu, Message};
use crate::shader_sets::{HARMLESS, can_start_a_pipeline, is_about, partner};
use crate::support::sets_in;
use crate::support::{fixture, fixture_path};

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
                let gpu = instance.with_device(&mut info);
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
        let needs = Requirements::of_pipeline(stages.iter().copied(), Some(layout));
        let version = version.unwrap_or(needs.least_version());
        let support = self.instances[&version].1.clone();
        if let Some(unmet) = support.unmet(&needs).next() {
            let is_refused = !complaints(&self.full, stages, layout).is_empty();
            return match is_refused || unmet.to_string().contains("ash 0.38") {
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
            let is_excused = UNCHECKED.contains(&feature)
                && causes.all(|need| need.rule() != Some(CAPABILITY_RULE));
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
            writer.unwrap().check_feeds(reader.unwrap()).is_ok_and(|link| link.needs_maintenance4())
        };
        let neighbours =
            sets.iter().filter(|(other, set)| other.parent() == name.parent() && !is_wider(set));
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
        let gpu = instance.with_device(&mut info).unwrap();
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
