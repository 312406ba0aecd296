//! A device with all its features, and the validation layer's messages.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use vulkanalia::loader::{LIBRARY, LibloadingLoader};
use vulkanalia::prelude::v1_2::*;
use vulkanalia::vk::ExtDebugUtilsExtensionInstanceCommands;

/// Warnings about the shaders' own outputs, which no mapping can change.
const HARMLESS: [&str; 2] =
    ["WARNING-Shader-OutputNotConsumed", "Undefined-Value-ShaderInputNotProduced"];

const EXTENSIONS: [&CStr; 12] = [
    c"VK_EXT_descriptor_heap",
    c"VK_EXT_mesh_shader",
    c"VK_EXT_mutable_descriptor_type",
    c"VK_EXT_shader_viewport_index_layer",
    c"VK_GOOGLE_hlsl_functionality1",
    c"VK_KHR_acceleration_structure",
    c"VK_KHR_deferred_host_operations",
    c"VK_KHR_fragment_shader_barycentric",
    c"VK_KHR_ray_query",
    c"VK_KHR_ray_tracing_pipeline",
    c"VK_KHR_ray_tracing_position_fetch",
    c"VK_KHR_shader_untyped_pointers",
];

pub struct Gpu {
    pub device: Device,
    pub limits: vk::PhysicalDeviceDescriptorHeapPropertiesEXT,
    messages: &'static Mutex<Vec<String>>,
}

unsafe extern "system" fn on_message(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    messages: *mut c_void,
) -> vk::Bool32 {
    let id = unsafe { CStr::from_ptr((*data).message_id_name) }.to_string_lossy();
    let text = unsafe { CStr::from_ptr((*data).message) }.to_string_lossy();
    if !HARMLESS.iter().any(|harmless| id.ends_with(harmless)) {
        // A wrong mapping can crash the driver before the test gets to see the message.
        eprintln!("the layer: {id}");
        let messages = unsafe { &*messages.cast::<Mutex<Vec<String>>>() };
        messages.lock().unwrap().push(format!("{id}: {text}"));
    }
    // For an error, the layer then skips the call.
    (severity == vk::DebugUtilsMessageSeverityFlagsEXT::ERROR).into()
}

impl Gpu {
    pub fn new() -> Self {
        let instance = create_instance();
        let messages: &'static Mutex<Vec<String>> = Box::leak(Box::default());
        let messenger = vk::DebugUtilsMessengerCreateInfoEXT {
            message_severity: vk::DebugUtilsMessageSeverityFlagsEXT::ERROR
                | vk::DebugUtilsMessageSeverityFlagsEXT::WARNING,
            message_type: vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION,
            user_callback: Some(on_message),
            user_data: std::ptr::from_ref(messages).cast_mut().cast(),
            ..Default::default()
        };
        unsafe { instance.create_debug_utils_messenger_ext(&messenger, None) }.unwrap();

        let physical = unsafe { instance.enumerate_physical_devices() }.unwrap()[0];
        let mut limits = vk::PhysicalDeviceDescriptorHeapPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceProperties2::builder().push_next(&mut limits);
        unsafe { instance.get_physical_device_properties2(physical, &mut properties) };
        let gpu = Self { device: create_device(&instance, physical), limits, messages };
        gpu.take_messages();
        gpu
    }

    pub fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut self.messages.lock().unwrap())
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        let messages = self.take_messages();
        assert!(messages.is_empty(), "{messages:#?}");
    }

    /// Records and submits commands, and waits until all that they wrote can be read.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let device = &self.device;
        unsafe {
            let pool = device.create_command_pool(&Default::default(), None).unwrap();
            let info =
                vk::CommandBufferAllocateInfo::builder().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).unwrap();
            device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            record(commands[0]);
            self.barrier(commands[0], &[]);
            device.end_command_buffer(commands[0]).unwrap();
            self.assert_silent();
            let submit = vk::SubmitInfo::builder().command_buffers(&commands);
            device
                .queue_submit(device.get_device_queue(0, 0), &[submit], vk::Fence::null())
                .unwrap();
            device.device_wait_idle().unwrap();
        }
    }

    /// Makes everything before visible to everything after, and to the host.
    pub fn barrier(&self, commands: vk::CommandBuffer, images: &[vk::ImageMemoryBarrier]) {
        let memory = vk::MemoryBarrier::builder()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let stages = vk::PipelineStageFlags::ALL_COMMANDS | vk::PipelineStageFlags::HOST;
        let no_buffers: &[vk::BufferMemoryBarrier] = &[];
        let flags = vk::DependencyFlags::empty();
        unsafe {
            self.device.cmd_pipeline_barrier(
                commands,
                stages,
                stages,
                flags,
                &[memory],
                no_buffers,
                images,
            )
        };
    }
}

