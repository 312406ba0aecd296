//! Moves a buffer's values to a block that has changed, by name.
//!
//! The new block is walked once, with the first element of each array in the place of all. So each
//! member is paired with its old self once, and then copied in a plain loop over the arrays around it.
//! The walk is made twice: first to find any fault, so that a failure writes nothing, and then to copy.

use std::collections::HashSet;

use super::unset::{Choice, Unset};
use crate::error::Result;
use crate::limits::{Budget, too_much_work};
use crate::program::Parameter;
use crate::reflect::Field;
use crate::reflect::block::differs::{Differs, differs};
use crate::reflect::block::lattice::Lattice;
use crate::reflect::block::paired::Paired;
use crate::reflect::block::refusal::Refusal;
use crate::reflect::block::spelling::Spellings;
use crate::reflect::block::walk::{Step, Walk};
use crate::reflect::block::wrappers::align_levels;
use crate::types::Length;

pub(in crate::program) fn carry_over(
    new: &Parameter,
    buffer: &mut [u8],
    old: &Parameter,
    old_buffer: &[u8],
) -> Result<Vec<String>> {
    // Each stage may declare its own part of a block, and the values of all parts are carried.
    let fields = Vec::from_iter(new.declared().chain(old.declared()).map(|(_, field)| field));
    let new_count = new.declared().count();
    for (at, field) in fields.iter().enumerate() {
        let given = if at < new_count { buffer.len() } else { old_buffer.len() };
        let needed = field.bytes()?.end;
        if needed > given {
            return Err(Refusal::Short { needed, given }.explain(*field, None));
        }
    }
    let mut levels = fields.clone();
    align_levels(&mut levels);
    let (new_levels, old_levels) = levels.split_at(new_count);

    let budget = Budget::for_analysis(buffer.len() + (1 << 16));
    let mut unset = Vec::new();
    for is_trial in [true, false] {
        let mut carrier = Carrier {
            buffer: &mut *buffer,
            old_buffer,
            is_trial,
            path: String::new(),
            walk: Walk::new(),
            done: (new_count > 1).then(HashSet::new),
            unset: Unset::new(),
            budget: budget.clone(),
        };
        for (&whole, &level) in fields.iter().zip(new_levels) {
            carrier.path = path_to_level(new.path(), whole, level);
            carrier.carry(level, old_levels)?;
            unset.extend(carrier.unset.take_paths(&carrier.path, level));
        }
    }
    Ok(unset)
}

/// Extends the path of a value through the structs that are all it holds.
fn path_to_level(path: &str, whole: Field<'_>, level: Field<'_>) -> String {
    let outer = std::iter::successors(Some(whole), |outer| outer.only_field());
    let steps = Vec::from_iter(outer.take_while(|&it| it != level).map(|_| Step::Member(0)));
    let mut path = path.to_owned();
    Spellings::default().print(&mut path, whole, &steps);
    path
}

/// One index that both versions have, with the bytes that it moves by in each.
#[derive(Clone, Copy)]
struct Repeat {
    count: usize,
    stride: usize,
    old_stride: usize,
}

/// The old versions of a struct or array that was entered.
enum Earlier<'p> {
    Structs(Vec<Paired<'p>>),
    /// The first element of each array.
    Elements(Vec<Field<'p>>, Repeat),
}

/// A field's offset, size and name.
type Settled<'p> = (Option<u64>, Option<u64>, Option<&'p str>);

struct Carrier<'b, 'p> {
    buffer: &'b mut [u8],
    old_buffer: &'b [u8],
    /// A trial writes nothing, and is the one that notes what stays unset.
    is_trial: bool,
    /// To the field at which the walk starts.
    path: String,
    walk: Walk<'p, Earlier<'p>>,
    /// If several stages declare the block, the fields that were settled.
    done: Option<HashSet<Settled<'p>>>,
    unset: Unset,
    budget: Budget,
}

