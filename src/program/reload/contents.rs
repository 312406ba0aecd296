//! What has changed within a block.

use super::report::Report;
use super::things::Thing;
use super::{ChangeKind, Invalidated};
use crate::hash::FastSet;
use crate::limits::{Budget, Exhausted, total};
use crate::program::Program;
use crate::reflect::Field;
use crate::reflect::block::comparison::{Comparison, Difference, Reported};
use crate::reflect::block::differs::{Differs, differs};
use crate::reflect::block::follow;
use crate::reflect::block::path::Segment;
use crate::reflect::block::spelling::Spellings;
use crate::reflect::block::walk::Step;
use crate::reflect::block::wrappers::align_levels;

/// Compares the blocks of two programs. A struct that stands in many blocks is compared once.
pub(super) struct Contents<'p> {
    comparison: Comparison,
    reported: Reported,
    spellings: Spellings<'p>,
}

/// One version of one root's block.
#[derive(Clone, Copy)]
struct Side<'t, 'p> {
    thing: &'t Thing<'p>,
    root: usize,
    contents: Field<'p>,
    /// The sole struct within the contents whose members correspond to the other version's.
    level: Field<'p>,
}

impl<'p> Contents<'p> {
    pub(super) fn new(old: &Program, new: &Program) -> Self {
        // Types that are nested in a block add nothing to a program's weight, so all members count.
        let modules = old.0.modules.iter().chain(&new.0.modules);
        let members = total(modules.map(|module| module.type_table().members.len()));
        let budget = Budget::for_analysis(members.min(1 << 24) + old.weight() + (1 << 18));
        Self {
            comparison: Comparison::new(budget),
            reported: Reported::default(),
            spellings: Spellings::default(),
        }
    }

    pub(super) fn compare(&mut self, old: &Thing<'p>, new: &Thing<'p>, report: &mut Report) {
        if !old.has_block || !new.has_block {
            if new.has_block {
                report.about(
                    new,
                    ChangeKind::ParameterAdded,
                    Invalidated::CONTENTS,
                    "is a buffer now",
                );
            }
            return;
        }
        compare_sizes(old, new, report);
        if self.compare_roots(old, new, report).is_err() {
            report.about(
                new,
                ChangeKind::Unknown,
                Invalidated::CONTENTS,
                "is too large to compare",
            );
        }
    }

    fn compare_roots(
        &mut self,
        old: &Thing<'p>,
        new: &Thing<'p>,
        report: &mut Report,
    ) -> Result<(), Exhausted> {
        let mut pairs = new.root_pairs(old);
        // A declaration that is gone may have had members of its own.
        let paired = FastSet::from_iter(pairs.iter().map(|&(old_root, _)| old_root));
        pairs.extend(
            old.roots.iter().filter(|it| !paired.contains(it)).map(|&it| (it, new.roots[0])),
        );
        for (old_root, root) in pairs {
            let Some(before) = old.program.contents(old_root) else { continue };
            let Some(after) = new.program.contents(root) else { continue };
            let mut levels = [before, after];
            align_levels(&mut levels);
            let before = Side { thing: old, root: old_root, contents: before, level: levels[0] };
            let after = Side { thing: new, root, contents: after, level: levels[1] };
            self.compare_wrappers(before, after, report);
            let reported = &mut self.reported;
            for found in
                self.comparison.differences(levels[0], levels[1], Differs::all(), reported)?
            {
                self.report(&found, before, after, report)?;
            }
        }
        Ok(())
    }

    /// A struct that is all that a block holds may come or go, since the paths without it stay. If it
    /// has another name, a path with it is gone and another is new.
    fn compare_wrappers(&mut self, old: Side<'_, 'p>, new: Side<'_, 'p>, report: &mut Report) {
        if old.level == old.contents || new.level == new.contents {
            return;
        }
        if old.level.name() != new.level.name() {
            let gone = self.path(old, &[]);
            report.at(
                new.thing,
                gone,
                ChangeKind::ParameterRemoved,
                Invalidated::CONTENTS,
                "is gone",
            );
            let added = self.path(new, &[]);
            report.at(
                new.thing,
                added,
                ChangeKind::ParameterAdded,
                Invalidated::CONTENTS,
                "is new",
            );
        }
    }

    fn report(
        &mut self,
        difference: &Difference<'p>,
        old: Side<'_, 'p>,
        new: Side<'_, 'p>,
        report: &mut Report,
    ) -> Result<(), Exhausted> {
        let sentences = match (difference.one, difference.other) {
            (Some(before), Some(after)) => sentences(before, after, difference),
            (Some(gone), None) if !self.has_elsewhere(new.thing, old, gone, difference)? => {
                vec![(ChangeKind::ParameterRemoved, "is gone".to_owned())]
            }
            (None, Some(added)) if !self.has_elsewhere(old.thing, new, added, difference)? => {
                vec![(ChangeKind::ParameterAdded, "is new".to_owned())]
            }
            _ => return Ok(()),
        };
        let path = self.path(if difference.other.is_some() { new } else { old }, &difference.steps);
        // A change takes some hundred bytes, beside its path.
        self.comparison.budget.spend(16 + path.len() / 8)?;
        for (kind, what) in sentences {
            report.at(new.thing, path.clone(), kind, Invalidated::CONTENTS, &what);
        }
        Ok(())
    }

