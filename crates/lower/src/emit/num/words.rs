//! 64-bit integers as two words, for a target without `Int64`.

use spvlower_dialects::eval::IntOp;

use super::integer::IntTest;
use super::{Extension, Held, Num};
use crate::profile::Element;

impl<'e> Num<'e> {
    /// The low and the high word of an integer of over 32 bits. Those of the high word's bits that are past its
    /// width are unspecified.
    pub fn halves(self) -> [Self; 2] {
        let word = self.ty().with(Element::I32);
        match self.held() {
            Held::Splat(bits) => [bits, bits >> 32].map(|half| self.e.constant_bits(word, half)),
            Held::Words(low, high) => [low, high].map(|half| Self::of(self.e, word, half, None)),
            Held::One(_) => [self.truncate(32), (self.truncate(64) >> 32).truncate(32)],
        }
    }

    /// The `i64` whose low word is this `i32`.
    pub fn join(self, high: Self) -> Self {
        let (low, high) = self.paired(high);
        let ty = low.ty().with(Element::I64);
        match (low.held(), high.held()) {
            _ if low.element() != Element::I32 => self.e.misused(ty, "joined something other than words"),
            (Held::Splat(low), Held::Splat(high)) => self.e.constant_bits(ty, low | high << 32),
            _ if self.e.is_native(Element::I64) => low.zext(64) | high.zext(64) << 32,
            _ => Self::new(self.e, ty, Held::Words(low.value(), high.value())),
        }
    }

    pub(super) fn words_op(self, op: IntOp, rhs: Self) -> Self {
        let ([low, high], [rhs_low, rhs_high]) = (self.halves(), rhs.halves());
        match op {
            IntOp::Add => {
                let sum = low + rhs_low;
                sum.join(high + rhs_high + sum.ult(rhs_low).zext(32))
            }
            IntOp::Sub => (low - rhs_low).join(high - rhs_high - low.ult(rhs_low).zext(32)),
            IntOp::Mul => {
                let [product, carry] = low.widening_mul(rhs_low, Extension::Zero);
                product.join(carry + low * rhs_high + high * rhs_low)
            }
            IntOp::And | IntOp::Or | IntOp::XOr => low.int_op(op, rhs_low).join(high.int_op(op, rhs_high)),
            IntOp::Shl | IntOp::ShrU | IntOp::ShrS => shift(op, low, high, rhs_low),
            IntOp::DivU => self.divide(rhs, Extension::Zero)[0],
            IntOp::RemU => self.divide(rhs, Extension::Zero)[1],
            IntOp::DivS => self.divide(rhs, Extension::Sign)[0],
            IntOp::RemS => self.divide(rhs, Extension::Sign)[1],
            IntOp::MinU => self.ult(rhs).select(self, rhs),
            IntOp::MaxU => self.ult(rhs).select(rhs, self),
            IntOp::MinS => self.slt(rhs).select(self, rhs),
            IntOp::MaxS => self.slt(rhs).select(rhs, self),
            _ => self.e.misused(self.ty(), "asked for a rounded quotient as one instruction"),
        }
    }

    pub(super) fn words_test(self, test: IntTest, rhs: Self) -> Self {
        let ([low, high], [rhs_low, rhs_high]) = (self.halves(), rhs.halves());
        let order = |high_test, low_test| {
            high.eq(rhs_high).select(low.int_test(low_test, rhs_low), high.int_test(high_test, rhs_high))
        };
        match test {
            IntTest::Eq => low.eq(rhs_low) & high.eq(rhs_high),
            IntTest::Ne => low.ne(rhs_low) | high.ne(rhs_high),
            IntTest::Slt if rhs.as_bits() == Some(0) => high.slt(0),
            IntTest::Ult | IntTest::Slt => order(test, IntTest::Ult),
            IntTest::Ule | IntTest::Sle => order(test, IntTest::Ule),
        }
    }

    pub(super) fn negated_if(self, condition: Self) -> Self {
        condition.select(-self, self)
    }

    /// The quotient and the remainder.
    fn divide(self, divisor: Self, extension: Extension) -> [Self; 2] {
        let each = |lane| match (extension, [self.lane(lane), divisor.lane(lane)]) {
            (Extension::Sign, operands) => self.e.routine("divide_signed", operands, signed_division),
            (_, operands) => self.e.routine("divide", operands, long_division),
        };
        let lanes: smallvec::SmallVec<[_; 4]> = (0..self.lanes()).map(each).collect();
        [0, 1].map(|result| self.e.vector(&lanes.iter().map(|lane| lane[result]).collect::<super::Nums>()))
    }
}

fn signed_division([dividend, divisor]: [Num<'_>; 2]) -> [Num<'_>; 2] {
    let [quotient, remainder] = dividend.abs().divide(divisor.abs(), Extension::Zero);
    [quotient.negated_if((dividend ^ divisor).slt(0)), remainder.negated_if(dividend.slt(0))]
}

/// One step for each bit that the quotient can have, unless both numbers fit a word.
fn long_division([dividend, divisor]: [Num<'_>; 2]) -> [Num<'_>; 2] {
    let e = dividend.e;
    let ([low, high], [divisor_low, divisor_high]) = (dividend.halves(), divisor.halves());
    let short = || [low.udiv(divisor_low), low.urem(divisor_low)].map(|word| word.zext(64));
    let long = || {
        let top =
            (divisor.leading_zeros().truncate(32) - dividend.leading_zeros().truncate(32)).smax(0).smin(63);
        let initial = [dividend.like(0), dividend, divisor << top.zext(64)];
        let [quotient, remainder, _] =
            e.for_range(top.like(0), top + 1, initial, |_, [quotient, rest, multiple]| {
                let fits = rest.uge(multiple);
                [quotient << 1 | fits.zext(64), fits.select(rest - multiple, rest), multiple >> 1]
            });
        [quotient, remainder]
    };
    e.if_else((high | divisor_high).eq(0), short, long)
}

/// No word is ever shifted by 32 or more, which would be undefined.
fn shift<'e>(op: IntOp, low: Num<'e>, high: Num<'e>, amount: Num<'e>) -> Num<'e> {
    let (is_far, within) = ((amount & 32).ne(0), amount & 31);
    let (from, to, along, against) = match op {
        IntOp::Shl => (low, high, IntOp::Shl, IntOp::ShrU),
        _ => (high, low, IntOp::ShrU, IntOp::Shl),
    };
    let crossing = match within.as_bits() {
        Some(0) => from.like(0),
        Some(bits) => from.int_op(against, from.like(32 - bits)),
        None => from.int_op(against, from.like(1)).int_op(against, within ^ 31),
    };
    let (moved, fill) =
        (from.int_op(op, within), if op == IntOp::ShrS { high.sar(31) } else { high.like(0) });
    let (from, to) = (is_far.select(fill, moved), is_far.select(moved, to.int_op(along, within) | crossing));
    if op == IntOp::Shl { from.join(to) } else { to.join(from) }
}
