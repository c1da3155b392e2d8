//! OpenCL, through opencl3. One in-order queue takes all the work.
#![expect(unsafe_code, reason = "it calls the driver")]

mod describe;

use std::ops::Range;
use std::ptr;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::error_codes::ClError;
use opencl3::kernel::{
    CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, Kernel, get_kernel_sub_group_info, set_kernel_arg,
};
use opencl3::memory::{CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;
use rustc_hash::FxHashMap;
use spvlower::reflect::Api;

use super::loader::Search;
use super::operands::{Bindings, Parameter};
use super::{
    Context, Counters, DeviceError, DeviceInfo, DeviceOptions, RawBuffer, Result, count, foreign_buffer, lock,
};

const LOADER: Search = Search {
    name: if cfg!(windows) {
        "OpenCL.dll"
    } else if cfg!(target_vendor = "apple") {
        "/System/Library/Frameworks/OpenCL.framework/OpenCL"
    } else {
        "libOpenCL.so.1"
    },
    override_variable: "OPENCL_DYLIB_PATH",
    driver_variables: &["OCL_ICD_VENDORS"],
    manifest_folder: "etc/OpenCL/vendors",
};

/// The devices that read SPIR-V. They are found once, since some loaders are not safe to start from two threads.
fn devices() -> Result<&'static [(Device, DeviceInfo)]> {
    static DEVICES: LazyLock<Result<Vec<(Device, DeviceInfo)>, String>> = LazyLock::new(|| {
        // opencl3 opens the loader by its name, which finds one that is already open.
        // SAFETY: the library is the system's OpenCL loader, or one that the user's environment names.
        std::mem::forget(LOADER.first(|path| unsafe { libloading::Library::new(path) })?);
        let platforms = opencl3::platform::get_platforms().map_err(|error| error.to_string())?;
        let ids = platforms
            .iter()
            .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
        Ok(ids.map(Device::new).filter_map(|device| Some((device, describe::describe(&device)?))).collect())
    });
    DEVICES.as_deref().map_err(|reason| DeviceError::NoDriver { api: Api::OpenCl, reason: reason.clone() })
}

pub(super) fn list() -> Result<Vec<DeviceInfo>> {
    Ok(devices()?.iter().map(|(_, info)| info.clone()).collect())
}

pub(super) fn open(options: &DeviceOptions) -> Result<(DeviceInfo, Queue)> {
    let devices = devices()?;
    let (device, info) =
        &devices[options.choose(Api::OpenCl, &devices.iter().map(|(_, info)| info).collect::<Vec<_>>())?];
    let context = opencl3::context::Context::from_device(device).trying_to("open the device")?;
    let raw = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE).trying_to("make a queue")?;
    Ok((info.clone(), Queue { raw, context, device: *device }))
}

pub(super) struct Queue {
    raw: CommandQueue,
    context: opencl3::context::Context,
    device: Device,
}

/// The driver keeps the memory until the commands that use it have run.
pub(super) struct Buffer(Mutex<opencl3::memory::Buffer<u8>>);

/// A binary, and the kernels that have been made from it.
pub(super) struct Program {
    kernels: Mutex<FxHashMap<String, Kernel>>,
    raw: opencl3::program::Program,
    device: Device,
}

impl Queue {
    pub fn finish(&self) -> Result<()> {
        self.raw.finish().trying_to("run its commands")
    }

    /// A buffer of zeros. `size` is a multiple of 16.
    pub fn buffer(&self, size: usize) -> Result<Arc<Buffer>> {
        // SAFETY: there is no host pointer.
        let made = unsafe {
            opencl3::memory::Buffer::create(&self.context, CL_MEM_READ_WRITE, size, ptr::null_mut())
        };
        let mut raw = made.trying_to("make a buffer")?;
        // SAFETY: the range is the whole buffer, and the pattern is copied at once.
        unsafe { self.raw.enqueue_fill_buffer(&mut raw, &[0u8; 16], 0, size, &[]) }
            .trying_to("clear a buffer")?;
        Ok(Arc::new(Buffer(Mutex::new(raw))))
    }

    pub fn write(&self, buffer: &Buffer, start: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call blocks until it is done with `bytes`, and the driver checks the range.
        unsafe { self.raw.enqueue_write_buffer(&mut lock(&buffer.0), CL_BLOCKING, start, bytes, &[]) }
            .map(drop)
            .trying_to("write a buffer")
    }

    pub fn read(&self, buffer: &Buffer, start: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the call blocks until it is done with `bytes`, and the driver checks the range.
        unsafe { self.raw.enqueue_read_buffer(&lock(&buffer.0), CL_BLOCKING, start, bytes, &[]) }
            .map(drop)
            .trying_to("read a buffer")
    }

