//! Reading device profiles, and checking needs against them.

use serde_json::{Value, json};
use spirv_lens::pipeline::Override;
use spirv_lens::requirements::{ApiVersion, Profile};
use spirv_lens::spirv::{Capability, Op};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{ErrorKind, PipelineLayout, Requirements, Stage};

use crate::requirements::rules::needs_in;
use crate::requirements::{needs_of, plain_with};
use crate::support::{assert_error, files_in, fixture, fixture_path};

fn open(file: &str, name: Option<&str>) -> Profile {
    Profile::open(fixture_path("profiles").join(file), name).unwrap()
}

fn read(file: &Value, name: Option<&str>) -> spirv_lens::Result<Profile> {
    Profile::from_json(file.to_string().as_bytes(), name, &[])
}

fn with_capability(version: &str, capability: Value) -> spirv_lens::Result<Profile> {
    let profiles = json!({"P": {"api-version": version, "capabilities": ["c"]}});
    read(&json!({"capabilities": {"c": capability}, "profiles": profiles}), None)
}

/// The first alternative of each unmet need, with the device's value.
fn unmet(profile: &Profile, needs: &Requirements) -> Vec<(&'static str, Option<i64>)> {
    let first = |it: spirv_lens::requirements::Unmet| {
        let name = it.need().alternatives().first().map_or("unknown", |it| it.name());
        (name, it.device_values().first().copied().flatten())
    };
    let mut all: Vec<_> = profile.unmet(needs).map(first).collect();
    all.sort_unstable();
    all
}

#[test]
fn every_unmet_need_has_the_devices_value() {
    let (phone, needs) = (open("phone.json", None), needs_of("large-workgroup.comp"));
    assert_eq!((phone.name(), phone.version()), ("VP_LENS_phone", ApiVersion::V1_1));
    assert_eq!(
        unmet(&phone, &needs),
        [
            ("maxComputeSharedMemorySize", Some(16384)),
            ("maxComputeWorkGroupInvocations", Some(192))
        ]
    );
    let text = phone.unmet(&needs).next().unwrap().to_string();
    assert!(
        text.starts_with("maxComputeSharedMemorySize >= 20000 (the device has 16384)"),
        "{text}"
    );
    let version = Some(ApiVersion::V1_1.as_raw().into());
    assert_eq!(
        unmet(&phone, &needs_of("double.comp")),
        [("VK_VERSION_1_2", version), ("shaderFloat64", Some(0))]
    );
}

#[test]
fn a_profile_has_what_it_inherits_and_what_its_version_guarantees() {
    // The parent has `shaderFloat16` under an old name, and Vulkan 1.2 has the extended types.
    let tablet = open("tablets.json", Some("VP_LENS_tablet"));
    assert_eq!(unmet(&tablet, &needs_of("subgroup-half.comp")), []);
    assert_eq!(unmet(&tablet, &needs_of("scalar-layout.comp")), [("scalarBlockLayout", None)]);
    // Vulkan 1.4 demands the scalar layout, and more invocations than the ancestor states.
    let next = open("tablets.json", Some("VP_LENS_next_tablet"));
    assert_eq!(unmet(&next, &needs_of("scalar-layout.comp")), []);
    assert_eq!(
        unmet(&next, &needs_of("large-workgroup.comp")),
        [("maxComputeSharedMemorySize", Some(16384))]
    );
}

#[test]
fn of_alternative_capabilities_only_what_all_give_counts() {
    let tablet = open("tablets.json", Some("VP_LENS_tablet"));
    assert_eq!(unmet(&tablet, &needs_of("double.comp")), [("shaderFloat64", Some(0))]);
    assert_eq!(
        unmet(&tablet, &needs_of("int64-atomic-buffer.comp")),
        [("shaderBufferInt64Atomics", None); 2]
    );
}

#[test]
fn what_is_stated_stands_even_below_a_guarantee() {
    let features = json!({"VkPhysicalDeviceMaintenance4FeaturesKHR": {"maintenance4": false}});
    let limits =
        json!({"VkPhysicalDeviceProperties": {"limits": {"maxComputeWorkGroupSize": [0, 1, 1]}}});
    let poor =
        with_capability("1.3.0", json!({"features": features, "properties": limits})).unwrap();
    let needs = needs_of("local-size-id.comp");
    assert_eq!(
        unmet(&poor, &needs),
        [("maintenance4", Some(0)), ("maxComputeWorkGroupSize", Some(0))]
    );
    assert_eq!(unmet(&with_capability("1.3.0", json!({})).unwrap(), &needs), []);
}

