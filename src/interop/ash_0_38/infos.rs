//! Owners of the arrays that create-infos point to. A pointer that an owner holds goes into one of
//! its own heap blocks, which stay in place when it moves. Such an owner cannot be cloned.

use std::ffi::CString;

use ash::vk;

use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::layout::PipelineLayout;
use crate::pipeline::layout::pool;
use crate::pipeline::{SetLayout, VertexInput};
use crate::reflect::entry_point::EntryPoint;
use crate::vulkan::DescriptorType;

fn converted<A: Copy + Into<B>, B>(values: &[A]) -> Vec<B> {
    values.iter().map(|&value| value.into()).collect()
}

/// Owns a `VkDescriptorSetLayoutCreateInfo`, with its binding flags and immutable samplers.
pub struct SetLayoutInfo {
    set: SetLayout,
    bindings: Vec<vk::DescriptorSetLayoutBinding<'static>>,
    samplers: Vec<Vec<vk::Sampler>>,
    binding_flags: Vec<vk::DescriptorBindingFlags>,
    flags_info: vk::DescriptorSetLayoutBindingFlagsCreateInfo<'static>,
}

impl SetLayoutInfo {
    /// For one set of a layout.
    pub fn new(set: &SetLayout) -> Self {
        let binding_flags: Vec<_> = set.bindings().iter().map(|slot| slot.flags().into()).collect();
        let flags_info = vk::DescriptorSetLayoutBindingFlagsCreateInfo {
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
        }
    }

    /// Attaches immutable samplers to a binding, one for each of its descriptors.
    ///
    /// # Errors
    ///
    /// If the set lacks the binding, its type takes no samplers, or the number is wrong.
    pub fn immutable_samplers(mut self, binding: u32, samplers: &[vk::Sampler]) -> Result<Self> {
        let error = |kind, cause: String| {
            Err(Error::new(kind, format!("immutable samplers for binding {binding}: {cause}")))
        };
        let Some(at) = self.set.bindings().iter().position(|slot| slot.binding() == binding) else {
            return error(ErrorKind::NotFound, "the set has no such binding".to_owned());
        };
        let slot = self.set.bindings()[at];
        if !slot.descriptor_type().serves(DescriptorType::Sampler) {
            return error(
                ErrorKind::InvalidLayout,
                format!("a {} takes none", slot.descriptor_type()),
            );
        }
        if samplers.len() != slot.count() as usize {
            return error(
                ErrorKind::InvalidLayout,
                format!("{} are given and {} needed", samplers.len(), slot.count()),
            );
        }
        self.samplers[at] = samplers.to_vec();
        self.bindings[at].p_immutable_samplers = self.samplers[at].as_ptr();
        Ok(self)
    }

    /// For `create_descriptor_set_layout`. It has the update-after-bind flag if a binding needs that.
    pub fn create_info(&self) -> vk::DescriptorSetLayoutCreateInfo<'_> {
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&self.bindings);
        if self.set.updates_after_bind() {
            info.flags = vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
        }
        if self.binding_flags.iter().any(|flags| !flags.is_empty()) {
            info.p_next = std::ptr::from_ref(&self.flags_info).cast();
        }
        info
    }
}

