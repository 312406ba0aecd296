//! Immutable samplers in a set of push descriptors.
//!
//! An allocated set has its immutable samplers from the start, and they must not be written. A pushed
//! set has nothing until it is pushed, so each needs a write, though Vulkan ignores the handle in it.

use super::{Descriptor, DescriptorWrite};
use crate::pipeline::{PipelineLayout, SetLayout, Slot};
use crate::vulkan::DescriptorType;

/// Far more than a device lets one push. A layout may claim billions, and those beyond stay unwritten.
const MOST_WRITES: usize = 1 << 12;

pub(super) fn is_immutable_sampler(slot: Slot) -> bool {
    slot.descriptor_type() == DescriptorType::Sampler && slot.immutable_samplers().is_some()
}

pub(super) fn is_pushed(layout: &PipelineLayout, set: u32) -> bool {
    layout.sets().get(set as usize).is_some_and(SetLayout::is_push)
}

/// The writes that push a layout's immutable samplers, each with the number of its set.
pub(super) fn writes(layout: &PipelineLayout) -> Vec<(u32, DescriptorWrite)> {
    let mut writes = Vec::new();
    for (set, set_layout) in (0..).zip(layout.sets()).filter(|(_, it)| it.is_push()) {
        for slot in set_layout.bindings().iter().filter(|&&slot| is_immutable_sampler(slot)) {
            for element in (0..slot.count()).take(MOST_WRITES - writes.len()) {
                let write = DescriptorWrite {
                    binding: slot.binding(),
                    element,
                    descriptor_type: DescriptorType::Sampler,
                    descriptor: Descriptor::Sampler(0),
                };
                writes.push((set, write));
            }
        }
    }
    writes
}
