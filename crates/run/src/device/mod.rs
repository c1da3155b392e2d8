//! Vulkan and OpenCL devices, behind one interface. A launch needs only a binary's words and its reflection.

mod binary;
mod info;
mod loader;
mod opencl;
mod operands;
mod vulkan;

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use binary::{Binary, Dispatch, Operand};
pub use info::{DeviceInfo, DeviceKind};
use spvlower::reflect::Api;

type Result<T, E = DeviceError> = std::result::Result<T, E>;

/// Why a device cannot be had, or cannot do something.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages show what the fields are")]
pub enum DeviceError {
    /// The API's loader, or any driver, is missing.
    #[error("there is no {} driver: {reason}", api_name(*api))]
    NoDriver { api: Api, reason: String },
    /// No device fits the choice.
    #[error("no {} device is `{choice}`; there {}", api_name(*api), list_devices(names))]
    NoDevice { api: Api, choice: String, names: Vec<String> },
    /// A binary or a launch needs what the device lacks. Each item is by the API's name.
    #[error("{device} lacks {}", missing.join(", "))]
    Lacks { device: String, missing: Vec<String> },
    /// The arguments of a call do not fit the reflection, or each other.
    #[error("{0}")]
    Misuse(String),
    /// The driver has refused something.
    #[error("the driver cannot {action}: {reason}")]
    Driver { action: &'static str, reason: String },
}

pub(crate) fn api_name(api: Api) -> &'static str {
    if api == Api::OpenCl { "OpenCL" } else { "Vulkan" }
}

fn list_devices(names: &[String]) -> String {
    let numbered: Vec<String> =
        names.iter().enumerate().map(|(number, name)| format!("{number} ({name})")).collect();
    format!("{} {}", if names.len() == 1 { "is only" } else { "are" }, numbered.join(", "))
}

/// Gives the error of a driver's call what it was for.
trait Context<T> {
    fn trying_to(self, action: &'static str) -> Result<T>;
}

impl<T, E: fmt::Display> Context<T> for Result<T, E> {
    fn trying_to(self, action: &'static str) -> Result<T> {
        self.map_err(|error| DeviceError::Driver { action, reason: error.to_string() })
    }
}

/// Takes a lock, also after a panic in another thread, which leaves nothing here half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How to open a [`Device`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// The device's number in [`Device::list`], or a part of its name. By default it is the first of the fastest kind.
    pub choice: Option<String>,
    /// On Vulkan, copies through staging buffers even where the host can map the device's memory.
    pub always_stage: bool,
}

impl DeviceOptions {
    /// The position of the chosen one among `devices`.
    fn choose(&self, api: Api, devices: &[&DeviceInfo]) -> Result<usize> {
        let Some(choice) = &self.choice else {
            let best = (0..devices.len()).min_by_key(|&number| devices[number].kind);
            return best.ok_or_else(|| DeviceError::NoDriver {
                api,
                reason: "no device can run SPIR-V kernels".into(),
            });
        };
        let by_name =
            || devices.iter().position(|device| device.name.to_lowercase().contains(&choice.to_lowercase()));
        let found = choice
            .parse()
            .map_or_else(|_| by_name(), |number| Some(number).filter(|&number| number < devices.len()));
        let names = || devices.iter().map(|device| device.name.clone()).collect();
        found.ok_or_else(|| DeviceError::NoDevice { api, choice: choice.clone(), names: names() })
    }
}

/// How much a device has been asked to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The bytes that the host has written to buffers.
    pub bytes_written: u64,
    /// The bytes that it has read from them.
    pub bytes_read: u64,
    /// How many of both went through staging buffers.
    pub bytes_staged: u64,
    /// The pipelines, or on OpenCL the kernels, that have been built.
    pub pipelines: u64,
}

#[derive(Default)]
struct Counters {
    written: AtomicU64,
    read: AtomicU64,
    staged: AtomicU64,
    pipelines: AtomicU64,
}

fn count(counter: &AtomicU64, amount: usize) {
    counter.fetch_add(amount as u64, Ordering::Relaxed);
}

/// An open device, with every feature enabled that kernels can use. Its clones are the same device, and threads may share it.
///
/// Work is queued in order. It may not start until a buffer is read, or [`finish`](Self::finish) is called.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    info: DeviceInfo,
    queue: Queue,
    counters: Counters,
}

enum Queue {
    Vulkan(Box<vulkan::Queue>),
    OpenCl(opencl::Queue),
}

impl Device {
    /// The devices of an API that can run SPIR-V kernels.
    pub fn list(api: Api) -> Result<Vec<DeviceInfo>> {
        if api == Api::OpenCl { opencl::list() } else { vulkan::list() }
    }

    /// Opens the best device of an API.
    pub fn open(api: Api) -> Result<Self> {
        Self::open_with(api, &DeviceOptions::default())
    }

    /// Opens a device of an API as `options` say.
    pub fn open_with(api: Api, options: &DeviceOptions) -> Result<Self> {
        let (info, queue) = match api {
            Api::OpenCl => opencl::open(options).map(|(info, queue)| (info, Queue::OpenCl(queue)))?,
            _ => vulkan::open(options).map(|(info, queue)| (info, Queue::Vulkan(Box::new(queue))))?,
        };
        Ok(Self(Arc::new(Shared { info, queue, counters: Counters::default() })))
    }