/// Owns a `VkPipelineLayoutCreateInfo`.
#[derive(Clone)]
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
        let (needed, given) = (layout.sets().len(), set_layouts.len());
        if needed != given {
            let message = format!(
                "the layout has {needed} sets, empty ones included, and {given} set layouts are given"
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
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

/// Owns a `VkDescriptorPoolCreateInfo`.
#[derive(Clone)]
pub struct PoolInfo {
    sizes: Vec<vk::DescriptorPoolSize>,
    max_sets: u32,
    updates_after_bind: bool,
    inline_blocks: vk::DescriptorPoolInlineUniformBlockCreateInfo<'static>,
}

impl PoolInfo {
    /// A pool with room for `copies` of each of these sets.
    ///
    /// # Errors
    ///
    /// If a total overflows 32 bits.
    pub fn new(sets: &[SetLayout], copies: u32) -> Result<Self> {
        let times_copies =
            |count: usize| u32::try_from(count).unwrap_or(u32::MAX).saturating_mul(copies);
        let slots = sets.iter().flat_map(SetLayout::bindings);
        let inline_blocks = slots
            .filter(|slot| slot.descriptor_type() == DescriptorType::InlineUniformBlock)
            .count();
        Ok(Self {
            sizes: converted(&pool::sizes(sets, copies)?),
            max_sets: times_copies(sets.len()).max(1),
            updates_after_bind: sets.iter().any(SetLayout::updates_after_bind),
            inline_blocks: vk::DescriptorPoolInlineUniformBlockCreateInfo::default()
                .max_inline_uniform_block_bindings(times_copies(inline_blocks)),
        })
    }

    /// For `create_descriptor_pool`.
    pub fn create_info(&self) -> vk::DescriptorPoolCreateInfo<'_> {
        let mut info =
            vk::DescriptorPoolCreateInfo::default().max_sets(self.max_sets).pool_sizes(&self.sizes);
        if self.updates_after_bind {
            info.flags = vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
        }
        if self.inline_blocks.max_inline_uniform_block_bindings > 0 {
            info.p_next = std::ptr::from_ref(&self.inline_blocks).cast();
        }
        info
    }
}

/// Owns a `VkPipelineShaderStageCreateInfo`, with its name and specialization.
pub struct StageInfo {
    stage: vk::ShaderStageFlags,
    module: vk::ShaderModule,
    name: CString,
    entries: Vec<vk::SpecializationMapEntry>,
    _data: Vec<u8>,
    specialization: vk::SpecializationInfo<'static>,
}

impl StageInfo {
    /// For an entry point, with the values that its module was
    /// [specialized](crate::Module::specialize) with. `module` is created from that module's words.
    ///
    /// # Errors
    ///
    /// If Vulkan has no such stage.
    pub fn new(entry: EntryPoint<'_>, module: vk::ShaderModule) -> Result<Self> {
        let values = entry.module().specialization_info();
        let (entries, data): (Vec<vk::SpecializationMapEntry>, _) =
            (converted(values.entries()), values.data().to_vec());
        let specialization = vk::SpecializationInfo {
            map_entry_count: entries.len() as u32,
            p_map_entries: entries.as_ptr(),
            data_size: data.len(),
            p_data: data.as_ptr().cast(),
            ..Default::default()
        };
        Ok(Self {
            stage: entry.vulkan_stage()?.into(),
            module,
            name: entry.c_name().to_owned(),
            entries,
            _data: data,
            specialization,
        })
    }

    /// For the stages of any kind of pipeline.
    pub fn create_info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        let info = vk::PipelineShaderStageCreateInfo::default()
            .stage(self.stage)
            .module(self.module)
            .name(&self.name);
        if self.entries.is_empty() { info } else { info.specialization_info(&self.specialization) }
    }
}

/// Owns a `VkPipelineVertexInputStateCreateInfo` for one buffer of tightly packed vertices. For
/// another arrangement, convert each attribute with `into()` and change its fields.
#[derive(Clone)]
pub struct VertexInputInfo {
    buffer: Option<vk::VertexInputBindingDescription>,
    attributes: Vec<vk::VertexInputAttributeDescription>,
}

impl VertexInputInfo {
    /// For a vertex stage's input. Without attributes there is no buffer.
    pub fn new(input: &VertexInput<'_>) -> Self {
        let buffer = vk::VertexInputBindingDescription::default().stride(input.stride());
        Self {
            buffer: (!input.attributes().is_empty()).then_some(buffer),
            attributes: converted(input.attributes()),
        }
    }

    /// For a graphics pipeline's `vertex_input_state`.
    pub fn create_info(&self) -> vk::PipelineVertexInputStateCreateInfo<'_> {
        vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(self.buffer.as_slice())
            .vertex_attribute_descriptions(&self.attributes)
    }
}

/// ash's own types have `Debug` only with a feature that this crate does not force on its users.
macro_rules! opaque_debug {
    ($($name:ident)+) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )+};
}

opaque_debug!(SetLayoutInfo PipelineLayoutInfo PoolInfo StageInfo VertexInputInfo);
