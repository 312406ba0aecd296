//! [`HeapLayout`], and how it is built.

use std::collections::BTreeMap;

use super::mapping::{self, Mapping};
use super::properties::{self, Heap, HeapProperties};
use super::table::{self, Base, INDEX_BYTES, Packed, Table, TableEntry};
use crate::error::{Detail, Error, ErrorKind, Result, bail};
use crate::hash::FastSet;
use crate::module::Module;
use crate::pipeline::SetLayout;
use crate::program::{Heaps, Program, Resource, SharedSet};
use crate::reflect::DescriptorCount;
use crate::requirements::Requirements;
use crate::requirements::rules::heaps;
use crate::vulkan::DescriptorType;

/// What stands for a pipeline layout where descriptors are in heaps: tables, mappings and push data.
///
/// It borrows nothing. The [module's page](super) has an example.
#[derive(Clone)]
#[doc(alias = "VkShaderDescriptorSetAndBindingMappingInfoEXT")]
pub struct HeapLayout {
    program: Program,
    /// Sorted by set and heap.
    tables: Vec<Table>,
    mappings: Vec<Mapping>,
    push_size: u32,
}

impl HeapLayout {
    /// Starts the layout of a program, for descriptors of these sizes.
    pub fn builder(source: impl Into<HeapSource>, properties: HeapProperties) -> HeapLayoutBuilder {
        HeapLayoutBuilder {
            program: source.into().program,
            properties,
            fixed_offsets: BTreeMap::new(),
        }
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
    pub fn place(&self, resource: &Resource, heap: Heap) -> Result<TableEntry> {
        let set = self.program.layout().sets().get(resource.set() as usize);
        if set.and_then(|it| it.binding(resource.binding())) != Some(resource.slot()) {
            return Err(table::refuse_resource(resource, "is from a program with another layout"));
        }
        table::of_resource(resource, heap, self.table(resource.set(), heap))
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
        let flag = if heap == Heap::Sampler { Heaps::SAMPLER } else { Heaps::RESOURCE };
        let may_index = self.program.indexed_heaps().is_none_or(|heaps| heaps.contains(flag));
        has_table || holds_embedded || may_index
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
        if !self.program.has_code() {
            bail!(
                Indeterminate,
                "a program that was stored in format 1 or 2 has no code to take a stride from: link it from its modules"
            );
        }
        properties::stride(self.program.modules(), ty, device)
    }

    /// What a device must have for the shaders and for heaps. What only set layouts need is left
    /// out, such as `mutableDescriptorType` and the features for binding flags.
    pub fn requirements(&self) -> Requirements {
        let layout = self.program.layout();
        let mut requirements = self.program.requirements().clone();
        heaps::remove_layout(&mut requirements, layout);
        requirements.join(&heaps::of_heaps(layout.sets(), self.push_size));
        requirements
    }
}

debug_by_accessors!(HeapLayout: push_size mappings);

/// Chooses where the tables of a [`HeapLayout`] are. [`HeapLayout::builder`] makes one.
#[derive(Clone, Debug)]
#[must_use]
pub struct HeapLayoutBuilder {
    program: Program,
    properties: HeapProperties,
    /// By set and heap.
    fixed_offsets: BTreeMap<(u32, Heap), u64>,
}

impl HeapLayoutBuilder {
    /// Puts a set's table at a constant offset in its heap, so that it takes no push data.
    ///
    /// This does nothing if the set has no descriptors in that heap, so the same calls serve all of
    /// an engine's programs. Tables may overlap, as two bindless arrays over one heap do.
    pub fn fixed_table(mut self, set: u32, heap: Heap, offset: u64) -> Self {
        self.fixed_offsets.insert((set, heap), offset);
        self
    }

