//! Text from a shader, made safe to show.

use std::borrow::Cow;

use super::{Error, ErrorKind};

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
