//! Paths such as `lights[2].color` as data. They are parsed once on the way in, and printed once on
//! the way out.

use std::fmt::Write;

use crate::error::{Error, ErrorKind, Result, quoted};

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
        let mut text = String::new();
        self.print(&mut text);
        text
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

/// Appends the segments of a path; `None` if it is malformed, with only some of them appended.
fn parse_into<'p>(path: &'p str, segments: &mut Vec<Segment<'p>>) -> Option<()> {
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
    Some(())
}

/// The segments of a path that a caller gave.
pub(crate) fn parse(path: &str) -> Result<Vec<Segment<'_>>> {
    let mut segments = Vec::new();
    if parse_into(path, &mut segments).is_none() {
        let message =
            format!("{} is not a valid path: write one like `lights[2].color`", quoted(path));
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    Ok(segments)
}
