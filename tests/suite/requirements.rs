//! What shaders and layouts need of a device. A fixture's second line has the right answer.

mod coverage;
pub mod rules;

use std::collections::BTreeSet;

use spirv_lens::pipeline::{Override, PushRange, SetLayout, Slot};
use spirv_lens::requirements::{ApiVersion, ConditionKind, Enabled, Need};
use spirv_lens::spirv::Op;
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{
    DescriptorType, ErrorKind, Module, PipelineLayout, Requirements, Specialization, Stages,
};

use crate::support::assembler::{instruction, string};
use crate::support::{assert_error, binaries_in, fixture, fixture_path, read_words};

pub fn needs_of(name: &str) -> Requirements {
    fixture(&format!("needs/{name}")).requirements()
}

fn names(enabled: &Enabled) -> String {
    let all: BTreeSet<_> = enabled.extensions().chain(enabled.features().map(|it| it.1)).collect();
    Vec::from_iter(all).join(" ")
}

fn conditions(requirements: &Requirements) -> BTreeSet<String> {
    requirements.needs().flat_map(Need::alternatives).map(ToString::to_string).collect()
}

#[track_caller]
fn assert_has(requirements: &Requirements, wanted: &[&str]) {
    let found = conditions(requirements);
    let missing = Vec::from_iter(wanted.iter().filter(|it| !found.contains(**it)));
    assert!(missing.is_empty(), "{missing:?} are not in {found:#?}");
}

#[track_caller]
fn need<'r>(requirements: &'r Requirements, name: &str) -> &'r Need {
    let is_it = |need: &&Need| need.alternatives().first().is_some_and(|it| it.name() == name);
    requirements.needs().find(is_it).unwrap_or_else(|| panic!("{name} in {requirements:#?}"))
}

/// A plain shader with one more instruction before or after its capability.
pub fn plain_with(op: Op, operands: &[u32]) -> Module<'static> {
    let mut words = fixture("needs/plain.comp").words().to_vec();
    words.splice(7..7, instruction(op as u32, operands));
    Module::from_vec(words).unwrap()
}

#[test]
fn each_shader_gives_its_second_line() {
    let paths = binaries_in(&fixture_path("needs"));
    assert!(paths.len() >= 29);
    for path in paths {
        let source = std::fs::read_to_string(path.with_extension("")).unwrap();
        let mut lines = source.lines();
        let target = lines.next().unwrap().split_once("vulkan").unwrap().1;
        let expected = lines.next().unwrap().split_once("needs:").unwrap().1.trim();
        let needs = Module::from_vec(read_words(&path)).unwrap().requirements();
        let version = needs.least_version();
        assert_eq!(version.to_string(), target, "{}", path.display());
        assert_eq!(names(&needs.enable(version).unwrap()), expected, "{}", path.display());
    }
}

#[test]
fn the_version_decides_the_struct_and_the_extensions() {
    let needs = needs_of("packed-matrix-uniform.comp");
    let features = |version| needs.enable(version).unwrap().features().collect::<Vec<_>>();
    let name = "uniformBufferStandardLayout";
    assert_eq!(
        features(ApiVersion::V1_1),
        [("VkPhysicalDeviceUniformBufferStandardLayoutFeatures", name)]
    );
    assert_eq!(features(ApiVersion::V1_4), [("VkPhysicalDeviceVulkan12Features", name)]);
    assert_eq!(names(&needs.enable(ApiVersion::V1_2).unwrap()), name);
    assert_error(
        needs.enable(ApiVersion::V1_0),
        ErrorKind::Unsupported,
        &["Vulkan 1.0", "SPIR-V 1.3"],
    );

    assert_eq!(names(&needs_of("relaxed-layout.comp").enable(ApiVersion::V1_1).unwrap()), "");
    assert_eq!(names(&needs_of("formatless-image.comp").enable(ApiVersion::V1_3).unwrap()), "");
    // Vulkan 1.1 has the struct of its own, but not yet `VkPhysicalDeviceVulkan11Features`.
    let enabled = needs_of("stores.vert").enable(ApiVersion::V1_1).unwrap();
    assert!(enabled.features().any(|it| it.0 == "VkPhysicalDeviceShaderDrawParametersFeatures"));
}

