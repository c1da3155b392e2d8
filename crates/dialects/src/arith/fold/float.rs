//! Folds float arithmetic.
//!
//! It is done in `f64` and rounded again. That is exact, since `f64` has more than twice the digits of any
//! narrower type.

use spvlower_ir::def::Folded;
use spvlower_ir::{FloatKind, Module, NonFinite, Op, Value};

use super::{Lanes, constant, pair, scalar_type_of};
use crate::arith::{CmpF, FastMath, FloatPredicate, NegF};

/// What a binary op on floats computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Maximum,
    Minimum,
    MaxNum,
    MinNum,
}

/// The kind of the floats in `value`, if they have a sign and `f64` holds them exactly.
pub(super) fn foldable_kind(m: &Module, value: Value) -> Option<FloatKind> {
    m.float_kind(scalar_type_of(m, value))
        .filter(|kind| kind.width() <= 64 && kind.format().fraction_bits > 0)
}

/// The bits of `value`, with one NaN for all, so that the output does not depend on the host.
pub(super) fn encode(kind: FloatKind, value: f64) -> Option<u64> {
    if value.is_nan() {
        return (kind.format().non_finite != NonFinite::None).then(|| kind.format().nan_bits());
    }
    Some(kind.encode(value))
}

impl FloatOp {
    fn evaluate(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Rem => a % b,
            Self::Maximum | Self::Minimum if a.is_nan() || b.is_nan() => f64::NAN,
            Self::MaxNum | Self::MinNum if a.is_nan() => b,
            Self::MaxNum | Self::MinNum if b.is_nan() => a,
            Self::Maximum | Self::MaxNum => std::cmp::max_by(a, b, f64::total_cmp),
            Self::Minimum | Self::MinNum => std::cmp::min_by(a, b, f64::total_cmp),
        }
    }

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
    let format = foldable_kind(m, operand)?.format();
    let flips = format.non_finite != NonFinite::NanIsNegativeZero;
    let bits = lanes.map(|bits| flips.then_some(bits ^ format.sign_mask()))?;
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
