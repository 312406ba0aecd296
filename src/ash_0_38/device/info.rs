//! The extensions and the chain of features for `vkCreateDevice`.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};

use ash::vk::{self, TaggedStructure};

use super::Switches;
use super::generated::{PROMOTED, new_features};
use super::support::struct_for;
use crate::error::{Detail, Error, ErrorKind, Result, bail};
use crate::requirements::Enabled;
use crate::requirements::table::named;

/// Any struct that may follow `VkDeviceCreateInfo` in its chain.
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
    /// Never linked, since linking a struct twice would make a cycle.
    structures: Vec<Box<dyn Chained>>,
    /// The copies of those that every call of `create_info` has linked. They all stay, because ash's
    /// `push_next` leaves a pointer to them in the user's struct, and follows it when that is pushed again.
    linked: Vec<Vec<Box<dyn Chained>>>,
    /// Pointers into `extensions`.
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
        let mut core = vk::PhysicalDeviceFeatures::default();
        let mut by_row = BTreeMap::new();
        let mut missing = Vec::new();
        let mut extensions =
            Vec::from_iter(enabled.extensions().filter_map(|name| CString::new(name).ok()));
        for (&feature, (structure, name)) in enabled.features.iter().zip(enabled.features()) {
            // Only the struct of Vulkan 1.4 has this feature, but its extension does as well (10354).
            if feature == named::pushDescriptor {
                extensions.push(vk::KHR_PUSH_DESCRIPTOR_NAME.to_owned());
                continue;
            }
            let is_enabled = match struct_for(feature, enabled.version(), new_features) {
                Some((row, empty)) => by_row.entry(row).or_insert(empty).enable(feature),
                // It is a feature of Vulkan 1.0, or else this ash lacks its struct.
                None => core.enable(feature),
            };
            if !is_enabled {
                let reason = format!("{structure}::{name}");
                missing.push(Detail::UnmetNeed { names: vec![name], reason });
            }
        }
        if !missing.is_empty() {
            let heading = "ash 0.38 has no struct for these features, so chain them yourself and name them to `Requirements::assume`";
            return Err(Error::with_details(ErrorKind::Unsupported, heading, missing));
        }
        Ok(Self {
            extensions,
            core,
            structures: by_row.values().map(|features| features.copy()).collect(),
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
    /// Add your own features with [`features`](Self::features), which never chains a struct twice. If you
    /// use ash's `push_next` on the result instead, push a fresh struct each time. A struct that has been
    /// pushed goes on pointing to this chain, which lives as long as the `DeviceInfo` and no longer.
    ///
    /// # Errors
    ///
    /// If the chain has two structs that Vulkan forbids together, such as
    /// `VkPhysicalDeviceVulkan13Features` and one that it repeats. The error says which to use.
    pub fn create_info(&mut self) -> Result<vk::DeviceCreateInfo<'_>> {
        self.check_chain()?;
        self.enable_promoted_extensions();
        self.names = self.extensions.iter().map(|name| name.as_ptr()).collect();
        self.linked.push(self.structures.iter().map(|structure| structure.copy()).collect());
        let mut info = vk::DeviceCreateInfo::default()
            .enabled_extension_names(&self.names)
            .enabled_features(&self.core);
        for structure in self.linked.last_mut().into_iter().flatten() {
            info = info.push_next(structure.as_mut());
        }
        Ok(info)
    }

    fn extensions(&self) -> &[CString] {
        &self.extensions
    }

    fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|it| **it == *name)
    }

    fn find<T: 'static>(&mut self) -> Option<&mut T> {
        self.structures.iter_mut().find_map(|structure| (**structure).as_any().downcast_mut())
    }

    fn has_struct(&self, tag: vk::StructureType) -> bool {
        self.structures.iter().any(|structure| structure.tag() == tag)
    }

    /// Whether the chain has `VkPhysicalDeviceVulkan1NFeatures` for this N.
    fn has_summary(&self, minor: u8) -> bool {
        match minor {
            1 => self.has_struct(vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES),
            2 => self.has_struct(vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
            3 => self.has_struct(vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
            _ => false,
        }
    }

    /// No feature may be given twice: in a version's struct and in one that it repeats (02829, 02830,
    /// 06532), or in `pEnabledFeatures` and in `VkPhysicalDeviceFeatures2` (00373).
    fn check_chain(&self) -> Result<()> {
        for &(tag, name, minor) in PROMOTED {
            if self.has_struct(tag) && self.has_summary(minor) {
                bail!(
                    InvalidArgument,
                    "{name} cannot be chained with VkPhysicalDeviceVulkan1{minor}Features: set its features there"
                );
            }
        }
        if self.has_struct(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2) {
            bail!(
                InvalidArgument,
                "VkPhysicalDeviceFeatures2 cannot be chained here: use `core_features`"
            );
        }
        Ok(())
    }

    /// Beside a version's struct, these extensions demand the features that replace them
    /// (02831 to 02835, 04476). The user may not know that the struct is in the chain, since the shaders
    /// may have put it there.
    fn enable_promoted_extensions(&mut self) {
        let has = |name| vk::Bool32::from(self.has_extension(name));
        let draw_parameters = has(vk::KHR_SHADER_DRAW_PARAMETERS_NAME);
        let indirect_count = has(vk::KHR_DRAW_INDIRECT_COUNT_NAME);
        let mirror_clamp = has(vk::KHR_SAMPLER_MIRROR_CLAMP_TO_EDGE_NAME);
        let indexing = has(vk::EXT_DESCRIPTOR_INDEXING_NAME);
        let minmax = has(vk::EXT_SAMPLER_FILTER_MINMAX_NAME);
        let index_layer = has(vk::EXT_SHADER_VIEWPORT_INDEX_LAYER_NAME);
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

debug_by_accessors!(DeviceInfo: extensions);
