//! What a variable demands of the image view behind its descriptor.

use spirv::ImageFormat;

use crate::grammar::Enumerant;
use crate::reflect::{Binding, Variable};
use crate::types::ScalarType;
use crate::vulkan::ViewType;

/// All that a view must have to suit an image variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct View {
    pub(super) view_type: Option<ViewType>,
    pub(super) is_multisampled: bool,
    pub(super) sampled_type: Option<ScalarType>,
    pub(super) format: Enumerant<ImageFormat>,
    pub(super) attachment_index: Option<u32>,
}

impl View {
    /// `None` for a variable that is not an image or a texel buffer.
    pub(super) fn of(variable: Variable<'_>) -> Option<Self> {
        let binding = Binding { variable };
        let image = binding.image()?;
        Some(Self {
            view_type: image.view_type(),
            is_multisampled: image.is_multisampled(),
            sampled_type: image.sampled_type(),
            format: image.image_format(),
            attachment_index: binding.input_attachment_index(),
        })
    }
}
