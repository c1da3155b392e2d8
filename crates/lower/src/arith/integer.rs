//! The ops on integers.
//!
//! Overflow flags are dropped. A broken promise gives poison in the source, which is harmless while it goes unused,
//! but under `NoSignedWrap` it is undefined behaviour.

use spvlower_dialects::arith::{self, IntPredicate};

use super::elementwise;
use crate::{Extension, Num, Patterns};

pub(super) fn populate(patterns: &mut Patterns) {
    elementwise! { patterns, arith:
        AddI |[a, b]| a + b;
        SubI |[a, b]| a - b;
        MulI |[a, b]| a * b;
        DivSI |[a, b]| a.sdiv(b);
        DivUI |[a, b]| a.udiv(b);
        CeilDivSI |[a, b]| a.ceil_sdiv(b);
        CeilDivUI |[a, b]| a.ceil_udiv(b);
        FloorDivSI |[a, b]| a.floor_sdiv(b);
        RemSI |[a, b]| a.srem(b);
        RemUI |[a, b]| a.urem(b);
        AndI |[a, b]| a & b;
        OrI |[a, b]| a | b;
        XOrI |[a, b]| a ^ b;
        ShLI |[a, b]| a << b;
        ShRSI |[a, b]| a.sar(b);
        ShRUI |[a, b]| a >> b;
        MaxSI |[a, b]| a.smax(b);
        MaxUI |[a, b]| a.umax(b);
        MinSI |[a, b]| a.smin(b);
        MinUI |[a, b]| a.umin(b);
    }
    patterns
        .add(|_: arith::MulSIExtended, m| m.elementwise_many(|[a, b]| a.widening_mul(b, Extension::Sign)))
        .add(|_: arith::MulUIExtended, m| m.elementwise_many(|[a, b]| a.widening_mul(b, Extension::Zero)))
        .add(|_: arith::AddUIExtended, m| m.elementwise_many(carrying_add))
        .add(|op: arith::CmpI, m| {
            let predicate = op.predicate(&m);
            m.elementwise(|[a, b]| compare(predicate, a, b))
        });
}

fn carrying_add([a, b]: [Num<'_>; 2]) -> [Num<'_>; 2] {
    let sum = a + b;
    [sum, sum.ult(b)]
}

pub(crate) fn compare<'e>(predicate: IntPredicate, a: Num<'e>, b: Num<'e>) -> Num<'e> {
    match predicate {
        IntPredicate::Eq => a.eq(b),
        IntPredicate::Ne => a.ne(b),
        IntPredicate::Slt => a.slt(b),
        IntPredicate::Sle => a.sle(b),
        IntPredicate::Sgt => a.sgt(b),
        IntPredicate::Sge => a.sge(b),
        IntPredicate::Ult => a.ult(b),
        IntPredicate::Ule => a.ule(b),
        IntPredicate::Ugt => a.ugt(b),
        IntPredicate::Uge => a.uge(b),
    }
}
