//! Where a module's names are. Reading checks them, and leaves them there.

use super::table::Index;
use crate::binary::{Id, Instruction, instructions, read_string, text};
use crate::error::{Result, quoted};
use crate::grammar::Opcode;

impl Index {
    /// Checks an `OpName` or `OpMemberName`, whose text starts at the word `text_start`, and
    /// extends the part of the module that has names to it.
    #[inline]
    pub(crate) fn note_name(&mut self, name: Instruction<'_>, text_start: usize) -> Result<()> {
        name.check_string(text_start)?;
        if !self.has_names() {
            self.names.start = name.offset();
        }
        self.names.end = name.end() as u32;
        Ok(())
    }

    pub(crate) fn has_names(&self) -> bool {
        self.names.end != 0
    }

    /// Every `OpName` and `OpMemberName` among the declarations.
    pub(crate) fn names<'w>(&self, words: &'w [u32]) -> impl Iterator<Item = Instruction<'w>> {
        instructions(&words[..self.names.range().end], self.names.start)
            .filter(|it| matches!(it.opcode(), Opcode::Name | Opcode::MemberName))
    }

    /// The name and id for a message. It goes through all names, so it suits only the one error
    /// that ends reading.
    #[cold]
    pub(crate) fn describe(&self, words: &[u32], id: Id) -> String {
        let own = self.names(words).filter(|it| it.opcode() == Opcode::Name && it.word(1) == id.0);
        let string = own.last().and_then(|name| read_string(name.words_from(2)));
        name_and_id(string.and_then(|(name, _)| text(name)), id)
    }
}

/// For a message: "`camera` (%12)", or "%12" without a name.
pub(crate) fn name_and_id(name: Option<&str>, id: Id) -> String {
    name.map_or(id.to_string(), |name| format!("{} ({id})", quoted(name)))
}
