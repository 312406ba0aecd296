//! Shaders give the same output through heaps as through sets. The layer is silent on several wrong
//! mappings, so only the output can tell. The expected values follow from the shaders' sources.

use spirv_lens::heap::{Heap, HeapLayout, HeapProperties};
use spirv_lens::pipeline::Override;
use spirv_lens::{DescriptorType, Module, PipelineLayout};
use vulkanalia::vk;

use super::gpu::Gpu;
use super::mapping::properties_of;
use super::pipelines::mappings_of;
use super::run::Content::{self, Combined, Floats, Results, Roof, Sampler, Texture};
use super::run::{Run, Scene};
use crate::fixture;

const NEAREST: vk::Filter = vk::Filter::NEAREST;
const LINEAR: vk::Filter = vk::Filter::LINEAR;

#[derive(Clone, Copy, Default)]
struct Case<'a> {
    shaders: &'a [&'a str],
    /// The bindings with an immutable sampler.
    immutable: &'a [((u32, u32), vk::Filter)],
    bound: &'a [(&'a str, Content)],
    direct: &'a [(DescriptorType, u64, Content)],
    pushed: &'a [(&'a str, f32)],
}

impl Case<'_> {
    fn with_scene(self, body: impl FnOnce(&Gpu, &Scene<'_>)) {
        let modules =
            Vec::from_iter(self.shaders.iter().map(|name| fixture(&format!("heaps/{name}"))));
        let entries = Vec::from_iter(modules.iter().flat_map(Module::entry_points));
        let mut builder =
            PipelineLayout::builder(entries.clone()).runtime_array_count(4).mutable_descriptors();
        for &(site, filter) in self.immutable {
            builder =
                builder.binding(site, Override::new().immutable_samplers(filter.as_raw() as u64));
        }
        let program = &builder.link().unwrap();
        let Self { bound, direct, pushed, .. } = self;
        body(&Gpu::new(), &Scene { entries: &entries, program, bound, direct, pushed });
    }

    /// With sets, and with heaps of both sizes whose tables are pushed, fixed, or one of each.
    #[track_caller]
    fn assert_outputs(self, expected: &[f32]) {
        self.with_scene(|gpu, scene| {
            if scene.direct.is_empty() {
                assert_eq!(Run::new(gpu, scene).through_sets(), expected, "through sets");
            }
            let both = [Heap::Resource, Heap::Sampler];
            for properties in [properties_of(&gpu.limits).unwrap(), HeapProperties::PORTABLE] {
                for fixed in [&both[..0], &both[..1], &both[1..], &both[..]] {
                    let heaps = with_fixed_tables(scene, properties, fixed);
                    let output = Run::new(gpu, scene).through_heaps(&heaps, mappings_of(&heaps));
                    assert_eq!(output, expected, "{properties:?}, fixed in {fixed:?}");
                }
            }
        });
    }
}

fn with_fixed_tables(scene: &Scene<'_>, properties: HeapProperties, fixed: &[Heap]) -> HeapLayout {
    let mut builder = HeapLayout::builder(scene.program, properties);
    for &heap in fixed {
        for set in 0..4 {
            builder = builder.fixed_table(set, heap, 8192 + 1024 * u64::from(set));
        }
    }
    builder.build().unwrap()
}

const MIXED_SIZES: Case<'static> = Case {
    shaders: &["heap-table-mixed-sizes.comp"],
    immutable: &[],
    bound: &[
        ("layers[0]", Texture(10.)),
        ("layers[1]", Texture(20.)),
        ("layers[2]", Texture(30.)),
        ("tuning", Floats(40.)),
        ("curve", Floats(50.)),
        ("stencil", Texture(60.)),
        ("before", Floats(70.)),
        ("Results", Results),
    ],
    direct: &[],
    pushed: &[("pick.bias", 80.)],
};

#[test]
fn arrays_texel_buffers_and_aliases() {
    MIXED_SIZES.assert_outputs(&[10., 30., 40., 50., 60., 70., 70., 80.]);
}

const SAMPLERS: Case<'static> = Case {
    shaders: &["heap-table-samplers.comp"],
    immutable: &[],
    bound: &[
        ("joined[0]", Combined(10., NEAREST)),
        ("joined[1]", Combined(20., LINEAR)),
        ("picture", Combined(30., LINEAR)),
        ("lone", Sampler(NEAREST)),
        ("Results", Results),
    ],
    direct: &[],
    pushed: &[],
};

