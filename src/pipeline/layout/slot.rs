//! One binding of a set layout, and Vulkan's rules for it.

use crate::vulkan::{BindingFlags, DescriptorType, Stages};

/// One binding of a [`SetLayout`](super::SetLayout): a `VkDescriptorSetLayoutBinding` with its binding flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub(super) binding: u32,
    pub(super) descriptor_type: DescriptorType,
    pub(super) count: u32,
    pub(super) stages: Stages,
    pub(super) flags: BindingFlags,
}

impl Slot {
    /// A slot for a set that the engine owns.
    pub const fn new(
        binding: u32,
        descriptor_type: DescriptorType,
        count: u32,
        stages: Stages,
    ) -> Self {
        Self { binding, descriptor_type, count, stages, flags: BindingFlags::empty() }
    }

    /// The same slot with these binding flags.
    #[must_use]
    pub const fn with_flags(self, flags: BindingFlags) -> Self {
        Self { flags, ..self }
    }

    /// Its number within the set.
    pub const fn binding(self) -> u32 {
        self.binding
    }

    /// Its descriptor type.
    pub const fn descriptor_type(self) -> DescriptorType {
        self.descriptor_type
    }

    /// The number of descriptors; for an inline uniform block, of bytes. Never 0 in a layout.
    pub const fn count(self) -> u32 {
        self.count
    }

    /// The stages that may access it.
    pub const fn stages(self) -> Stages {
        self.stages
    }

    /// Its binding flags.
    pub const fn flags(self) -> BindingFlags {
        self.flags
    }

    /// The rule that it breaks in a set where it has the highest number or not, and which is
    /// updated after binding or not. Numbers are VUID suffixes.
    pub(super) fn fault(
        self,
        is_highest: bool,
        set_updates_after_bind: bool,
    ) -> Option<&'static str> {
        let is = |wanted| self.descriptor_type == wanted;
        let is_variable = self.flags.contains(BindingFlags::VARIABLE_DESCRIPTOR_COUNT);
        Some(match () {
            () if self.count == 0 => "a count of 0 forbids all access",
            () if self.stages.is_empty() || !Stages::ALL.contains(self.stages) => {
                "its stages are empty or unknown"
            }
            () if !BindingFlags::all().contains(self.flags) => "its binding flags are unknown",
            () if is(DescriptorType::InlineUniformBlock) && self.count % 4 != 0 => {
                "an inline uniform block's size must be a multiple of 4 (02209)"
            }
            () if is(DescriptorType::InputAttachment) && self.stages != Stages::FRAGMENT => {
                "only the fragment stage may have an input attachment (01510)"
            }
            () if is(DescriptorType::InputAttachment)
                && self.flags.contains(BindingFlags::UPDATE_AFTER_BIND) =>
            {
                "an input attachment cannot be updated after binding (03011)"
            }
            () if is_variable && !is_highest => {
                "only the highest binding of a set may have a variable count (03004)"
            }
            () if is_variable && self.descriptor_type.is_dynamic() => {
                "a dynamic buffer cannot have a variable count (03015)"
            }
            () if set_updates_after_bind && self.descriptor_type.is_dynamic() => {
                "a set with an update-after-bind binding cannot have a dynamic buffer (03001)"
            }
            () => return None,
        })
    }
}
