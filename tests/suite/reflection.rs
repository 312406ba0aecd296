//! The answers that are stated at the top of each shader in fixtures/reflection.

use spirv_lens::reflect::{DescriptorCount, Scalar, ScalarType, TypeKind};
use spirv_lens::spirv::{BuiltIn, ExecutionMode};
use spirv_lens::{Block, DescriptorType, EntryPoint, Module, PipelineLayout, Specialization};

use crate::support::fixture;

fn case(name: &str) -> Module<'static> {
    fixture(&format!("reflection/{name}"))
}

/// Each member as `offset+size`, with `/stride` for an array, and then where the block ends.
fn layout(block: Block<'_>) -> String {
    let fields = block.fields().map(|it| {
        let stride = it.array_stride().map(|stride| format!("/{stride}")).unwrap_or_default();
        format!("{}+{}{stride} ", it.offset().unwrap(), it.size().unwrap())
    });
    format!("{{{}= {}}}", fields.collect::<String>(), block.size().unwrap())
}

/// One line for each binding and push-constant block, with what the entry point does with it.
fn resources(entry: EntryPoint<'_>) -> Vec<String> {
    let usage = |variable: spirv_lens::reflect::Variable<'_>| match entry.usage(variable) {
        it if it.is_named() => format!("[{}]", it.access()),
        it if it.is_listed() => "listed".to_owned(),
        _ => "unused".to_owned(),
    };
    let bindings = entry.module().bindings().map(|it| {
        let count = match it.count() {
            DescriptorCount::Single => String::new(),
            count => {
                format!("[{}]", count.fixed().map(|count| count.to_string()).unwrap_or_default())
            }
        };
        let block = it.block().map(|block| format!(" {}", layout(block))).unwrap_or_default();
        format!(
            "{}.{} {}{count}{block} {}",
            it.set(),
            it.binding(),
            it.descriptor_type().unwrap(),
            usage(it.into())
        )
    });
    let push = entry.push_constants().map(|it| {
        format!("push {}+{} {}", it.offset().unwrap(), it.size().unwrap(), layout(it.block()))
    });
    bindings.chain(push).collect()
}

