//! Vulkan: one device for the process, opened with every feature that it has.
#![expect(unsafe_code, reason = "it calls the driver")]

mod buffer;
mod features;
mod pipeline;

use std::env;
use std::sync::{LazyLock, Mutex, PoisonError};

use ash::vk;
pub(crate) use pipeline::Pipeline;

use crate::target::Offer;
use crate::{Fallible, or_skip};

pub(crate) struct Device {
    pub offer: Offer,
    raw: ash::Device,
    memory: vk::PhysicalDeviceMemoryProperties,
    push_constant_bytes: u32,
    queue: Mutex<(vk::Queue, vk::CommandBuffer)>,
    /// Keeps the loader in memory.
    _entry: ash::Entry,
}

impl Device {
    /// The one device of this process.
    pub fn shared() -> Option<&'static Self> {
        static DEVICE: LazyLock<Option<Device>> = LazyLock::new(|| or_skip("Vulkan 1.3", Device::open()));
        DEVICE.as_ref()
    }

    fn open() -> Fallible<Self> {
        // SAFETY: every handle comes from the calls before it, and none is ever destroyed.
        unsafe {
            let entry = match env::var_os("SPVLOWER_VULKAN_LOADER") {
                Some(path) => ash::Entry::load_from(path)?,
                None => ash::Entry::load()?,
            };
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance = entry
                .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;

            let wanted = env::var("SPVLOWER_VULKAN_DEVICE").unwrap_or_default();
            let (physical, properties) = instance
                .enumerate_physical_devices()?
                .into_iter()
                .map(|physical| (physical, instance.get_physical_device_properties(physical)))
                .filter(|(_, device)| {
                    device.api_version >= vk::API_VERSION_1_3 && name(device).contains(&wanted)
                })
                .min_by_key(|(_, device)| device.device_type != vk::PhysicalDeviceType::DISCRETE_GPU)
                .ok_or("no such device")?;
            let family = instance
                .get_physical_device_queue_family_properties(physical)
                .iter()
                .position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
                .ok_or("the device has no compute queue")? as u32;

            let (raw, offer) = features::open_with_all(&instance, physical, family)?;
            let pool = vk::CommandPoolCreateInfo::default()
                .queue_family_index(family)
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let commands = vk::CommandBufferAllocateInfo::default()
                .command_pool(raw.create_command_pool(&pool, None)?)
                .command_buffer_count(1);
            Ok(Self {
                offer,
                memory: instance.get_physical_device_memory_properties(physical),
                push_constant_bytes: properties.limits.max_push_constants_size.min(256),
                queue: Mutex::new((
                    raw.get_device_queue(family, 0),
                    raw.allocate_command_buffers(&commands)?[0],
                )),
                raw,
                _entry: entry,
            })
        }
    }

    /// Records commands, runs them and waits. What they write is then visible to later commands and to the host.
    fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Fallible<()> {
        let guard = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let (queue, commands) = *guard;
        let barrier =
            vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE).dst_access_mask(
                vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE | vk::AccessFlags::HOST_READ,
            );
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let after = all | vk::PipelineStageFlags::HOST;
        // SAFETY: the lock gives this thread the queue and the command buffer, and both are idle on return.
        unsafe {
            self.raw.begin_command_buffer(commands, &Default::default())?;
            record(commands);
            self.raw.cmd_pipeline_barrier(commands, all, after, Default::default(), &[barrier], &[], &[]);
            self.raw.end_command_buffer(commands)?;
            let commands = [commands];
            self.raw.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            Ok(self.raw.queue_wait_idle(queue)?)
        }
    }
}

fn name(device: &vk::PhysicalDeviceProperties) -> String {
    device.device_name_as_c_str().unwrap_or_default().to_string_lossy().into()
}
