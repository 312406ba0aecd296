//! Checks a Rust type against the block that it is meant to fill.

use std::any::TypeId;

use super::{Axis, Differences, Element, Leaf, Origin};
use crate::error::{Detail, Error, ErrorKind, HostFault, Result};
use crate::hash::FastSet;
use crate::limits::TYPE_DEPTH;
use crate::module::names::NameTable;
use crate::reflect::{Block, Field};
use crate::types::{Length, ScalarType, TypeIndex};

/// A type that [`Block::check_type`](crate::Block::check_type) can compare with a shader's.
///
/// Numbers and arrays have it, and generated structs can. [`host_type!`](crate::host_type)
/// implements it for a struct of your own.
pub trait HostType: 'static {
    /// Where the type's scalars lie.
    fn shape() -> HostShape;
}

macro_rules! numbers {
    ($($rust:ty => $scalar:ident),+) => {$(
        impl HostType for $rust {
            fn shape() -> HostShape {
                HostShape::scalar(ScalarType::$scalar)
            }
        }
    )+};
}

numbers! {
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64,
    f32 => F32, f64 => F64
}

impl<T: HostType, const N: usize> HostType for [T; N] {
    fn shape() -> HostShape {
        HostShape::of::<T>().array(N, size_of::<T>())
    }
}

/// Implements [`HostType`] for a struct, so that [`Block::check_type`](crate::Block::check_type)
/// can check it.
///
/// After `=`, a field can be given a [`HostShape`], which is taken on trust. That serves types
/// from other crates, half floats, and padded or row-major matrices.
///
/// ```
/// use spirv_lens::{host_type, reflect::HostShape};
///
/// # type Mat4 = [f32; 16];
/// #[repr(C)]
/// struct Camera {
///     view_projection: Mat4,
///     eye: [f32; 3],
///     _padding: f32,
/// }
/// host_type!(Camera { view_projection = HostShape::of::<[[f32; 4]; 4]>(), eye, _padding });
///
#[doc = given!(module = "forward.vert")]
/// module.binding("camera")?.block()?.check_type::<Camera>()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Every field must be named, or it does not compile:
///
/// ```compile_fail
/// struct Light { range: f32, kind: u32 }
/// spirv_lens::host_type!(Light { range });
/// ```
#[macro_export]
macro_rules! host_type {
    ($host:path { $($field:ident $(= $shape:expr)?),* $(,)? }) => {
        impl $crate::reflect::HostType for $host {
            fn shape() -> $crate::reflect::HostShape {
                let _names_every_field = |Self { $($field: _),* }: &Self| ();
                $crate::reflect::HostShape::structure()$(.field(
                    ::core::stringify!($field),
                    ::core::mem::offset_of!(Self, $field),
                    $crate::host_type!(@shape $field $($shape)?),
                ))*
            }
        }
    };
    (@shape $field:ident $shape:expr) => { $shape };
    (@shape $field:ident) => {{
        fn shape_of<Host, Field: $crate::reflect::HostType>(
            _: fn(&Host) -> *const Field,
        ) -> $crate::reflect::HostShape {
            $crate::reflect::HostShape::of::<Field>()
        }
        shape_of(|host: &Self| &raw const host.$field)
    }};
}

/// Where the scalars of a [`HostType`] lie.
///
/// Vectors and matrices are arrays here, with the source's indices. Build them from the last index
/// to the first:
///
/// ```
/// use spirv_lens::reflect::HostShape;
///
/// let padded_mat3 = HostShape::of::<[f32; 3]>().array(3, 16);
/// let row_major_mat4 = HostShape::of::<f32>().array(4, 16).array(4, 4);
/// ```
#[derive(Clone, Debug)]
pub struct HostShape {
    core: Innermost,
    /// The length and stride of each index, from the last.
    axes: Vec<(u64, u64)>,
}

#[derive(Clone, Debug)]
enum Innermost {
    Scalar(ScalarType),
    Struct(Vec<Part>),
    /// Described only when it is needed, as a type may stand in very many places.
    Type(TypeId, fn() -> HostShape),
}

/// A field of a struct.
#[derive(Clone, Debug)]
struct Part {
    /// Empty if it has none.
    name: &'static str,
    offset: u64,
    shape: HostShape,
}

impl HostShape {
    /// The shape of `T`.
    pub fn of<T: HostType>() -> Self {
        Self { core: Innermost::Type(TypeId::of::<T>(), T::shape), axes: Vec::new() }
    }

