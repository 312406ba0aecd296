//! Moves a buffer's values to a block that has changed, by path.
//!
//! Each member is paired with its old self once, and then copied in a plain loop over the arrays
//! around it. All copies are planned before the first is made, so a failure writes nothing.

use std::ops::Range;

use crate::error::{Result, bail, quoted};
use crate::limits::too_much_work;
use crate::program::blocks::{Comparison, Member, NEW, OLD, Purpose, Shapes, Version};
use crate::reflect::{
    Axis, DeclaredField, Differences, Field, Lattice, Merged, Refusal, size_of_scalar,
};
use crate::sort::Sort;
use crate::types::Length;

/// Beyond this many paths that got no value, the elements of an array share one.
const MOST_SPELLED_OUT: u64 = 1 << 16;

/// A planned copy, or a path that got no value, takes as much memory as this many leaves.
const COST_OF_ITEM: usize = 4;

/// `path` leads to the new value. With `rows`, each buffer has that many of its value. Returns the paths that got no value.
pub(in crate::program) fn carry_over<'p>(
    path: &str,
    [old, new]: [&Merged<'p>; 2],
    rows: Option<[Axis; 2]>,
    buffer: &mut [u8],
    old_buffer: &[u8],
) -> Result<Vec<String>> {
    let buffer_lengths = [old_buffer.len(), buffer.len()];
    // Each stage may declare its own part of a block, and the values of all parts are carried.
    let mut blocks = Vec::new();
    for (owner, value) in [old, new].into_iter().enumerate() {
        for DeclaredField { field, .. } in value.declared() {
            let needed = field.bytes()?.end;
            let given = buffer_lengths[owner];
            if needed > given {
                return Err(Refusal::Short { needed, given }.explain(field, None));
            }
            blocks.push(DeclaredField { owner, field });
        }
    }
    let modules = blocks.iter().map(|block| block.field.module);
    let mut comparison = Comparison::new(Purpose::Carrying(buffer_lengths), modules);
    comparison.start(&blocks, rows);
    let row = if rows.is_some() { "[]" } else { "" };
    let mut shapes = Shapes::default();

    let mut plan = Copies { copies: Vec::new(), unset: Vec::new(), room: MOST_SPELLED_OUT };
    while let Some(level) = comparison.next_level()? {
        for member in &level.members {
            let is_stale = is_stale_address(member, &mut shapes);
            for [old, new] in member.replacements() {
                let Some(new) = new else { continue };
                let within = format!("{row}{}{}", comparison.ways[new.block()], member.path);
                let earlier = plan.copies.len() + plan.unset.len();
                let target = NewMember { head: path, path: &within, version: new };
                plan.add(&target, old.filter(|_| !is_stale))?;
                let added = plan.copies.len() + plan.unset.len() - earlier;
                comparison.spend(added * (COST_OF_ITEM + (path.len() + within.len()) / 64))?;
            }
        }
    }
    // Only members that lie on top of each other can take more than the buffer has.
    let bytes = plan.copies.iter().map(Transfer::bytes).fold(0, usize::saturating_add);
    if bytes / 16 > buffer.len() {
        return Err(too_much_work("carrying the fields over"));
    }
    for Transfer { to, from, size, repeats } in plan.copies {
        let to = buffer.get_mut(to..).unwrap_or_default();
        copy_runs(to, old_buffer.get(from..).unwrap_or_default(), size, &repeats);
    }
    plan.unset.order_by_key(|&(offset, _)| offset);
    Ok(plan.unset.into_iter().map(|(_, path)| path).collect())
}

/// Whether a member is an address of memory that the new code reads otherwise than the old one did.
fn is_stale_address<'p>(member: &Member<'p>, shapes: &mut Shapes<'p>) -> bool {
    /// More old declarations than this are not tried, so that the work stays linear.
    const MOST_TRIED: usize = 64;
    let addresses = |owner| {
        let all =
            member.versions.iter().flat_map(Version::declared).filter(move |it| it.owner == owner);
        all.map(|it| it.field.without_arrays()).filter(|it| it.pointee().is_some())
    };
    let old = Vec::from_iter(addresses(OLD).take(MOST_TRIED));
    let mut is_known = |new: Field<'p>| {
        old.iter().any(|&it| it.strides() == new.strides() && shapes.are_alike(it, new))
    };
    !old.is_empty() && !addresses(NEW).all(&mut is_known)
}

/// A member of the new block.
struct NewMember<'t, 'p> {
    /// The path of what is compared, and the path from there with `[]` for each array around it.
    head: &'t str,
    path: &'t str,
    version: &'t Version<'p>,
}

/// A run of bytes for each choice of indices.
struct Transfer {
    to: usize,
    from: usize,
    size: usize,
    repeats: Vec<Repeat>,
}

/// One index that both versions have, with the bytes that it moves by in each.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Repeat {
    count: usize,
    stride: usize,
    old_stride: usize,
}

impl Transfer {
    fn bytes(&self) -> usize {
        self.repeats.iter().fold(self.size, |bytes, repeat| bytes.saturating_mul(repeat.count))
    }
}

struct Copies {
    copies: Vec<Transfer>,
    /// The paths that get no value, each with its offset.
    unset: Vec<(u64, String)>,
    /// How many more of those may be spelled out.
    room: u64,
}

