//! Hopping from one instruction to the next.

use super::instruction::Instruction;
use super::words::is_magic;
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::Opcode;

/// The instruction that starts at `offset`, if a whole one does.
#[inline]
pub(crate) fn instruction_at(module: &[u32], offset: u32) -> Option<Instruction<'_>> {
    let rest = module.get(offset as usize..)?;
    let words = rest.get(..(*rest.first()? >> 16) as usize).filter(|words| !words.is_empty())?;
    Some(Instruction::new(words, offset))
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
#[inline(always)]
pub(crate) fn read_instruction(module: &[u32], offset: usize) -> Option<Instruction<'_>> {
    let first = *module.get(offset)?;
    let words = module.get(offset..offset + (first >> 16) as usize)?;
    let is_complete = words.len() >= usize::from(Opcode::from_raw(first as u16).shape().min_words);
    is_complete.then_some(Instruction::new(words, offset as u32))
}

/// Checks that nothing but zero padding follows from `offset`.
#[inline]
pub(crate) fn check_end(module: &[u32], offset: usize) -> Result<()> {
    if offset == module.len() { Ok(()) } else { explain(module, offset).map_or(Ok(()), Err) }
}

/// A header reads as a long instruction with an unknown opcode.
pub(crate) fn check_not_header(unknown: Instruction<'_>) -> Result<()> {
    if is_magic(unknown.word(0)) { Err(second_module(unknown.word_offset())) } else { Ok(()) }
}

fn second_module(offset: usize) -> Error {
    let message = "a second module starts here: keep one module in each file, or combine them with `spirv-link`";
    Error::new(ErrorKind::Malformed, message).at(offset as u32)
}

#[cold]
fn explain(module: &[u32], offset: usize) -> Option<Error> {
    let rest = module.get(offset..)?;
    let padding = rest.iter().position(|&word| word != 0)?;
    Some(if is_magic(rest[padding]) {
        second_module(offset + padding)
    } else if rest[0] >> 16 == 0 {
        let message = "an instruction has a word count of zero: the file is damaged, rebuild it";
        Error::new(ErrorKind::Malformed, message).at(offset as u32)
    } else if let Some(instruction) = instruction_at(module, offset as u32) {
        instruction.error(ErrorKind::Malformed, "the file is damaged: an operand is missing")
    } else {
        let opcode = Opcode::from_raw(rest[0] as u16);
        truncated(format!("{opcode} needs {} words and has {}", rest[0] >> 16, rest.len()), offset)
    })
}

#[cold]
pub(crate) fn truncated(evidence: impl std::fmt::Display, offset: usize) -> Error {
    let message = format!(
        "the module is cut short: {evidence}; read the file again once it is completely written"
    );
    Error::new(ErrorKind::Truncated, message).at(offset as u32)
}
