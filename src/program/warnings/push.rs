//! Push constants with different names on the same bytes.
//!
//! Each stage declares a block of its own, and each block starts at byte 0 unless it says
//! otherwise. Linking refuses that where the types differ. Where they agree it is valid, and only
//! the names show that two values were meant. Only bytes that both stages use count, so a stage may
//! skip another's values with a member of any name.

use std::collections::HashSet;
use std::ops::Range;

use super::{Warning, kept};
use crate::limits::{Budget, Exhausted};
use crate::pipeline::stages::feeds::Side;
use crate::reflect::block::host::is_padding;
use crate::reflect::{Access, EntryPoint, Field, FieldKind, PushConstants};
use crate::sort::Sort;
use crate::vulkan::Stage;

/// Bytes that a stage uses, all in one member that is not a struct.
struct Used<'m> {
    bytes: Range<u64>,
    name: &'m str,
    /// The name without case and underscores. `baseColor` and `base_color` are meant as one value.
    key: String,
    stage: Stage,
}

/// Adds a warning for each pair of names. `pipeline` has stages that run together.
pub(super) fn check(pipeline: &[EntryPoint<'_>], warnings: &mut Vec<Warning>) {
    let words = pipeline.iter().map(|entry| entry.module.words().len()).max().unwrap_or(0);
    let mut budget = Budget::for_expansion(words);
    // Push constants have a few hundred bytes. Blocks that spend the budget are no real ones, and
    // get the warnings that were found by then.
    _ = used_members(pipeline, &mut budget).and_then(|used| compare(&used, &mut budget, warnings));
}

/// Sorted by their first bytes. What several stages have alike comes once.
fn used_members<'m>(
    pipeline: &[EntryPoint<'m>],
    budget: &mut Budget,
) -> Result<Vec<Used<'m>>, Exhausted> {
    let mut used = Vec::new();
    for &entry in pipeline {
        let Some(stage) = entry.stage() else { continue };
        for block in entry.push_constant_blocks() {
            add_block(Side { entry, stage }, block, budget, &mut used)?;
        }
    }
    used.order_by(|a, b| {
        (a.bytes.start, a.bytes.end, &a.key).cmp(&(b.bytes.start, b.bytes.end, &b.key))
    });
    used.dedup_by(|next, kept| next.bytes == kept.bytes && next.key == kept.key);
    Ok(used)
}

fn add_block<'m>(
    side: Side<'m>,
    block: PushConstants<'m>,
    budget: &mut Budget,
    used: &mut Vec<Used<'m>>,
) -> Result<(), Exhausted> {
    let ranges = side.entry.usage(block).byte_ranges(Access::all());
    let mut pending: Vec<Field<'m>> = block.block().fields().collect();
    while let Some(field) = pending.pop() {
        budget.spend(1 + ranges.len() + field.fields().len())?;
        if field.kind() == FieldKind::Struct {
            pending.extend(field.fields());
            continue;
        }
        // A stage that loads its whole block uses the padding too.
        let Some(name) = field.name().filter(|name| !is_padding(name)) else { continue };
        let Some(extent) = field.extent() else { continue };
        for range in &ranges {
            let bytes = range.start.max(extent.start)..range.end.min(extent.end);
            if !bytes.is_empty() {
                let key = kept(name).replace('_', "").to_lowercase();
                used.push(Used { bytes, name, key, stage: side.stage });
            }
        }
    }
    Ok(())
}

fn compare(
    used: &[Used<'_>],
    budget: &mut Budget,
    warnings: &mut Vec<Warning>,
) -> Result<(), Exhausted> {
    /// A warning takes far more memory than a comparison.
    const COST_OF_WARNING: usize = 64;
    let mut reported = HashSet::new();
    for (position, one) in used.iter().enumerate() {
        let overlapping =
            used[position + 1..].iter().take_while(|it| it.bytes.start < one.bytes.end);
        for other in overlapping {
            budget.spend(1)?;
            let pair = ((&one.key).min(&other.key), (&one.key).max(&other.key));
            if one.key == other.key || !reported.insert(pair) {
                continue;
            }
            budget.spend(COST_OF_WARNING)?;
            let [first, second] =
                if one.stage <= other.stage { [one, other] } else { [other, one] };
            warnings.push(Warning::SharedPushBytes {
                stages: [first.stage, second.stage],
                names: [kept(first.name), kept(second.name)],
                offset: other.bytes.start,
            });
        }
    }
    Ok(())
}
