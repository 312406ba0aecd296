//! Mutable and pushed descriptors, immutable samplers, and layouts that must be valid or an error.

use spirv_lens::error::Detail;
use spirv_lens::pipeline::{Override, PipelineLayout, PushRange, SetLayout, Slot};
use spirv_lens::spirv::{Capability, Op, StorageClass};
use spirv_lens::vulkan::DescriptorType::{self, *};
use spirv_lens::vulkan::{BindingFlags, Stages};
use spirv_lens::{Access, ErrorKind, Module};

use crate::layouts::{build, forward};
use crate::support::assembler::{Assembler, instruction};
use crate::support::{assert_error, fixture};

const PLAIN: Override = Override::new();
const INVALID: ErrorKind = ErrorKind::InvalidLayout;
const HANDLES: [&str; 1] = ["compiler-habits/slang-bindless-handles.slang"];
const HEAP_TYPES: [DescriptorType; 3] = [SampledImage, StorageImage, StorageBuffer];

fn types(layout: &PipelineLayout) -> Vec<DescriptorType> {
    layout.sets().iter().flat_map(SetLayout::bindings).map(|it| it.descriptor_type()).collect()
}

#[test]
fn slang_handles_get_a_mutable_binding() {
    let conflict = build(&HANDLES, |it| it.runtime_array_count(8));
    let error = assert_error(conflict, ErrorKind::Conflict, &["`mutable_descriptors`"]);
    assert!(
        matches!(error.detail(), Some(Detail::TypeConflict { set: 0, binding: 2, types, .. }) if *types == HEAP_TYPES)
    );

    let layout = build(&HANDLES, |it| it.runtime_array_count(8).mutable_descriptors()).unwrap();
    let heap = Slot::new(2, Mutable, 8, Stages::COMPUTE).with_mutable_types(&HEAP_TYPES);
    assert_eq!(layout.sets()[0].bindings(), [Slot::new(0, Sampler, 8, Stages::COMPUTE), heap]);
    assert_eq!(layout.push_ranges(), [PushRange::new(Stages::COMPUTE, 0, 32)]);
    let pool = layout.pool_sizes(2).unwrap()[1];
    assert_eq!((pool.descriptor_type(), pool.count()), (Mutable, 16));
    assert!(pool.mutable_types().eq(HEAP_TYPES));

    let more = PLAIN.mutable(&[UniformBuffer]);
    let widened = build(&HANDLES, |it| it.runtime_array_count(8).binding((0, 2), more)).unwrap();
    let listed = widened.sets()[0].bindings()[1].mutable_types();
    assert!(listed.eq([SampledImage, StorageImage, UniformBuffer, StorageBuffer]));
}

#[test]
fn a_fixed_mutable_binding_must_list_every_type() {
    let with = |types: &[DescriptorType]| {
        let heap = Slot::new(2, Mutable, 64, Stages::ALL).with_mutable_types(types);
        let set = SetLayout::new([Slot::new(0, Sampler, 4, Stages::ALL), heap])?;
        build(&HANDLES, |it| it.fixed_set(0, set.clone()))
    };
    assert_eq!(types(&with(&HEAP_TYPES).unwrap()), [Sampler, Mutable]);
    assert_error(
        with(&HEAP_TYPES[..2]),
        INVALID,
        &["MUTABLE there, with the types SAMPLED_IMAGE STORAGE_IMAGE"],
    );
    assert_error(with(&[]), INVALID, &["04597"]);
    assert_error(with(&[StorageBufferDynamic]), INVALID, &["04600"]);
    let listed = Slot::new(0, Sampler, 1, Stages::ALL).with_mutable_types(&[Sampler]);
    assert_error(SetLayout::new([listed]), INVALID, &["04599"]);
}

#[test]
fn a_missing_count_says_where() {
    let error = build(&["forward.frag"], |it| it).unwrap_err();
    let Some(Detail::MissingCount { set: 2, binding: 0, variables, .. }) = error.detail() else {
        panic!("{error}")
    };
    assert_eq!(variables[0].name(), Some("decals"));
}

