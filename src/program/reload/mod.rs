//! The differences between a program and the one that replaces it.
//!
//! A renderer does only what it is told here, so each thing that it can take from a program is
//! compared, and whatever cannot be compared is reported too.

mod addresses;
mod bindings;
mod carry;
mod change;
mod constants;
mod contents;
mod interface;
mod layout;
mod report;
mod stages;
mod things;

use std::sync::Arc;

pub(super) use self::carry::carry_over;
pub use self::change::{Change, ChangeKind, Invalidated};
pub(super) use self::layout::slot_in_words;
use self::report::Report;
use super::Program;
use super::blocks::{Comparison, Purpose};

pub(super) fn changes(old: &Program, new: &Program) -> Vec<Change> {
    if Arc::ptr_eq(&old.0, &new.0) {
        return Vec::new();
    }
    let mut report = Report::default();
    layout::compare(old.layout(), new.layout(), &mut report);
    compare_things(old, new, &mut report);
    interface::compare(old, new, &mut report);
    stages::compare(old, new, &mut report);
    layout::compare_requirements(old.requirements(), new.requirements(), &mut report);
    report.into_changes()
}

fn compare_things(old: &Program, new: &Program, report: &mut Report) {
    const EVERYTHING: Invalidated =
        Invalidated::DESCRIPTORS.union(Invalidated::CONTENTS).union(Invalidated::BARRIERS);
    let before = things::of(old);
    let after = things::of(new);
    let matched = things::matched(&before, &after);
    let modules = old.0.modules.iter().chain(&new.0.modules);
    let mut comparison = Comparison::new(Purpose::Changes, modules);
    for (thing, earlier) in after.iter().zip(matched.earlier) {
        match earlier {
            Some(earlier) => {
                bindings::compare(&before[earlier], thing, report);
                contents::compare(&before[earlier], thing, &mut comparison, report);
            }
            None => report.about(thing, ChangeKind::ResourceAdded, EVERYTHING, "is new"),
        }
    }
    for gone in matched.gone {
        report.about(&before[gone], ChangeKind::ResourceRemoved, Invalidated::BARRIERS, "is gone");
    }
}
