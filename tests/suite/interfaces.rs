//! Stage interfaces, and the facts that come from HLSL, ray tracing and images.

use spirv_lens::reflect::{
    Interpolation, Qualifiers, RegisterClass, ScalarType, TypeKind, Variable, Version,
};
use spirv_lens::spirv::{Capability, Op, SourceLanguage, StorageClass};
use spirv_lens::vulkan::{Format, ViewType};
use spirv_lens::{Access, DescriptorType, ErrorKind, Module};

use crate::support::assembler::{Assembler, instruction};
use crate::support::{assert_error, fixture};

fn attributes(name: &str) -> (Vec<(u32, Format, u32)>, u32) {
    let module = fixture(name);
    let input = module.entry_point("main").unwrap().vertex_input().unwrap();
    (
        input.attributes().iter().map(|it| (it.location(), it.format(), it.offset())).collect(),
        input.stride(),
    )
}

#[test]
fn vertex_attributes_are_packed_by_location() {
    use Format::*;
    let columns = (0..4).map(|at| (4 + at, R32G32B32A32Sfloat, 36 + 16 * at));
    let wide = [(0, R64G64B64Sfloat, 0), (2, R16G16B16A16Sfloat, 24), (3, R16G16Uint, 32)]
        .into_iter()
        .chain(columns);
    assert_eq!(attributes("reflection/wide-and-narrow-vertex-inputs.vert"), (wide.collect(), 104));
    let mixed = vec![
        (0, R32G32B32Sfloat, 0),
        (1, R32G32Sint, 12),
        (2, R32G32Sint, 20),
        (3, R16Sint, 28),
        (4, R32Sfloat, 32),
    ];
    assert_eq!(attributes("entry-points/feedback.vert"), (mixed, 36));
    assert_error(
        fixture("forward.frag").entry_point("main").unwrap().vertex_input(),
        ErrorKind::InvalidArgument,
        &["`main` is a fragment stage, but a vertex stage is needed"],
    );
}

#[test]
fn a_struct_input_gives_an_attribute_for_each_leaf() {
    let mut it = Assembler::new();
    let byte = it.ty(Op::TypeInt, &[8, 1]);
    let bytes = it.ty(Op::TypeVector, &[byte, 3]);
    let inner = it.ty(Op::TypeStruct, &[bytes, it.float]);
    let pair = it.array(inner, 2, None);
    let outer = it.ty(Op::TypeStruct, &[it.uint, pair]);
    let input = it.variable(StorageClass::Input, outer);
    it.decorate(input, spirv_lens::spirv::Decoration::Location, &[3]);
    let main = it.function(|_| {});
    it.entry(spirv_lens::spirv::ExecutionModel::Vertex, "main", main, &[input, input]);
    let module = Module::from_vec(it.words()).unwrap();
    let input = module.entry_point("main").unwrap().vertex_input().unwrap();
    use Format::*;
    let expected = [(3, R32Uint), (4, R8G8B8Sint), (5, R32Sfloat), (6, R8G8B8Sint), (7, R32Sfloat)];
    assert_eq!(
        Vec::from_iter(input.attributes().iter().map(|it| (it.location(), it.format()))),
        expected
    );
}

#[test]
fn color_outputs_are_listed_by_attachment() {
    let outputs = |name| {
        let module = fixture(name);
        let outputs = module.entry_point("main").unwrap().color_outputs().unwrap();
        Vec::from_iter(
            outputs.iter().map(|it| (it.location(), it.index(), it.scalar_type(), it.components())),
        )
    };
    use ScalarType::{F32, U32};
    assert_eq!(
        outputs("entry-points/unsigned.frag"),
        [(0, 0, U32, 2), (2, 0, F32, 4), (3, 0, F32, 4)]
    );
    assert_eq!(outputs("reflection/component-packing.frag"), [(0, 0, F32, 4), (0, 1, F32, 4)]);
}

#[test]
fn stages_match_through_blocks_and_per_vertex_arrays() {
    let chain = ["vert", "tesc", "tese", "frag"]
        .map(|stage| fixture(&format!("entry-points/patch.{stage}")));
    let stages = chain.each_ref().map(|module| module.entry_point("main").unwrap());
    stages.windows(2).for_each(|pair| pair[0].check_feeds(pair[1]).unwrap());
    #[cfg(feature = "requirements")]
    {
        let needs = stages
            .windows(2)
            .map(|pair| spirv_lens::Requirements::of_pipeline(pair.to_vec(), None));
        let needs_maintenance4 = needs.map(|all| all.needs().any(|it| it.rule() == Some(6817)));
        assert_eq!(Vec::from_iter(needs_maintenance4), [false, false, true]);
    }
    assert_eq!(stages[2].inputs().nth(1).unwrap().interpolation(), Interpolation::PATCH);
    assert_error(
        stages[3].check_feeds(stages[0]),
        ErrorKind::InvalidArgument,
        &["cannot directly follow"],
    );
}

