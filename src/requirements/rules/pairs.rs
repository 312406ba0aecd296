//! What feeds a stage: vertex buffers with their limits, and an output vector that is wider than its
//! input, which needs `maintenance4`.

use super::collector::Collector;
use crate::limits::Budget;
use crate::pipeline::VertexLayout;
use crate::pipeline::stages::feeds::{compare_locations, sides};
use crate::requirements::Requirements;

use crate::reflect::{EntryPoint, InterfaceVariable};
use crate::requirements::condition::Condition;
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
                let mut unfed = Vec::new();
                let compared = sides(writer, reader)
                    .and_then(|(from, to)| compare_locations(from, to, &mut unfed));
                let Ok(has_wider_output) = compared else {
                    needs.unknown(format!("the interface between {} cannot be compared", pair()));
                    continue;
                };
                // Among several pipelines, stages that do not fit are not of the same one. A single
                // pipeline may have been linked with that finding allowed.
                if has_wider_output && (unfed.is_empty() || is_one_pipeline) {
                    let reason =
                        || format!("between {}, an output is wider than its input", pair());
                    let advice = "give both the same number of components";
                    return needs.avoidable(&feature, 6817, advice, &reason);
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

/// The stride alignment that Metal demands, and so the portability subset on Apple's devices.
const USUAL_ALIGNMENT: u32 = 4;

impl Requirements {
    /// The needs of vertex buffers for their number, strides, locations and offsets. It cannot see
    /// whether a device supports the formats.
    pub fn of_vertex_layout(layout: &VertexLayout) -> Self {
        let mut needs = Collector::default();
        let buffer_count = layout.buffers().len() as u64;
        let reason = || "the vertex buffers".to_owned();
        needs.limit(named::maxVertexInputBindings, Some(buffer_count), 613, &reason);
        for buffer in layout.buffers() {
            let stride = buffer.stride();
            let reason = || format!("vertex buffer {} has a stride of {stride}", buffer.binding());
            needs.limit(named::maxVertexInputBindingStride, Some(stride.into()), 619, &reason);
            needs.add(allows_stride(stride), 4456, &reason);
        }
        for attribute in layout.attributes() {
            let location_count = u64::from(attribute.location()) + 1;
            let offset = u64::from(attribute.offset());
            let reason = || format!("the vertex attribute at location {}", attribute.location());
            needs.limit(named::maxVertexInputAttributes, Some(location_count), 620, &reason);
            needs.limit(named::maxVertexInputAttributeOffset, Some(offset), 622, &reason);
            let stride = layout.buffers()[attribute.binding() as usize].stride();
            if offset + u64::from(attribute.format().size()) > stride.into() {
                let reason = || format!("{} ends beyond the stride of {stride}", reason());
                needs.add(named::vertexAttributeAccessBeyondStride, 4457, &reason);
            }
        }
        needs.finish()
    }
}

/// For a vertex stage with narrow inputs. The shader does not fix the stride, but
/// `EntryPoint::vertex_input` packs the vertex tightly, and a check must not pass where that fails.
pub(super) fn add_packed(needs: &mut Collector, entry: EntryPoint<'_>) {
    let Ok(input) = entry.vertex_input() else { return };
    let stride = input.stride();
    if stride % USUAL_ALIGNMENT != 0 {
        let reason = || format!("a packed vertex of {} has {stride} bytes", entry.describe());
        let advice = "widen an input, or pad the stride yourself and drop this need";
        needs.avoidable(&[allows_stride(stride)], 4456, advice, &reason);
    }
}

/// A stride must be a multiple of the device's alignment, which is a power of two. So that alignment
/// may be at most the largest power of two in the stride. No such device takes a stride of 0.
fn allows_stride(stride: u32) -> Condition {
    let largest_alignment = if stride == 0 { 0 } else { 1 << stride.trailing_zeros() };
    named::minVertexInputBindingStrideAlignment.at(largest_alignment)
}
