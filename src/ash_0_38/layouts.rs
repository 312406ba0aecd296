//! The create-infos of set layouts and pipeline layouts.

use ash::vk;

use super::mutable::TypeLists;
use super::{converted, opaque_debug};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::pipeline::{PipelineLayout, SetLayout};
use crate::vulkan::DescriptorType;

/// Owns a `VkDescriptorSetLayoutCreateInfo`, with its binding flags, mutable types and immutable
/// samplers.
#[doc(alias = "VkDescriptorSetLayoutCreateInfo")]
pub struct SetLayoutInfo {
    set: SetLayout,
    bindings: Vec<vk::DescriptorSetLayoutBinding<'static>>,
    /// For each binding, the immutable samplers that it points to.
    samplers: Vec<Vec<vk::Sampler>>,
    binding_flags: Vec<vk::DescriptorBindingFlags>,
    flags_info: vk::DescriptorSetLayoutBindingFlagsCreateInfo<'static>,
    mutable_types: Option<TypeLists>,
}

impl SetLayoutInfo {
    /// For one set of a layout.
    pub fn new(set: &SetLayout) -> Self {
        let binding_flags: Vec<_> = set.bindings().iter().map(|slot| slot.flags().into()).collect();
        let mutable_types = TypeLists::new(set.bindings().iter().map(|slot| slot.mutable_types()));
        let flags_info = vk::DescriptorSetLayoutBindingFlagsCreateInfo {
            p_next: TypeLists::chain(mutable_types.as_ref()),
            binding_count: binding_flags.len() as u32,
            p_binding_flags: binding_flags.as_ptr(),
            ..Default::default()
        };
        Self {
            set: set.clone(),
            bindings: converted(set.bindings()),
            samplers: vec![Vec::new(); binding_flags.len()],
            binding_flags,
            flags_info,
            mutable_types,
        }
    }

    /// Attaches immutable samplers to a binding, one for each of its descriptors. Do so for each
    /// slot that has a [key](crate::pipeline::Slot::immutable_samplers), and give a key to each
    /// that you attach samplers to, or equal [`SetLayout`]s are not interchangeable.
    ///
    /// # Errors
    ///
    /// If the set lacks the binding, its type takes no samplers, or the number is wrong.
    pub fn immutable_samplers(mut self, binding: u32, samplers: &[vk::Sampler]) -> Result<Self> {
        let refuse = |kind, cause: &str| {
            Error::new(kind, format!("immutable samplers for binding {binding}: {cause}"))
        };
        let slots = self.set.bindings();
        let Ok(index) = slots.binary_search_by_key(&binding, |slot| slot.binding()) else {
            return Err(refuse(ErrorKind::NotFound, "the set has no such binding"));
        };
        let slot = slots[index];
        if !slot.descriptor_type().serves(DescriptorType::Sampler) {
            let cause = format!("a {} takes none", slot.descriptor_type());
            return Err(refuse(ErrorKind::InvalidLayout, &cause));
        }
        if samplers.len() != slot.count() as usize {
            let cause = format!("{} are given and {} needed", samplers.len(), slot.count());
            return Err(refuse(ErrorKind::InvalidLayout, &cause));
        }
        self.samplers[index] = samplers.to_vec();
        self.bindings[index].p_immutable_samplers = self.samplers[index].as_ptr();
        Ok(self)
    }

    /// For `create_descriptor_set_layout`. It has the flags that the set needs.
    pub fn create_info(&self) -> vk::DescriptorSetLayoutCreateInfo<'_> {
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&self.bindings);
        if self.set.updates_after_bind() {
            info.flags = vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
        }
        if self.set.is_push() {
            info.flags |= vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        }
        // The flags lead on to the mutable types. They are left out if none is set, because a device
        // without descriptor indexing does not know their struct.
        info.p_next = if self.binding_flags.iter().any(|flags| !flags.is_empty()) {
            std::ptr::from_ref(&self.flags_info).cast()
        } else {
            TypeLists::chain(self.mutable_types.as_ref())
        };
        info
    }
}

/// Owns a `VkPipelineLayoutCreateInfo`.
#[derive(Clone)]
#[doc(alias = "VkPipelineLayoutCreateInfo")]
pub struct PipelineLayoutInfo {
    set_layouts: Vec<vk::DescriptorSetLayout>,
    push_ranges: Vec<vk::PushConstantRange>,
}

impl PipelineLayoutInfo {
    /// `set_layouts` are those created from the layout's sets, in order, the empty ones too.
    ///
    /// # Errors
    ///
    /// If their number is not the layout's.
    pub fn new(layout: &PipelineLayout, set_layouts: &[vk::DescriptorSetLayout]) -> Result<Self> {
        let needed = layout.sets().len();
        let given = set_layouts.len();
        if needed != given {
            bail!(
                InvalidArgument,
                "the layout has {needed} sets, empty ones included, and {given} set layouts are given"
            );
        }
        Ok(Self { set_layouts: set_layouts.to_vec(), push_ranges: converted(layout.push_ranges()) })
    }

    /// For `create_pipeline_layout`.
    pub fn create_info(&self) -> vk::PipelineLayoutCreateInfo<'_> {
        vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&self.set_layouts)
            .push_constant_ranges(&self.push_ranges)
    }
}

opaque_debug!(SetLayoutInfo PipelineLayoutInfo);
