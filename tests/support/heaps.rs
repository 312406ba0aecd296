//! What must hold of the heap layout of any program. The fuzzer runs this too.
//!
//! It finds each descriptor as a shader would, by the formulas of the specification, from the
//! mappings and the push data alone.

use std::collections::BTreeMap;
use std::ops::Range;

use spirv_lens::heap::{
    DescriptorSize, Heap, HeapLayout, HeapProperties, Mapping, MappingSource, ResourceMask, Table,
};
use spirv_lens::pipeline::Slot;
use spirv_lens::sdl::SdlShader;
use spirv_lens::{DescriptorType, Module, Program};

/// The size and alignment of a sampler, an image, a buffer and a tensor.
#[derive(Clone, Copy, Debug)]
pub struct Sizes(pub [(u64, u64); 4]);

impl Sizes {
    /// Any that a device may have. `below` gives a number below its argument.
    pub fn chosen(mut below: impl FnMut(u32) -> u32) -> Self {
        Self([5, 6, 7, 9].map(|largest| {
            let size = below(largest + 1);
            (1 << size, 1 << below(size + 1))
        }))
    }

    pub fn properties(self, max_push_data_size: u64) -> HeapProperties {
        let [sampler, image, buffer, tensor] =
            self.0.map(|(size, alignment)| DescriptorSize::new(size, alignment));
        HeapProperties::new(sampler, image, buffer, max_push_data_size)
            .unwrap()
            .with_tensor(tensor)
            .unwrap()
    }
}

/// The mask bit of each variable that a descriptor of a set can back, with its position in [`Sizes`].
fn variables_of(ty: DescriptorType) -> Vec<(ResourceMask, usize)> {
    use DescriptorType as Type;
    use ResourceMask as Mask;
    match ty {
        Type::Sampler => vec![(Mask::SAMPLER, 0)],
        Type::CombinedImageSampler => {
            vec![(Mask::SAMPLER, 0), (Mask::SAMPLED_IMAGE, 1), (Mask::COMBINED_SAMPLED_IMAGE, 1)]
        }
        Type::UniformTexelBuffer => {
            vec![(Mask::SAMPLED_IMAGE, 1), (Mask::COMBINED_SAMPLED_IMAGE, 1)]
        }
        Type::SampledImage | Type::SampleWeightImage | Type::BlockMatchImage => {
            vec![(Mask::SAMPLED_IMAGE, 1)]
        }
        Type::StorageImage | Type::StorageTexelBuffer | Type::InputAttachment => {
            vec![(Mask::READ_ONLY_IMAGE, 1), (Mask::READ_WRITE_IMAGE, 1)]
        }
        Type::UniformBuffer => vec![(Mask::UNIFORM_BUFFER, 2)],
        Type::StorageBuffer => {
            vec![(Mask::READ_ONLY_STORAGE_BUFFER, 2), (Mask::READ_WRITE_STORAGE_BUFFER, 2)]
        }
        Type::AccelerationStructure | Type::AccelerationStructureNv => {
            vec![(Mask::ACCELERATION_STRUCTURE, 2)]
        }
        Type::Tensor => vec![(Mask::TENSOR, 3)],
        Type::Mutable => vec![],
        other => panic!("a heap has no {other}"),
    }
}

/// The heap offset, push offset, index stride and array stride.
type Fields = [u32; 4];

fn main_fields(it: Mapping) -> Fields {
    [it.heap_offset(), it.push_offset(), it.heap_index_stride(), it.heap_array_stride()]
}

fn sampler_fields(it: Mapping) -> Fields {
    [
        it.sampler_heap_offset(),
        it.sampler_push_offset(),
        it.sampler_heap_index_stride(),
        it.sampler_heap_array_stride(),
    ]
}

/// A layout whose tables are placed.
struct Placed<'a> {
    heaps: &'a HeapLayout,
    sizes: Sizes,
    push: Vec<u8>,
    /// The bytes that each binding takes in the table of a set and a heap.
    taken: BTreeMap<(u32, Heap), BTreeMap<u32, Range<u64>>>,
}

/// Only as aligned as the table asks, where it has room for that.
fn start_of(table: &Table) -> u64 {
    let has_room = table.size() + table.alignment() <= 1 << 32;
    table.fixed_offset().unwrap_or(if has_room { table.alignment() } else { 0 })
}

