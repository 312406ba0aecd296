//! Whether two stages take the bytes that both use as the same types.
//!
//! It needs no names, so it also serves stripped modules. The two blocks are split side by side
//! until two plain values face each other. Two arrays repeat after the least common multiple of
//! their strides, so one such period stands for all. Code that uses one particular element may be
//! the only code to use some member, so a period is also taken wherever a constant index points.

use std::ops::Range;

use super::variant::{User, Variant};
use crate::error::{Detail, quoted};
use crate::hash::FastSet;
use crate::limits::{Budget, Exhausted};
use crate::reflect::block::comparison::Comparison;
use crate::reflect::block::differs::{Differs, differs};
use crate::reflect::block::host::is_padding;
use crate::reflect::usage::coverage::join;
use crate::reflect::{Access, Field, FieldKind, Member, Type};
use crate::sort::Sort;

/// With `by_name`, values of one type differ too if their names do.
pub(super) fn check<'p>(
    one: &Variant<'p>,
    other: &Variant<'p>,
    by_name: bool,
    comparison: &mut Comparison,
    findings: &mut Vec<Detail>,
) -> Result<(), Exhausted> {
    let budget = &mut comparison.budget;
    let users = [one.users(budget)?, other.users(budget)?];
    let shared = intersection(&used_bytes(users[0], budget)?, &used_bytes(users[1], budget)?);
    let parts = [one.contents, other.contents].map(|field| Part { field, member: None });
    let mut check = Check {
        variants: [one, other],
        users,
        by_name,
        indices: constant_indices(users, budget)?,
        pending: shared
            .into_iter()
            .rev()
            .map(|bytes| Task { parts, bytes, pointer: None })
            .collect(),
        followed: FastSet::default(),
        reported: FastSet::default(),
        comparison,
        findings,
    };
    while let Some(task) = check.pending.pop() {
        let before = check.pending.len();
        check.compare(task)?;
        // The findings come in the order of their bytes.
        check.pending[before..].reverse();
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Part<'p> {
    field: Field<'p>,
    /// The member that is it, or is an array of it.
    member: Option<Member<'p>>,
}

impl<'p> Part<'p> {
    fn name(self) -> Option<&'p str> {
        if self.field.member().is_some() { self.field.name() } else { self.member?.name() }
    }
}

/// A field of each stage, to be compared on some bytes.
struct Task<'p> {
    parts: [Part<'p>; 2],
    bytes: Range<u64>,
    /// The member of the block that they lie behind, if they are reached through a device address.
    pointer: Option<Part<'p>>,
}

