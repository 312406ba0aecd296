//! What a descriptor pool must hold.

use super::SetLayout;
use crate::error::{Error, ErrorKind, Result};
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

pub(crate) fn sizes(sets: &[SetLayout], copies: u32) -> Result<Vec<PoolSize>> {
    let mut totals: Vec<PoolSize> = Vec::new();
    let allocated = sets.iter().filter(|set| copies > 0 && !set.is_push());
    for slot in allocated.flat_map(SetLayout::bindings) {
        let descriptor_type = slot.descriptor_type;
        let known = totals.binary_search_by_key(&descriptor_type, |total| total.descriptor_type);
        let at = known.unwrap_or_else(|at| {
            totals
                .insert(at, PoolSize { descriptor_type, count: 0, mutable_types: TypeList::EMPTY });
            at
        });
        let total = &mut totals[at];
        // One list for all, because a pool's lists may not overlap in part (04787).
        total.mutable_types = total.mutable_types.union(slot.mutable_types);
        let count = slot.count.checked_mul(copies).and_then(|count| count.checked_add(total.count));
        total.count = count.ok_or_else(|| {
            let message = format!("the pool's count of {descriptor_type} overflows 32 bits");
            Error::new(ErrorKind::Overflow, message)
        })?;
    }
    Ok(totals)
}