impl Placed<'_> {
    fn address(&self, source: MappingSource, fields: Fields, element: u32) -> u64 {
        let [offset, push_offset, index_stride, array_stride] = fields.map(u64::from);
        let mut index = 0;
        if source == MappingSource::PushIndex {
            assert_eq!(push_offset % 4, 0);
            index = u32::from_le_bytes(self.push[push_offset as usize..][..4].try_into().unwrap());
        }
        offset + u64::from(index) * index_stride + u64::from(element) * array_stride
    }

    /// The descriptors of a slot that these fields lead to are aligned, apart, and within their table.
    fn check(&mut self, slot: Slot, mapping: Mapping, fields: Fields, kind: usize) {
        let (size, alignment) = self.sizes.0[kind];
        let heap = if kind == 0 { Heap::Sampler } else { Heap::Resource };
        let table = self.heaps.table(mapping.set(), heap).unwrap();
        let first = self.address(mapping.source(), fields, 0);
        let last = self.address(mapping.source(), fields, slot.count() - 1);
        let [offset, _, _, stride] = fields.map(u64::from);
        assert!(
            [offset, stride, first].iter().all(|it| it % alignment == 0) && stride >= size,
            "{mapping:?}"
        );
        assert!(
            first >= start_of(table) && last + size <= start_of(table) + table.size(),
            "{mapping:?}"
        );
        assert!(last + size <= 1 << 32);

        let taken = self.taken.entry((mapping.set(), heap)).or_default();
        let bytes = taken.entry(slot.binding()).or_insert(first..last + size);
        assert_eq!(bytes.start, first, "the variables of a binding share its descriptors");
        bytes.end = bytes.end.max(last + size);
    }

    fn check_slot(&mut self, set: u32, slot: Slot) {
        let all = self.heaps.mappings();
        let start =
            all.partition_point(|it| (it.set(), it.first_binding()) < (set, slot.binding()));
        let own = all[start..]
            .iter()
            .take_while(|it| (it.set(), it.first_binding()) == (set, slot.binding()));
        let is_embedded = slot.immutable_samplers().is_some();
        for ty in slot.mutable_types().chain([slot.descriptor_type()]) {
            for (bit, kind) in variables_of(ty) {
                let serving =
                    Vec::from_iter(own.clone().filter(|it| it.resource_mask().contains(bit)));
                let [&mapping] = serving[..] else { panic!("{bit:?} of {slot:?} has {serving:?}") };
                assert_eq!(
                    (mapping.binding_count(), mapping.embedded_sampler()),
                    (1, slot.immutable_samplers())
                );
                if !(is_embedded && kind == 0) {
                    self.check(slot, mapping, main_fields(mapping), kind);
                }
                if ty == DescriptorType::CombinedImageSampler
                    && bit == ResourceMask::COMBINED_SAMPLED_IMAGE
                    && !is_embedded
                {
                    self.check(slot, mapping, sampler_fields(mapping), 0);
                }
            }
        }
    }
}

pub fn check(program: &Program, heaps: &HeapLayout, sizes: Sizes) {
    let constants_end =
        program.layout().push_ranges().iter().map(|it| it.bytes().end).max().unwrap_or(0);
    let mut push = vec![0xff; heaps.push_size() as usize];
    for table in heaps.tables() {
        table.write_index(&mut push, start_of(table)).unwrap();
    }
    assert!(
        push[..constants_end].iter().all(|&byte| byte == 0xff),
        "an index lies in the push constants"
    );

    let mut placed = Placed { heaps, sizes, push, taken: BTreeMap::new() };
    for (set, layout) in (0..).zip(program.layout().sets()) {
        layout.bindings().iter().for_each(|&slot| placed.check_slot(set, slot));
    }
    for bindings in placed.taken.values() {
        let runs = Vec::from_iter(bindings.values());
        assert!(runs.windows(2).all(|pair| pair[0].end <= pair[1].start), "{bindings:?}");
    }
    for resource in program.resources().take(64) {
        for heap in [Heap::Resource, Heap::Sampler] {
            let Ok(place) = heaps.place(&resource, heap) else { continue };
            let Some(run) = placed
                .taken
                .get(&(resource.set(), heap))
                .and_then(|it| it.get(&resource.binding()))
            else {
                continue;
            };
            let start = start_of(heaps.table(resource.set(), heap).unwrap());
            assert_eq!(
                start + place.offset(),
                run.start + u64::from(resource.element()) * place.stride()
            );
        }
    }
}

/// Lays out a program with sizes and fixed tables that follow from the choices.
pub fn exercise(program: &Program, choices: &[u32]) {
    let mut choices = choices.iter().copied().cycle();
    let sizes = Sizes::chosen(|bound| choices.next().unwrap_or(0) % bound);
    let device = sizes.properties(4096);
    let mut builder = HeapLayout::builder(program, device);
    for (choice, heap) in choices.zip([Heap::Resource, Heap::Sampler]) {
        builder = builder.fixed_table(choice % 4, heap, u64::from(choice) << 9);
    }
    let Ok(heaps) = builder.build().map_err(|error| error.to_string()) else { return };
    check(program, &heaps, sizes);
    assert!(heaps.tables().iter().all(|table| heaps.must_bind(table.heap())));
    assert!(
        heaps.requirements().needs().any(|need| need.to_string().starts_with("descriptorHeap"))
    );
    for ty in [DescriptorType::Sampler, DescriptorType::SampledImage, DescriptorType::StorageBuffer]
    {
        let _ = heaps.direct_stride(ty, device).map_err(|error| error.to_string());
    }
}

/// Each slot of a shader that SDL takes is within its count.
pub fn exercise_sdl(module: &Module<'_>) {
    for entry in module.entry_points().take(8) {
        match SdlShader::new(entry) {
            Ok(shader) => {
                assert!(
                    shader
                        .slots()
                        .iter()
                        .all(|slot| slot.index() < shader.count(slot.kind()).min(16))
                );
                let _ = (
                    shader.slot("main").map_err(|error| error.to_string()),
                    shader.extra_requirements(),
                );
            }
            Err(error) => assert!(!error.details().is_empty(), "{error}"),
        }
    }
}
