//! Vulkan, through ash.
#![expect(unsafe_code, reason = "it calls the driver")]

mod batch;
mod buffer;
mod describe;
mod features;
mod pipeline;
mod queue;

use std::mem::ManuallyDrop;
use std::sync::{Arc, LazyLock, Mutex};

use ash::vk;
pub(super) use buffer::Buffer;
use describe::{Physical, Subgroups};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
pub(super) use pipeline::Shader;
pub(super) use queue::Queue;
use spvlower::reflect::Api;

use super::loader::Search;
use super::{Context, DeviceError, DeviceInfo, DeviceOptions, Result};

const LOADER: Search = Search {
    name: if cfg!(windows) {
        "vulkan-1.dll"
    } else if cfg!(target_vendor = "apple") {
        "libvulkan.dylib"
    } else {
        "libvulkan.so.1"
    },
    override_variable: "SPVLOWER_VULKAN_LOADER",
    driver_variables: &["VK_DRIVER_FILES", "VK_ICD_FILENAMES"],
    manifest_folder: "share/vulkan/icd.d",
};

/// The minor number of the newest Vulkan that is asked for. Later ones add nothing that is not also an extension.
const NEWEST: u32 = 3;
/// The size of the blocks that small buffers share.
const BLOCK_BYTES: u64 = 32 << 20;

/// The process's instance. It is never destroyed, since drivers are not safe to unload while other threads use them.
struct Instance {
    raw: ash::Instance,
    minor: u32,
    _loader: ash::Entry,
}

fn instance() -> Result<&'static Instance> {
    static INSTANCE: LazyLock<Result<Instance, String>> = LazyLock::new(create_instance);
    INSTANCE.as_ref().map_err(|reason| DeviceError::NoDriver { api: Api::Vulkan, reason: reason.clone() })
}

fn create_instance() -> Result<Instance, String> {
    // SAFETY: the library is the system's Vulkan loader, or one that the user's environment names.
    let loader = LOADER.first(|path| unsafe { ash::Entry::load_from(path) })?;
    // SAFETY: neither call takes a handle.
    let (version, offered) = unsafe {
        (loader.try_enumerate_instance_version(), loader.enumerate_instance_extension_properties(None))
    };
    let minor = version.ok().flatten().map_or(0, vk::api_version_minor).min(NEWEST);
    let application = vk::ApplicationInfo::default()
        .engine_name(c"spvlower")
        .api_version(vk::make_api_version(0, 1, minor, 0));
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    // Drivers that are layered on another API, such as MoltenVK, are listed only on request.
    let portability = ash::khr::portability_enumeration::NAME;
    let names = [portability.as_ptr()];
    if offered.unwrap_or_default().iter().any(|each| each.extension_name_as_c_str() == Ok(portability)) {
        info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR).enabled_extension_names(&names);
    }
    // SAFETY: all that `info` points to outlives the call.
    let raw = unsafe { loader.create_instance(&info, None) }.map_err(|error| error.to_string())?;
    Ok(Instance { raw, minor, _loader: loader })
}

pub(super) fn list() -> Result<Vec<DeviceInfo>> {
    let instance = instance()?;
    Ok(describe::devices(&instance.raw, instance.minor)?.into_iter().map(|device| device.info).collect())
}

pub(super) fn open(options: &DeviceOptions) -> Result<(DeviceInfo, Queue)> {
    let instance = instance()?;
    let mut devices = describe::devices(&instance.raw, instance.minor)?;
    let chosen =
        options.choose(Api::Vulkan, &devices.iter().map(|device| &device.info).collect::<Vec<_>>())?;
    let mut physical = devices.swap_remove(chosen);
    let core = Arc::new(Core::new(&instance.raw, &mut physical, options.always_stage)?);
    let queue = Queue::new(core, &physical)?;
    Ok((physical.info, queue))
}

/// The logical device, which each of its objects keeps alive.
struct Core {
    device: ash::Device,
    /// It must go before the device does.
    allocator: ManuallyDrop<Mutex<Allocator>>,
    limits: vk::PhysicalDeviceLimits,
    subgroups: Subgroups,
    /// How to ask for a buffer's address, if it has one.
    address_of: Option<vk::PFN_vkGetBufferDeviceAddress>,
    always_stages: bool,
}

impl Core {
    fn new(instance: &ash::Instance, physical: &mut Physical, always_stages: bool) -> Result<Self> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(physical.queue_family)
            .queue_priorities(&[1.0])];
        let extensions: Vec<_> = physical.extensions.beyond_core.iter().map(|name| name.as_ptr()).collect();
        let mut features = physical.features.chain(&physical.extensions);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the device has reported this family, and each of these extensions and features.
        let device =
            unsafe { instance.create_device(physical.handle, &info, None) }.trying_to("open the device")?;

        let address_of = physical.info.has("bufferDeviceAddress").then(|| match physical.extensions.minor {
            1 => {
                ash::khr::buffer_device_address::Device::new(instance, &device)
                    .fp()
                    .get_buffer_device_address_khr
            }
            _ => device.fp_v1_2().get_buffer_device_address,
        });
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device: physical.handle,
            debug_settings: Default::default(),
            buffer_device_address: address_of.is_some(),
            allocation_sizes: AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        });
        // SAFETY: nothing has been made from the device.
        let allocator = allocator
            .inspect_err(|_| unsafe { device.destroy_device(None) })
            .trying_to("manage its memory")?;
        let (allocator, limits, subgroups) =
            (ManuallyDrop::new(Mutex::new(allocator)), physical.limits, physical.subgroups);
        Ok(Self { device, allocator, limits, subgroups, address_of, always_stages })
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        // SAFETY: every object of the device held this, so all are gone. The allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.device.destroy_device(None);
        }
    }
}
