//! The two heaps, and what each type of descriptor is in them.

use std::fmt;

use crate::pipeline::Slot;
use crate::vulkan::DescriptorType;

/// One of the two descriptor heaps of a command buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Heap {
    /// Has every descriptor but samplers.
    #[doc(alias = "vkCmdBindResourceHeapEXT")]
    Resource,
    /// Has the samplers, also those of combined image samplers.
    #[doc(alias = "vkCmdBindSamplerHeapEXT")]
    Sampler,
}

impl Heap {
    /// The type of the descriptor that this heap holds for a descriptor of a set, if it holds one.
    /// No heap descriptor is combined: the image is in one heap, and the sampler in the other.
    pub(super) fn part_of(self, ty: DescriptorType) -> Option<DescriptorType> {
        match self {
            Self::Resource => match ty {
                DescriptorType::Sampler => None,
                DescriptorType::CombinedImageSampler => Some(DescriptorType::SampledImage),
                other => Some(other),
            },
            Self::Sampler => has_sampler(ty).then_some(DescriptorType::Sampler),
        }
    }
}

/// `resource` or `sampler`.
impl fmt::Display for Heap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Resource => "resource",
            Self::Sampler => "sampler",
        })
    }
}

/// Whether a variable of this type may need a sampler. A shader may declare either of the images
/// for image processing together with its sampler, and the type does not tell whether it does.
fn has_sampler(ty: DescriptorType) -> bool {
    use DescriptorType::{BlockMatchImage, CombinedImageSampler, SampleWeightImage, Sampler};
    matches!(ty, Sampler | CombinedImageSampler | SampleWeightImage | BlockMatchImage)
}

/// The types that a slot's descriptors may have: its own, or those in the list of a mutable slot.
pub(super) fn types_of(slot: Slot) -> Vec<DescriptorType> {
    match slot.descriptor_type() {
        DescriptorType::Mutable => slot.mutable_types().collect(),
        ty => vec![ty],
    }
}

bitflags::bitflags! {
    /// A [`VkSpirvResourceTypeFlagsEXT`](https://docs.vulkan.org/refpages/latest/refpages/source/VkSpirvResourceTypeFlagBitsEXT.html):
    /// the variables that a [`Mapping`](super::Mapping) serves, by their types in SPIR-V.
    #[doc(alias = "VkSpirvResourceTypeFlagsEXT")]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ResourceMask: u32 {
        /// A sampler.
        const SAMPLER = 0x1;
        /// An image or a texel buffer for sampling, without a sampler.
        const SAMPLED_IMAGE = 0x2;
        /// A storage image, a storage texel buffer or an input attachment that is `NonWritable`.
        const READ_ONLY_IMAGE = 0x4;
        /// One of those that is not.
        const READ_WRITE_IMAGE = 0x8;
        /// An `OpTypeSampledImage`.
        const COMBINED_SAMPLED_IMAGE = 0x10;
        /// A uniform buffer.
        const UNIFORM_BUFFER = 0x20;
        /// A storage buffer that is `NonWritable`.
        const READ_ONLY_STORAGE_BUFFER = 0x40;
        /// One that is not.
        const READ_WRITE_STORAGE_BUFFER = 0x80;
        /// An acceleration structure.
        const ACCELERATION_STRUCTURE = 0x100;
        /// A tensor.
        const TENSOR = 0x200;
    }
}

impl ResourceMask {
    /// Vulkan's number for it.
    pub const fn as_raw(self) -> u32 {
        self.bits()
    }

    /// Every variable that a descriptor of this type can back. Spare bits do no harm, and with them
    /// a mapping follows from a set layout alone.
    pub(super) fn served_by(ty: DescriptorType) -> Self {
        use DescriptorType as Type;
        let sampled = Self::SAMPLED_IMAGE | Self::COMBINED_SAMPLED_IMAGE;
        match ty {
            Type::Sampler => Self::SAMPLER,
            Type::SampledImage => Self::SAMPLED_IMAGE,
            Type::CombinedImageSampler => sampled | Self::SAMPLER,
            Type::SampleWeightImage | Type::BlockMatchImage => sampled,
            // Before SPIR-V 1.6, glslang declares a `samplerBuffer` as an `OpTypeSampledImage`.
            Type::UniformTexelBuffer => sampled,
            Type::StorageImage | Type::StorageTexelBuffer | Type::InputAttachment => {
                Self::READ_ONLY_IMAGE | Self::READ_WRITE_IMAGE
            }
            Type::UniformBuffer | Type::UniformBufferDynamic | Type::InlineUniformBlock => {
                Self::UNIFORM_BUFFER
            }
            Type::StorageBuffer | Type::StorageBufferDynamic => {
                Self::READ_ONLY_STORAGE_BUFFER | Self::READ_WRITE_STORAGE_BUFFER
            }
            Type::AccelerationStructure | Type::AccelerationStructureNv => {
                Self::ACCELERATION_STRUCTURE
            }
            Type::Tensor => Self::TENSOR,
            // It stands for the types in its list.
            Type::Mutable => Self::empty(),
        }
    }
}
