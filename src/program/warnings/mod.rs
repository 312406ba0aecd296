//! What is valid in a program, and almost surely a mistake.

mod varyings;
mod warning;

use std::collections::BTreeMap;

pub use self::warning::Warning;
use super::link::chain::{Chain, by_pipeline};
use super::link::{blocks, stages};
use super::{LinkedStage, Program};
use crate::pipeline::stages::modes::overruled_spacing;
use crate::reflect::EntryPoint;
use crate::reflect::usage::samplers::samplings;
use crate::vulkan::Stage;

/// The warnings of a program with code.
pub(super) fn find(program: &Program) -> Vec<Warning> {
    let entries: Vec<_> = program.stages().iter().filter_map(LinkedStage::entry).collect();
    let mut warnings = Vec::new();
    // Linking has made this chain and compared the blocks already, so neither fails.
    for (producer, consumer) in Chain::of(&entries).iter().flat_map(Chain::pairs) {
        varyings::check(producer, consumer, &mut warnings);
        if producer.stage == Stage::TessellationControl {
            if let Some(spacing) = overruled_spacing(producer.entry, consumer.entry) {
                warnings.push(Warning::OverruledSpacing { spacing: spacing.into() });
            }
        }
    }
    warnings.extend(blocks::check(program).unwrap_or_default().warnings);
    stages::warn_of_unsent(&entries, &mut warnings);
    for pipeline in by_pipeline(&entries) {
        warn_of_mixed_samplers(&pipeline, &mut warnings);
    }
    warnings
}

/// A sampler either compares depths or does not, so one of two such uses gives undefined values.
fn warn_of_mixed_samplers(pipeline: &[EntryPoint<'_>], warnings: &mut Vec<Warning>) {
    // By descriptor, the first stage that samples with a comparison, and the first without.
    let mut users = BTreeMap::<_, [Option<Stage>; 2]>::new();
    for &entry in pipeline {
        for binding in entry.bindings() {
            for (element, compares) in samplings(entry, binding) {
                let stages = users.entry((binding.set(), binding.binding(), element)).or_default();
                let first = &mut stages[usize::from(!compares)];
                *first = first.or(entry.stage());
            }
        }
    }
    for ((set, binding, element), stages) in users {
        if let [Some(with), Some(without)] = stages {
            warnings.push(Warning::MixedSampler { set, binding, element, stages: [with, without] });
        }
    }
}

/// A name as a warning keeps it. One long name may stand in thousands of warnings.
pub(super) fn kept(name: &str) -> String {
    name.chars().take(256).collect()
}
