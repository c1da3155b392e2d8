//! The patterns for `ub`.

use spvlower_dialects::ub::{Poison, Unreachable};
use spvlower_ir::Values;
use spvlower_rewrite::Outcome;
use spvlower_spirv::Opcode;

use crate::emit::{Matcher, Patterns};

pub(crate) fn populate(patterns: &mut Patterns) {
    patterns.add(lower_poison).add(|_: Unreachable, m| {
        m.emit(|e| {
            e.instruction(Opcode::Unreachable, None, &[]);
        })
    });
}

fn lower_poison(op: Poison, mut m: Matcher<'_>) -> Outcome {
    let result = op.result(&m);
    let types = m.convert_type(m.type_of(result))?;
    m.emit(|e| e.map(result, &types.into_iter().map(|ty| e.undefined(ty)).collect::<Values>()))
}
