//! Records work in batches, and runs a batch when the host needs its results or when it is full.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ash::vk;
use gpu_allocator::MemoryLocation;

use super::batch::{Batch, raw};
use super::pipeline::Pipeline;
use super::{Buffer, Core, Physical};
use crate::device::operands::Bindings;
use crate::device::{Context, Counters, Result, count, lock};

/// The most bytes that are staged at once.
const STAGING_BYTES: usize = 64 << 20;

/// The device's one queue.
pub(in crate::device) struct Queue {
    pub(super) core: Arc<Core>,
    batch: Mutex<Batch>,
    /// The bits that a timestamp has, which are none if the queue cannot take one.
    timestamp_bits: u32,
}

impl Queue {
    pub(super) fn new(core: Arc<Core>, physical: &Physical) -> Result<Self> {
        Ok(Self {
            batch: Mutex::new(Batch::new(&core, physical.queue_family)?),
            core,
            timestamp_bits: physical.timestamp_bits,
        })
    }

    pub fn finish(&self) -> Result<()> {
        lock(&self.batch).run()
    }

    /// The bytes that the start of a descriptor must be a multiple of.
    pub fn alignment(&self) -> usize {
        let limits = &self.core.limits;
        limits.min_storage_buffer_offset_alignment.max(limits.min_uniform_buffer_offset_alignment).max(16)
            as usize
    }

    /// A buffer of zeros. `size` is a multiple of 16.
    pub fn buffer(&self, size: usize) -> Result<Arc<Buffer>> {
        let buffer = Buffer::new(&self.core, size, MemoryLocation::GpuOnly)?;
        if buffer.is_mapped() {
            buffer.with_bytes(|bytes| bytes.fill(0))?;
        } else {
            // SAFETY: the command buffer is recording, and the buffer is held until it has run.
            lock(&self.batch).record(&[&buffer], |device, commands| unsafe {
                device.cmd_fill_buffer(commands, buffer.raw, 0, vk::WHOLE_SIZE, 0);
            })?;
        }
        Ok(buffer)
    }

    pub fn write(&self, buffer: &Arc<Buffer>, start: usize, bytes: &[u8], counters: &Counters) -> Result<()> {
        if buffer.is_mapped() {
            return self.when_idle(buffer, |own| own[start..][..bytes.len()].copy_from_slice(bytes));
        }
        count(&counters.staged, bytes.len());
        for (piece, start) in bytes.chunks(STAGING_BYTES).zip((start..).step_by(STAGING_BYTES)) {
            let staging = Buffer::new(&self.core, piece.len(), MemoryLocation::CpuToGpu)?;
            staging.with_bytes(|own| own.copy_from_slice(piece))?;
            self.copy(&staging, 0..piece.len(), buffer, start)?;
        }
        Ok(())
    }

    pub fn read(
        &self,
        buffer: &Arc<Buffer>,
        start: usize,
        bytes: &mut [u8],
        counters: &Counters,
    ) -> Result<()> {
        if buffer.is_mapped() {
            return self.when_idle(buffer, |own| bytes.copy_from_slice(&own[start..][..bytes.len()]));
        }
        count(&counters.staged, bytes.len());
        for (piece, start) in bytes.chunks_mut(STAGING_BYTES).zip((start..).step_by(STAGING_BYTES)) {
            let staging = Buffer::new(&self.core, piece.len(), MemoryLocation::GpuToCpu)?;
            self.copy(buffer, start..start + piece.len(), &staging, 0)?;
            self.when_idle(&staging, |own| piece.copy_from_slice(own))?;
        }
        Ok(())
    }

    /// Lets `access` reach the bytes of `buffer`, once the commands that use it have run.
    fn when_idle(&self, buffer: &Buffer, access: impl FnOnce(&mut [u8])) -> Result<()> {
        let mut batch = lock(&self.batch);
        if buffer.last_batch.load(Ordering::Relaxed) == batch.number {
            batch.run()?;
        }
        buffer.with_bytes(access)
    }

    /// The buffers are different, and both ranges are in bounds and not empty.
    pub fn copy(
        &self,
        source: &Arc<Buffer>,
        range: Range<usize>,
        target: &Arc<Buffer>,
        start: usize,
    ) -> Result<()> {
        let region = vk::BufferCopy {
            src_offset: range.start as u64,
            dst_offset: start as u64,
            size: range.len() as u64,
        };
        // SAFETY: the command buffer is recording, the caller has checked the region, and the buffers are held.
        lock(&self.batch).record(&[source, target], |device, commands| unsafe {
            device.cmd_copy_buffer(commands, source.raw, target.raw, &[region]);
        })
    }

    /// Queues a launch. If it `is_timed`, this waits for it, and gives its time.
    pub fn dispatch(
        &self,
        pipeline: &Arc<Pipeline>,
        bindings: &Bindings,
        groups: [u32; 3],
        is_timed: bool,
    ) -> Result<Option<Duration>> {
        let mut batch = lock(&self.batch);
        if is_timed || !batch.has_room(pipeline, bindings, self.alignment()) {
            batch.run()?;
        }
        let (sets, mut buffers) = batch.descriptor_sets(pipeline, &bindings.descriptors, self.alignment())?;
        for buffer in &bindings.addressed {
            buffers.push(raw(&buffer.raw)?.clone());
        }
        batch.held.push(pipeline.clone());
        let timestamps = Some(batch.timestamps).filter(|_| is_timed && self.timestamp_bits > 0);
        // SAFETY: the command buffer is recording. The sets and the constants fit the layout, which was made from the same
        // reflection. That the kernel stays inside its buffers is the promise of whoever launches it.
        batch.record(&buffers.iter().collect::<Vec<_>>(), |device, commands| unsafe {
            let (point, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
            device.cmd_bind_pipeline(commands, point, pipeline.raw);
            if !sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, point, pipeline.layout, 0, &sets, &[]);
            }
            if !bindings.push_constants.is_empty() {
                device.cmd_push_constants(commands, pipeline.layout, stage, 0, &bindings.push_constants);
            }
            if let Some(pool) = timestamps {
                device.cmd_reset_query_pool(commands, pool, 0, 2);
                device.cmd_write_timestamp(commands, vk::PipelineStageFlags::TOP_OF_PIPE, pool, 0);
            }
            device.cmd_dispatch(commands, groups[0], groups[1], groups[2]);
            if let Some(pool) = timestamps {
                device.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, 1);
            }
        })?;
        if is_timed { self.time(&mut batch, timestamps).map(Some) } else { Ok(None) }
    }

    /// Runs a batch of one launch, and gives its time by the device's clock if it has one.
    fn time(&self, batch: &mut Batch, timestamps: Option<vk::QueryPool>) -> Result<Duration> {
        let start = Instant::now();
        batch.run()?;
        let Some(pool) = timestamps else { return Ok(start.elapsed()) };
        let (mut ticks, flags) = ([0u64; 2], vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
        // SAFETY: the batch has written both queries, and each result takes 64 bits.
        unsafe { self.core.device.get_query_pool_results(pool, 0, &mut ticks, flags) }
            .trying_to("read its clock")?;
        let elapsed = spvlower::ir::zero_extend(ticks[1].wrapping_sub(ticks[0]) as i64, self.timestamp_bits);
        Ok(Duration::from_nanos((elapsed as f64 * f64::from(self.core.limits.timestamp_period)) as u64))
    }
}
