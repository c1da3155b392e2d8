//! The process that talks to the OpenCL driver. It serves requests until its input ends.
//!
//! | Request | Reply |
//! |---|---|
//! | nothing | the device's offer |
//! | a job, and the bytes of each argument | its report, and the bytes of each argument |
//!
//! Each reply ends with one more part: an error message, empty on success.
#![expect(unsafe_code, reason = "it runs before `main`")]

use std::io;

use spvlower_run::{Api, Device};

use super::message::{self, Message};
use crate::Fallible;
use crate::job::{Job, Loaded};
use crate::offer::Offer;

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
    let (device, mut loaded) = (Device::open(Api::OpenCl), None);
    while let Ok(request) = message::read(&mut io::stdin().lock()) {
        let outcome = device.as_ref().map_err(|problem| problem.clone().into());
        let (mut reply, problem) = match outcome.and_then(|device| serve(device, &mut loaded, request)) {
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

fn serve(device: &Device, loaded: &mut Option<Loaded>, mut request: Message) -> Fallible<Message> {
    if request.is_empty() {
        return Ok(vec![serde_json::to_vec(&Offer::of(device.info()))?]);
    }
    let mut job: Job = serde_json::from_slice(&request.remove(0))?;
    job.args.iter_mut().zip(request).for_each(|(arg, bytes)| arg.bytes = bytes);
    let report = job.perform(device, loaded)?;
    Ok([serde_json::to_vec(&report)?].into_iter().chain(report.buffers).collect())
}
