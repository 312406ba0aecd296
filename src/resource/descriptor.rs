//! From a variable's type and storage class to its descriptor type and count.

use spirv::{Decoration, Dim, StorageClass};

use super::declarations::Declarations;
use crate::grammar::Enumerant;
use crate::index::AnnotationList;
use crate::op;
use crate::types::{Length, Shape, TypeIndex, Types};
use crate::vulkan::DescriptorType;

/// How many descriptors a binding declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias("descriptorCount", "BindingCount", "nbind"))]
pub enum DescriptorCount {
    /// One descriptor, not in an array.
    Single,
    /// An array of this many: the product of its dimensions. Never 0.
    Array(u32),
    /// A runtime array, whose capacity the pipeline layout chooses.
    Runtime,
    /// An array whose length is [unknown](Length::Unknown).
    Unknown,
}

impl DescriptorCount {
    /// The number of descriptors, if the shader fixes it.
    pub const fn fixed(self) -> Option<u32> {
        match self {
            Self::Single => Some(1),
            Self::Array(count) => Some(count),
            Self::Runtime | Self::Unknown => None,
        }
    }

    /// The count of a binding of type `ty`; `None` if the product of its dimensions overflows.
    #[inline]
    pub(crate) fn of(types: &Types, ty: TypeIndex) -> Option<Self> {
        let mut count = Self::Single;
        for length in types.dimensions(ty) {
            count = match (count.fixed(), length) {
                (_, Length::Runtime) => Self::Runtime,
                // Once it is not a number, only a runtime array changes it.
                (None, _) => count,
                (Some(_), Length::Unknown) => Self::Unknown,
                (Some(so_far), Length::Fixed(length)) => {
                    Self::Array(so_far.checked_mul(length.try_into().ok()?)?)
                }
            };
        }
        Some(count)
    }
}

/// The descriptor type of a buffer in this storage class, unless its block is a `BufferBlock`.
fn buffer_descriptor(class: Enumerant<StorageClass>) -> Option<DescriptorType> {
    if class == StorageClass::Uniform {
        Some(DescriptorType::UniformBuffer)
    } else if class == StorageClass::StorageBuffer {
        Some(DescriptorType::StorageBuffer)
    } else {
        None
    }
}

impl Declarations {
    /// `annotations` are the variable's; `ty` is what one descriptor holds.
    pub(crate) fn descriptor_type(
        &self,
        words: &[u32],
        class: Enumerant<StorageClass>,
        ty: Option<TypeIndex>,
        annotations: AnnotationList,
    ) -> Option<DescriptorType> {
        let row = ty.map(|ty| &self.types[ty]);
        if let Some(buffer) = buffer_descriptor(class) {
            let block = row.map(|row| self.index.annotations_of(row.id)).unwrap_or_default();
            let is_storage = self.index.has(block, Decoration::BufferBlock);
            return Some(if is_storage { DescriptorType::StorageBuffer } else { buffer });
        }
        let image = |ty: TypeIndex| self.index.definition(words, self.types[ty].id)?.decode();
        match row?.shape {
            Shape::Sampler => Some(DescriptorType::Sampler),
            Shape::Image => self.image_descriptor(image(ty?)?, annotations),
            Shape::SampledImage(inner) => {
                // These three keep their descriptor types, even if they are declared with a sampler.
                Some(match self.image_descriptor(image(inner)?, annotations) {
                    Some(texels @ DescriptorType::UniformTexelBuffer) => texels,
                    Some(weights @ DescriptorType::SampleWeightImage) => weights,
                    Some(blocks @ DescriptorType::BlockMatchImage) => blocks,
                    _ => DescriptorType::CombinedImageSampler,
                })
            }
            Shape::AccelerationStructure if self.features.is_nv_ray_tracing_only() => {
                Some(DescriptorType::AccelerationStructureNv)
            }
            Shape::AccelerationStructure => Some(DescriptorType::AccelerationStructure),
            Shape::Tensor { .. } => Some(DescriptorType::Tensor),
            _ => None,
        }
    }

    fn image_descriptor(
        &self,
        image: op::TypeImage,
        annotations: AnnotationList,
    ) -> Option<DescriptorType> {
        // The values of the operand `Sampled`.
        const SAMPLED: u32 = 1;
        const STORAGE: u32 = 2;
        let has = |decoration| self.index.has(annotations, decoration);
        Some(match image.sampled {
            _ if image.dim == Dim::DimSubpassData => DescriptorType::InputAttachment,
            _ if image.dim == Dim::DimTileImageDataEXT => return None,
            SAMPLED if image.dim == Dim::DimBuffer => DescriptorType::UniformTexelBuffer,
            STORAGE if image.dim == Dim::DimBuffer => DescriptorType::StorageTexelBuffer,
            SAMPLED if has(Decoration::WeightTextureQCOM) => DescriptorType::SampleWeightImage,
            SAMPLED if has(Decoration::BlockMatchTextureQCOM) => DescriptorType::BlockMatchImage,
            SAMPLED => DescriptorType::SampledImage,
            STORAGE => DescriptorType::StorageImage,
            _ => return None,
        })
    }
}
