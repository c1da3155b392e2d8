//! Complex arithmetic. Numbers are scaled by powers of two, so that nothing overflows unless the result's modulus does.

use std::ops;

use spvlower_dialects::arith::FastMath;
use spvlower_dialects::math::Sqrt;
use spvlower_ir::FloatKind;

use crate::emit::{IntoNum, Num};
use crate::patterns::math::RealFunctions;

/// A complex number of f32 or f64 parts, and the accuracy that is asked of what is computed from it.
#[derive(Clone, Copy)]
pub(super) struct Complex<'e> {
    pub re: Num<'e>,
    pub im: Num<'e>,
    pub real: RealFunctions,
}

/// A power of four that is a normal float, as is its inverse.
#[derive(Clone, Copy)]
pub(super) struct Scale<'e> {
    /// The exponent of two.
    pub exponent: Num<'e>,
    kind: FloatKind,
}

impl<'e> Scale<'e> {
    /// The one that is within a factor of four of the greatest magnitude among the parts of `numbers`.
    pub fn of(numbers: &[Complex<'e>]) -> Self {
        let (kind, format) = (numbers[0].kind(), numbers[0].kind().format());
        let field = |part: Num<'e>| part.to_bits() & format.exponent_mask();
        let fields = numbers.iter().map(|z| field(z.re).umax(field(z.im)));
        let greatest = fields.reduce(Num::umax).unwrap_or(numbers[0].re);
        let biased = ((greatest >> format.fraction_bits).truncate(32) | 1).umin(2 * format.bias - 1);
        Self { exponent: biased - format.bias, kind }
    }

    fn power_of_two(self, exponent: Num<'e>) -> Num<'e> {
        let format = self.kind.format();
        ((exponent + format.bias).zext(self.kind.width()) << format.fraction_bits).from_bits(self.kind)
    }

    pub fn value(self) -> Num<'e> {
        self.power_of_two(self.exponent)
    }

    pub fn inverse(self) -> Num<'e> {
        self.power_of_two(-self.exponent)
    }

    pub fn root(self) -> Num<'e> {
        self.power_of_two(self.exponent.sar(1))
    }
}

impl<'e> Complex<'e> {
    pub fn unpack(packed: Num<'e>, real: RealFunctions) -> Self {
        let wide = if packed.width() < 32 { packed.convert(FloatKind::F32) } else { packed };
        Self { re: wide.lane(0), im: wide.lane(1), real }
    }

    pub fn packed(self) -> Num<'e> {
        self.re.emitter().vector(&[self.re, self.im])
    }

    pub fn kind(self) -> FloatKind {
        self.re.element().float_kind().unwrap_or(FloatKind::F32)
    }

    /// Another number of the same type.
    pub fn with(self, re: impl IntoNum<'e>, im: impl IntoNum<'e>) -> Self {
        Self { re: re.into_num(self.re), im: im.into_num(self.re), ..self }
    }

    /// `special` where `condition` holds, and else this.
    pub fn unless(self, condition: Num<'e>, special: Self) -> Self {
        self.with(condition.select(special.re, self.re), condition.select(special.im, self.im))
    }

    /// Both parts times `factor`, which the driver may not merge with another.
    pub fn times(self, factor: Num<'e>) -> Self {
        factor.emitter().exactly(|| self.with(self.re * factor, self.im * factor))
    }

    pub fn times_i(self) -> Self {
        self.with(-self.im, self.re)
    }

    pub fn over_i(self) -> Self {
        self.with(self.im, -self.re)
    }

    /// Both parts over `divisor`.
    pub fn over(self, divisor: Num<'e>) -> Self {
        let flags = self.real.flags();
        self.with(self.re.quotient(divisor, flags), self.im.quotient(divisor, flags))
    }

    pub fn is_zero(self) -> Num<'e> {
        self.re.eq(0) & self.im.eq(0)
    }

    fn is_infinite(self) -> Num<'e> {
        self.re.is_infinite() | self.im.is_infinite()
    }

    /// The square of the modulus, with no scaling.
    pub fn norm(self) -> Num<'e> {
        self.re * self.re + self.im * self.im
    }

    /// The modulus, with no scaling.
    pub fn length(self) -> Num<'e> {
        self.real.apply(Sqrt::DEF, self.norm())
    }

    /// The number brought near 1, and what it was divided by.
    pub fn normalized(self) -> (Self, Scale<'e>) {
        let scale = Scale::of(&[self]);
        (self.times(scale.inverse()), scale)
    }

    fn may_overflow(self) -> bool {
        self.real.flags().contains(FastMath::AFN)
    }

    pub fn abs(self) -> Num<'e> {
        if self.may_overflow() {
            return self.length();
        }
        let (unit, scale) = self.normalized();
        self.is_infinite().select(f64::INFINITY, unit.length() * scale.value())
    }

    pub fn angle(self) -> Num<'e> {
        self.real.atan2(self.im, self.re)
    }

    pub fn sign(self) -> Self {
        let (unit, _) = self.normalized();
        unit.over(unit.length()).unless(self.is_zero(), self)
    }

    pub fn reciprocal(self) -> Self {
        self.with(1, 0) / self
    }

    /// By squaring, for a signed `exponent`. A negative one inverts first, which cannot overflow on the way.
    pub fn powi(self, exponent: Num<'e>) -> Self {
        let e = exponent.emitter();
        let base = e.if_else(exponent.slt(0), || self.reciprocal().packed(), || self.packed());
        let count = exponent.abs().zext(exponent.width().next_multiple_of(32));
        let step = |[product, power, count]: [Num<'e>; 3]| {
            let [product, power] = [product, power].map(|packed| Self::unpack(packed, self.real));
            let product = product.unless(count.truncate(1), product * power);
            [product.packed(), (power * power).packed(), count >> 1]
        };
        let initial = [self.with(1, 0).packed(), base, count];
        Self::unpack(e.while_loop(initial, |state| (state[2].ne(0), state), step)[0], self.real)
    }
}

impl ops::Add for Complex<'_> {
    type Output = Self;

    fn add(self, rhs: Self) -> Self {
        self.with(self.re + rhs.re, self.im + rhs.im)
    }
}

impl ops::Mul for Complex<'_> {
    type Output = Self;

    fn mul(self, rhs: Self) -> Self {
        self.with(self.re * rhs.re - self.im * rhs.im, self.re * rhs.im + self.im * rhs.re)
    }
}

impl ops::Div for Complex<'_> {
    type Output = Self;

    fn div(self, rhs: Self) -> Self {
        let plainly = |z: Self, w: Self| (z * w.with(w.re, -w.im)).over(w.norm());
        if self.may_overflow() {
            return plainly(self, rhs);
        }
        let ((top, above), (bottom, below)) = (self.normalized(), rhs.normalized());
        // The ratio of the scales may be out of range, but its root is not.
        let root = Scale { exponent: above.exponent - below.exponent, ..above }.root();
        let mut quotient = plainly(top, bottom).times(root).times(root);
        if !self.real.flags().contains(FastMath::NINF) {
            // As in C, a number over zero is infinite, and a finite one over infinity is zero.
            let factor = rhs.is_zero().select(rhs.re.like(f64::INFINITY), 0.0);
            quotient = quotient.unless(rhs.is_zero() | rhs.is_infinite(), self.times(factor));
        }
        quotient
    }
}
