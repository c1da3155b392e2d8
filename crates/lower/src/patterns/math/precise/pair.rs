//! Numbers of about twice a float's precision, held as unevaluated sums.

use std::ops::{Add, Div, Mul, Neg, Sub};

use spvlower_spirv::Gl;

use crate::emit::Num;
use crate::patterns::math::float::{PerFormat, at_least, gl, is_double, kind, precision, two_to};

/// `high + low`. It is *normal* if `low` is below the last bit of `high`, as the operands of a quotient or a root
/// must be. The error of a sum or a product is a rounding of its `low`.
#[derive(Clone, Copy)]
pub(in crate::patterns::math) struct Pair<'e> {
    pub high: Num<'e>,
    pub low: Num<'e>,
}

impl<'e> From<Num<'e>> for Pair<'e> {
    fn from(high: Num<'e>) -> Self {
        Self { high, low: high.like(0.0) }
    }
}

fn is_zero(x: Num<'_>) -> bool {
    x.as_float() == Some(0.0)
}

/// `a + b`, with no instruction for a part that is known to be absent.
fn plus<'e>(a: Num<'e>, b: Num<'e>) -> Num<'e> {
    match (is_zero(a), is_zero(b)) {
        (true, _) => b,
        (_, true) => a,
        _ => a + b,
    }
}

/// `part * x`, likewise.
fn times<'e>(part: Num<'e>, x: Num<'e>) -> Num<'e> {
    if is_zero(part) { part } else { part * x }
}

/// Two floats of half the precision, whose sum is `x`. They come from its bits, since `Fma` need not be fused.
fn halves(x: Num<'_>) -> [Num<'_>; 2] {
    let unit = 1u64 << ((precision(x) + 1) / 2);
    let high = ((x.to_bits() + unit / 2) & !(unit - 1)).from_bits(kind(x));
    [high, x - high]
}

/// `1 / x`, good to about half the precision of an f64, or to nearly all of an f32's.
fn reciprocal(x: Num<'_>) -> Num<'_> {
    let estimate = 1.0 / x;
    if is_double(x) { estimate * (2.0 - x * estimate) } else { estimate }
}

impl<'e> Pair<'e> {
    /// The first two of `parts`, in the format of `like`.
    pub fn constant(parts: &PerFormat, like: Num<'e>) -> Self {
        Self { high: like.like(parts.of(like)[0]), low: like.like(parts.of(like)[1]) }
    }

    /// Exactly `a + b`.
    pub fn sum_of(a: Num<'e>, b: Num<'e>) -> Self {
        if is_zero(a) || is_zero(b) {
            return plus(a, b).into();
        }
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// Exactly `a * b`.
    pub fn product_of(a: Num<'e>, b: Num<'e>) -> Self {
        let (high, [a_high, a_low], [b_high, b_low]) = (a * b, halves(a), halves(b));
        let rest = [times(a_low, b_high), times(b_low, a_high), times(a_low, b_low)];
        Self { high, low: rest.into_iter().fold(a_high * b_high - high, plus) }
    }

    /// The same number in normal form, where `high` is the greater part.
    pub fn normal(self) -> Self {
        let high = self.high + self.low;
        Self { high, low: self.low - (high - self.high) }
    }

    /// The nearest float.
    pub fn rounded(self) -> Num<'e> {
        plus(self.high, self.low)
    }

    /// Each part times `factor`, which must leave the product with `high` exact.
    pub fn each_times(self, factor: Num<'e>) -> Self {
        Self { high: self.high * factor, low: times(self.low, factor) }
    }

    /// With a term that is small enough to join `low`.
    pub fn plus_small(self, term: Num<'e>) -> Self {
        Self { low: plus(self.low, term), ..self }
    }

    /// `then` where `condition` holds, and else `otherwise`.
    pub fn select(condition: Num<'e>, then: Self, otherwise: Self) -> Self {
        Self {
            high: condition.select(then.high, otherwise.high),
            low: condition.select(then.low, otherwise.low),
        }
    }

    /// `self - other`, where the high parts are so close that their difference is exact.
    pub fn excess_over(self, other: Self) -> Num<'e> {
        plus(self.high - other.high - other.low, self.low)
    }

    /// The root of 0 or of a number between 2^-100 and 2^100.
    pub fn sqrt(self) -> Self {
        let x = self.high;
        let mut inverse = gl(Gl::InverseSqrt, [at_least(x, two_to(-100))]);
        if is_double(x) {
            inverse = inverse * (1.5 - 0.5 * x * inverse * inverse);
        }
        let high = x * inverse;
        Self { high, low: self.excess_over(Self::product_of(high, high)) * (0.5 * inverse) }
    }
}

impl<'e, T: Into<Pair<'e>>> Add<T> for Pair<'e> {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        Self::sum_of(self.high, other.high).plus_small(plus(self.low, other.low))
    }
}

impl<'e, T: Into<Pair<'e>>> Sub<T> for Pair<'e> {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(-other.into())
    }
}

impl Neg for Pair<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl<'e, T: Into<Pair<'e>>> Mul<T> for Pair<'e> {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let cross = plus(times(self.low, other.high), times(other.low, self.high));
        Self::product_of(self.high, other.high).plus_small(cross)
    }
}

/// For a divisor within the range of f32, and a quotient that is far from underflow.
impl<'e, T: Into<Pair<'e>>> Div<T> for Pair<'e> {
    type Output = Self;

    fn div(self, divisor: T) -> Self {
        let divisor = divisor.into();
        let inverse = reciprocal(divisor.high);
        let high = self.high * inverse;
        Self { high, low: self.excess_over(divisor * high) * inverse }
    }
}