#[test]
fn extensions_bring_their_dependencies() {
    let mut words = fixture("needs/ray-query.comp").words().to_vec();
    words[1] = 0x0001_0400;
    let needs = Module::from_vec(words).unwrap().requirements();
    assert_eq!(needs.least_version(), ApiVersion::V1_2);
    assert_eq!(
        names(&needs.enable(ApiVersion::V1_1).unwrap()),
        "VK_EXT_descriptor_indexing VK_KHR_acceleration_structure VK_KHR_buffer_device_address \
         VK_KHR_deferred_host_operations VK_KHR_ray_query VK_KHR_shader_float_controls VK_KHR_spirv_1_4 rayQuery"
    );

    let slot = Slot::new(0, DescriptorType::Sampler, 1, Stages::COMPUTE)
        .with_flags(BindingFlags::PARTIALLY_BOUND);
    let layout =
        PipelineLayout::builder([]).fixed_set(0, SetLayout::new([slot]).unwrap()).build().unwrap();
    let enabled = layout.requirements().enable(ApiVersion::V1_0).unwrap();
    assert_eq!(
        names(&enabled),
        "VK_EXT_descriptor_indexing VK_KHR_maintenance3 descriptorBindingPartiallyBound"
    );
    assert!(enabled.instance_extensions().eq(["VK_KHR_get_physical_device_properties2"]));
}

#[test]
fn a_need_has_its_reason_rule_and_advice() {
    let unmarked = needs_of("unmarked-read.frag");
    let stores = need(&unmarked, "fragmentStoresAndAtomics");
    assert_eq!(
        (stores.rule(), stores.alternatives()[0].kind()),
        (Some(6340), ConditionKind::Feature)
    );
    assert!(
        stores.reason().contains("NonWritable") && stores.advice().unwrap().contains("readonly")
    );

    // Marking `Unmarked` would not help while `Log` is written.
    let written = needs_of("stores.vert");
    let stores = need(&written, "vertexPipelineStoresAndAtomics");
    assert_eq!(
        (stores.reason().as_str(), stores.advice()),
        ("the vertex stage `main` writes to `Log`", None)
    );

    let standard = needs_of("std430-uniform.comp");
    let alternatives = need(&standard, "uniformBufferStandardLayout").alternatives();
    assert_eq!(alternatives[1].name(), "scalarBlockLayout");
}

#[test]
fn limits_and_properties_have_their_values() {
    assert_has(
        &needs_of("large-workgroup.comp"),
        &[
            "maxComputeWorkGroupInvocations >= 256",
            "maxComputeSharedMemorySize >= 20000",
            "maxComputeWorkGroupSize[1] >= 16",
        ],
    );
    assert_has(
        &needs_of("subgroup-half.comp"),
        &[
            "subgroupSupportedOperations has VK_SUBGROUP_FEATURE_ARITHMETIC_BIT",
            "subgroupSupportedStages has VK_SHADER_STAGE_COMPUTE_BIT",
        ],
    );
    assert_has(
        &needs_of("texel-offsets.comp"),
        &[
            "minTexelOffset <= -3",
            "maxTexelOffset >= 5",
            "minTexelGatherOffset <= -12",
            "maxTexelGatherOffset >= 9",
        ],
    );
    // Location 5 ends at component 22, and the built-ins add 7.
    assert_has(
        &needs_of("stores.vert"),
        &[
            "maxVertexInputAttributes >= 5",
            "maxVertexOutputComponents >= 29",
            "maxClipDistances >= 3",
        ],
    );
    // Two locations for 64 vertices, and one for 100 primitives, which round up to 128.
    assert_has(
        &needs_of("meshlets.mesh"),
        &[
            "maxMeshOutputMemorySize >= 4096",
            "maxMeshOutputVertices >= 64",
            "maxMeshOutputPrimitives >= 100",
            "maxMeshWorkGroupInvocations >= 32",
        ],
    );
}