    /// Lays out the tables and the push data, and makes the mappings.
    ///
    /// # Errors
    ///
    /// - For a dynamic buffer, an inline uniform block, or an array with immutable samplers.
    /// - If a table ends beyond 32 bits, or a fixed one is not aligned.
    /// - If the push constants and the indices need more than `maxPushDataSize`.
    pub fn build(&self) -> Result<HeapLayout> {
        self.check_embedded_samplers()?;
        let mut tables = Vec::new();
        let mut mappings = Vec::new();
        let mut push_size = self.push_constants_end();
        for (set, layout) in self.sets() {
            for heap in [Heap::Resource, Heap::Sampler] {
                let Some(packed) = Packed::of_set(set, layout, heap, self.properties)? else {
                    continue;
                };
                let base = match self.fixed_offsets.get(&(set, heap)) {
                    Some(&offset) => Base::Fixed(offset),
                    None => {
                        // An offset that does not fit in 32 bits fails the check of the size below.
                        let push_offset = push_size as u32;
                        push_size += INDEX_BYTES;
                        Base::Pushed(push_offset)
                    }
                };
                let table = Table { set, heap, packed, base };
                if let Base::Fixed(offset) = base {
                    table.checked_offset(offset)?;
                }
                tables.push(table);
            }
            let [resources, samplers] =
                [Heap::Resource, Heap::Sampler].map(|heap| Table::find(&tables, set, heap));
            for &slot in layout.bindings() {
                mapping::add_for_slot(&mut mappings, set, slot, resources, samplers);
            }
        }
        let push_size = self.checked_push_size(push_size)?;

        Ok(HeapLayout { program: self.program.clone(), tables, mappings, push_size })
    }

    /// Each set with its number, in order.
    fn sets(&self) -> impl Iterator<Item = (u32, &SetLayout)> {
        (0..).zip(self.program.layout().sets())
    }

    /// Where the last push range ends. Push constants keep their offsets in the push data.
    fn push_constants_end(&self) -> u64 {
        let ranges = self.program.layout().push_ranges().iter();
        ranges.map(|range| u64::from(range.offset()) + u64::from(range.size())).max().unwrap_or(0)
    }

    fn check_embedded_samplers(&self) -> Result<()> {
        // A shader may declare an array of one element.
        let bindings = self.program.modules().iter().flat_map(Module::bindings);
        let arrays = bindings.filter(|binding| binding.count() != DescriptorCount::Single);
        let declared_arrays = FastSet::from_iter(arrays.map(|it| (it.set(), it.binding())));
        for (set, layout) in self.sets() {
            for &slot in layout.bindings() {
                let is_array = slot.count() > 1 || declared_arrays.contains(&(set, slot.binding()));
                if is_array && slot.immutable_samplers().is_some() {
                    let reason = "an array cannot have an embedded sampler (11399): drop its immutable samplers, and write them to the sampler heap";
                    return Err(table::refuse(ErrorKind::InvalidLayout, set, slot, reason));
                }
            }
        }
        Ok(())
    }

    fn checked_push_size(&self, needed: u64) -> Result<u32> {
        let limit = self.properties.max_push_data_size.min(u32::MAX.into());
        if needed <= limit {
            return Ok(needed as u32);
        }
        let constants_end = self.push_constants_end();
        let remedy = if constants_end > limit {
            "push less"
        } else {
            "push less, or give tables constant offsets with `fixed_table`"
        };
        let reason = format!(
            "the push data needs {needed} bytes, but maxPushDataSize is {limit}: the push constants end at {constants_end}, and each table's index takes {INDEX_BYTES} more (11259); {remedy}"
        );
        let detail = Detail::UnmetNeed { names: vec!["maxPushDataSize"], reason };
        Err(Error::detailed(ErrorKind::Unsupported, detail))
    }
}

/// What a [`HeapLayout`](super::HeapLayout) is made from. A `&Program` or a `&SharedSet` converts to it.
#[derive(Clone, Debug)]
pub struct HeapSource {
    program: Program,
}

impl From<&Program> for HeapSource {
    fn from(program: &Program) -> Self {
        Self { program: program.clone() }
    }
}

/// The layout then has the tables of that set alone. They are the same in every program that shares it.
impl From<&SharedSet> for HeapSource {
    fn from(shared: &SharedSet) -> Self {
        shared.as_program().into()
    }
}
