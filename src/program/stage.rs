//! One entry point of a program.

use std::ffi::{CStr, CString};
use std::fmt;
use std::sync::OnceLock;

use crate::error::Result;
use crate::module::Module;
use crate::pipeline::ShaderInput;
use crate::reflect::{Access, EntryPoint, SpecializationInfo};
use crate::vulkan::Stage;

/// An entry point of a [`Program`](super::Program), with what its pipeline stage is created from.
#[derive(Clone)]
pub struct LinkedStage {
    pub(super) module: Module<'static>,
    /// The entry point's index in the module; `None` in a program that was loaded.
    pub(super) entry: Option<u32>,
    pub(super) stage: Stage,
    pub(super) name: CString,
    pub(super) workgroup_size: Option<[u32; 3]>,
    pub(super) inputs: Vec<ShaderInput>,
    pub(super) ray_payload_size: Option<u64>,
    pub(super) hit_attribute_size: Option<u64>,
    pub(super) shader_record_size: Option<u64>,
    /// Set from the start in a program that was loaded.
    pub(super) address_access: OnceLock<Access>,
}

impl LinkedStage {
    /// `module` is the program's own copy of the entry point's.
    pub(super) fn new(entry: EntryPoint<'_>, module: Module<'static>) -> Result<Self> {
        let stage = entry.vulkan_stage()?;
        let ray_size =
            |size: &dyn Fn() -> Option<u64>| if stage >= Stage::Raygen { size() } else { Some(0) };
        Ok(Self {
            module,
            entry: Some(entry.index),
            stage,
            name: entry.c_name().to_owned(),
            workgroup_size: entry.workgroup_size(),
            inputs: if stage == Stage::Vertex { entry.shader_inputs()? } else { Vec::new() },
            ray_payload_size: ray_size(&|| entry.ray_payload_size()),
            hit_attribute_size: ray_size(&|| entry.hit_attribute_size()),
            shader_record_size: ray_size(&|| {
                entry.shader_record().map_or(Some(0), |record| record.ty().size())
            }),
            address_access: OnceLock::new(),
        })
    }

    /// The stage of the pipeline.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The entry point's name, for `VkPipelineShaderStageCreateInfo::pName`.
    pub fn name(&self) -> &CStr {
        &self.name
    }

    /// The values that the module was specialized with.
    pub fn specialization_info(&self) -> SpecializationInfo {
        self.module.specialization_info()
    }

    /// The [workgroup size](EntryPoint::workgroup_size) of a compute, task or mesh stage.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        self.workgroup_size
    }

    /// The least numbers of workgroups that have an invocation for each point of a problem, to
    /// dispatch. `None` without a [workgroup size](Self::workgroup_size), or with one of 0.
    #[doc(alias = "vkCmdDispatch")]
    pub fn workgroup_counts(&self, problem_size: [u32; 3]) -> Option<[u32; 3]> {
        let size = self.workgroup_size.filter(|size| !size.contains(&0))?;
        Some(std::array::from_fn(|axis| problem_size[axis].div_ceil(size[axis])))
    }

    /// The bytes of the [shader record](EntryPoint::shader_record) that follow the group's handle,
    /// without any runtime array; 0 without a record, and `None` if the size is unknown.
    pub fn shader_record_size(&self) -> Option<u64> {
        self.shader_record_size
    }

    pub(super) fn device_address_access(&self) -> Access {
        *self
            .address_access
            .get_or_init(|| self.entry().map(EntryPoint::device_address_access).unwrap_or_default())
    }

    pub(super) fn entry(&self) -> Option<EntryPoint<'_>> {
        Some(EntryPoint { module: &self.module, index: self.entry? })
    }
}

impl fmt::Debug for LinkedStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LinkedStage")
            .field("stage", &self.stage)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
