//! Runs SPIR-V on real drivers through `spvlower-run`, for the tests and tools of spvlower.
//!
//! Drivers are loaded at run time. [`targets`] lists those that are there and says which are not; when `CI` is set,
//! a missing one is a failure. Everything here panics on failure, with what a test's reader needs to know.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `SPVLOWER_TEST_TARGETS` | The targets to use, among `minimal,full,newest,wgpu,wgpu-full,opencl`. All by default. |
//! | `SPVLOWER_SPIRV_VAL` | The validator. `spirv-val` on the `PATH` by default. |
//! | `SPVLOWER_VULKAN_LOADER` | The Vulkan loader library. The system's by default. |
//! | `SPVLOWER_VULKAN_DEVICE` | Part of the name of the device to use. A discrete GPU, else the first, by default. |

pub mod any_input;
mod compile;
mod data;
mod interface;
mod job;
pub mod math;
mod offer;
mod pipeline;
mod random;
mod strict;
mod target;
mod tools;
mod wgpu;
mod worker;

use std::io::Write;

pub use compile::kernel;
pub use data::{Arg, Element, Output};
pub use half::{bf16, f16};
pub use pipeline::Pipeline;
pub use random::RandomKernel;
pub use target::{TestTarget, targets, vulkan_device, vulkan_targets};
pub use tools::{assemble, disassemble, has_tools, validate};

/// A driver's failure.
type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Gives what was looked for, or says loudly that the tests which need it are skipped.
fn or_skip<T>(what: &str, found: Fallible<T>) -> Option<T> {
    found
        .inspect_err(|why| {
            let message = format!(
                "the tests that need {what} ({why}).\n\
                 To run them, install micromamba, mamba or conda and use scripts/test, which fetches the drivers."
            );
            assert!(std::env::var_os("CI").is_none(), "CI may not skip {message}");
            // The test runner hides what `eprintln!` writes in a test that passes.
            let _ = writeln!(std::io::stderr(), "\nWARNING: SKIPPING {message}\n");
        })
        .ok()
}
