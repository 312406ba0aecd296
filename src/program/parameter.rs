//! [`Parameter`], and all its public methods.

use std::fmt;
use std::sync::Arc;

use super::declaration::Site;
use super::{Program, Resource, carry, names};
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::PushRange;
use crate::reflect::block::lattice::{Lattice, Refusal};
use crate::reflect::block::position::Position;
use crate::reflect::{Field, OwnedValue, Value};

/// The memory that a [`Parameter`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// The buffer behind a descriptor.
    #[non_exhaustive]
    Buffer {
        /// The descriptor's set.
        set: u32,
        /// The descriptor's number within the set.
        binding: u32,
        /// The descriptor's element in an array; 0 outside one.
        element: u32,
    },
    /// The push constants. Offsets count from the start of all of them, whatever the ranges are.
    PushConstants,
    /// A record in the shader binding table. Offsets count from the end of the group's handle.
    ShaderRecord,
    /// Memory behind a device address. Offsets count from that address.
    Pointee,
}

/// A value in a [`Program`]'s buffers or push constants, with its place. It borrows nothing, so
/// look it up once and keep it. Writing through it allocates nothing.
#[derive(Clone)]
#[doc(alias("uniform", "ShaderCursor"))]
pub struct Parameter {
    program: Program,
    path: Arc<str>,
    pub(super) declaration: usize,
    /// In the binding's array of descriptors.
    element: u32,
    at: Position,
    lattice: Result<Lattice, Refusal>,
}

impl Parameter {
    pub(super) fn new(
        program: &Program,
        path: &str,
        declaration: usize,
        element: u32,
        field: Field<'_>,
    ) -> Self {
        Self {
            program: program.clone(),
            path: path.into(),
            declaration,
            element,
            at: field.at,
            lattice: Lattice::of(field),
        }
    }

    /// The path that leads to it. After a [`pointee`](Self::pointee), it is for people only.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Which memory it is in.
    pub fn place(&self) -> Place {
        match self.program.declaration(self.declaration).site {
            _ if self.at.is_behind_pointer => Place::Pointee,
            Site::Binding(set, binding) => Place::Buffer { set, binding, element: self.element },
            Site::Push => Place::PushConstants,
            Site::Record => Place::ShaderRecord,
        }
    }

    /// The buffer that it is in, if that is bound through a descriptor.
    pub fn resource(&self) -> Option<Resource> {
        (!self.at.is_behind_pointer)
            .then(|| names::list::descriptor(&self.program, self.declaration, self.element))?
    }

    /// The [segments](crate::PipelineLayout::push_segments) that must be pushed for a new value to
    /// reach the stages: one, unless it lies across the edge of a range. None outside push constants.
    pub fn push_segments(&self) -> impl Iterator<Item = PushRange> + Clone + use<> {
        let own = self
            .as_field()
            .extent()
            .filter(|_| self.place() == Place::PushConstants)
            .unwrap_or_default();
        let overlaps = move |segment: &PushRange| {
            own.start < segment.bytes().end as u64 && u64::from(segment.offset()) < own.end
        };
        self.program.layout().push_segments().into_iter().filter(overlaps)
    }

    /// The [kind](Field::kind), [offset](Field::offset), [bytes](Field::bytes) and strides.
    pub fn as_field(&self) -> Field<'_> {
        Field { module: self.program.variable(self.declaration).module, at: self.at }
    }

    /// The parameter at a path that starts here, such as `rough` or `[2].color`.
    ///
    /// # Errors
    ///
    /// As [`Field::field`].
    pub fn parameter(&self, path: &str) -> Result<Self> {
        let separator = if path.starts_with('[') { "" } else { "." };
        Ok(self.at(&format!("{}{separator}{path}", self.path), self.as_field().field(path)?))
    }

    /// For a device address, what the source reads as `pointer[index]`. Its offsets count from the
    /// address, so write it into the bytes of the buffer that the address leads to.
    ///
    /// # Errors
    ///
    /// If it is not a typed device address, or the index is above 0 and the shader has no stride for it.
    pub fn pointee(&self, index: u64) -> Result<Self> {
        let field = self.as_field();
        let refuse =
            |cause| Error::new(ErrorKind::InvalidArgument, format!("{} {cause}", field.describe()));
        let block =
            field.pointee().ok_or_else(|| refuse("is not a device address with a known type"))?;
        let element = match block.stride() {
            Some(stride) => block.root().shifted(index, stride),
            None => (index == 0).then(|| block.root()),
        };
        let element =
            element.ok_or_else(|| refuse("has no such element: the shader does not index it"))?;
        Ok(self.at(&format!("{}[{index}]", self.path), element))
    }

    /// Writes a [`Value`] into the bytes of the whole [place](Self::place), and leaves all padding as it is.
    ///
    /// # Errors
    ///
    /// As [`Field::write`]. Nothing is written then.
    #[inline]
    pub fn write(&self, buffer: &mut [u8], value: impl Value) -> Result<()> {
        let lattice = self.lattice.as_ref().map_err(|&refusal| self.explain(refusal))?;
        lattice.write(buffer, &value).map_err(|refusal| self.explain(refusal))
    }

    /// Reads an [`OwnedValue`] from the bytes of the whole [place](Self::place).
    ///
    /// # Errors
    ///
    /// As [`Field::read`].
    pub fn read<T: OwnedValue>(&self, buffer: &[u8]) -> Result<T> {
        self.lattice
            .and_then(|lattice| lattice.read(buffer))
            .map_err(|refusal| self.explain(refusal))
    }

    /// After a reload, copies the values of the `old` parameter to this one by name, at every depth.
    /// Both are usually a whole block. Arrays and vectors keep the elements that both have.
    ///
    /// Returns the paths that got no value, because they are new or have another type: a member, or
    /// an element such as `layers[3]`. Their bytes stay as they are. So do the elements of a runtime
    /// array beyond the old buffer, which are not listed.
    ///
    /// # Errors
    ///
    /// If a buffer is too short, or a field has no safe place. Nothing is written then.
    pub fn carry_over(
        &self,
        buffer: &mut [u8],
        old: &Self,
        old_buffer: &[u8],
    ) -> Result<Vec<String>> {
        carry::carry_over(self, buffer, old.as_field(), old_buffer)
    }

    fn at(&self, path: &str, field: Field<'_>) -> Self {
        Self::new(&self.program, path, self.declaration, self.element, field)
    }

    #[cold]
    fn explain(&self, refusal: Refusal) -> Error {
        refusal.explain(self.as_field(), Some(&self.path))
    }
}

impl fmt::Debug for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = self.as_field();
        f.debug_struct("Parameter")
            .field("path", &self.path)
            .field("place", &self.place())
            .field("offset", &field.offset())
            .field("kind", &field.kind())
            .finish_non_exhaustive()
    }
}
