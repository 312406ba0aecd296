//! The report of a pipeline layout.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Result, Write};

use spirv_lens::pipeline::{PushRange, Slot};
use spirv_lens::{EntryPoint, PipelineLayout};

use super::{joined, name};
use crate::table::table;

/// A layout has no names, so they are taken from the entry points that it was built from.
pub fn layout(
    out: &mut dyn Write,
    layout: &PipelineLayout,
    entry_points: &[EntryPoint<'_>],
) -> Result<()> {
    if *layout == PipelineLayout::default() {
        return writeln!(out, "no descriptor sets, no push constants");
    }
    let mut names = BTreeMap::<(u32, u32), BTreeSet<String>>::new();
    for binding in entry_points.iter().flat_map(|entry| entry.bindings()) {
        names.entry((binding.set(), binding.binding())).or_default().insert(name(binding));
    }
    for (number, set) in (0..).zip(layout.sets()) {
        writeln!(out, "set {number}{}", if set.bindings().is_empty() { " (empty)" } else { "" })?;
        let rows = set.bindings().iter().map(|slot| {
            let names = names.get(&(number, slot.binding())).into_iter().flatten();
            slot_row(slot, joined(names, ", "))
        });
        table(out, rows)?;
    }
    if !layout.push_ranges().is_empty() {
        writeln!(out, "push constants")?;
    }
    table(out, layout.push_ranges().iter().map(push_range_row))
}

fn slot_row(slot: &Slot, names: String) -> [String; 5] {
    let mut descriptor_type = slot.descriptor_type().to_string();
    let mutable_types = joined(slot.mutable_types(), "|");
    if !mutable_types.is_empty() {
        descriptor_type += &format!("({mutable_types})");
    }
    [
        slot.binding().to_string(),
        descriptor_type,
        format!("x{}", slot.count()),
        slot.stages().to_string(),
        names,
    ]
}

fn push_range_row(range: &PushRange) -> [String; 3] {
    [
        format!("offset {}", range.offset()),
        format!("size {}", range.size()),
        range.stages().to_string(),
    ]
}
