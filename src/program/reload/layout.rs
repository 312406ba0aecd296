//! What has changed about the layout, and about what the device must have.

use std::collections::HashSet;

use super::Report;
use super::{Change, ChangeKind, Invalidated};
use crate::error::listed;
use crate::pipeline::{PipelineLayout, SetLayout, Slot};
use crate::requirements::least::is_guaranteed;
use crate::requirements::{Condition, ConditionKind, Requirements};

pub(super) fn compare(old: &PipelineLayout, new: &PipelineLayout, report: &mut Report) {
    for set in 0..old.sets().len().max(new.sets().len()) {
        let what = match (old.sets().get(set), new.sets().get(set)) {
            (before, after) if before == after => continue,
            (Some(before), Some(after)) => {
                format!("has another layout: {}", first_difference(before, after))
            }
            (Some(_), None) => "is gone".to_owned(),
            (None, _) => "is new".to_owned(),
        };
        report.add(Change {
            kind: ChangeKind::SetLayout,
            invalidates: Invalidated::LAYOUT | Invalidated::DESCRIPTORS,
            set: Some(set as u32),
            binding: None,
            path: None,
            text: format!("set {set} {what}"),
        });
    }
}

fn first_difference(old: &SetLayout, new: &SetLayout) -> String {
    let bindings = old.bindings().iter().chain(new.bindings()).map(|slot| slot.binding());
    let Some(binding) = bindings.filter(|&it| old.binding(it) != new.binding(it)).min() else {
        let when = if new.is_push() { "now" } else { "no longer" };
        return format!("its descriptors are {when} pushed");
    };
    match (old.binding(binding), new.binding(binding)) {
        (Some(before), Some(after)) => {
            format!(
                "binding {binding} was {} and is {}",
                slot_in_words(before),
                slot_in_words(after)
            )
        }
        (Some(_), None) => format!("binding {binding} is gone"),
        (None, _) => format!("binding {binding} is new"),
    }
}

/// All that a slot has, for a message.
pub(in crate::program) fn slot_in_words(slot: Slot) -> String {
    let mut text = format!("{} x{} for {}", slot.descriptor_type(), slot.count(), slot.stages());
    if !slot.flags().is_empty() {
        let names = Vec::from_iter(slot.flags().iter_names().map(|(name, _)| name));
        text += &format!(" with {}", names.join("|"));
    }
    if slot.mutable_types().next().is_some() {
        text += &format!(" of {}", listed(slot.mutable_types().map(|ty| ty.to_string())));
    }
    if let Some(key) = slot.immutable_samplers() {
        text += &format!(" with the immutable samplers {key}");
    }
    text
}

pub(super) fn compare_requirements(old: &Requirements, new: &Requirements, report: &mut Report) {
    let known: HashSet<_> = old.needs().map(|need| need.alternatives()).collect();
    for need in new.needs().filter(|need| !known.contains(need.alternatives())) {
        if !need.alternatives().iter().any(|&condition| is_safe_limit(condition, old)) {
            let text = format!("the device now needs {need}");
            report.general(ChangeKind::Requirement, Invalidated::REQUIREMENTS, text);
        }
    }
}

/// Whether it is a limit that every device meets, or that any does which met the `old` needs.
fn is_safe_limit(condition: Condition, old: &Requirements) -> bool {
    if condition.kind() != ConditionKind::Limit {
        return false;
    }
    // A need is for a limit to reach further from 0, downwards for a `min…`.
    let covers = |earlier: &Condition| {
        earlier.subject == condition.subject
            && earlier.value().unsigned_abs() >= condition.value().unsigned_abs()
    };
    is_guaranteed(condition)
        || old
            .needs()
            .any(|need| need.alternatives().iter().all(covers) && !need.alternatives().is_empty())
}