    pub fn copy(&self, source: &Buffer, range: Range<usize>, target: &Buffer, start: usize) -> Result<()> {
        let (source, target) = (lock(&source.0).get(), lock(&target.0).get());
        // SAFETY: the caller keeps both buffers alive through the call, there are no events, and the driver checks the ranges.
        let event = unsafe {
            opencl3::command_queue::enqueue_copy_buffer(
                self.raw.get(),
                source,
                target,
                range.start,
                start,
                range.len(),
                0,
                ptr::null(),
            )
        };
        event.map(|event| drop(opencl3::event::Event::new(event))).map_err(ClError).trying_to("copy a buffer")
    }

    pub fn program(&self, words: &[u32]) -> Result<Program> {
        let mut raw = opencl3::program::Program::create_from_il(&self.context, bytemuck::cast_slice(words))
            .trying_to("load the binary")?;
        let built = raw.build(self.context.devices(), "");
        let with_log = |error| {
            format!("{error}\n{}", raw.get_build_log(self.device.id()).unwrap_or_default()).trim().to_owned()
        };
        built.map_err(with_log).trying_to("build the binary")?;
        Ok(Program { kernels: Mutex::default(), raw, device: self.device })
    }

    /// Queues a launch. If it `is_timed`, this waits for it, and gives its time.
    pub fn dispatch(
        &self,
        (program, entry): (&Program, &str),
        bindings: &Bindings,
        [groups, size]: [[u32; 3]; 2],
        is_timed: bool,
        counters: &Counters,
    ) -> Result<Option<Duration>> {
        let local = size.map(|size| size as usize);
        let global = [0, 1, 2].map(|axis| local[axis].saturating_mul(groups[axis] as usize));
        let event = program.with_kernel(entry, counters, |kernel| {
            bindings
                .parameters
                .iter()
                .try_for_each(|(index, parameter)| set_parameter(kernel, *index, parameter))?;
            // SAFETY: both arrays have three sizes. That the kernel stays inside its buffers is the promise of whoever launches it.
            unsafe {
                self.raw.enqueue_nd_range_kernel(
                    kernel.get(),
                    3,
                    ptr::null(),
                    global.as_ptr(),
                    local.as_ptr(),
                    &[],
                )
            }
            .trying_to("launch a kernel")
        })?;
        if !is_timed {
            return Ok(None);
        }
        let times = event
            .wait()
            .and_then(|()| Ok((event.profiling_command_start()?, event.profiling_command_end()?)));
        times
            .map(|(start, end)| Some(Duration::from_nanos(end.saturating_sub(start))))
            .trying_to("time a kernel")
    }
}

fn set_parameter(kernel: &Kernel, index: u32, parameter: &Parameter) -> Result<()> {
    let memory;
    let (size, value) = match parameter {
        Parameter::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
        Parameter::Local(bytes) => (*bytes, ptr::null()),
        Parameter::Buffer(buffer) => {
            let RawBuffer::OpenCl(raw) = &buffer.raw else { return Err(foreign_buffer()) };
            memory = lock(&raw.0).get();
            (size_of_val(&memory), ptr::from_ref(&memory).cast())
        }
    };
    // SAFETY: `value` is null or points to `size` bytes, which are copied at once. The reflection says which it takes.
    unsafe { set_kernel_arg(kernel.get(), index, size, value) }.map_err(ClError).trying_to("pass an argument")
}

impl Program {
    /// Lets `work` have a kernel to itself, since its parameters are state.
    fn with_kernel<T>(
        &self,
        name: &str,
        counters: &Counters,
        work: impl FnOnce(&Kernel) -> Result<T>,
    ) -> Result<T> {
        let mut kernels = lock(&self.kernels);
        if !kernels.contains_key(name) {
            // opencl3 panics at a NUL.
            std::ffi::CString::new(name).trying_to("name a kernel")?;
            kernels.insert(name.into(), Kernel::create(&self.raw, name).trying_to("find a kernel")?);
            count(&counters.pipelines, 1);
        }
        work(&kernels[name])
    }

    pub fn subgroup_size(
        &self,
        name: &str,
        workgroup_size: [u32; 3],
        counters: &Counters,
    ) -> Result<Option<u32>> {
        let local = workgroup_size.map(|size| size as usize);
        self.with_kernel(name, counters, |kernel| {
            let query = CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE;
            let answer = get_kernel_sub_group_info(
                kernel.get(),
                self.device.id(),
                query,
                size_of_val(&local),
                local.as_ptr().cast(),
            );
            Ok(answer
                .ok()
                .and_then(|answer| u32::try_from(usize::from(answer)).ok())
                .filter(|&lanes| lanes > 0))
        })
    }
}
