//! The `spvlower` command line. It exits with 0 when done, 1 on bad input and 2 on bad usage.

mod compile;
mod devices;
mod expected;
mod files;
mod opt;
mod report;
mod run;
mod text;
mod translate;

use std::ffi::OsString;
use std::process::ExitCode;
use std::thread;

use clap::{Parser, Subcommand};
use report::{Failure, Outcome};

/// How deeply the input's regions, types and attributes may nest.
const NESTING_LIMIT: usize = 4096;
/// Room for that nesting, in a debug build too. Only the pages that are touched cost anything.
const STACK_BYTES: usize = 128 << 20;

/// Lowers MLIR kernels to SPIR-V for Vulkan and OpenCL.
#[derive(Parser)]
#[command(name = "spvlower", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the options of the subcommand that is named are built, which saves a tenth of compiling a small kernel.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Compile the kernels in MLIR text to a SPIR-V binary
    Compile(Box<compile::Options>),
    /// Run a program or one kernel, on the reference interpreter or on a device
    Run(Box<run::Options>),
    /// List the devices that `run` can use, and what they offer
    Devices(devices::Options),
    /// Run passes on MLIR text, as mlir-opt does
    Opt(opt::Options),
    /// Convert between the spirv dialect and SPIR-V binaries, as mlir-translate does
    Translate(translate::Options),
}

fn main() -> ExitCode {
    let Cli { command } = Cli::parse_from(arguments());
    let run = move || match command {
        Command::Compile(options) => compile::run(&options),
        Command::Run(options) => run::run(&options),
        Command::Devices(options) => devices::run(&options),
        Command::Opt(options) => opt::run(&options),
        Command::Translate(options) => translate::run(&options),
    };
    let outcome: Outcome = match worker().spawn(run) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => Err(Failure::io("start a thread", &error)),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

/// A thread that can handle [`NESTING_LIMIT`].
fn worker() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

/// The arguments, with a second dash added to the long flags that MLIR's tools let have one.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|command| command == "opt" || command == "translate") {
        for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
            let Some(flag) = argument.to_str().and_then(|text| text.strip_prefix('-')) else { continue };
            let name = flag.split('=').next().unwrap_or_default();
            if name.len() > 1 && !name.starts_with('-') {
                *argument = format!("--{flag}").into();
            }
        }
    } else if arguments.get(1).is_some_and(|command| command == "run") {
        arguments.iter_mut().for_each(run::shield_negative_number);
    }
    arguments
}
