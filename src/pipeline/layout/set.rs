//! The layout of one descriptor set, and Vulkan's rules for it.

use super::{PoolSize, Slot, invalid, pool};
use crate::error::{Error, ErrorKind, Result};
use crate::sort::Sort;
use crate::vulkan::{BindingFlags, DescriptorType};

/// The contents of a [`VkDescriptorSetLayout`]. Two sets are interchangeable if these are equal,
/// provided that any immutable samplers have their [key](Slot::with_immutable_samplers).
///
/// [`VkDescriptorSetLayout`]: https://docs.vulkan.org/refpages/latest/refpages/source/VkDescriptorSetLayoutCreateInfo.html
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "VkDescriptorSetLayout")]
pub struct SetLayout {
    slots: Vec<Slot>,
    is_push: bool,
}

impl SetLayout {
    /// A set with these slots, in any order.
    ///
    /// # Errors
    ///
    /// If two slots have one number, or one breaks a rule of Vulkan.
    pub fn new(slots: impl IntoIterator<Item = Slot>) -> Result<Self> {
        Self::checked(slots.into_iter().collect(), false, refuse_slot)
    }

    /// A set of [push descriptors](Self::is_push) with these slots, in any order.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new). Such a set has no dynamic, inline or mutable descriptors.
    pub fn new_push(slots: impl IntoIterator<Item = Slot>) -> Result<Self> {
        Self::checked(slots.into_iter().collect(), true, refuse_slot)
    }

    /// `refuse` makes the error for a binding's number and the rule that it breaks.
    pub(super) fn checked(
        slots: Vec<Slot>,
        is_push: bool,
        refuse: impl Fn(u32, &str) -> Error,
    ) -> Result<Self> {
        let holds_tensors =
            |slot: &&Slot| slot.mutable_types().any(|it| it == DescriptorType::Tensor);
        if let Some(slot) = slots.iter().find(holds_tensors) {
            return Err(refuse(slot.binding, "a mutable binding cannot hold tensors (09696)"));
        }
        Self::restored(slots, is_push, refuse)
    }

    /// The same without the rule on tensors, which a stored layout may break and must still open.
    pub(super) fn restored(
        mut slots: Vec<Slot>,
        is_push: bool,
        refuse: impl Fn(u32, &str) -> Error,
    ) -> Result<Self> {
        slots.order_by_key(|slot| slot.binding);
        let set = Self { slots, is_push };
        let updates_after_bind = set.updates_after_bind();
        for (position, slot) in set.slots.iter().enumerate() {
            let fault = slot.fault().or_else(|| set.fault_in_set(position, updates_after_bind));
            if let Some(fault) = fault {
                return Err(refuse(slot.binding, fault));
            }
        }
        Ok(set)
    }

    /// The rule that the slot at `position` breaks by being in this set. The caller has worked out
    /// [`Self::updates_after_bind`] once for all slots.
    fn fault_in_set(&self, position: usize, updates_after_bind: bool) -> Option<&'static str> {
        let slot = self.slots[position];
        let next = self.slots.get(position + 1);
        if next.is_some_and(|next| next.binding == slot.binding) {
            Some("it is given twice (00279)")
        } else if self.is_push {
            slot.fault_when_pushed()
        } else if next.is_some() && slot.has_variable_count() {
            Some("only the highest binding of a set may have a variable count (03004)")
        } else if updates_after_bind && slot.descriptor_type.is_dynamic() {
            Some("a set with an update-after-bind binding cannot have a dynamic buffer (03001)")
        } else {
            None
        }
    }

    /// The slots, by number.
    pub fn bindings(&self) -> &[Slot] {
        &self.slots
    }

    /// The slot with this number.
    pub fn binding(&self, binding: u32) -> Option<Slot> {
        let position = self.slots.binary_search_by_key(&binding, |slot| slot.binding).ok()?;
        Some(self.slots[position])
    }

    /// Whether the descriptors are pushed with `vkCmdPushDescriptorSet`. Such a set is never
    /// allocated, and takes nothing from a pool.
    #[doc(alias = "VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT")]
    pub fn is_push(&self) -> bool {
        self.is_push
    }

    /// Whether the layout and its pool must be created with the update-after-bind flag.
    pub fn updates_after_bind(&self) -> bool {
        self.slots.iter().any(|slot| slot.flags.contains(BindingFlags::UPDATE_AFTER_BIND))
    }

    /// What a pool needs to hold `copies` of this set, by descriptor type.
    ///
    /// # Errors
    ///
    /// If a total overflows 32 bits.
    pub fn pool_sizes(&self, copies: u32) -> Result<Vec<PoolSize>> {
        pool::sizes(std::slice::from_ref(self), copies)
    }

    /// This set's entry in `VkDescriptorSetVariableDescriptorCountAllocateInfo`: the `wanted`
    /// count of its variable binding, or else the full count; 0 without such a binding. A set that
    /// is allocated without that entry has no descriptors in its variable binding.
    ///
    /// # Errors
    ///
    /// For a set of push descriptors. Also if a count is wanted and the set has no variable
    /// binding, or one that cannot have that count.
    #[doc(alias = "VkDescriptorSetVariableDescriptorCountAllocateInfo")]
    pub fn allocation_count(&self, wanted: Option<u32>) -> Result<u32> {
        let refuse = |reason: &str| Err(Error::new(ErrorKind::InvalidArgument, reason));
        if self.is_push {
            return refuse("a push-descriptor set cannot be allocated (00308)");
        }
        // Only the highest binding can have a variable count.
        let variable = self.slots.last().filter(|slot| slot.has_variable_count());
        let Some(count) = wanted else { return Ok(variable.map_or(0, |slot| slot.count)) };
        let Some(&Slot { binding, descriptor_type, count: room, .. }) = variable else {
            return refuse("the set has no binding with a variable count");
        };
        if count > room {
            return refuse(&format!(
                "binding {binding} has room for {room} descriptors, but {count} are wanted (09380)"
            ));
        }
        if descriptor_type == DescriptorType::InlineUniformBlock && count % 4 != 0 {
            return refuse(&format!(
                "binding {binding} is inline, so its count must be a multiple of 4"
            ));
        }
        Ok(count)
    }
}

pub(super) fn refuse_slot(binding: u32, fault: &str) -> Error {
    invalid(format!("binding {binding}: {fault}"))
}