#[test]
fn a_feature_counts_only_with_its_extension_or_version() {
    let needs = needs_of("packed-matrix-uniform.comp");
    let newer = with_capability("1.2.0", json!({})).unwrap();
    assert_eq!(unmet(&newer, &needs), []);
    assert_eq!(
        unmet(&newer.limited_to(ApiVersion::V1_1), &needs),
        [("uniformBufferStandardLayout", None)]
    );
    // The extension demands its feature, and that is the need's second alternative.
    let extended =
        with_capability("1.1.0", json!({"extensions": {"VK_EXT_scalar_block_layout": 1}}));
    assert_eq!(unmet(&extended.unwrap(), &needs), []);
}

#[test]
fn a_name_for_all_stages_does_not_outweigh_the_single_ones() {
    let needs = needs_of("stage-bound.spvasm");
    let lacks_stage = |stages: Value| {
        let properties =
            json!({"VkPhysicalDeviceVulkan11Properties": {"subgroupSupportedStages": stages}});
        let profile = with_capability("1.2.0", json!({"properties": properties})).unwrap();
        unmet(&profile, &needs).iter().any(|it| it.0 == "subgroupSupportedStages")
    };
    assert!(lacks_stage(json!(["VK_SHADER_STAGE_COMPUTE_BIT", "VK_SHADER_STAGE_ALL"])));
    assert!(!lacks_stage(json!(["VK_SHADER_STAGE_ALL"])));
    assert!(!lacks_stage(json!(["VK_SHADER_STAGE_VERTEX_BIT", "VK_SHADER_STAGE_NEWER_BIT"])));
}

#[test]
fn portability_rules_bind_only_a_device_with_the_subset() {
    let needs =
        plain_with(Op::Capability, &[Capability::InterpolationFunction as u32]).requirements();
    assert_eq!(needs.enable(ApiVersion::V1_4).unwrap().extensions().count(), 0);
    assert_eq!(unmet(&with_capability("1.4.0", json!({})).unwrap(), &needs), []);
    let subset = with_capability("1.4.0", json!({"extensions": {"VK_KHR_portability_subset": 1}}));
    assert_eq!(unmet(&subset.unwrap(), &needs), [("shaderSampleRateInterpolationFunctions", None)]);
}

#[test]
fn no_profile_meets_what_is_unknown() {
    let profile = open("tablets.json", Some("VP_LENS_next_tablet"));
    assert_eq!(
        unmet(&profile, &plain_with(Op::Capability, &[60_000]).requirements()),
        [("unknown", None)]
    );
    // Only a call to the driver lists the shapes, but they take nothing to enable.
    let matrices = fixture("reflection/cooperative-matrix.comp").requirements();
    assert!(unmet(&profile, &matrices).contains(&("unknown", None)));
    assert!(matrices.enable(ApiVersion::V1_3).is_ok());
}

#[test]
fn a_file_as_windows_saves_it_is_the_same_profile() {
    let text = format!(
        "\u{feff}{}",
        std::fs::read_to_string(fixture_path("profiles/phone.json")).unwrap().replace('\n', "\r\n")
    );
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &wide] {
        assert_eq!(Profile::from_json(bytes, None, &[]).unwrap(), open("phone.json", None));
    }
}

#[test]
fn a_bad_profile_gets_its_cause() {
    let bad = ErrorKind::InvalidProfile;
    assert_error(
        Profile::from_json(b"{\n\"profiles\": ", None, &[]),
        bad,
        &["not valid JSON", "line 2"],
    );
    assert_error(read(&json!({"name": "a package"}), None), bad, &["missing field `profiles`"]);
    assert_error(read(&json!({"profiles": {}}), None), bad, &["no profile"]);
    assert_error(with_capability("1,3", json!({})), bad, &["api-version", "`1,3`"]);
    let typo = json!({"features": {"VkPhysicalDeviceFeatures": {"shaderInt64": "\u{1b}yes"}}});
    assert_error(with_capability("1.3", typo), bad, &["shaderInt64", "true or false", "u001byes"]);
    let short = json!({"properties": {"VkPhysicalDeviceProperties": {"limits": {"maxComputeWorkGroupSize": [1]}}}});
    assert_error(with_capability("1.3", short), bad, &["maxComputeWorkGroupSize", "three"]);
    let listing = |all| json!({"profiles": {"P": {"api-version": "1.3.0", "capabilities": all}}});
    assert_error(read(&listing(json!(["gone"])), None), bad, &["`gone` is not defined"]);
    assert_error(read(&listing(json!([[]])), None), bad, &["is empty"]);
    assert_error(
        Profile::from_json(&vec![b' '; (8 << 20) + 1], None, &[]),
        ErrorKind::LimitExceeded,
        &["8 MiB"],
    );

    let tablets = fixture_path("profiles/tablets.json");
    assert_error(Profile::open(&tablets, None), ErrorKind::Ambiguous, &["VP_LENS_tablet"]);
    assert_error(
        Profile::open(&tablets, Some("x")),
        ErrorKind::NotFound,
        &["`x`", "VP_LENS_tablet"],
    );
}

