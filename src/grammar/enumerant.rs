//! Enumerants that stay open to values newer than the `spirv` crate.

use std::fmt;
use std::marker::PhantomData;

use super::generated::OperandKind;

/// A value of one of SPIR-V's enumerations, which may be newer than the `spirv` crate's `T`.
///
/// ```
/// use spirv_lens::{reflect::Enumerant, spirv::BuiltIn};
///
/// let built_in = Enumerant::<BuiltIn>::from_raw(0);
/// assert!(built_in == BuiltIn::Position);
/// assert_eq!(built_in.to_string(), "Position");
/// assert_eq!(Enumerant::<BuiltIn>::from_raw(99_999).known(), None);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Enumerant<T> {
    raw: u32,
    kind: PhantomData<T>,
}

/// The `spirv` enums that an [`Enumerant`] can stand for. This trait is sealed.
pub trait SpirvEnum: sealed::Sealed {}

mod sealed {
    pub trait Sealed: Copy {
        const KIND: super::OperandKind;
        fn from_number(number: u32) -> Option<Self>;
        fn number(self) -> u32;
    }
}

macro_rules! spirv_enums {
    ($($name:ident)+) => {$(
        impl SpirvEnum for spirv::$name {}

        impl sealed::Sealed for spirv::$name {
            const KIND: OperandKind = OperandKind::$name;

            fn from_number(number: u32) -> Option<Self> {
                Self::from_u32(number)
            }

            fn number(self) -> u32 {
                self as u32
            }
        }
    )+};
}

spirv_enums! {
    AccessQualifier AddressingModel BuiltIn Capability Decoration Dim ExecutionMode ExecutionModel
    FPEncoding ImageFormat MemoryModel SourceLanguage StorageClass
}

impl<T: SpirvEnum> Enumerant<T> {
    /// The enumerant with this number.
    pub const fn from_raw(raw: u32) -> Self {
        Self { raw, kind: PhantomData }
    }

    /// The enumerant's number.
    pub const fn as_raw(self) -> u32 {
        self.raw
    }

    /// The `spirv` crate's value, to `match` on; `None` if the number is newer than that crate.
    pub fn known(self) -> Option<T> {
        T::from_number(self.raw)
    }

    /// The grammar's name, such as `"2D"` or `"LaunchIdKHR"`.
    pub fn name(self) -> Option<&'static str> {
        T::KIND.enumerant_name(self.raw)
    }
}

impl<T: SpirvEnum> From<T> for Enumerant<T> {
    fn from(value: T) -> Self {
        Self::from_raw(value.number())
    }
}

impl<T: SpirvEnum> PartialEq<T> for Enumerant<T> {
    fn eq(&self, value: &T) -> bool {
        self.raw == value.number()
    }
}

/// The grammar's name, or the number when the grammar lacks it.
impl<T: SpirvEnum> fmt::Display for Enumerant<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => fmt::Display::fmt(&self.raw, f),
        }
    }
}

impl<T: SpirvEnum> fmt::Debug for Enumerant<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
