//! The order of dynamic offsets.

use super::SetLayout;

/// The descriptor that one of the dynamic offsets of `vkCmdBindDescriptorSets` moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DynamicOffset {
    set: u32,
    binding: u32,
    element: u32,
}

impl DynamicOffset {
    /// The descriptor's set.
    pub const fn set(self) -> u32 {
        self.set
    }

    /// The descriptor's binding within the set.
    pub const fn binding(self) -> u32 {
        self.binding
    }

    /// The descriptor's place in the binding's array; 0 without an array.
    pub const fn element(self) -> u32 {
        self.element
    }
}

pub(super) fn offsets(sets: &[SetLayout]) -> impl Iterator<Item = DynamicOffset> + Clone {
    (0..).zip(sets).flat_map(|(set, layout)| {
        let dynamic = layout.bindings().iter().filter(|slot| slot.descriptor_type.is_dynamic());
        dynamic.flat_map(move |slot| {
            (0..slot.count).map(move |element| DynamicOffset {
                set,
                binding: slot.binding,
                element,
            })
        })
    })
}