#[test]
fn other_interfaces_have_their_limits() {
    // Buffer 0 ends with a vec3 at 16, and buffer 1 with a float at 4.
    assert_has(
        &fixture("entry-points/feedback.vert").requirements(),
        &[
            "maxTransformFeedbackBuffers >= 2",
            "maxTransformFeedbackBufferDataSize >= 28",
            "maxTransformFeedbackStreamDataSize >= 36",
            "maxTransformFeedbackBufferDataStride >= 32",
        ],
    );
    assert_has(&fixture("entry-points/hit.rchit").requirements(), &["maxRayHitAttributeSize >= 8"]);
    assert_has(
        &fixture("entry-points/patch.tesc").requirements(),
        &["maxTessellationPatchSize >= 3", "maxTessellationControlPerPatchOutputComponents >= 12"],
    );
    assert_has(
        &fixture("entry-points/shared-memory.task").requirements(),
        &["maxTaskPayloadSize >= 8", "maxTaskPayloadAndSharedMemorySize >= 120"],
    );
}

#[test]
fn a_non_uniform_image_needs_its_feature_without_the_capability() {
    // Only the combination of `pages[pick]` and its sampler is marked.
    let needs = fixture("reflection/runtime-descriptor-arrays.frag").requirements();
    assert_eq!(need(&needs, "shaderSampledImageArrayNonUniformIndexing").rule(), Some(10135));
    assert!(!conditions(&needs).contains("shaderSampledImageArrayDynamicIndexing"));
}

#[test]
fn specialization_counts() {
    let module = fixture("needs/zeroed-shared.comp");
    assert_has(&module.requirements(), &["maxComputeSharedMemorySize >= 20"]);
    let larger =
        module.specialize(&Specialization::new().set(0, 512u32).set("TILES", 9000u32)).unwrap();
    assert_has(
        &larger.requirements(),
        &["maxComputeSharedMemorySize >= 36004", "maxComputeWorkGroupSize[0] >= 512"],
    );
}

#[test]
fn an_entry_point_has_its_modules_needs_and_only_its_own_stages() {
    let module = fixture("needs/stage-bound.spvasm");
    let [calls, plain] =
        ["calls", "plain"].map(|name| module.entry_point(name).unwrap().requirements());
    let own = [
        "subgroupSupportedStages has VK_SHADER_STAGE_VERTEX_BIT",
        "subgroupQuadOperationsInAllStages",
        "denormBehaviorIndependence >= VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY",
    ];
    assert_eq!(Vec::from_iter(conditions(&calls).difference(&conditions(&plain))).len(), own.len());
    assert_has(&calls, &own);
    assert_eq!(need(&calls, "shaderDenormFlushToZeroFloat32").rule(), Some(6300));
    assert_has(&plain, &["subgroupSupportedOperations has VK_SUBGROUP_FEATURE_QUAD_BIT"]);
    assert_eq!(module.requirements(), calls);
}

#[test]
fn joining_keeps_the_larger_limit_in_either_order() {
    let (large, double) = (needs_of("large-workgroup.comp"), needs_of("double.comp"));
    let (mut one, mut other) = (large.clone(), double.clone());
    one.join(&double);
    other.join(&large);
    assert_eq!(one, other);
    assert_has(&one, &["shaderFloat64", "Vulkan 1.2", "maxComputeWorkGroupInvocations >= 256"]);
    assert!(!conditions(&one).contains("maxComputeWorkGroupInvocations >= 1"));
}

#[test]
fn device_scope_is_needed_once_another_shader_enables_the_memory_model() {
    let mut needs = needs_of("int64-atomic-buffer.comp");
    assert!(!conditions(&needs).contains("vulkanMemoryModelDeviceScope"));
    needs.join(&needs_of("memory-model.comp"));
    assert_eq!(need(&needs, "vulkanMemoryModelDeviceScope").rule(), Some(6265));
}

#[test]
fn a_pair_of_stages_shows_a_wider_output() {
    let modules = ["vert", "tesc", "tese", "frag"]
        .map(|stage| fixture(&format!("entry-points/patch.{stage}")));
    assert!(modules.iter().all(|it| !conditions(&it.requirements()).contains("maintenance4")));
    let needs =
        Requirements::of_pipeline(modules.iter().rev().flat_map(Module::entry_points), None);
    assert_eq!(need(&needs, "maintenance4").rule(), Some(6817));
    assert_has(&needs, &["tessellationShader"]);
}

