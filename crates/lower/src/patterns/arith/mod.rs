//! The patterns for `arith`. The emulations are all in [`Num`](crate::Num), so most take one line.

mod cast;
mod constant;
mod float;
mod integer;

pub(crate) use cast::resize;
pub(crate) use constant::lower_constant;
pub(crate) use float::with_flags;
pub(crate) use integer::{compare, populate_index};
use spvlower_dialects::arith::{Constant, Select};
use spvlower_ir::TypeKind;
use spvlower_rewrite::Outcome;

use crate::emit::{Matcher, Patterns};

/// Adds a pattern for each of the ops of `$dialect` that is one expression on the lanes of its operands.
macro_rules! elementwise {
    ($patterns:ident, $dialect:ident: $($op:ident $compute:expr;)*) => {
        $($patterns.add(|_: $dialect::$op, m| m.elementwise($compute));)*
    };
}
pub(crate) use elementwise;

pub(crate) fn populate(patterns: &mut Patterns) {
    patterns.add_for(Constant::DEF, lower_constant).add(lower_select);
    cast::populate(patterns);
    float::populate(patterns);
    integer::populate(patterns);
}

fn lower_select(op: Select, m: Matcher<'_>) -> Outcome {
    let result = op.result(&m);
    if m.chunks(m.type_of(result)).is_ok() {
        return m.elementwise(|[condition, then, otherwise]| condition.select(then, otherwise));
    }
    if matches!(m.type_kind(m.type_of(result)), TypeKind::Tensor { .. }) {
        return Err("it takes tensors; bufferize them first".into());
    }
    // A branch can choose between values of any type.
    let (condition, then, otherwise) = (op.condition(&m), op.true_value(&m), op.false_value(&m));
    m.emit(|e| e.map(result, &e.if_else(e.num(condition), || e.values(then), || e.values(otherwise))))
}
