//! The shallow check of a host struct: the names, offsets and sizes of its own fields.

use std::collections::HashMap;

use crate::error::{Detail, Error, ErrorKind, HostFault, Result};
use crate::reflect::block::{Block, Field, FieldKind, Origin};
use crate::types::Length;

/// The layout of a `#[repr(C)]` struct on the host. [`host_layout!`](crate::host_layout) makes one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostLayout {
    size: u64,
    fields: Vec<HostField>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct HostField {
    name: String,
    offset: u64,
    size: u64,
}

/// Describes a struct and the fields named, for [`Block::check_host`](crate::Block::check_host).
/// That check does not see types; [`host_type!`](crate::host_type) serves the one that does.
///
/// ```
/// #[repr(C)]
/// struct Camera {
///     view_projection: [[f32; 4]; 4],
///     eye: [f32; 3],
///     _padding: f32,
/// }
///
/// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
/// # let module = spirv_lens::Module::from_bytes(&bytes)?;
/// let host = spirv_lens::host_layout!(Camera { view_projection, eye });
/// module.binding("camera")?.block()?.check_host(&host)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[macro_export]
macro_rules! host_layout {
    ($host:path { $($field:ident),* $(,)? }) => {{
        // The closure is never called: it only lets the compiler infer the field's type. It returns
        // a raw pointer because a reference to a field of a packed struct does not compile.
        fn size_of_field<Host, Field>(_: fn(&Host) -> *const Field) -> usize {
            ::core::mem::size_of::<Field>()
        }
        $crate::reflect::HostLayout::new(::core::mem::size_of::<$host>())$(.field(
            ::core::stringify!($field),
            ::core::mem::offset_of!($host, $field),
            size_of_field(|host: &$host| &raw const host.$field),
        ))*
    }};
}

impl HostLayout {
    /// A struct of this many bytes, without fields so far.
    pub fn new(size: usize) -> Self {
        Self { size: size as u64, fields: Vec::new() }
    }

    /// Adds a field. Its name is the shader's, apart from case and underscores.
    #[must_use]
    pub fn field(mut self, name: impl Into<String>, offset: usize, size: usize) -> Self {
        self.fields.push(HostField { name: name.into(), offset: offset as u64, size: size as u64 });
        self
    }
}

/// A host struct's fields by name: as they are spelled, and without case and underscores.
struct Partners<'h> {
    host: &'h HostLayout,
    exact: HashMap<&'h str, usize>,
    loose: HashMap<String, usize>,
}

/// A name without what Rust and shaders spell differently.
pub(super) fn loosely(name: &str) -> String {
    name.trim_start_matches("r#").replace('_', "").to_lowercase()
}

impl<'h> Partners<'h> {
    fn new(host: &'h HostLayout) -> Self {
        // In reverse, so that the first of two equal names stays.
        let names =
            host.fields.iter().enumerate().rev().map(|(at, field)| (field.name.as_str(), at));
        Self {
            host,
            exact: names.clone().collect(),
            loose: names.map(|(name, at)| (loosely(name), at)).collect(),
        }
    }

    /// The index of the host's field for a field of the shader.
    fn of(&self, field: Field<'_>) -> Option<usize> {
        let name = field.name()?;
        self.exact.get(name).or_else(|| self.loose.get(&loosely(name))).copied()
    }

    /// A struct's fields. The host may have one of naga's split matrices whole, or column by column.
    fn fields_as_on_host<'m>(&self, shader: Field<'m>) -> Vec<Field<'m>> {
        let mut fields = Vec::new();
        for field in shader.source_fields() {
            // Only the columns of a split matrix are members with names of their own. The elements of
            // any other field have no name, so they never find a partner.
            let host_has_first_column = field.element(0).is_some_and(|it| self.of(it).is_some());
            let host_has_whole = self.of(field).is_some();
            if host_has_first_column && !host_has_whole {
                fields.extend((0..).map_while(|column| field.element(column)));
            } else {
                fields.push(field);
            }
        }
        fields
    }

    /// What is out of place, with host offsets counted from `base` in the block.
    fn faults(&self, shader: Field<'_>, base: u64) -> Vec<Detail> {
        let mut faults = Vec::new();
        let mut report = |name: Option<&str>, fault| {
            faults.push(Detail::HostField { name: name.map(str::to_owned), fault })
        };
        let mut is_matched = vec![false; self.host.fields.len()];
        for field in self.fields_as_on_host(shader) {
            let is_optional =
                field.length() == Some(Length::Runtime) || field.name().is_some_and(is_padding);
            if let Some(at) = self.of(field) {
                is_matched[at] = true;
                let offset = field.offset().and_then(|offset| offset.checked_sub(base));
                for fault in self.host.fields[at].faults(field, offset) {
                    report(field.name(), fault);
                }
            } else if !is_optional {
                report(field.name(), HostFault::MissingOnHost);
            }
        }
        for (field, is_matched) in self.host.fields.iter().zip(is_matched) {
            if !is_matched && !field.name.starts_with('_') && !is_padding(&field.name) {
                report(Some(&field.name), HostFault::MissingInShader);
            }
        }
        faults
    }
}

