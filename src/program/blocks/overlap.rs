//! Which members under different paths share a byte.
//!
//! Arrays are not expanded. A member's bytes are a [`Region`]: a run that repeats along some axes.
//! Two arrays are in step again after the least common multiple of their strides, so one such period
//! stands for all their elements.

use std::ops::Range;

use super::{Comparison, Member, Version};
use crate::error::Result;
use crate::reflect::block::leaf::{Axis, Differences, Leaf};
use crate::reflect::block::position::size_of_scalar;
use crate::reflect::{FieldKind, Variable};
use crate::sort::Sort;
use crate::usage::Pick;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::program) struct Region {
    /// The first run of bytes.
    start: u64,
    size: u64,
    /// The stride and the count of each axis, from the widest stride.
    repeats: Vec<(u64, u64)>,
}

/// A member that is no struct, with its bytes.
pub(in crate::program) struct Placed<'p> {
    pub(in crate::program) path: String,
    pub(in crate::program) version: Version<'p>,
    pub(in crate::program) region: Region,
    /// The position of the member that it is or is in, among those of its level.
    sibling: usize,
}

impl Region {
    fn new(first: Range<u64>, axes: impl Iterator<Item = (Option<u32>, u64)>) -> Option<Self> {
        let mut repeats = Vec::new();
        for (stride, count) in axes.filter(|&(stride, count)| count > 1 && stride != Some(0)) {
            repeats.push((u64::from(stride?), count));
        }
        repeats.order_by_key(|&repeat| std::cmp::Reverse(repeat));
        Some(Self { start: first.start, size: first.end - first.start, repeats })
    }

    /// All of a buffer.
    pub(in crate::program) fn whole() -> Self {
        Self { start: 0, size: u64::MAX, repeats: Vec::new() }
    }

    /// The bytes that an access with these indices into a variable's block may touch.
    pub(in crate::program) fn of_access(variable: Variable<'_>, path: &[Pick]) -> Self {
        let mut field = variable.root_field();
        let mut axes = Vec::new();
        for pick in path {
            // The vectors of a matrix may cross each other, so it counts whole.
            let is_matrix = matches!(field.kind(), FieldKind::Matrix { .. });
            let Some(part) = field.chain_step(pick.first()).filter(|_| !is_matrix) else { break };
            if let (None, Some((length, stride))) = (pick.only(), field.axis()) {
                axes.push((stride, Axis { length, stride }.count() - u64::from(pick.first())));
            }
            field = part;
        }
        field.extent().and_then(|first| Self::new(first, axes.into_iter())).unwrap_or(Self::whole())
    }

    /// The bytes of its numbers, or of a struct's whole extent. `None` if the device decides.
    pub(in crate::program) fn of(version: &Version<'_>, around: &[Axis]) -> Option<Self> {
        let Some(scalar) = version.leaf.element.scalar() else {
            let end = version.declared().filter_map(|it| it.field.extent()).map(|it| it.end).max();
            return Self::new(version.leaf.offset?..end?, std::iter::empty());
        };
        let start = version.leaf.offset?;
        let axes = around.iter().chain(&version.leaf.axes).map(|axis| (axis.stride, axis.count()));
        Self::new(start..start.saturating_add(size_of_scalar(scalar).into()), axes)
    }

    fn rest(&self) -> Rest<'_> {
        Rest { start: self.start, size: self.size, repeats: &self.repeats }
    }
}

/// A part of a region: one choice of its first indices.
#[derive(Clone, Copy)]
struct Rest<'r> {
    start: u64,
    size: u64,
    repeats: &'r [(u64, u64)],
}

impl Rest<'_> {
    fn span(self) -> u64 {
        let to_last = self.repeats.iter().map(|&(stride, count)| stride.saturating_mul(count - 1));
        to_last.fold(self.size, u64::saturating_add)
    }

    fn end(self) -> u64 {
        self.start.saturating_add(self.span())
    }

    fn stride(self) -> Option<u64> {
        Some(self.repeats.first()?.0)
    }
}

