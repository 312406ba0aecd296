//! Where each binding goes.

use spirv::Decoration;

use super::rewrite::{Rewrite, Target, agree};
use crate::error::{Result, bail};
use crate::hash::FastMap;
use crate::module::Module;
use crate::reflect::{Binding, BindingKey};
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

/// Works out each binding's new numbers, and has `rewrite` change those that differ.
pub(super) fn plan(
    module: &Module<'_>,
    edits: &[BindingEdit],
    rewrite: &mut Rewrite<'_>,
) -> Result<()> {
    let moves = Moves::of(module, edits)?;
    // The first binding that goes to each number. Only its aliases may follow it there.
    let mut taken = FastMap::default();
    for binding in module.bindings() {
        let from = number_of(binding);
        let to = moves.destination(from);
        let first: Binding<'_> = *taken.entry(to).or_insert(binding);
        if number_of(first) != from {
            bail!(
                Conflict,
                "{} and {} would both be at {}: move the other one too",
                first.variable.describe(),
                binding.variable.describe(),
                BindingKey::from(to)
            );
        }
        let target = Target { id: binding.id().into(), member: None };
        let (new_set, new_binding) = to;
        if new_set != binding.set() {
            rewrite.decorate(target, Decoration::DescriptorSet, Some(new_set));
        }
        if new_binding != binding.binding() {
            rewrite.decorate(target, Decoration::Binding, Some(new_binding));
        }
    }
    Ok(())
}

/// All edits of bindings, once it is checked that each matches something and none contradict.
#[derive(Default)]
struct Moves {
    bindings: FastMap<Number, Number>,
    sets: FastMap<u32, u32>,
    /// If the bindings are compacted: the numbers that all stages take after the other moves,
    /// sorted and without repeats.
    compacted_among: Option<Vec<Number>>,
}

impl Moves {
    fn of(module: &Module<'_>, edits: &[BindingEdit]) -> Result<Self> {
        let mut moves = Self::default();
        let mut in_all_stages: Option<Vec<Number>> = None;
        for edit in edits {
            match *edit {
                BindingEdit::Binding(ref key, to) => {
                    let from = only_number(module, key)?;
                    agree(&mut moves.bindings, from, to, || key.to_string())?;
                }
                BindingEdit::Set { from, to } => {
                    if module.descriptor_set(from).is_none() {
                        bail!(NotFound, "set {from} has no bindings to move");
                    }
                    agree(&mut moves.sets, from, to, || format!("set {from}"))?;
                }
                BindingEdit::Compact(ref others) => {
                    in_all_stages.get_or_insert_default().extend(others)
                }
            }
        }
        if let Some(mut numbers) = in_all_stages {
            numbers.extend(module.bindings().map(|binding| moves.moved(number_of(binding))));
            numbers.order();
            numbers.dedup();
            moves.compacted_among = Some(numbers);
        }
        Ok(moves)
    }

    /// Where a binding goes before compaction. A move of its own comes before one of its set.
    fn moved(&self, (set, binding): Number) -> Number {
        if let Some(&to) = self.bindings.get(&(set, binding)) {
            return to;
        }
        (self.sets.get(&set).copied().unwrap_or(set), binding)
    }

    fn destination(&self, from: Number) -> Number {
        let (set, binding) = self.moved(from);
        let Some(numbers) = &self.compacted_among else { return (set, binding) };
        // Its new number is the count of those before it in its set.
        let set_start = numbers.partition_point(|&number| number < (set, 0));
        let position = numbers.partition_point(|&number| number < (set, binding));
        (set, (position - set_start) as u32)
    }
}

/// The one set and binding that a key stands for.
fn only_number(module: &Module<'_>, key: &BindingKey) -> Result<Number> {
    if let BindingKey::Number(set, binding) = *key {
        // This does not list the aliases there, of which a module may have thousands.
        if !module.binding_rows((set, binding), number_of).is_empty() {
            return Ok((set, binding));
        }
    }
    let meant = module.find_bindings(key)?;
    let first = number_of(meant[0]);
    if meant.iter().any(|&other| number_of(other) != first) {
        bail!(Ambiguous, "{key} names several bindings: give its set and number");
    }
    Ok(first)
}
