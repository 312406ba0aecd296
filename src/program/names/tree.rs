//! The names above the blocks, as a tree.
//!
//! Its entries are sorted by their segments. So all names that start alike stand together, and a
//! node is no more than a run of entries. Going to a child is a binary search within that run.

use std::ops::Range;

use crate::reflect::block::path::Segment;
use crate::sort::Sort;

/// What a name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Target {
    pub(super) root: usize,
    /// Whether the name is not the root's own, but that of a member of its block.
    pub(super) is_member: bool,
    pub(super) class: Class,
}

/// What decides among the targets that a path may mean. They are sorted by it within a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Class {
    /// Whether it is the name of a `cbuffer` or the like, by which the source cannot read a value.
    pub(super) is_gathering: bool,
    pub(super) is_unused: bool,
}

/// A segment that owns its text, which is a part of the tree's.
#[derive(Clone)]
enum Label {
    Name(Range<usize>),
    Number(u32),
    Index(u64),
}

/// Where a name's labels are in its tree. Sorting moves only the entries, so it stays valid.
#[derive(Clone)]
pub(super) struct Name(Range<usize>);

pub(super) struct Entry {
    name: Name,
    pub(super) target: Target,
}

#[derive(Default)]
pub(super) struct Tree {
    text: String,
    labels: Vec<Label>,
    entries: Vec<Entry>,
}

/// The entries that share their first `depth` segments.
#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    tree: &'t Tree,
    entries: &'t [Entry],
    depth: usize,
}

impl Tree {
    /// With room for this many short names.
    pub(super) fn with_capacity(names: usize) -> Self {
        Self {
            text: String::with_capacity(16 * names),
            labels: Vec::with_capacity(names),
            entries: Vec::with_capacity(names),
        }
    }

    /// Adds a name. The tree must be [sorted](Self::sorted) before it is searched.
    pub(super) fn add(&mut self, segments: &[Segment<'_>], target: Target) -> Name {
        debug_assert!(!segments.is_empty());
        let start = self.labels.len();
        for &segment in segments {
            self.labels.push(match segment {
                Segment::Name(name) => {
                    self.text.push_str(name);
                    Label::Name(self.text.len() - name.len()..self.text.len())
                }
                Segment::Number(number) => Label::Number(number),
                Segment::Index(index) => Label::Index(index),
            });
        }
        let name = Name(start..self.labels.len());
        self.entries.push(Entry { name: name.clone(), target });
        name
    }

    pub(super) fn sorted(mut self) -> Self {
        let mut entries = std::mem::take(&mut self.entries);
        entries.order_by(|a, b| {
            self.segments(a).cmp(self.segments(b)).then(a.target.class.cmp(&b.target.class))
        });
        // The members of one block may share a name. Following the path tells them apart.
        entries.dedup_by(|a, b| a.target == b.target && self.segments(a).eq(self.segments(b)));
        Self { entries, ..self }
    }

    pub(super) fn top(&self) -> Node<'_> {
        Node { tree: self, entries: &self.entries, depth: 0 }
    }

    pub(super) fn segments(&self, entry: &Entry) -> impl Iterator<Item = Segment<'_>> + use<'_> {
        self.segments_of(&entry.name)
    }

    pub(super) fn segments_of(&self, name: &Name) -> impl Iterator<Item = Segment<'_>> + use<'_> {
        self.labels[name.0.clone()].iter().map(|label| self.segment(label))
    }

    /// The runs of entries that have one first segment. Only within a run can one path fit two names.
    pub(super) fn branches(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries.chunk_by(|a, b| self.segments(a).next() == self.segments(b).next())
    }

    fn segment(&self, label: &Label) -> Segment<'_> {
        match *label {
            Label::Name(ref range) => Segment::Name(&self.text[range.clone()]),
            Label::Number(number) => Segment::Number(number),
            Label::Index(index) => Segment::Index(index),
        }
    }
}

impl<'t> Node<'t> {
    pub(super) fn child(self, segment: Segment<'_>) -> Option<Self> {
        // An entry that ends here has no next segment, and sorts first.
        let next = |entry: &Entry| self.tree.segments(entry).nth(self.depth);
        let rest = &self.entries[self.entries.partition_point(|it| next(it) < Some(segment))..];
        let entries = &rest[..rest.partition_point(|it| next(it) == Some(segment))];
        if entries.is_empty() {
            None
        } else {
            Some(Self { entries, depth: self.depth + 1, ..self })
        }
    }

    /// The targets of one class among the names that end here.
    pub(super) fn targets(self, class: Class) -> impl Iterator<Item = Target> + use<'t> {
        let own = &self.entries[..self.entries.partition_point(|it| it.name.0.len() == self.depth)];
        let rest = &own[own.partition_point(|it| it.target.class < class)..];
        rest.iter().map(|it| it.target).take_while(move |target| target.class == class)
    }
}
