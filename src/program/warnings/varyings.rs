//! Inputs that are fed by Vulkan's rules, but probably not by what their author meant.
//!
//! A *varying* is what has a name and a type of its own on its way between two stages: a variable,
//! or a member of an interface block. Whether the other stage has it in a block too is not compared.

use std::collections::HashMap;

use spirv::{Decoration, StorageClass};

use super::{Warning, kept};
use crate::hash::{FastMap, FastSet};
use crate::pipeline::stages::feeds::{Outputs, Side};
use crate::pipeline::stages::payload::is_declared_alike;
use crate::reflect::compilers::source_names::Label;
use crate::reflect::interface::leaves::{Leaf, leaves};
use crate::reflect::{Access, Member, Type, TypeKind};

/// Tells the varyings of one stage apart: the variable's row, and a member's index in a block.
type Owner = (u32, Option<u32>);

#[derive(Clone, Copy)]
struct Varying<'m> {
    /// Its scalar or vector with the lowest location.
    first: Leaf<'m>,
    /// `None` for a whole variable.
    member: Option<Member<'m>>,
}

impl<'m> Varying<'m> {
    /// The varying that a leaf is in, as if that leaf were its first.
    fn at(leaf: Leaf<'m>) -> Self {
        let ty = leaf.variable.ty().without_arrays();
        let is_block = ty.module.decorations_of(ty.id().into()).has(Decoration::Block);
        Self { first: leaf, member: if is_block { leaf.declared_member() } else { None } }
    }

    /// Each varying once. `leaves` are sorted by location.
    fn all(leaves: &[Leaf<'m>]) -> Vec<Self> {
        let mut seen = FastSet::default();
        let all = leaves.iter().copied().map(Self::at);
        all.filter(|varying| seen.insert(varying.owner())).collect()
    }

    fn owner(self) -> Owner {
        (self.first.variable.variable.index, self.member.map(Member::index))
    }

    /// The type for one vertex and one view.
    fn ty(self) -> Type<'m> {
        self.first.variable.located_type_of(self.member)
    }

    fn is_read(self) -> bool {
        let usage = self.first.variable.entry.usage(self.first.variable);
        !usage.access_at(self.member.map(Member::index).as_slice()).is_empty()
    }

    /// For a warning.
    fn name(self) -> Option<String> {
        self.label().name.or(self.label().semantic).map(kept)
    }

    fn label(self) -> Label<'m> {
        Label::of(self.first.variable, self.member)
    }
}

/// Adds the warnings for the inputs of `consumer`.
pub(super) fn check(producer: Side<'_>, consumer: Side<'_>, warnings: &mut Vec<Warning>) {
    // Linking has flattened both interfaces already, so neither fails.
    let Ok(outputs) = Outputs::of(producer) else { return };
    let Ok(input_leaves) = leaves(consumer.entry, StorageClass::Input) else { return };
    // An input that is not fed is a finding, which the builder has then allowed.
    let unfed: FastSet<Owner> = (input_leaves.iter())
        .filter(|leaf| outputs.feed(leaf).is_err())
        .map(|&leaf| Varying::at(leaf).owner())
        .collect();
    let written = Varyings::new(&outputs);
    let stages = [producer.stage, consumer.stage];
    let mut seen = FastSet::default();
    for input in &input_leaves {
        let Some(output) = outputs.at(input.is_patch(), input.cells().start) else { continue };
        let part = |leaf: &Leaf<'_>| {
            (leaf.variable.variable.index, leaf.declared_member().map(Member::index))
        };
        let is_new = seen.insert((part(input), part(output)));
        if is_new && is_accessed(input, Access::READ) && !has_value(output) {
            let name = Varying::at(*input).name();
            warnings.push(Warning::UnwrittenVarying { stages, name, location: input.location });
        }
    }
    for input in Varying::all(&input_leaves) {
        if unfed.contains(&input.owner()) {
            continue;
        }
        let Some(&leaf) = outputs.at(input.first.is_patch(), input.first.cells().start) else {
            continue;
        };
        let Some(&source) = written.by_owner.get(&Varying::at(leaf).owner()) else { continue };
        if let Some((name, meant, received)) = written.crossing(source, input) {
            warnings.push(Warning::CrossedVarying {
                stages,
                name: kept(name),
                locations: [meant.first.location, input.first.location],
                received: kept(received),
            });
        } else if !has_matching_type(source, input) {
            warnings.push(Warning::VaryingType {
                stages,
                name: input.name(),
                location: input.first.location,
                types: [source, input].map(|varying| kept(&varying.ty().to_string())),
            });
        }
    }
}

