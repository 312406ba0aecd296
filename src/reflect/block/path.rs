//! Paths such as `lights[2].color`: how they are written, and the field that one leads to.

use std::cmp::Reverse;
use std::fmt::Write;

use super::{Block, Field, FieldKind, MatrixForms, Origin};
use crate::error::{Error, ErrorKind, Result, error_of, listed, not_found, quoted};
use crate::reflect::compilers::slang;

/// One part of a path, as it is written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Segment<'p> {
    Name(&'p str),
    /// A number in the place of a name. It is a member's position, or the name of a tuple's member.
    Number(u32),
    Index(u64),
}

impl<'p> Segment<'p> {
    /// The text between two dots, without its indices.
    pub(crate) fn of_word(word: &'p str) -> Self {
        word.parse().map_or(Self::Name(word), Self::Number)
    }

    pub(crate) fn to_text(self) -> String {
        joined("", [self])
    }

    /// Appends it to a path.
    #[inline]
    pub(crate) fn print(self, path: &mut String) {
        if !path.is_empty() && !matches!(self, Self::Index(_)) {
            path.push('.');
        }
        match self {
            Self::Name(name) => path.push_str(name),
            Self::Number(number) => _ = write!(path, "{number}"),
            Self::Index(index) => _ = write!(path, "[{index}]"),
        }
    }
}

/// A path with some more segments.
pub(crate) fn joined<'p>(start: &str, segments: impl IntoIterator<Item = Segment<'p>>) -> String {
    let mut path = start.to_owned();
    segments.into_iter().for_each(|segment| segment.print(&mut path));
    path
}

/// `None` if the path is malformed.
fn split(path: &str) -> Option<Vec<Segment<'_>>> {
    let mut segments = Vec::new();
    for (position, part) in path.split('.').enumerate() {
        let (word, mut indices) = part.split_at(part.find('[').unwrap_or(part.len()));
        let starts_with_index = position == 0 && !indices.is_empty();
        if !word.is_empty() {
            segments.push(Segment::of_word(word));
        } else if !starts_with_index {
            return None;
        }
        while !indices.is_empty() {
            let (index, rest) = indices.strip_prefix('[')?.split_once(']')?;
            segments.push(Segment::Index(index.trim().parse().ok()?));
            indices = rest;
        }
    }
    Some(segments)
}

/// The segments of a path that a caller gave.
pub(crate) fn parse(path: &str) -> Result<Vec<Segment<'_>>> {
    let advice = "write one like `lights[2].color`";
    split(path)
        .ok_or_else(|| error_of!(InvalidArgument, "{} is not a valid path: {advice}", quoted(path)))
}

/// Where a path leads nowhere, or to several fields.
#[derive(Clone, Copy)]
pub(crate) struct Miss<'m, 'p> {
    /// The last field that exists.
    pub(crate) field: Field<'m>,
    pub(crate) segment: Segment<'p>,
    /// The segments from this one to the end; 0 for a row that a pointer lacks.
    pub(crate) left: usize,
    /// Whether the path goes on in several members that have the segment's name.
    pub(crate) is_ambiguous: bool,
}

pub(crate) type Followed<'m, 'p> = Result<Field<'m>, Box<Miss<'m, 'p>>>;

impl Miss<'_, '_> {
    /// Whether the path goes on behind the field, which is an address.
    pub(crate) fn is_at_address(&self) -> bool {
        self.field.pointee().is_some() && self.left > 0 && !self.is_ambiguous
    }

    pub(crate) fn explain(&self) -> Error {
        let ty = self.field.type_name();
        let field = self.field.describe();
        let text = self.segment.to_text();
        let word = quoted(&text);
        if self.is_ambiguous {
            let positions = listed(self.positions().iter().map(u32::to_string));
            let advice = format!("give one of the positions {positions}");
            return error_of!(Ambiguous, "several members of `{ty}` are named {word}: {advice}");
        }
        let is_stripped = self.field.source_fields().all(|inner| inner.name().is_none());
        let message = match (self.segment, self.field.kind()) {
            (Segment::Index(1..), FieldKind::Address) if self.left == 0 => {
                format!("{field} has no further rows: the shader gives it no stride")
            }
            (_, FieldKind::Address) => {
                format!("{field} points to other memory: go on from its `pointee`")
            }
            (Segment::Index(_), _) if self.field.is_only_flat() => {
                format!("{field} {}", MatrixForms::ONLY_FLAT)
            }
            (Segment::Index(index), _) => format!("`{ty}` has no element {index}"),
            (_, FieldKind::Array { .. }) => format!("`{ty}` needs an index before {word}"),
            (_, FieldKind::Struct) if is_stripped => format!(
                "the members of `{ty}` have no names, as in a stripped module: give a position in place of {word}"
            ),
            _ => {
                let known = self.field.source_fields().filter_map(Field::name);
                return not_found(&format!("member of `{ty}`"), &text, known);
            }
        };
        Error::new(ErrorKind::NotFound, message)
    }

