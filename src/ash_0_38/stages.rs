//! The create-infos of a pipeline's stages and vertex input.

use std::ffi::{CStr, CString};

use ash::vk;

use super::converted;
use crate::error::Result;
use crate::pipeline::VertexLayout;
use crate::pipeline::stages::modes;
use crate::reflect::{EntryPoint, SpecializationInfo};
use crate::vulkan::Stage;

/// Owns a `VkPipelineShaderStageCreateInfo`, with its name and specialization.
///
/// It has the flag `REQUIRE_FULL_SUBGROUPS` where Vulkan demands that: for cooperative matrices before
/// SPIR-V 1.6.
#[doc(alias = "VkPipelineShaderStageCreateInfo")]
pub struct StageInfo {
    needs_full_subgroups: bool,
    stage: vk::ShaderStageFlags,
    module: vk::ShaderModule,
    name: CString,
    entries: Vec<vk::SpecializationMapEntry>,
    _data: Vec<u8>,
    /// Points into `entries` and `_data`.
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
        let stage = entry.vulkan_stage()?;
        let needs_flag = modes::needs_flag(entry.module(), stage, true);
        Ok(Self::of(stage, entry.c_name(), &values, module, needs_flag))
    }

    pub(super) fn of(
        stage: Stage,
        name: &CStr,
        values: &SpecializationInfo,
        module: vk::ShaderModule,
        needs_full_subgroups: bool,
    ) -> Self {
        let entries: Vec<vk::SpecializationMapEntry> = converted(values.entries());
        let data = values.data().to_vec();
        let specialization = vk::SpecializationInfo {
            map_entry_count: entries.len() as u32,
            p_map_entries: entries.as_ptr(),
            data_size: data.len(),
            p_data: data.as_ptr().cast(),
            ..Default::default()
        };
        Self {
            needs_full_subgroups,
            stage: stage.into(),
            module,
            name: name.to_owned(),
            entries,
            _data: data,
            specialization,
        }
    }

    /// For the stages of any kind of pipeline.
    pub fn create_info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        let info = vk::PipelineShaderStageCreateInfo::default();
        let mut info = info.stage(self.stage).module(self.module).name(&self.name);
        if self.needs_full_subgroups {
            info.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        if self.entries.is_empty() { info } else { info.specialization_info(&self.specialization) }
    }
}

/// Owns a `VkPipelineVertexInputStateCreateInfo`.
#[derive(Clone)]
#[doc(alias = "VkPipelineVertexInputStateCreateInfo")]
pub struct VertexInputInfo {
    buffers: Vec<vk::VertexInputBindingDescription>,
    attributes: Vec<vk::VertexInputAttributeDescription>,
}

impl VertexInputInfo {
    /// For the layout of [`EntryPoint::vertex_input`], or for one of your own.
    pub fn new(layout: &VertexLayout) -> Self {
        Self { buffers: converted(layout.buffers()), attributes: converted(layout.attributes()) }
    }

    /// For a graphics pipeline's `vertex_input_state`.
    pub fn create_info(&self) -> vk::PipelineVertexInputStateCreateInfo<'_> {
        vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&self.buffers)
            .vertex_attribute_descriptions(&self.attributes)
    }
}
