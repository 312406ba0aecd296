//! What is valid in a program, and almost surely a mistake.

mod varyings;
mod warning;

pub use self::warning::Warning;
use super::link::blocks;
use super::link::chain::Chain;
use super::{LinkedStage, Program};
use crate::pipeline::stages::modes::overruled_spacing;
use crate::vulkan::Stage;

/// The warnings of a program that was linked. One that was loaded has no code to find them in.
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
    warnings
}

/// A name as a warning keeps it. One long name may stand in thousands of warnings.
pub(super) fn kept(name: &str) -> String {
    name.chars().take(256).collect()
}
