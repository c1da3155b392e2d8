//! OpenCL, run in worker processes.
//!
//! PoCL and lavapipe each bring an LLVM, and two of those crash in one process. So this program is started again
//! as a [`worker`], which also confines a crash of the driver to the test that caused it.

mod message;
mod worker;

use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use message::Message;

use crate::data::Kind;
use crate::interface::{Interface, to_bytes};
use crate::pipeline::Launch;
use crate::target::Offer;
use crate::{Element, Fallible, Output, or_skip};

struct Worker {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Worker {
    fn start() -> Fallible<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut process =
            command.env(worker::FLAG, "1").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, replies) = process.stdin.take().zip(process.stdout.take()).ok_or("no pipes")?;
        Ok(Self { process, requests, replies: BufReader::new(replies) })
    }
}

/// Has an idle worker, or a new one, serve a request.
fn ask(request: &Message) -> Fallible<Message> {
    static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);

    let worker = idle().pop();
    let mut worker = worker.map_or_else(Worker::start, Ok)?;
    let sent = message::write(&mut worker.requests, request);
    let Ok(mut reply) = sent.and_then(|()| message::read(&mut worker.replies)) else {
        return Err(format!("the driver's process ended with {}", worker.process.wait()?).into());
    };
    idle().push(worker);
    match reply.pop() {
        Some(problem) if !problem.is_empty() => Err(String::from_utf8_lossy(&problem).into()),
        _ => Ok(reply),
    }
}

/// What the first device that reads SPIR-V offers.
pub(crate) fn offer() -> Option<Offer> {
    static OFFER: LazyLock<Option<Offer>> = LazyLock::new(|| or_skip("OpenCL", describe()));
    OFFER.clone()
}

fn describe() -> Fallible<Offer> {
    let reply = ask(&Message::new())?;
    let [device_name, extensions] = [0, 1].map(|part| String::from_utf8_lossy(&reply[part]).into_owned());
    let mut capabilities = vec!["Kernel", "Addresses", "Linkage", "Int8", "Int16", "Int64", "Vector16"];
    for (extension, capability) in [("cl_khr_fp64", "Float64"), ("cl_khr_int64_base_atomics", "Int64Atomics")]
    {
        capabilities.extend(extensions.contains(extension).then_some(capability));
    }
    Ok(Offer { device_name, capabilities, extensions: Vec::new(), subgroup_size: 8 })
}

pub(crate) struct Pipeline {
    module: Vec<u8>,
    interface: Interface,
}

impl Pipeline {
    pub fn new(words: &[u32], interface: Interface) -> Fallible<Self> {
        let module = to_bytes(words);
        ask(&vec![module.clone()])?;
        Ok(Self { module, interface })
    }

    pub fn run(&self, launch: &Launch<'_>) -> Fallible<Output> {
        let shape = [&self.interface.workgroup_size[..], &launch.groups, &[launch.repeats as u32]].concat();
        let is_buffer = launch.args.iter().map(|arg| u8::from(arg.kind == Kind::Buffer)).collect();
        let mut request =
            vec![self.module.clone(), self.interface.entry.as_bytes().into(), to_bytes(&shape), is_buffer];
        request.extend(launch.args.iter().map(|arg| match arg.kind {
            Kind::Buffer => arg.padded(),
            _ => arg.bytes.clone(),
        }));

        let mut buffers = ask(&request)?;
        let time = Duration::from_nanos(u64::read(&buffers.remove(0)));
        buffers.iter_mut().zip(launch.args).for_each(|(buffer, arg)| buffer.truncate(arg.bytes.len()));
        Ok(Output { buffers, time })
    }
}
