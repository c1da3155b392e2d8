//! The ops on integers.
//!
//! Overflow flags are dropped. A broken promise gives poison in the source, which is harmless while it goes unused,
//! but under `NoSignedWrap` it is undefined behaviour.

use spvlower_dialects::arith::{self, IntPredicate};
use spvlower_dialects::index;

use super::elementwise;
use crate::emit::{Extension, Num, Patterns};

/// The ops that `arith` and `index` both have, by their name in each.
macro_rules! shared {
    ($($arith:ident $index:ident $compute:expr;)*) => {
        fn populate_shared(patterns: &mut Patterns) {
            elementwise! { patterns, arith: $($arith $compute;)* }
        }

        /// Adds the patterns for the ops of `index` that `arith` has too.
        pub(crate) fn populate_index(patterns: &mut Patterns) {
            elementwise! { patterns, index: $($index $compute;)* }
        }
    };
}

shared! {
    AddI Add |[a, b]| a + b;
    SubI Sub |[a, b]| a - b;
    MulI Mul |[a, b]| a * b;
    DivSI DivS |[a, b]| a.sdiv(b);
    DivUI DivU |[a, b]| a.udiv(b);
    CeilDivSI CeilDivS |[a, b]| a.ceil_sdiv(b);
    CeilDivUI CeilDivU |[a, b]| a.ceil_udiv(b);
    FloorDivSI FloorDivS |[a, b]| a.floor_sdiv(b);
    RemSI RemS |[a, b]| a.srem(b);
    RemUI RemU |[a, b]| a.urem(b);
    AndI And |[a, b]| a & b;
    OrI Or |[a, b]| a | b;
    XOrI XOr |[a, b]| a ^ b;
    ShLI Shl |[a, b]| a << b;
    ShRSI ShrS |[a, b]| a.sar(b);
    ShRUI ShrU |[a, b]| a >> b;
    MaxSI MaxS |[a, b]| a.smax(b);
    MaxUI MaxU |[a, b]| a.umax(b);
    MinSI MinS |[a, b]| a.smin(b);
    MinUI MinU |[a, b]| a.umin(b);
}

pub(super) fn populate(patterns: &mut Patterns) {
    populate_shared(patterns);
    patterns
        .add(|_: arith::MulSIExtended, m| m.elementwise_many(|[a, b]| a.widening_mul(b, Extension::Sign)))
        .add(|_: arith::MulUIExtended, m| m.elementwise_many(|[a, b]| a.widening_mul(b, Extension::Zero)))
        .add(|_: arith::AddUIExtended, m| m.elementwise_many(carrying_add))
        .add(|_: arith::SubUIExtended, m| m.elementwise_many(|[a, b]| [a - b, a.ult(b)]))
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