#[test]
fn a_mismatch_names_both_sides() {
    let feeds = |vertex, fragment| {
        fixture(vertex)
            .entry_point("main")
            .unwrap()
            .check_feeds(fixture(fragment).entry_point("main").unwrap())
    };
    let kind = ErrorKind::InterfaceMismatch;
    assert_error(
        feeds("entry-points/signed.vert", "entry-points/patch.frag"),
        kind,
        &["location 0", "`color`", "vec3<f32>", "`pick`", "i32"],
    );
    assert_error(
        feeds("forward.vert", "reflection/component-packing.frag"),
        kind,
        &["location 1, component 3", "`shine`", "missing"],
    );
    assert_error(
        feeds("entry-points/patch.vert", "forward.frag"),
        kind,
        &["member `weights` of `corner`", "too short", "`world_normal`", "`surface_coords`"],
    );
    assert!(feeds("entry-points/signed.vert", "entry-points/unsigned.frag").is_ok());
}

#[test]
fn hlsl_facts_are_read() {
    let module = fixture("entry-points/hlsl-facts.spvasm");
    let binding = |name| module.binding(name).unwrap();
    assert_eq!(
        (binding("list").counter(), binding("raw").counter()),
        (Some(binding("list@count")), None)
    );
    assert_eq!(binding("raw").user_type(), Some("byteaddressbuffer"));
    use RegisterClass::*;
    assert_eq!(
        ["raw", "list", "dxc", "how"].map(|name| binding(name).register_class().unwrap()),
        [Srv, Uav, Cbv, Sampler]
    );
    assert_eq!(
        module.entry_point("main").unwrap().usage(binding("raw")).byte_address_offsets(),
        [4, 24]
    );

    let source = module.sources().next().unwrap();
    assert!(source.language() == SourceLanguage::HLSL);
    assert_eq!((source.version(), source.file()), (600, Some("lit.hlsl")));
    assert_eq!(source.text().unwrap(), "[numthreads(1, 1, 1)] void main() {}");
    assert_eq!(
        (module.version(), module.generator().name()),
        (Version::new(1, 3), Some("Khronos SPIR-V Tools Assembler"))
    );
    assert_eq!(Vec::from_iter(module.capabilities()), [Capability::Shader, Capability::Int64]);
    assert_eq!(
        Vec::from_iter(module.extensions()),
        ["SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type"]
    );
    assert_eq!(
        Vec::from_iter(module.descriptor_sets().map(|it| (it.set(), it.bindings().len()))),
        [(0, 3), (1, 2)]
    );
}

#[test]
fn ray_tracing_interfaces_are_listed() {
    let module = fixture("entry-points/hit.rchit");
    let main = module.entry_point("main").unwrap();
    let facts = |it: Variable<'_>| {
        (it.name().unwrap().to_owned(), it.ty().std430_size().unwrap(), main.access(it))
    };
    let mut all = Vec::from_iter(
        main.ray_payloads().chain(main.callable_data()).chain(main.hit_attributes()).map(facts),
    );
    all.sort_by(|a, b| a.0.cmp(&b.0));
    let both = Access::READ | Access::WRITE;
    let stated = [
        ("found", 32, Access::WRITE),
        ("pattern", 16, both),
        ("shadow", 4, both),
        ("weights", 8, Access::READ),
    ];
    assert_eq!(all, stated.map(|(name, size, access)| (name.to_owned(), size, access)));
    assert_eq!(
        main.shader_record().unwrap().block().unwrap().field("scale").unwrap().bytes().unwrap(),
        16..20
    );
}

#[test]
fn the_capability_tells_acceleration_structures_apart() {
    for (capability, expected) in
        [(Capability::RayTracingNV, 1_000_165_000), (Capability::RayQueryKHR, 1_000_150_000)]
    {
        let mut it = Assembler::new();
        it.entries.extend(instruction(Op::Capability as u32, &[capability as u32]));
        let ty = it.ty(Op::TypeAccelerationStructureKHR, &[]);
        it.bound(StorageClass::UniformConstant, ty, 0, 0);
        let module = Module::from_vec(it.compute(|_| {})).unwrap();
        assert_eq!(module.binding((0, 0)).unwrap().descriptor_type().unwrap().as_raw(), expected);
    }
}

#[test]
fn a_task_stage_has_a_payload_and_workgroup_memory() {
    let module = fixture("entry-points/shared-memory.task");
    let main = module.entry_point("main").unwrap();
    assert_eq!(
        (main.task_payload().unwrap().ty().std430_size(), main.workgroup_memory_size()),
        (Some(8), Some(112))
    );
}