    /// The positions of the members that have the segment's name.
    pub(crate) fn positions(&self) -> Vec<u32> {
        let Segment::Name(name) = self.segment else { return Vec::new() };
        self.field.namesakes(name).filter_map(|field| Some(field.member()?.index())).collect()
    }

    /// The [positions](Self::positions) of the members in which the `rest` of the path goes on.
    pub(crate) fn positions_with(&self, rest: &[Segment<'_>]) -> impl Iterator<Item = u32> {
        self.positions().into_iter().filter(move |&position| {
            self.field.field_at(position).is_some_and(|member| follow_plainly(member, rest).is_ok())
        })
    }

    /// Of two misses, the greater one explains a path better: it got further, or at least to the
    /// right kind of field, or to a longer array.
    pub(crate) fn progress(&self) -> impl Ord + use<> {
        let is_index = matches!(self.segment, Segment::Index(_));
        let length = self.field.length().and_then(|length| length.fixed());
        (Reverse(self.left), self.field.is_struct() != is_index, length)
    }
}

/// Says which of a caller's paths an error is about.
pub(crate) fn within(path: &str, error: Error) -> Error {
    error.headed(&format!("in the path {}", quoted(path)))
}

/// Takes each segment in turn.
///
/// Where several members have a name, the rest of the path is tried in each, and must go on in just
/// one. That is done for one name in a path at most, so that the work cannot multiply.
pub(crate) fn follow<'m, 'p>(start: Field<'m>, segments: &[Segment<'p>]) -> Followed<'m, 'p> {
    let fork = match follow_plainly(start, segments) {
        Err(miss) if miss.is_ambiguous => miss,
        other => return other,
    };
    let rest = &segments[segments.len() - fork.left + 1..];
    let mut outcome = None;
    for member in fork.positions().into_iter().filter_map(|position| fork.field.field_at(position))
    {
        match (follow_plainly(member, rest), &outcome) {
            (Ok(_), Some(Ok(_))) => return Err(fork),
            (Err(miss), _) if miss.is_ambiguous => return Err(fork),
            (Err(_), Some(_)) => {}
            (followed, _) => outcome = Some(followed),
        }
    }
    outcome.unwrap_or(Err(fork))
}

/// Stops at a name that several members have.
fn follow_plainly<'m, 'p>(start: Field<'m>, segments: &[Segment<'p>]) -> Followed<'m, 'p> {
    let mut field = start;
    for (at, &segment) in segments.iter().enumerate() {
        let mut miss = Miss { field, segment, left: segments.len() - at, is_ambiguous: false };
        let part = match segment {
            Segment::Index(_) if field.is_only_flat() => None,
            Segment::Index(index) => field.element(index),
            Segment::Number(number) => field.numbered(number),
            Segment::Name(name) => {
                let mut namesakes = field.namesakes(name);
                let first = namesakes.next();
                miss.is_ambiguous = namesakes.next().is_some();
                first.or_else(|| inherited(field, name))
            }
        };
        match part {
            Some(part) if !miss.is_ambiguous => field = part,
            _ => return Err(Box::new(miss)),
        }
    }
    Ok(field)
}

/// What the source reads as `address[index]`.
pub(crate) fn row(address: Field<'_>, index: u64) -> Followed<'_, 'static> {
    let row = address.pointee().and_then(|block| match block.stride() {
        Some(stride) => block.root().shifted(index, stride),
        None => (index == 0).then(|| block.root()),
    });
    let segment = Segment::Index(index);
    row.ok_or_else(|| Box::new(Miss { field: address, segment, left: 0, is_ambiguous: false }))
}

