//! How a renderer stores its vertices, matched with a shader's inputs.

use std::fmt;
use std::ops::Range;

use super::ShaderInput;
use crate::error::{Detail, Error, ErrorKind, Result, bail, error_of, not_found, quoted};
use crate::reflect::compilers::dxc::is_same_semantic;
use crate::vulkan::Format;

/// The contents of a [`VkPipelineVertexInputStateCreateInfo`], fit to be a cache key.
///
/// ```
/// use spirv_lens::pipeline::{VertexElement, VertexLayout, VertexStream};
/// use spirv_lens::vulkan::Format;
///
#[doc = given!(module = "forward.vert")]
/// let inputs = module.entry_point("main")?.shader_inputs()?;
/// let layout = VertexLayout::new(&inputs, &[
///     VertexStream::per_vertex(["position"]),
///     VertexStream::per_vertex([
///         VertexElement::named("normal").format(Format::A2B10G10R10SnormPack32),
///         VertexElement::named("coords").format(Format::R16G16Sfloat),
///     ]),
/// ])?;
/// assert_eq!(layout.buffers()[1].stride(), 8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// [`VkPipelineVertexInputStateCreateInfo`]: https://docs.vulkan.org/refpages/latest/refpages/source/VkPipelineVertexInputStateCreateInfo.html
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "VkPipelineVertexInputStateCreateInfo")]
pub struct VertexLayout {
    buffers: Vec<VertexBuffer>,
    attributes: Vec<StreamAttribute>,
}

impl VertexLayout {
    /// Feeds a vertex stage's inputs from these streams. A stream's position is its binding number.
    ///
    /// # Errors
    ///
    /// If an input is fed twice or not at all, an element matches no input, a format is of another
    /// numeric class than its input, or an element is misaligned.
    pub fn new(inputs: &[ShaderInput], streams: &[VertexStream]) -> Result<Self> {
        let mut feeder = Feeder { inputs, streams, attributes: vec![None; inputs.len()] };
        let buffers = (0..).zip(streams).map(|(binding, stream)| feeder.add(binding, stream));
        let buffers = buffers.collect::<Result<_>>()?;
        let unfed = inputs.iter().zip(&feeder.attributes).filter(|(_, fed)| fed.is_none());
        let reason =
            "is in no stream, but Vulkan needs an attribute even for an unread input (07904)";
        let findings = Vec::from_iter(unfed.map(|(input, _)| finding(input, reason)));
        if !findings.is_empty() {
            return Err(Error::with_details(ErrorKind::InterfaceMismatch, "", findings));
        }
        Ok(Self { buffers, attributes: feeder.attributes.into_iter().flatten().collect() })
    }

    /// One buffer that has each of these locations in its format.
    pub(super) fn packed(inputs: impl Iterator<Item = Result<(u32, Format)>>) -> Result<Self> {
        let mut packing = Packer::EMPTY;
        let mut attributes = Vec::new();
        for input in inputs {
            let (location, format) = input?;
            let offset = packing.place(format, None) as u32;
            attributes.push(StreamAttribute { location, binding: 0, format, offset });
        }
        // The limit on locations keeps the vertex far below 4 GiB.
        let stride = packing.end.next_multiple_of(packing.alignment) as u32;
        let buffer = VertexBuffer { binding: 0, stride, is_per_instance: false };
        Ok(Self { buffers: Vec::from_iter(attributes.first().map(|_| buffer)), attributes })
    }

    /// The stride of the first buffer; 0 without one.
    pub fn stride(&self) -> u32 {
        self.buffers.first().map_or(0, |buffer| buffer.stride)
    }

    /// One buffer for each stream.
    pub fn buffers(&self) -> &[VertexBuffer] {
        &self.buffers
    }

    /// One attribute for each input, in the same order.
    ///
    /// ```
    /// # use spirv_lens::{pipeline::{VertexLayout, VertexStream}, vulkan::Format};
    #[doc = given!(vert = "forward.vert")]
    /// # let inputs = vert.entry_point("main")?.shader_inputs()?;
    /// let layout = VertexLayout::new(&inputs, &[VertexStream::per_vertex(["position", "normal", "coords"])])?;
    ///
    /// // layout(location = 2) in vec2 coords; after two vec3
    /// let coords = layout.attributes()[2];
    /// assert_eq!((coords.location(), coords.format(), coords.offset()), (2, Format::R32G32Sfloat, 24));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn attributes(&self) -> &[StreamAttribute] {
        &self.attributes
    }
}

