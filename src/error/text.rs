//! Text from a shader, made safe to show.

use std::borrow::Cow;

use super::{Error, ErrorKind};
use crate::sort::Sort;

/// Escapes every character that a terminal would act on or a reader could not see, as `\n` or
/// `\u{202e}`. Names in a shader are arbitrary text; errors and `Display` already use this.
///
/// ```
/// assert_eq!(spirv_lens::error::escaped("größe\u{202e}\n"), r"größe\u{202e}\n");
/// ```
#[doc(hidden)] // For the command-line tool, which is another crate to Rust.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

fn is_hidden(character: char) -> bool {
    // Unicode's default-ignorable code points, the annotation marks and the blank Braille cell.
    let has_no_glyph = matches!(
        character,
        '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{115f}'..='\u{1160}'
            | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{2800}'
            | '\u{3164}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}'
            | '\u{ffa0}'
            | '\u{fff0}'..='\u{fffb}'
            | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e0fff}'
    );
    has_no_glyph || character.is_control() || (character.is_whitespace() && character != ' ')
}

/// Text from a module for a message: escaped, and bounded in length.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 160;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", escaped(&text[..end])),
        None => escaped(text).into_owned(),
    }
}

/// A name in backticks.
pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", excerpt(name))
}

/// The items that one message shows.
pub(super) const MOST_LISTED: usize = 64;

/// A bounded, comma-separated list for a message.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut shown: Vec<String> = items.into_iter().take(MOST_LISTED + 1).collect();
    if let Some(extra) = shown.get_mut(MOST_LISTED) {
        "…".clone_into(extra);
    }
    if shown.is_empty() { "none".to_owned() } else { shown.join(", ") }
}

/// The error for a failed look-up by name, which lists the names that exist.
pub(crate) fn not_found<'n>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'n str>,
) -> Error {
    let known = listed(known.into_iter().map(quoted));
    Error::new(ErrorKind::NotFound, format!("no {what} is named {}; known: {known}", quoted(name)))
}

/// Only this many bytes at the end of a path are compared.
const COMPARED: usize = 96;

/// Up to three of the known paths that are really near the wanted one, from the nearest.
///
/// Case does not count. A path is near if a few slips of the keys make it the wanted one, perhaps
/// after one of the two has lost its first names.
pub(crate) fn nearest(wanted: &str, known: &[String]) -> Vec<String> {
    let last_name = wanted.rsplit('.').next().unwrap_or(wanted);
    let most_slips = (last_name.len() / 3).clamp(1, 3);
    let wanted = backwards(wanted);
    let mut near = Vec::new();
    for path in known {
        let distance = distance(&wanted, &backwards(path));
        if distance.0 <= most_slips {
            near.push((distance, path));
        }
    }
    near.order_by_key(|&(distance, _)| distance);
    near.into_iter().take(3).map(|(_, path)| path.clone()).collect()
}

fn backwards(path: &str) -> Vec<u8> {
    path.bytes().rev().take(COMPARED).map(|byte| byte.to_ascii_lowercase()).collect()
}

/// The fewest slips between all of one path and the last names of the other, and then the slips
/// between all of both. A slip adds, drops or replaces a letter, or swaps two.
///
/// This is the usual table of edit distances, of which three rows are kept. Both paths are given
/// backwards, so the cell `[i][j]` compares the last `i` letters of one with the last `j` of the other.
fn distance(wanted: &[u8], known: &[u8]) -> (usize, usize) {
    let mut before_last = vec![0; known.len() + 1];
    let mut last = vec![0; known.len() + 1];
    let mut row = Vec::from_iter(0..=known.len());
    let mut least = usize::MAX;
    for i in 0..wanted.len() {
        if wanted[i] == b'.' {
            least = least.min(row[known.len()]);
        }
        std::mem::swap(&mut before_last, &mut last);
        std::mem::swap(&mut last, &mut row);
        row[0] = i + 1;
        for j in 0..known.len() {
            let replaced = last[j] + usize::from(wanted[i] != known[j]);
            row[j + 1] = replaced.min(row[j] + 1).min(last[j + 1] + 1);
            if i > 0 && j > 0 && wanted[i] == known[j - 1] && wanted[i - 1] == known[j] {
                row[j + 1] = row[j + 1].min(before_last[j - 1] + 1);
            }
        }
    }
    for j in (0..=known.len()).filter(|&j| j == known.len() || known[j] == b'.') {
        least = least.min(row[j]);
    }
    (least, row[known.len()])
}
