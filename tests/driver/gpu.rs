//! A device under the validation layer, with all its features or with none.

use std::ffi::CStr;

use ash::vk;
use spirv_lens::requirements::ApiVersion;

use crate::vulkan::Validation;
pub use crate::vulkan::{Gpu, Message};

const EXTENSIONS: [&CStr; 13] = [
    c"VK_EXT_transform_feedback",
    c"VK_EXT_mutable_descriptor_type",
    c"VK_EXT_mesh_shader",
    c"VK_KHR_acceleration_structure",
    c"VK_KHR_deferred_host_operations",
    c"VK_KHR_ray_tracing_pipeline",
    c"VK_KHR_ray_query",
    c"VK_KHR_ray_tracing_position_fetch",
    c"VK_KHR_fragment_shader_barycentric",
    c"VK_KHR_fragment_shading_rate",
    c"VK_KHR_compute_shader_derivatives",
    c"VK_EXT_shader_viewport_index_layer",
    c"VK_GOOGLE_hlsl_functionality1",
];

impl Gpu {
    /// Fails without a driver or without the layer.
    pub fn new() -> Self {
        Self::with_maintenance4(true)
    }

    pub fn with_maintenance4(maintenance4: bool) -> Self {
        with_all_features(&Self::bare(ApiVersion::V1_3), maintenance4)
    }

    /// An instance of this version, with a device that has nothing enabled.
    pub fn bare(version: ApiVersion) -> Self {
        Self::start(version, Validation::On).expect("a driver and the validation layer")
    }
}

fn with_all_features(gpu: &Gpu, maintenance4: bool) -> Gpu {
    let Gpu { ref instance, physical, .. } = *gpu;
    let available = unsafe { instance.enumerate_device_extension_properties(physical) }.unwrap();
    let has = |name: &CStr| {
        available.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    };
    let extensions: Vec<_> =
        EXTENSIONS.iter().filter(|name| has(name)).map(|name| name.as_ptr()).collect();

    let mut features = vk::PhysicalDeviceFeatures2::default();
    macro_rules! chain {
        ($($name:ident $(if $extension:literal)?,)+) => {$(
            if true $(&& has($extension))? {
                features = features.push_next(Box::leak(Box::new(vk::$name::default())));
            }
        )+};
    }
    chain! {
        PhysicalDeviceVulkan11Features,
        PhysicalDeviceVulkan12Features,
        PhysicalDeviceTransformFeedbackFeaturesEXT if c"VK_EXT_transform_feedback",
        PhysicalDeviceMutableDescriptorTypeFeaturesEXT if c"VK_EXT_mutable_descriptor_type",
        PhysicalDeviceMeshShaderFeaturesEXT if c"VK_EXT_mesh_shader",
        PhysicalDeviceAccelerationStructureFeaturesKHR if c"VK_KHR_acceleration_structure",
        PhysicalDeviceRayTracingPipelineFeaturesKHR if c"VK_KHR_ray_tracing_pipeline",
        PhysicalDeviceRayQueryFeaturesKHR if c"VK_KHR_ray_query",
        PhysicalDeviceRayTracingPositionFetchFeaturesKHR if c"VK_KHR_ray_tracing_position_fetch",
        PhysicalDeviceFragmentShaderBarycentricFeaturesKHR if c"VK_KHR_fragment_shader_barycentric",
        PhysicalDeviceFragmentShadingRateFeaturesKHR if c"VK_KHR_fragment_shading_rate",
    }
    let mut core_1_3 = vk::PhysicalDeviceVulkan13Features::default();
    unsafe {
        instance.get_physical_device_features2(physical, &mut features);
        instance.get_physical_device_features2(
            physical,
            &mut vk::PhysicalDeviceFeatures2::default().push_next(&mut core_1_3),
        );
    }
    core_1_3.maintenance4 = maintenance4.into();
    let info = vk::DeviceCreateInfo::default()
        .enabled_extension_names(&extensions)
        .push_next(&mut features)
        .push_next(&mut core_1_3);
    let gpu = gpu.with_device(info).expect("a device with Vulkan 1.3");
    gpu.take_messages();
    gpu
}
