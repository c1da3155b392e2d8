//! The dialect's folders. None makes a constant larger than the text that it came from.

use spvlower_ir::def::Folded;
use spvlower_ir::*;

use super::arrange::rows;
use super::check::{dims, is_vector};
use super::{Broadcast, Extract, FromElements, Insert, MAX_ELEMENTS, Shuffle, ToElements, Transpose};
use crate::arith;

fn constant(m: &mut Module, ty: Type, bits: &[u64]) -> Option<Folded> {
    let is_fixed = !matches!(m.type_kind(ty), TypeKind::Vector { scalable: 1.., .. });
    is_fixed.then(|| Folded::Constant(arith::Constant::DEF, m.elements_attr(ty, bits)))
}

/// The bits that every lane of `value` has, if it is such a constant.
fn splat(m: &Module, value: Value) -> Option<u64> {
    match m.attr_kind(m.constant(value)?) {
        &AttrKind::Int(_, number) => Some(number as u64),
        &AttrKind::Float(_, bits) => Some(bits),
        AttrKind::Dense(_, bits) if bits.len() == 1 => Some(bits[0]),
        _ => None,
    }
}

/// `value`, if it can stand for the result of `op`.
fn forward(m: &Module, op: Op, value: Value) -> Option<Folded> {
    (m.type_of(value) == m.type_of(m.result(op))).then_some(Folded::Value(value))
}

/// For an op that is its first operand whenever it has the type of that.
pub(super) fn same_type(op: Op, m: &mut Module) -> Option<Folded> {
    forward(m, op, m.operands(op)[0])
}

/// Drops a cast that changes nothing, or that undoes another.
pub(super) fn cast(op: Op, m: &mut Module) -> Option<Folded> {
    same_type(op, m).or_else(|| {
        let inner = m.producer(m.operands(op)[0]).filter(|&inner| m.def(inner) == m.def(op))?;
        forward(m, op, m.operands(inner)[0])
    })
}

pub(super) fn broadcast(op: Broadcast, m: &mut Module) -> Option<Folded> {
    same_type(op.op(), m).or_else(|| constant(m, m.type_of(op.result(m)), &[splat(m, op.source(m))?]))
}

pub(super) fn transpose(op: Transpose, m: &mut Module) -> Option<Folded> {
    op.permutation(m).is_sorted().then(|| Folded::Value(op.source(m)))
}

pub(super) fn shuffle(op: Shuffle, m: &mut Module) -> Option<Folded> {
    let (mask, left) = (op.mask(m), rows(dims(m, op.lhs(m))).0);
    let counts_from = |first: i64| (0..).zip(&mask).all(|(at, &pick)| pick.checked_sub(first) == Some(at));
    let (_, whole) =
        [(0, op.lhs(m)), (left, op.rhs(m))].into_iter().find(|&(first, _)| counts_from(first))?;
    forward(m, op.op(), whole)
}

pub(super) fn from_elements(op: FromElements, m: &mut Module) -> Option<Folded> {
    let elements = op.elements(m);
    if let Some(split) = m.produced_by::<ToElements>(*elements.first()?)
        && split.elements(m).iter().eq(elements.iter().copied())
    {
        return forward(m, op.op(), split.source(m));
    }
    let bits: smallvec::SmallVec<[u64; 4]> =
        elements.iter().map(|&each| splat(m, each)).collect::<Option<_>>()?;
    constant(m, m.type_of(op.result(m)), &bits)
}

pub(super) fn insert(op: Insert, m: &mut Module) -> Option<Folded> {
    same_type(op.op(), m).or_else(|| {
        let taken = m.produced_by::<Extract>(op.value(m))?;
        let is_put_back = taken.source(m) == op.dest(m) && is_same_position(m, taken, op);
        is_put_back.then(|| Folded::Value(op.dest(m)))
    })
}

fn is_same_position(m: &Module, extract: Extract, insert: Insert) -> bool {
    extract.static_position(m) == insert.static_position(m)
        && extract.dynamic_position(m) == insert.dynamic_position(m)
}

pub(super) fn extract(op: Extract, m: &mut Module) -> Option<Folded> {
    let (source, ty) = (op.source(m), m.type_of(op.result(m)));
    // Whether a vector past the limit is refused must not depend on what happens to fold.
    m.element_count(m.type_of(source)).filter(|&count| count <= MAX_ELEMENTS)?;
    if let Some(bits) = splat(m, source) {
        return constant(m, ty, &[bits]);
    } else if let Some(folded) = same_type(op.op(), m) {
        return Some(folded);
    } else if let Some(broadcast) = m.produced_by::<Broadcast>(source) {
        // A source that has the result's type covers only the dimensions that the position leaves.
        return forward(m, op.op(), broadcast.source(m)).filter(|_| {
            op.static_position(m).len() + dims(m, broadcast.source(m)).len() <= dims(m, source).len()
        });
    } else if let Some(insert) = m.produced_by::<Insert>(source) {
        return forward(m, op.op(), insert.value(m)).filter(|_| is_same_position(m, op, insert));
    }
    let lane = constant_lane(m, op).filter(|_| !is_vector(m, op.result(m)))?;
    if let Some(built) = m.produced_by::<FromElements>(source) {
        return built.elements(m).get(lane).copied().map(Folded::Value);
    }
    let AttrKind::Dense(_, bits) = m.attr_kind(m.constant(source)?) else { return None };
    let bits = *bits.get(lane)?;
    constant(m, ty, &[bits])
}

/// The row-major number of the position of `op`, if that is constant and inside the vector.
fn constant_lane(m: &Module, op: Extract) -> Option<usize> {
    let mut dynamic = op.dynamic_position(m).iter();
    let mut lane = 0i64;
    for (&at, &size) in op.static_position(m).iter().zip(dims(m, op.source(m))) {
        let at = if at == DYNAMIC { m.constant_int(*dynamic.next()?)? } else { at };
        lane = lane.checked_mul(size)?.checked_add(at).filter(|_| (0..size).contains(&at))?;
    }
    usize::try_from(lane).ok()
}
