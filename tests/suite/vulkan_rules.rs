//! Agreement with Vulkan's specification and with SDL. The answers are in the first lines of
//! fixtures/vulkan-rules.

use spirv_lens::pipeline::{SetLayout, Slot, VertexLayout, VertexStream};
use spirv_lens::reflect::Enumerant;
use spirv_lens::spirv::{ExecutionModel, Op, StorageClass};
use spirv_lens::{
    DescriptorType, ErrorKind, Module, PipelineLayout, Program, Requirements, Stages,
};

use crate::support::assembler::{Assembler, instruction, string};
use crate::support::{assert_error, fixture, fixture_path};

fn load(name: &str) -> Module<'static> {
    fixture(&format!("vulkan-rules/{name}"))
}

fn linked(name: &str) -> Program {
    Program::builder(load(name).entry_points()).link().unwrap()
}

fn layout_of(module: &Module<'_>) -> spirv_lens::Result<PipelineLayout> {
    PipelineLayout::builder(module.entry_points()).build()
}

fn texts(needs: &Requirements) -> String {
    needs.needs().map(|need| format!("{need}\n")).collect()
}

#[test]
fn what_has_no_known_layout_is_refused_by_name() {
    let mut graph = crate::support::read_words(&fixture_path("forward.vert.spv"));
    graph.splice(
        5..5,
        instruction(Op::GraphEntryPointARM as u32, &[&[1], &string(b"copy")[..]].concat()),
    );
    assert_error(Module::from_vec(graph), ErrorKind::Unsupported, &["data graph"]);

    let banks = load("two-banks.comp");
    assert_error(layout_of(&banks), ErrorKind::Unsupported, &["`brush`", "bank 1"]);
    assert!(texts(&banks.requirements()).contains("unknown: `brush` is in bank 1"));
}

/// The names in the grammar that the crate's tables were generated from.
fn in_grammar<T: spirv_lens::reflect::SpirvEnum>() -> impl Iterator<Item = (u32, &'static str)> {
    (0..1 << 16).filter_map(|raw| Some((raw, Enumerant::<T>::from_raw(raw).name()?)))
}

#[test]
fn every_storage_class_is_handled_or_refused() {
    let needs_binding = "UniformConstant Uniform StorageBuffer TileAttachmentQCOM";
    let served = "Input Output Workgroup Private Function PushConstant Image TileImageEXT CallableDataKHR \
        IncomingCallableDataKHR RayPayloadKHR HitAttributeKHR IncomingRayPayloadKHR ShaderRecordBufferKHR \
        PhysicalStorageBuffer HitObjectAttributeNV HitObjectAttributeEXT TaskPayloadWorkgroupEXT";
    let refused = "CrossWorkgroup Generic AtomicCounter NodePayloadAMDX CodeSectionINTEL DeviceOnlyALTERA HostOnlyALTERA";
    for (raw, name) in in_grammar::<StorageClass>() {
        let mut it = Assembler::new();
        let block = it.structure(&[(it.uint, 0)]);
        let pointer = it.ty(Op::TypePointer, &[raw, block]);
        let variable = it.global(Op::Variable, pointer, &[raw]);
        let words = it.compute(|it| _ = it.value(Op::Load, block, &[variable]));
        let layout = layout_of(&Module::from_vec(words).unwrap());
        let is_among = |names: &str| names.split_whitespace().any(|it| it == name);
        if is_among(needs_binding) {
            assert_error(layout, ErrorKind::Indeterminate, &["no Binding"]);
        } else if is_among(refused) {
            assert_error(layout, ErrorKind::Unsupported, &[name]);
        } else {
            assert!(is_among(served), "decide what {name} means for a layout, a size and a need");
            layout.unwrap();
        }
    }
}