#[test]
#[rustfmt::skip]
fn resources_are_as_stated() {
    let stated: &[(&str, &[&str])] = &[
        ("aliased-bindings.frag", &["0.0 SAMPLED_IMAGE [read]", "0.0 SAMPLER [read]", "0.1 STORAGE_BUFFER {0+0/4 = 0} [read]", "0.1 STORAGE_BUFFER {0+0/16 = 0} [read]"]),
        ("atomic-only-buffer-use.comp", &["0.0 STORAGE_BUFFER {0+4 = 4} [read+write+atomic]", "0.1 STORAGE_BUFFER {0+4 = 4} [write+atomic]", "0.2 STORAGE_BUFFER {0+4 = 4} unused"]),
        ("buffer-block-descriptor-array.comp", &["0.0 STORAGE_BUFFER[3] {0+0/16 = 0} [write]", "0.1 UNIFORM_BUFFER[2] {0+16 = 16} [read]"]),
        ("cooperative-matrix.comp", &["0.0 STORAGE_BUFFER {0+0/2 = 0} [read]", "0.1 STORAGE_BUFFER {0+0/2 = 0} [write]"]),
        ("decoration-groups.spvasm", &["3.0 STORAGE_BUFFER {0+4 16+4 = 20} [read]", "3.1 STORAGE_BUFFER {0+4 16+4 = 20} [write]"]),
        ("descriptor-heap.frag", &["push 0+8 {0+4 4+4 = 8}"]),
        ("device-address-cycle.comp", &["0.0 STORAGE_BUFFER {0+8 8+4 = 12} [read+write]"]),
        ("device-address-from-integers.comp", &["push 0+16 {0+4 8+8 = 16}"]),
        ("device-address-last-in-block.comp", &["0.0 UNIFORM_BUFFER {0+16 16+8 = 24} [read]"]),
        ("hlsl-counter-buffer.spvasm", &["0.2 STORAGE_BUFFER {0+0/4 = 0} [write]", "0.5 STORAGE_BUFFER {0+4 = 4} [read+write+atomic]"]),
        ("in-bounds-and-empty-access-chains.spvasm", &["0.0 STORAGE_BUFFER {0+4 4+4 = 8} [read]", "0.1 STORAGE_BUFFER {0+4 4+4 = 8} [read]", "0.2 STORAGE_BUFFER {0+4 4+4 = 8} [write]"]),
        ("length-only-buffer-use.comp", &["0.0 STORAGE_BUFFER {0+0/8 = 0} []", "0.1 STORAGE_BUFFER {0+4 = 4} [write]"]),
        ("listed-but-never-accessed.comp", &["0.0 STORAGE_BUFFER {0+4 = 4} [write]", "0.1 STORAGE_BUFFER {0+4 = 4} listed"]),
        ("member-offsets-out-of-order.comp", &["0.0 UNIFORM_BUFFER {32+16 0+4 16+8 = 48} [read]", "0.1 STORAGE_BUFFER {0+4 = 4} [write]", "push 4+12 {12+4 4+4 = 16}"]),
        ("mesh-stage.mesh", &["0.0 STORAGE_BUFFER {0+0/16 = 0} [read]"]),
        ("non-semantic-debug-info.frag", &["0.0 UNIFORM_BUFFER {0+16 = 16} [read]", "0.1 COMBINED_IMAGE_SAMPLER [read]", "0.2 COMBINED_IMAGE_SAMPLER unused"]),
        ("push-constant-device-addresses.comp", &["push 0+24 {0+4 8+8 16+8 = 24}"]),
        ("push-constant-member-use.frag", &["push 0+44 {0+16 16+16 32+8 40+4 = 44}"]),
        ("push-constant-unpadded-size.comp", &["0.0 STORAGE_BUFFER {0+8 = 8} [write]", "push 0+12 {0+8 8+4 = 12}"]),
        ("ray-generation-shader-record.rgen", &["0.0 ACCELERATION_STRUCTURE [read]", "0.1 STORAGE_IMAGE [write]"]),
        ("resources-passed-to-functions.frag", &["0.0 SAMPLED_IMAGE [read]", "0.1 SAMPLER [read]", "0.2 COMBINED_IMAGE_SAMPLER []", "0.3 COMBINED_IMAGE_SAMPLER unused"]),
        ("row-major-non-square-matrix.vert", &["0.0 UNIFORM_BUFFER {0+64 64+48 = 112} [read]", "push 0+32 {0+32 = 32}"]),
        ("runtime-descriptor-arrays.frag", &["0.0 SAMPLED_IMAGE[] [read]", "1.0 STORAGE_BUFFER[] {0+0/16 = 0} [read]", "2.0 SAMPLER[1] [read]", "2.1 SAMPLER [read]"]),
        ("scalar-layout-small-types.comp", &["0.0 STORAGE_BUFFER {0+1 8+0/32 = 8} [read+write]"]),
        ("spec-constant-array-length.frag", &["0.0 UNIFORM_BUFFER {0+16 16+80/16 = 96} [read]", "0.1 COMBINED_IMAGE_SAMPLER[3] [read]"]),
        ("spec-constant-expression-length.comp", &["0.0 UNIFORM_BUFFER {0+112/16 = 112} [read]", "0.1 STORAGE_IMAGE[6] [write]"]),
        ("storage-buffer-fixed-size.comp", &["0.0 STORAGE_BUFFER {0+16 16+16 = 32} [read]", "0.1 STORAGE_BUFFER {0+4 16+0/16 = 16} [read+write]"]),
        ("stripped-names.frag", &["0.0 UNIFORM_BUFFER {0+16 = 16} [read]", "0.1 UNIFORM_BUFFER {0+16 16+16 = 32} [read]", "0.2 COMBINED_IMAGE_SAMPLER [read]"]),
        ("texel-buffers-and-attachments.frag", &["0.0 UNIFORM_TEXEL_BUFFER [read]", "0.1 UNIFORM_TEXEL_BUFFER [read]", "0.2 STORAGE_TEXEL_BUFFER [read]", "0.3 INPUT_ATTACHMENT [read]"]),
        ("untyped-pointer-buffer.spvasm", &["1.2 STORAGE_BUFFER {0+4 4+4 = 8} [write]"]),
        ("weight-image-descriptor.frag", &["0.0 SAMPLE_WEIGHT_IMAGE [read]", "0.1 SAMPLED_IMAGE [read]", "0.2 SAMPLER [read]"]),
    ];
    for (name, lines) in stated {
        assert_eq!(resources(case(name).entry_point("main").unwrap()), *lines, "{name}");
    }
    assert_eq!(DescriptorType::SampleWeightImage.as_raw(), 1_000_440_000);
    assert_eq!(case("texel-buffers-and-attachments.frag").binding("below").unwrap().input_attachment_index(), Some(2));
}

