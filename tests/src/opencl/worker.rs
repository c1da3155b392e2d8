//! The process that talks to the OpenCL driver. It serves requests until its input ends.
//!
//! | Request | Reply |
//! |---|---|
//! | nothing | the device's name, its extensions |
//! | a module to build | nothing |
//! | a module, an entry point, the launch's shape, which arguments are buffers, each argument | the time, each argument |
//!
//! Each reply ends with one more part: an error message, empty on success.
#![expect(unsafe_code, reason = "it calls the driver, and runs before `main`")]

use std::{io, ptr};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::message::{self, Message};
use crate::pipeline::least_time;
use crate::{Element, Fallible};

/// The environment variable that makes a process a worker.
pub(super) const FLAG: &str = "SPVLOWER_OPENCL_WORKER";

/// Runs before `main`, so that any program that links this crate can be its own worker.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(not(any(target_vendor = "apple", windows)), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = serve_if_asked;

extern "C" fn serve_if_asked() {
    if std::env::var_os(FLAG).is_none() {
        return;
    }
    let mut driver = Driver::open().map_err(|problem| problem.to_string());
    while let Ok(request) = message::read(&mut io::stdin().lock()) {
        let outcome = driver.as_mut().map_err(|problem| problem.as_str().into());
        let (mut reply, problem) = match outcome.and_then(|driver| driver.serve(request)) {
            Ok(reply) => (reply, String::new()),
            Err(problem) => (Message::new(), problem.to_string()),
        };
        reply.push(problem.into_bytes());
        if message::write(&mut io::stdout(), &reply).is_err() {
            break;
        }
    }
    std::process::exit(0);
}

struct Driver {
    device: Device,
    context: Context,
    queue: CommandQueue,
    /// The last module, and the program made of it.
    built: Option<(Vec<u8>, Program)>,
}

impl Driver {
    fn open() -> Fallible<Self> {
        let device = get_all_devices(CL_DEVICE_TYPE_ALL)?
            .into_iter()
            .map(Device::new)
            .find(|device| device.il_version().is_ok_and(|languages| languages.contains("SPIR-V")))
            .ok_or("no device reads SPIR-V")?;
        let context = Context::from_device(&device)?;
        Ok(Self { device, queue: CommandQueue::create_default(&context, 0)?, context, built: None })
    }

    fn serve(&mut self, mut request: Message) -> Fallible<Message> {
        match &mut request[..] {
            [module] => self.build(module).map(|_| Message::new()),
            [module, entry, shape, is_buffer, args @ ..] => {
                let kernel = Kernel::create(self.build(module)?, str::from_utf8(entry)?)?;
                let shape: Vec<_> = shape.chunks(4).map(|word| u32::read(word) as usize).collect();
                self.launch(&kernel, &shape, is_buffer, args)
            }
            _ => Ok(vec![self.device.name()?.into(), self.device.extensions()?.into()]),
        }
    }

    fn build(&mut self, module: &[u8]) -> Fallible<&Program> {
        let program = match self.built.take() {
            Some((last, program)) if last == module => program,
            _ => {
                let mut program = Program::create_from_il(&self.context, module)?;
                if let Err(error) = program.build(self.context.devices(), "") {
                    return Err(format!("{error}\n{}", program.get_build_log(self.device.id())?).into());
                }
                program
            }
        };
        Ok(&self.built.insert((module.into(), program)).1)
    }

    /// `shape` is the size of a workgroup, the numbers of workgroups, and the number of repeats.
    fn launch(
        &self,
        kernel: &Kernel,
        shape: &[usize],
        is_buffer: &[u8],
        args: &mut [Vec<u8>],
    ) -> Fallible<Message> {
        let (wanted, given) = (kernel.num_args()? as usize, args.len());
        if wanted != given {
            return Err(format!("the kernel has {wanted} parameters, and was given {given}").into());
        }
        let mut buffers = Vec::new();
        for (index, bytes) in args.iter_mut().enumerate() {
            let (size, start) = (bytes.len(), bytes.as_mut_ptr().cast());
            // SAFETY: the driver copies `size` bytes from `start` at once, and each buffer outlives the launch.
            unsafe {
                if is_buffer[index] == 1 {
                    let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
                    let buffer = Buffer::<u8>::create(&self.context, flags, size, start)?;
                    kernel.set_arg(index as u32, &buffer.get())?;
                    buffers.push((index, buffer));
                } else {
                    set_kernel_arg(kernel.get(), index as u32, size, start).map_err(|code| {
                        format!("argument {index} does not fit its parameter (error {code})")
                    })?;
                }
            }
        }

        let global = [0, 1, 2].map(|axis| shape[axis] * shape[3 + axis]);
        let time = least_time(shape[6], || {
            // SAFETY: both arrays have three sizes. That the kernel stays in its buffers is the caller's promise.
            unsafe {
                self.queue.enqueue_nd_range_kernel(
                    kernel.get(),
                    3,
                    ptr::null(),
                    global.as_ptr(),
                    shape.as_ptr(),
                    &[],
                )?
            };
            Ok(self.queue.finish()?)
        })?;
        for (index, buffer) in buffers {
            // SAFETY: the read blocks, and the bytes are as many as the buffer's.
            unsafe { self.queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut args[index], &[])? };
        }
        let time = (time.as_nanos() as u64).to_le_bytes().into();
        Ok([time].into_iter().chain(args.iter_mut().map(std::mem::take)).collect())
    }
}
