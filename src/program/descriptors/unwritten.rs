//! The descriptors that a program uses and that have no value yet.

use super::DescriptorWrites;
use crate::pipeline::Slot;
use crate::program::declaration::Site;
use crate::program::{Resource, names};
use crate::reflect::Binding;
use crate::vulkan::{BindingFlags, DescriptorType};

pub(super) fn resources(writes: &DescriptorWrites) -> Vec<Resource> {
    let sets = (0..).zip(writes.program.layout().sets());
    let slots =
        sets.flat_map(|(set, layout)| layout.bindings().iter().map(move |&slot| (set, slot)));
    slots.filter_map(|(set, slot)| first_missing(writes, set, slot)).collect()
}

fn first_missing(writes: &DescriptorWrites, set: u32, slot: Slot) -> Option<Resource> {
    let (program, binding) = (&writes.program, slot.binding());
    if slot.descriptor_type() == DescriptorType::Sampler && slot.immutable_samplers().is_some() {
        return None;
    }
    let count = |declaration| {
        Binding { variable: program.variable(declaration) }.count().fixed().unwrap_or(slot.count())
    };
    let used = program
        .declared_at(Site::Binding(set, binding))
        .filter(|&index| !program.declaration(index).uses.stages.is_empty());
    // The first of the longest, since that has the best name.
    let longest = used.rev().max_by_key(|&declaration| count(declaration))?;

    let written =
        writes.writes.range((set, binding, 0)..=(set, binding, u32::MAX)).map(|(at, _)| at.2);
    let highest = written.clone().next_back();
    let needed = match highest {
        None => 1,
        Some(_) if slot.flags().contains(BindingFlags::PARTIALLY_BOUND) => 0,
        Some(highest) if slot.has_variable_count() => highest.min(count(longest)),
        Some(_) => count(longest),
    };
    let first_gap = written.zip(0..).take_while(|(element, next)| element == next).count() as u32;
    (first_gap < needed).then(|| names::list::descriptor(program, longest, first_gap))?
}
