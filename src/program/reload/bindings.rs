//! What has changed about a resource's descriptors.

use super::report::Report;
use super::things::Thing;
use super::{ChangeKind, Invalidated};
use crate::program::declaration::Uses;
use crate::program::view::View;
use crate::reflect::Variable;
use crate::vulkan::DescriptorType;

pub(super) fn compare(old: &Thing<'_>, new: &Thing<'_>, report: &mut Report) {
    if new.site.binding().is_none() {
        return;
    }
    let mut add = |kind, invalidates, what: String| report.about(new, kind, invalidates, &what);
    if old.site != new.site {
        let what = format!("has moved from {} to {}", old.site, new.site);
        add(ChangeKind::ResourceMoved, Invalidated::DESCRIPTORS, what);
    } else if (old.has_namesakes || new.has_namesakes) && old.stages != new.stages {
        // The name does not say whose resource this binding holds now.
        let what =
            format!("at {} was that of {} and is that of {}", new.site, old.stages, new.stages);
        add(ChangeKind::ResourceMoved, Invalidated::DESCRIPTORS, what);
    }
    for (old_root, root) in new.root_pairs(old) {
        compare_variables(old.variable(old_root), new.variable(root), &mut add);
        let old_uses = old.program.backing(old.declaration(old_root)).uses;
        compare_uses(old_uses, new.program.backing(new.declaration(root)).uses, &mut add);
    }
}

fn compare_variables(
    old: Variable<'_>,
    new: Variable<'_>,
    add: &mut impl FnMut(ChangeKind, Invalidated, String),
) {
    let moved = Invalidated::DESCRIPTORS | Invalidated::BARRIERS;
    let old_type = old.row().descriptor_type.map_or("unknown", DescriptorType::name);
    let new_type = new.row().descriptor_type.map_or("unknown", DescriptorType::name);
    if old_type != new_type {
        let what = format!("had the descriptor type {old_type} and has {new_type}");
        add(ChangeKind::ResourceMoved, moved, what);
    }
    if !old.ty().dimensions().eq(new.ty().dimensions()) {
        add(
            ChangeKind::ResourceMoved,
            moved,
            format!("was a `{}` and is a `{}`", old.ty(), new.ty()),
        );
    }

    let (Some(before), Some(after)) = (View::of(old), View::of(new)) else { return };
    let mut needs_view = |what: String| {
        add(ChangeKind::Image, Invalidated::DESCRIPTORS, format!("needs another view: {what}"));
    };
    if before.view_type != after.view_type || before.is_multisampled != after.is_multisampled {
        needs_view(format!("it was a `{}` and is a `{}`", old.ty(), new.ty()));
    }
    if before.sampled_type != after.sampled_type {
        let [from, to] = [before, after].map(View::numbers);
        needs_view(format!("its numeric type was {from} and is {to}"));
    }
    if before.format != after.format {
        needs_view(format!("its format was {} and is {}", before.format, after.format));
    }
    if before.attachment_index != after.attachment_index {
        let [from, to] = [before, after].map(View::attachment);
        let invalidates = Invalidated::DESCRIPTORS | Invalidated::ATTACHMENTS;
        let what = format!("had the input attachment index {from} and has {to}");
        add(ChangeKind::InputAttachment, invalidates, what);
    }
}

impl View {
    fn numbers(self) -> String {
        self.sampled_type.map_or("unknown".to_owned(), |scalar| format!("`{scalar}`"))
    }

    fn attachment(self) -> String {
        self.attachment_index.map_or("none".to_owned(), |index| index.to_string())
    }
}

/// Both are those of all variables that share the descriptor.
fn compare_uses(old: Uses, new: Uses, add: &mut impl FnMut(ChangeKind, Invalidated, String)) {
    if old.is_depth_compared != new.is_depth_compared {
        let when = if new.is_depth_compared { "now" } else { "no longer" };
        let what = format!("is {when} sampled with a depth comparison");
        add(ChangeKind::Image, Invalidated::DESCRIPTORS, what);
    }
    let mut invalidates = Invalidated::BARRIERS;
    // A renderer need not have written a descriptor that no stage used.
    invalidates.set(Invalidated::DESCRIPTORS, old.stages.is_empty());
    let [from, to] = [old, new].map(access_in_words);
    if from != to {
        add(ChangeKind::Access, invalidates, format!("had the access {from} and has {to}"));
    } else if old.stages != new.stages {
        let [from, to] = [old.stages, new.stages].map(|stages| {
            if stages.is_empty() { "no stage".to_owned() } else { stages.to_string() }
        });
        add(ChangeKind::Access, invalidates, format!("was used by {from} and is used by {to}"));
    }
}

fn access_in_words(uses: Uses) -> String {
    let mut kinds = Vec::new();
    for (kind, stages) in [("read", uses.reading), ("write", uses.writing), ("atomic", uses.atomic)]
    {
        if !stages.is_empty() {
            kinds.push(format!("{kind} in {stages}"));
        }
    }
    if kinds.is_empty() { "none".to_owned() } else { kinds.join(", ") }
}
