//! What a descriptor pool must hold.

use std::collections::BTreeMap;

use super::set::SetLayout;
use crate::error::{Error, ErrorKind, Result};
use crate::vulkan::DescriptorType;

/// A `VkDescriptorPoolSize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PoolSize {
    descriptor_type: DescriptorType,
    count: u32,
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
}

pub(crate) fn sizes(sets: &[SetLayout], copies: u32) -> Result<Vec<PoolSize>> {
    let mut totals = BTreeMap::<DescriptorType, u32>::new();
    for slot in sets.iter().flat_map(SetLayout::bindings).filter(|_| copies > 0) {
        let total = totals.entry(slot.descriptor_type).or_default();
        *total =
            slot.count.checked_mul(copies).and_then(|count| count.checked_add(*total)).ok_or_else(
                || {
                    Error::new(
                        ErrorKind::Overflow,
                        format!("the pool's count of {} overflows 32 bits", slot.descriptor_type),
                    )
                },
            )?;
    }
    Ok(totals
        .into_iter()
        .map(|(descriptor_type, count)| PoolSize { descriptor_type, count })
        .collect())
}
