//! A module's names, and look-up by name that stays quick where there are thousands.

use std::ops::Range;
use std::sync::OnceLock;

use crate::binary::{Id, TypeId};
use crate::grammar::Opcode;
use crate::index::IdMap;
use crate::resource::Declarations;
use crate::sort::{Sort, equal_range};
use crate::types::Shape;

/// Names with what each stands for. It owns their text, so a module or a program can keep it.
#[derive(Default)]
pub(crate) struct NameTable {
    text: String,
    entries: Vec<NameEntry>,
    /// Whether any name has a dot or an index. Few do, and knowing that saves 3% of a listing.
    has_paths: bool,
}

pub(crate) struct NameEntry {
    /// In the table's text.
    name: Range<usize>,
    pub(crate) target: usize,
    /// Whether the name counts only where no other fits.
    pub(crate) is_fallback: bool,
}

impl NameTable {
    fn of<'n>(count: usize, name_of: &dyn Fn(usize) -> Option<&'n str>) -> Self {
        let mut table = Self::default();
        for row in 0..count {
            if let Some(name) = name_of(row) {
                table.add(name, row, false);
            }
        }
        table.sort();
        table
    }

    /// The table must be [sorted](Self::sort) again before it is searched.
    pub(crate) fn add(&mut self, name: &str, target: usize, is_fallback: bool) -> Range<usize> {
        let place = self.text.len()..self.text.len() + name.len();
        self.text.push_str(name);
        self.entries.push(NameEntry { name: place.clone(), target, is_fallback });
        place
    }

    /// By name. Among namesakes the fallbacks come last, and the others stay in their order.
    pub(crate) fn sort(&mut self) {
        let text = self.text.as_bytes();
        self.has_paths = text.contains(&b'.') || text.contains(&b'[');
        self.entries.order_by_key(|entry| (&text[entry.name.clone()], entry.is_fallback));
    }

    /// The name that [`add`](Self::add) put there.
    pub(crate) fn text(&self, place: Range<usize>) -> &str {
        &self.text[place]
    }

    pub(crate) fn get(&self, name: &str) -> &[NameEntry] {
        equal_range(&self.entries, name.as_bytes(), |entry| self.bytes(entry))
    }

    /// The entries whose names go on from `start` with a dot or an index.
    pub(crate) fn below(&self, start: &str) -> impl Iterator<Item = &NameEntry> {
        let length = start.len();
        let entries = if self.has_paths { &self.entries[..] } else { &[] };
        let alike = equal_range(entries, start.as_bytes(), |entry| {
            self.bytes(entry).get(..length).unwrap_or(self.bytes(entry))
        });
        let followed_by = |byte| equal_range(alike, Some(byte), |it| self.bytes(it).get(length));
        followed_by(&b'.').iter().chain(followed_by(&b'['))
    }

    fn bytes(&self, entry: &NameEntry) -> &[u8] {
        &self.text.as_bytes()[entry.name.clone()]
    }
}

/// The names of a list of variables. `reflect/names.rs` has the rule that fills and searches it.
#[derive(Default)]
pub(crate) struct BindingNames {
    /// Its targets are positions in the list.
    pub(crate) table: NameTable,
    pub(crate) variables: Vec<NamedVariable>,
}

pub(crate) struct NamedVariable {
    /// Its set and binding; `None` for push constants and shader records.
    pub(crate) number: Option<(u32, u32)>,
    pub(crate) dimensions: usize,
    pub(crate) is_block: bool,
    /// Where the table has the source's name, or else that of an anonymous block's type.
    pub(crate) name: Option<Range<usize>>,
    /// For each but the last part of that name, the number of indices that the source has after it.
    pub(crate) inner_indices: Vec<usize>,
}

/// The names of one table's rows. They are sorted when the first long search needs that. Every call
/// on one index must be about the same table.
#[derive(Default)]
pub(crate) struct NameIndex(OnceLock<NameTable>);

impl NameIndex {
    /// The rows `within` a table of `count` rows that have the `wanted` name, in their order.
    pub(crate) fn find<'n>(
        &self,
        count: usize,
        within: Range<usize>,
        name_of: impl Fn(usize) -> Option<&'n str>,
        wanted: &str,
    ) -> impl Iterator<Item = usize> {
        const LONGEST_SCAN: usize = 32;
        let mut scanned = within.clone();
        let mut listed = &[][..];
        if within.len() > LONGEST_SCAN {
            scanned = 0..0;
            listed = self.0.get_or_init(|| NameTable::of(count, &name_of)).get(wanted);
        }
        let first = listed.partition_point(|it| it.target < within.start);
        let rows =
            listed[first..].iter().map(|it| it.target).take_while(move |&row| row < within.end);
        scanned.filter(move |&row| name_of(row) == Some(wanted)).chain(rows)
    }
}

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
