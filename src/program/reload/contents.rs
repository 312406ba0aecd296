//! What has changed within a block.

use super::Report;
use super::matching::Global;
use super::{Change, ChangeKind, Invalidated};
use crate::error::Result;
use crate::program::blocks::{Comparison, Member, NEW, OLD, Version};
use crate::reflect::Field;
use crate::reflect::block::leaf::Differences;
use crate::reflect::block::merged::DeclaredField;

/// A change takes as much memory as this many leaves.
const COST_OF_CHANGE: usize = 16;

pub(super) fn compare<'p>(
    old: &Global<'p>,
    new: &Global<'p>,
    comparison: &mut Comparison<'p>,
    report: &mut Report,
) {
    if !new.has_block {
        return;
    }
    if !old.has_block {
        return report.about(
            new,
            ChangeKind::ParameterAdded,
            Invalidated::CONTENTS,
            "is a buffer now",
        );
    }
    compare_sizes(old, new, report);
    if compare_members([old, new], comparison, report).is_err() {
        report.about(new, ChangeKind::Unknown, Invalidated::CONTENTS, "is too large to compare");
    }
}

fn compare_members<'p>(
    globals: [&Global<'p>; 2],
    comparison: &mut Comparison<'p>,
    report: &mut Report,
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
            for (version, kind, what, is_behind) in changes_of(member) {
                comparison.spend(COST_OF_CHANGE + member.path.len() / 8)?;
                let pointer = if is_behind { Some(&member.path) } else { level.pointer.as_ref() };
                add(version.block(), &member.path, pointer.map(String::as_str), kind, &what);
            }
        }
    }
    Ok(())
}

/// Each change of a member, with the rest of a sentence about its path, and whether it is one of
/// what the member points to.
fn changes_of<'m, 'p>(member: &'m Member<'p>) -> Vec<(&'m Version<'p>, ChangeKind, String, bool)> {
    let mut all = Vec::new();
    for pair in member.replacements() {
        let (old, new) = match pair {
            [Some(old), Some(new)] => (old, new),
            [gone, added] => {
                all.extend(
                    gone.map(|it| (it, ChangeKind::ParameterRemoved, "is gone".to_owned(), false)),
                );
                all.extend(
                    added.map(|it| (it, ChangeKind::ParameterAdded, "is new".to_owned(), false)),
                );
                continue;
            }
        };
        let found = old.leaf.differences(&new.leaf);
        let fields = [old.field(), new.field()];
        if found.contains(Differences::OFFSET) {
            let [from, to] = fields.map(offset_in_words);
            all.push((
                new,
                ChangeKind::ParameterMoved,
                format!("has moved from {from} to {to}"),
                false,
            ));
        }
        if found.intersects(Differences::TYPE) {
            let [from, to] = fields.map(Field::type_name);
            all.push((
                new,
                ChangeKind::ParameterType,
                format!("was a `{from}` and is a `{to}`"),
                false,
            ));
        }
        if found.intersects(Differences::STRIDE | Differences::POINTER_STRIDE) {
            let [from, to] = fields.map(Field::strides);
            all.push((
                new,
                ChangeKind::ParameterMoved,
                format!("had the strides {from:?} and has {to:?}"),
                found.contains(Differences::POINTER_STRIDE),
            ));
        }
        if member.is_repeat {
            let what = format!("is a `{}`, whose members have changed", fields[NEW].type_name());
            all.push((new, ChangeKind::ParameterType, what, true));
        }
    }
    all
}

fn offset_in_words(field: Field<'_>) -> String {
    field.offset().map_or("an unknown byte".to_owned(), |offset| format!("byte {offset}"))
}

/// The range of a descriptor that was written for the old size may be too short.
fn compare_sizes(old: &Global<'_>, new: &Global<'_>, report: &mut Report) {
    let [before, after] = [old, new].map(Size::of);
    if before.fixed != after.fixed {
        let mut invalidates = Invalidated::CONTENTS;
        let has_shrunk = after.fixed.is_some() && after.fixed < before.fixed;
        invalidates.set(Invalidated::DESCRIPTORS, !has_shrunk);
        let [from, to] = [before.fixed, after.fixed]
            .map(|size| size.map_or("an unknown size".to_owned(), |size| format!("{size} bytes")));
        report.about(new, ChangeKind::BlockSize, invalidates, &format!("had {from} and has {to}"));
    }
    if before.per_element < after.per_element {
        let what = format!(
            "needed {} bytes for each element of a runtime array and needs {}",
            before.per_element, after.per_element
        );
        let invalidates = Invalidated::CONTENTS | Invalidated::DESCRIPTORS;
        report.about(new, ChangeKind::BlockSize, invalidates, &what);
    }
}

/// The bytes that all stages need of a buffer.
#[derive(Clone, Copy)]
struct Size {
    /// `None` if the device decides.
    fixed: Option<u64>,
    /// The stride of a runtime array; 0 without one.
    per_element: u32,
}

impl Size {
    fn of(global: &Global<'_>) -> Self {
        let mut size = Self { fixed: Some(0), per_element: 0 };
        // Where a stage uses the buffer, a block that is only declared asks nothing of it.
        let counts =
            |&root: &usize| global.stages.is_empty() || global.program.roots()[root].is_used();
        let roots = global.roots.iter().copied().filter(counts);
        for block in roots.filter_map(|root| global.variable(root).block()) {
            size.fixed = size.fixed.zip(block.size()).map(|(most, own)| most.max(own));
            let stride = block.runtime_array().and_then(Field::array_stride);
            size.per_element = size.per_element.max(stride.unwrap_or(0));
        }
        size
    }
}
