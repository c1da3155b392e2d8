//! The ops on floats.

use spvlower_dialects::arith::{self, AtomicKind, FastMath, FloatPredicate};
use spvlower_rewrite::Outcome;
use spvlower_spirv::Opcode;

use super::elementwise;
use crate::{Element, Matcher, Num, Patterns};

pub(super) fn populate(patterns: &mut Patterns) {
    elementwise! { patterns, arith:
        AddF |[a, b]| a + b;
        SubF |[a, b]| a - b;
        MulF |[a, b]| a * b;
        DivF |[a, b]| a / b;
        NegF |[a]| -a;
    }
    for (def, kind) in [
        (arith::MaximumF::DEF, AtomicKind::MaximumF),
        (arith::MinimumF::DEF, AtomicKind::MinimumF),
        (arith::MaxNumF::DEF, AtomicKind::MaxNumF),
        (arith::MinNumF::DEF, AtomicKind::MinNumF),
    ] {
        patterns.add_for(def, move |op, m| {
            let flags = FastMath::of(&m, op);
            m.elementwise(|[a, b]| a.combine_with(kind, b, flags))
        });
    }
    patterns.add(lower_comparison);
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
