//! Vulkan buffers and their memory.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::Core;
use crate::device::{Context, Result, lock};

/// A buffer, with memory bound to it.
pub(in crate::device) struct Buffer {
    core: Arc<Core>,
    pub(super) raw: vk::Buffer,
    pub(super) size: usize,
    memory: Mutex<Allocation>,
    /// The number of the last batch that uses it. It changes only under the queue's lock.
    pub(super) last_batch: AtomicU64,
}

impl Buffer {
    pub(super) fn new(core: &Arc<Core>, size: usize, location: MemoryLocation) -> Result<Arc<Self>> {
        use vk::BufferUsageFlags as Usage;
        let addressed = if core.address_of.is_some() { Usage::SHADER_DEVICE_ADDRESS } else { Usage::empty() };
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | addressed;
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        // SAFETY: the size is not zero, and addresses are asked for only where that feature is enabled.
        let raw = unsafe { core.device.create_buffer(&info, None) }.trying_to("make a buffer")?;
        let mut buffer =
            Self { core: core.clone(), raw, size, memory: Mutex::default(), last_batch: AtomicU64::new(0) };

        // SAFETY: the buffer is of this device.
        let requirements = unsafe { core.device.get_buffer_memory_requirements(raw) };
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let wanted =
            AllocationCreateDesc { name: "buffer", requirements, location, linear: true, allocation_scheme };
        let memory = lock(&core.allocator).allocate(&wanted).trying_to("allocate a buffer")?;
        // SAFETY: the memory meets the buffer's requirements, and is freed only after the buffer is destroyed.
        let bound = unsafe { core.device.bind_buffer_memory(raw, memory.memory(), memory.offset()) };
        buffer.memory = Mutex::new(memory);
        bound.trying_to("give a buffer its memory").map(|()| Arc::new(buffer))
    }

    /// Whether the host is to reach it without staging. Reading memory that is not cached is far slower than a copy.
    pub(super) fn is_mapped(&self) -> bool {
        use vk::MemoryPropertyFlags as Memory;
        let needed = Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED;
        !self.core.always_stages && lock(&self.memory).memory_properties().contains(needed)
    }

    /// Lets `access` reach its bytes. No submitted command may be using them.
    pub(super) fn with_bytes(&self, access: impl FnOnce(&mut [u8])) -> Result<()> {
        let mut memory = lock(&self.memory);
        let bytes = memory
            .mapped_slice_mut()
            .ok_or("its memory is not visible to the host")
            .trying_to("map a buffer")?;
        access(&mut bytes[..self.size]);
        Ok(())
    }

    /// Where kernels find it, if the device has addresses.
    pub(in crate::device) fn address(&self) -> Option<u64> {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.raw);
        // SAFETY: the function is there only if the feature is enabled, and then every buffer has that usage.
        self.core.address_of.map(|address_of| unsafe { address_of(self.core.device.handle(), &info) })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: a batch holds its buffers until it has run.
        unsafe { self.core.device.destroy_buffer(self.raw, None) };
        // This fails only for memory of another allocator.
        let _ = lock(&self.core.allocator).free(std::mem::take(&mut lock(&self.memory)));
    }
}
