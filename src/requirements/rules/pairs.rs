//! What only two stages together show: an output vector that is wider than the input which it feeds
//! needs `maintenance4`.

use super::collector::Collector;
use crate::limits::Budget;
use crate::pipeline::stages::feeds::match_locations;
use crate::reflect::{EntryPoint, InterfaceVariable};
use crate::requirements::table::named;
use crate::vulkan::Stage;

/// Each stage with those that may feed it, nearest first. A mesh stage has a row of its own, because
/// it replaces the other feeders and is neither nearer nor farther.
const FEEDERS: [(Stage, &[Stage]); 5] = [
    (Stage::TessellationControl, &[Stage::Vertex]),
    (Stage::TessellationEvaluation, &[Stage::TessellationControl]),
    (Stage::Geometry, &[Stage::TessellationEvaluation, Stage::Vertex]),
    (Stage::Fragment, &[Stage::Geometry, Stage::TessellationEvaluation, Stage::Vertex]),
    (Stage::Fragment, &[Stage::Mesh]),
];

/// Compares pairs until one needs the feature, since further ones could add nothing.
pub(super) fn add(needs: &mut Collector, entries: &[EntryPoint<'_>]) {
    let feature = [named::maintenance4.is_true()];
    let mut budget = Budget::for_pairs(entries.len());
    let is_one_pipeline = is_one_pipeline(entries);
    for (stage, feeders) in FEEDERS {
        let readers = in_stage(entries, stage);
        for writer in possible_writers(entries, feeders) {
            for &reader in &readers {
                if budget.spend(steps(writer.outputs()) + steps(reader.inputs())).is_err() {
                    let reason = "there are too many pairs of stages to rule out a wider output";
                    let advice = "ask for one pipeline at a time";
                    needs.avoidable(&feature, 6817, advice, &|| reason.to_owned());
                    return;
                }
                let pair = || format!("{} and {}", writer.describe(), reader.describe());
                match match_locations(writer, reader) {
                    // Among several pipelines, stages that do not fit are not of the same one. A
                    // single pipeline may have been linked with that finding allowed.
                    Ok(found)
                        if found.has_wider_output && (found.are_all_fed || is_one_pipeline) =>
                    {
                        let reason =
                            || format!("between {}, an output is wider than its input", pair());
                        let advice = "give both the same number of components";
                        needs.avoidable(&feature, 6817, advice, &reason);
                        return;
                    }
                    Ok(_) => {}
                    Err(_) => {
                        needs.unknown(format!(
                            "the interface between {} cannot be compared",
                            pair()
                        ));
                    }
                }
            }
        }
    }
}

fn in_stage<'m>(entries: &[EntryPoint<'m>], stage: Stage) -> Vec<EntryPoint<'m>> {
    entries.iter().copied().filter(|entry| entry.stage() == Some(stage)).collect()
}

/// With two vertex, mesh or fragment stages, the entry points are several pipelines.
fn is_one_pipeline(entries: &[EntryPoint<'_>]) -> bool {
    [Stage::Vertex, Stage::Mesh, Stage::Fragment]
        .iter()
        .all(|&stage| in_stage(entries, stage).len() <= 1)
}

/// In one pipeline only the nearest feeder that is present writes to a stage. Of several pipelines,
/// any may lack the optional stages.
fn possible_writers<'m>(entries: &[EntryPoint<'m>], feeders: &[Stage]) -> Vec<EntryPoint<'m>> {
    let is_one_pipeline = is_one_pipeline(entries);
    let mut writers = Vec::new();
    for &stage in feeders {
        writers.extend(in_stage(entries, stage));
        if is_one_pipeline && !writers.is_empty() {
            break;
        }
    }
    writers
}

/// An estimate of the work of comparing these variables: a few steps to start, and one for each
/// variable and each location. The comparison refuses huge variables, so those count as a fixed size.
fn steps<'m>(variables: impl Iterator<Item = InterfaceVariable<'m>>) -> usize {
    const MOST_LOCATIONS: u32 = 1 << 12;
    let mut steps = 4_usize;
    for variable in variables {
        let locations = variable.vertex_type().row().locations().unwrap_or(0);
        steps = steps.saturating_add(1 + locations.min(MOST_LOCATIONS) as usize);
    }
    steps
}
