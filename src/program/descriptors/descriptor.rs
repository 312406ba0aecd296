//! What a descriptor points to, and whether that suits a resource.

use super::{DescriptorWrite, is_pushed};
use crate::error::{Detail, Error, ErrorKind, Result, listed};
use crate::program::{Resource, barrier};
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
        let Self::Image { view, sampler, .. } = self else { return self };
        Self::Image { view, sampler, layout: Some(layout) }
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
pub(crate) enum Kind {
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
    pub(crate) fn of(ty: DescriptorType) -> Option<Self> {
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

const WHOLE_SIZE: u64 = u64::MAX;

#[cold]
pub(super) fn refuse(resource: &Resource, kind: ErrorKind, reason: String) -> Error {
    let path = resource.path().to_owned();
    let set = resource.set();
    let binding = resource.binding();
    Error::detailed(kind, Detail::InvalidDescriptor { path, set, binding, reason })
}

/// The write of a descriptor to one of a resource's elements.
pub(super) fn write(
    resource: &Resource,
    index: u64,
    mut descriptor: Descriptor,
) -> Result<DescriptorWrite> {
    let invalid = |reason| refuse(resource, ErrorKind::InvalidArgument, reason);
    let count = resource.count();
    if index >= count.into() {
        return Err(invalid(format!("has {count} elements, so the index {index} is out of range")));
    }
    let typed = typed(resource, descriptor.kind())?;
    let resource = typed.as_ref().unwrap_or(resource);
    let descriptor_type = resource.descriptor_type();
    let reason = kind_fault(resource, descriptor.kind()).or_else(|| fault(resource, &descriptor));
    if let Some(reason) = reason {
        return Err(invalid(reason));
    }
    match &mut descriptor {
        Descriptor::Image { layout, .. } => {
            *layout = layout.or(barrier::image_layout(descriptor_type))
        }
        Descriptor::InlineData(bytes) => bytes.resize(bytes.len().next_multiple_of(4), 0),
        _ => {}
    }
    let element = resource.element() + index as u32;
    Ok(DescriptorWrite { binding: resource.binding(), element, descriptor_type, descriptor })
}

/// Where a path stands for several types of a mutable binding, the one that takes this kind.
fn typed(resource: &Resource, given: Kind) -> Result<Option<Resource>> {
    let mut suitable = resource.alternatives();
    if suitable.len() < 2 {
        return Ok(None);
    }
    let types = Vec::from_iter(suitable.iter().map(Resource::descriptor_type));
    suitable.retain(|it| Kind::of(it.descriptor_type()) == Some(given));
    let (kind, verdict) = match suitable.len() {
        1 => return Ok(suitable.pop()),
        0 => (ErrorKind::InvalidArgument, "suits none"),
        _ => (ErrorKind::Ambiguous, "suits several: choose with `Resource::with_type`"),
    };
    let types = listed(types.iter().map(DescriptorType::to_string));
    let reason = format!("may have the types {types}, and {} {verdict}", given.in_words());
    Err(refuse(resource, kind, reason))
}

/// Why the resource does not take this kind of thing, as the rest of a sentence about it.
fn kind_fault(resource: &Resource, given: Kind) -> Option<String> {
    let ty = resource.descriptor_type();
    let (wanted, note) = match (Kind::of(ty), resource.slot().immutable_samplers()) {
        (None, _) => return Some(format!("has the type {ty}, which cannot be written by name")),
        (Some(Kind::Sampler), Some(_)) if !is_pushed(resource.program.layout(), resource.set()) => {
            return Some("has immutable samplers, which cannot be written (02752)".to_owned());
        }
        (Some(Kind::ImageWithSampler), Some(_)) => (Kind::Image, " with immutable samplers"),
        (Some(wanted), _) => (wanted, ""),
    };
    let [wanted, given] = [wanted, given].map(Kind::in_words);
    (wanted != given)
        .then(|| format!("has the type {ty}{note} and takes {wanted}, but {given} is given"))
}

/// Why a descriptor of the right kind does not suit the resource.
fn fault(resource: &Resource, descriptor: &Descriptor) -> Option<String> {
    let too_small = |given: u64| {
        let needed = resource.buffer_size().unwrap_or(0).max(1);
        (given < needed).then(|| format!("needs at least {needed} bytes, but {given} are given"))
    };
    let room = resource.slot().count();
    let is_dynamic = resource.descriptor_type().is_dynamic();
    match *descriptor {
        // A null buffer must have that range (02999).
        Descriptor::Buffer { buffer: 1.., range: WHOLE_SIZE, .. } if is_dynamic => Some(
            "is dynamic, and with `VK_WHOLE_SIZE` its dynamic offset could only be 0 (06715): give the bytes of one slice as the range".to_owned(),
        ),
        Descriptor::Buffer { range, .. } => too_small(range),
        Descriptor::InlineData(ref bytes) if bytes.len() > room as usize => {
            Some(format!("has room for {room} bytes, but {} are given", bytes.len()))
        }
        Descriptor::InlineData(ref bytes) => too_small(bytes.len() as u64),
        Descriptor::Image { layout: Some(layout), .. } => {
            layout_fault(resource.descriptor_type(), layout)
        }
        _ => None,
    }
}

/// Why an image of this type of descriptor cannot be accessed in this layout.
fn layout_fault(ty: DescriptorType, layout: ImageLayout) -> Option<String> {
    use ImageLayout::{General, RenderingLocalRead, ShaderReadOnlyOptimal, SharedPresent};
    let is_for_no_shader = matches!(
        layout,
        ImageLayout::ColorAttachmentOptimal
            | ImageLayout::DepthStencilAttachmentOptimal
            | ImageLayout::DepthAttachmentOptimal
            | ImageLayout::StencilAttachmentOptimal
            | ImageLayout::AttachmentOptimal
            | ImageLayout::TransferSrcOptimal
            | ImageLayout::TransferDstOptimal
            | ImageLayout::PresentSrc
    );
    let (what, rule) = match ty {
        _ if is_for_no_shader => ("an image that a shader accesses", ""),
        DescriptorType::StorageImage if !matches!(layout, General | SharedPresent) => {
            ("a storage image", " (04152)")
        }
        DescriptorType::SampledImage if layout == RenderingLocalRead => {
            ("a sampled image", " (04149)")
        }
        DescriptorType::CombinedImageSampler if layout == RenderingLocalRead => {
            ("a combined image sampler", " (04150)")
        }
        DescriptorType::SampleWeightImage | DescriptorType::BlockMatchImage
            if !matches!(layout, General | ShaderReadOnlyOptimal) =>
        {
            ("a weight or block-matching image", "")
        }
        _ => return None,
    };
    Some(format!("is {what}, which cannot be in the layout {layout}{rule}"))
}
