//! The extensions and the chain of features for `vkCreateDevice`.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};

use ash::vk::{self, TaggedStructure};

use super::generated::{PROMOTED, new_features};
use super::structures::Switches;
use super::support::home_of;
use crate::error::{Detail, Error, ErrorKind, Result};
use crate::requirements::Enabled;

/// A struct that may follow `VkDeviceCreateInfo`.
pub(super) trait Chained: vk::ExtendsDeviceCreateInfo {
    fn tag(&self) -> vk::StructureType;
    fn as_any(&mut self) -> &mut dyn Any;
    fn copy(&self) -> Box<dyn Chained>;
}

impl<T: vk::ExtendsDeviceCreateInfo + TaggedStructure + Copy + 'static> Chained for T {
    fn tag(&self) -> vk::StructureType {
        T::STRUCTURE_TYPE
    }

    fn as_any(&mut self) -> &mut dyn Any {
        self
    }

    fn copy(&self) -> Box<dyn Chained> {
        Box::new(*self)
    }
}

/// Owns what a `VkDeviceCreateInfo` points to: what the shaders need, and what you add to it.
///
/// ```
/// use ash::vk;
/// use spirv_lens::Module;
/// use spirv_lens::ash_0_38::DeviceInfo;
/// use spirv_lens::requirements::ApiVersion;
///
/// let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// let enabled = Module::from_bytes(&bytes)?.requirements().enable(ApiVersion::V1_3)?;
/// let mut device = DeviceInfo::new(&enabled)?
///     .extension(ash::khr::swapchain::NAME)
///     .core_features(|it| it.sampler_anisotropy(true))
///     .features(|it: vk::PhysicalDeviceVulkan13Features| it.dynamic_rendering(true));
/// let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
/// let info = device.create_info()?.queue_create_infos(&queues);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "VkDeviceCreateInfo")]
pub struct DeviceInfo {
    extensions: Vec<CString>,
    core: vk::PhysicalDeviceFeatures,
    /// Never linked, since linking a struct twice would make a cycle. `linked` has copies.
    structures: Vec<Box<dyn Chained>>,
    linked: Vec<Box<dyn Chained>>,
    names: Vec<*const c_char>,
}

impl DeviceInfo {
    /// Starts from what the shaders need. The [instance extensions](Enabled::instance_extensions)
    /// are yours to enable.
    ///
    /// # Errors
    ///
    /// If ash 0.38 has no struct for a feature; the error names all such features.
    pub fn new(enabled: &Enabled) -> Result<Self> {
        let (mut core, mut parts, mut missing) =
            (vk::PhysicalDeviceFeatures::default(), BTreeMap::new(), Vec::new());
        for (&feature, (structure, name)) in enabled.features.iter().zip(enabled.features()) {
            let home = || home_of(feature, enabled.version(), new_features);
            if !core.enable(feature)
                && !home()
                    .is_some_and(|(home, part)| parts.entry(home).or_insert(part).enable(feature))
            {
                missing.push(Detail::UnmetNeed {
                    names: vec![name],
                    reason: format!("{structure}::{name}"),
                });
            }
        }
        if !missing.is_empty() {
            let heading = "ash 0.38 has no struct for these features, so chain them yourself and drop their needs with `Requirements::retain`";
            return Err(Error::with_details(ErrorKind::Unsupported, heading, missing));
        }
        Ok(Self {
            extensions: enabled.extensions().filter_map(|name| CString::new(name).ok()).collect(),
            core,
            structures: parts.values().map(|part| part.copy()).collect(),
            linked: Vec::new(),
            names: Vec::new(),
        })
    }

    /// Adds an extension of your own, unless it is there already.
    #[must_use]
    pub fn extension(mut self, name: &CStr) -> Self {
        if !self.has_extension(name) {
            self.extensions.push(name.to_owned());
        }
        self
    }

    /// Changes the features of Vulkan 1.0. `change` gets those that are enabled so far.
    #[must_use]
    pub fn core_features(
        mut self,
        change: impl FnOnce(vk::PhysicalDeviceFeatures) -> vk::PhysicalDeviceFeatures,
    ) -> Self {
        self.core = change(self.core);
        self
    }

