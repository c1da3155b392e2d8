//! The canonical forms of `arith`: constants on the right and merged, and no chains of casts or negations.

use spvlower_ir::{Attrs, Module, Op, OpDef, Value};
use spvlower_rewrite::Outcome;
use spvlower_rewrite::greedy::{Matcher, Patterns};

use super::fold::splat_int;
use super::*;

/// Adds the patterns that bring `arith` ops to their canonical forms.
pub fn canonicalize(patterns: &mut Patterns) {
    for &def in OPS.iter().filter(|def| def.has(spvlower_ir::Traits::COMMUTATIVE)) {
        patterns.add_for(def, 1, move_constant_right);
    }
    for def in [AddI::DEF, MulI::DEF, AndI::DEF, OrI::DEF, XOrI::DEF] {
        patterns.add_for(def, 1, merge_constants);
    }
    for def in [ExtSI::DEF, ExtUI::DEF, TruncI::DEF] {
        patterns.add_for(def, 1, merge_casts);
    }
    for (def, plain) in
        [(AddUIExtended::DEF, AddI::DEF), (MulSIExtended::DEF, MulI::DEF), (MulUIExtended::DEF, MulI::DEF)]
    {
        patterns.add_for(def, 1, move |op, m| drop_unused_half(op, m, plain));
    }
    patterns.add(compare_with_constant).add(negate_comparison).add(select_by_negation);
}

fn only_left_is_constant(m: &Module, op: Op) -> bool {
    matches!(*m.operands(op), [lhs, rhs] if m.constant(lhs).is_some() && m.constant(rhs).is_none())
}

fn swap_operands(m: &mut Module, op: Op) {
    let swapped = [m.operands(op)[1], m.operands(op)[0]];
    m.set_operands(op, &swapped);
}

fn move_constant_right(op: Op, m: Matcher<'_>) -> Outcome {
    if !only_left_is_constant(&m, op) {
        return Err("it has no constant to move".into());
    }
    let mut rw = m.commit();
    swap_operands(&mut rw, op);
    Ok(rw.updated())
}

fn compare_with_constant(op: CmpI, m: Matcher<'_>) -> Outcome {
    if !only_left_is_constant(&m, op.op()) {
        return Err("it has no constant to move".into());
    }
    let swapped = op.predicate(&m).swapped();
    let mut rw = m.commit();
    swap_operands(&mut rw, op.op());
    rw.set_attr(op.op(), "predicate", swapped);
    Ok(rw.updated())
}

/// `(x + a) + b` becomes `x + (a + b)`, without the flags, which spoke of other sums.
fn merge_constants(op: Op, m: Matcher<'_>) -> Outcome {
    let with_constant = |op: Op| match *m.operands(op) {
        [lhs, rhs] => m.constant(rhs).map(|_| (lhs, rhs)),
        _ => None,
    };
    let (lhs, second) = with_constant(op).ok_or("it has no constant")?;
    let inner = m.producer(lhs).filter(|&inner| m.def(inner) == m.def(op));
    let (value, first) = inner.and_then(with_constant).ok_or("its operand has no constant")?;
    if m.constant(value).is_some() {
        return Err("its constants are too wide to fold".into());
    }
    let (def, ty) = (m.def(op), m.type_of(value));
    let mut rw = m.commit();
    let merged = rw.op(def, &[first, second], &[ty], Attrs::EMPTY);
    let merged = rw.result(merged);
    let new = rw.op(def, &[value, merged], &[ty], Attrs::EMPTY);
    let result = rw.result(new);
    Ok(rw.replace([result]))
}

fn merge_casts(op: Op, m: Matcher<'_>) -> Outcome {
    let inner = m.producer(m.operands(op)[0]).ok_or("its operand is no cast")?;
    let merges = (m.is::<TruncI>(op) && (m.is::<ExtSI>(inner) || m.is::<ExtUI>(inner)))
        || (m.is::<ExtSI>(op) && m.is::<ExtUI>(inner))
        || m.def(op) == m.def(inner);
    if !merges {
        return Err("its operand is no cast that it can absorb".into());
    }
    let (source, ty) = (m.operands(inner)[0], m.type_of(m.result(op)));
    let width = |ty| m.int_width(m.scalar_type(ty));
    let def = match width(ty).cmp(&width(m.type_of(source))) {
        std::cmp::Ordering::Less => TruncI::DEF,
        std::cmp::Ordering::Equal => return Ok(m.commit().replace([source])),
        std::cmp::Ordering::Greater => m.def(inner),
    };
    let mut rw = m.commit();
    let cast = rw.op(def, &[source], &[ty], Attrs::EMPTY);
    let result = rw.result(cast);
    Ok(rw.replace([result]))
}

fn drop_unused_half(op: Op, m: Matcher<'_>, plain: &'static OpDef) -> Outcome {
    if m.results(op).iter().skip(1).any(|high| m.is_used(high)) {
        return Err("its second result is used".into());
    }
    let operands = [m.operands(op)[0], m.operands(op)[1]];
    let ty = m.type_of(operands[0]);
    let mut rw = m.commit();
    let low = rw.op(plain, &operands, &[ty], Attrs::EMPTY);
    let result = rw.result(low);
    Ok(rw.replace([result]))
}

/// The value whose bits `op` flips.
fn negated(m: &Module, op: XOrI) -> Option<Value> {
    (splat_int(m, op.rhs(m))? == -1).then(|| op.lhs(m))
}

fn negate_comparison(op: XOrI, m: Matcher<'_>) -> Outcome {
    let compare: CmpI =
        negated(&m, op).and_then(|value| m.produced_by(value)).ok_or("it negates no comparison")?;
    let (lhs, rhs, predicate) = (compare.lhs(&m), compare.rhs(&m), compare.predicate(&m));
    let mut rw = m.commit();
    let result = CmpI::emit(&mut rw, lhs, rhs, predicate.negated());
    Ok(rw.replace([result]))
}

fn select_by_negation(op: Select, m: Matcher<'_>) -> Outcome {
    let negation = m.produced_by(op.condition(&m));
    let condition = negation.and_then(|xor| negated(&m, xor)).ok_or("its condition is no negation")?;
    let (yes, no) = (op.true_value(&m), op.false_value(&m));
    let mut rw = m.commit();
    let result = Select::emit(&mut rw, condition, no, yes);
    Ok(rw.replace([result]))
}
