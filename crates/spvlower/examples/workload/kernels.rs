//! The modules that speed is measured on. Every value depends on a load and reaches a store, so no op is dead.

use spvlower::prelude::*;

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

/// A module of `kernels` kernels, each a chain of `rounds` rounds.
pub fn build(kernels: usize, rounds: i64) -> Module {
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
