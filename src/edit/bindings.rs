//! Where each binding goes.

use spirv::Decoration;

use super::rewrite::{Rewrite, Target, agree};
use crate::error::{Error, ErrorKind, Result};
use crate::hash::FastMap;
use crate::module::Module;
use crate::reflect::BindingKey;
use crate::reflect::binding::Binding;
use crate::sort::Sort;

/// A set and a binding.
type Number = (u32, u32);

#[derive(Clone, Debug)]
pub(super) enum BindingEdit {
    Binding(BindingKey, Number),
    Set {
        from: u32,
        to: u32,
    },
    /// With the numbers that other stages take.
    Compact(Vec<Number>),
}

pub(super) fn number_of(binding: Binding<'_>) -> Number {
    (binding.set(), binding.binding())
}

pub(super) fn plan(
    module: &Module<'_>,
    edits: &[BindingEdit],
    rewrite: &mut Rewrite<'_>,
) -> Result<()> {
    // Sorted, as the bindings are.
    let declared: Vec<Number> = module.bindings().map(number_of).collect();
    let (mut moves, mut set_moves) = (FastMap::default(), FastMap::default());
    let mut dense: Option<Vec<Number>> = None;
    for edit in edits {
        match *edit {
            BindingEdit::Binding(ref key, to) => {
                let from = match *key {
                    BindingKey::Number(set, binding)
                        if declared.binary_search(&(set, binding)).is_ok() =>
                    {
                        (set, binding)
                    }
                    _ => only_number(key, &module.find_bindings(key)?)?,
                };
                agree(&mut moves, from, to, || key.to_string())?;
            }
            BindingEdit::Set { from, .. }
                if declared.binary_search_by_key(&from, |number| number.0).is_err() =>
            {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    format!("set {from} has no bindings to move"),
                ));
            }
            BindingEdit::Set { from, to } => {
                agree(&mut set_moves, from, to, || format!("set {from}"))?
            }
            BindingEdit::Compact(ref others) => dense.get_or_insert_default().extend(others),
        }
    }

    let moved = |from: Number| {
        let by_set = (set_moves.get(&from.0).copied().unwrap_or(from.0), from.1);
        moves.get(&from).copied().unwrap_or(by_set)
    };
    if let Some(numbers) = &mut dense {
        numbers.extend(declared.iter().copied().map(moved));
        numbers.order_by(Ord::cmp);
        numbers.dedup();
    }

    let mut taken = FastMap::default();
    for binding in module.bindings() {
        let from = number_of(binding);
        let to = dense.as_ref().map_or(moved(from), |numbers| compacted(numbers, moved(from)));
        let first: Binding<'_> = *taken.entry(to).or_insert(binding);
        if number_of(first) != from {
            let (one, other) = (first.variable.describe(), binding.variable.describe());
            let message = format!(
                "{one} and {other} would both be at {}: move the other one too",
                BindingKey::from(to)
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        let target = Target { id: binding.id().into(), member: None };
        for (decoration, old, new) in
            [(Decoration::DescriptorSet, from.0, to.0), (Decoration::Binding, from.1, to.1)]
        {
            if old != new {
                rewrite.decorate(target, decoration, Some(new));
            }
        }
    }
    Ok(())
}

/// A binding's rank in its set, among the sorted `numbers`.
fn compacted(numbers: &[Number], (set, binding): Number) -> Number {
    let before = |binding| numbers.partition_point(|&number| number < (set, binding));
    (set, (before(binding) - before(0)) as u32)
}

fn only_number(key: &BindingKey, meant: &[Binding<'_>]) -> Result<Number> {
    match meant {
        [first, others @ ..]
            if others.iter().all(|&other| number_of(other) == number_of(*first)) =>
        {
            Ok(number_of(*first))
        }
        _ => Err(Error::new(
            ErrorKind::Ambiguous,
            format!("{key} names several bindings: give its set and number"),
        )),
    }
}