    /// Changes a struct of the chain, or adds it. `change` gets what is enabled in it so far.
    #[must_use]
    pub fn features<T>(mut self, change: impl FnOnce(T) -> T) -> Self
    where
        T: vk::ExtendsDeviceCreateInfo + TaggedStructure + Copy + Default + 'static,
    {
        match self.find::<T>() {
            Some(present) => *present = change(*present),
            None => self.structures.push(Box::new(change(T::default()))),
        }
        self
    }

    /// The create-info, which lacks only its queues.
    ///
    /// # Errors
    ///
    /// If the chain has two structs that Vulkan forbids together, such as
    /// `VkPhysicalDeviceVulkan13Features` and one that it repeats. The error says which to use.
    pub fn create_info(&mut self) -> Result<vk::DeviceCreateInfo<'_>> {
        self.check_chain()?;
        self.enable_promoted_extensions();
        self.names = self.extensions.iter().map(|name| name.as_ptr()).collect();
        self.linked = self.structures.iter().map(|structure| structure.copy()).collect();
        let info = vk::DeviceCreateInfo::default()
            .enabled_extension_names(&self.names)
            .enabled_features(&self.core);
        Ok(self.linked.iter_mut().fold(info, |info, structure| info.push_next(&mut **structure)))
    }

    fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|it| **it == *name)
    }

    fn find<T: 'static>(&mut self) -> Option<&mut T> {
        self.structures.iter_mut().find_map(|structure| (**structure).as_any().downcast_mut())
    }

    /// Rules 00373, 02829, 02830 and 06532.
    fn check_chain(&self) -> Result<()> {
        use vk::StructureType as Tag;
        let has = |tag| self.structures.iter().any(|structure| structure.tag() == tag);
        let summaries = [
            (1, Tag::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES),
            (2, Tag::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
            (3, Tag::PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
        ];
        let is_repeated = |version| summaries.iter().any(|it| it.0 == version && has(it.1));
        let message = match PROMOTED.iter().find(|it| has(it.0) && is_repeated(it.2)) {
            Some((_, name, version)) => format!(
                "{name} cannot be chained with VkPhysicalDeviceVulkan1{version}Features: set its features there"
            ),
            None if has(Tag::PHYSICAL_DEVICE_FEATURES_2) => {
                "VkPhysicalDeviceFeatures2 cannot be chained here: use `core_features`".to_owned()
            }
            None => return Ok(()),
        };
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }

    /// Beside a version's struct, these extensions demand the features that replace them
    /// (02831 to 02835, 04476). The struct may be in the chain only because of the shaders.
    fn enable_promoted_extensions(&mut self) {
        let has = |name| u32::from(self.has_extension(name));
        let draw_parameters = has(vk::KHR_SHADER_DRAW_PARAMETERS_NAME);
        let [indirect_count, mirror_clamp, indexing, minmax, index_layer] = [
            vk::KHR_DRAW_INDIRECT_COUNT_NAME,
            vk::KHR_SAMPLER_MIRROR_CLAMP_TO_EDGE_NAME,
            vk::EXT_DESCRIPTOR_INDEXING_NAME,
            vk::EXT_SAMPLER_FILTER_MINMAX_NAME,
            vk::EXT_SHADER_VIEWPORT_INDEX_LAYER_NAME,
        ]
        .map(has);
        if let Some(features) = self.find::<vk::PhysicalDeviceVulkan11Features<'_>>() {
            features.shader_draw_parameters |= draw_parameters;
        }
        if let Some(features) = self.find::<vk::PhysicalDeviceVulkan12Features<'_>>() {
            features.draw_indirect_count |= indirect_count;
            features.sampler_mirror_clamp_to_edge |= mirror_clamp;
            features.descriptor_indexing |= indexing;
            features.sampler_filter_minmax |= minmax;
            features.shader_output_viewport_index |= index_layer;
            features.shader_output_layer |= index_layer;
        }
    }
}

impl std::fmt::Debug for DeviceInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DeviceInfo").field("extensions", &self.extensions).finish_non_exhaustive()
    }
}
