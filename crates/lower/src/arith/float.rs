//! The ops on floats.

use spvlower_dialects::arith::{self, AtomicKind, FastMath, FloatPredicate};
use spvlower_ir::Op;
use spvlower_rewrite::Outcome;
use spvlower_spirv::Opcode;

use crate::{Element, Emitter, Matcher, Num, Patterns};

pub(super) fn populate(patterns: &mut Patterns) {
    patterns
        .add_for(arith::AddF::DEF, |op, m| binary(op, m, |a, b, _| a + b))
        .add_for(arith::SubF::DEF, |op, m| binary(op, m, |a, b, _| a - b))
        .add_for(arith::MulF::DEF, |op, m| binary(op, m, |a, b, _| a * b))
        .add_for(arith::DivF::DEF, |op, m| binary(op, m, |a, b, flags| a.quotient(b, flags)))
        .add_for(arith::RemF::DEF, |op, m| binary(op, m, |a, b, flags| a.remainder(b, flags)))
        .add(|_: arith::NegF, m| m.elementwise(|[a]| -a))
        .add(lower_comparison);
    for (def, kind) in [
        (arith::MaximumF::DEF, AtomicKind::MaximumF),
        (arith::MinimumF::DEF, AtomicKind::MinimumF),
        (arith::MaxNumF::DEF, AtomicKind::MaxNumF),
        (arith::MinNumF::DEF, AtomicKind::MinNumF),
    ] {
        patterns.add_for(def, move |op, m| binary(op, m, |a, b, flags| a.combine_with(kind, b, flags)));
    }
}

#[inline]
fn binary(
    op: Op,
    m: Matcher<'_>,
    compute: impl for<'e> Fn(Num<'e>, Num<'e>, FastMath) -> Num<'e>,
) -> Outcome {
    let flags = FastMath::of(&m, op);
    m.elementwise(|[a, b]| with_flags(a.emitter(), flags, || compute(a, b, flags)))
}

/// Runs `body` with the driver free to contract and reorder its arithmetic, if `flags` allow both. SPIR-V has one
/// decoration against the two.
#[inline]
pub(crate) fn with_flags<R>(e: Emitter<'_>, flags: FastMath, body: impl FnOnce() -> R) -> R {
    if flags.contains(FastMath::CONTRACT | FastMath::REASSOC) {
        e.with_exactness(false, body)
    } else {
        body()
    }
}

fn lower_comparison(op: arith::CmpF, m: Matcher<'_>) -> Outcome {
    use FloatPredicate::*;
    let has_no_nan = FastMath::of(&m, op.op()).contains(FastMath::NNAN);
    let constant = |m: Matcher<'_>, holds: bool| {
        m.elementwise(|[a, _]| a.emitter().constant(a.ty().with(Element::BOOL), holds))
    };
    let opcode = match op.predicate(&m) {
        predicate @ (True | False) => return constant(m, predicate == True),
        predicate @ (Ord | Uno) if has_no_nan => return constant(m, predicate == Ord),
        Ord => return m.elementwise(|[a, b]| !unordered(a, b)),
        Uno => return m.elementwise(|[a, b]| unordered(a, b)),
        Oeq => Opcode::FOrdEqual,
        Ogt => Opcode::FOrdGreaterThan,
        Oge => Opcode::FOrdGreaterThanEqual,
        Olt => Opcode::FOrdLessThan,
        Ole => Opcode::FOrdLessThanEqual,
        One => Opcode::FOrdNotEqual,
        Ueq => Opcode::FUnordEqual,
        Ugt => Opcode::FUnordGreaterThan,
        Uge => Opcode::FUnordGreaterThanEqual,
        Ult => Opcode::FUnordLessThan,
        Ule => Opcode::FUnordLessThanEqual,
        Une => Opcode::FUnordNotEqual,
    };
    m.elementwise(|[a, b]| a.float_test(opcode, b))
}

fn unordered<'e>(a: Num<'e>, b: Num<'e>) -> Num<'e> {
    if a.is_same(b) { a.is_nan() } else { a.is_nan() | b.is_nan() }
}
