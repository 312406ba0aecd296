//! Keeps `cargo fmt --check` quiet about generated code with long names.
//!
//! rustfmt would break a line that is too wide, in ways that are hard to foresee. So each top-level
//! item that has such a line gets `#[rustfmt::skip]`. Finding the items relies on how this folder
//! writes them: all lines of an item but its first and its last are indented or empty.

/// The width of a line in rustfmt's default settings.
const MAX_WIDTH: usize = 100;

const SKIP: &str = "#[rustfmt::skip]";

/// The same code, with the attribute on each item that needs it and does not have it.
pub(super) fn hidden_from_rustfmt(code: &str) -> String {
    let mut out = String::with_capacity(code.len());
    // The lines of the current item so far, without the comments and attributes before it.
    let mut item: Vec<&str> = Vec::new();
    let mut has_attribute = false;
    for line in code.lines() {
        if item.is_empty() && is_between_items(line) {
            has_attribute |= line == SKIP;
            put!(out, "{line}");
            continue;
        }
        item.push(line);
        if ends_item(line) {
            if !has_attribute && item.iter().any(|line| is_too_wide(line)) {
                put!(out, "{SKIP}");
            }
            put!(out, "{}", item.join("\n"));
            item.clear();
            has_attribute = false;
        }
    }
    debug_assert!(item.is_empty(), "the code ends within an item");
    out
}

/// Whether a line is empty, a comment or an attribute.
fn is_between_items(line: &str) -> bool {
    line.is_empty() || line.starts_with(['/', '#'])
}

fn ends_item(line: &str) -> bool {
    let is_inner = line.is_empty() || line.starts_with(' ');
    !is_inner && line.ends_with(['}', ';'])
}

/// rustfmt leaves comments as they are, however wide.
fn is_too_wide(line: &str) -> bool {
    line.len() > MAX_WIDTH && !line.trim_start().starts_with('/')
}
