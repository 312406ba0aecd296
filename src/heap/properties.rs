//! The two heaps: what each type of descriptor is in them, a device's sizes, and the strides with which
//! shaders index a heap themselves.
//!
//! Such a shader takes the heap as an array of descriptors of one type. The array's stride is a
//! number, or a constant that is computed from the device's sizes: compilers write
//! `OpConstantSizeOfEXT`, and Slang can take the larger of two. Reflection leaves those constants
//! unknown, so they are evaluated here, in the order of declaration, with the sizes of one device.

use std::collections::BTreeSet;
use std::fmt;

use spirv::{Decoration, StorageClass};

use crate::binary::{Instruction, TypeId, ValueId};
use crate::error::{Error, ErrorKind, Result, bail, error_of, listed};
use crate::hash::{FastMap, FastSet};
use crate::index::AnnotationList;
use crate::module::Module;
use crate::op;
use crate::pipeline::Slot;
use crate::reflect::{Type, TypeKind};
use crate::types::{Scalar, fold};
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
    are_of_a_device: bool,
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
    error_of!(InvalidArgument, "no device has a {property} of {value}: it is {rule}")
}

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

/// The one stride with which these modules index descriptors of a type.
pub(super) fn stride(
    modules: &[Module<'_>],
    ty: DescriptorType,
    device: HeapProperties,
) -> Result<u64> {
    let mut strides = BTreeSet::new();
    for module in modules {
        let values = DeviceValues::of(module, device);
        for array in heap_arrays(module, ty) {
            strides.insert(stride_of(array, &values).ok_or_else(|| unknown_stride(ty, device))?);
        }
    }
    if strides.len() > 1 {
        let all = listed(strides.iter().map(u64::to_string));
        bail!(
            Conflict,
            "the shaders index {ty} descriptors with several strides ({all}): compile them with the same options"
        );
    }
    strides.pop_first().ok_or_else(|| {
        let message = format!("no shader indexes a heap as an array of {ty} descriptors");
        Error::new(ErrorKind::NotFound, message)
    })
}

fn unknown_stride(ty: DescriptorType, device: HeapProperties) -> Error {
    let cause = if device.are_of_a_device {
        "cannot be computed from these sizes"
    } else {
        "depends on the device: give its own properties, not `PORTABLE`"
    };
    error_of!(Indeterminate, "the stride of {ty} descriptors {cause}")
}

/// The array types through which a module takes descriptors of a type from a heap.
fn heap_arrays<'m>(module: &'m Module<'m>, ty: DescriptorType) -> impl Iterator<Item = Type<'m>> {
    // An untyped variable with a set and a binding is indexed by the same instructions.
    let bindings: FastSet<ValueId> = module.bindings().map(|binding| binding.id()).collect();
    let chains =
        module.instructions().filter_map(|it| it.decode::<op::UntypedAccessChainKHR<'_>>());
    let into_heaps = chains.filter(|chain| !bindings.contains(&chain.base));
    let indexed: FastSet<TypeId> = into_heaps.map(|chain| chain.base_type).collect();
    module.types().filter(move |array| match array.kind() {
        TypeKind::Array { element, .. } => {
            indexed.contains(&array.id()) && descriptor_type_of(element) == Some(ty)
        }
        _ => false,
    })
}

/// The type of descriptor that a type stands for in a heap.
fn descriptor_type_of(ty: Type<'_>) -> Option<DescriptorType> {
    let module = ty.module;
    let class = match module.definition(ty.id())?.decode::<op::TypeBufferEXT>() {
        Some(buffer) => buffer.storage_class,
        None => StorageClass::UniformConstant.into(),
    };
    let undecorated = AnnotationList::default();
    module.declarations().descriptor_type(module.words(), class, Some(ty.index), undecorated)
}

fn stride_of(array: Type<'_>, values: &DeviceValues<'_>) -> Option<u64> {
    let decorations = array.module.decorations_of(array.id().into());
    if let Some(bytes) = decorations.value(Decoration::ArrayStride) {
        return Some(bytes.into());
    }
    let constant = ValueId(decorations.value(Decoration::ArrayStrideIdEXT)?);
    values.get(constant)?.as_integer()?.try_into().ok()
}

/// The scalar constants of a module, with those that depend on the sizes of a device.
struct DeviceValues<'m> {
    module: &'m Module<'m>,
    computed: FastMap<ValueId, Scalar>,
}

impl<'m> DeviceValues<'m> {
    fn of(module: &'m Module<'m>, device: HeapProperties) -> Self {
        let mut values = Self { module, computed: FastMap::default() };
        if !device.are_of_a_device {
            return values;
        }
        for instruction in module.preamble() {
            if let Some((id, value)) = values.evaluate(instruction, device) {
                values.computed.insert(id, value);
            }
        }
        values
    }

    fn get(&self, id: ValueId) -> Option<Scalar> {
        let reflected = self.module.constants().scalar(self.module.scope(), id);
        reflected.or(self.computed.get(&id).copied())
    }

    /// The id and value of a constant that is a size, or is computed from earlier constants.
    fn evaluate(
        &self,
        instruction: Instruction<'_>,
        device: HeapProperties,
    ) -> Option<(ValueId, Scalar)> {
        let TypeKind::Scalar(scalar) = self.module.ty(instruction.result_type()?)?.kind() else {
            return None;
        };
        if let Some(op::ConstantSizeOfEXT { result, measured, .. }) = instruction.decode() {
            let measured = self.module.ty(measured)?;
            let size = device.size_of(descriptor_type_of(measured)?).ok()?.size;
            return Some((result, Scalar::from_bits(scalar, size)));
        }
        let operation = instruction.decode::<op::SpecConstantOp<'_>>()?;
        let operands: Vec<Scalar> =
            operation.operands.iter().map(|&id| self.get(ValueId(id))).collect::<Option<_>>()?;
        Some((operation.result, fold(operation.opcode, scalar, &operands)?))
    }
}
