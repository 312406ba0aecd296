//! One checked write.

use super::Descriptor;
use crate::vulkan::DescriptorType;

/// A [`VkWriteDescriptorSet`](https://docs.vulkan.org/refpages/latest/refpages/source/VkWriteDescriptorSet.html)
/// for one descriptor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkWriteDescriptorSet")]
pub struct DescriptorWrite {
    pub(super) binding: u32,
    pub(super) element: u32,
    pub(super) descriptor_type: DescriptorType,
    pub(super) descriptor: Descriptor,
}

impl DescriptorWrite {
    /// The number of the binding within the set.
    pub fn binding(&self) -> u32 {
        self.binding
    }

    /// The element of the binding's array; 0 without an array.
    pub fn element(&self) -> u32 {
        self.element
    }

    /// The `descriptorCount`: 1, or the bytes of inline data.
    pub fn count(&self) -> u32 {
        match &self.descriptor {
            Descriptor::InlineData(bytes) => bytes.len() as u32,
            _ => 1,
        }
    }

    /// The final type: after overrides, and in a mutable binding the one that the element takes.
    pub fn descriptor_type(&self) -> DescriptorType {
        self.descriptor_type
    }

    /// What is written. An image has its layout, and inline data is padded to a multiple of 4.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }
}