#[test]
fn a_layout_needs_features_and_room() {
    let pair = [fixture("forward.vert"), fixture("forward.frag")];
    let builder = || PipelineLayout::builder(pair.iter().flat_map(Module::entry_points));
    let plain = builder().runtime_array_count(100).build().unwrap().requirements();
    assert_eq!(names(&plain.enable(ApiVersion::V1_0).unwrap()), "");
    assert_has(
        &plain,
        &[
            "maxBoundDescriptorSets >= 3",
            "maxPushConstantsSize >= 84",
            "maxPerStageDescriptorSamplers >= 101",
            "maxPerStageResources >= 103",
        ],
    );

    let bindless = builder()
        .binding("camera", Override::new().dynamic())
        .binding("lighting", Override::new().inline_uniform_block())
        .binding("decals", Override::new().count(100).flags(BindingFlags::all()))
        .fixed_push_range(PushRange::new(Stages::ALL_GRAPHICS, 0, 200));
    let bindless = bindless.build().unwrap().requirements();
    assert_eq!(
        names(&bindless.enable(ApiVersion::V1_3).unwrap()),
        "descriptorBindingPartiallyBound descriptorBindingSampledImageUpdateAfterBind \
         descriptorBindingUpdateUnusedWhilePending descriptorBindingVariableDescriptorCount inlineUniformBlock"
    );
    assert_has(
        &bindless,
        &[
            "maxPerStageDescriptorSamplers >= 1",
            "maxPerStageDescriptorUpdateAfterBindSamplers >= 101",
            "maxDescriptorSetUniformBuffersDynamic >= 1",
            "maxDescriptorSetInlineUniformBlocks >= 1",
            "maxPushConstantsSize >= 200",
        ],
    );
}

#[test]
fn what_is_unknown_is_a_need_of_its_own() {
    let modules = [
        (plain_with(Op::Capability, &[60_000]), "60000"),
        (plain_with(Op::Capability, &[spirv_lens::spirv::Capability::Kernel as u32]), "Kernel"),
        (plain_with(Op::Extension, &string(b"SPV_ACME_\x1b[2J")), "SPV_ACME_\\u{1b}[2J"),
    ];
    for (module, name) in modules {
        let mut needs = module.requirements();
        let unknown = Vec::from_iter(needs.needs().filter(|need| need.alternatives().is_empty()));
        assert!(unknown.len() == 1 && unknown[0].reason().contains(name), "{unknown:?}");
        assert_error(needs.enable(ApiVersion::V1_4), ErrorKind::Indeterminate, &[name]);
        needs.retain(|need| !need.alternatives().is_empty());
        assert_eq!(needs, needs_of("plain.comp"));
    }
    let mut newer = fixture("needs/plain.comp").words().to_vec();
    newer[1] = 0x0001_0700;
    let needs = Module::from_vec(newer).unwrap().requirements();
    assert_error(needs.enable(ApiVersion::V1_4), ErrorKind::Indeterminate, &["SPIR-V 1.7"]);
}

#[test]
fn mutable_and_pushed_descriptors_have_their_needs() {
    use DescriptorType::{Mutable, SampledImage, Sampler, StorageBuffer};
    let needs = |set: SetLayout| {
        PipelineLayout::builder([]).fixed_set(0, set).build().unwrap().requirements()
    };
    let mutable = |types| {
        needs(
            SetLayout::new([Slot::new(0, Mutable, 9, Stages::COMPUTE).with_mutable_types(types)])
                .unwrap(),
        )
    };
    let usual = mutable(&[SampledImage, StorageBuffer]);
    assert_eq!(
        names(&usual.enable(ApiVersion::V1_1).unwrap()),
        "VK_EXT_mutable_descriptor_type mutableDescriptorType"
    );
    assert_has(
        &usual,
        &[
            "maxPerStageDescriptorSampledImages >= 9",
            "maxPerStageDescriptorStorageBuffers >= 9",
            "maxPerStageResources >= 9",
        ],
    );
    assert!(usual.needs().all(|need| !need.alternatives().is_empty()));
    assert!(mutable(&[Sampler, SampledImage]).needs().any(|need| need.alternatives().is_empty()));

    let pushed = needs(SetLayout::new_push([Slot::new(0, Sampler, 5, Stages::COMPUTE)]).unwrap());
    assert_has(&pushed, &["maxPushDescriptors >= 5"]);
    assert_eq!(names(&pushed.enable(ApiVersion::V1_3).unwrap()), "VK_KHR_push_descriptor");
    assert_eq!(names(&pushed.enable(ApiVersion::V1_4).unwrap()), "pushDescriptor");
}

