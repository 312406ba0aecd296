//! [`Mapping`]: where a stage finds a binding's descriptors in the heaps.

use super::properties::{ResourceMask, types_of};
use super::table::{Base, Table};
use crate::pipeline::Slot;

/// A [`VkDescriptorMappingSourceEXT`](https://docs.vulkan.org/refpages/latest/refpages/source/VkDescriptorMappingSourceEXT.html):
/// which member of the union `sourceData` a [`Mapping`] fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "VkDescriptorMappingSourceEXT")]
pub enum MappingSource {
    /// `VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT`, with the member `constantOffset`.
    ConstantOffset = 0,
    /// `VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT`, with the member `pushIndex`.
    PushIndex = 1,
}

impl MappingSource {
    /// Vulkan's number for it.
    pub const fn as_raw(self) -> i32 {
        self as i32
    }
}

/// One [`VkDescriptorSetAndBindingMappingEXT`](https://docs.vulkan.org/refpages/latest/refpages/source/VkDescriptorSetAndBindingMappingEXT.html).
///
/// Each method gives the field of its name, there or in the struct for its [source](Self::source).
/// `useCombinedImageSamplerIndex` is always false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkDescriptorSetAndBindingMappingEXT")]
pub struct Mapping {
    set: u32,
    binding: u32,
    mask: ResourceMask,
    /// Finds the descriptor of the variable itself, also if that is a sampler.
    main: Route,
    /// Finds the sampler of an `OpTypeSampledImage`.
    sampler: Route,
    embedded_sampler: Option<u64>,
}

/// How a shader finds element `i` of a binding in a heap: at `offset + i * array_stride`, plus the
/// index in the push data if there is one. The default leads nowhere, for fields that are not read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Route {
    offset: u32,
    array_stride: u32,
    push_offset: Option<u32>,
}

impl Mapping {
    /// The number of the set.
    #[doc(alias = "descriptorSet")]
    pub fn set(self) -> u32 {
        self.set
    }

    /// The number of the binding.
    pub fn first_binding(self) -> u32 {
        self.binding
    }

    /// Always 1. It is not an array's length: in a range of bindings, an array would run into the next.
    pub fn binding_count(self) -> u32 {
        1
    }

    /// The variables of the binding that it serves.
    pub fn resource_mask(self) -> ResourceMask {
        self.mask
    }

    /// Whether it takes an index from the push data.
    pub fn source(self) -> MappingSource {
        if self.main.push_offset.is_some() || self.sampler.push_offset.is_some() {
            MappingSource::PushIndex
        } else {
            MappingSource::ConstantOffset
        }
    }

    /// The offset of the first element: in the table, or for a fixed table in the heap.
    pub fn heap_offset(self) -> u32 {
        self.main.offset
    }

    /// The bytes from one element to the next.
    pub fn heap_array_stride(self) -> u32 {
        self.main.array_stride
    }

    /// Where the table's index is in the push data. Only [`MappingSource::PushIndex`] has this field.
    pub fn push_offset(self) -> u32 {
        self.main.push_offset_beside(self.sampler)
    }

    /// 1, or 0 for a fixed table. Only [`MappingSource::PushIndex`] has this field.
    pub fn heap_index_stride(self) -> u32 {
        self.main.index_stride()
    }

    /// As [`heap_offset`](Self::heap_offset), for the sampler of a combined image sampler.
    pub fn sampler_heap_offset(self) -> u32 {
        self.sampler.offset
    }

    /// As [`heap_array_stride`](Self::heap_array_stride), for the sampler of a combined image sampler.
    pub fn sampler_heap_array_stride(self) -> u32 {
        self.sampler.array_stride
    }

    /// As [`push_offset`](Self::push_offset), for the sampler of a combined image sampler.
    pub fn sampler_push_offset(self) -> u32 {
        self.sampler.push_offset_beside(self.main)
    }

    /// As [`heap_index_stride`](Self::heap_index_stride), for the sampler of a combined image sampler.
    pub fn sampler_heap_index_stride(self) -> u32 {
        self.sampler.index_stride()
    }

    /// The [key](Slot::with_immutable_samplers) of the slot's immutable sampler, if it has one. Put
    /// the `VkSamplerCreateInfo` that it stands for in `pEmbeddedSampler`.
    #[doc(alias = "pEmbeddedSampler")]
    pub fn embedded_sampler(self) -> Option<u64> {
        self.embedded_sampler
    }
}

impl Route {
    /// The way to a slot's descriptors in a table, if there is a table and it has any.
    fn to(slot: Slot, table: Option<&Table>) -> Option<Self> {
        let table = table?;
        let run = table.packed.run_of(slot.binding())?;
        let (start, push_offset) = match table.base {
            Base::Fixed(offset) => (offset, None),
            Base::Pushed(push_offset) => (0, Some(push_offset)),
        };
        // The builder has checked that each table ends within 32 bits.
        let offset = start + run.offset;
        debug_assert!(u32::try_from(offset).is_ok() && u32::try_from(run.stride).is_ok());
        Some(Self { offset: offset as u32, array_stride: run.stride as u32, push_offset })
    }

    /// An index counts bytes. The stride 0 cancels the index of a route that has none of its own.
    fn index_stride(self) -> u32 {
        u32::from(self.push_offset.is_some())
    }

    /// A mapping has one source for both its routes, so if one reads an index, both do. The one
    /// without an index then reads the other's, which is a word that is sure to have been pushed.
    fn push_offset_beside(self, other: Self) -> u32 {
        self.push_offset.or(other.push_offset).unwrap_or(0)
    }
}

/// Adds the mappings of a slot, given the tables of its set.
///
/// A sampler variable reads the main fields of its mapping, and so does an image. A binding that may
/// have both therefore takes two mappings, whose masks do not overlap (11244).
pub(super) fn add_for_slot(
    mappings: &mut Vec<Mapping>,
    set: u32,
    slot: Slot,
    resources: Option<&Table>,
    samplers: Option<&Table>,
) {
    let served: ResourceMask = types_of(slot).into_iter().map(ResourceMask::served_by).collect();
    let to_sampler = Route::to(slot, samplers).unwrap_or_default();
    let for_samplers = Mapping {
        set,
        binding: slot.binding(),
        mask: ResourceMask::SAMPLER,
        main: to_sampler,
        sampler: Route::default(),
        embedded_sampler: slot.immutable_samplers(),
    };
    if let Some(to_resource) = Route::to(slot, resources) {
        let mask = served - ResourceMask::SAMPLER;
        let mut for_resources = Mapping { mask, main: to_resource, ..for_samplers };
        if mask.contains(ResourceMask::COMBINED_SAMPLED_IMAGE) {
            for_resources.sampler = to_sampler;
        }
        mappings.push(for_resources);
    }
    if served.contains(ResourceMask::SAMPLER) {
        mappings.push(for_samplers);
    }
}