/// Fails without a driver or without the layer.
fn create_instance() -> Instance {
    let loader = unsafe { LibloadingLoader::new(LIBRARY) }.expect("a Vulkan loader");
    let entry = Box::leak(Box::new(unsafe { Entry::new(loader) }.unwrap()));
    let layer = c"VK_LAYER_KHRONOS_validation";
    // By default the layer falls silent after ten messages of a kind, and trusts a module that it knows.
    let switched_off =
        [c"enable_message_limit", c"check_shaders_caching"].map(|name| vk::LayerSettingEXT {
            layer_name: layer.as_ptr(),
            setting_name: name.as_ptr(),
            type_: vk::LayerSettingTypeEXT::BOOL32,
            value_count: 1,
            values: std::ptr::from_ref(&vk::FALSE).cast(),
        });
    let mut settings = vk::LayerSettingsCreateInfoEXT::builder().settings(&switched_off);
    let application = vk::ApplicationInfo::builder().api_version(vk::make_version(1, 4, 0));
    let layers = [layer.as_ptr()];
    let extensions = [c"VK_EXT_debug_utils".as_ptr()];
    let info = vk::InstanceCreateInfo::builder()
        .application_info(&application)
        .enabled_layer_names(&layers)
        .enabled_extension_names(&extensions)
        .push_next(&mut settings);
    unsafe { entry.create_instance(&info, None) }.expect("a driver and the validation layer")
}

fn create_device(instance: &Instance, physical: vk::PhysicalDevice) -> Device {
    let mut features = vk::PhysicalDeviceFeatures2::default();
    macro_rules! chain {
        ($($name:ident)+) => {$(
            let link = Box::leak(Box::new(vk::$name { next: features.next, ..Default::default() }));
            features.next = std::ptr::from_mut(link).cast();
        )+};
    }
    chain! {
        PhysicalDeviceVulkan11Features
        PhysicalDeviceVulkan12Features
        PhysicalDeviceVulkan13Features
        PhysicalDeviceVulkan14Features
        PhysicalDeviceAccelerationStructureFeaturesKHR
        PhysicalDeviceDescriptorHeapFeaturesEXT
        PhysicalDeviceFragmentShaderBarycentricFeaturesKHR
        PhysicalDeviceMeshShaderFeaturesEXT
        PhysicalDeviceMutableDescriptorTypeFeaturesEXT
        PhysicalDeviceRayQueryFeaturesKHR
        PhysicalDeviceRayTracingPipelineFeaturesKHR
        PhysicalDeviceRayTracingPositionFetchFeaturesKHR
        PhysicalDeviceShaderUntypedPointersFeaturesKHR
    }
    unsafe { instance.get_physical_device_features2(physical, &mut features) };

    let available =
        unsafe { instance.enumerate_device_extension_properties(physical, None) }.unwrap();
    let extensions: Vec<_> = EXTENSIONS
        .iter()
        .filter(|&&name| available.iter().any(|it| it.extension_name.as_cstr() == name))
        .map(|name| name.as_ptr())
        .collect();
    let queues = [vk::DeviceQueueCreateInfo::builder().queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::builder()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions);
    info.next = std::ptr::from_ref(&features).cast();
    unsafe { instance.create_device(physical, &info, None) }
        .expect("a device with descriptor heaps")
}
