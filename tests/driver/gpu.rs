//! A device with all its features, and the validation layer's messages.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::vk;

#[derive(Clone, Debug)]
pub struct Message {
    pub id: String,
    pub text: String,
}

/// Its objects live until the process ends.
pub struct Gpu {
    _loader: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    messages: &'static Mutex<Vec<Message>>,
}

unsafe extern "system" fn on_message(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    let text = |string: Option<&CStr>| string.unwrap_or_default().to_string_lossy().into_owned();
    let (data, messages) = unsafe { (&*data, &*messages.cast::<Mutex<Vec<Message>>>()) };
    let message = unsafe {
        Message { id: text(data.message_id_name_as_c_str()), text: text(data.message_as_c_str()) }
    };
    messages.lock().unwrap().push(message);
    // The layer then skips the call, which might crash the driver.
    (severity == vk::DebugUtilsMessageSeverityFlagsEXT::ERROR).into()
}

const EXTENSIONS: [&CStr; 11] = [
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
        let entry = unsafe { ash::Entry::load() }.expect("a Vulkan loader");
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let layer = c"VK_LAYER_KHRONOS_validation";
        let (layers, extensions) = ([layer.as_ptr()], [ash::ext::debug_utils::NAME.as_ptr()]);
        // By default the layer falls silent after ten messages of a kind.
        let mut no_limit =
            vk::LayerSettingEXT::default().layer_name(layer).setting_name(c"enable_message_limit");
        (no_limit.ty, no_limit.value_count) = (vk::LayerSettingTypeEXT::BOOL32, 1);
        no_limit.p_values = std::ptr::from_ref(&vk::FALSE).cast();
        let mut settings =
            vk::LayerSettingsCreateInfoEXT::default().settings(std::slice::from_ref(&no_limit));
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions)
            .push_next(&mut settings);
        let instance = unsafe { entry.create_instance(&info, None) }
            .expect("a driver and the validation layer");

        let messages: &'static Mutex<Vec<Message>> = Box::leak(Box::default());
        let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(
                vk::DebugUtilsMessageSeverityFlagsEXT::ERROR
                    | vk::DebugUtilsMessageSeverityFlagsEXT::WARNING,
            )
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(on_message))
            .user_data(std::ptr::from_ref(messages).cast_mut().cast());
        unsafe {
            ash::ext::debug_utils::Instance::new(&entry, &instance)
                .create_debug_utils_messenger(&messenger, None)
        }
        .unwrap();

        let physical = *unsafe { instance.enumerate_physical_devices() }
            .unwrap()
            .first()
            .expect("a Vulkan device");
        let device = create_device(&instance, physical, maintenance4);
        let gpu = Self { _loader: entry, instance, physical, device, messages };
        gpu.take_messages();
        gpu
    }

    pub fn take_messages(&self) -> Vec<Message> {
        std::mem::take(&mut self.messages.lock().unwrap())
    }
}

fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    maintenance4: bool,
) -> ash::Device {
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
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut features)
        .push_next(&mut core_1_3);
    unsafe { instance.create_device(physical, &info, None) }.expect("a device with Vulkan 1.3")
}