/// Whether the variable that a leaf is in, or its member there, gets this kind of access.
fn is_accessed(leaf: &Leaf<'_>, kind: Access) -> bool {
    let usage = leaf.variable.entry.usage(leaf.variable);
    usage.access_at(leaf.declared_member().map(Member::index).as_slice()).intersects(kind)
}

/// Whether anything gives an output a value: a store, an initializer, or the input that it passes through.
fn has_value(output: &Leaf<'_>) -> bool {
    let variable = output.variable.variable;
    variable.storage_class() == StorageClass::Input
        || variable.has_initializer()
        || is_accessed(output, Access::WRITE)
}

/// The varyings that a stage writes.
#[derive(Default)]
struct Varyings<'m> {
    by_owner: FastMap<Owner, Varying<'m>>,
    /// Each has the first output with a [`Label::semantic_key`] or [`Label::name_key`].
    by_semantic: HashMap<String, Varying<'m>>,
    by_name: HashMap<String, Varying<'m>>,
}

impl<'m> Varyings<'m> {
    fn new(outputs: &Outputs<'m>) -> Self {
        let mut written = Self::default();
        for output in Varying::all(outputs.leaves()) {
            written.by_owner.insert(output.owner(), output);
            let label = output.label();
            if let Some(key) = label.semantic_key() {
                written.by_semantic.entry(key).or_insert(output);
            }
            if let Some(key) = label.name_key() {
                written.by_name.entry(key).or_insert(output);
            }
        }
        written
    }

    /// If `input`, which `source` feeds, is named after another output: the input's name or
    /// semantic, that other output, and the name or semantic of `source`.
    fn crossing(
        &self,
        source: Varying<'m>,
        input: Varying<'m>,
    ) -> Option<(&'m str, Varying<'m>, &'m str)> {
        let given = source.label();
        let wanted = input.label();
        // Where both have a semantic, that is what the language matches them by.
        let (name, meant, received) =
            if let (Some(name), Some(received)) = (wanted.semantic, given.semantic) {
                let key = wanted.semantic_key()?;
                if given.semantic_key()? == key {
                    return None;
                }
                (name, *self.by_semantic.get(&key)?, received)
            } else {
                let key = wanted.name_key()?;
                if given.name_key()? == key {
                    return None;
                }
                (wanted.name?, *self.by_name.get(&key)?, given.name?)
            };
        // An output that could not feed the input is not the one that was meant.
        let could_feed =
            meant.first.is_patch() == input.first.is_patch() && types_match(meant.ty(), input.ty());
        (could_feed && input.is_read()).then_some((name, meant, received))
    }
}

/// Whether an input is a whole output, and not a part of one or parts of several.
fn has_matching_type(source: Varying<'_>, input: Varying<'_>) -> bool {
    source.first.cells().start == input.first.cells().start && types_match(source.ty(), input.ty())
}

/// The rule of "Interface Matching", except that an integer's sign makes no difference.
fn types_match<'m>(output: Type<'m>, input: Type<'m>) -> bool {
    let (output, input) = match (output.kind(), input.kind()) {
        // With `maintenance4`, which the requirements then have, the output may be the longer vector.
        (
            TypeKind::Vector { element: given, length: given_length },
            TypeKind::Vector { element: taken, length: taken_length },
        ) if given_length >= taken_length => (given, taken),
        _ => (output, input),
    };
    // Types that cannot be compared are not worth a warning.
    is_declared_alike(output, input).unwrap_or(true)
}