    /// One number, also of a type that Rust lacks.
    pub fn scalar(scalar: ScalarType) -> Self {
        Self { core: Innermost::Scalar(scalar), axes: Vec::new() }
    }

    /// A struct without fields so far.
    pub fn structure() -> Self {
        Self { core: Innermost::Struct(Vec::new()), axes: Vec::new() }
    }

    /// Adds a field to a struct. A field with an empty name is matched by its offset.
    ///
    /// Any other shape first becomes a struct that has it at offset 0, without a name.
    #[must_use]
    pub fn field(self, name: &'static str, offset: usize, shape: Self) -> Self {
        let mut parts = match self {
            Self { core: Innermost::Struct(parts), axes } if axes.is_empty() => parts,
            shape => vec![Part { name: "", offset: 0, shape }],
        };
        parts.push(Part { name, offset: offset as u64, shape });
        Self { core: Innermost::Struct(parts), axes: Vec::new() }
    }

    /// An array of `length` of this shape, with `stride` bytes from each to the next.
    #[must_use]
    pub fn array(mut self, length: usize, stride: usize) -> Self {
        self.axes.push((length as u64, stride as u64));
        self
    }
}

impl Part {
    fn is_padding(&self) -> bool {
        self.name.starts_with('_')
    }
}

impl Block<'_> {
    /// Checks that a `T` can be copied to the start of this block, at every depth but not behind
    /// device addresses: check each [pointee](Field::pointee) too.
    ///
    /// Offsets, scalar types, lengths and strides must agree. So must names, apart from case and
    /// underscores, where both sides have them. A host field whose name starts with `_` needs no
    /// partner. An array of any length, such as `[Light; 0]`, stands for a runtime array. Where the
    /// block has a [stride](Self::stride), `T` must have that size. For push constants that start above
    /// offset 0, `T` may also start there.
    ///
    /// [`host_type!`](crate::host_type) has an example.
    ///
    /// # Errors
    ///
    /// One error, with a [detail](Error::details) for every field that differs.
    pub fn check_type<T: HostType>(self) -> Result<()> {
        let host = HostShape::of::<T>();
        let root = self.root();
        let (level, mut faults) = best_level(root, &host, 0);
        if let Origin::Variable { is_push_constants: true, .. } = self.origin {
            // The host's struct may also start where the push range does.
            let start =
                root.source_fields().filter_map(|it| it.member()?.offset()).min().unwrap_or(0);
            if !faults.is_empty() && best_level(root, &host, start).1.is_empty() {
                faults.clear();
            }
        }
        // A pointer to a runtime array is not indexed, whatever stride it declares.
        let stride = if self.runtime_array().is_none() { self.stride() } else { None };
        verdict(level, size_of::<T>() as u64, stride.map(u64::from), faults)
    }
}

impl Field<'_> {
    /// Checks that a `T` can be copied to this field, at every depth but not behind device
    /// addresses, as [`Block::check_type`] does. A struct in an array must have the array's stride.
    ///
    /// # Errors
    ///
    /// One error, with a [detail](Error::details) for every field that differs.
    pub fn check_type<T: HostType>(self) -> Result<()> {
        let size = size_of::<T>() as u64;
        let mut faults = faults(self, &HostShape::of::<T>(), 0);
        // An element's padding reaches to the next element, so its padded size is the array's stride.
        let is_element = self.member().is_none() && self.at.room.is_some();
        let stride = if self.is_struct() && is_element { self.padded_size() } else { None };
        let name = self.name().map(str::to_owned);
        match (self.offset(), self.at.barrier) {
            (None, _) => faults.push(Detail::HostField { name, fault: HostFault::Unplaced }),
            // Copying the host's value must not reach the next field. A stride is checked more strictly.
            (Some(own), Some(next)) if stride.is_none() && size > next.saturating_sub(own) => {
                let fault = HostFault::Size { host: size, shader: next.saturating_sub(own) };
                faults.push(Detail::HostField { name, fault });
            }
            _ => {}
        }
        verdict(self, size, stride, faults)
    }
}

