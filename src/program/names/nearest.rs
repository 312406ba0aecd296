//! The paths that someone may have meant.

use crate::sort::Sort;

/// The three known paths that are most like the wanted one.
pub(super) fn nearest(wanted: &str, known: &[String]) -> Vec<String> {
    let letters = |text: &str| -> Vec<u8> {
        text.bytes().rev().take(96).map(|byte| byte.to_ascii_lowercase()).collect()
    };
    let wanted = letters(wanted);
    let mut ranked: Vec<_> =
        known.iter().map(|path| (distance(&wanted, &letters(path)), path)).collect();
    ranked.order_by_key(|&(distance, _)| distance);
    ranked.into_iter().take(3).map(|(_, path)| path.clone()).collect()
}

/// The edits from `wanted` to the end of `known`, and then to all of it, so that a path is near its
/// last names. Both are given backwards.
fn distance(wanted: &[u8], known: &[u8]) -> (usize, usize) {
    let mut row: Vec<usize> = (0..=known.len()).collect();
    for (done, &letter) in wanted.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], done + 1);
        for (at, &other) in known.iter().enumerate() {
            let best =
                (diagonal + usize::from(letter != other)).min(row[at] + 1).min(row[at + 1] + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    let at_names = (0..=known.len()).filter(|&at| known.get(at).is_none_or(|&next| next == b'.'));
    (at_names.map(|at| row[at]).min().unwrap_or(0), row[known.len()])
}