/// Follows a path from an address, as far as the next one. An index picks a row: of the pointer, or
/// else of the runtime array behind it.
pub(crate) fn behind<'m, 'p>(address: Field<'m>, segments: &[Segment<'p>]) -> Followed<'m, 'p> {
    let Some(block) = address.pointee() else { return follow(address, segments) };
    match (segments, block.runtime_array()) {
        ([Segment::Index(_), ..], Some(array)) => {
            // Messages spell any pointee as a row, so `[0]` may also stand before a member of the block.
            let in_only_row = || in_contents(block.root(), &segments[1..]);
            match follow(array, segments) {
                Err(miss) if segments[0] == Segment::Index(0) => or_else(Err(miss), in_only_row),
                followed => followed,
            }
        }
        (&[Segment::Index(index), ref rest @ ..], None) => in_contents(row(address, index)?, rest),
        _ => in_contents(block.root(), segments),
    }
}

/// A member that a struct inherits, from the nearest of its bases.
pub(crate) fn inherited<'m>(derived: Field<'m>, name: &str) -> Option<Field<'m>> {
    let mut bases = std::iter::successors(slang::base_of(derived), |&base| slang::base_of(base));
    bases.find_map(|base| base.named(name))
}

/// Follows a path from a block's contents, or from within what is all that they hold.
pub(crate) fn in_contents<'m, 'p>(
    contents: Field<'m>,
    segments: &[Segment<'p>],
) -> Followed<'m, 'p> {
    let mut followed = follow(contents, segments);
    if followed.is_ok() {
        return followed;
    }
    let sole_value = contents.innermost_struct().only_field();
    for start in contents.sole_structs().skip(1).chain(sole_value) {
        followed = or_else(followed, || follow(start, segments));
    }
    followed
}

/// Every member that one name may lead to in [`in_contents`].
#[cfg(feature = "serde")]
pub(crate) fn members_by_name(contents: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let with_bases = |level| std::iter::successors(Some(level), |&it| slang::base_of(it));
    contents.sole_structs().flat_map(with_bases).flat_map(Field::source_fields)
}

/// Tries each way to read a path into a block, as [`Block::field`] lists them.
pub(crate) fn in_block<'m, 'p>(block: Block<'m>, segments: &[Segment<'p>]) -> Followed<'m, 'p> {
    let root = block.root();
    let contents = block.contents();
    let after_first = start_after_first(block, segments).map(|start| (start, &segments[1..]));
    if let (Origin::Pointer { .. }, Some((element, rest))) = (block.origin, after_first) {
        return follow(element, rest);
    }
    let mut followed = in_contents(contents, segments);
    // A position counts the members that the module declares, so it sees a compiler's wrapper too.
    if let [Segment::Number(_), ..] = segments {
        followed = or_else(follow(root, segments), || followed);
    }
    match after_first {
        Some((start, rest)) => or_else(followed, || follow(start, rest)),
        None => followed,
    }
}

/// Where a path goes on, if it starts with the variable's name or with an index into a pointer.
fn start_after_first<'m>(block: Block<'m>, segments: &[Segment<'_>]) -> Option<Field<'m>> {
    match (block.origin, segments) {
        (Origin::Variable { name: Some(name), .. }, [first, rest @ ..])
            if *first == Segment::Name(name) =>
        {
            let contents = block.contents();
            let may_mean_array = matches!(rest, [] | [Segment::Index(_), ..]);
            match contents.only_field() {
                Some(only) if may_mean_array && only.length().is_some() => Some(only),
                _ => Some(contents),
            }
        }
        (_, &[Segment::Index(index), ..]) => block.root().shifted(index, block.stride()?),
        _ => None,
    }
}

/// Tries another reading if the first leads nowhere. If both do, it keeps the better explanation.
pub(crate) fn or_else<'m, 'p>(
    first: Followed<'m, 'p>,
    second: impl FnOnce() -> Followed<'m, 'p>,
) -> Followed<'m, 'p> {
    let miss = match first {
        Err(miss) if !miss.is_ambiguous => miss,
        settled => return settled,
    };
    match second() {
        Err(other) if !other.is_ambiguous && other.progress() < miss.progress() => Err(miss),
        better => better,
    }
}
