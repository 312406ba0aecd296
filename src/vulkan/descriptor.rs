//! Descriptor types and what goes with them.

use std::fmt;

use super::vulkan_enum;

vulkan_enum! {
    /// A [`VkDescriptorType`](https://docs.vulkan.org/refpages/latest/refpages/source/VkDescriptorType.html).
    /// The dynamic, inline and mutable types come only from options of the layout's builder.
    #[doc(alias = "VkDescriptorType")]
    DescriptorType: i32, "VK_DESCRIPTOR_TYPE_";
    Sampler = 0 "SAMPLER",
    CombinedImageSampler = 1 "COMBINED_IMAGE_SAMPLER",
    SampledImage = 2 "SAMPLED_IMAGE",
    StorageImage = 3 "STORAGE_IMAGE",
    UniformTexelBuffer = 4 "UNIFORM_TEXEL_BUFFER",
    StorageTexelBuffer = 5 "STORAGE_TEXEL_BUFFER",
    UniformBuffer = 6 "UNIFORM_BUFFER",
    StorageBuffer = 7 "STORAGE_BUFFER",
    UniformBufferDynamic = 8 "UNIFORM_BUFFER_DYNAMIC",
    StorageBufferDynamic = 9 "STORAGE_BUFFER_DYNAMIC",
    InputAttachment = 10 "INPUT_ATTACHMENT",
    InlineUniformBlock = 1_000_138_000 "INLINE_UNIFORM_BLOCK",
    AccelerationStructure = 1_000_150_000 "ACCELERATION_STRUCTURE" "_KHR",
    AccelerationStructureNv = 1_000_165_000 "ACCELERATION_STRUCTURE_NV",
    Mutable = 1_000_351_000 "MUTABLE" "_EXT",
    SampleWeightImage = 1_000_440_000 "SAMPLE_WEIGHT_IMAGE" "_QCOM",
    BlockMatchImage = 1_000_440_001 "BLOCK_MATCH_IMAGE" "_QCOM",
    Tensor = 1_000_460_000 "TENSOR" "_ARM",
}

impl DescriptorType {
    /// Whether it takes a dynamic offset when its set is bound.
    pub const fn is_dynamic(self) -> bool {
        matches!(self, Self::UniformBufferDynamic | Self::StorageBufferDynamic)
    }

    /// Whether a mutable descriptor may take this type. A push-descriptor set allows the same ones.
    pub(crate) fn can_be_mutable(self) -> bool {
        !self.is_dynamic() && !matches!(self, Self::InlineUniformBlock | Self::Mutable)
    }

    /// Whether a descriptor of this type can back a variable that needs `needed`.
    pub(crate) fn serves(self, needed: Self) -> bool {
        self == needed
            || matches!(
                (self, needed),
                (Self::CombinedImageSampler, Self::Sampler | Self::SampledImage)
                    | (Self::UniformBufferDynamic | Self::InlineUniformBlock, Self::UniformBuffer)
                    | (Self::StorageBufferDynamic, Self::StorageBuffer)
                    | (Self::AccelerationStructure, Self::AccelerationStructureNv)
            )
    }
}

vulkan_enum! {
    /// A [`VkImageViewType`](https://docs.vulkan.org/refpages/latest/refpages/source/VkImageViewType.html).
    #[doc(alias = "VkImageViewType")]
    ViewType: i32, "VK_IMAGE_VIEW_TYPE_";
    D1 = 0 "1D",
    D2 = 1 "2D",
    D3 = 2 "3D",
    Cube = 3 "CUBE",
    D1Array = 4 "1D_ARRAY",
    D2Array = 5 "2D_ARRAY",
    CubeArray = 6 "CUBE_ARRAY",
}

bitflags::bitflags! {
    /// A [`VkDescriptorBindingFlags`](https://docs.vulkan.org/refpages/latest/refpages/source/VkDescriptorBindingFlagBits.html).
    #[doc(alias = "VkDescriptorBindingFlags")]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct BindingFlags: u32 {
        /// Descriptors may be written after the set is bound.
        const UPDATE_AFTER_BIND = 0x1;
        /// Unused descriptors may be written while commands are pending.
        const UPDATE_UNUSED_WHILE_PENDING = 0x2;
        /// Descriptors that are not accessed need not be valid.
        const PARTIALLY_BOUND = 0x4;
        /// The count is an upper bound, and each set chooses its own.
        const VARIABLE_DESCRIPTOR_COUNT = 0x8;
    }
}

impl BindingFlags {
    /// Vulkan's number for it.
    pub const fn as_raw(self) -> u32 {
        self.bits()
    }
}

/// A set of descriptor types that is `Copy`. Bit `n` stands for `DescriptorType::ALL[n]`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct TypeList(u32);

impl TypeList {
    pub(crate) const EMPTY: Self = Self(0);

    pub(crate) const fn of(mut types: &[DescriptorType]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = types {
            let mut position = 0;
            while DescriptorType::ALL[position].as_raw() != first.as_raw() {
                position += 1;
            }
            bits |= 1 << position;
            types = rest;
        }
        Self(bits)
    }

    pub(crate) const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = DescriptorType> + Clone {
        let positions = 0..u32::BITS - self.0.leading_zeros();
        positions.filter(move |at| self.0 >> at & 1 == 1).map(|at| DescriptorType::ALL[at as usize])
    }
}

impl FromIterator<DescriptorType> for TypeList {
    fn from_iter<I: IntoIterator<Item = DescriptorType>>(types: I) -> Self {
        types.into_iter().fold(Self::EMPTY, |list, ty| list.union(Self::of(&[ty])))
    }
}

impl fmt::Debug for TypeList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