#[test]
fn stage_masks_have_only_defined_bits() {
    let others = !Stages::FRAGMENT;
    let widened =
        build(&["forward.vert"], |it| it.widen_stages(others).single_push_range()).unwrap();
    let overridden =
        build(&["forward.vert"], |it| it.binding("camera", PLAIN.stages(others))).unwrap();
    let first = |layout: &PipelineLayout| layout.sets()[0].bindings()[0].stages();
    let masks = [first(&widened), widened.push_ranges()[0].stages(), first(&overridden)];
    assert_eq!(masks.map(Stages::as_raw), [0x3fef; 3]);
    assert_eq!(first(&forward(|it| it.widen_stages(others)).unwrap()), Stages::ALL);
    assert_error(
        forward(|it| it.widen_stages(Stages::from_bits_retain(1 << 25))),
        INVALID,
        &["09465"],
    );
    assert_error(SetLayout::new([Slot::new(0, Sampler, 1, others)]), INVALID, &["09465"]);
}

#[test]
fn an_input_attachment_needs_no_index() {
    let layout =
        build(&["compiler-habits/input-attachment-without-index.spvasm"], |it| it.all_declared());
    assert_eq!(
        layout.unwrap().sets()[0].bindings(),
        [Slot::new(0, InputAttachment, 1, Stages::FRAGMENT)]
    );
}

#[test]
fn a_member_offset_moves_the_whole_block() {
    let module = fixture("compiler-habits/push-constant-member-offset.comp");
    let main = module.entry_point("main").unwrap();
    let layout = PipelineLayout::builder([main]).build().unwrap();
    assert_eq!(layout.push_ranges(), [PushRange::new(Stages::COMPUTE, 64, 16)]);
    let push = main.push_constants().unwrap();
    assert_eq!((push.offset(), push.size(), push.block().size()), (Some(64), Some(16), Some(80)));
    assert_eq!(push.block().field("tint").unwrap().bytes().unwrap(), 64..80);
    assert_eq!(main.usage(push).byte_ranges(Access::READ).first(), Some(&(64..80)));
}

#[test]
fn two_push_blocks_are_both_seen() {
    let module = fixture("compiler-habits/slang-two-push-blocks.slang");
    let main = module.entry_point("main").unwrap();
    let mut sizes = Vec::from_iter(main.push_constant_blocks().map(|it| it.size().unwrap()));
    sizes.sort();
    assert_eq!((sizes, main.push_constants().unwrap().size()), (vec![4, 32], Some(32)));
    let layout = PipelineLayout::builder([main]).build().unwrap();
    assert_eq!(layout.push_ranges(), [PushRange::new(Stages::COMPUTE, 0, 32)]);
}

#[test]
fn a_khr_acceleration_structure_serves_an_nv_shader() {
    let [nv, khr] = [Capability::RayTracingNV, Capability::RayQueryKHR].map(|capability| {
        let mut it = Assembler::new();
        it.entries.extend(instruction(Op::Capability as u32, &[capability as u32]));
        let ty = it.ty(Op::TypeAccelerationStructureKHR, &[]);
        let scene = it.bound(StorageClass::UniformConstant, ty, 0, 0);
        Module::from_vec(it.compute(|it| it.mention(scene))).unwrap()
    });
    let both = PipelineLayout::builder(nv.entry_points().chain(khr.entry_points())).build();
    assert_eq!(types(&both.unwrap()), [AccelerationStructure]);
    let fixed = |module: &Module<'_>, ty| {
        let set = SetLayout::new([Slot::new(0, ty, 1, Stages::ALL)]).unwrap();
        PipelineLayout::builder(module.entry_points()).fixed_set(0, set).build().is_ok()
    };
    assert!(fixed(&nv, AccelerationStructure) && !fixed(&khr, AccelerationStructureNv));
}

#[test]
fn a_name_in_an_override_means_one_binding() {
    let dynamic =
        |shader, name: &'static str| build(&[shader], |it| it.binding(name, PLAIN.dynamic()));
    let clash = dynamic("compiler-habits/slang-global-uniform-name-clash.slang", "globalParams");
    assert_error(clash, ErrorKind::Ambiguous, &["0.0, 0.1"]);
    let aliases = dynamic("compiler-habits/byte-address-struct-load.slang", "blob").unwrap();
    assert_eq!(types(&aliases), [StorageBufferDynamic, StorageBuffer]);

    let optional = PLAIN.dynamic().optional();
    let layout = forward(|it| {
        it.binding("gone", optional).binding((7, 7), optional).binding("camera", optional)
    });
    assert_eq!(layout, forward(|it| it.binding("camera", PLAIN.dynamic())));
}

