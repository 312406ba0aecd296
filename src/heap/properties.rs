//! [`HeapProperties`], and all its public methods.

use crate::error::{Error, ErrorKind, Result};
use crate::vulkan::DescriptorType;

/// The size and the alignment of one kind of descriptor, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DescriptorSize {
    pub(super) size: u64,
    pub(super) alignment: u64,
}

impl DescriptorSize {
    /// From two properties such as `imageDescriptorSize` and `imageDescriptorAlignment`.
    pub const fn new(size: u64, alignment: u64) -> Self {
        Self { size, alignment }
    }

    /// What holds either of two descriptors.
    pub(super) fn covering(self, other: Self) -> Self {
        Self { size: self.size.max(other.size), alignment: self.alignment.max(other.alignment) }
    }

    /// Checks it against what Vulkan allows. `kind` starts the names of its two properties.
    fn check(self, kind: &str, largest: u64) -> Result<()> {
        let Self { size, alignment } = self;
        if !size.is_power_of_two() || size > largest {
            let rule = format!("a power of two up to {largest}");
            return Err(impossible(&format!("{kind}DescriptorSize"), size, &rule));
        }
        if !alignment.is_power_of_two() || alignment > size {
            let rule = format!("a power of two up to the size, {size}");
            return Err(impossible(&format!("{kind}DescriptorAlignment"), alignment, &rule));
        }
        Ok(())
    }
}

/// What a layout needs to know of a device's
/// [`VkPhysicalDeviceDescriptorHeapPropertiesEXT`](https://docs.vulkan.org/refpages/latest/refpages/source/VkPhysicalDeviceDescriptorHeapPropertiesEXT.html).
///
/// ```
/// use spirv_lens::heap::{DescriptorSize, HeapProperties};
///
/// let sampler = DescriptorSize::new(32, 4);
/// let image = DescriptorSize::new(64, 4);
/// let buffer = DescriptorSize::new(16, 4);
/// let device = HeapProperties::new(sampler, image, buffer, 256)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkPhysicalDeviceDescriptorHeapPropertiesEXT")]
pub struct HeapProperties {
    sampler: DescriptorSize,
    image: DescriptorSize,
    buffer: DescriptorSize,
    tensor: Option<DescriptorSize>,
    pub(super) max_push_data_size: u64,
    /// False for [`Self::PORTABLE`], whose sizes are only upper bounds.
    pub(super) are_of_a_device: bool,
}

impl HeapProperties {
    /// What suits every device: the largest descriptors that Vulkan allows (32 bytes for a sampler,
    /// 64 for an image, 128 for a buffer, each aligned to its size), and 256 bytes of push data.
    pub const PORTABLE: Self = Self {
        sampler: DescriptorSize::new(32, 32),
        image: DescriptorSize::new(64, 64),
        buffer: DescriptorSize::new(128, 128),
        tensor: None,
        max_push_data_size: 256,
        are_of_a_device: false,
    };

    /// The properties of one device.
    ///
    /// # Errors
    ///
    /// For a value that no device can have, with the name of its property.
    pub fn new(
        sampler: DescriptorSize,
        image: DescriptorSize,
        buffer: DescriptorSize,
        max_push_data_size: u64,
    ) -> Result<Self> {
        let bounds = Self::PORTABLE;
        sampler.check("sampler", bounds.sampler.size)?;
        image.check("image", bounds.image.size)?;
        buffer.check("buffer", bounds.buffer.size)?;
        if max_push_data_size < bounds.max_push_data_size {
            let rule = format!("at least {}", bounds.max_push_data_size);
            return Err(impossible("maxPushDataSize", max_push_data_size, &rule));
        }
        Ok(Self { sampler, image, buffer, tensor: None, max_push_data_size, are_of_a_device: true })
    }

    /// The same with the size of a tensor's descriptor. Vulkan sets no bound on that, so even
    /// [`PORTABLE`](Self::PORTABLE) has none.
    ///
    /// # Errors
    ///
    /// For a value that no device can have.
    #[doc(alias = "VkPhysicalDeviceDescriptorHeapTensorPropertiesARM")]
    pub fn with_tensor(self, tensor: DescriptorSize) -> Result<Self> {
        // A stride in a mapping has 32 bits.
        tensor.check("tensor", 1 << 31)?;
        Ok(Self { tensor: Some(tensor), ..self })
    }

    /// The size of a descriptor in a heap, or the reason why this type has none there.
    pub(super) fn size_of(self, ty: DescriptorType) -> Result<DescriptorSize, &'static str> {
        use DescriptorType as Type;
        match ty {
            Type::Sampler => Ok(self.sampler),
            Type::SampledImage
            | Type::StorageImage
            | Type::UniformTexelBuffer
            | Type::StorageTexelBuffer
            | Type::InputAttachment
            | Type::SampleWeightImage
            | Type::BlockMatchImage => Ok(self.image),
            Type::UniformBuffer
            | Type::StorageBuffer
            | Type::AccelerationStructure
            | Type::AccelerationStructureNv => Ok(self.buffer),
            Type::Tensor => self.tensor.ok_or(
                "the size of a tensor's descriptor is unknown: give it with `HeapProperties::with_tensor`",
            ),
            Type::UniformBufferDynamic | Type::StorageBufferDynamic => Err(
                "a heap has no dynamic buffers (11210): make it a plain one, and write a descriptor for each offset",
            ),
            Type::InlineUniformBlock => {
                Err("a heap has no inline uniform blocks (11210): make it a uniform buffer")
            }
            Type::CombinedImageSampler | Type::Mutable => {
                Err("a heap has no combined or mutable descriptors (11210): take the type of one part")
            }
        }
    }
}

fn impossible(property: &str, value: u64, rule: &str) -> Error {
    let message = format!("no device has a {property} of {value}: it is {rule}");
    Error::new(ErrorKind::InvalidArgument, message)
}
