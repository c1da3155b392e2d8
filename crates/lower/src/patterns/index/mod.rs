//! The patterns for `index`, which is an integer of the target's choosing.

use spvlower_dialects::index;

use crate::emit::{Extension, Patterns};
use crate::patterns::arith::{compare, lower_constant, populate_index, resize};

pub(crate) fn populate(patterns: &mut Patterns) {
    populate_index(patterns);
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
