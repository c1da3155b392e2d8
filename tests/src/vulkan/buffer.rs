//! Buffers in the device's own memory, filled and read through a copy that the host can see.

use ash::vk;

use super::Device;
use crate::Fallible;

/// A buffer with its memory.
struct Allocation {
    device: &'static Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
}

impl Allocation {
    /// Allocates in the first of `choices` of memory that the device has.
    fn new(device: &'static Device, size: usize, choices: &[vk::MemoryPropertyFlags]) -> Fallible<Self> {
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER
            | vk::BufferUsageFlags::UNIFORM_BUFFER
            | vk::BufferUsageFlags::TRANSFER_SRC
            | vk::BufferUsageFlags::TRANSFER_DST;
        let mut this = Self { device, buffer: vk::Buffer::null(), memory: vk::DeviceMemory::null() };
        // SAFETY: the memory meets the buffer's stated requirements.
        unsafe {
            this.buffer = device
                .raw
                .create_buffer(&vk::BufferCreateInfo::default().size(size as u64).usage(usage), None)?;
            let needs = device.raw.get_buffer_memory_requirements(this.buffer);
            let find = |&flags: &vk::MemoryPropertyFlags| {
                (0..).zip(device.memory.memory_types_as_slice()).find_map(|(index, memory)| {
                    (needs.memory_type_bits >> index & 1 == 1 && memory.property_flags.contains(flags))
                        .then_some(index)
                })
            };
            let index = choices.iter().find_map(find).ok_or("the device has no suitable memory")?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            this.memory = device.raw.allocate_memory(&info, None)?;
            device.raw.bind_buffer_memory(this.buffer, this.memory, 0)?;
        }
        Ok(this)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: every submission has been waited for.
        unsafe {
            self.device.raw.destroy_buffer(self.buffer, None);
            self.device.raw.free_memory(self.memory, None);
        }
    }
}

pub(super) struct Buffer {
    local: Allocation,
    staging: Allocation,
    mapped: *mut [u8],
}

impl Buffer {
    pub fn new(device: &'static Device, bytes: &[u8]) -> Fallible<Self> {
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let local = Allocation::new(device, bytes.len(), &[vk::MemoryPropertyFlags::DEVICE_LOCAL])?;
        let staging =
            Allocation::new(device, bytes.len(), &[visible | vk::MemoryPropertyFlags::HOST_CACHED, visible])?;
        // SAFETY: the mapping is at least as long as `bytes`, and lasts until the memory is freed.
        let mapped = unsafe {
            let start =
                device.raw.map_memory(staging.memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            std::ptr::slice_from_raw_parts_mut(start, bytes.len())
        };
        let this = Self { local, staging, mapped };
        this.copy(&this.staging, &this.local)?;
        Ok(this)
    }

    pub fn descriptor(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo::default().buffer(self.local.buffer).range(vk::WHOLE_SIZE)
    }

    /// What the buffer holds now.
    pub fn read(&self) -> Fallible<Vec<u8>> {
        self.copy(&self.local, &self.staging)?;
        // SAFETY: the memory is mapped and coherent, and the copy is complete.
        Ok(unsafe { &*self.mapped }.to_vec())
    }

    fn copy(&self, from: &Allocation, to: &Allocation) -> Fallible<()> {
        let (device, whole) = (from.device, vk::BufferCopy::default().size(self.mapped.len() as u64));
        // SAFETY: both buffers have this size.
        device.submit(|commands| unsafe {
            device.raw.cmd_copy_buffer(commands, from.buffer, to.buffer, &[whole])
        })
    }
}
