//! Push-constant ranges: those that a layout declares, and the segments that update them.

use super::invalid;
use crate::error::{Error, ErrorKind, Result};
use crate::reflect::PushConstants;
use crate::vulkan::Stages;

/// A [`VkPushConstantRange`](https://docs.vulkan.org/refpages/latest/refpages/source/VkPushConstantRange.html),
/// or the arguments of one `vkCmdPushConstants`.
#[doc(alias = "VkPushConstantRange")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PushRange {
    stages: Stages,
    offset: u32,
    size: u32,
}

impl PushRange {
    /// A range that the engine owns, for [`Builder::fixed_push_range`](super::Builder::fixed_push_range).
    pub const fn new(stages: Stages, offset: u32, size: u32) -> Self {
        Self { stages, offset, size }
    }

    /// The stages that may read it.
    pub const fn stages(self) -> Stages {
        self.stages
    }

    /// The first byte.
    pub const fn offset(self) -> u32 {
        self.offset
    }

    /// The number of bytes.
    pub const fn size(self) -> u32 {
        self.size
    }

    /// The bytes, to index the data of all push constants with.
    pub const fn bytes(self) -> std::ops::Range<usize> {
        self.offset as usize..self.end() as usize
    }

    const fn end(self) -> u32 {
        self.offset.saturating_add(self.size)
    }

    /// The legal range that covers a whole block; `None` for a block without bytes.
    pub(super) fn of(block: PushConstants<'_>, stages: Stages) -> Result<Option<Self>> {
        let error = |kind, cause| {
            Error::new(
                kind,
                format!("the push constants {} of {stages} {cause}", block.variable.describe()),
            )
        };
        let (offset, end) = block
            .offset()
            .and_then(|offset| Some((offset, offset.checked_add(block.size()?)?)))
            .ok_or_else(|| error(ErrorKind::Indeterminate, "have no known size"))?;
        let aligned_end = end.checked_next_multiple_of(4).and_then(|end| u32::try_from(end).ok());
        let aligned_end =
            aligned_end.ok_or_else(|| error(ErrorKind::Overflow, "end beyond 4 GiB"))?;
        let aligned_offset = offset as u32 & !3;
        Ok((end > offset).then(|| Self {
            stages,
            offset: aligned_offset,
            size: aligned_end - aligned_offset,
        }))
    }

    /// The smallest range that covers both, for the stages of both.
    pub(super) fn hull(self, other: Self) -> Self {
        let offset = self.offset.min(other.offset);
        Self {
            stages: self.stages | other.stages,
            offset,
            size: self.end().max(other.end()) - offset,
        }
    }

    pub(super) fn widened(self, stages: Stages) -> Self {
        Self { stages: (self.stages | stages).without_future_stages(), ..self }
    }
}

/// Adds a range, joined with the first one that `belongs` with it.
pub(super) fn absorb(
    ranges: &mut Vec<PushRange>,
    new: PushRange,
    belongs: impl Fn(&PushRange) -> bool,
) {
    match ranges.iter_mut().find(|range| belongs(range)) {
        Some(range) => *range = range.hull(new),
        None => ranges.push(new),
    }
}

pub(super) fn check_ranges(ranges: &[PushRange]) -> Result<()> {
    let mut seen = Stages::empty();
    for &PushRange { stages, offset, size } in ranges {
        let fault = if size == 0
            || offset % 4 != 0
            || size % 4 != 0
            || offset.checked_add(size).is_none()
        {
            "offset and size must be multiples of 4, the size above 0, and the end within 32 bits (00295-00297)"
        } else if !stages.is_valid() {
            "its stages are empty or unknown"
        } else if seen.intersects(stages) {
            "a stage may be in one range only (00292)"
        } else {
            seen |= stages;
            continue;
        };
        return Err(invalid(format!(
            "the push range of {size} bytes at {offset} for {stages}: {fault}"
        )));
    }
    Ok(())
}

pub(super) fn segments(ranges: &[PushRange]) -> Vec<PushRange> {
    let mut edges: Vec<u32> = ranges.iter().flat_map(|range| [range.offset, range.end()]).collect();
    edges.sort_unstable();
    edges.dedup();
    let segments = edges.windows(2).map(|edge| {
        let covering = ranges.iter().filter(|range| (range.offset..range.end()).contains(&edge[0]));
        PushRange::new(covering.map(|range| range.stages).collect(), edge[0], edge[1] - edge[0])
    });
    segments.filter(|segment| !segment.stages.is_empty()).collect()
}

/// How the ranges that the stages need become those of the layout.
#[derive(Clone, Copy, Debug)]
pub(super) enum PushPolicy {
    PerStage,
    Single,
    Fixed(PushRange),
}

impl PushPolicy {
    pub(super) fn ranges(
        self,
        by_stage: Vec<PushRange>,
        widening: Stages,
    ) -> Result<Vec<PushRange>> {
        match self {
            Self::PerStage if by_stage.len() < 2 => Ok(by_stage),
            Self::PerStage => {
                let mut ranges = Vec::with_capacity(by_stage.len());
                by_stage.into_iter().for_each(|range| {
                    absorb(&mut ranges, range, |known| known.bytes() == range.bytes())
                });
                Ok(ranges)
            }
            Self::Single => Ok(by_stage
                .into_iter()
                .reduce(PushRange::hull)
                .map(|all| all.widened(widening))
                .into_iter()
                .collect()),
            Self::Fixed(fixed) => {
                match by_stage.into_iter().find(|&needed| fixed.hull(needed) != fixed) {
                    None => Ok(vec![fixed]),
                    Some(needed) => Err(invalid(format!(
                        "{} needs the push-constant bytes {:?}, and the fixed range gives {:?} to {}",
                        needed.stages(),
                        needed.bytes(),
                        fixed.bytes(),
                        fixed.stages()
                    ))),
                }
            }
        }
    }
}