impl Copies {
    fn add<'p>(&mut self, target: &NewMember<'_, 'p>, old: Option<&Version<'p>>) -> Result<()> {
        let new = target.version;
        let field = new.field();
        let full_path = || format!("{}{}", target.head, target.path);
        if let Err(refusal @ (Refusal::Overlapping | Refusal::Unplaced)) = Lattice::of(field) {
            return Err(refusal.explain(field, Some(&full_path())));
        }
        if field.is_array() {
            field.bytes()?;
        }
        let is_carried = |old: &&Version<'p>| {
            let is_sound =
                !matches!(Lattice::of(old.field()), Err(Refusal::Overlapping | Refusal::Unplaced));
            is_sound && !old.leaf.differences(&new.leaf).intersects(Differences::FOR_CARRYING)
        };
        let Some(old) = old.filter(is_carried) else {
            self.leave_unset(target, &[]);
            return Ok(());
        };

        let old_axes = old.leaf.axes_like(&new.leaf);
        let mut common = Vec::new();
        for (axis, old_axis) in new.leaf.axes.iter().zip(&old_axes) {
            let count = axis.count().min(old_axis.count());
            let is_runtime = common.is_empty() && field.length() == Some(Length::Runtime);
            if is_runtime && count < old_axis.count() {
                let bytes = old_axis.count().saturating_mul(axis.stride.unwrap_or(0).into());
                bail!(
                    InvalidArgument,
                    "{} had {} elements, and the new buffer holds only {count}: give it {} bytes, or pass only the part of the old buffer that is to stay",
                    quoted(&full_path()),
                    old_axis.count(),
                    bytes.saturating_add(field.offset().unwrap_or(0))
                );
            }
            if !is_runtime && count < axis.count() {
                let mut added = common.clone();
                added.push(count..axis.count());
                self.leave_unset(target, &added);
            }
            common.push(0..count);
        }
        self.copy_numbers(new, old, &old_axes);
        Ok(())
    }

    /// Copies the numbers that both have at the same indices. A struct has none of its own.
    fn copy_numbers(&mut self, new: &Version<'_>, old: &Version<'_>, old_axes: &[Axis]) {
        let Some(scalar) = new.leaf.element.scalar() else { return };
        let axes =
            new.around().iter().chain(&new.leaf.axes).zip(old.around().iter().chain(old_axes));
        let mut repeats = Vec::from_iter(axes.map(|(axis, old_axis)| Repeat {
            count: axis.count().min(old_axis.count()).try_into().unwrap_or(usize::MAX),
            stride: axis.stride.unwrap_or(0) as usize,
            old_stride: old_axis.stride.unwrap_or(0) as usize,
        }));
        repeats.retain(|repeat| repeat.count != 1);

        // Numbers that lie side by side in both buffers are copied as one run.
        let mut size = size_of_scalar(scalar) as usize;
        let is_dense = |it: &Repeat, size| it.stride == size && it.old_stride == size;
        while let Some(inner) = repeats.last().filter(|it| is_dense(it, size)) {
            size = size.saturating_mul(inner.count);
            repeats.pop();
        }
        let [to, from] = [new, old].map(|it| it.leaf.offset.and_then(|it| it.try_into().ok()));
        let Some((to, from)) = to.zip(from) else { return };
        let copy = Transfer { to, from, size, repeats };
        let goes_on = |last: &Transfer| {
            let ends = [last.to, last.from].map(|start| start.saturating_add(last.size));
            ends == [to, from] && last.repeats == copy.repeats
        };
        match self.copies.last_mut() {
            _ if copy.bytes() == 0 => {}
            Some(last) if goes_on(last) => last.size = last.size.saturating_add(size),
            _ => self.copies.push(copy),
        }
    }

    /// For a member in every element that holds it, or for the parts at some indices `within` it.
    fn leave_unset(&mut self, target: &NewMember<'_, '_>, within: &[Range<u64>]) {
        let version = target.version;
        let around = version.around().iter().map(|axis| 0..axis.count());
        let ranges = Vec::from_iter(around.chain(within.iter().cloned()));
        let strides =
            version.around().iter().chain(&version.leaf.axes).map(|it| it.stride.unwrap_or(0));
        let pattern = target.path.to_owned() + &"[]".repeat(within.len());

        let count = ranges.iter().fold(1_u64, |count, it| count.saturating_mul(it.end - it.start));
        let is_spelled_out = count <= self.room.max(1);
        if is_spelled_out {
            self.room = self.room.saturating_sub(count);
        }
        for mut number in 0..if is_spelled_out { count } else { 1 } {
            let mut offset = version.leaf.offset.unwrap_or(0);
            let mut parts = pattern.split("[]");
            let mut path = target.head.to_owned() + parts.next().unwrap_or_default();
            // The number's digits, each in the base of one range, pick the elements.
            for ((range, stride), part) in ranges.iter().zip(strides.clone()).zip(parts) {
                let length = range.end - range.start;
                let index = range.start + number % length;
                number /= length;
                offset = offset.saturating_add(index.saturating_mul(stride.into()));
                path += &match index {
                    _ if is_spelled_out || length == 1 => format!("[{index}]{part}"),
                    0 => format!("[]{part}"),
                    _ => format!("[{index}..]{part}"),
                };
            }
            self.unset.push((offset, path));
        }
    }
}

/// Each repeat at least doubles the runs, and their bytes are bounded, so the recursion is shallow.
fn copy_runs(to: &mut [u8], from: &[u8], size: usize, repeats: &[Repeat]) {
    let Some((outer, inner)) = repeats.split_first() else {
        if let (Some(to), Some(from)) = (to.get_mut(..size), from.get(..size)) {
            to.copy_from_slice(from);
        }
        return;
    };
    for index in 0..outer.count {
        let to = to.get_mut(index.saturating_mul(outer.stride)..).unwrap_or_default();
        let from = from.get(index.saturating_mul(outer.old_stride)..).unwrap_or_default();
        copy_runs(to, from, size, inner);
    }
}