#[test]
fn combined_and_separate_samplers() {
    SAMPLERS.assert_outputs(&[12., 21., 31., 32.]);
}

/// The embedded samplers have the other filters than those that are written.
#[test]
fn embedded_samplers() {
    let bound = &[SAMPLERS.bound[0], SAMPLERS.bound[1], SAMPLERS.bound[2], SAMPLERS.bound[4]];
    let immutable = &[((0, 1), NEAREST), ((1, 0), LINEAR)];
    Case { bound, immutable, ..SAMPLERS }.assert_outputs(&[12., 21., 32., 31.]);
}

#[test]
fn a_mutable_runtime_array() {
    let bound = &[
        ("pictures[0]", Texture(10.)),
        ("rows[1]", Floats(20.)),
        ("pictures[2]", Texture(30.)),
        ("rows[3]", Floats(40.)),
        ("Results", Results),
    ];
    let shaders = &["heap-mutable-runtime-array.comp"];
    Case { shaders, bound, ..Case::default() }.assert_outputs(&[10., 20., 30., 40.]);
}

#[test]
fn a_draw_with_resources_in_both_stages() {
    let case = Case {
        shaders: &["heap-draw.vert", "heap-draw.frag"],
        bound: &[
            ("shape", Floats(10.)),
            ("paint", Combined(20., LINEAR)),
            ("marks", Floats(30.)),
            ("decals[0]", Combined(40., LINEAR)),
            ("decals[1]", Combined(50., LINEAR)),
            ("decals[2]", Combined(60., NEAREST)),
            ("decals[3]", Combined(70., LINEAR)),
        ],
        pushed: &[("lift.amount", 5.), ("choice.decal", 2.)],
        ..Case::default()
    };
    case.assert_outputs(&[15., 21., 30., 62.]);
    Case { immutable: &[((0, 0), NEAREST)], ..case }.assert_outputs(&[15., 22., 30., 62.]);
}

/// The ray starts where the input attachment says, so it hits only if both descriptors are right.
#[test]
fn an_input_attachment_and_an_acceleration_structure() {
    for (roof, color) in [(10., 0.), (20., 1.)] {
        let bound = &[
            ("positions", Texture(10.)),
            ("scene", Roof(roof)),
            ("forgotten", Floats(0.)),
            ("shape", Floats(0.)),
        ];
        let shaders = &["heap-draw.vert", "heap-attachment-and-scene.frag"];
        Case { shaders, bound, ..Case::default() }.assert_outputs(&[color; 4]);
    }
}

#[test]
fn a_shader_indexes_the_heaps_itself() {
    let direct = &[
        (DescriptorType::SampledImage, 2, Texture(10.)),
        (DescriptorType::Sampler, 1, Sampler(LINEAR)),
        (DescriptorType::StorageBuffer, 3, Floats(20.)),
    ];
    let shaders = &["heap-direct-beside-bindings.comp"];
    Case { shaders, direct, bound: &[("Results", Results)], ..Case::default() }
        .assert_outputs(&[11., 20.]);
}

#[test]
fn push_constants_may_fill_the_push_data() {
    let case = Case {
        shaders: &["heap-push-data-full.comp"],
        bound: &[("Results", Results)],
        pushed: &[("tail.last[0]", 10.)],
        ..Case::default()
    };
    case.with_scene(|gpu, scene| {
        let heaps = with_fixed_tables(scene, HeapProperties::PORTABLE, &[Heap::Resource]);
        assert_eq!(Run::new(gpu, scene).through_heaps(&heaps, mappings_of(&heaps)), [10.]);
    });
}

#[test]
fn a_wrong_mapping_changes_the_output() {
    MIXED_SIZES.with_scene(|gpu, scene| {
        let heaps = with_fixed_tables(scene, HeapProperties::PORTABLE, &[]);
        let mut mappings = mappings_of(&heaps);
        mappings[0].source_data.push_index.heap_array_stride = 0;
        assert_eq!(Run::new(gpu, scene).through_heaps(&heaps, mappings)[..2], [10., 10.]);
    });
}
