//! One binding of a set layout, and Vulkan's rules for it.

use crate::vulkan::{BindingFlags, DescriptorType, Stages, TypeList};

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
    pub(super) fn fault_when_pushed(self) -> Option<&'static str> {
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
