//! The patterns for `index`, which is an integer of the target's choosing.

use spvlower_dialects::index;

use crate::arith::{compare, elementwise, lower_constant, resize};
use crate::{Extension, Patterns};

pub(crate) fn populate(patterns: &mut Patterns) {
    elementwise! { patterns, index:
        Add |[a, b]| a + b;
        Sub |[a, b]| a - b;
        Mul |[a, b]| a * b;
        DivS |[a, b]| a.sdiv(b);
        DivU |[a, b]| a.udiv(b);
        CeilDivS |[a, b]| a.ceil_sdiv(b);
        CeilDivU |[a, b]| a.ceil_udiv(b);
        FloorDivS |[a, b]| a.floor_sdiv(b);
        RemS |[a, b]| a.srem(b);
        RemU |[a, b]| a.urem(b);
        And |[a, b]| a & b;
        Or |[a, b]| a | b;
        XOr |[a, b]| a ^ b;
        Shl |[a, b]| a << b;
        ShrS |[a, b]| a.sar(b);
        ShrU |[a, b]| a >> b;
        MaxS |[a, b]| a.smax(b);
        MaxU |[a, b]| a.umax(b);
        MinS |[a, b]| a.smin(b);
        MinU |[a, b]| a.umin(b);
    }
    patterns
        .add_for(index::Constant::DEF, lower_constant)
        .add_for(index::BoolConstant::DEF, lower_constant)
        .add_for(index::CastS::DEF, |op, m| resize(op, m, Extension::Sign))
        .add_for(index::CastU::DEF, |op, m| resize(op, m, Extension::Zero))
        .add(|op: index::SizeOf, m| {
            let result = op.result(&m);
            m.emit(|e| e.set(result, [e.constant(e.index(), e.index().width())]))
        })
        .add(|op: index::Cmp, m| {
            let predicate = op.predicate(&m).into();
            m.elementwise(|[a, b]| compare(predicate, a, b))
        });
}
