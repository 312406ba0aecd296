//! The layout of one descriptor set and its bindings, Vulkan's rules for them, and their room in a pool.

use crate::error::{Error, Result, bail, error_of};
use crate::sort::Sort;
use crate::vulkan::{BindingFlags, DescriptorType, Stages, TypeList};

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
        sizes(std::slice::from_ref(self), copies)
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
        if self.is_push {
            bail!(InvalidArgument, "a push-descriptor set cannot be allocated (00308)");
        }
        // Only the highest binding can have a variable count.
        let variable = self.slots.last().filter(|slot| slot.has_variable_count());
        let Some(count) = wanted else { return Ok(variable.map_or(0, |slot| slot.count)) };
        let Some(&Slot { binding, descriptor_type, count: room, .. }) = variable else {
            bail!(InvalidArgument, "the set has no binding with a variable count");
        };
        if count > room {
            bail!(
                InvalidArgument,
                "binding {binding} has room for {room} descriptors, but {count} are wanted (09380)"
            );
        }
        if descriptor_type == DescriptorType::InlineUniformBlock && count % 4 != 0 {
            bail!(
                InvalidArgument,
                "binding {binding} is inline, so its count must be a multiple of 4"
            );
        }
        Ok(count)
    }
}

pub(super) fn refuse_slot(binding: u32, fault: &str) -> Error {
    error_of!(InvalidLayout, "binding {binding}: {fault}")
}

/// One binding of a [`SetLayout`](super::SetLayout): a [`VkDescriptorSetLayoutBinding`] with its
/// binding flags and mutable types.
///
/// [`VkDescriptorSetLayoutBinding`]: https://docs.vulkan.org/refpages/latest/refpages/source/VkDescriptorSetLayoutBinding.html
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkDescriptorSetLayoutBinding")]
pub struct Slot {
    pub(super) binding: u32,
    pub(super) descriptor_type: DescriptorType,
    pub(super) count: u32,
    pub(super) stages: Stages,
    pub(super) flags: BindingFlags,
    pub(super) mutable_types: TypeList,
    pub(super) immutable_samplers: Option<u64>,
}

impl Slot {
    /// A slot for a set that the engine owns.
    pub const fn new(
        binding: u32,
        descriptor_type: DescriptorType,
        count: u32,
        stages: Stages,
    ) -> Self {
        Self {
            binding,
            descriptor_type,
            count,
            stages,
            flags: BindingFlags::empty(),
            mutable_types: TypeList::EMPTY,
            immutable_samplers: None,
        }
    }

    /// The same slot with these binding flags.
    #[must_use]
    pub const fn with_flags(self, flags: BindingFlags) -> Self {
        Self { flags, ..self }
    }

    /// The same [mutable](DescriptorType::Mutable) slot, with the types that its descriptors may take.
    #[must_use]
    pub const fn with_mutable_types(self, types: &[DescriptorType]) -> Self {
        Self { mutable_types: TypeList::of(types), ..self }
    }

    /// The same slot with immutable samplers. The key is any number by which you tell one list of
    /// samplers from another; slots with different keys are not equal.
    #[must_use]
    pub const fn with_immutable_samplers(self, key: u64) -> Self {
        Self { immutable_samplers: Some(key), ..self }
    }

    /// The binding's number within the set.
    pub const fn binding(self) -> u32 {
        self.binding
    }

    /// The descriptor type, after overrides.
    pub const fn descriptor_type(self) -> DescriptorType {
        self.descriptor_type
    }

    /// The number of descriptors; for an inline uniform block, of bytes. Never 0 in a layout.
    pub const fn count(self) -> u32 {
        self.count
    }

    /// The stages that may access the binding.
    pub const fn stages(self) -> Stages {
        self.stages
    }

    /// The binding flags.
    pub const fn flags(self) -> BindingFlags {
        self.flags
    }

    /// The types that a [mutable](DescriptorType::Mutable) slot may hold, by their numbers.
    #[doc(alias = "VkMutableDescriptorTypeListEXT")]
    pub fn mutable_types(self) -> impl Iterator<Item = DescriptorType> + Clone {
        self.mutable_types.iter()
    }

    /// The key of the slot's immutable samplers, if it has any.
    #[doc(alias = "pImmutableSamplers")]
    pub const fn immutable_samplers(self) -> Option<u64> {
        self.immutable_samplers
    }

    /// Whether the slot can back a variable that needs this type.
    pub(crate) fn serves(self, needed: DescriptorType) -> bool {
        self.descriptor_type.serves(needed) || self.mutable_types().any(|ty| ty.serves(needed))
    }

    /// Whether it is of the other's kind, with at least its count, stages and flags.
    pub(super) fn has_all_of(self, other: Self) -> bool {
        self.descriptor_type == other.descriptor_type
            && self.immutable_samplers == other.immutable_samplers
            && self.count >= other.count
            && self.stages.contains(other.stages)
            && self.flags.contains(other.flags)
            && other.mutable_types().all(|wanted| self.mutable_types().any(|ty| ty == wanted))
    }

