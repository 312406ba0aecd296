//! The descriptors that a program uses and that have no value yet.

use super::DescriptorWrites;
use super::pushed_samplers::{is_immutable_sampler, is_pushed};
use crate::pipeline::Slot;
use crate::program::{Resource, names};
use crate::reflect::names::Site;
use crate::vulkan::BindingFlags;

pub(super) fn resources(writes: &DescriptorWrites) -> Vec<Resource> {
    let sets = (0..).zip(writes.program.layout().sets());
    let slots =
        sets.flat_map(|(set, layout)| layout.bindings().iter().map(move |&slot| (set, slot)));
    slots.filter_map(|(set, slot)| first_missing(writes, set, slot)).collect()
}

/// The first element of a binding that a stage may read and that has no value.
fn first_missing(writes: &DescriptorWrites, set: u32, slot: Slot) -> Option<Resource> {
    if is_immutable_sampler(slot) && !is_pushed(writes.program.layout(), set) {
        return None;
    }
    let program = &writes.program;
    let binding = slot.binding();
    let declared = program.declared_at(Site::Binding(set, binding));
    let (longest, count) = program.backing(declared.into_iter().next()?).longest?;

    let written = writes.writes.range((set, binding, 0)..=(set, binding, u32::MAX));
    let written = written.map(|(_, it)| it.write.element);
    let needed = match written.clone().next_back() {
        None => 1,
        Some(_) if slot.flags().contains(BindingFlags::PARTIALLY_BOUND) => 0,
        Some(highest) if slot.has_variable_count() => highest.min(count),
        Some(_) => count,
    };
    let first_gap = written.zip(0..).take_while(|(element, next)| element == next).count() as u32;
    if first_gap < needed { names::descriptor(program, longest, first_gap) } else { None }
}
