//! The Rust types that can describe themselves.

use super::HostShape;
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
