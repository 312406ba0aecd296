//! One side of a barrier, from what the code does.

use crate::reflect::Access;
use crate::vulkan::{AccessMask, DescriptorType, ImageLayout, PipelineStages, Stage};

/// A program's side of a [synchronization2 barrier]: the source after it has run, and the
/// destination before it runs. The masks are empty for a resource that no code reads or writes.
///
/// [synchronization2 barrier]: https://docs.vulkan.org/refpages/latest/refpages/source/VkMemoryBarrier2.html
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias("VkMemoryBarrier2", "VkBufferMemoryBarrier2", "VkImageMemoryBarrier2"))]
pub struct BarrierScope {
    stage_mask: PipelineStages,
    access_mask: AccessMask,
    image_layout: Option<ImageLayout>,
}

impl BarrierScope {
    /// For a descriptor of this type, from what each stage does with it.
    pub(super) fn of(ty: DescriptorType, stages: impl Iterator<Item = (Stage, Access)>) -> Self {
        let mut scope = Self { image_layout: image_layout(ty), ..Self::default() };
        for (stage, access) in stages {
            let mask = access_mask(ty, access);
            if !mask.is_empty() {
                scope.stage_mask |= stage.into();
                scope.access_mask |= mask;
            }
        }
        scope
    }

    pub(super) fn union(self, other: Self) -> Self {
        let has_one_layout = self.image_layout == other.image_layout;
        Self {
            stage_mask: self.stage_mask | other.stage_mask,
            access_mask: self.access_mask | other.access_mask,
            image_layout: if has_one_layout { self.image_layout } else { None },
        }
    }

    /// The stages whose code accesses the memory.
    pub const fn stage_mask(self) -> PipelineStages {
        self.stage_mask
    }

    /// How they access it. An atomic operation reads, writes or both.
    pub const fn access_mask(self) -> AccessMask {
        self.access_mask
    }

    /// For an image, the layout to have it in: `General` for a storage image, and otherwise
    /// `ShaderReadOnlyOptimal`. A descriptor gets this one unless you give it another.
    pub const fn image_layout(self) -> Option<ImageLayout> {
        self.image_layout
    }
}

pub(super) fn image_layout(ty: DescriptorType) -> Option<ImageLayout> {
    use DescriptorType::{
        BlockMatchImage, CombinedImageSampler, InputAttachment, SampleWeightImage, SampledImage,
        StorageImage,
    };
    match ty {
        StorageImage => Some(ImageLayout::General),
        SampledImage | CombinedImageSampler | InputAttachment | SampleWeightImage
        | BlockMatchImage => Some(ImageLayout::ShaderReadOnlyOptimal),
        _ => None,
    }
}

fn access_mask(ty: DescriptorType, access: Access) -> AccessMask {
    use DescriptorType as T;
    let read = match ty {
        // These are not memory that commands write.
        T::Sampler | T::InlineUniformBlock | T::Mutable => return AccessMask::empty(),
        T::UniformBuffer | T::UniformBufferDynamic => AccessMask::UNIFORM_READ,
        T::InputAttachment => AccessMask::INPUT_ATTACHMENT_READ,
        T::AccelerationStructure | T::AccelerationStructureNv => {
            AccessMask::ACCELERATION_STRUCTURE_READ
        }
        T::SampledImage
        | T::CombinedImageSampler
        | T::UniformTexelBuffer
        | T::SampleWeightImage
        | T::BlockMatchImage => AccessMask::SHADER_SAMPLED_READ,
        T::StorageImage
        | T::StorageTexelBuffer
        | T::StorageBuffer
        | T::StorageBufferDynamic
        | T::Tensor => AccessMask::SHADER_STORAGE_READ,
    };
    let mut mask = AccessMask::empty();
    mask.set(read, access.contains(Access::READ));
    mask.set(AccessMask::SHADER_STORAGE_WRITE, access.contains(Access::WRITE));
    mask
}