#[test]
fn each_entry_point_has_its_own_resources() {
    let module = case("entry-points-with-own-resources.spvasm");
    let facts = module.entry_points().map(|entry| {
        let push = entry.push_constants().map(|it| (it.offset().unwrap(), it.size().unwrap()));
        (
            entry.name(),
            entry.workgroup_size().unwrap(),
            Vec::from_iter(entry.bindings().map(|it| it.binding())),
            push,
        )
    });
    let stated = [
        ("fill", [64, 1, 1], vec![0], Some((0, 4))),
        ("scale", [8, 8, 1], vec![1], Some((16, 8))),
        ("rest", [1, 1, 1], vec![], None),
    ];
    assert_eq!(Vec::from_iter(facts), stated);
}

#[test]
fn workgroup_sizes_follow_their_constants() {
    for (name, default, spec_id, value, specialized) in [
        ("spec-constant-workgroup-builtin.comp", [32, 2, 1], 10, 64u32, [64, 2, 1]),
        ("workgroup-builtin-overrides-mode.spvasm", [128, 1, 1], 0, 7, [7, 1, 1]),
        ("workgroup-size-by-spec-id.comp", [16, 8, 1], 4, 2, [16, 2, 1]),
        ("cooperative-matrix.comp", [32, 1, 1], 0, 8, [32, 1, 1]),
    ] {
        let size =
            |module: &Module<'_>| module.entry_point("main").unwrap().workgroup_size().unwrap();
        let module = case(name).specialize(&Specialization::new().set(spec_id, value)).unwrap();
        assert_eq!((size(&case(name)), size(&module)), (default, specialized), "{name}");
        assert_eq!(module.specialization_info().entries().len(), 1);
    }
    let lanes = case("spec-constant-workgroup-builtin.comp");
    assert_eq!(lanes.entry_point("main").unwrap().workgroup_memory_size(), Some(64 * 4));
}

#[test]
fn array_lengths_follow_their_constants() {
    let after = |name, values| {
        resources(case(name).specialize(&values).unwrap().entry_point("main").unwrap())
    };
    assert!(
        after("spec-constant-array-length.frag", Specialization::new().set("BANDS", 8))[0]
            .contains("= 144}")
    );
    let blur = after(
        "spec-constant-expression-length.comp",
        Specialization::new().set("RADIUS", 5).set("WIDE", false),
    );
    assert_eq!(
        blur,
        ["0.0 UNIFORM_BUFFER {0+176/16 = 176} [read]", "0.1 STORAGE_IMAGE[1] [write]"]
    );
}

#[test]
fn constants_have_their_own_widths() {
    let module = case("spec-constant-widths.comp");
    let half = Scalar::from_bits(ScalarType::F16, 0x3e00);
    let stated = [
        (-3i8).into(),
        60000u16.into(),
        half,
        (-5_000_000_000i64).into(),
        0.1f64.into(),
        true.into(),
        (-300i16).into(),
    ];
    assert_eq!(Vec::from_iter(module.spec_constants().map(|it| it.default_value())), stated);
    let all = (0..).zip(stated).fold(Specialization::new(), |all, (id, value)| all.set(id, value));
    let info = module.specialize(&all).unwrap().specialization_info();
    assert_eq!(Vec::from_iter(info.entries().iter().map(|it| it.size())), [1, 2, 2, 8, 8, 4, 2]);
    assert_eq!(
        info.data()[info.entries()[4].offset() as usize..][..8],
        0x3fb9_9999_9999_999a_u64.to_le_bytes()
    );

    let stripped = case("stripped-names.frag");
    let mix = stripped.spec_constant(9).unwrap();
    assert_eq!((mix.name(), mix.default_value()), (None, 0.5f32.into()));
    assert!(stripped.variables().all(|it| it.name().is_none()));
}

#[test]
fn execution_modes_keep_their_operands() {
    let modes = |name| {
        let module = case(name);
        Vec::from_iter(
            module
                .entry_point("main")
                .unwrap()
                .execution_modes()
                .map(|it| (it.kind().known().unwrap(), it.value(0))),
        )
    };
    use ExecutionMode::*;
    let geometry = [
        (OutputVertices, Some(9)),
        (Invocations, Some(3)),
        (InputLines, None),
        (OutputTriangleStrip, None),
    ];
    assert_eq!(modes("geometry-modes-in-any-order.spvasm"), geometry);
    let mesh = [
        (LocalSize, Some(32)),
        (OutputVertices, Some(48)),
        (OutputPrimitivesEXT, Some(20)),
        (OutputTrianglesEXT, None),
    ];
    assert_eq!(modes("mesh-stage.mesh"), mesh);
    assert_eq!(modes("workgroup-size-by-spec-id.comp"), [(LocalSizeId, Some(16))]);
}

