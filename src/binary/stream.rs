//! Hopping from one instruction to the next.

use super::instruction::{Context, Instruction};
use super::words::is_magic;
use crate::error::{Error, ErrorKind, Result};

/// The instruction that starts at `offset`, if a whole one does.
#[inline]
pub(crate) fn instruction_at(module: &[u32], offset: u32) -> Option<Instruction<'_>> {
    let rest = module.get(offset as usize..)?;
    let words = rest.get(..(*rest.first()? >> 16) as usize).filter(|words| !words.is_empty())?;
    Some(Instruction { words, offset, context: Context::None })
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

/// Checks and returns the instruction at `offset`; `None` at the end, or at zero padding.
#[inline]
pub(crate) fn read_instruction(module: &[u32], offset: usize) -> Result<Option<Instruction<'_>>> {
    match instruction_at(module, offset as u32) {
        Some(found)
            if found.words.len() >= usize::from(found.opcode().shape().min_words)
                && !is_magic(found.word(0)) =>
        {
            Ok(Some(found))
        }
        None if offset >= module.len() => Ok(None),
        _ => explain(module, offset).map_or(Ok(None), Err),
    }
}

#[cold]
fn explain(module: &[u32], offset: usize) -> Option<Error> {
    let rest = module.get(offset..)?;
    let padding = rest.iter().position(|&word| word != 0)?;
    let malformed = |message: &str, at| Error::new(ErrorKind::Malformed, message).at(at as u32);
    Some(if is_magic(rest[padding]) {
        let message = "a second module starts here: keep one module in each file, or combine them \
                       with `spirv-link`";
        malformed(message, offset + padding)
    } else if rest[0] >> 16 == 0 {
        malformed(
            "an instruction has a word count of zero: the file is damaged, rebuild it",
            offset,
        )
    } else if let Some(instruction) = instruction_at(module, offset as u32) {
        instruction.error(ErrorKind::Malformed, "the file is damaged: an operand is missing")
    } else {
        let opcode = crate::grammar::Opcode::from_raw(rest[0] as u16);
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