    /// Whether any stage of the other version has a member just so. Stages may declare different
    /// parts of a block, and a member that passes from one to another has not changed.
    fn has_elsewhere(
        &mut self,
        other: &Thing<'p>,
        own: Side<'_, 'p>,
        field: Field<'p>,
        difference: &Difference<'p>,
    ) -> Result<bool, Exhausted> {
        let mut segments = Vec::new();
        let mut whole = own.level;
        for &step in &difference.steps {
            let Some(part) = whole.take(step) else { return Ok(false) };
            segments.push(match (step, part.name()) {
                (Step::Member(_), Some(name)) => Segment::Name(name),
                (Step::ElementsFrom(first), _) => Segment::Index(first),
                _ => return Ok(false),
            });
            whole = part;
        }
        for contents in other.roots.iter().filter_map(|&root| other.program.contents(root)) {
            self.comparison.budget.spend(segments.len())?;
            let Ok(found) = follow::follow(contents, &segments) else { continue };
            if differs(found, field).is_empty() && self.comparison.verdict(found, field)?.is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The path to what lies some steps beyond a side's level.
    fn path(&mut self, side: Side<'_, 'p>, steps: &[Step]) -> String {
        let levels = std::iter::successors(Some(side.contents), |outer| outer.only_field());
        let to_level = levels.take_while(|&outer| outer != side.level).map(|_| Step::Member(0));
        let steps = Vec::from_iter(to_level.chain(steps.iter().copied()));
        let starts_with_name = match steps.first() {
            Some(&Step::Member(first)) => {
                matches!(self.spellings.of(side.contents, first), Segment::Name(_))
            }
            _ => false,
        };
        let is_global = starts_with_name && side.thing.program.has_global_members(side.root);
        let mut path = if is_global { String::new() } else { side.thing.label() };
        self.spellings.print(&mut path, side.contents, &steps);
        path
    }
}

/// What is said of a field that both versions have, each as the rest of a sentence about its path.
fn sentences(
    old: Field<'_>,
    new: Field<'_>,
    difference: &Difference<'_>,
) -> Vec<(ChangeKind, String)> {
    let found = difference.differs;
    if difference.is_within {
        let has_only_moves = Differs::PLACE.contains(found);
        let kind =
            if has_only_moves { ChangeKind::ParameterMoved } else { ChangeKind::ParameterType };
        let how = if has_only_moves { "moved" } else { "changed" };
        return vec![(
            kind,
            format!("holds a `{}`, whose members have {how}", new.without_arrays().ty()),
        )];
    }
    let mut all = Vec::new();
    // A member has not moved if its struct has moved the other way.
    if found.contains(Differs::OFFSET) && old.offset() != new.offset() {
        let [from, to] = [old, new].map(offset_in_words);
        all.push((ChangeKind::ParameterMoved, format!("has moved from {from} to {to}")));
    }
    if found.intersects(Differs::TYPE) {
        let what = format!("was a `{}` and is a `{}`", old.type_name(), new.type_name());
        all.push((ChangeKind::ParameterType, what));
    }
    if found.contains(Differs::STRIDE) {
        let what = format!("had the strides {:?} and has {:?}", old.strides(), new.strides());
        all.push((ChangeKind::ParameterMoved, what));
    }
    all
}

fn offset_in_words(field: Field<'_>) -> String {
    field.offset().map_or("an unknown byte".to_owned(), |offset| format!("byte {offset}"))
}

/// The range of a descriptor that was written for the old size may be too short.
fn compare_sizes(old: &Thing<'_>, new: &Thing<'_>, report: &mut Report) {
    let [before, after] = [old, new].map(Size::of);
    if before.fixed != after.fixed {
        let mut invalidates = Invalidated::CONTENTS;
        let has_shrunk = after.fixed.is_some() && after.fixed < before.fixed;
        invalidates.set(Invalidated::DESCRIPTORS, !has_shrunk);
        let [from, to] = [before.fixed, after.fixed]
            .map(|size| size.map_or("an unknown size".to_owned(), |size| format!("{size} bytes")));
        report.about(new, ChangeKind::BlockSize, invalidates, &format!("had {from} and has {to}"));
    }
    if before.per_element < after.per_element {
        let what = format!(
            "needed {} bytes for each element of a runtime array and needs {}",
            before.per_element, after.per_element
        );
        let invalidates = Invalidated::CONTENTS | Invalidated::DESCRIPTORS;
        report.about(new, ChangeKind::BlockSize, invalidates, &what);
    }
}

/// The bytes that all stages need of a buffer.
#[derive(Clone, Copy)]
struct Size {
    /// `None` if the device decides.
    fixed: Option<u64>,
    /// The stride of a runtime array; 0 without one.
    per_element: u32,
}

impl Size {
    fn of(thing: &Thing<'_>) -> Self {
        let mut size = Self { fixed: Some(0), per_element: 0 };
        // Where a stage uses the buffer, a block that is only declared asks nothing of it.
        let counts =
            |&root: &usize| thing.stages.is_empty() || thing.program.roots()[root].is_used();
        let roots = thing.roots.iter().copied().filter(counts);
        for block in roots.filter_map(|root| thing.variable(root).block()) {
            size.fixed = size.fixed.zip(block.size()).map(|(most, own)| most.max(own));
            let stride = block.runtime_array().and_then(Field::array_stride);
            size.per_element = size.per_element.max(stride.unwrap_or(0));
        }
        size
    }
}
