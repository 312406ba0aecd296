//! The names that `OpName` and `OpMemberName` give. A layout needs none, so reading only checks them.

use crate::binary::{Id, TypeId, read_string, text};
use crate::grammar::Opcode;
use crate::index::IdMap;
use crate::resource::Declarations;
use crate::types::Shape;

/// Where each name's string starts in the module. Offset 0 is the header, so it stands for "none".
pub(crate) struct DebugNames {
    by_id: IdMap<u32>,
    by_member_row: Vec<u32>,
}

impl DebugNames {
    /// Of several names, an id has the last and a member the first.
    pub(super) fn new(words: &[u32], Declarations { index, types, .. }: &Declarations) -> Self {
        let mut by_id = IdMap::for_module(words);
        let mut by_member_row = vec![0; types.members.len()];
        for name in index.names(words) {
            if name.opcode() == Opcode::Name {
                *by_id.get_mut(name.word(1)) = name.offset() + 2;
            } else if let Some(Shape::Struct(rows)) =
                types.row(index, TypeId(name.word(1))).map(|row| row.shape)
            {
                if let Some(unnamed @ 0) =
                    by_member_row[rows.range()].get_mut(name.word(2) as usize)
                {
                    *unnamed = name.offset() + 3;
                }
            }
        }
        Self { by_id, by_member_row }
    }

    pub(super) fn of_id<'w>(&self, words: &'w [u32], id: Id) -> Option<&'w str> {
        text_at(words, self.by_id.get(id.0))
    }

    pub(super) fn of_member<'w>(&self, words: &'w [u32], row: usize) -> Option<&'w str> {
        text_at(words, self.by_member_row[row])
    }
}

fn text_at(words: &[u32], offset: u32) -> Option<&str> {
    text(read_string(words.get(offset as usize..).filter(|_| offset != 0)?)?.0)
}
