//! [`HeapLayoutBuilder`], and all its public methods.

use std::collections::BTreeMap;

use super::kind::Heap;
use super::layout::HeapLayout;
use super::mapping::{self, Mapping};
use super::pack::{self, Packed};
use super::properties::HeapProperties;
use super::source::HeapSource;
use super::table::{Base, INDEX_BYTES, Table};
use crate::error::{Detail, Error, ErrorKind, Result};

/// Chooses where the tables of a [`HeapLayout`] are. [`HeapLayout::builder`] makes one.
#[derive(Clone, Debug)]
#[must_use]
pub struct HeapLayoutBuilder {
    source: HeapSource,
    properties: HeapProperties,
    /// By set and heap.
    fixed_offsets: BTreeMap<(u32, Heap), u64>,
}

impl HeapLayoutBuilder {
    pub(super) fn new(source: HeapSource, properties: HeapProperties) -> Self {
        Self { source, properties, fixed_offsets: BTreeMap::new() }
    }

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
        let mut push_size = self.source.push_constants_end();
        for (set, layout) in self.source.sets() {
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
        }
        let push_size = self.checked_push_size(push_size)?;
        let mappings = self.mappings(&tables);
        Ok(HeapLayout { source: self.source.clone(), tables, mappings, push_size })
    }

    fn check_embedded_samplers(&self) -> Result<()> {
        let declared_arrays = self.source.arrays();
        for (set, layout) in self.source.sets() {
            for &slot in layout.bindings() {
                let is_array = slot.count() > 1 || declared_arrays.contains(&(set, slot.binding()));
                if is_array && slot.immutable_samplers().is_some() {
                    let reason = "an array cannot have an embedded sampler (11399): drop its immutable samplers, and write them to the sampler heap";
                    return Err(pack::refuse(ErrorKind::InvalidLayout, set, slot, reason));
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
        let constants_end = self.source.push_constants_end();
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

    fn mappings(&self, tables: &[Table]) -> Vec<Mapping> {
        let mut mappings = Vec::new();
        for (set, layout) in self.source.sets() {
            let resources = Table::find(tables, set, Heap::Resource);
            let samplers = Table::find(tables, set, Heap::Sampler);
            for &slot in layout.bindings() {
                mapping::add_for_slot(&mut mappings, set, slot, resources, samplers);
            }
        }
        mappings
    }
}
