//! Aligned columns of text.

use std::io::{Result, Write};

/// Text from a module or a path, with nothing left in it that a terminal would act on.
pub fn escaped(text: &str) -> String {
    let is_bidirectional = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}');
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || is_bidirectional(character) {
            plain.extend(character.escape_default());
        } else {
            plain.push(character);
        }
    }
    plain
}

/// Writes indented rows, without the columns that are empty throughout.
pub fn table<const N: usize>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    /// One long name must not push every other row apart.
    const WIDEST: usize = 40;
    let rows: Vec<[String; N]> = rows.map(|row| row.map(|cell| escaped(&cell))).collect();
    let widths: [usize; N] = std::array::from_fn(|at| {
        rows.iter().map(|row| row[at].chars().count().min(WIDEST)).max().unwrap_or(0)
    });
    for row in &rows {
        let cells = row.iter().zip(widths).filter(|&(_, width)| width > 0);
        let line: String = cells.map(|(cell, width)| format!("  {cell:width$}")).collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A table under a heading; nothing if it has no rows.
pub fn section<const N: usize>(
    out: &mut dyn Write,
    heading: &str,
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    let mut rows = rows.peekable();
    if rows.peek().is_some() {
        writeln!(out, "\n{}", escaped(heading))?;
    }
    table(out, rows)
}
