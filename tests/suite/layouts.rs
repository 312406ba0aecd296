//! Merging, overrides, and what follows from a layout.

use spirv_lens::DescriptorType::{self, *};
use spirv_lens::pipeline::{Builder, Override, PushRange, SetLayout, Slot};
use spirv_lens::spirv::{ExecutionModel, Op, StorageClass};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{ErrorKind, Module, PipelineLayout, Result, Stages};

use crate::support::assembler::Assembler;
use crate::support::{assert_error, fixture};

const VERTEX: Stages = Stages::VERTEX;
const FRAGMENT: Stages = Stages::FRAGMENT;
const BOTH: Stages = VERTEX.union(FRAGMENT);

pub fn build(
    names: &[&str],
    configure: impl for<'m> Fn(Builder<'m>) -> Builder<'m>,
) -> Result<PipelineLayout> {
    let modules = Vec::from_iter(names.iter().map(|name| fixture(name)));
    configure(PipelineLayout::builder(modules.iter().flat_map(Module::entry_points))).build()
}

pub fn forward(configure: impl for<'m> Fn(Builder<'m>) -> Builder<'m>) -> Result<PipelineLayout> {
    build(&["forward.vert", "forward.frag"], |builder| configure(builder.runtime_array_count(64)))
}

fn slots(layout: &PipelineLayout) -> Vec<(usize, u32, DescriptorType, u32, Stages)> {
    let sets = layout.sets().iter().enumerate();
    sets.flat_map(|(set, it)| {
        it.bindings()
            .iter()
            .map(move |it| (set, it.binding(), it.descriptor_type(), it.count(), it.stages()))
    })
    .collect()
}

#[test]
fn stages_merge_in_any_order() {
    let layout = forward(|it| it).unwrap();
    let expected = [
        (0, 0, UniformBuffer, 1, BOTH),
        (0, 1, UniformBuffer, 1, FRAGMENT),
        (1, 0, CombinedImageSampler, 1, FRAGMENT),
        (2, 0, CombinedImageSampler, 64, FRAGMENT),
    ];
    assert_eq!(slots(&layout), expected);
    assert_eq!(
        layout.push_ranges(),
        [PushRange::new(VERTEX, 0, 64), PushRange::new(FRAGMENT, 64, 20)]
    );
    assert_eq!(
        build(&["forward.frag", "forward.vert"], |it| it.runtime_array_count(64)).unwrap(),
        layout
    );
    let sizes = Vec::from_iter(
        layout.pool_sizes(3).unwrap().iter().map(|it| (it.descriptor_type(), it.count())),
    );
    assert_eq!(sizes, [(CombinedImageSampler, 195), (UniformBuffer, 6)]);
    assert_error(layout.pool_sizes(u32::MAX), ErrorKind::Overflow, &["overflows"]);
}

#[test]
fn gaps_are_filled_and_aliases_reconciled() {
    let gaps = build(&["reflection/decoration-groups.spvasm"], |it| it).unwrap();
    assert_eq!(Vec::from_iter(gaps.sets().iter().map(|set| set.bindings().len())), [0, 0, 0, 2]);
    let aliases = build(&["reflection/aliased-bindings.frag"], |it| it).unwrap();
    assert_eq!(
        slots(&aliases),
        [(0, 0, CombinedImageSampler, 1, FRAGMENT), (0, 1, StorageBuffer, 1, FRAGMENT)]
    );
}

#[test]
fn of_conflicting_aliases_the_one_that_code_names_wins() {
    let merged = |names_both: bool| {
        let mut it = Assembler::new();
        let sampler = it.ty(Op::TypeSampler, &[]);
        let samplers = it.array(sampler, 5, None);
        let (listed, buffer) =
            (it.bound(StorageClass::UniformConstant, samplers, 0, 0), it.buffer(0));
        let main = it.function(|it| {
            [buffer, listed][..1 + usize::from(names_both)]
                .iter()
                .for_each(|&variable| it.mention(variable))
        });
        it.entry(ExecutionModel::Fragment, "main", main, &[listed, buffer]);
        PipelineLayout::builder(Module::from_vec(it.words()).unwrap().entry_points()).build()
    };
    assert_eq!(slots(&merged(false).unwrap()), [(0, 0, StorageBuffer, 1, FRAGMENT)]);
    assert_error(merged(true), ErrorKind::Conflict, &["SAMPLER", "STORAGE_BUFFER"]);
}

