//! What has changed within a block.

use super::matching::Global;
use super::{Change, ChangeKind, Changes, Invalidated};
use crate::error::Result;
use crate::program::blocks::{Comparison, NEW, OLD, Version};
use crate::reflect::{DeclaredField, Differences, Field};

/// A change takes as much memory as this many leaves.
const COST_OF_CHANGE: usize = 16;

pub(super) fn compare<'p>(
    old: &Global<'p>,
    new: &Global<'p>,
    comparison: &mut Comparison<'p>,
    report: &mut Changes,
) {
    if !new.has_block {
        return;
    }
    if !old.has_block {
        let what = "is a buffer now";
        return report.about(new, ChangeKind::ParameterAdded, Invalidated::CONTENTS, what);
    }
    compare_sizes(old, new, report);
    if compare_members([old, new], comparison, report).is_err() {
        report.about(new, ChangeKind::Unknown, Invalidated::CONTENTS, "is too large to compare");
    }
}

fn compare_members<'p>(
    globals: [&Global<'p>; 2],
    comparison: &mut Comparison<'p>,
    report: &mut Changes,
) -> Result<()> {
    let mut roots = Vec::new();
    let mut blocks = Vec::new();
    for (owner, global) in globals.into_iter().enumerate() {
        for &root in &global.roots {
            let Some(field) = global.program.contents(root) else { continue };
            roots.push((global.program, root));
            blocks.push(DeclaredField { owner, field });
        }
    }
    comparison.start(&blocks, None);
    let ways = comparison.ways.clone();
    let mut add = |block: usize, path: &str, pointer: Option<&str>, kind, what: &str| {
        let (program, root) = roots[block];
        let whole = |path: &str| program.path_in(root, &format!("{}{path}", ways[block]));
        let change = Change::at(globals[NEW], whole(path), kind, Invalidated::CONTENTS, what);
        report.add(Change { pointer: pointer.map(whole), ..change });
    };

    // A struct that is all that a block holds may come or go, since the paths without it stay. If it
    // has another name, a path with it is gone and another is new.
    let first_new = blocks.partition_point(|block| block.owner == OLD);
    if !ways.contains(&String::new()) && !ways[first_new..].contains(&ways[0]) {
        add(0, "", None, ChangeKind::ParameterRemoved, "is gone");
        add(first_new, "", None, ChangeKind::ParameterAdded, "is new");
    }
    while let Some(level) = comparison.next_level()? {
        for member in &level.members {
            for pair in member.replacements() {
                let Some(version) = pair[NEW].or(pair[OLD]) else { continue };
                for (kind, what, is_behind) in changes_of(pair, member.is_repeat) {
                    comparison.spend(COST_OF_CHANGE + member.path.len() / 8)?;
                    let pointer =
                        if is_behind { Some(&member.path) } else { level.pointer.as_ref() };
                    add(version.block(), &member.path, pointer.map(String::as_str), kind, &what);
                }
            }
        }
    }
    Ok(())
}

/// Each change of a member, with the rest of a sentence about its path, and whether it is one of
/// what the member points to.
fn changes_of(pair: [Option<&Version<'_>>; 2], is_repeat: bool) -> Vec<(ChangeKind, String, bool)> {
    use ChangeKind::{ParameterAdded, ParameterMoved, ParameterRemoved, ParameterType};
    let Some(old) = pair[OLD] else { return vec![(ParameterAdded, "is new".to_owned(), false)] };
    let Some(new) = pair[NEW] else { return vec![(ParameterRemoved, "is gone".to_owned(), false)] };
    let found = old.leaf.differences(&new.leaf);
    let fields = [old.field(), new.field()];
    let mut all = Vec::new();
    if found.contains(Differences::OFFSET) {
        let [from, to] = fields
            .map(|it| it.offset().map_or("an unknown byte".to_owned(), |at| format!("byte {at}")));
        all.push((ParameterMoved, format!("has moved from {from} to {to}"), false));
    }
    if found.intersects(Differences::TYPE) {
        let [from, to] = fields.map(Field::type_name);
        all.push((ParameterType, format!("was a `{from}` and is a `{to}`"), false));
    }
    if found.intersects(Differences::STRIDE | Differences::POINTER_STRIDE) {
        let [from, to] = fields.map(Field::strides);
        let is_behind = found.contains(Differences::POINTER_STRIDE);
        all.push((ParameterMoved, format!("had the strides {from:?} and has {to:?}"), is_behind));
    }
    if is_repeat {
        let what = format!("is a `{}`, whose members have changed", fields[NEW].type_name());
        all.push((ParameterType, what, true));
    }
    all
}

/// The range of a descriptor that was written for the old size may be too short.
fn compare_sizes(old: &Global<'_>, new: &Global<'_>, report: &mut Changes) {
    let (old_size, old_stride) = needed_bytes(old);
    let (size, stride) = needed_bytes(new);
    if old_size != size {
        let mut invalidates = Invalidated::CONTENTS;
        let has_shrunk = size.is_some() && size < old_size;
        invalidates.set(Invalidated::DESCRIPTORS, !has_shrunk);
        let [from, to] = [old_size, size]
            .map(|size| size.map_or("an unknown size".to_owned(), |size| format!("{size} bytes")));
        report.about(new, ChangeKind::BlockSize, invalidates, &format!("had {from} and has {to}"));
    }
    if old_stride < stride {
        let what = format!(
            "needed {old_stride} bytes for each element of a runtime array and needs {stride}"
        );
        let invalidates = Invalidated::CONTENTS | Invalidated::DESCRIPTORS;
        report.about(new, ChangeKind::BlockSize, invalidates, &what);
    }
}

/// The bytes that all stages need of a buffer, unless the device decides, and for each element of its
/// runtime array.
fn needed_bytes(global: &Global<'_>) -> (Option<u64>, u32) {
    // Where a stage uses the buffer, a block that is only declared asks nothing of it.
    let counts = |&root: &usize| global.stages.is_empty() || global.program.roots()[root].is_used();
    let roots = global.roots.iter().copied().filter(counts);
    let blocks = roots.filter_map(|root| global.variable(root).block());
    let size = blocks.clone().try_fold(0, |most, block| Some(block.size()?.max(most)));
    let stride = blocks.filter_map(|block| block.runtime_array()?.array_stride()).max();
    (size, stride.unwrap_or(0))
}
