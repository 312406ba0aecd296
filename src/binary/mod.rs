//! From bytes to a stream of instructions and their operands.

mod half;
mod instruction;
mod operands;
mod words;

use std::fmt;

pub(crate) use self::half::{SmallFloat, f16_to_f64};
pub use self::instruction::Instruction;
pub(crate) use self::instruction::{Context, read_string, text};
pub use self::operands::{Operand, Operands};
use self::words::is_magic;
pub(crate) use self::words::{HEADER_WORDS, from_bytes, id_bound, normalize};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::Opcode;

/// The instruction that starts at `offset`, if a whole one does.
pub(crate) fn instruction_at(module: &[u32], offset: u32) -> Option<Instruction<'_>> {
    let rest = module.get(offset as usize..)?;
    let word_count = (*rest.first()? >> 16) as usize;
    if word_count == 0 {
        return None;
    }
    Some(Instruction::new(rest.get(..word_count)?, offset))
}

/// The instructions from `offset` on, in words that were already checked.
pub(crate) fn instructions(
    module: &[u32],
    offset: u32,
) -> impl Iterator<Item = Instruction<'_>> + Clone {
    std::iter::successors(instruction_at(module, offset), |last| {
        instruction_at(module, last.end() as u32)
    })
}

/// The instruction at `offset`, if a whole one with all its operands starts there. Where this
/// gives `None`, [`check_end`] tells the end of the module from a fault.
pub(crate) fn read_instruction(module: &[u32], offset: usize) -> Option<Instruction<'_>> {
    let first = *module.get(offset)?;
    let word_count = (first >> 16) as usize;
    let words = module.get(offset..offset + word_count)?;
    let is_complete = words.len() >= usize::from(Opcode::from_raw(first as u16).shape().min_words);
    is_complete.then_some(Instruction::new(words, offset as u32))
}

/// Checks that nothing but zero padding follows from `offset`, where [`read_instruction`] stopped.
pub(crate) fn check_end(module: &[u32], offset: usize) -> Result<()> {
    let rest = module.get(offset..).unwrap_or_default();
    match rest.iter().position(|&word| word != 0) {
        None => Ok(()),
        Some(padding) if is_magic(rest[padding]) => Err(second_module(offset + padding)),
        Some(_) => Err(unreadable(module, offset)),
    }
}

/// Refuses an instruction with an unknown opcode if it is really the header of a second module,
/// whose magic number reads as such an instruction.
pub(crate) fn check_not_header(unknown: Instruction<'_>) -> Result<()> {
    if is_magic(unknown.word(0)) { Err(second_module(unknown.word_offset())) } else { Ok(()) }
}

fn second_module(offset: usize) -> Error {
    let message = "a second module starts here: keep one module in each file, or combine them with `spirv-link`";
    Error::new(ErrorKind::Malformed, message).at(offset as u32)
}

/// Says why no instruction can be read at `offset`, which is within the module.
#[cold]
fn unreadable(module: &[u32], offset: usize) -> Error {
    let first = module[offset];
    let word_count = first >> 16;
    if word_count == 0 {
        let message = "an instruction has a word count of zero: the file is damaged, rebuild it";
        return Error::new(ErrorKind::Malformed, message).at(offset as u32);
    }
    if let Some(instruction) = instruction_at(module, offset as u32) {
        return instruction.lacks_operand();
    }
    let opcode = Opcode::from_raw(first as u16);
    let left = module.len() - offset;
    truncated(format!("{opcode} needs {word_count} words and has {left}"), offset)
}

#[cold]
pub(crate) fn truncated(evidence: impl std::fmt::Display, offset: usize) -> Error {
    let message = format!(
        "the module is cut short: {evidence}; read the file again once it is completely written"
    );
    Error::new(ErrorKind::Truncated, message).at(offset as u32)
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The id with this number.
            pub const fn from_raw(number: u32) -> Self {
                Self(number)
            }

            /// The id's number.
            pub const fn as_raw(self) -> u32 {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "%{}", self.0)
            }
        }

        debug_by_display!($name);
    )+};
}

ids! {
    /// A result id of any kind.
    Id
    /// The id of a type.
    TypeId
    /// The id of something that has a type: a constant, a variable, a computed value.
    ValueId
}

impl From<TypeId> for Id {
    fn from(id: TypeId) -> Self {
        Self(id.0)
    }
}

impl From<ValueId> for Id {
    fn from(id: ValueId) -> Self {
        Self(id.0)
    }
}
