//! Which members under different paths share a byte.

use super::{Comparison, Member, Version};
use crate::error::Result;
use crate::reflect::{Axis, Differences, Leaf};
use crate::sort::Sort;
use crate::usage::Region;

/// A member that is no struct, with its bytes.
pub(in crate::program) struct Placed<'p> {
    pub(in crate::program) path: String,
    pub(in crate::program) version: Version<'p>,
    pub(in crate::program) region: Region,
    /// The position of the member that it is or is in, among those of its level.
    sibling: usize,
}

impl Version<'_> {
    /// Its bytes in every element of the arrays `around` it. `None` if the device decides.
    pub(in crate::program) fn region(&self, around: &[Axis]) -> Option<Region> {
        let furthest =
            self.declared().max_by_key(|it| it.field.extent().map(|extent| extent.end))?;
        furthest.field.region(around)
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
                let Some(region) = version.region(version.around()) else { continue };
                leaves.push(Placed { path, version, region, sibling });
            }
        }
        leaves.order_by_key(|leaf| leaf.region.extent().start);
        // The earlier leaves that reach beyond the start of the one at hand.
        let mut open: Vec<&Placed<'p>> = Vec::new();
        for leaf in &leaves {
            self.spend(open.len())?;
            open.retain(|it| it.region.extent().end > leaf.region.extent().start);
            for &earlier in open.iter().filter(|it| it.sibling != leaf.sibling) {
                if judge(self, [earlier, leaf])? {
                    break;
                }
            }
            open.push(leaf);
        }
        Ok(())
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
        let mut within = byte - self.region.extent().start;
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
        let regions = Vec::from_iter(member.versions.iter().filter_map(|it| it.region(&[])));
        let start = regions.iter().map(|region| region.extent().start).min();
        let end = regions.iter().map(|region| region.extent().end).max();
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
