//! Aligned columns of text.

use std::io::{Result, Write};

use spirv_lens::error::escaped;

/// Writes indented rows, without the columns that are empty throughout.
pub fn table<const N: usize>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    /// One long name must not push every other row apart.
    const WIDEST: usize = 40;
    let rows: Vec<[String; N]> =
        rows.map(|row| row.map(|cell| escaped(&cell).into_owned())).collect();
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