#[test]
fn the_older_extension_for_addresses_is_never_enabled_with_the_newer() {
    let mut words = fixture("needs/scalar-behind-address.comp").words().to_vec();
    let first = fixture("needs/scalar-behind-address.comp")
        .instructions()
        .find(|it| it.opcode() != Op::Capability)
        .unwrap()
        .word_offset();
    words.splice(
        first..first,
        instruction(Op::Extension as u32, &string(b"SPV_EXT_physical_storage_buffer")),
    );
    let enabled =
        Module::from_vec(words.clone()).unwrap().requirements().enable(ApiVersion::V1_2).unwrap();
    let structures = Vec::from_iter(
        enabled.features().filter(|it| it.1 == "bufferDeviceAddress").map(|it| it.0),
    );
    assert_eq!(structures, ["VkPhysicalDeviceBufferDeviceAddressFeaturesEXT"]);

    words[1] = 0x0001_0300;
    words.splice(
        first..first,
        instruction(Op::Extension as u32, &string(b"SPV_KHR_physical_storage_buffer")),
    );
    let both = Module::from_vec(words).unwrap().requirements().enable(ApiVersion::V1_1);
    assert_error(both, ErrorKind::Conflict, &["VK_EXT_buffer_device_address", "03328"]);
}

#[test]
fn ash_reports_what_it_cannot_chain() {
    use ash::vk;
    use spirv_lens::ash_0_38::DeviceInfo;
    use spirv_lens::error::Detail;
    let info = |name| DeviceInfo::new(&needs_of(name).enable(ApiVersion::V1_3).unwrap());
    let error = assert_error(
        info("wide-bit-count.spvasm"),
        ErrorKind::Unsupported,
        &["maintenance8", "maintenance9"],
    );
    assert!(
        matches!(error.detail(), Some(Detail::UnmetNeed { names, .. }) if *names == ["maintenance8"])
    );

    let mut both = info("local-size-id.comp")
        .unwrap()
        .features(|it: vk::PhysicalDeviceDynamicRenderingFeatures| it.dynamic_rendering(true));
    assert_error(
        both.create_info(),
        ErrorKind::InvalidArgument,
        &["DynamicRenderingFeatures", "Vulkan13Features"],
    );
}

#[cfg(feature = "serde")]
#[test]
fn stored_requirements_come_back_or_are_refused() {
    for path in binaries_in(&fixture_path("")) {
        let Ok(module) = Module::from_vec(read_words(&path)) else { continue };
        let needs = module.requirements();
        let bytes = postcard::to_allocvec(&needs).unwrap();
        assert_eq!(postcard::from_bytes::<Requirements>(&bytes).unwrap(), needs);
    }
    let stored = r#"{"format": 1, "with_memory_model": null, "needs": [{"reason": "a\u001b", "rule": 8740, "advice": null,
        "alternatives": [{"structure": "VkPhysicalDeviceFloat16Int8FeaturesKHR", "name": "shaderInt8", "element": null, "value": 1}]}]}"#;
    let needs: Requirements = serde_json::from_str(stored).unwrap();
    assert_eq!(need(&needs, "shaderInt8").reason(), "a\\u{1b}");
    for (from, to, cause) in [
        ("shaderInt8", "shaderInt9", "`shaderInt9` is unknown"),
        ("\"value\": 1", "\"value\": 0", "a value that no need can have"),
        ("\"format\": 1", "\"format\": 2", "format 2"),
    ] {
        let error = serde_json::from_str::<Requirements>(&stored.replace(from, to)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
