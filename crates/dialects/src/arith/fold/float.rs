//! Folds float arithmetic.

use spvlower_ir::def::Folded;
use spvlower_ir::{FloatKind, Module, NonFinite, Op, Value};

use super::{Lanes, constant, pair, scalar_type_of};
use crate::arith::{CmpF, FastMath, FloatPredicate, NegF, Rounding};
use crate::eval::{self, FloatOp};

/// The kind of the floats in `value`, if they have a sign and `f64` holds them exactly.
pub(super) fn foldable_kind(m: &Module, value: Value) -> Option<FloatKind> {
    m.float_kind(scalar_type_of(m, value))
        .filter(|kind| kind.width() <= 64 && kind.format().fraction_bits > 0)
}

/// The bits of `value`, unless it is NaN and `kind` has none.
pub(super) fn encode(kind: FloatKind, value: f64) -> Option<u64> {
    let exists = !value.is_nan() || kind.format().non_finite != NonFinite::None;
    exists.then(|| eval::round(kind, value, Rounding::NearestEven))
}

impl FloatOp {
    #[inline]
    pub(crate) fn fold(self, op: Op, m: &mut Module) -> Option<Folded> {
        use FloatOp::*;
        let (lhs, rhs) = pair(m, op)?;
        let (value, fixed, lanes) = match (Lanes::of(m, lhs), Lanes::of(m, rhs)) {
            (None, None) => {
                let picks = matches!(self, Maximum | Minimum | MaxNum | MinNum);
                return (picks && lhs == rhs).then_some(Folded::Value(lhs));
            }
            (None, Some(b)) => (lhs, rhs, b),
            (Some(_), None) if matches!(self, Sub | Div | Rem) => return None,
            (Some(a), None) => (rhs, lhs, a),
            (Some(a), Some(b)) => {
                let kind = foldable_kind(m, lhs)?;
                let bits = a.zip(&b, |a, b| encode(kind, self.evaluate(kind.decode(a), kind.decode(b))))?;
                return constant(op, m, &bits);
            }
        };
        let number = foldable_kind(m, value)?.decode(lanes.splat()?);
        let allows = |flags| FastMath::of(m, op).contains(flags);
        let leaves_alone = match self {
            Add => number == 0.0 && (number.is_sign_negative() || allows(FastMath::NSZ)),
            Sub => number == 0.0 && (number.is_sign_positive() || allows(FastMath::NSZ)),
            Mul if number == 0.0 => {
                return allows(FastMath::NNAN | FastMath::NSZ).then_some(Folded::Value(fixed));
            }
            Mul | Div => number == 1.0,
            Rem => false,
            Maximum => number == f64::NEG_INFINITY,
            Minimum => number == f64::INFINITY,
            MaxNum | MinNum => number.is_nan(),
        };
        leaves_alone.then_some(Folded::Value(value))
    }
}

pub(crate) fn negate(op: NegF, m: &mut Module) -> Option<Folded> {
    let operand = op.operand(m);
    if let Some(inner) = m.produced_by::<NegF>(operand) {
        return Some(Folded::Value(inner.operand(m)));
    }
    let lanes = Lanes::of(m, operand)?;
    let kind = foldable_kind(m, operand)?;
    let bits = lanes.map(|bits| Some(eval::with_sign(kind, bits, !eval::is_negative(kind, bits))))?;
    constant(op.op(), m, &bits)
}

pub(crate) fn compare_floats(op: CmpF, m: &mut Module) -> Option<Folded> {
    let predicate = op.predicate(m);
    if matches!(predicate, FloatPredicate::False | FloatPredicate::True) {
        return constant(op.op(), m, &[predicate.holds(0.0, 0.0).into()]);
    }
    let (b, a) = (Lanes::of(m, op.rhs(m))?, Lanes::of(m, op.lhs(m))?);
    let kind = foldable_kind(m, op.lhs(m))?;
    let bits = a.zip(&b, |a, b| Some(predicate.holds(kind.decode(a), kind.decode(b)).into()))?;
    constant(op.op(), m, &bits)
}
