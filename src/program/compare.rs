//! Compares two declarations of one value, member by member and by name.

use crate::hash::FastMap;
use crate::limits::{Budget, Exhausted};
use crate::reflect::{Field, FieldKind};
use crate::types::Length;

/// One way in which two fields of the same name differ.
pub(super) struct Difference<'m> {
    /// From the value that was compared: `.lights[].color`.
    pub(super) path: String,
    pub(super) one: Option<Field<'m>>,
    pub(super) other: Option<Field<'m>>,
    pub(super) cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// Only one side has it.
    Alone,
    /// It starts elsewhere within what holds it.
    Offset,
    /// The field's parts lie at other distances, or in another order.
    Stride,
    /// Another kind, scalar type or length.
    Type,
}

/// The field of the struct `among` that has the name of `field`, or without names its position.
pub(super) fn partner<'m>(field: Field<'_>, among: Field<'m>) -> Option<Field<'m>> {
    let beside = among.field_at(field.member()?.index());
    let name = field.name();
    beside.filter(|beside| beside.name() == name).or_else(|| among.named(name?))
}

/// A path, one member further.
pub(super) fn push_step(path: &str, field: Field<'_>) -> String {
    let separator = if path.is_empty() { "" } else { "." };
    let is_spellable = |name: &&str| !name.contains(['.', '[', ']']) && !name.starts_with('@');
    match (field.name().filter(is_spellable), field.member()) {
        (Some(name), _) => format!("{path}{separator}{name}"),
        (None, member) => format!("{path}{separator}{}", member.map_or(0, |member| member.index())),
    }
}

/// All differences. Those within a pair of struct types are given once, where the pair first stands.
pub(super) fn differences<'m>(
    one: Field<'m>,
    other: Field<'m>,
    follows_pointers: bool,
    budget: &mut Budget,
) -> Result<Vec<Difference<'m>>, Exhausted> {
    let mut walk = Walk { pairs: Vec::new(), found: Vec::new(), follows_pointers, budget };
    let root = Pair { one, other, parent: None };
    walk.compare(root, Cause::Offset, one.offset() != other.offset())?;
    let mut seen = FastMap::default();
    // The pairs are their own queue.
    for at in 0.. {
        let Some(&Pair { one, other, .. }) = walk.pairs.get(at) else { break };
        if at == 0
            || one.kind() != FieldKind::Struct
            || seen.insert((one.ty().index, other.ty().index), ()).is_none()
        {
            walk.compare_parts(at)?;
        }
    }
    Ok(walk.found)
}

#[derive(Clone, Copy)]
struct Pair<'m> {
    one: Field<'m>,
    other: Field<'m>,
    parent: Option<usize>,
}

struct Walk<'m, 'b> {
    /// Those that have parts to compare.
    pairs: Vec<Pair<'m>>,
    found: Vec<Difference<'m>>,
    follows_pointers: bool,
    budget: &'b mut Budget,
}

impl<'m> Walk<'m, '_> {
    /// `differs` is what the caller already knows.
    fn compare(&mut self, pair: Pair<'m>, cause: Cause, differs: bool) -> Result<(), Exhausted> {
        let Pair { one, other, parent } = pair;
        let (mut causes, mut has_parts) = ([differs.then_some(cause), None, None], false);
        match (one.kind(), other.kind()) {
            (FieldKind::Struct, FieldKind::Struct) => has_parts = true,
            (FieldKind::Address, FieldKind::Address) => has_parts = self.follows_pointers,
            (
                FieldKind::Array { length, stride },
                FieldKind::Array { length: other_length, stride: other_stride },
            ) => {
                let has_second = length != Length::Fixed(1) && other_length != Length::Fixed(1);
                causes[1] = (length != other_length).then_some(Cause::Type);
                causes[2] = (has_second && stride != other_stride).then_some(Cause::Stride);
                has_parts = true;
            }
            (kind, other_kind) if kind != other_kind => causes[1] = Some(Cause::Type),
            _ => {
                let order = |field: Field<'_>| (field.matrix_stride(), field.is_row_major());
                causes[2] = (order(one) != order(other)).then_some(Cause::Stride);
            }
        }
        self.pairs.extend(has_parts.then_some(pair));
        causes
            .into_iter()
            .flatten()
            .try_for_each(|cause| self.report(parent, Some(one), Some(other), cause))
    }

    fn compare_parts(&mut self, at: usize) -> Result<(), Exhausted> {
        let (Pair { one, other, .. }, parent) = (self.pairs[at], Some(at));
        self.budget.spend(4 + one.ty().members().len() + other.ty().members().len())?;
        if let (Some(one), Some(other)) = (one.pointee(), other.pointee()) {
            let strides_differ = one.stride() != other.stride();
            return self.compare(
                Pair { one: one.root(), other: other.root(), parent },
                Cause::Stride,
                strides_differ,
            );
        }
        if let (Some(one), Some(other)) = (one.element(0), other.element(0)) {
            return self.compare(Pair { one, other, parent }, Cause::Offset, false);
        }
        let within =
            |part: Field<'_>, whole: Field<'_>| part.offset()?.checked_sub(whole.offset()?);
        let mut matched = 0;
        for field in one.source_fields() {
            match partner(field, other) {
                Some(found) => {
                    matched += 1;
                    self.compare(
                        Pair { one: field, other: found, parent },
                        Cause::Offset,
                        within(field, one) != within(found, other),
                    )?;
                }
                None => self.report(parent, Some(field), None, Cause::Alone)?,
            }
        }
        if matched == other.ty().members().len() {
            return Ok(());
        }
        let mut added = other.source_fields().filter(|&field| partner(field, one).is_none());
        added.try_for_each(|field| self.report(parent, None, Some(field), Cause::Alone))
    }

    fn report(
        &mut self,
        parent: Option<usize>,
        one: Option<Field<'m>>,
        other: Option<Field<'m>>,
        cause: Cause,
    ) -> Result<(), Exhausted> {
        let (mut steps, mut field, mut above) = (Vec::new(), one.or(other), parent);
        while let (Some(own), Some(pair)) = (field, above.map(|at| self.pairs[at])) {
            let step = if pair.one.kind() == FieldKind::Struct {
                format!(".{}", push_step("", own))
            } else {
                "[]".to_owned()
            };
            self.budget.spend(1 + step.len() / 16)?;
            steps.push(step);
            (field, above) = (Some(pair.one), pair.parent);
        }
        self.budget.spend(16)?;
        self.found.push(Difference { path: steps.into_iter().rev().collect(), one, other, cause });
        Ok(())
    }
}
