//! How the examples and the driver tests start Vulkan, make buffers and run commands.
//!
//! These programs are short, so every object lives until the process ends.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::vk;
use spirv_lens::ash_0_38::DeviceSupport;
use spirv_lens::requirements::ApiVersion;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What the Khronos validation layer checks.
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "each program takes only some")]
pub enum Validation {
    Off,
    On,
    WithSynchronization,
}

/// One of the layer's errors or warnings.
#[derive(Clone, Debug)]
pub struct Message {
    pub id: String,
    pub text: String,
}

/// The first physical device, with one queue for graphics and compute.
#[derive(Clone)]
pub struct Gpu {
    loader: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    family: u32,
    messages: &'static Mutex<Vec<Message>>,
}

/// A buffer that stays mapped.
pub struct Buffer {
    pub handle: vk::Buffer,
    pub bytes: &'static mut [u8],
    /// 0 unless its usage has device addresses.
    pub address: vk::DeviceAddress,
}

impl Buffer {
    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo::default().buffer(self.handle).range(self.bytes.len() as u64)
    }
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

impl Gpu {
    /// An instance of this version, with a device that has nothing enabled.
    pub fn start(version: ApiVersion, validation: Validation) -> Result<Self> {
        let loader = unsafe { ash::Entry::load()? };
        let application = vk::ApplicationInfo::default().api_version(version.as_raw());
        let layer = c"VK_LAYER_KHRONOS_validation";
        let layers = Vec::from_iter((validation != Validation::Off).then_some(layer.as_ptr()));
        let extensions = [
            vk::EXT_DEBUG_UTILS_NAME,
            vk::KHR_GET_PHYSICAL_DEVICE_PROPERTIES2_NAME,
            vk::KHR_DEVICE_GROUP_CREATION_NAME,
        ]
        .map(CStr::as_ptr);
        // By default the layer falls silent after ten messages of a kind, passes a module that it has
        // once passed for any device, and does not see what shaders access.
        let synchronizes =
            if validation == Validation::WithSynchronization { &vk::TRUE } else { &vk::FALSE };
        let switches = [
            (c"enable_message_limit", &vk::FALSE),
            (c"check_shaders_caching", &vk::FALSE),
            (c"validate_sync", synchronizes),
            (c"syncval_shader_accesses_heuristic", synchronizes),
        ];
        let switches = switches.map(|(name, value)| vk::LayerSettingEXT {
            ty: vk::LayerSettingTypeEXT::BOOL32,
            value_count: 1,
            p_values: std::ptr::from_ref(value).cast(),
            ..vk::LayerSettingEXT::default().layer_name(layer).setting_name(name)
        });
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&switches);
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions)
            .push_next(&mut settings);
        let instance = unsafe { loader.create_instance(&info, None)? };

        let messages: &'static Mutex<Vec<Message>> = Box::leak(Box::default());
        let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(
                vk::DebugUtilsMessageSeverityFlagsEXT::ERROR
                    | vk::DebugUtilsMessageSeverityFlagsEXT::WARNING,
            )
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(on_message))
            .user_data(std::ptr::from_ref(messages).cast_mut().cast());
        let debug = ash::ext::debug_utils::Instance::new(&loader, &instance);
        unsafe { debug.create_debug_utils_messenger(&messenger, None)? };

        let physical =
            *unsafe { instance.enumerate_physical_devices()? }.first().ok_or("no Vulkan device")?;
        let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
        let wanted = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let family = families
            .iter()
            .position(|it| it.queue_flags.contains(wanted))
            .ok_or("no graphics queue")? as u32;
        let device = create_device(&instance, physical, family, Default::default())?;
        let gpu = Self { loader, instance, physical, device, family, messages };
        gpu.take_messages();
        Ok(gpu)
    }

    /// Another device of the same instance.
    pub fn with_device(&self, info: vk::DeviceCreateInfo<'_>) -> ash::prelude::VkResult<Self> {
        Ok(Self {
            device: create_device(&self.instance, self.physical, self.family, info)?,
            ..self.clone()
        })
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

    pub fn take_messages(&self) -> Vec<Message> {
        std::mem::take(&mut self.messages.lock().unwrap())
    }

    pub fn allocation(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::MemoryAllocateInfo<'static>> {
        let types = unsafe { self.instance.get_physical_device_memory_properties(self.physical) }
            .memory_types;
        let fits = |&at: &u32| {
            needs.memory_type_bits >> at & 1 == 1
                && types[at as usize].property_flags.contains(flags)
        };
        let index = (0..32).find(fits).ok_or("no suitable memory")?;
        Ok(vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index))
    }

    /// A buffer that has one value in every byte.
    pub fn filled_buffer(
        &self,
        size: u64,
        usage: vk::BufferUsageFlags,
        byte: u8,
    ) -> Result<Buffer> {
        let device = &self.device;
        let has_address = usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        let mut addressed =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        unsafe {
            let handle = device
                .create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
            let mut info =
                self.allocation(device.get_buffer_memory_requirements(handle), MAPPABLE)?;
            if has_address {
                info = info.push_next(&mut addressed);
            }
            let memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let mapped = device.map_memory(memory, 0, size, Default::default())?.cast::<u8>();
            mapped.write_bytes(byte, size as usize);
            let info = vk::BufferDeviceAddressInfo::default().buffer(handle);
            let address = if has_address { device.get_buffer_device_address(&info) } else { 0 };
            Ok(Buffer {
                handle,
                bytes: std::slice::from_raw_parts_mut(mapped, size as usize),
                address,
            })
        }
    }

    /// Records commands, runs them and waits.
    pub fn execute(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let device = &self.device;
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
            let pool = device.create_command_pool(&info, None)?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            record(commands[0]);
            device.end_command_buffer(commands[0])?;
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            Ok(device.queue_wait_idle(queue)?)
        }
    }
}

pub const MAPPABLE: vk::MemoryPropertyFlags = vk::MemoryPropertyFlags::from_raw(
    vk::MemoryPropertyFlags::HOST_VISIBLE.as_raw()
        | vk::MemoryPropertyFlags::HOST_COHERENT.as_raw(),
);

fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    family: u32,
    info: vk::DeviceCreateInfo<'_>,
) -> ash::prelude::VkResult<ash::Device> {
    let queues =
        [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    unsafe { instance.create_device(physical, &info.queue_create_infos(&queues), None) }
}