impl<'p> Carrier<'_, 'p> {
    fn carry(&mut self, start: Field<'p>, old: &[Field<'p>]) -> Result<()> {
        self.visit(start, old.to_vec())?;
        while let Some(field) = self.walk.next() {
            if !field.holds_structs() && !self.is_first_time(field) {
                continue;
            }
            let earlier = match self.walk.way().last().map(|level| &level.note) {
                Some(Earlier::Structs(all)) => {
                    Vec::from_iter(all.iter().filter_map(|it| it.partner(field)))
                }
                Some(Earlier::Elements(elements, _)) => elements.clone(),
                None => Vec::new(),
            };
            self.visit(field, earlier)?;
        }
        Ok(())
    }

    /// `earlier` has the old fields of this name, which may have another type.
    fn visit(&mut self, field: Field<'p>, mut earlier: Vec<Field<'p>>) -> Result<()> {
        self.spend(1 + earlier.len() / 4)?;
        earlier.retain(|&old| !differs(field, old).intersects(Differs::FOR_CARRYING));
        // A stage may have declared only the start of an array, so the longest has the most values.
        let longest = earlier.iter().copied().rev().max_by_key(|old| old.extent().map(|it| it.end));
        match (Lattice::of(field), longest) {
            (Err(refusal @ (Refusal::Overlapping | Refusal::Unplaced)), _) => {
                return Err(refusal.explain(field, Some(&self.path_here())));
            }
            (Ok(lattice), Some(old)) => return self.copy_numbers(field, &lattice, old),
            (Err(_), Some(_)) if field.is_struct() => {
                let all = earlier.iter().map(|&old| Paired::new(field, old)).collect();
                self.walk.enter_members(field, Earlier::Structs(all));
            }
            (Err(_), Some(old)) if field.is_array() => {
                return self.enter_array(field, old, &earlier);
            }
            // A field of plain numbers was already asked whether it is met for the first time.
            _ if !field.holds_structs() || self.is_first_time(field) => self.leave_unset(&[])?,
            _ => {}
        }
        Ok(())
    }

    fn enter_array(
        &mut self,
        array: Field<'p>,
        old: Field<'p>,
        earlier: &[Field<'p>],
    ) -> Result<()> {
        array.bytes()?;
        let count = array.elements_held(self.buffer.len()).unwrap_or(0);
        let is_sound = old.bytes().is_ok();
        let old_count = if is_sound { old.elements_held(self.old_buffer.len()) } else { None };
        let common = count.min(old_count.unwrap_or(0));
        if common < count && array.length() != Some(Length::Runtime) && self.is_first_time(array) {
            self.leave_unset(&[Choice::Elements(common..count)])?;
        }
        let stride = |field: Field<'_>| field.array_stride().unwrap_or(0) as usize;
        if let Ok(count @ 1..) = usize::try_from(common) {
            let alike = earlier.iter().filter(|&&it| !differs(it, old).intersects(Differs::PLACE));
            let elements = alike.filter_map(|it| it.element(0)).collect();
            let repeat = Repeat { count, stride: stride(array), old_stride: stride(old) };
            self.walk.enter_every_element(array, Earlier::Elements(elements, repeat));
        }
        Ok(())
    }

    /// Copies the numbers that both fields have at the same indices, and leaves the rest unset.
    fn copy_numbers(&mut self, field: Field<'p>, lattice: &Lattice, old: Field<'p>) -> Result<()> {
        let Ok(old_lattice) = Lattice::of(old) else { return self.leave_unset(&[]) };
        let mut repeats = Vec::from_iter(self.repeats_around());
        let mut common_indices = Vec::new();
        let axes = lattice.axes(self.buffer.len()).zip(old_lattice.axes(self.old_buffer.len()));
        for ((length, stride), (old_length, old_stride)) in axes {
            let count = length.min(old_length);
            let is_open = common_indices.is_empty() && field.length() == Some(Length::Runtime);
            if count < length && !is_open {
                let further = Choice::Elements(count as u64..length as u64);
                self.leave_unset(&[&common_indices[..], &[further]].concat())?;
            }
            common_indices.push(Choice::Elements(0..count as u64));
            repeats.push(Repeat { count, stride, old_stride });
        }

        // Numbers that lie side by side in both buffers are copied as one run.
        let mut size = lattice.scalar_size();
        repeats.retain(|repeat| repeat.count != 1);
        while let Some(inner) =
            repeats.last().filter(|it| it.stride == size && it.old_stride == size)
        {
            size = size.saturating_mul(inner.count);
            repeats.pop();
        }
        let runs = repeats.iter().fold(1_usize, |runs, repeat| runs.saturating_mul(repeat.count));
        self.spend(runs.saturating_mul(1 + size / 64))?;
        if !self.is_trial && runs > 0 {
            let to = self.buffer.get_mut(lattice.start()..).unwrap_or_default();
            let from = self.old_buffer.get(old_lattice.start()..).unwrap_or_default();
            copy_runs(to, from, size, &repeats);
        }
        Ok(())
    }

    /// The arrays that hold the field at hand, from the outermost.
    fn repeats_around(&self) -> impl Iterator<Item = Repeat> {
        self.walk.way().iter().filter_map(|level| match level.note {
            Earlier::Elements(_, repeat) => Some(repeat),
            Earlier::Structs(_) => None,
        })
    }

    /// For the field at hand in every element that holds it, or for some parts `within` it.
    fn leave_unset(&mut self, within: &[Choice]) -> Result<()> {
        // A path takes memory for each of its steps.
        self.spend(4 * self.walk.way().len())?;
        if !self.is_trial {
            return Ok(());
        }
        let to_field = self.walk.way().iter().map(|level| match (&level.note, level.step) {
            (Earlier::Elements(_, repeat), _) => Choice::Elements(0..repeat.count as u64),
            (_, Step::Member(index)) => Choice::Member(index),
            _ => Choice::Elements(0..1),
        });
        self.unset.add(&Vec::from_iter(to_field.chain(within.iter().cloned())));
        Ok(())
    }

    /// False if another stage's declaration of the same field was settled before.
    fn is_first_time(&mut self, field: Field<'p>) -> bool {
        let key = (field.offset(), field.size(), field.name());
        self.done.as_mut().is_none_or(|done| done.insert(key))
    }

    fn path_here(&self) -> String {
        let mut path = self.path.clone();
        if let Some(first) = self.walk.way().first() {
            let steps = Vec::from_iter(self.walk.way().iter().map(|level| level.step));
            Spellings::default().print(&mut path, first.whole, &steps);
        }
        path
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.budget.spend(steps).map_err(|_| too_much_work("carrying the fields over"))
    }
}

/// Copies `size` bytes for each choice of indices. Each repeat at least doubles the runs, and those
/// were paid for, so the recursion is shallow.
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