    pub(crate) fn has_variable_count(self) -> bool {
        self.flags.contains(BindingFlags::VARIABLE_DESCRIPTOR_COUNT)
    }

    /// The rule that it breaks in any set. Numbers are VUID suffixes.
    pub(super) fn fault(self) -> Option<&'static str> {
        use DescriptorType::{InlineUniformBlock, InputAttachment, Mutable, Sampler};
        let ty = self.descriptor_type;
        let has_type_list = !self.mutable_types.is_empty();
        if self.count == 0 {
            Some("a count of 0 forbids all access")
        } else if !self.stages.is_valid() {
            Some("its stages are empty or unknown (09465)")
        } else if !BindingFlags::all().contains(self.flags) {
            Some("its binding flags are unknown")
        } else if ty == InlineUniformBlock && self.count % 4 != 0 {
            Some("an inline uniform block's size must be a multiple of 4 (02209)")
        } else if ty == InputAttachment && self.stages != Stages::FRAGMENT {
            Some("only the fragment stage may have an input attachment (01510)")
        } else if ty == InputAttachment && self.flags.contains(BindingFlags::UPDATE_AFTER_BIND) {
            Some("an input attachment cannot be updated after binding (03011)")
        } else if ty.is_dynamic() && self.has_variable_count() {
            Some("a dynamic buffer cannot have a variable count (03015)")
        } else if (ty == Mutable) != has_type_list {
            Some(
                "a mutable binding needs a list of types, and no other may have one (04597, 04599)",
            )
        } else if !self.mutable_types().all(DescriptorType::can_be_mutable) {
            Some(
                "a mutable binding cannot hold dynamic, inline or mutable descriptors (04600-04603)",
            )
        } else if self.immutable_samplers.is_some() && !ty.serves(Sampler) {
            Some("only a sampler or a combined image sampler can have immutable samplers")
        } else {
            None
        }
    }

    /// The rule that it breaks in a set of push descriptors.
    fn fault_when_pushed(self) -> Option<&'static str> {
        // The types that cannot be pushed are the same that a mutable descriptor cannot take.
        if !self.descriptor_type.can_be_mutable() {
            return Some(
                "a push-descriptor set cannot have dynamic, inline or mutable descriptors (00280, 02208, 04591)",
            );
        }
        let other_flags = self.flags - BindingFlags::PARTIALLY_BOUND;
        if !other_flags.is_empty() {
            return Some(
                "a push-descriptor set allows no binding flag but partially bound (03003)",
            );
        }
        None
    }
}

/// A [`VkDescriptorPoolSize`](https://docs.vulkan.org/refpages/latest/refpages/source/VkDescriptorPoolSize.html).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkDescriptorPoolSize")]
pub struct PoolSize {
    descriptor_type: DescriptorType,
    count: u32,
    mutable_types: TypeList,
}

impl PoolSize {
    /// The type of descriptor.
    pub const fn descriptor_type(self) -> DescriptorType {
        self.descriptor_type
    }

    /// How many of them; for inline uniform blocks, how many bytes.
    pub const fn count(self) -> u32 {
        self.count
    }

    /// For [mutable](DescriptorType::Mutable) descriptors, every type that one of them may take.
    pub fn mutable_types(self) -> impl Iterator<Item = DescriptorType> + Clone {
        self.mutable_types.iter()
    }
}

/// What `copies` of each of these sets take, sorted by descriptor type.
pub(crate) fn sizes(sets: &[SetLayout], copies: u32) -> Result<Vec<PoolSize>> {
    // Vulkan allows no pool size with a count of 0.
    if copies == 0 {
        return Ok(Vec::new());
    }
    let mut totals: Vec<PoolSize> = Vec::new();
    for slot in sets.iter().filter(|set| !set.is_push()).flat_map(SetLayout::bindings) {
        let descriptor_type = slot.descriptor_type;
        let known = totals.iter().position(|total| total.descriptor_type == descriptor_type);
        let position = known.unwrap_or(totals.len());
        if known.is_none() {
            totals.push(PoolSize { descriptor_type, count: 0, mutable_types: TypeList::EMPTY });
        }
        let total = &mut totals[position];
        // One list for all, because a pool's lists may not overlap in part (04787).
        total.mutable_types = total.mutable_types.union(slot.mutable_types);
        let count = slot.count.checked_mul(copies).and_then(|count| count.checked_add(total.count));
        total.count = count.ok_or_else(|| {
            error_of!(Overflow, "the pool's count of {descriptor_type} overflows 32 bits")
        })?;
    }
    totals.order_by_key(|total| total.descriptor_type);
    Ok(totals)
}