#[test]
fn a_missing_parent_or_a_cycle_is_named() {
    let child =
        |parents: &[&str]| json!({"api-version": "1.1.0", "capabilities": [], "profiles": parents});
    let cycle = json!({"profiles": {"A": child(&["B"]), "B": child(&["C"]), "C": child(&["B"])}});
    assert_error(
        read(&cycle, Some("A")),
        ErrorKind::InvalidProfile,
        &["cycle: `B` from `C` from `B`"],
    );
    let diamond =
        json!({"profiles": {"A": child(&["B", "C"]), "B": child(&["C"]), "C": child(&[])}});
    assert!(read(&diamond, Some("A")).is_ok());
    let chain = serde_json::Map::from_iter(
        (0..99).map(|at| (at.to_string(), child(&[&(at + 1).to_string()]))),
    );
    assert_error(
        read(&json!({"profiles": chain}), Some("0")),
        ErrorKind::LimitExceeded,
        &["inherited"],
    );

    let [phone, tablets] = ["phone", "tablets"]
        .map(|it| std::fs::read_to_string(fixture_path(&format!("profiles/{it}.json"))).unwrap());
    let with =
        |others: &[&[u8]]| Profile::from_json(tablets.as_bytes(), Some("VP_LENS_tablet"), others);
    assert_error(
        with(&[b"{"]),
        ErrorKind::NotFound,
        &["`VP_LENS_phone`, which is missing", "not valid JSON"],
    );
    assert!(with(&[b"{", phone.as_bytes(), phone.as_bytes()]).is_ok());
    assert_error(
        with(&[phone.as_bytes(), phone.replace("192", "256").as_bytes()]),
        ErrorKind::Ambiguous,
        &["both define"],
    );
}

/// A profile in `fixtures/rules`, whose description gives the right answer.
fn rule_profile(name: &str) -> spirv_lens::Result<Profile> {
    Profile::open(fixture_path(&format!("rules/{name}.json")), None)
}

#[test]
fn listing_some_features_of_an_extension_promises_no_others() {
    let needs = needs_in("non-uniform-storage-buffers.comp");
    let missing = [("shaderStorageBufferArrayNonUniformIndexing", None)];
    assert_eq!(unmet(&rule_profile("indexing-without-storage-buffers").unwrap(), &needs), missing);

    let extension = json!({"extensions": {"VK_EXT_descriptor_indexing": 1}});
    assert_eq!(unmet(&with_capability("1.1.0", extension).unwrap(), &needs), []);
    let under_1_2 = |features: Value| {
        let capability = json!({"features": {"VkPhysicalDeviceVulkan12Features": features}});
        unmet(&with_capability("1.2.0", capability).unwrap(), &needs)
    };
    assert_eq!(under_1_2(json!({"descriptorIndexing": true, "shaderInt8": true})), []);
    assert_eq!(
        under_1_2(json!({"descriptorIndexing": true, "runtimeDescriptorArray": true})),
        missing
    );
}

#[test]
fn each_profile_judges_its_shader() {
    let judge = |profile, shader| unmet(&rule_profile(profile).unwrap(), &needs_in(shader));
    assert_eq!(judge("viewport-features-only", "layer-from-vertex.vert"), []);
    assert_eq!(judge("states-nothing", "layer-from-vertex.vert").len(), 3);
    assert_eq!(
        judge("split-barrier-reserves", "split-barrier-full-memory.spvasm"),
        [("maxComputeSharedMemorySize", Some(16384))]
    );
    assert_eq!(
        judge("states-nothing", "uniform-block-of-128-kib.vert"),
        [("maxUniformBufferRange", Some(16384))]
    );
    assert_eq!(
        judge("portability-without-comparison", "shadow-sampler-not-immutable.frag"),
        [("mutableComparisonSamplers", Some(0))]
    );
    assert_eq!(judge("states-nothing", "shadow-sampler-not-immutable.frag"), []);
    assert_eq!(
        judge("portability-without-comparison", "vertex-of-six-bytes.vert"),
        [("minVertexInputBindingStrideAlignment", Some(4))]
    );
}

