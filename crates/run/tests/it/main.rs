//! The reference and the arguments of a run, which need no driver.

mod arguments;
mod faults;
mod groups;
mod host;
mod meanings;
mod numbers;

use spvlower::Compiler;
use spvlower_run::{Call, Outcome, Runner};

/// A module with one kernel of `width` invocations to a workgroup. In `body`, `%i` is the global id along x.
fn kernel(parameters: &str, width: u32, body: &str) -> String {
    format!(
        "gpu.module @kernels {{
gpu.func @k({parameters}) kernel attributes {{known_block_size = array<i32: {width}, 1, 1>}} {{
%i = gpu.global_id x
{body}
gpu.return
}}
}}"
    )
}

/// A call with arguments as the command line spells them, with spaces between them.
fn call(arguments: &str) -> Call {
    Call::new(arguments.split_whitespace().map(|text| text.parse().unwrap()))
}

/// What a run gives and prints.
fn try_run(runner: &Runner, source: &str, call: &Call) -> spvlower::Result<(Outcome, String)> {
    let mut printed = Vec::new();
    let module =
        Compiler::new().parse("test.mlir", source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let outcome = runner.run(module, call, &mut printed)?;
    Ok((outcome, String::from_utf8(printed).unwrap()))
}

/// The text of each memref argument, and then of each result.
fn shown(outcome: &Outcome) -> Vec<String> {
    let arrays = outcome.arguments.iter().flatten().map(|output| &output.array).chain(&outcome.results);
    arrays.map(|array| array.to_string().split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
fn run_with(runner: &Runner, source: &str, call: &Call) -> Vec<String> {
    shown(&try_run(runner, source, call).unwrap().0)
}

#[track_caller]
fn run(source: &str, arguments: &str) -> Vec<String> {
    run_with(&Runner::new(), source, &call(arguments))
}

/// Asserts that a run stops with an error that has all of `words`.
#[track_caller]
fn assert_stops(source: &str, call: &Call, words: &[&str]) {
    let error = try_run(&Runner::new(), source, call).expect_err(source).to_string();
    for word in words {
        assert!(error.contains(word), "this should say `{word}`:\n{error}");
    }
}
