//! Push-constant ranges: those that a layout declares, and the segments that update them.

use crate::error::{Error, ErrorKind, Result, bail};
use crate::reflect::PushConstants;
use crate::sort::Sort;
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
        let refuse = |kind, cause: &str| {
            let name = block.variable.describe();
            Err(Error::new(kind, format!("the push constants {name} of {stages} {cause}")))
        };
        let bank = block.variable.placement(spirv::Decoration::BankNV);
        if bank != 0 {
            let cause = format!("are in bank {bank} (BankNV), and spirv-lens knows only bank 0");
            return refuse(ErrorKind::Unsupported, &cause);
        }
        let Some(bytes) = block.bytes() else {
            return refuse(ErrorKind::Indeterminate, "have no known size");
        };
        // A range starts and ends on multiples of 4.
        let end = bytes.end.checked_next_multiple_of(4).and_then(|end| u32::try_from(end).ok());
        let Some(end) = end else { return refuse(ErrorKind::Overflow, "end beyond 4 GiB") };
        if bytes.is_empty() {
            return Ok(None);
        }
        let offset = bytes.start as u32 / 4 * 4;
        Ok(Some(Self { stages, offset, size: end - offset }))
    }

    /// The smallest range that covers both, for the stages of both.
    pub(crate) fn hull(self, other: Self) -> Self {
        let offset = self.offset.min(other.offset);
        Self::new(self.stages | other.stages, offset, self.end().max(other.end()) - offset)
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

/// Checks Vulkan's rules for the ranges of one layout.
pub(super) fn check_ranges(ranges: &[PushRange]) -> Result<()> {
    let mut earlier_stages = Stages::empty();
    for &range in ranges {
        if let Some(fault) = fault(range, earlier_stages) {
            let PushRange { stages, offset, size } = range;
            let name = format!("the push range of {size} bytes at {offset} for {stages}");
            bail!(InvalidLayout, "{name}: {fault}");
        }
        earlier_stages |= range.stages;
    }
    Ok(())
}

/// The rule that a range breaks, after ranges for `earlier_stages`.
fn fault(range: PushRange, earlier_stages: Stages) -> Option<&'static str> {
    let PushRange { stages, offset, size } = range;
    let is_aligned = offset % 4 == 0 && size % 4 == 0;
    if size == 0 || !is_aligned || offset.checked_add(size).is_none() {
        Some(
            "offset and size must be multiples of 4, the size above 0, and the end within 32 bits (00295-00297)",
        )
    } else if !stages.is_valid() {
        Some("its stages are empty or unknown")
    } else if earlier_stages.intersects(stages) {
        Some("a stage may be in one range only (00292)")
    } else {
        None
    }
}

/// Cuts the bytes wherever a range starts or ends. Each piece that some range covers is a segment,
/// with the stages of all ranges that cover it.
pub(super) fn segments(ranges: &[PushRange]) -> Vec<PushRange> {
    let mut edges: Vec<u32> = ranges.iter().flat_map(|range| [range.offset, range.end()]).collect();
    edges.order();
    edges.dedup();
    let mut segments = Vec::new();
    for (&start, &end) in edges.iter().zip(edges.iter().skip(1)) {
        let covering = ranges.iter().filter(|range| (range.offset..range.end()).contains(&start));
        let stages: Stages = covering.map(|range| range.stages).collect();
        if !stages.is_empty() {
            segments.push(PushRange::new(stages, start, end - start));
        }
    }
    segments
}

/// How the ranges that the stages need become those of the layout.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum PushPolicy {
    /// Each stage has its own, but stages with the same bytes share one.
    #[default]
    PerStage,
    /// One range covers all stages.
    Single,
    /// The engine's own range, which must cover all stages.
    Fixed(PushRange),
}

impl PushPolicy {
    /// The layout's ranges. `widening` is added to the stages of a single range.
    pub(super) fn ranges(
        self,
        by_stage: Vec<PushRange>,
        widening: Stages,
    ) -> Result<Vec<PushRange>> {
        match self {
            Self::PerStage => {
                let mut ranges = Vec::new();
                for range in by_stage {
                    absorb(&mut ranges, range, |known| known.bytes() == range.bytes());
                }
                Ok(ranges)
            }
            Self::Single => {
                let all = by_stage.into_iter().reduce(PushRange::hull);
                let widened = |it: PushRange| (it.stages | widening).without_future_stages();
                Ok(Vec::from_iter(all.map(|all| PushRange { stages: widened(all), ..all })))
            }
            Self::Fixed(fixed) => {
                // The fixed range covers another exactly if adding that one changes nothing.
                if let Some(needed) = by_stage.into_iter().find(|&it| fixed.hull(it) != fixed) {
                    bail!(
                        InvalidLayout,
                        "{} needs the push-constant bytes {:?}, and the fixed range gives {:?} to {}",
                        needed.stages(),
                        needed.bytes(),
                        fixed.bytes(),
                        fixed.stages()
                    );
                }
                Ok(vec![fixed])
            }
        }
    }
}
