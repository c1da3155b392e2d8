//! OpenCL, run in worker processes.
//!
//! PoCL and lavapipe each bring an LLVM, and two of those crash in one process. So this program is started again
//! as a worker, which also confines a crash of the driver to the test that caused it.

mod message;
mod serve;

use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use message::Message;

use crate::job::{Job, Report};
use crate::offer::Offer;
use crate::{Fallible, or_skip};

struct Worker {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Worker {
    fn start() -> Fallible<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut process =
            command.env(serve::FLAG, "1").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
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
    Ok(serde_json::from_slice(&ask(&Message::new())?[0])?)
}

/// Does `job` on that device.
pub(crate) fn perform(job: &Job) -> Fallible<Report> {
    let request = [serde_json::to_vec(job)?].into_iter().chain(job.args.iter().map(|arg| arg.bytes.clone()));
    let mut reply = ask(&request.collect())?;
    let buffers = reply.split_off(1);
    Ok(Report { buffers, ..serde_json::from_slice(&reply[0])? })
}
