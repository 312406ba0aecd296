//! The buffers whose values are listed, each with the start of its paths.

use std::ops::Range;

use super::Elements;
use super::elements::Choices;
use super::heads::{Head, heads, is_listed};
use super::search::Wanted;
use crate::program::Program;

/// One buffer of a root, or its push constants or shader record.
#[derive(Clone)]
pub(super) struct Buffer<'m> {
    pub(super) root: usize,
    /// The root's first.
    pub(super) declaration: usize,
    /// Into the root's descriptors.
    pub(super) indices: Vec<u64>,
    pub(super) elements: Elements,
    /// The most natural one, which nearly all paths have.
    pub(super) head: Head<'m>,
}

impl<'m> Buffer<'m> {
    fn new(program: &'m Program, root: usize, indices: Vec<u64>) -> Option<Self> {
        let declaration = program.roots()[root].declaration;
        let elements = Elements::of(program, declaration, &indices).ok()?;
        let head = heads(program, root, &indices, Wanted::Value).next()?;
        Some(Self { root, declaration, indices, elements, head })
    }
}

/// Goes through the buffers of all listed roots.
#[derive(Clone)]
pub(super) struct Buffers<'m> {
    program: &'m Program,
    later_roots: Range<usize>,
    /// The root at hand, and those of its buffers that are still to come.
    left: Option<(usize, Choices)>,
}

impl<'m> Buffers<'m> {
    pub(super) fn of(program: &'m Program) -> Self {
        Self { program, later_roots: 0..program.roots().len(), left: None }
    }
}

impl<'m> Iterator for Buffers<'m> {
    type Item = Buffer<'m>;

    fn next(&mut self) -> Option<Buffer<'m>> {
        let program = self.program;
        loop {
            if let Some((root, choices)) = &mut self.left {
                let next = choices.next().and_then(|indices| Buffer::new(program, *root, indices));
                if next.is_some() {
                    return next;
                }
            }
            let is_wanted = |&root: &usize| program.is_block(root) && is_listed(program, root);
            let root = self.later_roots.find(is_wanted)?;
            let declaration = program.roots()[root].declaration;
            self.left = Some((root, Choices::of(program, declaration, usize::MAX)));
        }
    }
}
