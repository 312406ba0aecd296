//! What changes when descriptors are in heaps, and not in sets.

use super::collector::{Collector, UNNUMBERED};
use super::layout;
use crate::pipeline::{PipelineLayout, SetLayout};
use crate::requirements::Requirements;
use crate::requirements::condition::ConditionKind;
use crate::requirements::need::Need;
use crate::requirements::table::named;
use crate::vulkan::Stages;

/// The needs of these sets' descriptors in heaps, with so many bytes of push data.
pub(crate) fn of_heaps(sets: &[SetLayout], push_size: u32) -> Requirements {
    let mut needs = Collector::default();
    needs.add(named::descriptorHeap, 11314, &|| "the descriptors are in heaps".to_owned());
    needs.add(named::bufferDeviceAddress, UNNUMBERED, &|| {
        "a heap is bound by its address".to_owned()
    });
    let reason = || "the push constants and the indices of the tables".to_owned();
    needs.limit(named::maxPushDataSize, Some(push_size.into()), 11259, &reason);
    layout::add_for_heaps(&mut needs, sets);
    needs.finish()
}

/// Takes from the needs of a pipeline those that it has only for its layout.
pub(crate) fn remove_layout(pipeline: &mut Requirements, layout: &PipelineLayout) {
    let mut needs = Collector::default();
    // With every stage taken as the pipeline's own, the extensions for stages are not among these needs.
    // They must stay, since a shader may need one of them too.
    super::layout::add(&mut needs, layout, Stages::ALL);
    layout::add_counts(&mut needs, layout, 0);
    let mut of_layout = needs.finish();
    of_layout.retain(|need| !brings_a_descriptor_type(need));
    pipeline.retain(|need| !of_layout.needs().any(|other| has_same_subject(need, other)));
}

/// A layout needs an extension alone only for a type of descriptor, which heaps need just as much.
fn brings_a_descriptor_type(need: &Need) -> bool {
    matches!(need.alternatives(), [only] if only.kind() == ConditionKind::Extension)
}

/// Whether two needs differ at most in how far a limit must reach.
fn has_same_subject(one: &Need, other: &Need) -> bool {
    match (one.alternatives().first(), other.alternatives().first()) {
        (Some(one), Some(other)) => one.subject == other.subject,
        (None, None) => one.rule() == other.rule(),
        _ => false,
    }
}
