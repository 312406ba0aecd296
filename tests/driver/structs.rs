//! Fills memory only through generated structs, and checks what the shaders read from it.

#[rustfmt::skip]
#[path = "../structs/generated.rs"]
mod generated;

use ash::vk;
use bytemuck::{Pod, bytes_of, cast_slice};
use spirv_lens::{Module, PipelineLayout, Specialization};

use self::generated::{Link, Pair, glsl, packed, slang};
use crate::gpu::Gpu;
use crate::support::fixture;

/// A buffer's set, binding and bytes.
type Bound = (u32, u32, Vec<u8>);

fn with_elements<Head: Pod, Element: Pod>(head: Head, elements: &[Element]) -> Vec<u8> {
    [bytes_of(&head), cast_slice(elements)].concat()
}

/// Runs one invocation, and gives the floats in the last buffer.
fn run(gpu: &Gpu, module: &Module<'_>, buffers: &[Bound], push: &[u8]) -> Vec<f32> {
    let main = module.entry_point("main").unwrap();
    let layout = PipelineLayout::builder([main]).build().unwrap();
    let pipeline = gpu.pipeline(&[main], &layout).unwrap();
    let sets = gpu.descriptor_sets(&layout, &pipeline);
    let filled = Vec::from_iter(buffers.iter().map(|(set, binding, bytes)| {
        let buffer =
            gpu.bound_buffer(&sets, module.binding((*set, *binding)).unwrap(), bytes.len() as u64);
        buffer.bytes.copy_from_slice(bytes);
        buffer
    }));
    assert_eq!(
        layout.push_segments().iter().map(|it| it.size() as usize).sum::<usize>(),
        push.len()
    );
    gpu.run(
        (vk::PipelineBindPoint::COMPUTE, &pipeline),
        (&layout, &sets, push),
        |commands| unsafe {
            gpu.device.cmd_dispatch(commands, 1, 1, 1);
        },
    );
    cast_slice(filled.last().unwrap().bytes).to_vec()
}

/// A matrix whose `[i][j]` is `base + 10 * i + j`.
fn counting<const I: usize, const J: usize>(base: f32) -> [[f32; J]; I] {
    std::array::from_fn(|i| std::array::from_fn(|j| base + (10 * i + j) as f32))
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn glsl_reads_std140_std430_scalar_and_pointees() {
    let gpu = Gpu::new();
    let module = fixture("structs/layouts.comp")
        .specialize(&Specialization::new().set("TERMS", 3u32))
        .unwrap();
    let item = generated::ItemWide {
        place: [0., 0., 2.],
        weights: [0., 3.].map(Into::into),
        ..Default::default()
    };
    let wide = glsl::Wide {
        on: 1,
        basis: counting(100.).into(),
        turn: counting(200.).into(),
        items: [Default::default(), item],
        terms: [0., 0., 4.].map(Into::into),
        ..Default::default()
    };
    let mut items = [generated::NarrowElement::default(); 3];
    (items[2].value.place[1], items[2].value.weights[1]) = (6., 7.);
    let narrow = with_elements(glsl::Narrow { count: -5, ..Default::default() }, &items);
    assert_eq!(narrow.len() as u64, glsl::Narrow::size_with(3));
    let pair = Pair { large: 8 << 32, small: 9 };
    let item = generated::TightElement { place: [11., 0., 0.], weights: [12., 0.] };
    let tight = with_elements(
        glsl::Tight { pair, after: 10., basis: counting(300.) },
        &[Default::default(), item],
    );
    let second = gpu.address_of(bytes_of(&Link { warp: counting(400.), ..Default::default() }));
    let first = gpu.address_of(bytes_of(&Link { worth: 15., next: second, ..Default::default() }));
    let push = glsl::Push { first, large: 13 << 32, small: 14, ..Default::default() };

    let buffers = [
        (glsl::WIDE_SET, glsl::WIDE_BINDING, bytes_of(&wide).to_vec()),
        (glsl::NARROW_SET, glsl::NARROW_BINDING, narrow),
        (glsl::TIGHT_SET, glsl::TIGHT_BINDING, tight),
        (
            glsl::RESULTS_SET,
            glsl::RESULTS_BINDING,
            vec![0xff; glsl::Results::size_with(23) as usize],
        ),
    ];
    let expected: [&[f32]; 4] = [
        &[1., 112., 120., 202., 210., 2., 3., 4.],
        &[-5., 6., 7., 3.],
        &[8., 9., 10., 321., 11., 12., 2.],
        &[13., 14., 15., 421.],
    ];
    assert_eq!(run(&gpu, &module, &buffers, &push.push_bytes()), expected.concat());
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn slang_reads_its_matrices_with_the_sources_indices() {
    let gpu = Gpu::new();
    let pose = generated::PoseRig { world: counting(300.).into(), fade: 2., ..Default::default() };
    let rig = slang::Rig {
        turn: counting(100.).into(),
        flat: counting(200.).into(),
        weights: [0., 0., 1.].map(Into::into),
        poses: [Default::default(), pose],
    };
    let points: [generated::PointsBufferElement; 3] =
        [[0.; 3], [0.; 3], [0., 3., 0.]].map(Into::into);
    let pose = generated::PosePoses { world: counting(400.).into(), fade: 4. };
    let far = slang::Far { poses: gpu.address_of(bytes_of(&[Default::default(), pose])) };

    let buffers = [
        (slang::RIG_SET, slang::RIG_BINDING, bytes_of(&rig).to_vec()),
        (slang::POINTS_SET, slang::POINTS_BINDING, bytes_of(&points).to_vec()),
        (slang::SUMS_SET, slang::SUMS_BINDING, vec![0xff; slang::Sums::size_with(10) as usize]),
    ];
    let read = run(&gpu, &fixture("structs/layouts.slang"), &buffers, &far.push_bytes());
    assert_eq!(read, [102., 121., 212., 1., 313., 2., 3., 403., 421., 4.]);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn a_member_in_the_last_stride_of_an_array_is_read() {
    let block = packed::Packed {
        steps: [1., 2., 3.].into(),
        behind_steps: 4.,
        twist: counting(100.).into(),
        behind_twist: 5.,
        ..Default::default()
    };
    let buffers = [
        (packed::PACKED_SET, packed::PACKED_BINDING, bytes_of(&block).to_vec()),
        (packed::SUMS_SET, packed::SUMS_BINDING, vec![0xff; 24]),
    ];
    let read = run(&Gpu::new(), &fixture("structs/packed.slang"), &buffers, &[]);
    assert_eq!(read, [2., 3., 4., 101., 111., 5.]);
}
