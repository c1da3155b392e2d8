//! What an embedder pays in process: one small kernel from builder calls to words, and each phase on a large module.

use divan::Bencher;
use divan::counter::ItemsCount;
use spvlower::dialects::{arith, gpu, math, memref, scf};
use spvlower::ir::{Builder, Type, Value};
use spvlower::{Compiler, Module, spirv};

/// The large module has this many kernels, of `LARGE_ROUNDS` each.
const LARGE_KERNELS: usize = 500;
const LARGE_ROUNDS: i64 = 7;
/// A kernel of this many rounds has 60 ops.
const SMALL_ROUNDS: i64 = 2;

/// 28 ops: float and integer arithmetic, math, a loop, a branch, and bytes that the default target must emulate.
fn round(b: &mut Builder<'_>, &[floats, bytes, count]: &[Value; 3], x: Value, number: i64) -> Value {
    let [zero, one, mask] = [0, 1, 4095].map(|value| arith::Constant::index(b, value));
    let factor = arith::Constant::float(b, Type::F32, 1.0 / (number + 3) as f64);
    let scaled = arith::MulF::emit(b, x, factor);
    let bits = arith::Bitcast::emit(b, scaled, Type::I32);
    let wide = arith::IndexCast::emit(b, bits, Type::INDEX);
    let at = arith::AndI::emit(b, wide, mask);
    let byte = memref::Load::emit(b, bytes, &[at]);
    let extended = arith::ExtSI::emit(b, byte, Type::I32);
    let sum = arith::AddI::emit(b, extended, bits);
    let zeros = math::CountLeadingZeros::emit(b, sum);
    let narrow = arith::TruncI::emit(b, zeros, Type::I8);
    memref::Store::build(b, narrow, bytes, &[at]);
    let sign = arith::SIToFP::emit(b, sum, Type::F32);
    let grown = math::Exp::emit(b, scaled);
    let signed = math::CopySign::emit(b, grown, sign);
    let total = scf::For::build_with(b, zero, count, one, &[signed], |b, i, carried| {
        let term = memref::Load::emit(b, floats, &[i]);
        [arith::AddF::emit(b, carried[0], term)]
    });
    let total = b.result(total.op());
    let is_less = arith::CmpF::emit(b, total, x, arith::FloatPredicate::Olt);
    let then = |b: &mut Builder<'_>| {
        memref::Store::build(b, total, floats, &[at]);
        [math::Round::emit(b, total)]
    };
    let chosen = scf::If::build_with(b, is_less, &[Type::F32], then, |_| [total]);
    b.result(chosen.op())
}

fn build(kernels: usize, rounds: i64) -> Module {
    let mut m = Module::new();
    let inputs = [m.memref_type(&[4096], Type::F32), m.memref_type(&[4096], Type::I8), Type::INDEX];
    gpu::ModuleOp::build_with(&mut m.builder(), "kernels", |b| {
        for kernel in 0..kernels {
            gpu::Func::build_kernel(b, &format!("kernel{kernel}"), &inputs, [64, 1, 1], |b, arguments| {
                let arguments: &[Value; 3] = arguments.try_into().expect("three inputs");
                let &[floats, ..] = arguments;
                let id = gpu::GlobalId::emit(b, gpu::Dimension::X);
                let first = memref::Load::emit(b, floats, &[id]);
                let last = (0..rounds).fold(first, |x, number| round(b, arguments, x, number));
                memref::Store::build(b, last, floats, &[id]);
            });
        }
    });
    m
}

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

fn main() {
    divan::main();
}
