//! One side of a barrier, from what the code does.

use super::descriptors::Kind;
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
    /// A scope of your own, for what no shader does: an indirect draw, an attachment or a transfer. With
    /// the feature `ash-0-38`, it takes ash's flags too.
    ///
    /// ```
    /// use spirv_lens::program::BarrierScope;
    /// use spirv_lens::vulkan::{AccessMask, PipelineStages};
    ///
    /// let indirect = BarrierScope::new(PipelineStages::DRAW_INDIRECT, AccessMask::INDIRECT_COMMAND_READ);
    /// let cleared = BarrierScope::new(PipelineStages::ALL_TRANSFER, AccessMask::TRANSFER_WRITE);
    /// assert!(!indirect.writes() && (indirect | cleared).writes());
    /// ```
    pub fn new(stage_mask: impl Into<PipelineStages>, access_mask: impl Into<AccessMask>) -> Self {
        Self::of_masks(stage_mask.into(), access_mask.into())
    }

    /// As [`new`](Self::new), for a constant.
    pub const fn of_masks(stage_mask: PipelineStages, access_mask: AccessMask) -> Self {
        Self { stage_mask, access_mask, image_layout: None }
    }

    /// The same for an image in this layout.
    #[must_use]
    pub const fn in_layout(self, layout: ImageLayout) -> Self {
        Self { image_layout: Some(layout), ..self }
    }

    /// Whether it has any access that writes. Two scopes in one layout need a barrier only if one does.
    pub fn writes(self) -> bool {
        self.access_mask.writes()
    }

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

    /// Both together, as `|` gives them too. Where they have two image layouts, it has none.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        if self == Self::default() || other == Self::default() {
            return if other == Self::default() { self } else { other };
        }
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

impl std::ops::BitOr for BarrierScope {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

pub(super) fn image_layout(ty: DescriptorType) -> Option<ImageLayout> {
    if ty == DescriptorType::StorageImage {
        return Some(ImageLayout::General);
    }
    let is_image = matches!(Kind::of(ty), Some(Kind::Image | Kind::ImageWithSampler));
    is_image.then_some(ImageLayout::ShaderReadOnlyOptimal)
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
