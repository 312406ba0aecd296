//! The differences between a program and the one that replaces it.
//!
//! A renderer does only what it is told here, so each thing that it can take from a program is
//! compared, and whatever cannot be compared is reported too.

mod addresses;
mod carry;
mod change;
mod contents;
mod facts;
mod layout;
mod stages;
mod things;

use std::collections::HashSet;
use std::sync::Arc;

pub(super) use self::carry::carry_over;
pub use self::change::{Change, ChangeKind, Invalidated};
use self::facts::Fact;
pub(super) use self::layout::slot_in_words;
use self::things::Thing;
use super::Program;
use super::blocks::{Comparison, Purpose};
use crate::error::quoted;

pub(super) fn changes(old: &Program, new: &Program) -> Vec<Change> {
    if Arc::ptr_eq(&old.0, &new.0) {
        return Vec::new();
    }
    let mut report = Report::default();
    layout::compare(old.layout(), new.layout(), &mut report);
    compare_things(old, new, &mut report);
    report.differences("the program", [old, new].map(facts::of_program));
    stages::compare(old, new, &mut report);
    layout::compare_requirements(old.requirements(), new.requirements(), &mut report);
    report.changes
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
                compare_descriptors(&before[earlier], thing, report);
                contents::compare(&before[earlier], thing, &mut comparison, report);
            }
            None => report.about(thing, ChangeKind::ResourceAdded, EVERYTHING, "is new"),
        }
    }
    for gone in matched.gone {
        report.about(&before[gone], ChangeKind::ResourceRemoved, Invalidated::BARRIERS, "is gone");
    }
}

fn compare_descriptors(old: &Thing<'_>, new: &Thing<'_>, report: &mut Report) {
    if new.site.binding().is_none() {
        return;
    }
    let has_unclear_owner = old.site == new.site && (old.has_namesakes || new.has_namesakes);
    for (old_root, root) in new.root_pairs(old) {
        let was_used = !old.program.backing(old.declaration(old_root)).uses.stages.is_empty();
        let facts = [facts::of_resource(old, old_root), facts::of_resource(new, root)];
        for (mut fact, from_and_to) in changed(facts) {
            // A renderer need not have written a descriptor that no stage used.
            if fact.kind == ChangeKind::Access && !was_used {
                fact.invalidates |= Invalidated::DESCRIPTORS;
            }
            if fact.topic != facts::OWNERS || has_unclear_owner {
                let what = format!("has changed: {} {from_and_to}", fact.topic);
                report.about(new, fact.kind, fact.invalidates, &what);
            }
        }
    }
}

/// The facts that differ between an old list and a new one, each with the end of a sentence.
fn changed<const N: usize>([old, new]: [[Fact; N]; 2]) -> impl Iterator<Item = (Fact, String)> {
    old.into_iter().zip(new).filter_map(|(old, mut new)| {
        let (from, to) = old.value.zip(new.value.take()).filter(|(from, to)| from != to)?;
        Some((new, format!("was {from} and is {to}")))
    })
}

/// Several stages may show one change, which is listed once.
#[derive(Default)]
struct Report {
    changes: Vec<Change>,
    seen: HashSet<Change>,
}

impl Report {
    /// The changes of something that has no set or path.
    fn differences<const N: usize>(&mut self, subject: &str, facts: [[Fact; N]; 2]) {
        for (Fact { kind, invalidates, topic, .. }, from_and_to) in changed(facts) {
            self.general(kind, invalidates, format!("{topic} of {subject} {from_and_to}"));
        }
    }

    fn add(&mut self, change: Change) {
        if self.seen.insert(change.clone()) {
            self.changes.push(change);
        }
    }

    /// A change that concerns no set or path.
    fn general(&mut self, kind: ChangeKind, invalidates: Invalidated, text: String) {
        self.add(Change { kind, invalidates, set: None, binding: None, path: None, text });
    }

    /// A change of a whole resource or block. `what` is the rest of a sentence that starts with its name.
    fn about(&mut self, thing: &Thing<'_>, kind: ChangeKind, invalidates: Invalidated, what: &str) {
        self.at(thing, thing.label(), kind, invalidates, what);
    }

    /// A change at a path into a thing. Of `invalidates`, it keeps what such a thing has.
    fn at(
        &mut self,
        thing: &Thing<'_>,
        path: String,
        kind: ChangeKind,
        mut invalidates: Invalidated,
        what: &str,
    ) {
        let (set, binding) = thing.site.binding().unzip();
        if set.is_none() {
            invalidates -= Invalidated::DESCRIPTORS | Invalidated::BARRIERS;
        }
        if !thing.has_block {
            invalidates -= Invalidated::CONTENTS;
        }
        let text = format!("{} {what}", quoted(&path));
        self.add(Change { kind, invalidates, set, binding, path: Some(path), text });
    }
}
