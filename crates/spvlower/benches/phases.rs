//! What an embedder pays in process: one small kernel from builder calls to words, and each phase on a large module.

#[path = "../examples/workload/kernels.rs"]
mod kernels;

use divan::Bencher;
use divan::counter::ItemsCount;
use kernels::build;
use spvlower::{Compiler, spirv};

/// The large module has this many kernels, of `LARGE_ROUNDS` each.
const LARGE_KERNELS: usize = 500;
const LARGE_ROUNDS: i64 = 7;
/// A kernel of this many rounds has 60 ops.
const SMALL_ROUNDS: i64 = 2;

#[divan::bench(sample_count = 1000)]
fn small_kernel_from_builder_calls_to_words(bencher: Bencher<'_, '_>) {
    let compiler = Compiler::new();
    bencher.bench(|| compiler.compile(build(1, SMALL_ROUNDS)).expect("it compiles"));
}

#[divan::bench(sample_count = 1000)]
fn new_compiler() -> Compiler {
    Compiler::new()
}

/// The counter is the number of source ops.
#[divan::bench(args = ["build", "print", "parse", "verify", "passes", "write", "read"], sample_count = 20)]
fn large_module(bencher: Bencher<'_, '_>, phase: &str) {
    let (compiler, source) = (Compiler::new(), build(LARGE_KERNELS, LARGE_ROUNDS));
    let (text, passes) = (source.to_string(), compiler.passes());
    let lowered = passes.run(source.clone()).expect("it converts");
    let bytes: Vec<u8> =
        compiler.write(&lowered).expect("it is written").into_iter().flat_map(u32::to_le_bytes).collect();
    let bencher = bencher.counter(ItemsCount::new(source.walk(source.root()).count()));
    match phase {
        "build" => bencher.bench(|| build(LARGE_KERNELS, LARGE_ROUNDS)),
        "print" => bencher.bench(|| source.to_string()),
        "parse" => {
            bencher.with_inputs(|| text.clone()).bench_values(|text| compiler.parse("large.mlir", text))
        }
        "verify" => bencher.bench(|| source.verify()),
        "passes" => bencher.with_inputs(|| source.clone()).bench_values(|module| passes.run(module)),
        "write" => bencher.bench(|| compiler.write(&lowered)),
        _ => bencher.bench(|| spirv::deserialize("large.spv", &bytes)),
    }
}

/// From the built module to words.
#[divan::bench(args = [1, 2], sample_count = 20)]
fn large_module_on_threads(bencher: Bencher<'_, '_>, threads: usize) {
    let (compiler, source) = (Compiler::new().threads(threads), build(LARGE_KERNELS, LARGE_ROUNDS));
    bencher
        .with_inputs(|| source.clone())
        .bench_values(|module| compiler.compile(module).expect("it compiles"));
}

/// From text to words, for the small kernel beside 100 MB of weights that it does not read.
#[divan::bench(args = ["resources", "hex", "decimal"], sample_count = 5)]
fn unread_weights(bencher: Bencher<'_, '_>, form: &str) {
    const TY: &str = "memref<125000xf32>";
    let (hex, decimal) = ("0000803F".repeat(125_000), ["1.0e+0"; 125_000].join(", "));
    let (mut text, mut blobs) = (build(1, SMALL_ROUNDS).to_string(), Vec::new());
    for number in 0..100 {
        let value = match form {
            "hex" => format!("dense<\"0x{hex}\">"),
            "decimal" => format!("dense<[{decimal}]>"),
            _ => {
                blobs.push(format!("w{number}: \"0x04000000{hex}\""));
                format!("dense_resource<w{number}>")
            }
        };
        text += &format!("memref.global constant @w{number} : {TY} = {value}\n");
    }
    text += &format!("{{-# dialect_resources: {{ builtin: {{ {} }} }} #-}}", blobs.join(", "));
    let compiler = Compiler::new();
    bencher
        .with_inputs(|| text.clone())
        .bench_values(|text| compiler.build_text("weights.mlir", text).expect("it compiles"));
}

fn main() {
    divan::main();
}
