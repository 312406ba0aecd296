//! The layout of one descriptor set, and Vulkan's rules for it.

use super::{PoolSize, Slot, invalid, pool};
use crate::error::Result;
use crate::vulkan::BindingFlags;

/// The contents of a `VkDescriptorSetLayout`. Two sets are interchangeable if these are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SetLayout {
    slots: Vec<Slot>,
}

impl SetLayout {
    /// A set with these slots, in any order.
    ///
    /// # Errors
    ///
    /// If two slots have one number, or one breaks a rule of Vulkan.
    pub fn new(slots: impl IntoIterator<Item = Slot>) -> Result<Self> {
        Self::checked(slots.into_iter().collect(), |slot| format!("binding {}", slot.binding))
    }

    /// `describe` names a slot for the error.
    pub(super) fn checked(mut slots: Vec<Slot>, describe: impl Fn(Slot) -> String) -> Result<Self> {
        slots.sort_unstable_by_key(|slot| slot.binding);
        let set = Self { slots };
        let updates_after_bind = set.updates_after_bind();
        for (at, &slot) in set.slots.iter().enumerate() {
            let next = set.slots.get(at + 1);
            let repeated = next
                .filter(|next| next.binding == slot.binding)
                .map(|_| "it is given twice (00279)");
            if let Some(fault) = repeated.or_else(|| slot.fault(next.is_none(), updates_after_bind))
            {
                return Err(invalid(format!("{}: {fault}", describe(slot))));
            }
        }
        Ok(set)
    }

    /// Its slots, by number.
    pub fn bindings(&self) -> &[Slot] {
        &self.slots
    }

    /// The slot with this number.
    pub fn binding(&self, binding: u32) -> Option<Slot> {
        self.slots
            .get(self.slots.binary_search_by_key(&binding, |slot| slot.binding).ok()?)
            .copied()
    }

    /// What a pool needs to hold `copies` of this set, by descriptor type.
    ///
    /// # Errors
    ///
    /// If a total overflows 32 bits.
    pub fn pool_sizes(&self, copies: u32) -> Result<Vec<PoolSize>> {
        pool::sizes(std::slice::from_ref(self), copies)
    }

    /// Whether its layout and its pool must be created with the update-after-bind flag.
    pub fn updates_after_bind(&self) -> bool {
        self.slots.iter().any(|slot| slot.flags.contains(BindingFlags::UPDATE_AFTER_BIND))
    }
}
