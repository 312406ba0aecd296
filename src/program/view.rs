//! What a variable demands of the image view behind its descriptor.

use spirv::ImageFormat;

use crate::grammar::Enumerant;
use crate::reflect::{Binding, Variable};
use crate::types::ScalarType;
use crate::vulkan::ViewType;

/// All that a view must have to suit an image variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct View {
    view_type: Option<ViewType>,
    is_multisampled: bool,
    sampled_type: Option<ScalarType>,
    format: Enumerant<ImageFormat>,
}

impl View {
    /// `None` for a variable that is not an image or a texel buffer.
    pub(super) fn of(variable: Variable<'_>) -> Option<Self> {
        let image = Binding { variable }.image()?;
        Some(Self {
            view_type: image.view_type(),
            is_multisampled: image.is_multisampled(),
            sampled_type: image.sampled_type(),
            format: image.image_format(),
        })
    }

    /// Whether both have one dimension (07752), one numeric type (07753) and one sample count.
    pub(super) fn has_kind_of(self, other: Self) -> bool {
        // Floats of any width are read from the same formats.
        let numbers = |view: Self| view.sampled_type.filter(|it| !it.is_float());
        self.view_type == other.view_type
            && self.is_multisampled == other.is_multisampled
            && numbers(self) == numbers(other)
    }

    /// Whether one view can serve both. A shader that names no format takes any.
    pub(super) fn suits(self, other: Self) -> bool {
        let is_open = |view: Self| view.format == ImageFormat::Unknown;
        self.has_kind_of(other) && (self.format == other.format || is_open(self) || is_open(other))
    }

    /// The image that a variable is, with all that its view must have.
    pub(super) fn in_words(self, variable: Variable<'_>) -> String {
        let numbers = self.sampled_type.map(|scalar| format!("<{scalar}>")).unwrap_or_default();
        let mut text = format!("{}{numbers}", variable.ty().without_arrays());
        if self.format != ImageFormat::Unknown {
            text += &format!(" in the format {}", self.format);
        }
        text
    }
}
