//! The two ends of a graphics pipeline: vertex attributes and color outputs.

use crate::error::{Error, ErrorKind, Result};
use crate::reflect::InterfaceVariable;
use crate::reflect::entry_point::EntryPoint;
use crate::reflect::interface::leaves::{Leaf, leaves};
use crate::reflect::interface::vector_format;
use crate::types::ScalarType;
use crate::vulkan::{Format, Stage};

/// What a vertex stage takes from its vertex buffers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VertexInput<'m> {
    attributes: Vec<VertexAttribute<'m>>,
    stride: u32,
}

impl<'m> VertexInput<'m> {
    /// The attributes by location. Vulkan needs them all, read or not.
    pub fn attributes(&self) -> &[VertexAttribute<'m>] {
        &self.attributes
    }

    /// The bytes of one tightly packed vertex.
    pub fn stride(&self) -> u32 {
        self.stride
    }
}

/// One `VkVertexInputAttributeDescription`. A 64-bit vector of three or four is one attribute
/// that takes the next location too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VertexAttribute<'m> {
    variable: InterfaceVariable<'m>,
    location: u32,
    format: Format,
    offset: u32,
}

impl<'m> VertexAttribute<'m> {
    /// The input that it feeds; the first, if several share the location.
    pub fn variable(self) -> InterfaceVariable<'m> {
        self.variable
    }

    /// Its location.
    pub fn location(self) -> u32 {
        self.location
    }

    /// The format that holds the shader's type as it is.
    pub fn format(self) -> Format {
        self.format
    }

    /// Its offset in a tightly packed vertex: in order of location, aligned to its component's size.
    pub fn offset(self) -> u32 {
        self.offset
    }
}

/// What a fragment stage writes to one color attachment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColorOutput<'m> {
    variable: InterfaceVariable<'m>,
    location: u32,
    scalar_type: ScalarType,
    components: u32,
}

impl<'m> ColorOutput<'m> {
    /// The output; the first, if several share the location.
    pub fn variable(self) -> InterfaceVariable<'m> {
        self.variable
    }

    /// The number of the color attachment.
    pub fn location(self) -> u32 {
        self.location
    }

    /// Which source of dual-source blending it is; 0 otherwise.
    pub fn index(self) -> u32 {
        self.variable.index()
    }

    /// The type of its components. The attachment's format must be of the same numeric kind.
    pub fn scalar_type(self) -> ScalarType {
        self.scalar_type
    }

    /// The number of components, up to the last that it has.
    pub fn components(self) -> u32 {
        self.components
    }
}

pub(crate) fn vertex_input(entry: EntryPoint<'_>) -> Result<VertexInput<'_>> {
    entry.require_stage(Stage::Vertex)?;
    let (mut attributes, mut end, mut alignment) = (Vec::new(), 0_u32, 1);
    for sharing in leaves(entry.inputs())?.chunk_by(|a, b| a.location == b.location) {
        let (Leaf { variable, location, scalar, .. }, components) = whole_location(sharing)?;
        let format = vector_format(scalar, components).ok_or_else(|| {
            Error::new(
                ErrorKind::Indeterminate,
                format!("no vertex format holds {}", sharing[0].describe()),
            )
        })?;
        let component_size = scalar.bits() / 8;
        let offset = end.next_multiple_of(component_size);
        (end, alignment) = (offset + components * component_size, alignment.max(component_size));
        attributes.push(VertexAttribute { variable, location, format, offset });
    }
    Ok(VertexInput { attributes, stride: end.next_multiple_of(alignment) })
}

pub(crate) fn color_outputs<'m>(entry: EntryPoint<'m>) -> Result<Vec<ColorOutput<'m>>> {
    entry.require_stage(Stage::Fragment)?;
    let mut outputs = leaves(entry.outputs())?;
    let attachment = |leaf: &Leaf<'m>| (leaf.location, leaf.variable.index());
    outputs.sort_by_key(attachment);
    let locations = outputs.chunk_by(|a, b| attachment(a) == attachment(b)).map(|sharing| {
        let (Leaf { variable, location, scalar, .. }, components) = whole_location(sharing)?;
        Ok(ColorOutput { variable, location, scalar_type: scalar, components })
    });
    locations.collect()
}

/// The first of the leaves that share a location, and the components that they need together.
fn whole_location<'m>(sharing: &[Leaf<'m>]) -> Result<(Leaf<'m>, u32)> {
    let first = sharing[0];
    if let Some(other) = sharing.iter().find(|leaf| leaf.scalar != first.scalar) {
        let message = format!(
            "location {} holds both {} and {}",
            first.location,
            first.describe(),
            other.describe()
        );
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    Ok((
        first,
        sharing.iter().map(|leaf| leaf.component / leaf.width() + leaf.length).max().unwrap_or(1),
    ))
}
