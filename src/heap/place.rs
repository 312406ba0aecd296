//! [`Place`], all its public methods, and how a resource's is found.

use std::ops::Range;

use super::kind::Heap;
use super::table::Table;
use crate::error::{Detail, Error, ErrorKind, Result};
use crate::program::Resource;
use crate::vulkan::DescriptorType;

/// Where the descriptors of a [`Resource`] go in a [`Table`], and what to write them as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    offset: u64,
    stride: u64,
    count: u32,
    descriptor_type: DescriptorType,
}

impl Place {
    /// The bytes from the start of the table to the first descriptor.
    pub fn offset(self) -> u64 {
        self.offset
    }

    /// The bytes from one descriptor to the next, all of which are the descriptor's own.
    pub fn stride(self) -> u64 {
        self.stride
    }

    /// The number of descriptors: 1, unless the resource's path leaves out an index.
    pub fn count(self) -> u32 {
        self.count
    }

    /// The bytes of all the descriptors in the table.
    pub fn bytes(self) -> Range<u64> {
        self.offset..self.offset + self.stride * u64::from(self.count)
    }

    /// The type for `VkResourceDescriptorInfoEXT`, or `Sampler` in the sampler heap. It is never
    /// combined or mutable.
    pub fn descriptor_type(self) -> DescriptorType {
        self.descriptor_type
    }
}

/// `table` is what the resource's set has in this heap.
pub(super) fn of_resource(resource: &Resource, heap: Heap, table: Option<&Table>) -> Result<Place> {
    let ty = resource.descriptor_type();
    if ty == DescriptorType::Mutable {
        return Err(refuse(
            resource,
            "has a type that no descriptor of its mutable binding serves",
        ));
    }
    let Some(descriptor_type) = heap.part_of(ty) else {
        return Err(refuse(resource, &format!("is a {ty}, which has nothing in the {heap} heap")));
    };
    let Some(run) = table.and_then(|table| table.packed.run_of(resource.binding())) else {
        debug_assert!(resource.slot().immutable_samplers().is_some());
        return Err(refuse(resource, "has an embedded sampler, which lies in no table"));
    };
    let offset = run.offset + run.stride * u64::from(resource.element());
    Ok(Place { offset, stride: run.stride, count: resource.count(), descriptor_type })
}

/// The error for a resource without a place. `predicate` follows its path in the text.
pub(super) fn refuse(resource: &Resource, predicate: &str) -> Error {
    let detail = Detail::InvalidDescriptor {
        path: resource.path().to_owned(),
        set: resource.set(),
        binding: resource.binding(),
        reason: predicate.to_owned(),
    };
    Error::detailed(ErrorKind::InvalidArgument, detail)
}
