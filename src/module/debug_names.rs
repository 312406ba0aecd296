//! The names that `OpName` and `OpMemberName` give. A layout needs none, so reading only checks them.

use crate::binary::{Id, TypeId, read_string, text};
use crate::grammar::Opcode;
use crate::index::IdMap;
use crate::resource::Declarations;
use crate::types::Shape;

/// No string starts at offset 0, which is the header.
const NO_NAME: u32 = 0;

/// Where each name's string starts in the module.
pub(crate) struct DebugNames {
    by_id: IdMap<u32>,
    by_member_row: Vec<u32>,
}

impl DebugNames {
    /// Of several names, an id has the last and a member the first.
    pub(super) fn new(words: &[u32], Declarations { index, types, .. }: &Declarations) -> Self {
        let mut by_id = IdMap::for_module(words);
        let mut by_member_row = vec![NO_NAME; types.members.len()];
        for name in index.names(words) {
            let target = name.word(1);
            if name.opcode() == Opcode::Name {
                *by_id.get_mut(target) = name.offset() + 2;
                continue;
            }
            let Some(ty) = types.row(index, TypeId(target)) else { continue };
            let Shape::Struct(rows) = ty.shape else { continue };
            let member = name.word(2) as usize;
            let Some(start) = by_member_row[rows.range()].get_mut(member) else { continue };
            if *start == NO_NAME {
                *start = name.offset() + 3;
            }
        }
        Self { by_id, by_member_row }
    }

    pub(crate) fn of_id<'w>(&self, words: &'w [u32], id: Id) -> Option<&'w str> {
        text_at(words, self.by_id.get(id.0))
    }

    pub(super) fn of_member<'w>(&self, words: &'w [u32], row: usize) -> Option<&'w str> {
        text_at(words, self.by_member_row[row])
    }
}

fn text_at(words: &[u32], offset: u32) -> Option<&str> {
    if offset == NO_NAME {
        return None;
    }
    let (string, _) = read_string(words.get(offset as usize..)?)?;
    text(string)
}
