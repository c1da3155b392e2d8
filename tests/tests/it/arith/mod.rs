//! `arith`, `index`, `complex` and `ub`.

mod complex;
mod faults;
mod floats;
mod formats;
mod integers;
mod programs;
mod wide_constants;

use std::fmt::Write;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use spvlower_tests::{Arg, TestTarget, kernel};

/// A kernel that computes a few results from each row of a table.
///
/// Every number travels as an `i64`, so a narrow one arrives with whatever was above it, and leaves as its bits.
#[derive(Default)]
struct Table {
    inputs: Vec<Vec<u64>>,
    /// The name and the type of each input, then of each result.
    names: Vec<(String, String)>,
    body: String,
}

impl Table {
    fn input(&mut self, name: &str, ty: &str, column: impl IntoIterator<Item = u64>) {
        self.inputs.push(column.into_iter().collect());
        self.names.push((name.into(), ty.into()));
    }

    /// Adds a line, in which `$T` is the type `T` in as many lanes as the kernel has.
    fn line(&mut self, text: &str) {
        writeln!(self.body, "{text}").unwrap();
    }

    fn output(&mut self, name: &str, ty: &str) {
        self.names.push((name.into(), ty.into()));
    }

    /// Adds an op, given without its result, and makes that an output.
    fn result(&mut self, op: &str, ty: &str) {
        let name = format!("r{}", self.names.len());
        self.line(&format!("%{name} = {op}"));
        self.output(&name, ty);
    }

    /// The column of each output. An invocation takes `lanes` rows at once, as vectors if there are several.
    fn run(&self, target: &TestTarget, lanes: usize) -> Vec<Vec<u64>> {
        let rows = self.inputs[0].len();
        let padded = rows.next_multiple_of(64 * lanes);
        let columns = self.inputs.iter().flat_map(|column| column.iter().copied().cycle().take(padded));
        let outputs = self.names.len() - self.inputs.len();
        let args = [Arg::buffer(&columns.collect::<Vec<_>>()), Arg::zeros::<u64>(outputs * padded)];
        let found = target.run(&self.source(padded, lanes), [(padded / lanes / 64) as u32, 1, 1], &args);
        found.get::<u64>(1).chunks(padded).map(|column| column[..rows].to_vec()).collect()
    }

    fn source(&self, rows: usize, lanes: usize) -> String {
        let (inputs, outputs) = self.names.split_at(self.inputs.len());
        let [from, to] = [inputs, outputs].map(|names| format!("memref<{}x{rows}xi64>", names.len()));
        let mut text =
            format!("%lanes = arith.constant {lanes} : index\n%row = arith.muli %i, %lanes : index\n");
        for column in 0..self.names.len() {
            text += &format!("%at{column} = arith.constant {column} : index\n");
        }
        let (dialect, vector) = if lanes == 1 { ("memref", "") } else { ("vector", ", $i64") };
        for (column, (name, ty)) in inputs.iter().enumerate() {
            let bits = format!("i{}", width(ty));
            text += &format!("%{name}.64 = {dialect}.load %in[%at{column}, %row] : {from}{vector}\n");
            text += &cast(&format!("{name}.bits"), "trunci", &format!("{name}.64"), "i64", &bits);
            text += &cast(name, "bitcast", &format!("{name}.bits"), &bits, ty);
        }
        text += &self.body;
        for (column, (name, ty)) in outputs.iter().enumerate() {
            let bits = format!("i{}", width(ty));
            text += &cast(&format!("out{column}.bits"), "bitcast", name, ty, &bits);
            text += &cast(&format!("out{column}"), "extui", &format!("out{column}.bits"), &bits, "i64");
            text += &format!("{dialect}.store %out{column}, %out[%at{column}, %row] : {to}{vector}\n");
        }
        kernel(&format!("%in: {from}, %out: {to}"), 64, &shaped(&text, lanes))
    }
}

/// A line that casts a value. Between equal types it is a bitcast, which does nothing.
fn cast(result: &str, op: &str, value: &str, from: &str, to: &str) -> String {
    let op = if from == to { "bitcast" } else { op };
    format!("%{result} = arith.{op} %{value} : ${from} to ${to}\n")
}

/// Replaces each `$T`.
fn shaped(text: &str, lanes: usize) -> String {
    let mut pieces = text.split('$');
    let start = pieces.next().unwrap().to_owned();
    pieces.fold(start, |done, piece| {
        let (ty, rest) = piece.split_at(piece.find(|c: char| !c.is_alphanumeric()).unwrap_or(piece.len()));
        if lanes == 1 { done + piece } else { format!("{done}vector<{lanes}x{ty}>{rest}") }
    })
}

/// The first number in the name of a type.
fn width(ty: &str) -> u32 {
    if ty == "tf32" {
        return 19;
    }
    ty.split(char::is_alphabetic).find_map(|digits| digits.parse().ok()).unwrap()
}

/// The same random words on every run.
fn random() -> impl Iterator<Item = u64> {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    std::iter::repeat_with(move || rng.next_u64())
}

/// A target that emulates everything, one that emulates little, and OpenCL.
fn main_targets() -> Vec<TestTarget> {
    [TestTarget::minimal(), TestTarget::full(), TestTarget::opencl()].into_iter().flatten().collect()
}

/// The full Vulkan target, less each of these sets of capabilities.
fn partial_targets(lacking: &[&[&str]]) -> Vec<TestTarget> {
    lacking.iter().filter_map(|lacking| Some(TestTarget::full()?.without(lacking))).collect()
}
