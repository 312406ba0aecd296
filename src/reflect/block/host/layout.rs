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

    fn of(&self, field: Field<'_>) -> Option<usize> {
        let name = field.name()?;
        self.exact.get(name).or_else(|| self.loose.get(&loosely(name))).copied()
    }

    /// What is out of place, with host offsets counted from `base` in the block.
    fn faults(&self, shader: Field<'_>, base: u64) -> Vec<Detail> {
        let (mut faults, mut is_matched) = (Vec::new(), vec![false; self.host.fields.len()]);
        let mut report = |name: Option<&str>, fault| {
            faults.push(Detail::HostField { name: name.map(str::to_owned), fault })
        };
        // The host may have one of naga's split matrices whole, or column by column.
        let is_apart = |matrix: &Field<'_>| {
            self.of(*matrix).is_none() && matrix.element(0).and_then(|it| self.of(it)).is_some()
        };
        let fields = shader.source_fields().flat_map(|field| {
            let columns = Some(field)
                .filter(is_apart)
                .map(|matrix| (0..).map_while(move |at| matrix.element(at)));
            columns.is_none().then_some(field).into_iter().chain(columns.into_iter().flatten())
        });
        for field in fields {
            match self.of(field) {
                Some(at) => {
                    is_matched[at] = true;
                    let offset = field.offset().and_then(|offset| offset.checked_sub(base));
                    self.host.fields[at]
                        .faults(field, offset)
                        .into_iter()
                        .flatten()
                        .for_each(|fault| report(field.name(), fault));
                }
                None if field.length() == Some(Length::Runtime)
                    || field.name().is_some_and(is_padding) => {}
                None => report(field.name(), HostFault::MissingOnHost),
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

pub(crate) fn is_padding(name: &str) -> bool {
    name.starts_with("_pad")
        || name.starts_with("pad")
            && !name[3..].trim_start_matches("ding").contains(char::is_alphabetic)
}

impl HostField {
    fn faults(&self, shader: Field<'_>, offset: Option<u64>) -> [Option<HostFault>; 2] {
        let (Some(offset), Some(size)) = (offset, shader.size()) else {
            return [Some(HostFault::Unplaced), None];
        };
        // A three-component vector or a struct may take its padding along. Anything else that is
        // larger has other strides or another type.
        let fits = match shader.kind() {
            FieldKind::Array { length: Length::Runtime, stride } => {
                self.size.checked_rem(stride.unwrap_or(0).into()) == Some(0)
            }
            FieldKind::Vector { length: 3, .. } if self.size == size / 3 * 4 => {
                has_room(shader, self.size)
            }
            FieldKind::Struct => self.size >= size && has_room(shader, self.size),
            _ => self.size == size,
        };
        [
            (self.offset != offset)
                .then_some(HostFault::Offset { host: self.offset, shader: offset }),
            (!fits).then_some(HostFault::Size { host: self.size, shader: size }),
        ]
    }
}

fn has_room(field: Field<'_>, bytes: u64) -> bool {
    let is_last = field.member().is_some_and(|member| member.row().next_offset.is_none());
    let size = field.padded_size().unwrap_or(0);
    bytes <= if is_last { size.checked_next_multiple_of(16).unwrap_or(size) } else { size }
}

pub(super) fn verdict(
    shader: Field<'_>,
    size: u64,
    stride: Option<u64>,
    mut faults: Vec<Detail>,
) -> Result<()> {
    let stride = stride.filter(|&stride| stride != size);
    faults.extend(stride.map(|stride| Detail::HostStride { size, stride }));
    if faults.is_empty() {
        return Ok(());
    }
    let heading = format!("the host struct does not match `{}`", shader.type_name());
    Err(Error::with_details(ErrorKind::HostMismatch, heading, faults))
}

pub(crate) fn check_block(block: Block<'_>, host: &HostLayout) -> Result<()> {
    let (partners, mut shader) = (Partners::new(host), block.root());
    while let Some(only) = shader
        .only_field()
        .filter(|&only| only.kind() == FieldKind::Struct && partners.of(only).is_none())
    {
        shader = only;
    }
    let mut faults = partners.faults(shader, 0);
    if let Origin::Variable { is_push_constants: true, .. } = block.origin {
        let lowest = shader.fields().filter_map(Field::offset).min().unwrap_or(0);
        if partners.faults(shader, lowest).is_empty() {
            faults.clear();
        }
    }
    verdict(shader, host.size, block.stride().map(u64::from), faults)
}

pub(crate) fn check_field(field: Field<'_>, host: &HostLayout) -> Result<()> {
    let (mut shader, mut stride) = (field, None);
    while let (FieldKind::Array { stride: own, .. }, Some(element)) =
        (shader.kind(), shader.element(0))
    {
        (shader, stride) = (element, own.map(u64::from));
    }
    if let Some(pointee) = shader.pointee() {
        return check_block(pointee, host);
    }
    let stride = stride.or(stride_around(field));
    verdict(
        shader,
        host.size,
        stride,
        Partners::new(host).faults(shader, shader.offset().unwrap_or(0)),
    )
}

/// The stride of the array that a field is an element of.
pub(super) fn stride_around(field: Field<'_>) -> Option<u64> {
    let is_element =
        field.member().is_none() && field.chain().is_none_or(|chain| !chain.is_empty());
    field.padded_size().filter(|_| is_element)
}