#[test]
fn every_kind_of_entry_point_has_a_stage_or_is_refused() {
    for (raw, name) in in_grammar::<ExecutionModel>() {
        let mut it = Assembler::new();
        let main = it.function(|_| {});
        it.entry(ExecutionModel::from_u32(raw).expect(name), "main", main, &[]);
        let layout = layout_of(&Module::from_vec(it.words()).unwrap());
        assert_eq!(
            layout.is_err_and(|it| it.to_string().contains(name)),
            name == "Kernel",
            "{name}"
        );
    }
}

#[test]
fn each_need_is_found() {
    for (name, need) in [
        ("hit-object-attributes.slang", "maxRayHitAttributeSize >= 12"),
        ("heap-scalar.comp", "scalarBlockLayout:"),
        ("heap-scalar.comp", "maxStorageBufferRange >= 24"),
        ("heap-uniform-std430.comp", "uniformBufferStandardLayout or scalarBlockLayout"),
        ("heap-uniform-std430.comp", "maxUniformBufferRange >= 32"),
        ("heap-push.comp", "maxPushDataSize >= 272"),
        ("long-length.comp", "shader64BitIndexing:"),
        ("long-length.comp", "VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT"),
        (
            "matrix-arithmetic.frag",
            "cooperativeMatrixSupportedStages has VK_SHADER_STAGE_FRAGMENT_BIT",
        ),
        (
            "no-sets.comp",
            "Vulkan12Features::bufferDeviceAddress or VkPhysicalDeviceBufferDeviceAddressFeaturesEXT::",
        ),
    ] {
        let needs = texts(&load(name).requirements());
        assert!(needs.contains(need), "{name}: {needs}");
    }
    assert!(!texts(&load("heap-push.comp").requirements()).contains("BlockLayout"));
    assert_eq!(linked("hit-object-attributes.slang").hit_attribute_size(), Some(12));
}

#[test]
fn a_vector_that_is_read_as_scalars_needs_nothing() {
    let modules = ["split.vert", "split.frag"].map(load);
    let stages = modules.iter().flat_map(Module::entry_points);
    assert!(!texts(&Requirements::of_pipeline(stages, None)).contains("maintenance4"));
}

#[test]
fn a_brain_float_is_the_upper_half_of_a_float() {
    let scale = linked("brain-floats.slang").parameter("cells[0].scale").unwrap();
    let mut bytes = [0; 8];
    scale.write(&mut bytes, 1.5_f32).unwrap();
    assert_eq!(bytes[..2], [0xc0, 0x3f]);
    assert_eq!(scale.read::<f32>(&bytes), Ok(1.5));
}

#[test]
fn attributes_may_end_beyond_the_stride() {
    let program = linked("sliding.vert");
    for (stride, is_beyond) in [(12, true), (0, true), (24, false)] {
        let stream = VertexStream::per_instance(["from", "to"]).stride(stride);
        let layout = VertexLayout::new(program.vertex_inputs(), &[stream]).unwrap();
        assert_eq!(layout.attributes()[1].offset(), 12);
        assert_eq!(texts(&Requirements::of_vertex_layout(&layout)).contains("04457"), is_beyond);
    }
}

#[test]
fn a_mutable_binding_has_no_template_and_no_tensor() {
    let module = load("mutable-template.comp");
    let builder = Program::builder(module.entry_points()).runtime_array_count(4);
    let mut writes = builder.mutable_descriptors().link().unwrap().descriptor_writes();
    let buffer = spirv_lens::program::Descriptor::Buffer { buffer: 1, offset: 0, range: 16 };
    writes.write("rows[0]", buffer).unwrap();
    assert_error(writes.template(0), ErrorKind::InvalidLayout, &["04615"]);

    let slot = Slot::new(0, DescriptorType::Mutable, 1, Stages::COMPUTE);
    let with = |ty| SetLayout::new([slot.with_mutable_types(&[ty])]);
    assert_error(with(DescriptorType::Tensor), ErrorKind::InvalidLayout, &["09696"]);
    with(DescriptorType::StorageImage).unwrap();
}

