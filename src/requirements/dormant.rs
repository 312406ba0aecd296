//! Needs that arise only once a device is created with a certain feature.
//!
//! Enabling a feature for one shader can make another invalid, unless a second feature is enabled too.
//! The other shader's need for that second feature lies dormant until its requirements are joined with
//! some that have the first, which this file calls the trigger.

use super::need::Need;
use super::table::{Member, named};

/// The feature that wakes a need, by the need's rule. `None` for a need that is never dormant.
pub(crate) fn trigger(need: &Need) -> Option<Member> {
    match need.rule()? {
        6265 => Some(named::vulkanMemoryModel),
        7723 | 8776 => Some(named::shaderTessellationAndGeometryPointSize),
        _ => None,
    }
}

/// Whether one of these needs may have a dormant need's trigger enabled.
pub(super) fn is_woken_by(dormant: &Need, needs: &[Need]) -> bool {
    // A need without a trigger has nothing to wait for.
    let Some(trigger) = trigger(dormant) else { return true };
    needs.iter().any(|need| need.alternatives().contains(&trigger.is_true()))
}