/// A `VkVertexInputBindingDescription`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkVertexInputBindingDescription")]
pub struct VertexBuffer {
    binding: u32,
    stride: u32,
    is_per_instance: bool,
}

impl VertexBuffer {
    /// The number under which the buffer is bound.
    pub const fn binding(self) -> u32 {
        self.binding
    }

    /// The bytes from one vertex or instance to the next.
    pub const fn stride(self) -> u32 {
        self.stride
    }

    /// Whether the input rate is `VK_VERTEX_INPUT_RATE_INSTANCE`.
    pub const fn is_per_instance(self) -> bool {
        self.is_per_instance
    }
}

/// A `VkVertexInputAttributeDescription` of a [`VertexLayout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkVertexInputAttributeDescription")]
pub struct StreamAttribute {
    location: u32,
    binding: u32,
    format: Format,
    offset: u32,
}

impl StreamAttribute {
    /// The location that it feeds.
    pub const fn location(self) -> u32 {
        self.location
    }

    /// The number of the buffer that holds it.
    pub const fn binding(self) -> u32 {
        self.binding
    }

    /// The format in which it is stored.
    pub const fn format(self) -> Format {
        self.format
    }

    /// The bytes from the start of a vertex.
    pub const fn offset(self) -> u32 {
        self.offset
    }
}

struct Feeder<'i> {
    inputs: &'i [ShaderInput],
    streams: &'i [VertexStream],
    /// One for each input.
    attributes: Vec<Option<StreamAttribute>>,
}

/// The bytes of one vertex so far. They are counted in 64 bits, and checked at the end.
struct Packer {
    next: u64,
    end: u64,
    alignment: u64,
}

impl Packer {
    const EMPTY: Self = Self { next: 0, end: 0, alignment: 1 };

    /// Places a value, and returns its offset.
    fn place(&mut self, format: Format, wanted: Option<u32>) -> u64 {
        let alignment = u64::from(format.alignment());
        let offset = wanted.map_or(self.next.next_multiple_of(alignment), u64::from);
        self.next = offset + u64::from(format.size());
        self.end = self.end.max(self.next);
        self.alignment = self.alignment.max(alignment);
        offset
    }

    /// The `wanted` stride, or else the tightest, or why it cannot be.
    fn stride(&self, wanted: Option<u32>) -> Result<u32, String> {
        let Self { end, alignment, .. } = *self;
        let Ok(tightest) = u32::try_from(end.next_multiple_of(alignment)) else {
            return Err("its elements end beyond 4 GiB".to_owned());
        };
        let stride = wanted.unwrap_or(tightest);
        if u64::from(stride) % alignment != 0 {
            let rule = format!("must be a multiple of {alignment} (10389, 10390)");
            return Err(format!("its stride of {stride} {rule}"));
        }
        Ok(stride)
    }
}

