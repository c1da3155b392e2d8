//! Whole programs on a device, and the check that holds a device to the reference.

mod check;
mod runtime;

use spvlower::Compiler;
use spvlower_run::{Call, Outcome, Runner};
use spvlower_tests::vulkan_device;

/// A runner that checks the Vulkan device, if there is one.
fn checked() -> Option<Runner> {
    Some(Runner::new().device(vulkan_device()?.clone()).check(true))
}

/// A call with arguments as the command line spells them, with spaces between them.
fn call(arguments: &str) -> Call {
    Call::new(arguments.split_whitespace().map(|text| text.parse().unwrap()))
}

fn run(runner: &Runner, source: &str, call: &Call) -> spvlower::Result<Outcome> {
    runner.run(Compiler::new().parse("test.mlir", source).unwrap(), call, &mut std::io::sink())
}