#[test]
fn errors_name_the_set_the_binding_the_variables_and_the_stages() {
    let conflict = build(&["forward.vert", "reflection/aliased-bindings.frag"], |it| it);
    assert_error(
        conflict,
        ErrorKind::Conflict,
        &["set 0, binding 0", "`camera`", "VERTEX", "`picture`", "FRAGMENT"],
    );
    assert_error(
        build(&["forward.frag"], |it| it),
        ErrorKind::MissingCount,
        &["set 2, binding 0", "`decals`", "FRAGMENT"],
    );
    assert_error(
        forward(|it| it.runtime_array_count(0)),
        ErrorKind::InvalidLayout,
        &["`decals`", "at least 1"],
    );
}

#[test]
fn a_resource_without_a_binding_is_not_dropped() {
    let mut it = Assembler::new();
    let block = it.structure(&[(it.uint, 0)]);
    let buffer = it.variable(StorageClass::Uniform, block);
    let module = Module::from_vec(it.compute(|it| it.mention(buffer))).unwrap();
    assert_error(
        PipelineLayout::builder(module.entry_points()).build(),
        ErrorKind::Indeterminate,
        &["no Binding decoration"],
    );
}

#[test]
fn push_ranges_are_legal() {
    let mut it = Assembler::new();
    let byte = it.ty(Op::TypeInt, &[8, 0]);
    for (model, offset) in [
        (ExecutionModel::MissKHR, 6),
        (ExecutionModel::MissKHR, 13),
        (ExecutionModel::AnyHitKHR, 1),
    ] {
        let block = it.structure(&[(byte, offset)]);
        let push = it.variable(StorageClass::PushConstant, block);
        let main = it.function(|it| it.mention(push));
        it.entry(model, &format!("at{offset}"), main, &[]);
    }
    let layout = PipelineLayout::builder(Module::from_vec(it.words()).unwrap().entry_points())
        .build()
        .unwrap();
    assert_eq!(
        layout.push_ranges(),
        [PushRange::new(Stages::ANY_HIT, 0, 4), PushRange::new(Stages::MISS, 4, 12)]
    );

    let overlapping = build(&["driver/draw.vert", "driver/draw.frag"], |it| it).unwrap();
    assert_eq!(
        overlapping.push_segments(),
        [PushRange::new(VERTEX, 0, 8), PushRange::new(BOTH, 8, 4), PushRange::new(FRAGMENT, 12, 4)]
    );
    assert_eq!(
        forward(|it| it.single_push_range()).unwrap().push_ranges(),
        [PushRange::new(BOTH, 0, 84)]
    );
    assert_error(
        forward(|it| it.fixed_push_range(PushRange::new(BOTH, 0, 80))),
        ErrorKind::InvalidLayout,
        &["FRAGMENT", "64..84"],
    );
    assert_error(
        forward(|it| it.fixed_push_range(PushRange::new(BOTH, 0, 126))),
        ErrorKind::InvalidLayout,
        &["multiples of 4"],
    );
}

#[test]
fn overrides_say_what_spirv_cannot() {
    let layout = forward(|it| {
        it.rule(|binding| binding.name()?.ends_with("era").then(|| Override::new().dynamic()))
            .binding("lighting", Override::new().inline_uniform_block().stages(VERTEX))
            .binding(
                (2, 0),
                Override::new().count(9).flags(BindingFlags::VARIABLE_DESCRIPTOR_COUNT),
            )
    });
    let layout = layout.unwrap();
    let expected = [
        (0, 0, UniformBufferDynamic, 1, BOTH),
        (0, 1, InlineUniformBlock, 144, BOTH),
        (1, 0, CombinedImageSampler, 1, FRAGMENT),
        (2, 0, CombinedImageSampler, 9, FRAGMENT),
    ];
    assert_eq!(slots(&layout), expected);
    assert_eq!(layout.sets()[2].bindings()[0].flags().as_raw(), 8);

    let bindless = forward(|it| it.runtime_array_flags(BindingFlags::PARTIALLY_BOUND)).unwrap();
    assert_eq!(
        Vec::from_iter(bindless.sets().iter().map(|set| set.bindings()[0].flags().as_raw())),
        [0, 0, 4]
    );

    let widened =
        build(&["reflection/texel-buffers-and-attachments.frag"], |it| it.widen_stages(VERTEX))
            .unwrap();
    assert_eq!(
        Vec::from_iter(slots(&widened).iter().map(|slot| slot.4)),
        [BOTH, BOTH, BOTH, FRAGMENT]
    );
    let count = |layout: Result<PipelineLayout>| slots(&layout.unwrap()).len();
    let atomics = ["reflection/atomic-only-buffer-use.comp"];
    assert_eq!(
        [count(build(&atomics, |it| it)), count(build(&atomics, |it| it.all_declared()))],
        [2, 3]
    );
}

