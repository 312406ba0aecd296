//! The names that `OpName` and `OpMemberName` give. A layout needs none, so reading only checks them.

use crate::binary::{Id, TypeId};
use crate::grammar::Opcode;
use crate::index::IdMap;
use crate::resource::Declarations;
use crate::types::Shape;

/// No string starts at offset 0, which is the header.
const NO_NAME: u32 = 0;

/// The words of an `OpMemberName` before its string: the header, the struct and the member.
const BEFORE_MEMBER_NAME: u32 = 3;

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
                *start = name.offset() + BEFORE_MEMBER_NAME;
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

    /// The bytes that a member's name takes in its instruction, which are at least its length.
    pub(super) fn room_of_member(&self, words: &[u32], row: usize) -> usize {
        let start = self.by_member_row[row];
        if start == NO_NAME {
            return 0;
        }
        let header = words[(start - BEFORE_MEMBER_NAME) as usize];
        4 * (header >> 16).saturating_sub(BEFORE_MEMBER_NAME) as usize
    }
}

/// `None` for a name that is absent, empty or not UTF-8.
fn text_at(words: &[u32], offset: u32) -> Option<&str> {
    if offset == NO_NAME {
        return None;
    }
    let words = words.get(offset as usize..)?;
    // Names are short, so going by words finds the terminator sooner than `CStr` does.
    let length = words.iter().enumerate().find_map(|(at, word)| {
        let in_word = word.to_le_bytes().iter().position(|&byte| byte == 0)?;
        Some(4 * at + in_word)
    })?;
    let text = std::str::from_utf8(&bytemuck::cast_slice(words)[..length]).ok()?;
    if text.is_empty() { None } else { Some(text) }
}
