//! Exponentials, and the functions that are made of them.

use std::f64::consts::{LN_2, LOG2_E};

use super::logarithm::long_ln;
use super::{Pair, odd, unless_tiny};
use crate::emit::Num;
use crate::patterns::math::coefficients::{EXP, LN_2_STEPS};
use crate::patterns::math::float::{
    at_least, at_most, format, magnitude, nearest, power_of_two, precision, scaled, two_to, within,
};

/// `2^k * (1 + excess)`, where `excess` is between -0.3 and 0.42.
#[derive(Clone, Copy)]
pub(super) struct Exponential<'e> {
    k: Num<'e>,
    excess: Pair<'e>,
}

/// Past this, a power of two is infinite or zero.
fn exponent_limit(x: Num<'_>) -> f64 {
    (format(x).bias + precision(x) + 2).into()
}

/// Past this `x`, 1 is lost beside `e^x`.
fn dominance(x: Num<'_>) -> f64 {
    f64::from(precision(x) + 2) * LN_2
}

impl<'e> Exponential<'e> {
    /// `e^x`, for any normal pair.
    pub fn of(x: impl Into<Pair<'e>>) -> Self {
        let x = x.into();
        let high = within(x.high, exponent_limit(x.high) * LN_2);
        let low = high.eq(x.high).select(x.low, 0.0);
        let k = nearest(high * LOG2_E);
        let steps = Pair::constant(&LN_2_STEPS, k).each_times(-k).plus_small(low);
        Self::reduced(k, Pair::sum_of(high + steps.high, steps.low))
    }

    /// `2^k * e^r`, for `r` up to `ln(2) / 2`.
    fn reduced(k: Num<'e>, r: Pair<'e>) -> Self {
        Self { k, excess: r.plus_small(r.high * r.high * EXP.at(r.high)) }
    }

    fn significand(self) -> Num<'e> {
        let sum = Pair { high: self.k.like(1.0), low: self.excess.high }.normal();
        sum.plus_small(self.excess.low).rounded()
    }

    fn value(self) -> Num<'e> {
        scaled(self.significand(), self.k)
    }

    /// The value times `factor`, which underflows only if that product does.
    pub fn times(self, factor: Num<'e>) -> Num<'e> {
        scaled(self.significand() * factor, self.k)
    }

    fn halved(self) -> Self {
        Self { k: self.k - 1.0, ..self }
    }

    /// The value less 1, where neither [dominates](dominance).
    fn minus_one(self) -> Pair<'e> {
        let scale = power_of_two(self.k);
        (self.excess.each_times(scale) + (scale - 1.0)).normal()
    }
}

pub(in crate::patterns::math) fn exp(x: Num<'_>) -> Num<'_> {
    Exponential::of(x).value()
}

pub(in crate::patterns::math) fn exp2(x: Num<'_>) -> Num<'_> {
    let x = within(x, exponent_limit(x));
    let k = nearest(x);
    Exponential::reduced(k, Pair::constant(&LN_2_STEPS, x).normal() * (x - k)).value()
}

pub(in crate::patterns::math) fn expm1(x: Num<'_>) -> Num<'_> {
    let exponential = Exponential::of(at_least(x, -dominance(x)));
    unless_tiny(x, x.gt(dominance(x)).select(exponential.value(), exponential.minus_one().high))
}

/// `a^y`, for a positive normal `a`. The error of the logarithm is magnified by up to the greatest exponent.
pub(in crate::patterns::math) fn power<'e>(a: Num<'e>, y: Pair<'e>) -> Num<'e> {
    Exponential::of((long_ln(a) * y).normal()).value()
}

/// With `g = e^a - 1`, it is `(g + g / (g + 1)) / 2`, in which nothing cancels.
pub(in crate::patterns::math) fn sinh(x: Num<'_>) -> Num<'_> {
    odd(x, |a| {
        let exponential = Exponential::of(a);
        let gain = exponential.minus_one();
        let sum = gain + gain / (gain + a.like(1.0));
        a.gt(dominance(a)).select(exponential.halved().value(), 0.5 * sum.rounded())
    })
}

pub(in crate::patterns::math) fn cosh(x: Num<'_>) -> Num<'_> {
    let rising = Exponential::of(magnitude(x)).halved().value();
    rising + (Pair::from(x.like(0.25)) / at_most(rising, two_to(precision(x)))).rounded()
}

/// With `g = e^2a - 1`, it is `g / (g + 2)`.
pub(in crate::patterns::math) fn tanh(x: Num<'_>) -> Num<'_> {
    odd(x, |a| {
        let gain = Exponential::of(2.0 * at_most(a, dominance(a) / 2.0)).minus_one();
        (gain / (gain + a.like(2.0))).rounded()
    })
}
