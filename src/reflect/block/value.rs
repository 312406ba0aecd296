//! The Rust types that a field can be written from and read into.

use self::sealed::{Element, Filled, Primitive, Scalars};
use crate::types::ScalarType;

/// What can be written to a field: plain numbers, and arrays and slices of them.
///
/// | In the shader | In Rust |
/// |---|---|
/// | An integer or a float | the same type: `u32`, `i16`, `f32`, `f64`, … |
/// | A float of 16 or 8 bits | `f32`, which is rounded and must fit; for 8 bits also those, as a `u8` |
/// | A `bool`, or any integer of 8 or 32 bits | `bool` |
/// | A device address | `u64` |
/// | A vector | `[f32; 3]` |
/// | A matrix | `[[f32; 4]; 3]`, where `value[i][j]` is what the source reads as `m[i][j]` |
/// | A matrix, flat | `[f32; 12]`, column by column in every language, as glam and glTF have it |
/// | An array | an array, slice or `Vec` of exactly its length; any length for a runtime array |
///
/// A reference to a value is a value too. A bare `0.5` is an `f64` to Rust, so write `0.5_f32`.
pub trait Value: Scalars {}

impl<T: Scalars + ?Sized> Value for T {}

/// What can be read from a field: a [`Value`] that is neither a reference nor a slice.
pub trait OwnedValue: Value + Filled {}

impl<T: Filled> OwnedValue for T {}

pub(super) mod sealed {
    use crate::types::ScalarType;

    pub trait Primitive: Copy {
        const TYPE: ScalarType;

        /// Both take bytes that start with the value's, and do nothing if those are too few.
        fn put(self, bytes: &mut [u8]);
        fn take(&mut self, bytes: &[u8]);
        /// For a field whose scalars are narrower than this type.
        fn to_float(self) -> f64;
        fn from_float(value: f64) -> Self;
    }

    /// Scalars along `RANK` axes, from the outermost.
    pub trait Scalars {
        type Scalar: Primitive;
        const RANK: usize;

        fn length(&self, axis: usize) -> usize;
        /// Gives each scalar with its offset, which grows by one of the `strides` along each axis.
        fn visit(
            &self,
            offset: usize,
            strides: &[usize],
            each: &mut impl FnMut(usize, Self::Scalar),
        );
    }

    pub trait Filled: Scalars + Sized {
        /// All zeros; `length` of them along the first axis, if the type leaves that open.
        fn zeroed(length: usize) -> Self;
        fn visit_mut(
            &mut self,
            offset: usize,
            strides: &[usize],
            each: &mut impl FnMut(usize, &mut Self::Scalar),
        );
    }

    /// A value whose lengths are all in its type.
    pub trait Element: Filled + Copy {
        fn fixed_length(axis: usize) -> usize;
    }
}

macro_rules! scalars {
    ($($rust:ty),+) => {$(
        impl Scalars for $rust {
            type Scalar = Self;
            const RANK: usize = 0;

            fn length(&self, _: usize) -> usize {
                1
            }

            #[inline(always)]
            fn visit(&self, offset: usize, _: &[usize], each: &mut impl FnMut(usize, Self)) {
                each(offset, *self);
            }
        }

        impl Filled for $rust {
            fn zeroed(_: usize) -> Self {
                Self::default()
            }

            fn visit_mut(&mut self, offset: usize, _: &[usize], each: &mut impl FnMut(usize, &mut Self)) {
                each(offset, self);
            }
        }

        impl Element for $rust {
            fn fixed_length(_: usize) -> usize {
                1
            }
        }
    )+};
}

macro_rules! numbers {
    ($($rust:ty => $ty:ident),+) => {
        scalars!(bool, $($rust),+);
        $(impl Primitive for $rust {
            const TYPE: ScalarType = ScalarType::$ty;

            #[inline(always)]
            fn put(self, bytes: &mut [u8]) {
                if let Some(own) = bytes.first_chunk_mut() {
                    *own = self.to_le_bytes();
                }
            }

            #[inline]
            fn take(&mut self, bytes: &[u8]) {
                if let Some(&own) = bytes.first_chunk() {
                    *self = Self::from_le_bytes(own);
                }
            }

            fn to_float(self) -> f64 {
                self as f64
            }

            fn from_float(value: f64) -> Self {
                value as Self
            }
        })+
    };
}

numbers!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64, f32 => F32, f64 => F64);

impl Primitive for bool {
    const TYPE: ScalarType = ScalarType::Bool;

    #[inline]
    fn put(self, bytes: &mut [u8]) {
        u32::from(self).put(bytes);
    }

    #[inline]
    fn take(&mut self, bytes: &[u8]) {
        *self = bytes.iter().take(4).any(|&byte| byte != 0);
    }

    fn to_float(self) -> f64 {
        self.into()
    }

    fn from_float(value: f64) -> Self {
        value != 0.0
    }
}

macro_rules! sequences {
    ($([$($generics:tt)*] $sequence:ty),+) => {$(
        impl<T: Element, $($generics)*> Scalars for $sequence {
            type Scalar = T::Scalar;
            const RANK: usize = T::RANK + 1;

            #[inline(always)]
            fn length(&self, axis: usize) -> usize {
                if axis == 0 { self.len() } else { T::fixed_length(axis - 1) }
            }

            #[inline(always)]
            fn visit(&self, offset: usize, strides: &[usize], each: &mut impl FnMut(usize, T::Scalar)) {
                let [stride, inner @ ..] = strides else { return };
                for (index, element) in self.iter().enumerate() {
                    element.visit(offset + index * stride, inner, each);
                }
            }
        }
    )+};
}

sequences!([const N: usize] [T; N], [] [T], [] Vec<T>);

impl<V: Scalars + ?Sized> Scalars for &V {
    type Scalar = V::Scalar;
    const RANK: usize = V::RANK;

    #[inline(always)]
    fn length(&self, axis: usize) -> usize {
        V::length(self, axis)
    }

    #[inline(always)]
    fn visit(&self, offset: usize, strides: &[usize], each: &mut impl FnMut(usize, V::Scalar)) {
        V::visit(self, offset, strides, each);
    }
}

fn visit_each<T: Filled>(
    elements: &mut [T],
    offset: usize,
    strides: &[usize],
    each: &mut impl FnMut(usize, &mut T::Scalar),
) {
    let [stride, inner @ ..] = strides else { return };
    for (index, element) in elements.iter_mut().enumerate() {
        element.visit_mut(offset + index * stride, inner, each);
    }
}

impl<T: Element, const N: usize> Filled for [T; N] {
    fn zeroed(_: usize) -> Self {
        [T::zeroed(0); N]
    }

    fn visit_mut(
        &mut self,
        offset: usize,
        strides: &[usize],
        each: &mut impl FnMut(usize, &mut T::Scalar),
    ) {
        visit_each(self, offset, strides, each);
    }
}

impl<T: Element> Filled for Vec<T> {
    fn zeroed(length: usize) -> Self {
        vec![T::zeroed(0); length]
    }

    fn visit_mut(
        &mut self,
        offset: usize,
        strides: &[usize],
        each: &mut impl FnMut(usize, &mut T::Scalar),
    ) {
        visit_each(self, offset, strides, each);
    }
}

impl<T: Element, const N: usize> Element for [T; N] {
    #[inline(always)]
    fn fixed_length(axis: usize) -> usize {
        if axis == 0 { N } else { T::fixed_length(axis - 1) }
    }
}
