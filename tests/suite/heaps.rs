//! Descriptor heaps, by arithmetic. `tests/backends` runs the same shaders on a driver.

use spirv_lens::error::Detail;
use spirv_lens::heap::Heap::{Resource, Sampler};
use spirv_lens::heap::{
    DescriptorSize, HeapLayout, HeapProperties, Mapping, MappingSource, ResourceMask as Mask,
};
use spirv_lens::pipeline::{Builder, Override, PushRange, SetLayout, Slot};
use spirv_lens::spirv::{Op, StorageClass};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{DescriptorType as Type, ErrorKind, Module, PipelineLayout, Program, Stages};

use self::properties::Sizes;
use crate::support::assembler::Assembler;
use crate::support::{
    assert_error, binaries_in, fixture, fixture_path, pick, read_words, small_fixtures,
    walk_program,
};

#[path = "../support/heaps.rs"]
mod properties;

const PORTABLE: HeapProperties = HeapProperties::PORTABLE;

/// lavapipe's sizes.
fn small(max_push_data_size: u64) -> HeapProperties {
    Sizes([(32, 4), (64, 4), (16, 4), (8, 8)]).properties(max_push_data_size)
}

fn linked_with(name: &str, options: impl FnOnce(Builder<'_>) -> Builder<'_>) -> Program {
    let module = fixture(name);
    options(PipelineLayout::builder(module.entry_points())).link().unwrap()
}

fn linked(name: &str) -> Program {
    linked_with(&format!("heaps/{name}"), |it| it.runtime_array_count(4).mutable_descriptors())
}

fn portable(program: &Program) -> HeapLayout {
    HeapLayout::builder(program, PORTABLE).build().unwrap()
}

/// The set, heap, size and push offset of each table.
fn tables(heaps: &HeapLayout) -> Vec<(u32, spirv_lens::heap::Heap, u64, Option<u32>)> {
    heaps.tables().iter().map(|it| (it.set(), it.heap(), it.size(), it.push_offset())).collect()
}

fn offsets(heaps: &HeapLayout) -> Vec<u32> {
    heaps.mappings().iter().map(|it| it.heap_offset()).collect()
}

fn main_fields(it: Mapping) -> [u32; 4] {
    [it.heap_offset(), it.push_offset(), it.heap_index_stride(), it.heap_array_stride()]
}

fn sampler_fields(it: Mapping) -> [u32; 4] {
    [
        it.sampler_heap_offset(),
        it.sampler_push_offset(),
        it.sampler_heap_index_stride(),
        it.sampler_heap_array_stride(),
    ]
}

fn needs(heaps: &HeapLayout) -> Vec<String> {
    let requirements = heaps.requirements();
    requirements.needs().flat_map(|need| need.alternatives()).map(ToString::to_string).collect()
}

#[test]
fn descriptors_of_mixed_sizes() {
    let program = linked("heap-table-mixed-sizes.comp");
    let heaps = portable(&program);
    assert_eq!(tables(&heaps), [(0, Resource, 640, Some(24)), (2, Resource, 128, Some(28))]);
    assert_eq!((offsets(&heaps), heaps.push_size()), (vec![0, 256, 384, 448, 512, 0], 32));
    let &[layers, _, curve, _, aliased, _] = heaps.mappings() else { panic!() };
    assert_eq!((main_fields(layers), layers.source().as_raw()), ([0, 24, 1, 64], 1));
    assert_eq!((curve.resource_mask().as_raw(), curve.sampler_heap_array_stride()), (0x12, 0));
    assert_eq!(aliased.resource_mask().as_raw(), 0xc0);
    assert!(heaps.must_bind(Resource) && !heaps.must_bind(Sampler));

    let place = |path| heaps.place(&program.resource(path).unwrap(), Resource).unwrap();
    assert_eq!([place("layers").bytes(), place("layers[2]").bytes()], [0..192, 128..192]);
    assert_eq!(
        (place("before"), place("curve").descriptor_type()),
        (place("after"), Type::UniformTexelBuffer)
    );
    let curve = program.resource("curve").unwrap();
    assert_error(
        heaps.place(&curve, Sampler),
        ErrorKind::InvalidArgument,
        &["`curve`", "sampler heap"],
    );
    let foreign = linked("heap-table-samplers.comp").resource("joined").unwrap();
    assert_error(heaps.place(&foreign, Resource), ErrorKind::InvalidArgument, &["another layout"]);
}

#[test]
fn samplers_lie_in_their_own_heap() {
    let program = linked("heap-table-samplers.comp");
    let heaps = portable(&program);
    let expected = [
        (0, Resource, 192, Some(0)),
        (0, Sampler, 96, Some(4)),
        (1, Sampler, 32, Some(8)),
        (2, Resource, 128, Some(12)),
    ];
    assert_eq!(tables(&heaps), expected);
    let &[joined, _, picture, its_sampler, lone, _] = heaps.mappings() else { panic!() };
    assert_eq!([main_fields(joined), sampler_fields(joined)], [[0, 0, 1, 64], [0, 4, 1, 32]]);
    assert!(
        picture.resource_mask().contains(Mask::SAMPLED_IMAGE)
            && !picture.resource_mask().contains(Mask::SAMPLER)
    );
    assert_eq!([its_sampler.resource_mask(), lone.resource_mask()], [Mask::SAMPLER; 2]);
    assert_eq!(
        [picture, its_sampler, lone].map(main_fields),
        [[128, 0, 1, 64], [64, 4, 1, 32], [0, 8, 1, 32]]
    );

    let second = program.resource("joined[1]").unwrap();
    let places = [Resource, Sampler].map(|heap| heaps.place(&second, heap).unwrap());
    assert_eq!(
        places.map(|it| (it.bytes(), it.descriptor_type())),
        [(64..128, Type::SampledImage), (32..64, Type::Sampler)]
    );
}

#[test]
fn one_table_of_a_set_may_be_fixed() {
    let program = linked("heap-table-samplers.comp");
    let builder = HeapLayout::builder(&program, PORTABLE)
        .fixed_table(0, Resource, 4096)
        .fixed_table(9, Sampler, 1);
    let heaps = builder.clone().build().unwrap();
    let joined = heaps.mappings()[0];
    assert_eq!((joined.source(), heaps.push_size()), (MappingSource::PushIndex, 12));
    assert_eq!([main_fields(joined), sampler_fields(joined)], [[4096, 0, 0, 64], [0, 0, 1, 32]]);
    let joined = builder.fixed_table(0, Sampler, 64).build().unwrap().mappings()[0];
    assert_eq!(
        (joined.source().as_raw(), joined.heap_offset(), joined.sampler_heap_offset()),
        (0, 4096, 64)
    );
}

#[test]
fn embedded_samplers_take_no_table() {
    let name = "heaps/heap-table-samplers.comp";
    let key = |key| Override::new().immutable_samplers(key);
    let program = linked_with(name, |it| it.binding((0, 1), key(7)).binding("lone", key(8)));
    let heaps = portable(&program);
    assert_eq!(
        tables(&heaps),
        [(0, Resource, 192, Some(0)), (0, Sampler, 64, Some(4)), (2, Resource, 128, Some(8))]
    );
    let keys = Vec::from_iter(heaps.mappings().iter().map(|it| it.embedded_sampler()));
    assert_eq!(keys, [None, None, Some(7), Some(7), Some(8), None]);
    assert!(heaps.has_embedded_samplers());
    assert_error(
        heaps.place(&program.resource("lone").unwrap(), Sampler),
        ErrorKind::InvalidArgument,
        &["embedded"],
    );

    let only_embedded =
        portable(&linked_with("heaps/sdl-valid-by-set.comp", |it| it.binding("noise", key(1))));
    assert!(only_embedded.table(0, Sampler).is_none() && only_embedded.must_bind(Sampler));

    let array = linked_with(name, |it| it.binding("joined", key(1)));
    assert_error(
        HeapLayout::builder(&array, PORTABLE).build(),
        ErrorKind::InvalidLayout,
        &["set 0, binding 0", "11399"],
    );
    // An array of one is an array too, though its slot looks like any other.
    let mut it = Assembler::new();
    let sampler = it.ty(Op::TypeSampler, &[]);
    let of_one = it.array(sampler, 1, None);
    let variable = it.bound(StorageClass::UniformConstant, of_one, 0, 0);
    let module = Module::from_vec(it.compute(|it| it.mention(variable))).unwrap();
    let of_one =
        PipelineLayout::builder(module.entry_points()).binding((0, 0), key(1)).link().unwrap();
    assert_error(
        HeapLayout::builder(&of_one, PORTABLE).build(),
        ErrorKind::InvalidLayout,
        &["11399"],
    );
}

#[test]
fn an_attachment_and_an_acceleration_structure() {
    let heaps = portable(&linked("heap-attachment-and-scene.frag"));
    assert_eq!(
        (tables(&heaps), offsets(&heaps)),
        (vec![(0, Resource, 384, Some(0))], vec![0, 128, 256])
    );
    assert!(heaps.mappings()[0].resource_mask().contains(Mask::READ_WRITE_IMAGE));
    assert_eq!(heaps.mappings()[1].resource_mask().as_raw(), 0x100);
    assert!(needs(&heaps).contains(&"VK_KHR_acceleration_structure".to_owned()));
}

#[test]
fn a_mutable_binding_has_the_larger_size() {
    let program = linked("heap-mutable-runtime-array.comp");
    for (properties, stride, size) in [(PORTABLE, 128, 640), (small(256), 64, 272)] {
        let heaps = HeapLayout::builder(&program, properties).build().unwrap();
        let shared = heaps.mappings()[0];
        assert_eq!(
            (shared.heap_array_stride(), offsets(&heaps)[1], heaps.tables()[0].size()),
            (stride, 4 * stride, size)
        );
        assert!(
            shared.resource_mask().contains(Mask::SAMPLED_IMAGE | Mask::READ_ONLY_STORAGE_BUFFER)
        );
        let row = heaps.place(&program.resource("rows[3]").unwrap(), Resource).unwrap();
        assert_eq!(
            (row.offset(), row.descriptor_type()),
            (3 * u64::from(stride), Type::StorageBuffer)
        );
    }
}

#[test]
fn the_requirements_are_those_of_heaps_and_not_of_sets() {
    let program = linked_with("heaps/heap-mutable-runtime-array.comp", |it| {
        it.runtime_array_count(4)
            .mutable_descriptors()
            .runtime_array_flags(BindingFlags::PARTIALLY_BOUND | BindingFlags::UPDATE_AFTER_BIND)
    });
    let needs = needs(&portable(&program));
    let wanted = [
        "descriptorHeap",
        "bufferDeviceAddress",
        "runtimeDescriptorArray",
        "maxPushDataSize >= 4",
        "maxPerStageDescriptorStorageBuffers >= 5",
        "maxPerStageDescriptorUpdateAfterBindStorageBuffers >= 5",
    ];
    assert!(wanted.iter().all(|it| needs.iter().any(|need| need == it)), "{needs:?}");
    let with_sets = format!("{:?}", program.requirements());
    for of_sets in
        ["mutableDescriptorType", "descriptorBinding", "maxBoundDescriptorSets", "maxDescriptorSet"]
    {
        assert!(
            with_sets.contains(of_sets) && !needs.concat().contains(of_sets),
            "{of_sets}: {needs:?}"
        );
    }
    let enabled = portable(&program)
        .requirements()
        .enable(spirv_lens::requirements::ApiVersion::V1_3)
        .unwrap();
    assert!(
        enabled.extensions().any(|it| it == "VK_EXT_descriptor_heap")
            && enabled.extensions().count() == 2
    );
}

#[test]
fn a_shader_indexes_a_heap_with_the_devices_sizes() {
    let heaps = portable(&linked("heap-direct-beside-bindings.comp"));
    assert_eq!((heaps.mappings().len(), tables(&heaps)), (1, vec![(0, Resource, 128, Some(0))]));
    assert!(heaps.must_bind(Resource) && heaps.must_bind(Sampler));
    assert!(needs(&heaps).contains(&"shaderUntypedPointers".to_owned()));
    let types = [Type::Sampler, Type::SampledImage, Type::StorageBuffer];
    assert_eq!(types.map(|ty| heaps.direct_stride(ty, small(256)).unwrap()), [32, 64, 16]);
    assert_error(
        heaps.direct_stride(Type::StorageBuffer, PORTABLE),
        ErrorKind::Indeterminate,
        &["PORTABLE"],
    );
    assert_error(
        heaps.direct_stride(Type::UniformBuffer, small(256)),
        ErrorKind::NotFound,
        &["UNIFORM_BUFFER"],
    );

    let heaps = portable(&linked("heap-one-stride.slang"));
    let large = Sizes([(32, 32), (64, 64), (128, 128), (8, 8)]).properties(256);
    assert_eq!(types.map(|ty| heaps.direct_stride(ty, small(256)).unwrap()), [96, 64, 64]);
    assert_eq!(types.map(|ty| heaps.direct_stride(ty, large).unwrap()), [96, 128, 128]);
    assert_eq!(heaps.direct_stride(Type::Sampler, PORTABLE), Ok(96));

    let only_resources =
        portable(&linked_with("compiler-habits/heap-acceleration-structure.rgen", |it| it));
    assert!(only_resources.must_bind(Resource) && !only_resources.must_bind(Sampler));
}

#[cfg(feature = "serde")]
#[test]
fn a_stored_program_will_do() {
    for name in [
        "heap-table-samplers.comp",
        "heap-table-mixed-sizes.comp",
        "heap-direct-beside-bindings.comp",
    ] {
        let program = linked(name);
        let loaded: Program =
            postcard::from_bytes(&postcard::to_allocvec(&program).unwrap()).unwrap();
        let [before, after] = [&program, &loaded].map(portable);
        assert_eq!(
            (before.mappings(), before.tables(), before.requirements()),
            (after.mappings(), after.tables(), after.requirements())
        );
        assert_eq!(before.must_bind(Sampler), after.must_bind(Sampler));
        let stride =
            |layout: &HeapLayout| layout.direct_stride(Type::SampledImage, small(256)).ok();
        assert_eq!(stride(&before), stride(&after));
    }
}

#[test]
fn the_indices_follow_the_push_constants() {
    let program = linked("heap-push-data-full.comp");
    let error = assert_error(
        HeapLayout::builder(&program, PORTABLE).build(),
        ErrorKind::Unsupported,
        &["maxPushDataSize is 256", "260 bytes"],
    );
    assert!(
        matches!(error.detail(), Some(Detail::UnmetNeed { names, .. }) if names == &["maxPushDataSize"])
    );
    let roomy = HeapLayout::builder(&program, small(512)).build().unwrap();
    assert_eq!((roomy.tables()[0].push_offset(), roomy.push_size()), (Some(256), 260));
    let fixed =
        HeapLayout::builder(&program, PORTABLE).fixed_table(0, Resource, 0).build().unwrap();
    assert_eq!((fixed.tables()[0].push_offset(), fixed.push_size()), (None, 256));
}

#[test]
fn a_table_is_aligned_and_ends_within_32_bits() {
    let program = linked("heap-table-mixed-sizes.comp");
    let heaps = portable(&program);
    let table = heaps.table(0, Resource).unwrap();
    let mut push = [0; 32];
    assert_error(
        table.write_index(&mut push, 64),
        ErrorKind::InvalidArgument,
        &["set 0", "aligned to 128"],
    );
    assert_error(table.write_index(&mut push, (1 << 32) - 512), ErrorKind::Overflow, &["32 bits"]);
    assert_error(table.write_index(&mut push, u64::MAX - 127), ErrorKind::Overflow, &["32 bits"]);
    assert_error(
        table.write_index(&mut push[..27], 128),
        ErrorKind::InvalidArgument,
        &["byte 28", "27 bytes"],
    );
    assert_eq!(push, [0; 32]);
    table.write_index(&mut push, (1 << 32) - 640).unwrap();
    assert_eq!(push[24..], [0x80, 0xfd, 0xff, 0xff, 0, 0, 0, 0]);

    let fixed_at =
        |offset| HeapLayout::builder(&program, PORTABLE).fixed_table(0, Resource, offset).build();
    assert_error(fixed_at(64), ErrorKind::InvalidArgument, &["aligned to 128"]);
    assert_error(fixed_at(1 << 32), ErrorKind::Overflow, &["32 bits"]);
    assert_error(
        fixed_at(128).unwrap().tables()[0].write_index(&mut push, 256),
        ErrorKind::InvalidArgument,
        &["fixed at 128"],
    );

    let huge = linked_with("heaps/heap-mutable-runtime-array.comp", |it| {
        it.runtime_array_count(1 << 25).mutable_descriptors()
    });
    assert_error(
        HeapLayout::builder(&huge, PORTABLE).build(),
        ErrorKind::Overflow,
        &["binding 1", "32 bits"],
    );
}

#[test]
fn sizes_that_no_device_has_are_refused() {
    let good = DescriptorSize::new(16, 16);
    for (sizes, max_push, property) in [
        ([DescriptorSize::new(64, 4), good, good], 256, "samplerDescriptorSize of 64"),
        ([good, DescriptorSize::new(48, 16), good], 256, "imageDescriptorSize of 48"),
        ([good, good, DescriptorSize::new(0, 0)], 256, "bufferDescriptorSize of 0"),
        ([good, good, DescriptorSize::new(16, 32)], 256, "bufferDescriptorAlignment of 32"),
        ([good, DescriptorSize::new(16, 0), good], 256, "imageDescriptorAlignment of 0"),
        ([good; 3], 128, "maxPushDataSize of 128"),
    ] {
        assert_error(
            HeapProperties::new(sizes[0], sizes[1], sizes[2], max_push),
            ErrorKind::InvalidArgument,
            &[property],
        );
    }
    assert_error(
        PORTABLE.with_tensor(DescriptorSize::new(24, 8)),
        ErrorKind::InvalidArgument,
        &["tensorDescriptorSize"],
    );
}

#[test]
fn slots_that_no_heap_has_are_refused() {
    for (changes, reason) in
        [(Override::new().dynamic(), "dynamic"), (Override::new().inline_uniform_block(), "inline")]
    {
        let program =
            linked_with("heaps/heap-table-mixed-sizes.comp", |it| it.binding("tuning", changes));
        let error = assert_error(
            HeapLayout::builder(&program, PORTABLE).build(),
            ErrorKind::InvalidLayout,
            &[reason],
        );
        assert!(matches!(
            error.detail(),
            Some(Detail::InvalidTable { set: 0, binding: Some(1), .. })
        ));
    }
    let tensors = linked_with("entry-points/tensor.comp", |it| it);
    assert_error(
        HeapLayout::builder(&tensors, PORTABLE).build(),
        ErrorKind::InvalidLayout,
        &["with_tensor"],
    );
}

fn random_slot(random: &mut fastrand::Rng, binding: u32) -> Slot {
    const TYPES: [Type; 11] = [
        Type::Sampler,
        Type::CombinedImageSampler,
        Type::SampledImage,
        Type::StorageImage,
        Type::UniformTexelBuffer,
        Type::StorageTexelBuffer,
        Type::UniformBuffer,
        Type::StorageBuffer,
        Type::InputAttachment,
        Type::AccelerationStructure,
        Type::Tensor,
    ];
    let count = pick(random, &[1, 1, 2, 3, 7, 1000]);
    let slot = |ty, count| Slot::new(binding, ty, count, Stages::FRAGMENT);
    match random.u32(..8) {
        0 => slot(Type::Mutable, count)
            .with_mutable_types(&[(); 3].map(|()| pick(random, &TYPES[..TYPES.len() - 1]))),
        1 => slot(pick(random, &TYPES[..2]), 1).with_immutable_samplers(binding.into()),
        _ => slot(pick(random, &TYPES), count),
    }
}

#[test]
fn every_descriptor_is_aligned_in_its_table_and_clear_of_the_others() {
    let mut random = fastrand::Rng::with_seed(28);
    let empty = Module::from_vec(Assembler::new().compute(|_| ())).unwrap();
    let mut mappings = 0;
    for _ in 0..1000 {
        let mut layout = PipelineLayout::builder(empty.entry_points());
        for set in 0..4 {
            let bindings = Vec::from_iter((0..12).filter(|_| random.u32(..3) == 0));
            let slots = bindings.iter().map(|&binding| random_slot(&mut random, binding));
            layout = layout.fixed_set(set, SetLayout::new(slots).unwrap());
        }
        let push = PushRange::new(Stages::COMPUTE, 4 * random.u32(..8), 4 * random.u32(1..32));
        let program = layout.fixed_push_range(push).link().unwrap();

        let sizes = Sizes::chosen(|bound| random.u32(..bound));
        let mut builder = HeapLayout::builder(&program, sizes.properties(256));
        for table in builder.build().unwrap().tables() {
            if random.bool() {
                builder = builder.fixed_table(
                    table.set(),
                    table.heap(),
                    table.alignment() * random.u64(..1000),
                );
            }
        }
        let heaps = builder.build().unwrap();
        properties::check(&program, &heaps, sizes);
        mappings += heaps.mappings().len();
    }
    assert!(mappings > 15_000, "{mappings}");
}

#[test]
fn the_same_holds_for_every_fixture() {
    let mut count = 0;
    for (_, words) in small_fixtures() {
        let module = Module::from_vec(words).unwrap();
        properties::exercise_sdl(&module);
        let builder = PipelineLayout::builder(module.entry_points())
            .runtime_array_count(5)
            .mutable_descriptors();
        if let Ok(program) = builder.link() {
            properties::exercise(&program, &[5, 2, 6, 6, 4, 3, 9, 1]);
            count += 1;
        }
    }
    assert!(count > 150, "{count}");
}

#[test]
fn the_same_holds_for_damaged_modules() {
    let mut random = fastrand::Rng::with_seed(28);
    let mut count = 0;
    for path in binaries_in(&fixture_path("heaps")) {
        let original = read_words(&path);
        for _ in 0..200 {
            let mut words = original.clone();
            let at = random.usize(5..words.len());
            let near = words[at].wrapping_add(random.u32(..9)).wrapping_sub(4);
            words[at] = pick(&mut random, &[0, 1, near, near, u32::MAX]);
            let Ok(module) = Module::from_vec(words) else { continue };
            properties::exercise_sdl(&module);
            let choices = [(); 12].map(|()| random.u32(..));
            if let Some(program) = walk_program::link(&[&module], &choices) {
                properties::exercise(&program, &choices);
                count += 1;
            }
        }
    }
    assert!(count > 300, "{count}");
}

#[test]
fn a_shared_set_has_the_tables_of_its_programs() {
    let program = linked("heap-table-samplers.comp");
    let shared = spirv_lens::program::SharedSet::new(0, [&program]).unwrap();
    let heaps = HeapLayout::builder(&shared, PORTABLE).build().unwrap();
    assert_eq!(tables(&heaps), [(0, Resource, 192, Some(0)), (0, Sampler, 96, Some(4))]);
    assert_eq!(heaps.mappings(), &portable(&program).mappings()[..4]);
    let second = shared.resource("joined[1]").unwrap();
    assert_eq!(heaps.place(&second, Sampler).unwrap().bytes(), 32..64);
    assert!(needs(&heaps).contains(&"descriptorHeap".to_owned()));
}
