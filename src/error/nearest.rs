//! The paths that someone may have meant.

use crate::sort::Sort;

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