#[test]
fn a_rule_sees_anonymous_blocks_and_can_insist_on_names() {
    let by_suffix = |shader| {
        build(&[shader], |it| {
            it.rule(|binding| binding.lookup_name()?.ends_with("_dyn").then_some(PLAIN.dynamic()))
                .require_names()
        })
    };
    let layout = by_suffix("stages/dynamic-suffix.comp").unwrap();
    assert_eq!(types(&layout), [UniformBufferDynamic, UniformBufferDynamic, StorageBuffer]);
    assert_error(
        by_suffix("reflection/stripped-names.frag"),
        ErrorKind::Indeterminate,
        &["names are required"],
    );
}

#[test]
fn dynamic_offsets_go_by_set_binding_and_element() {
    let layout = build(&["stages/dynamic-suffix.comp"], |it| {
        it.binding("sums", PLAIN.dynamic()).binding("Object_dyn", PLAIN.dynamic())
    });
    let layout = layout.unwrap();
    let order = layout.dynamic_offsets().map(|it| (it.set(), it.binding(), it.element()));
    assert_eq!(Vec::from_iter(order), [(0, 1, 0), (1, 3, 0), (1, 3, 1)]);
}

#[test]
fn a_push_descriptor_set_has_its_rules() {
    let layout = forward(|it| it.push_descriptor_set(0)).unwrap();
    assert_eq!(Vec::from_iter(layout.sets().iter().map(SetLayout::is_push)), [true, false, false]);
    assert_eq!(layout.compatible_sets(&forward(|it| it).unwrap()), 0);
    assert_eq!(layout.pool_sizes(1).unwrap().len(), 1, "the uniform buffers are pushed");
    assert_error(layout.sets()[0].allocation_count(None), ErrorKind::InvalidArgument, &["00308"]);

    assert_error(
        forward(|it| it.push_descriptor_set(0).push_descriptor_set(2)),
        INVALID,
        &["00293"],
    );
    for (changes, rule) in [
        (PLAIN.dynamic(), "00280"),
        (PLAIN.inline_uniform_block(), "02208"),
        (PLAIN.mutable(&[]), "04591"),
        (PLAIN.flags(BindingFlags::UPDATE_AFTER_BIND), "03003"),
        (PLAIN.flags(BindingFlags::VARIABLE_DESCRIPTOR_COUNT), "03003"),
    ] {
        let built = forward(|it| it.push_descriptor_set(0).binding("lighting", changes));
        assert_error(built, INVALID, &["`lighting`", rule]);
    }
    let fixed = forward(|it| it.push_descriptor_set(3).fixed_set(3, SetLayout::default()));
    assert_error(fixed, INVALID, &["new_push"]);
}

#[test]
fn immutable_samplers_count_in_a_set_layout() {
    let with =
        |name: &'static str, key| forward(|it| it.binding(name, PLAIN.immutable_samplers(key)));
    let (nearest, linear) = (with("albedo", 1).unwrap(), with("albedo", 2).unwrap());
    assert_eq!(nearest.sets()[1].bindings()[0].immutable_samplers(), Some(1));
    assert_eq!(nearest, with("albedo", 1).unwrap());
    assert_eq!(
        [&linear, &forward(|it| it).unwrap()].map(|it| it.compatible_sets(&nearest)),
        [1, 1]
    );
    assert_error(with("camera", 1), INVALID, &["`camera`", "immutable samplers"]);
}

#[test]
fn a_variable_binding_is_allocated_with_a_count() {
    let layout =
        forward(|it| it.runtime_array_flags(BindingFlags::VARIABLE_DESCRIPTOR_COUNT)).unwrap();
    let count = |set: usize, wanted| layout.sets()[set].allocation_count(wanted);
    assert_eq!([count(0, None), count(2, None), count(2, Some(5))], [Ok(0), Ok(64), Ok(5)]);
    assert_error(count(2, Some(65)), ErrorKind::InvalidArgument, &["room for 64", "09380"]);
    assert_error(
        count(0, Some(1)),
        ErrorKind::InvalidArgument,
        &["no binding with a variable count"],
    );
}
