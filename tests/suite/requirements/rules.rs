//! The shaders in `fixtures/rules`, whose first lines give the right answer and its rule.

use spirv_lens::pipeline::{Override, PushRange, VertexElement, VertexLayout, VertexStream};
use spirv_lens::program::Descriptor;
use spirv_lens::requirements::ApiVersion;
use spirv_lens::vulkan::{Format, ImageLayout};
use spirv_lens::{ErrorKind, Module, PipelineLayout, Requirements, Stage, Stages};

use super::{assert_has, conditions, names, need};
use crate::support::{assert_error, binaries_in, fixture, fixture_path, read_words};

pub fn needs_in(name: &str) -> Requirements {
    fixture(&format!("rules/{name}")).requirements()
}

fn joined(names: [&str; 2]) -> Requirements {
    let mut needs = needs_in(names[0]);
    needs.join(&needs_in(names[1]));
    needs
}

#[test]
fn each_shader_enables_what_its_second_line_says() {
    let mut checked = 0;
    for path in binaries_in(&fixture_path("rules")) {
        let source = std::fs::read_to_string(path.with_extension("")).unwrap();
        let Some((_, expected)) = source.lines().nth(1).unwrap().split_once("needs:") else {
            continue;
        };
        let needs = Module::from_vec(read_words(&path)).unwrap().requirements();
        let enabled = needs.enable(needs.least_version()).unwrap();
        assert_eq!(names(&enabled), expected.trim(), "{}", path.display());
        checked += 1;
    }
    assert!(checked >= 20, "{checked}");
}

#[test]
fn each_shader_has_its_need_under_its_rule() {
    #[rustfmt::skip]
    let cases = [
        ("uniform-block-of-128-kib.vert", "maxUniformBufferRange >= 131072", Some(332)),
        ("idle-shared-array.comp", "maxStorageBufferRange >= 4", Some(333)),
        ("idle-shared-array.comp", "maxComputeSharedMemorySize >= 65540", Some(6530)),
        ("cooperative-matrix-before-1-6.comp", "computeFullSubgroups", Some(10770)),
        ("feedback-stride-without-capture.spvasm", "maxTransformFeedbackBufferDataStride >= 4096", Some(6313)),
        ("shading-rate-with-viewport.vert", "primitiveFragmentShadingRateWithMultipleViewports", Some(4504)),
        ("fully-covered-after-depth.frag", "conservativeRasterizationPostDepthCoverage", Some(4235)),
        // Vulkan lets a split barrier reserve up to 8 bytes.
        ("split-barrier-full-memory.spvasm", "maxComputeSharedMemorySize >= 16392", Some(13562)),
        ("loop-with-wait-queues.spvasm", "maxShaderWaitQueues >= 6", Some(12426)),
        ("fragment-six-colors.frag", "maxFragmentCombinedOutputResources >= 6", Some(6428)),
        ("fragment-writes-one-buffer-twice.frag", "maxFragmentCombinedOutputResources >= 2", Some(6428)),
        ("geometry-positions-only.geom", "maxGeometryTotalOutputComponents >= 1024", None),
        ("points-with-size.geom", "maxGeometryTotalOutputComponents >= 5", None),
        ("mesh-points-without-size.mesh", "maintenance5", Some(9218)),
        ("shadow-sampler-not-immutable.frag", "mutableComparisonSamplers", Some(4450)),
        ("vertex-of-six-bytes.vert", "minVertexInputBindingStrideAlignment <= 2", Some(4456)),
        ("tensor-access.spvasm", "maxTensorShaderAccessArrayLength >= 8", Some(9903)),
        ("tensor-access.spvasm", "maxTensorShaderAccessSize >= 32", Some(9904)),
        ("tile-atomic.frag", "tileShadingAtomicOps", Some(10706)),
    ];
    for (shader, condition, rule) in cases {
        let needs = needs_in(shader);
        let found = need(&needs, condition.split(' ').next().unwrap());
        assert_eq!((found.alternatives()[0].to_string().as_str(), found.rule()), (condition, rule));
    }
}

