//! One entry point of a program, with the heaps that it indexes.

use std::ffi::{CStr, CString};
use std::sync::OnceLock;

use spirv::{BuiltIn, Decoration};

use crate::error::Result;
use crate::module::Module;
use crate::pipeline::{ShaderInput, ShaderOutput};
use crate::reflect::{Access, EntryPoint, SpecializationInfo};
use crate::resource::Role;
use crate::vulkan::Stage;

/// An entry point of a [`Program`](super::Program), with what its pipeline stage is created from.
#[derive(Clone)]
pub struct LinkedStage {
    pub(crate) module: Module<'static>,
    /// Among the program's modules.
    pub(super) module_index: u32,
    /// The entry point's index in the module; `None` in a program without code.
    pub(super) entry: Option<u32>,
    pub(super) stage: Stage,
    pub(super) name: CString,
    pub(super) workgroup_size: Option<[u32; 3]>,
    pub(super) inputs: Vec<ShaderInput>,
    pub(super) ray_payload_size: Option<u64>,
    pub(super) hit_attribute_size: Option<u64>,
    pub(super) shader_record_size: Option<u64>,
    /// Set from the start in a program without code.
    pub(super) address_access: OnceLock<Access>,
    /// Likewise. It holds `None` if they are unknown.
    pub(super) color_outputs: OnceLock<Option<Vec<ShaderOutput>>>,
    /// Likewise.
    pub(super) heaps: OnceLock<Option<Heaps>>,
}

impl LinkedStage {
    /// `module` is the program's own copy of the entry point's.
    pub(super) fn new(
        entry: EntryPoint<'_>,
        module: Module<'static>,
        module_index: u32,
    ) -> Result<Self> {
        let stage = entry.vulkan_stage()?;
        let mut linked = Self {
            module,
            module_index,
            entry: Some(entry.index),
            stage,
            name: entry.c_name().to_owned(),
            workgroup_size: entry.workgroup_size(),
            inputs: if stage == Stage::Vertex { entry.shader_inputs()? } else { Vec::new() },
            ray_payload_size: Some(0),
            hit_attribute_size: Some(0),
            shader_record_size: Some(0),
            address_access: OnceLock::new(),
            color_outputs: OnceLock::new(),
            heaps: OnceLock::new(),
        };
        let is_ray_stage = stage >= Stage::Raygen;
        if is_ray_stage {
            linked.ray_payload_size = entry.ray_payload_size();
            linked.hit_attribute_size = entry.hit_attribute_size();
            linked.shader_record_size = entry.shader_record().map_or(Some(0), |it| it.ty().size());
        }
        Ok(linked)
    }

    /// The stage of the pipeline.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The entry point's name, for `VkPipelineShaderStageCreateInfo::pName`.
    pub fn name(&self) -> &CStr {
        &self.name
    }

    /// Which module it came from. The distinct modules count from 0, in the order in which their
    /// first entry points were given. Stages with one index can share a `VkShaderModule`.
    pub fn module_index(&self) -> usize {
        self.module_index as usize
    }

    /// The words of its module, for `vkCreateShaderModule`. A program that was loaded has them without
    /// source text and debug information. `None` if it was stored in format 1 or 2.
    pub fn code(&self) -> Option<&[u32]> {
        self.entry.map(|_| self.module.words())
    }

    /// The descriptor heaps that its code indexes itself. `None` if the program was stored in format 1.
    pub fn indexed_heaps(&self) -> Option<Heaps> {
        *self.heaps.get_or_init(|| self.entry().map(Heaps::indexed_by))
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
    ///
    /// Vulkan guarantees only 65,535 workgroups on each axis. To check the counts against a device or a
    /// profile, give them to [`Requirements::of_dispatch`](crate::Requirements::of_dispatch).
    ///
    /// ```
    /// # use spirv_lens::Stage;
    #[doc = given!(program of "particles.comp")]
    /// // layout(local_size_x = 64) in;
    /// let compute = program.stage(Stage::Compute).ok_or("no compute stage")?;
    /// assert_eq!(compute.workgroup_counts([1000, 1, 1]), Some([16, 1, 1]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
        let of_code = || self.entry().map(EntryPoint::device_address_access).unwrap_or_default();
        *self.address_access.get_or_init(of_code)
    }

    /// For a fragment stage. `None` if its outputs conflict.
    pub(super) fn color_outputs(&self) -> Option<&[ShaderOutput]> {
        self.color_outputs.get_or_init(|| self.entry()?.color_outputs().ok()).as_deref()
    }

    /// Whether it must be created with the flag `REQUIRE_FULL_SUBGROUPS`.
    pub(crate) fn needs_full_subgroups(&self) -> bool {
        let is_whole = self.entry.is_some();
        crate::pipeline::stages::modes::needs_flag(&self.module, self.stage, is_whole)
    }

    pub(crate) fn entry(&self) -> Option<EntryPoint<'_>> {
        Some(EntryPoint { module: &self.module, index: self.entry? })
    }
}

debug_by_accessors!(LinkedStage: stage name);

bitflags::bitflags! {
    /// A set of the heaps of `VK_EXT_descriptor_heap`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Heaps: u32 {
        /// The heap of buffers, images and all else but samplers.
        const RESOURCE = 1;
        /// The heap of samplers.
        const SAMPLER = 1 << 1;
    }
}

impl Heaps {
    /// Those that an entry point statically uses.
    fn indexed_by(entry: EntryPoint<'_>) -> Self {
        let mut heaps = Self::empty();
        for heap in entry.variables().filter(|variable| variable.row().role == Role::Heap) {
            let built_in = heap.decorated().value(Decoration::BuiltIn);
            let has_samplers = built_in == Some(BuiltIn::SamplerHeapEXT as u32);
            heaps |= if has_samplers { Self::SAMPLER } else { Self::RESOURCE };
        }
        heaps
    }
}