#[test]
fn interfaces_take_the_stated_locations() {
    let placed = |name| {
        let module = case(name);
        let main = module.entry_point("main").unwrap();
        let located = main.inputs().chain(main.outputs()).filter(|it| !it.locations().is_empty());
        Vec::from_iter(located.map(|it| {
            format!("{} {:?}.{}.{}", it.name().unwrap(), it.locations(), it.component(), it.index())
        }))
    };
    let packed = [
        "coords [1..2].0.0",
        "wet [1..2].2.0",
        "shine [1..2].3.0",
        "shade [0..1].0.0",
        "cover [0..1].0.1",
    ];
    assert_eq!(placed("component-packing.frag"), packed);
    assert_eq!(
        placed("interface-block-locations.vert"),
        ["surface [2..9].0.0", "extras [10..11, 12..13].0.0"]
    );
    assert_eq!(placed("mesh-stage.mesh"), ["tint [0..1].0.0", "facet [1..2].0.0"]);
    let wide = ["world [0..2].0.0", "tone [2..3].0.0", "joints [3..4].0.0", "placing [4..8].0.0"];
    assert_eq!(placed("wide-and-narrow-vertex-inputs.vert"), wide);

    let module = case("interface-block-locations.vert");
    let members = module.entry_point("main").unwrap().outputs().flat_map(|it| it.members());
    assert_eq!(Vec::from_iter(members.filter_map(|it| it.location())), [2, 3, 6, 8, 12, 10]);
}

#[test]
fn hlsl_links_are_followed() {
    let module = case("hlsl-counter-buffer.spvasm");
    assert_eq!(module.binding("survivors").unwrap().counter(), module.binding("tally").ok());

    let module = case("hlsl-semantics.vert");
    let main = module.entry_point("main").unwrap();
    assert_eq!(main.input_by_semantic("POSITION0").unwrap().location(), Some(0));
    assert_eq!(main.input_by_semantic("texcoord3").unwrap().location(), Some(1));
    assert_eq!(main.input_by_semantic("TEXCOORD"), None);
    assert!(
        main.input_by_semantic("SV_InstanceID").unwrap().built_in().unwrap()
            == BuiltIn::InstanceIndex
    );
    assert_eq!(main.output_by_semantic("WEAR").unwrap().semantic(), Some("WEAR"));
}

#[test]
fn device_addresses_lead_to_their_structs() {
    fn behind(field: spirv_lens::Field<'_>) -> Block<'_> {
        let TypeKind::Pointer { pointee, .. } = field.ty().kind() else { panic!("{field:?}") };
        pointee.unwrap().block().unwrap()
    }
    let module = case("device-address-cycle.comp");
    let branch = behind(module.binding("tree").unwrap().block().unwrap().field("root").unwrap());
    let leaf = behind(branch.field("leaf").unwrap());
    assert_eq!([layout(branch), layout(leaf)], ["{0+32/8 32+8 40+4 = 44}", "{0+8 8+4 = 12}"]);
    assert_eq!(
        [behind(branch.field("kids[3]").unwrap()), behind(leaf.field("owner").unwrap())],
        [branch, branch]
    );
}

#[test]
fn only_the_stated_members_are_touched() {
    let module = case("in-bounds-and-empty-access-chains.spvasm");
    let main = module.entry_point("main").unwrap();
    assert_eq!(
        Vec::from_iter(
            main.bindings().map(|it| main.usage(it).member_indices().collect::<Vec<_>>())
        ),
        [[1], [0], [1]]
    );

    let module = case("push-constant-member-use.frag");
    let main = module.entry_point("main").unwrap();
    assert_eq!(
        main.usage(main.push_constants().unwrap()).byte_ranges(spirv_lens::Access::READ),
        [16..32, 40..44]
    );

    let module = case("listed-but-never-accessed.comp");
    assert_eq!(
        PipelineLayout::builder(module.entry_points()).build().unwrap().sets()[0].bindings().len(),
        2
    );
}
