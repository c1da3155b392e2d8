//! Folds the binary ops and the comparisons of integers.

use spvlower_ir::def::Folded;
use spvlower_ir::{Module, Op, OpDef, Type, Value, sign_extend, zero_extend};

use super::{Lanes, constant, pair, scalar_type_of};
use crate::arith::{AddI, IntPredicate, SubI, XOrI};
use crate::eval::IntOp;

/// What an op comes to when only something about its operands is known.
enum Outcome {
    Value(Value),
    Number(i64),
}

/// The width of the integers that `value` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    Fixed(u32),
    Index,
}

impl Width {
    /// `None` for integers too wide for a constant to hold.
    pub(super) fn of(m: &Module, value: Value) -> Option<Self> {
        match scalar_type_of(m, value) {
            Type::INDEX => Some(Self::Index),
            ty => m.int_width(ty).filter(|width| (1..=64).contains(width)).map(Self::Fixed),
        }
    }

    /// The least and the greatest width that it may have.
    pub(super) fn bounds(self) -> (u32, u32) {
        match self {
            Self::Fixed(width) => (width, width),
            Self::Index => (32, 64),
        }
    }

    /// The least and the greatest signed number, where they are known.
    fn signed_range(self) -> Option<(i64, i64)> {
        let Self::Fixed(width) = self else { return None };
        Some((i64::MIN >> (64 - width), i64::MAX >> (64 - width)))
    }
}

impl IntOp {
    /// The result, if it is the same at every width that the operands may have.
    fn evaluate_portably(self, lhs: u64, rhs: u64, width: Width) -> Option<u64> {
        let (least, greatest) = width.bounds();
        let result = self.evaluate(lhs, rhs, greatest)?;
        (least == greatest || self.evaluate(lhs, rhs, least)? == sign_extend(result, least))
            .then_some(result as u64)
    }

    #[inline]
    pub(crate) fn fold(self, op: Op, m: &mut Module) -> Option<Folded> {
        let (lhs, rhs) = pair(m, op)?;
        let outcome = match (Lanes::of(m, lhs), Lanes::of(m, rhs)) {
            (None, None) if lhs == rhs => self.with_itself(lhs)?,
            (None, None) => Outcome::Value(self.undone(m, lhs, rhs)?),
            (None, Some(b)) => self.with_right(lhs, b.splat()? as i64, Width::of(m, lhs)?)?,
            (Some(a), None) => self.with_left(a.splat()? as i64, rhs, Width::of(m, lhs)?)?,
            (Some(a), Some(b)) => {
                let width = Width::of(m, lhs)?;
                let bits = a.zip(&b, |a, b| self.evaluate_portably(a, b, width))?;
                return constant(op, m, &bits);
            }
        };
        match outcome {
            Outcome::Value(value) => Some(Folded::Value(value)),
            Outcome::Number(number) => constant(op, m, &[number as u64]),
        }
    }

    fn with_itself(self, value: Value) -> Option<Outcome> {
        use IntOp::*;
        match self {
            And | Or | MaxS | MaxU | MinS | MinU => Some(Outcome::Value(value)),
            Sub | XOr => Some(Outcome::Number(0)),
            _ => None,
        }
    }

    fn with_right(self, lhs: Value, number: i64, width: Width) -> Option<Outcome> {
        use IntOp::*;
        let is_one = zero_extend(number, width.bounds().1) == 1;
        let (least, greatest) = width.signed_range().unzip();
        Some(match (self, number) {
            (Add | Sub | Or | XOr | MaxU | Shl | ShrS | ShrU, 0) | (And | MinU, -1) => Outcome::Value(lhs),
            (Mul | And | MinU, 0) | (Or | MaxU, -1) => Outcome::Number(number),
            (Mul | DivS | DivU | CeilDivS | CeilDivU | FloorDivS, _) if is_one => Outcome::Value(lhs),
            (RemS | RemU, _) if is_one => Outcome::Number(0),
            (MaxS, _) if Some(number) == least => Outcome::Value(lhs),
            (MinS, _) if Some(number) == greatest => Outcome::Value(lhs),
            (MaxS, _) if Some(number) == greatest => Outcome::Number(number),
            (MinS, _) if Some(number) == least => Outcome::Number(number),
            _ => return None,
        })
    }

    fn with_left(self, number: i64, rhs: Value, width: Width) -> Option<Outcome> {
        use IntOp::*;
        match (self, number) {
            (Add | Mul | And | Or | XOr | MaxS | MaxU | MinS | MinU, _) => {
                self.with_right(rhs, number, width)
            }
            (Shl | ShrS | ShrU, 0) | (ShrS, -1) => Some(Outcome::Number(number)),
            _ => None,
        }
    }

    /// `x`, if the op takes back what was done to it, as in `(x + y) - y`.
    #[inline]
    fn undone(self, m: &Module, lhs: Value, rhs: Value) -> Option<Value> {
        let operands = |def: &OpDef, value| pair(m, m.producer(value).filter(|&op| m.def(op) == def)?);
        let minuend = |difference, y| operands(SubI::DEF, difference).filter(|xy| xy.1 == y).map(|xy| xy.0);
        let other = |def, result, y| {
            let (a, b) = operands(def, result)?;
            (b == y).then_some(a).or((a == y).then_some(b))
        };
        match self {
            Self::Add => minuend(lhs, rhs).or_else(|| minuend(rhs, lhs)),
            Self::Sub => other(AddI::DEF, lhs, rhs),
            Self::XOr => other(XOrI::DEF, lhs, rhs).or_else(|| other(XOrI::DEF, rhs, lhs)),
            _ => None,
        }
    }
}

/// Folds a comparison. Its predicate is read only once the operands look promising.
#[inline]
pub(crate) fn compare_ints(
    op: Op,
    m: &mut Module,
    predicate: impl Fn(&Module) -> IntPredicate,
) -> Option<Folded> {
    let (lhs, rhs) = pair(m, op)?;
    let holds = match (Lanes::of(m, lhs), Lanes::of(m, rhs)) {
        _ if lhs == rhs => predicate(m).holds(0, 0),
        (None, None) => return None,
        (None, Some(b)) => against_bound(predicate(m), b.splat()? as i64, Width::of(m, lhs)?)?,
        (Some(a), None) => against_bound(predicate(m).swapped(), a.splat()? as i64, Width::of(m, lhs)?)?,
        (Some(a), Some(b)) => {
            let (predicate, (least, greatest)) = (predicate(m), Width::of(m, lhs)?.bounds());
            let bits = a.zip(&b, |a, b| {
                let at = |width| predicate.holds(sign_extend(a as i64, width), sign_extend(b as i64, width));
                (at(least) == at(greatest)).then_some(at(least).into())
            })?;
            return constant(op, m, &bits);
        }
    };
    constant(op, m, &[holds.into()])
}

/// The answer for any left operand, when the right one is at the end of the range.
fn against_bound(predicate: IntPredicate, bound: i64, width: Width) -> Option<bool> {
    use IntPredicate::*;
    let end = match predicate {
        Eq | Ne => return None,
        Ult | Uge => 0,
        Ugt | Ule => -1,
        Slt | Sge => width.signed_range()?.0,
        Sgt | Sle => width.signed_range()?.1,
    };
    (bound == end).then(|| predicate.holds(bound, bound))
}