/// The host may have or lack each struct that holds nothing but another struct. This gives the
/// first level that matches, or else the one that the host was most likely written for.
fn best_level<'m>(root: Field<'m>, host: &HostShape, start: u64) -> (Field<'m>, Vec<Detail>) {
    let root_offset = root.offset().unwrap_or(0);
    let mut likely = (root, Vec::new());
    let mut is_named_by_host = false;
    for level in root.sole_structs() {
        let level_offset = level.offset().unwrap_or(0).saturating_sub(root_offset);
        let Some(start_in_level) = start.checked_sub(level_offset) else { break };
        let found = faults(level, host, start_in_level);
        if found.is_empty() {
            return (level, found);
        }
        let has_this_level = level.only_field().is_some_and(|only| starts_with(host, only.name()));
        if has_this_level || !is_named_by_host {
            likely = (level, found);
            is_named_by_host = has_this_level;
        }
    }
    likely
}

/// The result of a check with these faults, where the host's `size` must be the `stride` if there is one.
fn verdict(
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

/// The host's value starts `start` bytes into the shader's.
fn faults(shader: Field<'_>, host: &HostShape, start: u64) -> Vec<Detail> {
    let mut check = HostCheck::default();
    // The error's heading names a struct, so only another field's name starts the paths.
    if !shader.is_struct() {
        check.path.extend(shader.name());
    }
    check.value(shader, host, start);
    check.faults
}

/// Whether the host may be a struct that has a field of this name at its start.
fn starts_with(host: &HostShape, name: Option<&str>) -> bool {
    let Innermost::Type(_, describe) = host.core else { return false };
    let Innermost::Struct(parts) = describe().core else { return false };
    parts.iter().any(|part| part.offset == 0 && may_be(part, name))
}

/// Whether the names leave it open that these are the same field.
fn may_be(part: &Part, name: Option<&str>) -> bool {
    match name {
        Some(name) => part.name.is_empty() || loosely(part.name) == loosely(name),
        None => !part.is_padding(),
    }
}

/// A name without what two authors, or Rust and a shader, spell differently.
pub(crate) fn loosely(name: &str) -> String {
    name.trim_start_matches("r#").replace('_', "").to_ascii_lowercase()
}

/// A host's value, flattened as a shader's is.
struct HostLeaf {
    leaf: Leaf,
    /// The fields of the struct that is its element.
    parts: Vec<Part>,
    /// The Rust type of that struct, if one describes it as a whole.
    rust_type: Option<TypeId>,
}

impl HostLeaf {
    /// `None` for a hand-written shape that names itself.
    fn of(shape: &HostShape) -> Option<Self> {
        let mut shape = shape.clone();
        let mut axes = Vec::new();
        let mut rust_type = None;
        for _ in 0..TYPE_DEPTH {
            axes.extend(shape.axes.iter().rev().map(|&(length, stride)| Axis {
                length: Length::Fixed(length),
                stride: Some(stride.try_into().unwrap_or(u32::MAX)),
            }));
            let (element, parts) = match shape.core {
                Innermost::Scalar(scalar) => (Element::Scalar(scalar), Vec::new()),
                Innermost::Struct(parts) => (Element::Struct, parts),
                Innermost::Type(id, describe) => {
                    shape = describe();
                    rust_type = Some(id);
                    continue;
                }
            };
            let leaf = Leaf { offset: None, arrays: axes.len(), axes, element, indexing: None };
            return Some(Self { leaf, parts, rust_type });
        }
        None
    }

    /// What it holds, if its struct only pads one value.
    fn unwrapped(&self) -> Option<Self> {
        let mut parts = self.parts.iter().filter(|part| !part.is_padding());
        let only = parts.next().filter(|only| only.offset == 0 && parts.next().is_none())?;
        let inner = Self::of(&only.shape)?;
        Some(Self { leaf: self.leaf.clone().holding(inner.leaf), ..inner })
    }
}

#[derive(Default)]
struct HostCheck<'m> {
    /// The names from the block to the field at hand.
    path: Vec<&'m str>,
    /// Each pair of structs is compared once, however many paths lead to it.
    compared: FastSet<(TypeId, TypeIndex)>,
    faults: Vec<Detail>,
}

impl<'m> HostCheck<'m> {
    fn report(&mut self, fault: HostFault) {
        let name = if self.path.is_empty() { None } else { Some(self.path.join(".")) };
        self.faults.push(Detail::HostField { name, fault });
    }