#[test]
fn transform_feedback_buffers_list_their_outputs() {
    let module = fixture("entry-points/feedback.vert");
    let buffers = module.entry_point("main").unwrap().feedback_buffers().unwrap();
    let captured = buffers.iter().flat_map(|buffer| {
        buffer.outputs().iter().map(|it| {
            (
                buffer.buffer(),
                buffer.stride().unwrap(),
                it.offset(),
                it.member().map_or(it.variable().name(), |it| it.name()).unwrap(),
            )
        })
    });
    assert_eq!(
        Vec::from_iter(captured),
        [(0, 32, 0, "gl_Position"), (0, 32, 16, "speed"), (1, 8, 4, "age")]
    );
}

#[test]
fn images_and_tensors_are_described() {
    let module = fixture("entry-points/deep-usage.frag");
    let facts = |name| {
        module
            .binding(name)
            .unwrap()
            .image()
            .map(|it| (it.view_type().unwrap(), it.sampled_type().unwrap(), it.format()))
    };
    assert_eq!(facts("grid"), Some((ViewType::D3, ScalarType::I32, Some(Format::R16G16Sint))));
    assert_eq!(facts("sized"), Some((ViewType::CubeArray, ScalarType::F32, None)));
    assert_eq!(module.binding("grid").unwrap().qualifiers(), Qualifiers::COHERENT);
    assert_eq!(
        fixture("reflection/mesh-stage.mesh").binding("points").unwrap().qualifiers(),
        Qualifiers::READ_ONLY
    );

    let module = fixture("entry-points/tensor.comp");
    let weights = module.binding("weights").unwrap();
    assert!(
        matches!(weights.ty().kind(), TypeKind::Tensor { rank: Some(2), element, .. } if element.to_string() == "i32")
    );
    assert_eq!(
        (weights.descriptor_type(), module.entry_point("main").unwrap().access(weights)),
        (Some(DescriptorType::Tensor), Access::READ)
    );
}

#[test]
fn per_patch_and_per_vertex_locations_are_apart() {
    use spirv_lens::spirv::{Decoration, ExecutionModel};
    let stage = |model, class, patch_location| {
        let mut it = Assembler::new();
        let per_vertex = it.array(it.uint, 3, None);
        let both = [per_vertex, it.float].map(|ty| it.variable(class, ty));
        it.decorate(both[0], Decoration::Location, &[0]);
        it.decorate(both[1], Decoration::Location, &[patch_location]);
        it.decorate(both[1], Decoration::Patch, &[]);
        let main = it.function(|_| {});
        it.entry(model, "main", main, &both);
        Module::from_vec(it.words()).unwrap()
    };
    let evaluation = stage(ExecutionModel::TessellationEvaluation, StorageClass::Input, 0);
    let feeds = |patch_location| {
        let control =
            stage(ExecutionModel::TessellationControl, StorageClass::Output, patch_location);
        control
            .entry_point("main")
            .unwrap()
            .check_feeds(evaluation.entry_point("main").unwrap())
            .is_ok()
    };
    assert_eq!([feeds(0), feeds(1)], [true, false]);
}

#[test]
fn ray_interfaces_are_measured_with_scalar_alignment() {
    let sizes = |name| {
        let module = fixture(name);
        Vec::from_iter(
            module
                .entry_points()
                .map(|it| (it.ray_payload_size().unwrap(), it.hit_attribute_size().unwrap())),
        )
    };
    assert_eq!(sizes("compiler-habits/ray-interface-sizes.rchit"), [(28, 32)]);
    assert_eq!(sizes("compiler-habits/slang-ray-library.slang"), [(32, 0), (32, 8), (32, 0)]);
}

#[test]
fn workgroup_memory_is_that_of_the_worst_order() {
    let module = fixture("compiler-habits/workgroup-memory-worst-order.comp");
    assert_eq!(module.entry_point("main").unwrap().workgroup_memory_size(), Some(64));

    // Floats and vectors in turn take 32 bytes a pair, also where there are too many to try each order.
    let mut it = Assembler::new();
    let vector = it.ty(Op::TypeVector, &[it.float, 4]);
    let shared = Vec::from_iter(
        [it.float, vector]
            .repeat(20)
            .into_iter()
            .map(|ty| it.variable(StorageClass::Workgroup, ty)),
    );
    let module =
        Module::from_vec(it.compute(|it| shared.iter().for_each(|&variable| it.mention(variable))))
            .unwrap();
    assert_eq!(module.entry_point("main").unwrap().workgroup_memory_size(), Some(20 * 32));
}
