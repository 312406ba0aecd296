//! How words become the fields of a typed op struct.

use std::ffi::CStr;
use std::fmt;
use std::marker::PhantomData;

use crate::binary::{Id, Instruction, TypeId, ValueId, read_string};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Enumerant, Opcode, SpirvEnum};

/// A struct that an instruction can be [decoded](Instruction::decode) to. This trait is sealed.
pub trait TypedOp<'a>: Decode<'a> {}

pub trait Decode<'a>: Sized {
    fn accepts(opcode: Opcode) -> bool;
    fn from_operands(words: &'a [u32]) -> Option<Self>;
}

impl<'a> Instruction<'a> {
    /// The instruction as a struct of [`op`](crate::instruction::op); `None` for another opcode.
    pub fn decode<T: TypedOp<'a>>(self) -> Option<T> {
        if T::accepts(self.opcode()) { T::from_operands(self.words_from(1)) } else { None }
    }

    /// Decodes an instruction whose opcode the caller has matched.
    pub(crate) fn require<T: TypedOp<'a>>(self) -> Result<T> {
        T::from_operands(self.words_from(1)).ok_or_else(|| self.incomplete())
    }

    /// Checks that the string that starts at word `start` ends within the instruction.
    pub(crate) fn check_string(self, start: usize) -> Result<()> {
        let string = self.words_from(start);
        // A string that is the last operand has a zero as its last byte. Not searching those for
        // their end saves 5% of the instructions of reflecting.
        let ends_in_zero = string.last().is_some_and(|word| word >> 24 == 0);
        if ends_in_zero || read_string(string).is_some() { Ok(()) } else { Err(self.incomplete()) }
    }

    /// The error for an instruction that cannot be decoded. Reading has checked that it has a word
    /// for each operand, so the only cause is a string that runs on to its end.
    #[cold]
    pub(crate) fn incomplete(self) -> Error {
        self.error(ErrorKind::Malformed, "the file is damaged: a string has no terminator")
    }
}

/// A list of ids at the end of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ids<'a, T> {
    words: &'a [u32],
    kind: PhantomData<T>,
}

impl<'a, T> Ids<'a, T> {
    /// The ids as numbers.
    pub fn as_raw(&self) -> &'a [u32] {
        self.words
    }

    /// The number of ids.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }
}

impl<T> fmt::Debug for Ids<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.words.iter().copied().map(Id)).finish()
    }
}

/// A field's type, which takes its words from the front of the operands.
pub(super) trait Field<'a>: Sized {
    fn read(words: &mut &'a [u32]) -> Option<Self>;
}

impl Field<'_> for u32 {
    fn read(words: &mut &[u32]) -> Option<Self> {
        let (first, rest) = words.split_first()?;
        *words = rest;
        Some(*first)
    }
}

macro_rules! id_fields {
    ($($id:ident)+) => {$(
        impl Field<'_> for $id {
            fn read(words: &mut &[u32]) -> Option<Self> {
                u32::read(words).map($id)
            }
        }

        impl<'a> Ids<'a, $id> {
            /// The ids in order.
            pub fn iter(&self) -> impl ExactSizeIterator<Item = $id> + Clone + use<'a> {
                self.words.iter().copied().map($id)
            }
        }
    )+};
}

id_fields!(Id TypeId ValueId);

impl Field<'_> for bool {
    fn read(words: &mut &[u32]) -> Option<Self> {
        u32::read(words).map(|word| word != 0)
    }
}

impl Field<'_> for Opcode {
    fn read(words: &mut &[u32]) -> Option<Self> {
        u32::read(words).map(|word| Self::from_raw(word.try_into().unwrap_or(u16::MAX)))
    }
}

impl<T: SpirvEnum> Field<'_> for Enumerant<T> {
    fn read(words: &mut &[u32]) -> Option<Self> {
        u32::read(words).map(Self::from_raw)
    }
}

impl<'a> Field<'a> for &'a CStr {
    fn read(words: &mut &'a [u32]) -> Option<Self> {
        let (string, rest) = read_string(words)?;
        *words = rest;
        Some(string)
    }
}

impl<'a> Field<'a> for &'a [u32] {
    fn read(words: &mut &'a [u32]) -> Option<Self> {
        Some(std::mem::take(words))
    }
}

impl<'a, T> Field<'a> for Ids<'a, T> {
    fn read(words: &mut &'a [u32]) -> Option<Self> {
        Some(Self { words: std::mem::take(words), kind: PhantomData })
    }
}

impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    fn read(words: &mut &'a [u32]) -> Option<Self> {
        if words.is_empty() { Some(None) } else { T::read(words).map(Some) }
    }
}

/// Declares op structs. Each row is `Name | OtherOpcodesOfTheSameForm { field: Type, ... }`.
macro_rules! ops {
    ($($name:ident $(<$life:lifetime>)? $(| $also:ident)* { $($field:ident: $ty:ty),* })+) => {$(
        #[doc = concat!("`Op", stringify!($name), "`", $(", `Op", stringify!($also), "`",)* ".")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub struct $name $(<$life>)? {
            $(#[doc = concat!("The operand `", stringify!($field), "`.")] pub $field: $ty,)*
        }

        impl<'a> $crate::op::decode::TypedOp<'a> for $name $(<$life>)? {}

        impl<'a> $crate::op::decode::Decode<'a> for $name $(<$life>)? {
            fn accepts(opcode: Opcode) -> bool {
                matches!(opcode, Opcode::$name $(| Opcode::$also)*)
            }

            fn from_operands(mut words: &'a [u32]) -> Option<Self> {
                Some(Self { $($field: $crate::op::decode::Field::read(&mut words)?),* })
            }
        }
    )+};
}

pub(super) use ops;