impl Feeder<'_> {
    /// Places a stream's elements one after another, and feeds the inputs that they mean.
    fn add(&mut self, binding: u32, stream: &VertexStream) -> Result<VertexBuffer> {
        let mut packing = Packer::EMPTY;
        for (position, element) in stream.elements.iter().enumerate() {
            let meant = self.find(element)?;
            // For a shader without the input, nothing would tell how many columns to skip.
            let is_next_packed =
                stream.elements.get(position + 1).is_some_and(|it| it.offset.is_none());
            if element.is_optional && meant.len() > 1 && (is_next_packed || stream.stride.is_none())
            {
                let remedy = "give its stream a stride, and the next element an offset";
                bail!(InvalidArgument, "{} is an optional matrix or array: {remedy}", element.key);
            }
            // An element that the shader does not read still takes its bytes.
            if let Some(format) = element.format.filter(|_| meant.is_empty()) {
                packing.place(format, element.offset);
            }
            let mut wanted = element.offset;
            for at in meant {
                let ShaderInput { location, format, .. } = self.inputs[at];
                let format = element.format.unwrap_or(format);
                let offset = packing.place(format, wanted.take()) as u32;
                self.feed(at, StreamAttribute { location, binding, format, offset })?;
            }
        }
        let refuse = |fault| error_of!(InvalidArgument, "vertex stream {binding}: {fault}");
        let stride = packing.stride(stream.stride).map_err(refuse)?;
        Ok(VertexBuffer { binding, stride, is_per_instance: stream.is_per_instance })
    }

    /// The inputs that an element feeds; none only if it is optional.
    fn find(&self, element: &VertexElement) -> Result<Range<usize>> {
        let key = &element.key;
        let refuse = |kind, cause| Error::new(kind, format!("the vertex element {key} {cause}"));
        if element.is_optional && element.format.is_none() {
            return Err(refuse(ErrorKind::InvalidArgument, "is optional, so it needs a format"));
        }
        let name = match key {
            InputKey::Name(name) => name,
            InputKey::Location(location) => {
                return match self.inputs.iter().position(|input| input.location == *location) {
                    Some(at) => Ok(at..at + 1),
                    None if element.is_optional => Ok(0..0),
                    None => Err(refuse(ErrorKind::NotFound, "matches no input")),
                };
            }
        };
        let mut starts = self.starts(|input| input.name() == Some(name));
        if starts.is_empty() {
            starts = self.starts(|it| it.semantic().is_some_and(|own| is_same_semantic(own, name)));
        }
        if starts.is_empty() {
            starts = self.starts(|input| input.is_also_called(name) && !self.is_named_fully(input));
        }
        match starts[..] {
            [first] => {
                let further = self.inputs[first + 1..].iter().take_while(|input| input.continues);
                Ok(first..first + 1 + further.count())
            }
            [] if element.is_optional => Ok(0..0),
            [] => {
                let known = self.inputs.iter().filter(|input| !input.continues);
                Err(not_found("vertex input", name, known.filter_map(ShaderInput::name)))
            }
            _ => Err(refuse(ErrorKind::Ambiguous, "matches several inputs: give their locations")),
        }
    }

    /// Whether some element means this input by its location, its whole name or its semantic.
    fn is_named_fully(&self, input: &ShaderInput) -> bool {
        let mut elements = self.streams.iter().flat_map(|stream| &stream.elements);
        elements.any(|element| match &element.key {
            InputKey::Location(location) => input.location == *location,
            InputKey::Name(name) => {
                input.name() == Some(name)
                    || input.semantic().is_some_and(|own| is_same_semantic(own, name))
            }
        })
    }

    /// The indices of the inputs that are meant, without the further columns or elements of each.
    fn starts(&self, is_meant: impl Fn(&ShaderInput) -> bool) -> Vec<usize> {
        let is_start = |&at: &usize| !self.inputs[at].continues && is_meant(&self.inputs[at]);
        (0..self.inputs.len()).filter(is_start).collect()
    }

    fn feed(&mut self, at: usize, attribute: StreamAttribute) -> Result<()> {
        let input = &self.inputs[at];
        let StreamAttribute { format, offset, .. } = attribute;
        let refuse = |kind, reason: &str| Err(Error::detailed(kind, finding(input, reason)));
        if self.attributes[at].replace(attribute).is_some() {
            return refuse(ErrorKind::Conflict, "is fed twice");
        }
        if let Some(rule) = format_fault(input, format, self.inputs.get(at + 1)) {
            let reason = format!("reads {}, and {format} {rule}", input.format);
            return refuse(ErrorKind::InterfaceMismatch, &reason);
        }
        let alignment = format.alignment();
        if offset % alignment != 0 {
            let rule = format!("{format} needs a multiple of {alignment} (10389, 10390)");
            let reason = format!("has the offset {offset}, but {rule}");
            return refuse(ErrorKind::InvalidArgument, &reason);
        }
        Ok(())
    }
}

/// Why a format cannot feed an input. Numbers are VUID suffixes.
fn format_fault(
    input: &ShaderInput,
    format: Format,
    next: Option<&ShaderInput>,
) -> Option<&'static str> {
    let is_wide = |format: Format| format.alignment() == 8;
    let is_next_taken = next.is_some_and(|next| next.location == input.location.wrapping_add(1));
    if format.class() != input.format.class() {
        Some("is of another numeric class (08733)")
    } else if is_wide(format) != is_wide(input.format) {
        Some("must be 64-bit if the input is, and only then (08929, 08930)")
    } else if is_wide(format) && format.size() < input.format.size() {
        Some("has too few 64-bit components (09198)")
    } else if format.size() > 16 && is_next_taken {
        Some("would take the next input's location too")
    } else {
        None
    }
}

fn finding(input: &ShaderInput, reason: &str) -> Detail {
    let reason = format!("{} {reason}", input.describe());
    Detail::InvalidAttribute { location: input.location, reason }
}

/// The contents of one vertex buffer, for [`VertexLayout::new`](super::VertexLayout::new).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct VertexStream {
    elements: Vec<VertexElement>,
    stride: Option<u32>,
    is_per_instance: bool,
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
    key: InputKey,
    format: Option<Format>,
    offset: Option<u32>,
    is_optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum InputKey {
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
