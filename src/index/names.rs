//! Where a module's names are. Reading checks them, and leaves them there.

use super::Span;
use super::table::Index;
use crate::binary::{Id, Instruction, instructions, read_string, text};
use crate::error::{Result, quoted};
use crate::grammar::Opcode;

impl Index {
    /// Checks the run of names at `start`, and returns its end.
    #[inline(never)]
    pub(crate) fn skip_names(&mut self, words: &[u32], start: usize) -> Result<usize> {
        let mut end = start;
        while let Some((name, text_start)) = read_name(words, end) {
            name.check_string(text_start)?;
            end = name.end();
        }
        let first = if self.has_names() { self.names.range().start } else { start };
        self.names = Span::new(first, end);
        Ok(end)
    }

    pub(crate) fn has_names(&self) -> bool {
        self.names.end != 0
    }

    /// Every `OpName` and `OpMemberName` among the declarations.
    pub(crate) fn names<'w>(&self, words: &'w [u32]) -> impl Iterator<Item = Instruction<'w>> {
        instructions(&words[..self.names.range().end], self.names.start)
            .filter(|it| matches!(it.opcode(), Opcode::Name | Opcode::MemberName))
    }

    /// The name and id, for the one error that ends reading: it goes through all names.
    #[cold]
    pub(crate) fn describe(&self, words: &[u32], id: Id) -> String {
        let own = self.names(words).filter(|it| it.opcode() == Opcode::Name && it.word(1) == id.0);
        name_and_id(own.last().and_then(|it| text(read_string(it.words_from(2))?.0)), id)
    }
}

/// A whole `OpName` or `OpMemberName`, and the word at which its text starts.
///
/// The two alternate without a pattern, so this tells them apart without a branch.
#[inline(always)]
fn read_name(module: &[u32], offset: usize) -> Option<(Instruction<'_>, usize)> {
    let first = *module.get(offset)?;
    // `OpMemberName` has the next opcode, and one operand more.
    let text_start = 2 + usize::from((first as u16).wrapping_sub(Opcode::Name.as_raw()));
    let words = module.get(offset..offset + (first >> 16) as usize)?;
    (text_start <= 3 && words.len() > text_start)
        .then_some((Instruction::new(words, offset as u32), text_start))
}

pub(crate) fn name_and_id(name: Option<&str>, id: Id) -> String {
    name.map_or(id.to_string(), |name| format!("{} ({id})", quoted(name)))
}
