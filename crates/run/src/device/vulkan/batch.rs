//! The commands that wait to be run together, and all that they use.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;
use gpu_allocator::MemoryLocation;

use super::pipeline::{Pipeline, descriptor_type};
use super::{Buffer, Core};
use crate::device::operands::{Bindings, Contents, Descriptor};
use crate::device::{Context, RawBuffer, Result, foreign_buffer};

/// The most commands in a batch, and the most descriptor sets and descriptors of each type that they may have.
const MAX_COMMANDS: usize = 256;
const MAX_SETS: usize = 1024;
const MAX_DESCRIPTORS: usize = 8192;
/// The room in a batch for scalar arguments.
const ARENA_BYTES: usize = 1 << 20;
/// A batch is run when its buffers have this many bytes, since it keeps alive even those that have been freed.
const MAX_HELD_BYTES: usize = 256 << 20;

/// The commands that have been recorded since the last were run. The device is idle but while [`run`](Self::run) waits.
pub(super) struct Batch {
    core: Arc<Core>,
    queue: vk::Queue,
    command_pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    descriptor_pool: vk::DescriptorPool,
    pub timestamps: vk::QueryPool,
    /// Holds the arguments that are passed in buffers, but come as bytes.
    arena: Arc<Buffer>,
    pub number: u64,
    used: Usage,
    /// What its commands refer to.
    pub held: Vec<Arc<dyn Any + Send + Sync>>,
}

#[derive(Default)]
struct Usage {
    commands: usize,
    sets: usize,
    descriptors: usize,
    arena_bytes: usize,
    /// The sizes of the buffers that it uses, some of which only it may still keep alive.
    held_bytes: usize,
}

pub(super) fn raw(buffer: &RawBuffer) -> Result<&Arc<Buffer>> {
    match buffer {
        RawBuffer::Vulkan(buffer) => Ok(buffer),
        RawBuffer::OpenCl(_) => Err(foreign_buffer()),
    }
}

impl Batch {
    pub fn new(core: &Arc<Core>, family: u32) -> Result<Self> {
        let (device, arena) = (&core.device, Buffer::new(core, ARENA_BYTES, MemoryLocation::CpuToGpu)?);
        let (queue, command_pool, commands, descriptor_pool, timestamps, used, held) = Default::default();
        let mut batch = Self {
            core: core.clone(),
            queue,
            command_pool,
            commands,
            descriptor_pool,
            timestamps,
            arena,
            number: 1,
            used,
            held,
        };
        let sizes = [false, true].map(|is_uniform| vk::DescriptorPoolSize {
            ty: descriptor_type(is_uniform),
            descriptor_count: MAX_DESCRIPTORS as u32,
        });
        // SAFETY: the device was opened with one queue of this family. What is made before a failure goes with `batch`.
        unsafe {
            batch.queue = device.get_device_queue(family, 0);
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            batch.command_pool = device.create_command_pool(&info, None).trying_to("make a command pool")?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(batch.command_pool)
                .command_buffer_count(1);
            batch.commands = device.allocate_command_buffers(&info).trying_to("make a command buffer")?[0];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(MAX_SETS as u32).pool_sizes(&sizes);
            batch.descriptor_pool =
                device.create_descriptor_pool(&info, None).trying_to("make a descriptor pool")?;
            let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
            batch.timestamps = device.create_query_pool(&info, None).trying_to("make a query pool")?;
        }
        Ok(batch)
    }

    pub fn has_room(&self, pipeline: &Pipeline, bindings: &Bindings, alignment: usize) -> bool {
        let room = |descriptor: &Descriptor| match &descriptor.contents {
            Contents::Bytes(bytes) => bytes.len().next_multiple_of(alignment),
            Contents::Buffer(..) => 0,
        };
        self.used.sets + pipeline.set_layouts.len() <= MAX_SETS
            && self.used.descriptors + bindings.descriptors.len() <= MAX_DESCRIPTORS
            && self.used.arena_bytes + bindings.descriptors.iter().map(room).sum::<usize>() <= ARENA_BYTES
    }