struct Check<'c, 'p> {
    variants: [&'c Variant<'p>; 2],
    users: [&'c [User<'p>]; 2],
    by_name: bool,
    /// Every constant that the users index the block with, sorted.
    indices: Vec<u64>,
    pending: Vec<Task<'p>>,
    /// The pairs of address types whose pointees were compared, so that cycles end.
    followed: FastSet<[Type<'p>; 2]>,
    /// So that the members of an array's elements are reported once.
    reported: FastSet<[Option<Member<'p>>; 2]>,
    comparison: &'c mut Comparison,
    findings: &'c mut Vec<Detail>,
}

impl<'p> Check<'_, 'p> {
    fn compare(&mut self, mut task: Task<'p>) -> Result<(), Exhausted> {
        self.comparison.budget.spend(1)?;
        let [one, other] = task.parts.map(|part| part.field);
        for field in [one, other] {
            task.bytes = common(&task.bytes, &field.extent().unwrap_or_default());
        }
        if task.bytes.is_empty() || self.are_alike(&task)? {
            return Ok(());
        }
        match [one, other].map(|field| (field.is_struct(), stride_of(field))) {
            [(true, _), _] => self.split_struct(&task, 0),
            [_, (true, _)] => self.split_struct(&task, 1),
            [(_, Some(stride)), (_, Some(other_stride))] => {
                let side = usize::from(other_stride > stride);
                for bytes in self.periods(&task, [stride, other_stride])? {
                    self.split_array(&task, side, bytes)?;
                }
                Ok(())
            }
            [(_, Some(_)), _] => self.split_array(&task, 0, task.bytes.clone()),
            [_, (_, Some(_))] => self.split_array(&task, 1, task.bytes.clone()),
            _ => self.compare_values(&task),
        }
    }

    /// Whether both have the same names and types in the same places, so that nothing in them can differ.
    fn are_alike(&mut self, task: &Task<'p>) -> Result<bool, Exhausted> {
        let [one, other] = task.parts;
        if one.field.offset() != other.field.offset()
            || (self.by_name && one.name() != other.name())
        {
            return Ok(false);
        }
        let verdict = self.comparison.verdict(one.field, other.field)?;
        Ok(!verdict.intersects(Differs::FOR_LINKING | Differs::MISSING))
    }

    fn push(&mut self, task: &Task<'p>, side: usize, part: Part<'p>, bytes: Range<u64>) {
        let mut parts = task.parts;
        parts[side] = part;
        self.pending.push(Task { parts, bytes, pointer: task.pointer });
    }

    fn split_struct(&mut self, task: &Task<'p>, side: usize) -> Result<(), Exhausted> {
        for field in task.parts[side].field.fields_in(task.bytes.clone()) {
            self.comparison.budget.spend(1)?;
            self.push(task, side, Part { field, member: field.member() }, task.bytes.clone());
        }
        Ok(())
    }

    fn split_array(
        &mut self,
        task: &Task<'p>,
        side: usize,
        bytes: Range<u64>,
    ) -> Result<(), Exhausted> {
        let array = task.parts[side];
        let (Some(start), Some(stride)) = (array.field.offset(), stride_of(array.field)) else {
            return Ok(());
        };
        for index in (bytes.start - start) / stride..=(bytes.end - 1 - start) / stride {
            // A task takes some hundred bytes, so it costs more than one step.
            self.comparison.budget.spend(8)?;
            let Some(field) = array.field.element(index) else { break };
            self.push(task, side, Part { field, ..array }, bytes.clone());
        }
        Ok(())
    }

    /// The bytes of two arrays that stand for all: a period from the start, and one from each
    /// element that a constant index may pick.
    fn periods(
        &mut self,
        task: &Task<'p>,
        strides: [u64; 2],
    ) -> Result<Vec<Range<u64>>, Exhausted> {
        let period = strides[0] / greatest_common_divisor(strides[0], strides[1]) * strides[1];
        let mut starts = vec![task.bytes.start];
        for (part, stride) in task.parts.iter().zip(strides) {
            let Some(base) = part.field.offset() else { continue };
            let offset = |index: u64| base.saturating_add(index.saturating_mul(stride));
            let skipped = self.indices.partition_point(|&index| offset(index) < task.bytes.start);
            let offsets = self.indices[skipped..].iter().map(|&index| offset(index));
            starts.extend(offsets.take_while(|&offset| offset < task.bytes.end));
        }
        self.comparison.budget.spend(starts.len())?;
        let periods = starts.into_iter().map(|start| start..start.saturating_add(period));
        Ok(join(periods.map(|period| common(&period, &task.bytes)).collect()))
    }

    /// For two scalars, vectors, matrices or addresses that share a byte.
    fn compare_values(&mut self, task: &Task<'p>) -> Result<(), Exhausted> {
        let [one, other] = task.parts;
        let do_agree = agree(one, other, self.by_name && task.pointer.is_none());
        let pointees = one.field.pointee().zip(other.field.pointee());
        if (do_agree && pointees.is_none()) || !self.is_used_by_both(task)? {
            return Ok(());
        }
        if !do_agree {
            self.report(task);
        } else if let Some((pointee, other_pointee)) = pointees {
            if self.followed.insert([one.field.ty(), other.field.ty()]) {
                let parts =
                    [pointee, other_pointee].map(|it| Part { field: it.root(), member: None });
                let pointer = task.pointer.or(Some(one));
                self.pending.push(Task { parts, bytes: 0..u64::MAX, pointer });
            }
        }
        Ok(())
    }

    /// Behind an address, no use is traced. There all counts as used that is not named as padding.
    fn is_used_by_both(&mut self, task: &Task<'p>) -> Result<bool, Exhausted> {
        if task.pointer.is_some() {
            return Ok(!task.parts.iter().any(|part| part.name().is_some_and(is_padding)));
        }
        self.comparison.budget.spend(self.users[0].len() + self.users[1].len())?;
        let mut sides = self.users.iter().zip(task.parts);
        Ok(sides.all(|(users, part)| is_used(users, part.field)))
    }

    fn report(&mut self, task: &Task<'p>) {
        if !self.reported.insert(task.parts.map(|part| part.member)) {
            return;
        }
        let behind = task.pointer.map(|pointer| format!(" behind {}", name_of(pointer)));
        let behind = behind.unwrap_or_default();
        self.findings.push(Detail::BytesMismatch {
            binding: self.variants[0].binding(),
            offset: task.bytes.start,
            fields: task.parts.map(|it| format!("{} (`{}`){behind}", name_of(it), it.field.kind())),
            variables: self.variants.map(Variant::in_stage),
        });
    }
}