    fn value(&mut self, whole: Field<'m>, shape: &HostShape, start: u64) {
        let Some(mut host) = HostLeaf::of(shape) else { return self.report(HostFault::Kind) };
        let mut leaf = Leaf::of(whole);
        let mut shader = whole.without_arrays();
        // A struct that only pads a value stands for that value, on the side that has too few indices.
        for _ in 0..TYPE_DEPTH {
            let host_is_behind = !shader.is_struct() || host.leaf.axes.len() < leaf.axes.len();
            let shader_is_behind =
                host.leaf.element != Element::Struct || leaf.axes.len() < host.leaf.axes.len();
            if let Some(inner) = host.unwrapped().filter(|_| host_is_behind) {
                host = inner;
            } else if let Some(only) = shader.wrapped_field().filter(|_| shader_is_behind) {
                leaf = leaf.holding(Leaf::of(only));
                shader = only.without_arrays();
            } else {
                break;
            }
        }
        if let Some(fault) = first_fault(leaf, host.leaf) {
            return self.report(fault);
        }
        let is_new = |id| self.compared.insert((id, shader.ty().index));
        if shader.is_struct() && host.rust_type.is_none_or(is_new) {
            self.fields(Field::of_type(shader.ty()), &host.parts, start);
        }
    }

    fn fields(&mut self, shader: Field<'m>, parts: &[Part], start: u64) {
        let mut partners = Partners::new(parts);
        for field in shader.source_fields() {
            let offset = field.offset().and_then(|offset| offset.checked_sub(start));
            let partner = partners.take(field.name(), offset);
            let own_name = partner.map(|part| part.name).filter(|name| !name.is_empty());
            self.path.push(field.name().or(own_name).unwrap_or("?"));
            match (partner, offset) {
                (_, None) => self.report(HostFault::Unplaced),
                (None, _) => self.report(HostFault::MissingOnHost),
                (Some(part), Some(offset)) => {
                    if part.offset != offset {
                        self.report(HostFault::Offset { host: part.offset, shader: offset });
                    }
                    self.value(field, &part.shape, 0);
                }
            }
            self.path.pop();
        }
        for (part, is_taken) in parts.iter().zip(partners.is_taken) {
            if !is_taken && !part.is_padding() {
                self.path.push(if part.name.is_empty() { "?" } else { part.name });
                self.report(HostFault::MissingInShader);
                self.path.pop();
            }
        }
    }
}

/// The outermost difference between the two, if they have one.
fn first_fault(shader: Leaf, host: Leaf) -> Option<HostFault> {
    for (own, hosts) in shader.axes.iter().zip(&host.axes) {
        let (Some(stride), Some(host_stride)) = (own.stride, hosts.stride) else {
            return Some(HostFault::Unplaced);
        };
        let host_length = hosts.length.fixed()?;
        match own.length {
            Length::Unknown => return Some(HostFault::Unplaced),
            Length::Fixed(length) if length != host_length => {
                return Some(HostFault::Length { host: host_length, shader: length });
            }
            _ if stride != host_stride => {
                return Some(HostFault::Stride { host: host_stride.into(), shader: stride.into() });
            }
            _ => {}
        }
    }
    let found = shader.differences(&host);
    if found.intersects(Differences::KIND | Differences::RANK) {
        return Some(HostFault::Kind);
    }
    let (shader, host) = shader.element.scalar().zip(host.element.scalar())?;
    found.intersects(Differences::FOR_CARRYING).then_some(HostFault::Scalar { host, shader })
}

/// A host struct's fields, each of which can be the partner of one field of the shader.
struct Partners<'h> {
    parts: &'h [Part],
    is_taken: Vec<bool>,
    /// By their loose names, and by their offsets as `@16`.
    table: NameTable,
}

impl<'h> Partners<'h> {
    fn new(parts: &'h [Part]) -> Self {
        let mut table = NameTable::default();
        for (at, part) in parts.iter().enumerate() {
            table.add(&loosely(part.name), at, part.is_padding());
            table.add(&format!("@{}", part.offset), at, part.is_padding());
        }
        table.sort();
        Self { parts, is_taken: vec![false; parts.len()], table }
    }

    /// The best partner for a field that is still free.
    fn take(&mut self, name: Option<&str>, offset: Option<u64>) -> Option<&'h Part> {
        let in_place = offset.map_or(&[][..], |offset| self.table.get(&format!("@{offset}")));
        let namesakes = name.map_or(&[][..], |name| self.table.get(&loosely(name)));
        let candidates = in_place.iter().chain(namesakes).map(|entry| entry.target);
        let free = candidates.filter(|&at| !self.is_taken[at] && may_be(&self.parts[at], name));
        // An exact name counts before a loose one, and then one in its place before any other.
        let at = free.min_by_key(|&at| Some(self.parts[at].name) != name)?;
        self.is_taken[at] = true;
        Some(&self.parts[at])
    }
}
