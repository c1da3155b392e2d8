//! Loads, stores and atomic updates of one element.

use spvlower_dialects::memref::{AtomicRmw, GenericAtomicRmw, Load, Prefetch, Store};
use spvlower_ir::{Value, Values};
use spvlower_rewrite::Outcome;

use crate::emit::{Emitter, Hints, Matcher, Patterns, Place};

pub(super) fn populate(patterns: &mut Patterns) {
    patterns.add(load).add(store).add(atomic).add(generic_atomic);
    patterns.add(|_: Prefetch, m| m.emit(|_| ()));
}

/// The place that `operands`, a memref and its indices, name; and the number of scalars in its element.
#[inline]
fn locate<'e>(e: Emitter<'e>, operands: &[Value]) -> (Place<'e>, usize) {
    let memref = e.memref(operands[0]);
    (memref.at_values(&operands[1..]), memref.lanes())
}

fn load(op: Load, m: Matcher<'_>) -> Outcome {
    let (operands, result, hints) =
        (Values::from_slice(m.operands(op.op())), op.result(&m), Hints::of(&m, op.op()));
    m.emit(|e| match locate(e, &operands) {
        (place, 1) => e.set_num(result, place.with_hints(hints).load()),
        (place, lanes) => e.set_lanes(result, &place.with_hints(hints).load_lanes(lanes)),
    })
}

fn store(op: Store, m: Matcher<'_>) -> Outcome {
    let (operands, hints) = (Values::from_slice(m.operands(op.op())), Hints::of(&m, op.op()));
    m.emit(|e| match locate(e, &operands[1..]) {
        (place, 1) => place.with_hints(hints).store(e.num(operands[0])),
        (place, _) => place.with_hints(hints).store_lanes(&e.lanes(operands[0])),
    })
}

fn atomic(op: AtomicRmw, m: Matcher<'_>) -> Outcome {
    let (operands, kind, result) = (Values::from_slice(m.operands(op.op())), op.kind(&m), op.result(&m));
    m.emit(|e| e.set(result, [locate(e, &operands[1..]).0.atomic(kind, e.num(operands[0]))]))
}

fn generic_atomic(op: GenericAtomicRmw, m: Matcher<'_>) -> Outcome {
    let (operands, result) = (Values::from_slice(m.operands(op.op())), op.result(&m));
    let body = m.body(op.op()).ok_or("it has no body")?;
    let current = m.args(body)[0];
    m.emit(|e| {
        let old = locate(e, &operands).0.update(|old| {
            e.set(current, [old]);
            e.inline(body).map_or(old, |end| e.num(e.read(|m| m.operands(end)[0])))
        });
        e.set(result, [old]);
    })
}
