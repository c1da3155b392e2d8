//! The elementary functions of a complex number, from those of real ones. Their errors are small beside the modulus.

use std::f64::consts::LN_2;

use spvlower_dialects::math::{Cosh, Exp, ExpM1, Log, Log1p, Sin, Sinh, Sqrt};

use super::number::{Complex, Scale};
use crate::emit::Num;

/// The product, but a zero `factor` stays zero beside an infinity.
fn keeping_zero<'e>(factor: Num<'e>, other: Num<'e>) -> Num<'e> {
    (factor.eq(0) & other.is_infinite()).select(factor, factor * other)
}

impl<'e> Complex<'e> {
    /// The greater part comes from a sum of like signs, and the lesser from that.
    pub fn sqrt(self) -> Self {
        let (unit, scale) = self.normalized();
        let greater = self.real.apply(Sqrt::DEF, (unit.re.abs() + unit.length()) * 0.5) * scale.root();
        let lesser = self.im.quotient(greater + greater, self.real.flags());
        let left = self.with(lesser.abs(), self.im.is_sign_negative().select(-greater, greater));
        (self.with(greater, lesser).unless(self.re.lt(0), left))
            .unless(self.is_zero(), self.with(0, self.im))
            .unless(self.im.is_infinite(), self.with(f64::INFINITY, self.im))
    }

    pub fn exp(self) -> Self {
        let (modulus, [sin, cos]) = (self.real.apply(Exp::DEF, self.re), self.real.sincos(self.im));
        self.with(cos * modulus, keeping_zero(sin, modulus))
    }

    /// The real part is `(e^x - 1) cos y + (cos y - 1)`, whose terms keep their digits near zero.
    pub fn expm1(self) -> Self {
        let (growth, [sin, cos]) = (self.real.apply(ExpM1::DEF, self.re), self.real.sincos(self.im));
        let half_sin = self.real.apply(Sin::DEF, self.im * 0.5);
        self.with(growth * cos - 2.0 * half_sin * half_sin, keeping_zero(sin, growth + 1.0))
    }

    pub fn log(self) -> Self {
        self.log_given((self.re - 1.0) * (self.re + 1.0) + self.im * self.im)
    }

    pub fn log1p(self) -> Self {
        self.with(self.re + 1.0, self.im).log_given(self.re * (self.re + 2.0) + self.im * self.im)
    }

    /// The logarithm, given by how much the square of the modulus exceeds 1. That keeps the digits of a small one.
    fn log_given(self, excess: Num<'e>) -> Self {
        let near = || 0.5 * self.real.apply(Log1p::DEF, excess);
        let far = || {
            let (unit, scale) = self.normalized();
            let whole = scale.exponent.signed_to_float(self.kind()) * LN_2;
            self.is_zero().select(f64::NEG_INFINITY, 0.5 * self.real.apply(Log::DEF, unit.norm()) + whole)
        };
        self.with(excess.emitter().if_else(excess.abs().lt(0.5), near, far), self.angle())
    }

    pub fn pow(self, exponent: Self) -> Self {
        ((exponent * self.log()).exp())
            .unless(self.is_zero() & exponent.re.gt(0), self.with(0, 0))
            .unless(exponent.is_zero(), self.with(1, 0))
    }

    fn hyperbolic(self, x: Num<'e>) -> [Num<'e>; 2] {
        [Sinh::DEF, Cosh::DEF].map(|function| self.real.apply(function, x))
    }

    pub fn sin(self) -> Self {
        let ([sin, cos], [sinh, cosh]) = (self.real.sincos(self.re), self.hyperbolic(self.im));
        self.with(keeping_zero(sin, cosh), cos * sinh)
    }

    pub fn cos(self) -> Self {
        let ([sin, cos], [sinh, cosh]) = (self.real.sincos(self.re), self.hyperbolic(self.im));
        self.with(cos * cosh, -keeping_zero(sin, sinh))
    }

    pub fn tan(self) -> Self {
        self.times_i().tanh().over_i()
    }

    pub fn tanh(self) -> Self {
        // Past this the result is 1 or -1 to the last digit, and soon after the squares overflow.
        let limit = 0.49 * LN_2 * f64::from(self.kind().format().bias);
        let x = self.re.minimum(limit).maximum(-limit);
        let ([sinh, cosh], [sin, cos]) = (self.hyperbolic(x), self.real.sincos(self.im));
        self.with(sinh * cosh, sin * cos).over(sinh * sinh + cos * cos)
    }

    /// `-i log((x + iy) / sqrt(x^2 + y^2))`, where this is `y`. A common scale does not change it.
    pub fn atan2(self, x: Self) -> Self {
        let inverse = Scale::of(&[self, x]).inverse();
        let (y, x) = (self.times(inverse), x.times(inverse));
        ((x + y.times_i()) / (x * x + y * y).sqrt()).log().over_i()
    }
}