    /// What it is, and what it offers.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// What it has been asked to do since it was opened.
    pub fn traffic(&self) -> Traffic {
        let Counters { written, read, staged, pipelines } = &self.0.counters;
        let [bytes_written, bytes_read, bytes_staged, pipelines] =
            [written, read, staged, pipelines].map(|counter| counter.load(Ordering::Relaxed));
        Traffic { bytes_written, bytes_read, bytes_staged, pipelines }
    }

    /// A new buffer of `length` zeros.
    pub fn buffer(&self, length: usize) -> Result<Buffer> {
        // A kernel reads whole words, or whole rows of a uniform buffer.
        let padded = length
            .max(1)
            .checked_next_multiple_of(16)
            .filter(|&padded| padded as u64 <= self.info().max_buffer_bytes);
        let padded = padded
            .ok_or_else(|| self.info().lacking(vec![format!("room for a buffer of {length} bytes")]))?;
        let raw = match &self.0.queue {
            Queue::Vulkan(queue) => RawBuffer::Vulkan(queue.buffer(padded)?),
            Queue::OpenCl(queue) => RawBuffer::OpenCl(queue.buffer(padded)?),
        };
        Ok(Buffer { device: self.clone(), length, raw })
    }

    /// Waits for all that has been queued.
    pub fn finish(&self) -> Result<()> {
        match &self.0.queue {
            Queue::Vulkan(queue) => queue.finish(),
            Queue::OpenCl(queue) => queue.finish(),
        }
    }

    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}

/// Memory on a device. Its clones are the same memory.
#[derive(Clone)]
pub struct Buffer {
    device: Device,
    length: usize,
    raw: RawBuffer,
}

#[derive(Clone)]
enum RawBuffer {
    Vulkan(Arc<vulkan::Buffer>),
    OpenCl(Arc<opencl::Buffer>),
}

impl Buffer {
    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.length
    }

    /// Replaces its bytes from `start` on.
    pub fn write(&self, start: usize, bytes: &[u8]) -> Result<()> {
        let counters = &self.device.0.counters;
        self.check_range(start, bytes.len())?;
        count(&counters.written, bytes.len());
        match (&self.device.0.queue, &self.raw) {
            _ if bytes.is_empty() => Ok(()),
            (Queue::Vulkan(queue), RawBuffer::Vulkan(raw)) => queue.write(raw, start, bytes, counters),
            (Queue::OpenCl(queue), RawBuffer::OpenCl(raw)) => queue.write(raw, start, bytes),
            _ => Err(foreign_buffer()),
        }
    }

    /// Waits for the work that has been queued on it, and copies its bytes from `start` on into `bytes`.
    pub fn read(&self, start: usize, bytes: &mut [u8]) -> Result<()> {
        let counters = &self.device.0.counters;
        self.check_range(start, bytes.len())?;
        count(&counters.read, bytes.len());
        match (&self.device.0.queue, &self.raw) {
            _ if bytes.is_empty() => Ok(()),
            (Queue::Vulkan(queue), RawBuffer::Vulkan(raw)) => queue.read(raw, start, bytes, counters),
            (Queue::OpenCl(queue), RawBuffer::OpenCl(raw)) => queue.read(raw, start, bytes),
            _ => Err(foreign_buffer()),
        }
    }

    /// Queues a copy of some bytes of another buffer of the same device, to `start` in this one.
    pub fn copy_from(&self, start: usize, source: &Self, range: Range<usize>) -> Result<()> {
        self.check_range(start, range.len())?;
        source.check_range(range.start, range.len())?;
        match (&self.device.0.queue, &source.raw, &self.raw) {
            _ if self.is(source) => Err(DeviceError::Misuse("a buffer cannot be copied to itself".into())),
            _ if !self.device.is(&source.device) => Err(foreign_buffer()),
            _ if range.is_empty() => Ok(()),
            (Queue::Vulkan(queue), RawBuffer::Vulkan(from), RawBuffer::Vulkan(to)) => {
                queue.copy(from, range, to, start)
            }
            (Queue::OpenCl(queue), RawBuffer::OpenCl(from), RawBuffer::OpenCl(to)) => {
                queue.copy(from, range, to, start)
            }
            _ => Err(foreign_buffer()),
        }
    }

    /// Where kernels find it, if its device has addresses.
    fn address(&self) -> Option<u64> {
        if let RawBuffer::Vulkan(raw) = &self.raw { raw.address() } else { None }
    }

    fn is(&self, other: &Self) -> bool {
        match (&self.raw, &other.raw) {
            (RawBuffer::Vulkan(own), RawBuffer::Vulkan(other)) => Arc::ptr_eq(own, other),
            (RawBuffer::OpenCl(own), RawBuffer::OpenCl(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }

    fn check_range(&self, start: usize, count: usize) -> Result<()> {
        match start.checked_add(count).is_some_and(|end| end <= self.length) {
            true => Ok(()),
            false => Err(DeviceError::Misuse(format!(
                "{count} bytes from byte {start} are not all in a buffer of {}",
                self.length
            ))),
        }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("device", &self.device).field("size", &self.length).finish()
    }
}

fn foreign_buffer() -> DeviceError {
    DeviceError::Misuse("a buffer belongs to another device".into())
}