/// True of names such as `_pad`, `pad0` and `padding_1`, but not of `paddle`.
pub(crate) fn is_padding(name: &str) -> bool {
    match name.strip_prefix("pad") {
        Some(rest) => !rest.trim_start_matches("ding").contains(char::is_alphabetic),
        None => name.starts_with("_pad"),
    }
}

impl HostField {
    /// `offset` is the shader's, counted as the host counts.
    fn faults(&self, shader: Field<'_>, offset: Option<u64>) -> Vec<HostFault> {
        let (Some(offset), Some(size)) = (offset, shader.size()) else {
            return vec![HostFault::Unplaced];
        };
        let fits = match shader.kind() {
            // The host may have any whole number of elements.
            FieldKind::Array { length: Length::Runtime, stride } => match stride {
                Some(0) | None => false,
                Some(stride) => self.size % u64::from(stride) == 0,
            },
            // The host may have a fourth component, if that lies in the shader's padding.
            FieldKind::Vector { length: 3, .. } => {
                let component_size = size / 3;
                if self.size == 4 * component_size {
                    has_room(shader, self.size)
                } else {
                    self.size == size
                }
            }
            // The host's struct may include the padding that follows the shader's.
            FieldKind::Struct => self.size >= size && has_room(shader, self.size),
            // Anything else that differs in size has other strides or another type.
            _ => self.size == size,
        };
        let mut faults = Vec::new();
        if self.offset != offset {
            faults.push(HostFault::Offset { host: self.offset, shader: offset });
        }
        if !fits {
            faults.push(HostFault::Size { host: self.size, shader: size });
        }
        faults
    }
}

/// Whether a field and the padding after it have at least this many bytes.
fn has_room(field: Field<'_>, bytes: u64) -> bool {
    let mut room = field.padded_size().unwrap_or(0);
    let is_last = field.member().is_some_and(|member| member.row().next_offset.is_none());
    if is_last {
        // SPIR-V declares no padding after a struct's last member, but a host struct that follows
        // std140 has some, up to a multiple of 16. No later member of the struct is in its way.
        room = room.checked_next_multiple_of(16).unwrap_or(room);
    }
    bytes <= room
}

/// The result of a check with these faults, where the host's `size` must be the `stride` if there is one.
pub(super) fn verdict(
    shader: Field<'_>,
    size: u64,
    stride: Option<u64>,
    mut faults: Vec<Detail>,
) -> Result<()> {
    if let Some(stride) = stride.filter(|&stride| stride != size) {
        faults.push(Detail::HostStride { size, stride });
    }
    if faults.is_empty() {
        return Ok(());
    }
    let heading = format!("the host struct does not match `{}`", shader.type_name());
    Err(Error::with_details(ErrorKind::HostMismatch, heading, faults))
}

pub(crate) fn check_block(block: Block<'_>, host: &HostLayout) -> Result<()> {
    let partners = Partners::new(host);
    // A block may hold nothing but one struct, and that struct likewise. The host is compared with the
    // innermost of those, unless it has a field for one of them: then with the struct around that one.
    let mut shader = block.root();
    let inner_structs = block.root().sole_structs().skip(1);
    for inner in inner_structs {
        if partners.of(inner).is_some() {
            break;
        }
        shader = inner;
    }
    let mut faults = partners.faults(shader, 0);
    if let Origin::Variable { is_push_constants: true, .. } = block.origin {
        // The struct may also start where the push range does.
        let lowest = shader.fields().filter_map(Field::offset).min().unwrap_or(0);
        if partners.faults(shader, lowest).is_empty() {
            faults.clear();
        }
    }
    verdict(shader, host.size, block.stride().map(u64::from), faults)
}

pub(crate) fn check_field(field: Field<'_>, host: &HostLayout) -> Result<()> {
    let mut shader = field;
    let mut stride = None;
    // The host struct stands for one element of the innermost array, and must have that array's stride.
    while let FieldKind::Array { stride: array_stride, .. } = shader.kind() {
        let Some(element) = shader.element(0) else { break };
        shader = element;
        stride = array_stride.map(u64::from);
    }
    if let Some(pointee) = shader.pointee() {
        return check_block(pointee, host);
    }
    let faults = Partners::new(host).faults(shader, shader.offset().unwrap_or(0));
    verdict(shader, host.size, stride.or(stride_around(field)), faults)
}

/// The stride of the array that a field is an element of.
pub(super) fn stride_around(field: Field<'_>) -> Option<u64> {
    let is_whole_block = field.chain().is_some_and(|chain| chain.is_empty());
    if field.member().is_some() || is_whole_block {
        return None;
    }
    // Any other field was reached by an index. An element's padding reaches to the next element, so
    // its padded size is the stride.
    field.padded_size()
}
