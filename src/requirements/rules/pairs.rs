//! What only two stages together show.

use super::collector::Collector;
use crate::limits::Budget;
use crate::reflect::InterfaceVariable;
use crate::requirements::table::named;
use crate::{EntryPoint, ErrorKind, Stage};

/// The stages that may feed each stage, nearest first.
const FEEDERS: [(Stage, &[Stage]); 5] = [
    (Stage::TessellationControl, &[Stage::Vertex]),
    (Stage::TessellationEvaluation, &[Stage::TessellationControl]),
    (Stage::Geometry, &[Stage::TessellationEvaluation, Stage::Vertex]),
    (Stage::Fragment, &[Stage::Geometry, Stage::TessellationEvaluation, Stage::Vertex]),
    (Stage::Fragment, &[Stage::Mesh]),
];

/// An output vector that is wider than its input needs `maintenance4` (06817).
pub(super) fn add(needs: &mut Collector, entries: &[EntryPoint<'_>]) {
    let of_stage = |stage| -> Vec<_> {
        entries.iter().copied().filter(|entry| entry.stage() == Some(stage)).collect()
    };
    // With a stage given twice these are several pipelines, any of which may lack the optional stages.
    let is_one_pipeline = [Stage::Vertex, Stage::Mesh, Stage::Fragment]
        .iter()
        .all(|&stage| of_stage(stage).len() <= 1);
    let mut budget = Budget::for_pairs(entries.len());
    for (stage, feeders) in FEEDERS {
        let readers = of_stage(stage);
        let present = feeders.iter().map(|&stage| of_stage(stage)).filter(|it| !it.is_empty());
        for writer in present.take(if is_one_pipeline { 1 } else { feeders.len() }).flatten() {
            for &reader in &readers {
                let pair = || format!("{} and {}", writer.describe(), reader.describe());
                if budget.spend(steps(writer.outputs()) + steps(reader.inputs())).is_err() {
                    let reason = || {
                        "there are too many pairs of stages to rule out a wider output".to_owned()
                    };
                    return needs.any_of(
                        &[named::maintenance4.into()],
                        6817,
                        Some("ask for one pipeline at a time"),
                        &reason,
                    );
                }
                match writer.check_feeds(reader) {
                    Ok(link) if link.needs_maintenance4() => {
                        let reason =
                            || format!("between {}, an output is wider than its input", pair());
                        let advice = Some("give both the same number of components");
                        return needs.any_of(&[named::maintenance4.into()], 6817, advice, &reason);
                    }
                    // Stages that do not fit together make no pipeline on any device.
                    Err(error) if error.kind() != ErrorKind::InterfaceMismatch => {
                        needs.unknown(format!(
                            "the interface between {} cannot be compared",
                            pair()
                        ));
                    }
                    _ => {}
                }
            }
        }
    }
}

/// About the work of comparing these variables.
fn steps<'m>(variables: impl Iterator<Item = InterfaceVariable<'m>>) -> usize {
    let locations = variables.map(|it| it.vertex_type().row().locations().unwrap_or(0));
    locations.map(|count| 1 + count.min(1 << 12) as usize).fold(4, usize::saturating_add)
}
