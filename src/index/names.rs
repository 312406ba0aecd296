//! Where a module's names are. Reading checks them, and leaves them there.

use super::Span;
use super::table::Index;
use crate::binary::{Id, Instruction, instructions, read_plain_or_member, read_string, text};
use crate::error::{Result, quoted};
use crate::grammar::Opcode;

impl Index {
    /// Checks the run of names at `start`, and returns its end.
    #[inline(never)]
    pub(crate) fn skip_names(&mut self, words: &[u32], start: usize) -> Result<usize> {
        let mut end = start;
        while let Some((name, operands)) = read_plain_or_member(words, end, Opcode::Name) {
            name.check_string(operands)?;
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

pub(crate) fn name_and_id(name: Option<&str>, id: Id) -> String {
    name.map_or(id.to_string(), |name| format!("{} ({id})", quoted(name)))
}
