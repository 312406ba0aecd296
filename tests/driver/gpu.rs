//! A device with all its features or with chosen ones, and the validation layer's messages.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::vk;
use spirv_lens::ash_0_38::{DeviceInfo, DeviceSupport};
use spirv_lens::requirements::ApiVersion;

#[derive(Clone, Debug)]
pub struct Message {
    pub id: String,
    pub text: String,
}

/// The objects that it creates live until the process ends.
#[derive(Clone)]
pub struct Gpu {
    loader: ash::Entry,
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
        Self::start(ApiVersion::V1_3, |instance, physical| {
            create_device(instance, physical, maintenance4)
        })
    }

    /// An instance of this version, with a device that has nothing enabled.
    pub fn bare(version: ApiVersion) -> Self {
        Self::start(version, |instance, physical| {
            create_chosen(instance, physical, vk::DeviceCreateInfo::default()).unwrap()
        })
    }

    /// Another device of the same instance.
    pub fn with_device(&self, info: &mut DeviceInfo) -> ash::prelude::VkResult<Self> {
        let device = create_chosen(&self.instance, self.physical, info.create_info().unwrap())?;
        Ok(Self { device, ..self.clone() })
    }

    /// `version` is the instance's.
    pub fn support(&self, version: ApiVersion) -> DeviceSupport {
        let (instance, gpu) = (&self.instance, self.physical);
        let queries =
            ash::khr::get_physical_device_properties2::Instance::new(&self.loader, instance);
        DeviceSupport::query(
            version,
            &unsafe { instance.get_physical_device_properties(gpu) },
            &unsafe { instance.enumerate_device_extension_properties(gpu) }.unwrap(),
            |features| unsafe { queries.get_physical_device_features2(gpu, features) },
            |properties| unsafe { queries.get_physical_device_properties2(gpu, properties) },
        )
    }

    fn start(
        version: ApiVersion,
        create_device: impl FnOnce(&ash::Instance, vk::PhysicalDevice) -> ash::Device,
    ) -> Self {
        let entry = unsafe { ash::Entry::load() }.expect("a Vulkan loader");
        let application = vk::ApplicationInfo::default().api_version(version.as_raw());
        let layer = c"VK_LAYER_KHRONOS_validation";
        let layers = [layer.as_ptr()];
        let extensions = [
            vk::EXT_DEBUG_UTILS_NAME,
            vk::KHR_GET_PHYSICAL_DEVICE_PROPERTIES2_NAME,
            vk::KHR_DEVICE_GROUP_CREATION_NAME,
        ]
        .map(CStr::as_ptr);
        // By default the layer falls silent after ten messages of a kind, and passes a module that
        // it has once passed for any device.
        let switched_off = [c"enable_message_limit", c"check_shaders_caching"].map(|name| {
            let mut setting = vk::LayerSettingEXT::default().layer_name(layer).setting_name(name);
            (setting.ty, setting.value_count) = (vk::LayerSettingTypeEXT::BOOL32, 1);
            setting.p_values = std::ptr::from_ref(&vk::FALSE).cast();
            setting
        });
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&switched_off);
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
        let device = create_device(&instance, physical);
        let gpu = Self { loader: entry, instance, physical, device, messages };
        gpu.take_messages();
        gpu
    }

    pub fn take_messages(&self) -> Vec<Message> {
        std::mem::take(&mut self.messages.lock().unwrap())
    }
}

fn create_chosen(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    info: vk::DeviceCreateInfo<'_>,
) -> ash::prelude::VkResult<ash::Device> {
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    unsafe { instance.create_device(physical, &info.queue_create_infos(&queues), None) }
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
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut features)
        .push_next(&mut core_1_3);
    unsafe { instance.create_device(physical, &info, None) }.expect("a device with Vulkan 1.3")
}
