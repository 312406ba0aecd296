//! Checks a Rust type against the block that it is meant to fill.

mod compare;

use std::any::TypeId;

pub(crate) use self::compare::{loosely, match_block, match_field};
use crate::types::ScalarType;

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
/// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
/// # let module = spirv_lens::Module::from_bytes(&bytes)?;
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
    core: Core,
    /// The length and stride of each index, from the last.
    axes: Vec<(u64, u64)>,
}

#[derive(Clone, Debug)]
enum Core {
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
        Self { core: Core::Type(TypeId::of::<T>(), T::shape), axes: Vec::new() }
    }

    /// One number, also of a type that Rust lacks.
    pub fn scalar(scalar: ScalarType) -> Self {
        Self { core: Core::Scalar(scalar), axes: Vec::new() }
    }

    /// A struct without fields so far.
    pub fn structure() -> Self {
        Self { core: Core::Struct(Vec::new()), axes: Vec::new() }
    }

    /// Adds a field to a struct. A field with an empty name is matched by its offset.
    ///
    /// Any other shape first becomes a struct that has it at offset 0, without a name.
    #[must_use]
    pub fn field(self, name: &'static str, offset: usize, shape: Self) -> Self {
        let mut parts = match self {
            Self { core: Core::Struct(parts), axes } if axes.is_empty() => parts,
            shape => vec![Part { name: "", offset: 0, shape }],
        };
        parts.push(Part { name, offset: offset as u64, shape });
        Self { core: Core::Struct(parts), axes: Vec::new() }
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
