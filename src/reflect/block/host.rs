//! Checks a Rust struct against the block that it is meant to fill.

use super::{Block, Field};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::reflect::TypeKind;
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

    fn position(&self, name: &str) -> Option<usize> {
        let plain = |name: &str| name.trim_start_matches("r#").replace('_', "").to_lowercase();
        let exact = self.fields.iter().position(|field| field.name == name);
        exact.or_else(|| self.fields.iter().position(|field| plain(&field.name) == plain(name)))
    }

    /// What is out of place, with host offsets counted from `base` in the block.
    fn faults(&self, shader: Field<'_>, base: u64) -> Vec<String> {
        let mut faults = Vec::new();
        let mut is_matched = vec![false; self.fields.len()];
        for field in shader.fields() {
            let name = field.name().map_or_else(|| "a member without a name".to_owned(), quoted);
            let offset = field.offset().and_then(|offset| offset.checked_sub(base));
            match field.name().and_then(|name| self.position(name)) {
                Some(at) => {
                    is_matched[at] = true;
                    faults.extend(
                        self.fields[at]
                            .faults(field, offset)
                            .map(|fault| format!("{name} {fault}")),
                    );
                }
                None if field.length() == Some(Length::Runtime)
                    || field.name().is_some_and(is_padding) => {}
                None => faults.push(format!("{name} is missing on the host")),
            }
        }
        let unmatched = self.fields.iter().zip(is_matched).filter(|(field, is_matched)| {
            !is_matched && !field.name.starts_with('_') && !is_padding(&field.name)
        });
        faults.extend(
            unmatched.map(|(field, _)| format!("{} is not in the shader", quoted(&field.name))),
        );
        faults
    }
}

fn is_padding(name: &str) -> bool {
    name.starts_with("_pad")
        || name.starts_with("pad")
            && !name[3..].trim_start_matches("ding").contains(char::is_alphabetic)
}

impl HostField {
    fn faults(&self, shader: Field<'_>, offset: Option<u64>) -> impl Iterator<Item = String> {
        let (Some(offset), Some(size)) = (offset, shader.size()) else {
            return [Some("has no known offset and size in the shader".to_owned()), None]
                .into_iter()
                .flatten();
        };
        // A three-component vector or a struct may take its padding along. Anything else that is
        // larger has other strides or another type.
        let fits = match shader.ty().kind() {
            TypeKind::Array { length: Length::Runtime, stride, .. } => {
                self.size.checked_rem(stride.unwrap_or(0).into()) == Some(0)
            }
            TypeKind::Vector { length: 3, .. } if self.size == size / 3 * 4 => {
                has_room(shader, self.size)
            }
            TypeKind::Struct => self.size >= size && has_room(shader, self.size),
            _ => self.size == size,
        };
        let misplaced = (self.offset != offset).then(|| {
            format!("is at offset {} on the host and {offset} in the shader", self.offset)
        });
        let missized = (!fits)
            .then(|| format!("has {} bytes on the host and {size} in the shader", self.size));
        [misplaced, missized].into_iter().flatten()
    }
}

fn has_room(field: Field<'_>, bytes: u64) -> bool {
    let is_last = field.member().is_some_and(|member| member.row().next_offset.is_none());
    let size = field.padded_size().unwrap_or(0);
    bytes <= if is_last { size.checked_next_multiple_of(16).unwrap_or(size) } else { size }
}

fn verdict(shader: Field<'_>, faults: &[String]) -> Result<()> {
    if faults.is_empty() {
        return Ok(());
    }
    let message =
        format!("the host struct does not match `{}`: {}", shader.ty(), faults.join("; "));
    Err(Error::new(ErrorKind::HostMismatch, message))
}

impl Block<'_> {
    /// Checks that a host struct can be copied to the start of this block: the same fields, at
    /// the same offsets, with the same sizes. Fields named like `_padding` or `pad0` need no
    /// partner, nor does a runtime array. For push constants that start above offset 0, the
    /// struct may also start there.
    ///
    /// Types are not compared. A nested struct counts as one field here: check its own fields with
    /// [`Field::check_host`].
    ///
    /// # Errors
    ///
    /// One error that names every field that is out of place.
    pub fn check_host(self, host: &HostLayout) -> Result<()> {
        let is_wrapper = |only: &Field<'_>| {
            only.ty().is_struct() && only.name().is_none_or(|name| host.position(name).is_none())
        };
        let shader = self.root.only_field().filter(is_wrapper).unwrap_or(self.root);
        let faults = host.faults(shader, 0);
        let lowest = shader.fields().filter_map(Field::offset).min().unwrap_or(0);
        let is_push_range = self.is_push_constants && host.faults(shader, lowest).is_empty();
        verdict(shader, if is_push_range { &[] } else { &faults })
    }
}

impl Field<'_> {
    /// Checks a host struct against this struct, as [`Block::check_host`] does. For an array of
    /// structs it checks an element, and that the host struct's size is the array's stride.
    ///
    /// # Errors
    ///
    /// One error that names every field that is out of place.
    pub fn check_host(self, host: &HostLayout) -> Result<()> {
        let (mut shader, mut stride) = (self, None);
        while let Some(element) = shader.length().and_then(|_| shader.element(0)) {
            (shader, stride) = (element, shader.array_stride().map(u64::from));
        }
        let is_element = self.member().is_none();
        let stride = stride.or(self.padded_size().filter(|_| is_element));
        let mut faults = host.faults(shader, shader.offset().unwrap_or(0));
        if let Some(stride) = stride.filter(|&stride| stride != host.size) {
            faults.push(format!(
                "the struct has {} bytes on the host and the array's stride is {stride}",
                host.size
            ));
        }
        verdict(shader, &faults)
    }
}