fn name_of(part: Part<'_>) -> String {
    part.name().map_or("a value".to_owned(), quoted)
}

fn agree(one: Part<'_>, other: Part<'_>, by_name: bool) -> bool {
    let has_same_name = one.name() == other.name();
    let is_matrix = |part: Part<'_>| matches!(part.field.kind(), FieldKind::Matrix { .. });
    let mut found = differs(one.field, other.field) & Differs::FOR_LINKING;
    // A `vec3` that stands for a `vec4` of the same name is a part of it.
    if has_same_name && !is_matrix(one) && !is_matrix(other) {
        found -= Differs::SHAPE | Differs::RANK;
    }
    found.is_empty() && (has_same_name || !by_name)
}

/// For an array whose elements lie apart.
fn stride_of(field: Field<'_>) -> Option<u64> {
    match field.kind() {
        FieldKind::Array { stride: Some(stride @ 1..), .. } => Some(stride.into()),
        _ => None,
    }
}

fn greatest_common_divisor(mut one: u64, mut other: u64) -> u64 {
    while other != 0 {
        (one, other) = (other, one % other);
    }
    one
}

fn is_used(users: &[User<'_>], field: Field<'_>) -> bool {
    users.iter().any(|&(entry, variable)| !entry.usage(variable).field_access(field).is_empty())
}

fn used_bytes(users: &[User<'_>], budget: &mut Budget) -> Result<Vec<Range<u64>>, Exhausted> {
    let mut all = Vec::new();
    for &(entry, variable) in users {
        let ranges = entry.usage(variable).byte_ranges(Access::all());
        budget.spend(1 + ranges.len())?;
        all.extend(ranges);
    }
    Ok(join(all))
}

fn constant_indices(users: [&[User<'_>]; 2], budget: &mut Budget) -> Result<Vec<u64>, Exhausted> {
    let mut all = Vec::new();
    for &(entry, variable) in users.into_iter().flatten() {
        let indices = entry.usage(variable).constant_indices();
        budget.spend(1 + indices.len())?;
        all.extend(indices.into_iter().map(u64::from));
    }
    all.order();
    all.dedup();
    Ok(all)
}

fn common(one: &Range<u64>, other: &Range<u64>) -> Range<u64> {
    one.start.max(other.start)..one.end.min(other.end)
}

/// Both lists are sorted, and their ranges lie apart.
fn intersection(one: &[Range<u64>], other: &[Range<u64>]) -> Vec<Range<u64>> {
    let mut shared = Vec::new();
    for range in one {
        let rest = &other[other.partition_point(|it| it.end <= range.start)..];
        shared
            .extend(rest.iter().take_while(|it| it.start < range.end).map(|it| common(range, it)));
    }
    shared
}