impl<'p> Comparison<'p> {
    /// Shows each pair of leaves in different `members` whose extents meet, by their offsets. Where
    /// `judge` gives true, that was a finding, and the later leaf is shown no more.
    pub(in crate::program) fn for_each_overlap(
        &mut self,
        members: &[&Member<'p>],
        judge: &mut dyn FnMut(&mut Self, [&Placed<'p>; 2]) -> Result<bool>,
    ) -> Result<()> {
        let mut leaves = Vec::new();
        for sibling in overlapping(members) {
            for (path, version) in self.flatten(members[sibling])? {
                let Some(region) = Region::of(&version, version.around()) else { continue };
                leaves.push(Placed { path, version, region, sibling });
            }
        }
        leaves.order_by_key(|leaf| leaf.region.start);
        // The earlier leaves that reach beyond the start of the one at hand.
        let mut open: Vec<&Placed<'p>> = Vec::new();
        for leaf in &leaves {
            self.spend(open.len())?;
            open.retain(|it| it.region.rest().end() > leaf.region.start);
            for &earlier in open.iter().filter(|it| it.sibling != leaf.sibling) {
                if judge(self, [earlier, leaf])? {
                    break;
                }
            }
            open.push(leaf);
        }
        Ok(())
    }

    /// The first byte that all these regions have.
    pub(in crate::program) fn shared_byte(&mut self, regions: &[&Region]) -> Result<Option<u64>> {
        self.search(&mut Vec::from_iter(regions.iter().map(|region| region.rest())))
    }

    /// Takes the outermost index of the region with the widest stride, and goes on with each element.
    fn search(&mut self, rests: &mut [Rest<'_>]) -> Result<Option<u64>> {
        self.spend(1)?;
        let start = rests.iter().map(|it| it.start).max().unwrap_or(0);
        let end = rests.iter().map(|it| it.end()).min().unwrap_or(0);
        if start >= end {
            return Ok(None);
        }
        let widest = (0..rests.len()).max_by_key(|&at| rests[at].stride()).unwrap_or(0);
        let whole = rests[widest];
        let [(stride, count), ref inner @ ..] = *whole.repeats else { return Ok(Some(start)) };
        let element = Rest { repeats: inner, ..whole };

        let first = (start - whole.start + 1).saturating_sub(element.span()).div_ceil(stride);
        let last = ((end - 1 - whole.start) / stride).min(count - 1);
        let period = rests.iter().filter_map(|it| it.stride()).fold(stride, least_common_multiple);
        // The first element may be cut by the start, so a whole period follows it.
        for index in first..=last.min(first.saturating_add(period / stride)) {
            rests[widest] = Rest { start: whole.start + index * stride, ..element };
            if let Some(byte) = self.search(rests)? {
                return Ok(Some(byte));
            }
        }
        rests[widest] = whole;
        Ok(None)
    }
}

impl Placed<'_> {
    /// Whether two leaves that share a byte have one and the same scalar, vector or matrix there.
    pub(in crate::program) fn has_type_of(&self, other: &Self, byte: u64) -> bool {
        let found = self.value_at(byte).differences(&other.value_at(byte));
        !found.intersects(Differences::FOR_LINKING | Differences::PLACE)
    }

    /// The element of its arrays that has one of its bytes.
    fn value_at(&self, byte: u64) -> Leaf {
        let leaf = &self.version.leaf;
        let (arrays, own) = leaf.axes.split_at(leaf.arrays);
        let mut within = byte - self.region.start;
        for axis in self.version.around().iter().chain(arrays).filter(|axis| axis.count() > 1) {
            within = within.checked_rem(axis.stride.unwrap_or(0).into()).unwrap_or(within);
        }
        Leaf { offset: Some(byte - within), axes: own.to_vec(), arrays: 0, ..*leaf }
    }
}

/// The positions of the members whose extents meet another's, within the first element of their struct.
fn overlapping(members: &[&Member<'_>]) -> Vec<usize> {
    let mut extents = Vec::new();
    for (sibling, member) in members.iter().enumerate() {
        let regions = Vec::from_iter(member.versions.iter().filter_map(|it| Region::of(it, &[])));
        let start = regions.iter().map(|region| region.start).min();
        let end = regions.iter().map(|region| region.rest().end()).max();
        extents.extend(start.zip(end).map(|(start, end)| (start, end, sibling)));
    }
    extents.order();
    let mut found = Vec::new();
    let mut reached = 0;
    for (at, &(start, end, sibling)) in extents.iter().enumerate() {
        if start < reached || extents.get(at + 1).is_some_and(|&(next, ..)| next < end) {
            found.push(sibling);
        }
        reached = reached.max(end);
    }
    found
}

fn least_common_multiple(one: u64, other: u64) -> u64 {
    let mut divisor = one;
    let mut rest = other;
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (one / divisor).saturating_mul(other)
}
