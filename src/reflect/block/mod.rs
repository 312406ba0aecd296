//! The layout of a block: where each of its fields lies, and how values get there.

#[cfg(feature = "serde")]
pub(crate) mod data;
mod field;
mod host;
mod lattice;
mod leaf;
mod merged;
pub(crate) mod path;
mod position;
mod value;

pub use self::field::{Field, FieldKind};
pub(crate) use self::host::loosely;
pub use self::host::{HostShape, HostType};
pub(crate) use self::lattice::{Lattice, Refusal, check_address};
pub(crate) use self::leaf::{Axis, Differences, Element, Leaf};
pub(crate) use self::merged::{DeclaredField, Merged, Unresolved};
pub(crate) use self::path::{Miss, Segment};
pub(crate) use self::position::{MatrixForms, Position, Storage, TypeKey, size_of_scalar};
pub use self::value::{OwnedValue, Value};
use super::{Type, compilers, view_traits};
use crate::error::{Result, bail, error_of};
use crate::types::Length;

/// The layout of a uniform buffer, a storage buffer, push constants, a shader record, or what a
/// device address points to.
///
/// See [offset and stride assignment](https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-resources-layout).
///
/// ```
#[doc = given!(module = "particles.comp")]
/// let swarm = module.binding("swarm")?.block()?;
/// assert_eq!(swarm.field("particles[3].velocity")?.bytes()?, 128..140);
/// assert_eq!(swarm.size_with(100)?, 16 + 100 * 32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias("ReflectBlockVariable", "cbuffer", "UBO", "SSBO"))]
pub struct Block<'m> {
    ty: Type<'m>,
    origin: Origin<'m>,
}

/// How a block was reached, which some of its methods depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Origin<'m> {
    /// From a variable, whose name a path may start with. `base` is added to every offset.
    Variable { name: Option<&'m str>, is_push_constants: bool, base: u32 },
    /// From a struct type. The stride is that of the device addresses that point to it.
    Type { stride: Option<u32> },
    /// From a device address.
    Pointer { stride: Option<u32> },
}

view_traits!(Block, identity: |block| (block.ty, block.origin), debug: ty size);

impl<'m> Block<'m> {
    pub(crate) fn new(ty: Type<'m>, origin: Origin<'m>) -> Self {
        Self { ty, origin }
    }

    /// The block's type: a struct, or behind a device address any type.
    pub fn ty(self) -> Type<'m> {
        self.ty
    }

    /// Where the furthest member ends, not rounded up. A runtime array adds nothing to it.
    pub fn size(self) -> Option<u64> {
        match self.origin {
            Origin::Variable { base, .. } => self.ty.size()?.checked_add(base.into()),
            _ => self.ty.size(),
        }
    }

    /// Behind a device address, the bytes from `pointer[0]` to `pointer[1]`, if the shader has them.
    #[doc(alias = "ArrayStride")]
    pub fn stride(self) -> Option<u32> {
        match self.origin {
            Origin::Type { stride } | Origin::Pointer { stride } => stride,
            Origin::Variable { .. } => None,
        }
    }

    /// The top-level fields as the source declares them, in its order. [`ty`](Self::ty) has the
    /// module's view, with the structs that compilers add.
    ///
    /// A block that is one array or value in the source, as a structured buffer is, has that as its
    /// only field, without a name.
    pub fn fields(self) -> impl ExactSizeIterator<Item = Field<'m>> + Clone + use<'m> {
        let contents = self.contents();
        let fields =
            if contents.is_struct() { contents.source_fields().collect() } else { vec![contents] };
        fields.into_iter()
    }

    /// The whole block as the source declares it, without the structs that a compiler puts around
    /// it. For a `StructuredBuffer<Light>`, that is the array of lights.
    pub(crate) fn contents(self) -> Field<'m> {
        let mut field = self.root().unwrapped();
        while let Some(inner) = field.only_field().filter(|&only| compilers::is_wrapped(only)) {
            field = inner;
        }
        field
    }

    /// The field at a path such as `lights[2].color`. Indices are the source's.
    ///
    /// The same path works for GLSL, HLSL, Slang and WGSL:
    ///
    /// - The path may start with the variable's name.
    /// - A block that holds only a struct, as a `cbuffer` often does, stands for that struct.
    /// - A block that holds only an array, as a structured buffer does, takes `[3].position`.
    /// - Behind a device address with a [stride](Self::stride), `[3]` is `pointer[3]`.
    /// - A member's position can stand for its name, as in `1[2].0`, for a module without names.
    ///
    /// # Errors
    ///
    /// If the path is malformed, a name is unknown or ambiguous, or an index is out of range.
    pub fn field(self, path: &str) -> Result<Field<'m>> {
        let found = path::in_block(self, &path::parse(path)?);
        found.map_err(|miss| path::within(path, miss.explain()))
    }

    /// The runtime array at the block's end.
    pub fn runtime_array(self) -> Option<Field<'m>> {
        let last = self.root().last_field();
        (last.length() == Some(Length::Runtime)).then_some(last)
    }

    /// The bytes that a buffer needs for its runtime array to have `elements` elements.
    ///
    /// # Errors
    ///
    /// If it has no runtime array, if the device decides its layout, or on overflow.
    pub fn size_with(self, elements: u64) -> Result<u64> {
        let ty = self.ty();
        let Some(array) = self.runtime_array() else {
            bail!(InvalidArgument, "block `{ty}` has no runtime array: use its size");
        };
        let (Some(offset), Some(stride), Some(fixed)) =
            (array.offset(), array.array_stride(), self.size())
        else {
            bail!(Indeterminate, "block `{ty}` has a layout that depends on the device");
        };
        let end = elements.checked_mul(stride.into()).and_then(|bytes| bytes.checked_add(offset));
        end.map(|end| end.max(fixed))
            .ok_or_else(|| error_of!(Overflow, "block `{ty}` would be larger than 64 bits can say"))
    }

    /// The declared type as a field. A pointee may itself be one of Slang's wrappers.
    pub(crate) fn root(self) -> Field<'m> {
        match self.origin {
            Origin::Pointer { .. } => Field::pointee_of_type(self.ty),
            Origin::Variable { base, .. } => Field::of_type(self.ty).starting_at(base),
            Origin::Type { .. } => Field::of_type(self.ty),
        }
    }
}
