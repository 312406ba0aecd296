//! Whether a descriptor suits a resource.

use super::descriptor::Kind;
use super::pushed_samplers::is_pushed;
use super::{Descriptor, DescriptorWrite};
use crate::error::{Detail, Error, ErrorKind, Result, listed};
use crate::program::{Resource, barrier};
use crate::vulkan::{DescriptorType, ImageLayout};

const WHOLE_SIZE: u64 = u64::MAX;

#[cold]
pub(super) fn refuse(resource: &Resource, kind: ErrorKind, reason: String) -> Error {
    let path = resource.path().to_owned();
    let set = resource.set();
    Error::detailed(
        kind,
        Detail::InvalidDescriptor { path, set, binding: resource.binding(), reason },
    )
}

/// The write of a descriptor to one of a resource's elements.
pub(super) fn write(
    resource: &Resource,
    index: u64,
    mut descriptor: Descriptor,
) -> Result<DescriptorWrite> {
    let invalid = |reason| refuse(resource, ErrorKind::InvalidArgument, reason);
    if index >= resource.count().into() {
        return Err(invalid(format!(
            "has {} elements, so the index {index} is out of range",
            resource.count()
        )));
    }
    let typed = typed(resource, descriptor.kind())?;
    let resource = typed.as_ref().unwrap_or(resource);
    let descriptor_type = resource.descriptor_type();
    if let Some(reason) =
        kind_fault(resource, descriptor.kind()).or_else(|| fault(resource, &descriptor))
    {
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
    Err(refuse(
        resource,
        kind,
        format!("may have the types {types}, and {} {verdict}", given.in_words()),
    ))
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
    (wanted != given).then(|| {
        format!(
            "has the type {ty}{note} and takes {}, but {} is given",
            wanted.in_words(),
            given.in_words()
        )
    })
}

/// Why a descriptor of the right kind does not suit the resource.
fn fault(resource: &Resource, descriptor: &Descriptor) -> Option<String> {
    let too_small = |given: u64| {
        let needed = resource.buffer_size().unwrap_or(0).max(1);
        (given < needed).then(|| format!("needs at least {needed} bytes, but {given} are given"))
    };
    let room = resource.slot().count();
    let is_dynamic = matches!(
        resource.descriptor_type(),
        DescriptorType::UniformBufferDynamic | DescriptorType::StorageBufferDynamic
    );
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
