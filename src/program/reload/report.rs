//! The list of changes as it grows.

use std::collections::HashSet;

use super::things::Thing;
use super::{Change, ChangeKind, Invalidated};
use crate::error::quoted;

/// Several stages may show one change, which is listed once.
#[derive(Default)]
pub(super) struct Report {
    changes: Vec<Change>,
    seen: HashSet<Change>,
}

impl Report {
    pub(super) fn into_changes(self) -> Vec<Change> {
        self.changes
    }

    pub(super) fn add(&mut self, change: Change) {
        if self.seen.insert(change.clone()) {
            self.changes.push(change);
        }
    }

    /// A change that concerns no set or path.
    pub(super) fn general(&mut self, kind: ChangeKind, invalidates: Invalidated, text: String) {
        self.add(Change { kind, invalidates, set: None, binding: None, path: None, text });
    }

    /// A change of a whole resource or block. `what` is the rest of a sentence that starts with its name.
    pub(super) fn about(
        &mut self,
        thing: &Thing<'_>,
        kind: ChangeKind,
        invalidates: Invalidated,
        what: &str,
    ) {
        self.at(thing, thing.label(), kind, invalidates, what);
    }

    /// A change at a path into a thing. Of `invalidates`, it keeps what such a thing has.
    pub(super) fn at(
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
