//! The `spvlower` command line. It exits with 0 when done, 1 on bad input and 2 on bad usage.

mod code;
mod compile;
mod devices;
mod expected;
mod files;
mod heap;
mod opt;
mod report;
mod run;
mod stack;
mod text;
mod translate;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use report::Failure;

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
    code::advise_around(execute);
    execute()
}

#[inline(never)] // It is laid out apart from `main`.
fn execute() -> ExitCode {
    let Cli { command } = Cli::parse_from(arguments());
    let outcome = match command {
        Command::Compile(options) => stack::on_deep_stack(|| compile::run(&options)),
        Command::Opt(options) => stack::on_deep_stack(|| opt::run(&options)),
        Command::Translate(options) => stack::on_deep_stack(|| translate::run(&options)),
        // A driver may ask the system where its thread's stack is.
        Command::Run(options) => stack::on_worker(|| run::run(&options)),
        Command::Devices(options) => stack::on_worker(|| devices::run(&options)),
    };
    let outcome = outcome.unwrap_or_else(|error| Err(Failure::io("make a stack", &error)));
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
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
