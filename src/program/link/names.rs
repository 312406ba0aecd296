//! Whether two stages have each name of a block at one offset, also behind pointers.

use super::variant::Variant;
use crate::error::Detail;
use crate::limits::Exhausted;
use crate::reflect::Field;
use crate::reflect::block::comparison::{Comparison, Difference, Reported};
use crate::reflect::block::differs::Differs;
use crate::reflect::block::host::is_padding;
use crate::reflect::block::spelling::Spellings;
use crate::reflect::block::wrappers::align_levels;

/// With `has_aliases`, arrays of one name may have different strides, as the views of a buffer do.
pub(super) fn check<'p>(
    one: &Variant<'p>,
    other: &Variant<'p>,
    has_aliases: bool,
    comparison: &mut Comparison,
    findings: &mut Vec<Detail>,
) -> Result<(), Exhausted> {
    let mut levels = [one.contents, other.contents];
    align_levels(&mut levels);
    let wanted = if has_aliases { Differs::OFFSET } else { Differs::PLACE };
    let found = comparison.differences(levels[0], levels[1], wanted, &mut Reported::default())?;
    let mut spellings = Spellings::default();
    for difference in found.iter().filter(|it| !it.is_within) {
        let mut path = String::new();
        spellings.print(&mut path, levels[1], &difference.steps);
        comparison.budget.spend(16 + path.len() / 16)?;
        for (name, offsets) in misplaced(difference, path) {
            let variables = [one.in_stage(), other.in_stage()];
            findings.push(Detail::OffsetMismatch {
                binding: one.binding(),
                name,
                offsets,
                variables,
            });
        }
    }
    Ok(())
}

/// The paths that show a difference as two offsets: that of the field, and that of its second element.
fn misplaced(difference: &Difference<'_>, path: String) -> Vec<(String, [u64; 2])> {
    let (Some(one), Some(other)) = (difference.one, difference.other) else { return Vec::new() };
    let mut found = Vec::new();
    if difference.differs.contains(Differs::OFFSET) && !one.name().is_some_and(is_padding) {
        found.extend(both_offsets(one, other).map(|offsets| (path.clone(), offsets)));
    }
    if difference.differs.contains(Differs::STRIDE) {
        found.extend(second_elements(one, other, path));
    }
    // A struct may have moved by as much as its member has moved back. A whole block has no path.
    found.retain(|(path, offsets)| offsets[0] != offsets[1] && !path.is_empty());
    found
}

/// The first path with an index of 1 that leads to two offsets.
fn second_elements(
    mut one: Field<'_>,
    mut other: Field<'_>,
    mut path: String,
) -> Option<(String, [u64; 2])> {
    loop {
        let seconds = one.element(1).zip(other.element(1));
        let offsets = seconds.and_then(|(one, other)| both_offsets(one, other));
        if let Some(offsets) = offsets.filter(|offsets| offsets[0] != offsets[1]) {
            return Some((path + "[1]", offsets));
        }
        match one.element(0).zip(other.element(0)) {
            Some(firsts) => (one, other) = firsts,
            None => break,
        }
        path += "[0]";
    }
    // No array differs, so it is the stride of a pointer.
    let strides = [one.pointee()?.stride()?, other.pointee()?.stride()?];
    Some((path + "[1]", strides.map(u64::from)))
}

fn both_offsets(one: Field<'_>, other: Field<'_>) -> Option<[u64; 2]> {
    Some([one.offset()?, other.offset()?])
}