    /// Adds commands, which use `buffers`. What they write is visible to all later commands, and to the host.
    pub fn record(
        &mut self,
        buffers: &[&Arc<Buffer>],
        add: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<()> {
        let device = &self.core.device;
        if self.used.commands == 0 {
            let info =
                vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            // SAFETY: its pool has been reset since it last ran, and the queue's lock is held.
            unsafe { device.begin_command_buffer(self.commands, &info) }.trying_to("record commands")?;
        }
        self.used.commands += 1;
        for &buffer in buffers {
            if buffer.last_batch.swap(self.number, Ordering::Relaxed) != self.number {
                self.used.held_bytes += buffer.size;
                self.held.push(buffer.clone());
            }
        }
        add(device, self.commands);
        let after = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE | vk::AccessFlags::HOST_READ;
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(after);
        let stages = vk::PipelineStageFlags::COMPUTE_SHADER | vk::PipelineStageFlags::TRANSFER;
        // SAFETY: the command buffer is recording.
        unsafe {
            device.cmd_pipeline_barrier(
                self.commands,
                stages,
                stages | vk::PipelineStageFlags::HOST,
                Default::default(),
                &[barrier],
                &[],
                &[],
            );
        }
        if self.used.commands == MAX_COMMANDS || self.used.held_bytes > MAX_HELD_BYTES {
            self.run()
        } else {
            Ok(())
        }
    }

    /// Descriptor sets for one launch, and the buffers in them.
    pub fn descriptor_sets(
        &mut self,
        pipeline: &Pipeline,
        descriptors: &[Descriptor],
        alignment: usize,
    ) -> Result<(Vec<vk::DescriptorSet>, Vec<Arc<Buffer>>)> {
        if descriptors.is_empty() {
            return Ok(Default::default());
        }
        let places: Vec<_> =
            descriptors.iter().map(|each| self.place(&each.contents, alignment)).collect::<Result<_>>()?;
        self.used.sets += pipeline.set_layouts.len();
        self.used.descriptors += descriptors.len();
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.descriptor_pool)
            .set_layouts(&pipeline.set_layouts);
        // SAFETY: the layouts are live, and the queue's lock is held.
        let sets =
            unsafe { self.core.device.allocate_descriptor_sets(&info) }.trying_to("make descriptor sets")?;
        let infos: Vec<_> = places
            .iter()
            .map(|(buffer, range)| {
                [vk::DescriptorBufferInfo {
                    buffer: buffer.raw,
                    offset: range.start as u64,
                    range: range.len() as u64,
                }]
            })
            .collect();
        let write = |(descriptor, info): (&Descriptor, _)| {
            let place = vk::WriteDescriptorSet::default()
                .dst_set(sets[descriptor.set as usize])
                .dst_binding(descriptor.binding);
            place.descriptor_type(descriptor_type(descriptor.is_uniform)).buffer_info(info)
        };
        let writes: Vec<_> = descriptors.iter().zip(infos.iter().map(|info| &info[..])).map(write).collect();
        // SAFETY: the layouts were made from these descriptors, and each range is aligned and inside its buffer.
        unsafe { self.core.device.update_descriptor_sets(&writes, &[]) };
        Ok((sets, places.into_iter().map(|(buffer, _)| buffer).collect()))
    }

    /// The buffer that holds `contents`, and where.
    fn place(&mut self, contents: &Contents, alignment: usize) -> Result<(Arc<Buffer>, Range<usize>)> {
        let bytes = match contents {
            Contents::Buffer(buffer, range) => return Ok((raw(&buffer.raw)?.clone(), range.clone())),
            Contents::Bytes(bytes) => bytes,
        };
        let (buffer, start) = match self.used.arena_bytes {
            start if start + bytes.len() <= ARENA_BYTES => {
                self.used.arena_bytes += bytes.len().next_multiple_of(alignment);
                (self.arena.clone(), start)
            }
            _ => (Buffer::new(&self.core, bytes.len(), MemoryLocation::CpuToGpu)?, 0),
        };
        let range = start..start + bytes.len();
        buffer.with_bytes(|own| own[range.clone()].copy_from_slice(bytes))?;
        Ok((buffer, range))
    }

    /// Runs what has been recorded, waits for it, and starts the next batch.
    pub fn run(&mut self) -> Result<()> {
        let (device, commands) = (&self.core.device, [self.commands]);
        let mut outcome = Ok(());
        // SAFETY: the queue's lock is held, and the batch holds all that its commands use. The pools are reset only when the
        // queue is idle, or the device is lost.
        unsafe {
            if self.used.commands > 0 {
                let submissions = [vk::SubmitInfo::default().command_buffers(&commands)];
                outcome = (device.end_command_buffer(self.commands))
                    .and_then(|()| device.queue_submit(self.queue, &submissions, vk::Fence::null()))
                    .and_then(|()| device.queue_wait_idle(self.queue))
                    .and(device.reset_command_pool(self.command_pool, Default::default()));
            }
            if self.used.sets > 0 {
                outcome = outcome.and(device.reset_descriptor_pool(self.descriptor_pool, Default::default()));
            }
        }
        (self.used, self.number) = (Usage::default(), self.number + 1);
        self.held.clear();
        outcome.trying_to("run its commands")
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // SAFETY: nothing is running, since each submission was waited for. A null handle is ignored.
        unsafe {
            self.core.device.destroy_query_pool(self.timestamps, None);
            self.core.device.destroy_descriptor_pool(self.descriptor_pool, None);
            self.core.device.destroy_command_pool(self.command_pool, None);
        }
    }
}