#[test]
fn nothing_meets_an_input_of_8_bits() {
    let needs = needs_in("byte-vertex-input.vert");
    let unmeetable = Vec::from_iter(needs.needs().filter(|it| it.alternatives().is_empty()));
    assert!(matches!(unmeetable[..], [only] if only.rule() == Some(10980)), "{unmeetable:?}");
}

#[test]
fn workgroup_memory_counts_what_no_entry_point_uses_and_not_anothers() {
    let module = fixture("rules/shared-by-two.spvasm");
    let needs = |name| module.entry_point(name).unwrap().requirements();
    assert_has(&needs("small"), &["maxComputeSharedMemorySize >= 404"]);
    assert_has(&needs("large"), &["maxComputeSharedMemorySize >= 4400"]);
}

#[test]
fn points_without_a_size_need_maintenance5_once_another_shader_enables_the_size() {
    let with_size = "points-with-size.geom";
    for (without, rule) in
        [("points-without-size.geom", 8776), ("point-mode-without-size.tese", 7723)]
    {
        assert!(!conditions(&needs_in(without)).contains("maintenance5"));
        let both = joined([without, with_size]);
        assert_eq!(need(&both, "maintenance5").rule(), Some(rule));
        assert_eq!(both, joined([with_size, without]));
        assert!(names(&both.enable(ApiVersion::V1_3).unwrap()).contains("VK_KHR_maintenance5"));
    }
    // In one pipeline the geometry stage takes the tessellator's points, and gives its own a size.
    let modules =
        ["rules/point-mode-without-size.tese", "rules/points-with-size.geom"].map(fixture);
    let needs = Requirements::of_pipeline(modules.iter().flat_map(Module::entry_points), None);
    assert!(!conditions(&needs).contains("maintenance5"));
}

