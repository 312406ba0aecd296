//! What a descriptor pool must hold.

use super::SetLayout;
use crate::error::{Error, ErrorKind, Result};
use crate::sort::Sort;
use crate::vulkan::{DescriptorType, TypeList};

/// A [`VkDescriptorPoolSize`](https://docs.vulkan.org/refpages/latest/refpages/source/VkDescriptorPoolSize.html).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkDescriptorPoolSize")]
pub struct PoolSize {
    descriptor_type: DescriptorType,
    count: u32,
    mutable_types: TypeList,
}

impl PoolSize {
    /// The type of descriptor.
    pub const fn descriptor_type(self) -> DescriptorType {
        self.descriptor_type
    }

    /// How many of them; for inline uniform blocks, how many bytes.
    pub const fn count(self) -> u32 {
        self.count
    }

    /// For [mutable](DescriptorType::Mutable) descriptors, every type that one of them may take.
    pub fn mutable_types(self) -> impl Iterator<Item = DescriptorType> + Clone {
        self.mutable_types.iter()
    }
}

/// What `copies` of each of these sets take, sorted by descriptor type.
pub(crate) fn sizes(sets: &[SetLayout], copies: u32) -> Result<Vec<PoolSize>> {
    // Vulkan allows no pool size with a count of 0.
    if copies == 0 {
        return Ok(Vec::new());
    }
    let mut totals: Vec<PoolSize> = Vec::new();
    for slot in sets.iter().filter(|set| !set.is_push()).flat_map(SetLayout::bindings) {
        let descriptor_type = slot.descriptor_type;
        let known = totals.iter().position(|total| total.descriptor_type == descriptor_type);
        let position = known.unwrap_or(totals.len());
        if known.is_none() {
            totals.push(PoolSize { descriptor_type, count: 0, mutable_types: TypeList::EMPTY });
        }
        let total = &mut totals[position];
        // One list for all, because a pool's lists may not overlap in part (04787).
        total.mutable_types = total.mutable_types.union(slot.mutable_types);
        let count = slot.count.checked_mul(copies).and_then(|count| count.checked_add(total.count));
        total.count = count.ok_or_else(|| {
            let message = format!("the pool's count of {descriptor_type} overflows 32 bits");
            Error::new(ErrorKind::Overflow, message)
        })?;
    }
    totals.order_by_key(|total| total.descriptor_type);
    Ok(totals)
}
