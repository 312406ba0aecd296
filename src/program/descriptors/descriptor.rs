//! What a descriptor points to.

use crate::vulkan::{DescriptorType, ImageLayout};

/// What one descriptor points to. Handles are Vulkan's 64-bit numbers, so any binding will do;
/// ash's handles and `vk::DescriptorBufferInfo` convert with `into()`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Descriptor {
    /// A uniform or storage buffer.
    Buffer {
        /// The `VkBuffer`.
        buffer: u64,
        /// The first byte.
        offset: u64,
        /// The number of bytes. `VK_WHOLE_SIZE` (`u64::MAX`) cannot be checked against the block.
        range: u64,
    },
    /// A sampled image, a storage image or an input attachment; with a sampler, a combined image
    /// sampler.
    Image {
        /// The `VkImageView`.
        view: u64,
        /// The `VkSampler`.
        sampler: Option<u64>,
        /// The layout in which the image is accessed; by default
        /// [the resource's](crate::program::BarrierScope::image_layout).
        layout: Option<ImageLayout>,
    },
    /// A `VkSampler`.
    Sampler(u64),
    /// A `VkBufferView`, for a uniform or storage texel buffer.
    TexelView(u64),
    /// A `VkAccelerationStructureKHR`, or for that descriptor type an NV one.
    AccelerationStructure(u64),
    /// The bytes of an inline uniform block.
    InlineData(Vec<u8>),
}

impl Descriptor {
    /// The same image, accessed in another layout than the default. Anything else stays as it is.
    #[must_use]
    pub fn in_layout(self, layout: ImageLayout) -> Self {
        match self {
            Self::Image { view, sampler, .. } => {
                Self::Image { view, sampler, layout: Some(layout) }
            }
            other => other,
        }
    }

    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Buffer { .. } => Kind::Buffer,
            Self::Image { sampler: None, .. } => Kind::Image,
            Self::Image { sampler: Some(_), .. } => Kind::ImageWithSampler,
            Self::Sampler(_) => Kind::Sampler,
            Self::TexelView(_) => Kind::TexelView,
            Self::AccelerationStructure(_) => Kind::AccelerationStructure,
            Self::InlineData(_) => Kind::InlineData,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Buffer,
    Image,
    ImageWithSampler,
    Sampler,
    TexelView,
    AccelerationStructure,
    InlineData,
}

impl Kind {
    /// What a type of descriptor takes; `None` if no [`Descriptor`] can say that.
    pub(super) fn of(ty: DescriptorType) -> Option<Self> {
        use DescriptorType as T;
        Some(match ty {
            T::UniformBuffer
            | T::StorageBuffer
            | T::UniformBufferDynamic
            | T::StorageBufferDynamic => Self::Buffer,
            T::SampledImage
            | T::StorageImage
            | T::InputAttachment
            | T::SampleWeightImage
            | T::BlockMatchImage => Self::Image,
            T::CombinedImageSampler => Self::ImageWithSampler,
            T::Sampler => Self::Sampler,
            T::UniformTexelBuffer | T::StorageTexelBuffer => Self::TexelView,
            T::AccelerationStructure | T::AccelerationStructureNv => Self::AccelerationStructure,
            T::InlineUniformBlock => Self::InlineData,
            T::Mutable | T::Tensor => return None,
        })
    }

    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Buffer => "a buffer",
            Self::Image => "an image",
            Self::ImageWithSampler => "an image with a sampler",
            Self::Sampler => "a sampler",
            Self::TexelView => "a texel view",
            Self::AccelerationStructure => "an acceleration structure",
            Self::InlineData => "inline data",
        }
    }
}