#[test]
fn an_override_that_matches_nothing_or_breaks_a_rule_is_an_error() {
    let (plain, kind) = (Override::new(), ErrorKind::InvalidLayout);
    assert_error(
        forward(|it| it.binding("cammera", plain)),
        ErrorKind::NotFound,
        &["`cammera`", "`camera`"],
    );
    assert_error(
        forward(|it| it.binding((5, 5), plain)),
        ErrorKind::NotFound,
        &["set 5, binding 5"],
    );
    for (name, changes, cause) in [
        ("albedo", plain.dynamic(), "can be dynamic"),
        ("albedo", plain.inline_uniform_block(), "only a uniform buffer"),
        ("camera", plain.dynamic().inline_uniform_block(), "both"),
        ("camera", plain.inline_uniform_block().count(78), "02209"),
        ("camera", plain.flags(BindingFlags::VARIABLE_DESCRIPTOR_COUNT), "03004"),
        ("lighting", plain.dynamic().flags(BindingFlags::VARIABLE_DESCRIPTOR_COUNT), "03015"),
        ("lighting", plain.dynamic().flags(BindingFlags::UPDATE_AFTER_BIND), "03001"),
        ("decals", plain.count(0), "at least 1"),
    ] {
        assert_error(forward(|it| it.binding(name, changes)), kind, &[name, cause]);
    }
    assert_error(
        build(&["reflection/texel-buffers-and-attachments.frag"], |it| {
            it.binding("below", plain.stages(VERTEX))
        }),
        kind,
        &["01510"],
    );
    assert_error(
        build(&["reflection/spec-constant-array-length.frag"], |it| {
            it.binding("maps", plain.count(2))
        }),
        kind,
        &["at least 3"],
    );
}

#[test]
fn shaders_are_checked_against_a_fixed_set() {
    let with =
        |slots: &[Slot]| forward(|it| it.fixed_set(0, SetLayout::new(slots.to_vec()).unwrap()));
    let (camera, extra) =
        (Slot::new(0, UniformBufferDynamic, 1, Stages::ALL), Slot::new(7, Sampler, 2, VERTEX));
    let lighting = |ty, count, stages| Slot::new(1, ty, count, stages);
    let good = [camera, lighting(UniformBuffer, 1, BOTH), extra];
    assert_eq!(with(&good).unwrap().sets()[0].bindings(), good);
    let kind = ErrorKind::InvalidLayout;
    assert_error(with(&[camera]), kind, &["`lighting`", "no such binding"]);
    assert_error(
        with(&[camera, lighting(StorageBuffer, 1, BOTH)]),
        kind,
        &["has a STORAGE_BUFFER"],
    );
    assert_error(with(&[camera, lighting(UniformBuffer, 1, VERTEX)]), kind, &["only to VERTEX"]);
    assert_error(with(&[camera, lighting(InlineUniformBlock, 128, BOTH)]), kind, &["at least 144"]);
    assert_error(SetLayout::new([camera, camera]), kind, &["twice"]);
}

#[test]
fn compatibility_ends_at_the_first_difference() {
    let base = forward(|it| it).unwrap();
    assert_eq!(base.compatible_sets(&base), 3);
    assert_eq!(
        base.compatible_sets(
            &forward(|it| it.binding("albedo", Override::new().stages(VERTEX))).unwrap()
        ),
        1
    );
    assert_eq!(base.compatible_sets(&forward(|it| it.single_push_range()).unwrap()), 0);
}

#[test]
#[cfg(feature = "ash-0-38")]
fn numbers_are_those_of_ash() {
    use ash::vk;
    use spirv_lens::ash_0_38::{PipelineLayoutInfo, SetLayoutInfo};
    for (raw, ours) in
        (0..200).filter_map(|raw| Some((raw, spirv_lens::vulkan::Format::from_raw(raw)?)))
    {
        assert_eq!(format!("{:?}", vk::Format::from_raw(raw)), ours.name());
    }
    for ours in [
        Sampler,
        StorageTexelBuffer,
        InputAttachment,
        InlineUniformBlock,
        AccelerationStructure,
        BlockMatchImage,
    ] {
        assert!(format!("{:?}", vk::DescriptorType::from(ours)).starts_with(ours.name()));
    }
    for ours in Stages::ALL.each() {
        assert!(format!("{:?}", vk::ShaderStageFlags::from(ours)).starts_with(ours.name()));
    }
    let layout = forward(|it| it).unwrap();
    let attach = |set: usize, count| {
        SetLayoutInfo::new(&layout.sets()[set])
            .immutable_samplers(0, &vec![vk::Sampler::null(); count])
    };
    assert_error(attach(0, 1), ErrorKind::InvalidLayout, &["takes none"]);
    assert_error(attach(1, 2), ErrorKind::InvalidLayout, &["2 are given and 1 needed"]);
    assert_error(PipelineLayoutInfo::new(&layout, &[]), ErrorKind::InvalidArgument, &["3 sets"]);
}
