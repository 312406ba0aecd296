//! The instruction table: for each id, its definition and decorations.

mod annotations;
mod id_map;
mod names;
mod table;

pub(crate) use annotations::{Annotation, AnnotationList, Key};
pub(crate) use id_map::{IdFilter, IdMap};
pub(crate) use names::name_and_id;
pub(crate) use table::{ExtSet, Index, Meaning};

/// The rows `start..end` of a flat table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn of<T>(self, table: &[T]) -> &[T] {
        table.get(self.range()).unwrap_or_default()
    }
}