#[cfg(feature = "serde")]
#[test]
fn a_dormant_need_stays_dormant_in_storage() {
    let mut needs = needs_in("points-without-size.geom");
    needs.join(&super::needs_of("int64-atomic-buffer.comp"));
    let json = serde_json::to_string(&needs).unwrap();
    assert!(json.starts_with(r#"{"format":1,"#));
    let bytes = postcard::to_allocvec(&needs).unwrap();
    let loaded: [Requirements; 2] =
        [serde_json::from_str(&json).unwrap(), postcard::from_bytes(&bytes).unwrap()];
    for mut loaded in loaded {
        assert_eq!(loaded, needs);
        loaded.join(&needs_in("points-with-size.geom"));
        loaded.join(&super::needs_of("memory-model.comp"));
        assert_has(&loaded, &["maintenance5", "vulkanMemoryModelDeviceScope"]);
        let awake = postcard::to_allocvec(&loaded).unwrap();
        assert_eq!(postcard::from_bytes::<Requirements>(&awake).unwrap(), loaded);
    }
}

#[test]
fn two_features_stand_for_the_extension_for_layers() {
    let enabled = needs_in("layer-from-vertex.vert").enable(ApiVersion::V1_2).unwrap();
    assert_eq!(names(&enabled), "shaderOutputLayer shaderOutputViewportIndex");
}

#[test]
fn a_push_range_needs_the_extensions_of_its_stages() {
    let module = fixture("rules/widened-push-range.vert");
    let builder = || PipelineLayout::builder(module.entry_points());
    let extensions = |layout: PipelineLayout| {
        let enabled = layout.requirements().enable(ApiVersion::V1_3).unwrap();
        ["VK_EXT_mesh_shader", "VK_KHR_ray_tracing_pipeline"]
            .map(|name| enabled.extensions().any(|it| it == name))
    };
    let widened = |stages| builder().widen_stages(stages).single_push_range().build().unwrap();
    assert_eq!(extensions(widened(!Stages::FRAGMENT)), [true, true]);
    assert_eq!(extensions(widened(Stages::ALL)), [false, false]);
    assert_eq!(extensions(widened(Stages::ALL_GRAPHICS | Stages::COMPUTE)), [false, false]);
    let fixed = PushRange::new(Stages::VERTEX | Stages::TASK, 0, 64);
    assert_eq!(extensions(builder().fixed_push_range(fixed).build().unwrap()), [true, false]);
}

#[test]
fn an_immutable_comparison_sampler_needs_nothing() {
    let module = fixture("rules/shadow-sampler-not-immutable.frag");
    let needs_it = |shadow: Override| {
        let builder = PipelineLayout::builder(module.entry_points()).binding("shadow", shadow);
        let needs =
            Requirements::of_pipeline(module.entry_points(), Some(&builder.build().unwrap()));
        conditions(&needs).contains("mutableComparisonSamplers")
    };
    assert!(needs_it(Override::new()));
    assert!(!needs_it(Override::new().immutable_samplers(1)));
}

#[test]
fn a_vertex_layout_has_needs_of_its_own() {
    let module = fixture("rules/vertex-of-six-bytes.vert");
    let inputs = module.entry_point("main").unwrap().shader_inputs().unwrap();
    let needs =
        |stream| Requirements::of_vertex_layout(&VertexLayout::new(&inputs, &[stream]).unwrap());
    let bytes = || VertexElement::named("position").format(Format::R8G8B8Unorm);
    assert_has(
        &needs(VertexStream::per_vertex([bytes()])),
        &["minVertexInputBindingStrideAlignment <= 1", "maxVertexInputBindings >= 1"],
    );
    let spacious = needs(VertexStream::per_vertex([bytes().offset(3000)]).stride(3008));
    assert_has(
        &spacious,
        &[
            "minVertexInputBindingStrideAlignment <= 64",
            "maxVertexInputBindingStride >= 3008",
            "maxVertexInputAttributeOffset >= 3000",
        ],
    );
}

#[test]
fn counts_of_workgroups_have_the_limits_of_their_stage() {
    let of =
        |stage| Vec::from_iter(conditions(&Requirements::of_dispatch(stage, [7, 0, 3]).unwrap()));
    assert_eq!(
        of(Stage::Compute),
        ["maxComputeWorkGroupCount[0] >= 7", "maxComputeWorkGroupCount[2] >= 3"]
    );
    assert_eq!(of(Stage::Mesh), ["maxMeshWorkGroupCount[0] >= 7", "maxMeshWorkGroupCount[2] >= 3"]);
    let tasks = Requirements::of_dispatch(Stage::Task, [4096, 2048, 1]).unwrap();
    assert_has(
        &tasks,
        &["maxTaskWorkGroupCount[1] >= 2048", "maxTaskWorkGroupTotalCount >= 8388608"],
    );
    let most = Requirements::of_dispatch(Stage::Mesh, [u32::MAX; 3]).unwrap();
    assert_eq!(need(&most, "maxMeshWorkGroupTotalCount").alternatives()[0].value(), i64::MAX);
    let refused = Requirements::of_dispatch(Stage::Vertex, [1; 3]);
    assert_error(refused, ErrorKind::InvalidArgument, &["vertex", "no workgroups"]);
}

#[test]
fn a_stage_with_cooperative_matrices_asks_for_full_subgroups_before_spirv_1_6() {
    use ash::vk::{PipelineShaderStageCreateFlags as Flags, ShaderModule};
    use spirv_lens::ash_0_38::StageInfo;
    let flags = |module: &Module<'_>| {
        let info = StageInfo::new(module.entry_point("main").unwrap(), ShaderModule::null());
        info.unwrap().create_info().flags
    };
    let older = fixture("rules/cooperative-matrix-before-1-6.comp");
    assert!(flags(&older) == Flags::REQUIRE_FULL_SUBGROUPS);
    let linked = PipelineLayout::builder(older.entry_points()).link().unwrap();
    let linked_flags = |program: &spirv_lens::Program| {
        StageInfo::from_linked(&program.stages()[0], ShaderModule::null()).create_info().flags
    };
    assert!(linked_flags(&linked) == Flags::REQUIRE_FULL_SUBGROUPS);
    #[cfg(feature = "serde")]
    {
        let loaded = postcard::from_bytes(&postcard::to_allocvec(&linked).unwrap()).unwrap();
        assert!(linked_flags(&loaded) == Flags::REQUIRE_FULL_SUBGROUPS);
    }

    let mut words = older.words().to_vec();
    words[1] = 0x0001_0600;
    let newer = Module::from_vec(words).unwrap();
    assert!(flags(&newer).is_empty() && flags(&fixture("rules/idle-shared-array.comp")).is_empty());
    assert!(!conditions(&newer.requirements()).contains("computeFullSubgroups"));
}

#[test]
fn a_devices_first_chain_outlives_later_ones() {
    use ash::vk;
    let enabled = super::needs_of("scalar-layout.comp").enable(ApiVersion::V1_3).unwrap();
    let mut info = spirv_lens::ash_0_38::DeviceInfo::new(&enabled).unwrap();
    let mut own = vk::PhysicalDeviceDynamicRenderingFeatures::default();
    let _ = info.create_info().unwrap().push_next(&mut own);
    let first = own.p_next.cast_const();
    // A freed chain's memory would be given to one of the later ones.
    for _ in 0..8 {
        assert_ne!(info.create_info().unwrap().p_next, first);
    }
    let kept = unsafe { &*first.cast::<vk::PhysicalDeviceVulkan12Features<'_>>() };
    assert!(kept.s_type == vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    assert_eq!(kept.scalar_block_layout, vk::TRUE);
}

#[test]
fn an_immutable_sampler_is_pushed_but_never_written_to_an_allocated_set() {
    let module = fixture("rules/pushed-immutable-sampler.comp");
    let builder = |count| {
        let nearest = Override::new().immutable_samplers(1).count(count);
        PipelineLayout::builder(module.entry_points()).binding("nearest", nearest)
    };
    let mut pushed = builder(2).push_descriptor_set(0).link().unwrap().descriptor_writes();
    assert!(pushed.in_set(0).map(|it| (it.binding(), it.element())).eq([(1, 0), (1, 1)]));
    assert!(pushed.unwritten().map(|it| it.binding()).eq([0, 2]));
    assert!(pushed.write("nearest", Descriptor::Sampler(7)).is_ok());

    let mut allocated = builder(2).link().unwrap().descriptor_writes();
    assert_eq!(allocated.in_set(0).count(), 0);
    let refused = allocated.write("nearest", Descriptor::Sampler(7));
    assert_error(refused, ErrorKind::InvalidArgument, &["02752"]);

    let huge = builder(1 << 30).push_descriptor_set(0).link().unwrap().descriptor_writes();
    assert!(huge.in_set(0).count() < 10_000);
}

#[test]
fn only_an_input_attachment_takes_the_layout_for_local_reads() {
    let local = |sampler| Descriptor::Image {
        view: 1,
        sampler,
        layout: Some(ImageLayout::RenderingLocalRead),
    };
    let writes = |name| {
        let module = fixture(name);
        PipelineLayout::builder(module.entry_points()).link().unwrap().descriptor_writes()
    };
    let mut separate = writes("rules/image-layouts-by-type.frag");
    assert!(separate.write("previous", local(None)).is_ok());
    assert_error(separate.write("noise", local(None)), ErrorKind::InvalidArgument, &["04149"]);
    let mut combined = writes("rules/shadow-sampler-not-immutable.frag");
    assert_error(combined.write("shadow", local(Some(1))), ErrorKind::InvalidArgument, &["04150"]);
}
