//! [`HeapLayout`], and all its public methods.

use std::fmt;

use super::builder::HeapLayoutBuilder;
use super::direct;
use super::kind::Heap;
use super::mapping::Mapping;
use super::place::{self, Place};
use super::properties::HeapProperties;
use super::source::HeapSource;
use super::table::Table;
use crate::error::Result;
use crate::program::Resource;
use crate::requirements::Requirements;
use crate::vulkan::DescriptorType;

/// What stands for a pipeline layout where descriptors are in heaps: tables, mappings and push data.
///
/// It borrows nothing. The [module's page](super) has an example.
#[derive(Clone)]
#[doc(alias = "VkShaderDescriptorSetAndBindingMappingInfoEXT")]
pub struct HeapLayout {
    pub(super) source: HeapSource,
    /// Sorted by set and heap.
    pub(super) tables: Vec<Table>,
    pub(super) mappings: Vec<Mapping>,
    pub(super) push_size: u32,
}

impl HeapLayout {
    /// Starts the layout of a program, for descriptors of these sizes.
    pub fn builder(source: impl Into<HeapSource>, properties: HeapProperties) -> HeapLayoutBuilder {
        HeapLayoutBuilder::new(source.into(), properties)
    }

    /// The mappings by set and binding. Chain them all to every stage.
    pub fn mappings(&self) -> &[Mapping] {
        &self.mappings
    }

    /// The tables by set, with a set's resources before its samplers. Their indices are in the push
    /// data in this order.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// The table of a set in a heap, if the set has descriptors there.
    pub fn table(&self, set: u32, heap: Heap) -> Option<&Table> {
        Table::find(&self.tables, set, heap)
    }

    /// Where a resource's descriptors go in its set's [table](Self::table) of a heap. A combined
    /// image sampler has a place in each heap.
    ///
    /// # Errors
    ///
    /// If it has nothing in that heap, its sampler is embedded, or its slot is not in this layout.
    #[doc(alias("vkWriteResourceDescriptorsEXT", "vkWriteSamplerDescriptorsEXT"))]
    pub fn place(&self, resource: &Resource, heap: Heap) -> Result<Place> {
        let own_slot =
            self.source.set(resource.set()).and_then(|it| it.binding(resource.binding()));
        if own_slot != Some(resource.slot()) {
            return Err(place::refuse(resource, "is from a program with another layout"));
        }
        place::of_resource(resource, heap, self.table(resource.set(), heap))
    }

    /// The bytes of push data: the push constants at their own offsets, and then the tables' indices.
    pub fn push_size(&self) -> u32 {
        self.push_size
    }

    /// Whether a heap must be bound (11308): for a table, for an embedded sampler, or because a shader
    /// indexes it itself. It is also true where a program without code cannot rule that out.
    pub fn must_bind(&self, heap: Heap) -> bool {
        let has_table = self.tables.iter().any(|table| table.heap == heap);
        let holds_embedded = heap == Heap::Sampler && self.has_embedded_samplers();
        has_table || holds_embedded || self.source.may_index(heap)
    }

    /// Whether the sampler heap must be bound with the larger reserved range (11375).
    #[doc(alias = "minSamplerHeapReservedRangeWithEmbedded")]
    pub fn has_embedded_samplers(&self) -> bool {
        self.mappings.iter().any(|mapping| mapping.embedded_sampler().is_some())
    }

    /// For shaders that index a heap themselves, the bytes from one descriptor of a type to the next:
    /// they find element `i` at `i * stride`.
    ///
    /// The stride is the shader's, and usually follows from the device's sizes. So this takes the
    /// device's own properties, whatever sizes the tables were laid out with.
    ///
    /// # Errors
    ///
    /// - If no shader has such an array, or they have several strides.
    /// - If the stride depends on the device, and `device` is [`PORTABLE`](HeapProperties::PORTABLE).
    /// - For a program that was stored in format 1 or 2, since it has no code.
    #[doc(alias("ResourceHeapEXT", "SamplerHeapEXT", "OpConstantSizeOfEXT"))]
    pub fn direct_stride(&self, ty: DescriptorType, device: HeapProperties) -> Result<u64> {
        direct::stride(&self.source.modules_with_code()?, ty, device)
    }

    /// What a device must have for the shaders and for heaps. What only set layouts need is left
    /// out, such as `mutableDescriptorType` and the features for binding flags.
    pub fn requirements(&self) -> Requirements {
        self.source.requirements_on_heaps(self.push_size)
    }
}

impl fmt::Debug for HeapLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HeapLayout")
            .field("tables", &self.tables)
            .field("mappings", &self.mappings)
            .field("push_size", &self.push_size)
            .finish_non_exhaustive()
    }
}
