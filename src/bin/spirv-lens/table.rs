//! Aligned columns of text.

use std::io::{Result, Write};

use spirv_lens::error::escaped;

/// Writes indented rows.
pub fn table<const N: usize>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    /// A longer table is aligned a page at a time, so that it is never held whole.
    const PAGE: usize = 1 << 16;
    let mut rows = rows.map(|row| row.map(|cell| escaped(&cell).into_owned())).peekable();
    while rows.peek().is_some() {
        page(out, &Vec::from_iter(rows.by_ref().take(PAGE)))?;
    }
    Ok(())
}

/// Writes rows without the columns that are empty throughout.
fn page<const N: usize>(out: &mut dyn Write, rows: &[[String; N]]) -> Result<()> {
    /// One long name must not push every other row apart.
    const WIDEST: usize = 40;
    let widths: [usize; N] = std::array::from_fn(|at| {
        rows.iter().map(|row| row[at].chars().count().min(WIDEST)).max().unwrap_or(0)
    });
    for row in rows {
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
