//! How a renderer stores its vertices.

use std::fmt;

use crate::error::quoted;
use crate::vulkan::Format;

/// The contents of one vertex buffer, for [`VertexLayout::new`](super::VertexLayout::new).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct VertexStream {
    pub(super) elements: Vec<VertexElement>,
    pub(super) stride: Option<u32>,
    pub(super) is_per_instance: bool,
}

impl VertexStream {
    /// A buffer that has these elements for each vertex.
    pub fn per_vertex(elements: impl IntoIterator<Item = impl Into<VertexElement>>) -> Self {
        let elements = elements.into_iter().map(Into::into).collect();
        Self { elements, stride: None, is_per_instance: false }
    }

    /// A buffer that has these elements for each instance.
    #[doc(alias = "VK_VERTEX_INPUT_RATE_INSTANCE")]
    pub fn per_instance(elements: impl IntoIterator<Item = impl Into<VertexElement>>) -> Self {
        Self { is_per_instance: true, ..Self::per_vertex(elements) }
    }

    /// The bytes from one vertex or instance to the next. By default they are tightly packed; with
    /// 0, all read the same bytes. Elements may end beyond it, and then overlap the next vertex.
    pub fn stride(self, stride: u32) -> Self {
        Self { stride: Some(stride), ..self }
    }
}

/// One value in a [`VertexStream`], and the input that it feeds. A `&str` converts to a
/// [`named`](Self::named) one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct VertexElement {
    pub(super) key: InputKey,
    pub(super) format: Option<Format>,
    pub(super) offset: Option<u32>,
    pub(super) is_optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum InputKey {
    Name(String),
    Location(u32),
}

impl VertexElement {
    /// Feeds the input with this name, or else with this HLSL semantic. The columns of a matrix
    /// and the elements of an array follow one another.
    ///
    /// A field of a struct, which Slang calls `input.position`, also goes by `position`.
    pub fn named(name: impl Into<String>) -> Self {
        Self::new(InputKey::Name(name.into()))
    }

    /// Feeds the one attribute at this location.
    pub fn at_location(location: u32) -> Self {
        Self::new(InputKey::Location(location))
    }

    fn new(key: InputKey) -> Self {
        Self { key, format: None, offset: None, is_optional: false }
    }

    /// The format in which it is stored, or one column of it; by default the shader's own. Any
    /// format of the input's numeric class will do, such as `R8G8B8A8Unorm` for a `vec4`.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The bytes from the start of a vertex; by default it follows the element before it, aligned
    /// to its component's size.
    pub fn offset(self, offset: u32) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// Lets the shader lack the input, so that one mesh serves many shaders. The element still
    /// takes the bytes of one [`format`](Self::format), which it must therefore have. An optional
    /// matrix or array needs an explicit stride, and an offset for the element after it.
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }
}

impl From<&str> for VertexElement {
    fn from(name: &str) -> Self {
        Self::named(name)
    }
}

impl fmt::Display for InputKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(&quoted(name)),
            Self::Location(location) => write!(f, "location {location}"),
        }
    }
}
