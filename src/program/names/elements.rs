//! Between the indices into an array of descriptors and the elements of its binding.

use super::search::Failure;
use crate::program::Program;
use crate::types::Length;
use crate::vulkan::DescriptorType;

/// The longest array that is listed element by element.
const EXPANDED: u64 = 64;

/// The elements of an array that are listed: all of a short one, and otherwise the first.
pub(super) fn listed_elements(length: Length) -> u64 {
    length.fixed().filter(|&count| count <= EXPANDED).unwrap_or(1)
}

/// The descriptors of a binding that some indices stand for.
#[derive(Clone, Copy, Default)]
pub(in crate::program) struct Elements {
    pub(in crate::program) first: u32,
    pub(in crate::program) count: u32,
    /// The number of indices that were given.
    pub(in crate::program) depth: usize,
}

impl Elements {
    pub(super) fn of<'m, 'p>(
        program: &Program,
        declaration: usize,
        indices: &[u64],
    ) -> Result<Self, Failure<'m, 'p>> {
        let lengths = program.variable(declaration).ty().dimensions();
        let capacity = capacity(program, declaration);
        let mut first = 0_u64;
        for (depth, &index) in indices.iter().enumerate() {
            let length = lengths.clone().nth(depth).ok_or(Failure::TooManyIndices)?;
            let step = product(lengths.clone().skip(depth + 1)).ok_or(Failure::UnknownLengths)?;
            // A runtime array has what the layout gives it.
            let length = length.fixed().unwrap_or(capacity / step);
            if index >= length {
                return Err(Failure::OutOfRange { index, length });
            }
            first = first.saturating_add(index.saturating_mul(step));
        }
        if first >= capacity {
            return Err(Failure::BeyondLayout);
        }
        let room = capacity - first;
        let count = product(lengths.skip(indices.len())).unwrap_or(room).min(room);
        Ok(Self { first: first as u32, count: count as u32, depth: indices.len() })
    }
}

/// The number of descriptors that the layout has for a declaration; 1 if it needs none.
fn capacity(program: &Program, declaration: usize) -> u64 {
    match program.slot_of(declaration) {
        // The count of an inline block is in bytes.
        Some((_, slot)) if slot.descriptor_type() != DescriptorType::InlineUniformBlock => {
            slot.count().into()
        }
        _ => 1,
    }
}

fn product(mut lengths: impl Iterator<Item = Length>) -> Option<u64> {
    lengths.try_fold(1_u64, |count, length| count.checked_mul(length.fixed()?))
}

/// All the indices that lead to one element of a declaration's descriptors.
pub(in crate::program) fn indices_of(
    program: &Program,
    declaration: usize,
    element: u32,
) -> Vec<u64> {
    let lengths = Vec::from_iter(program.variable(declaration).ty().dimensions());
    let mut indices = vec![0; lengths.len()];
    let mut rest = u64::from(element);
    for (index, length) in indices.iter_mut().zip(lengths).rev() {
        let length = length.fixed().unwrap_or(u64::MAX);
        *index = rest % length;
        rest /= length;
    }
    indices
}

/// The listed choices of a declaration's first few indices, which are no more than 64 in all.
#[derive(Clone)]
pub(super) struct Choices {
    /// For each dimension, the number of its elements that are listed.
    counts: Vec<u64>,
    numbers: std::ops::Range<u64>,
}

impl Choices {
    pub(super) fn of(program: &Program, declaration: usize, depth: usize) -> Self {
        let mut counts = Vec::new();
        let mut total = 1;
        for length in program.variable(declaration).ty().dimensions().take(depth) {
            let count = listed_elements(length);
            let count = if total * count <= EXPANDED { count } else { 1 };
            counts.push(count);
            total *= count;
        }
        Self { counts, numbers: 0..total }
    }

    pub(super) fn total(&self) -> u64 {
        self.numbers.end
    }
}

impl Iterator for Choices {
    type Item = Vec<u64>;

    fn next(&mut self) -> Option<Vec<u64>> {
        let mut rest = self.numbers.next()?;
        let mut indices = self.counts.clone();
        for index in indices.iter_mut().rev() {
            let count = *index;
            *index = rest % count;
            rest /= count;
        }
        Some(indices)
    }
}