#[test]
fn one_of_the_two_features_for_layers_is_not_enough() {
    let features = json!({"VkPhysicalDeviceVulkan12Features": {"shaderOutputLayer": true}});
    let profile = with_capability("1.2.0", json!({"features": features})).unwrap();
    assert_eq!(unmet(&profile, &needs_in("layer-from-vertex.vert")).len(), 1);
}

#[test]
fn after_binding_the_larger_of_two_limits_counts() {
    let module = fixture("rules/after-bind-forty-images.frag");
    let profile = rule_profile("after-bind-below-plain").unwrap();
    let unmet_with = |count| {
        let layers = Override::new().count(count).flags(BindingFlags::UPDATE_AFTER_BIND);
        let layout = PipelineLayout::builder(module.entry_points()).binding("layers", layers);
        unmet(&profile, &layout.build().unwrap().requirements())
    };
    assert_eq!(unmet_with(40), []);
    assert_eq!(unmet_with(65), [("maxPerStageDescriptorUpdateAfterBindSampledImages", Some(16))]);
}

#[test]
fn counts_of_workgroups_are_checked_like_any_need() {
    let module = fixture("stage-pairs/too-many-workgroups.comp");
    let program = PipelineLayout::builder(module.entry_points()).link().unwrap();
    let profile = rule_profile("states-nothing").unwrap();
    let unmet_for = |size| {
        let counts = program.stages()[0].workgroup_counts([size, 1, 1]).unwrap();
        unmet(&profile, &Requirements::of_dispatch(Stage::Compute, counts).unwrap())
    };
    assert_eq!(unmet_for(1 << 24), [("maxComputeWorkGroupCount", Some(65535))]);
    assert_eq!(unmet_for(64 * 65535), []);
}

#[test]
fn a_guarantee_is_not_called_the_devices_value() {
    let needs = needs_in("twenty-thousand-shared-bytes.comp");
    let text = rule_profile("states-nothing").unwrap().unmet(&needs).next().unwrap().to_string();
    assert!(text.contains(">= 20000 (Vulkan guarantees only 16384)"), "{text}");
}

#[test]
fn an_enumerants_alias_means_the_same() {
    let profile = rule_profile("enumerant-with-khr-suffix").unwrap();
    let text =
        std::fs::read_to_string(fixture_path("rules/enumerant-with-khr-suffix.json")).unwrap();
    let plain = text.replace("ALL_KHR", "ALL").replace("NONE_KHR", "NONE");
    assert_eq!(profile, Profile::from_json(plain.as_bytes(), None, &[]).unwrap());
}

#[test]
fn a_misspelled_member_of_vulkan_1_0_is_refused() {
    let bad = ErrorKind::InvalidProfile;
    let words = ["`maxComputeSharedMemSize`", "`maxComputeSharedMemorySize`"];
    assert_error(rule_profile("misspelled-limit"), bad, &words);
    let features = |name: &str| json!({"features": {"VkPhysicalDeviceFeatures": {name: true}}});
    assert_error(with_capability("1.1", features("shaderint64")), bad, &["`shaderInt64`"]);
    // No need is about this feature, and other structs may be newer than the crate.
    assert!(with_capability("1.1", features("wideLines")).is_ok());
    let newer = json!({"features": {"VkPhysicalDeviceMeshShaderFeaturesEXT": {"newer": true}}});
    assert!(with_capability("1.1", newer).is_ok());
}

#[test]
#[ignore = "needs the published profiles, in the folder SPIRV_LENS_PROFILES"]
fn published_profiles_load_and_judge() {
    let mut profiles = Vec::new();
    for path in files_in(std::env::var("SPIRV_LENS_PROFILES").unwrap().as_ref()) {
        let file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let names = file["profiles"].as_object().unwrap().keys();
        profiles.extend(names.map(|name| Profile::open(&path, Some(name)).unwrap()));
    }
    let named = |part| profiles.iter().find(|it| it.name().contains(part)).unwrap();
    assert_eq!(
        unmet(named("ANDROID_vulkan_profile_2022"), &needs_of("large-workgroup.comp")),
        [
            ("maxComputeSharedMemorySize", Some(16384)),
            ("maxComputeWorkGroupInvocations", Some(128))
        ]
    );
    assert_eq!(unmet(named("Apple_M1"), &needs_of("double.comp")), [("shaderFloat64", Some(0))]);
    assert_eq!(unmet(named("llvmpipe"), &needs_of("wide-bit-count.spvasm")), []);
    assert_eq!(unmet(named("ANDROID_16"), &needs_of("unmarked-read.frag")), []);
}