#[test]
fn what_is_assumed_is_dropped_and_nothing_else() {
    let mut needs = load("heap-push.comp").requirements();
    assert_error(needs.assume("descriptorHeaps"), ErrorKind::NotFound, &["`descriptorHeaps`"]);
    let count = needs.needs().len();
    needs.assume("descriptorHeap").unwrap();
    assert_eq!(needs.needs().len(), count - 1);
    // Not every device with heaps has more than 256 bytes.
    assert!(texts(&needs).contains("maxPushDataSize >= 272"));
    needs.assume("VK_EXT_descriptor_heap").unwrap();
    needs.assume("maxPushDataSize").unwrap();
    assert_eq!(needs.needs().len(), count - 3);
}

#[cfg(feature = "profiles")]
#[test]
fn profiles_have_their_stages_and_vertex_buffers() {
    use spirv_lens::requirements::Profile;
    let graphics = Profile::open(fixture_path("vulkan-rules/all-graphics.json"), None).unwrap();
    assert_eq!(graphics.unmet(&load("vote.frag").requirements()).count(), 0);

    let program = linked("sliding.vert");
    let unread = VertexStream::per_vertex([""; 0]).stride(4);
    let mut streams = vec![unread; 8];
    streams.push(VertexStream::per_vertex(["from", "to"]));
    let needs = Requirements::of_vertex_layout(
        &VertexLayout::new(program.vertex_inputs(), &streams).unwrap(),
    );
    for (extension, is_unmet) in [("VK_KHR_portability_subset", true), ("VK_KHR_swapchain", false)]
    {
        let json = format!(
            r#"{{"capabilities": {{"a": {{"extensions": {{"{extension}": 1}}}}}},
                "profiles": {{"VP_A": {{"api-version": "1.1.0", "capabilities": ["a"]}}}}}}"#
        );
        let profile = Profile::from_json(json.as_bytes(), None, &[]).unwrap();
        assert_eq!(profile.unmet(&needs).any(|it| it.need().rule() == Some(613)), is_unmet);
    }
}

#[cfg(feature = "ash-0-38")]
#[test]
fn ash_pushes_descriptors_and_allocates_no_empty_list() {
    use spirv_lens::ash_0_38::{AllocateInfo, DeviceInfo};
    let module = load("pushed.comp");
    let layout = PipelineLayout::builder(module.entry_points()).push_descriptor_set(0).build();
    let enabled = layout.unwrap().requirements().enable(spirv_lens::requirements::ApiVersion::V1_4);
    let device = DeviceInfo::new(&enabled.unwrap()).unwrap();
    assert!(format!("{device:?}").contains("VK_KHR_push_descriptor"));

    let none = AllocateInfo::new(Default::default(), linked("no-sets.comp").layout().sets(), &[]);
    assert_error(none, ErrorKind::InvalidArgument, &["no sets"]);
}

#[cfg(feature = "sdl")]
#[test]
fn sdl_takes_just_the_images_that_it_can_bind() {
    use spirv_lens::sdl::{SdlKind, SdlShader};
    for (name, cause) in [
        ("write-layers", "one layer"),
        ("1d", "1D"),
        ("integer-sampler", "integers"),
        ("multisampled-sampler", "multisampled"),
    ] {
        let module = load(&format!("sdl-{name}.comp"));
        assert_error(
            SdlShader::new(module.entry_point("main").unwrap()),
            ErrorKind::InvalidLayout,
            &[cause],
        );
    }
    for (name, counts) in [
        ("fine-integer.comp", [0, 1]),
        ("fine-multisampled.comp", [0, 1]),
        ("fine-write.comp", [0, 0]),
        ("one-sampler.comp", [2, 0]),
        ("shadow.frag", [1, 0]),
    ] {
        let module = load(&format!("sdl-{name}"));
        let shader = SdlShader::new(module.entry_point("main").unwrap()).unwrap();
        assert_eq!([SdlKind::Sampler, SdlKind::StorageTexture].map(|it| shader.count(it)), counts);
        assert!(!texts(&shader.extra_requirements()).contains("immutable"));
    }
}
