//! Logarithms, and the inverse hyperbolic functions.

use std::f64::consts::FRAC_1_SQRT_2;

use super::{Pair, odd, unless_tiny};
use crate::emit::Num;
use crate::patterns::math::Accuracy;
use crate::patterns::math::coefficients::{ATANH, LN_2_STEPS, LOG, LOG2_E, LOG10_E, THIRD};
use crate::patterns::math::float::{
    at_most, format, least_normal, magnitude, power_of_two, precision, split_exponent, two_to,
};

/// `k * ln(2) + rest`, where `rest` is at most `ln(2) / 2`.
#[derive(Clone, Copy)]
struct Logarithm<'e> {
    k: Num<'e>,
    rest: Pair<'e>,
}

impl<'e> Logarithm<'e> {
    /// Of a positive normal number, whose low part is no more than a few of its last bits.
    fn of(x: impl Into<Pair<'e>>) -> Self {
        let x = x.into();
        let [m, k] = split_exponent(x.high, FRAC_1_SQRT_2);
        let scale = power_of_two(-at_most(k, (format(k).bias - 1).into()));
        let f = Pair::sum_of(m - 1.0, x.each_times(scale).low);
        // The slope of ln(1 + f) is near enough to 1 - f for a low part.
        let low = f.each_times(1.0 - f.high).low;
        Self { k, rest: Pair { low, ..f }.plus_small(f.high * f.high * LOG.at(f.high)) }
    }

    fn natural(self) -> Pair<'e> {
        Pair::constant(&LN_2_STEPS, self.k).each_times(self.k) + self.rest
    }
}

/// `ln(a)` with 10 bits more than a float has, as `2 atanh(s)` for `s = (m - 1) / (m + 1)`.
pub(super) fn long_ln(a: Num<'_>) -> Pair<'_> {
    let [m, k] = split_exponent(a, FRAC_1_SQRT_2);
    let s = (Pair::from(m - 1.0) / Pair::sum_of(m, m.like(1.0))).normal();
    let z = s * s;
    let series = Pair::constant(&THIRD, a).plus_small(z.high * ATANH.at(z.high)).normal();
    Logarithm { k, rest: (s + s * z * series).each_times(a.like(2.0)) }.natural().normal()
}

/// `usual` for a positive normal `x`, and else what its logarithm is.
fn at_edges<'e>(x: Num<'e>, usual: Pair<'e>, accuracy: Accuracy) -> Num<'e> {
    let result = accuracy.at_infinity(x.eq(f64::INFINITY), x, usual.rounded());
    accuracy.nan_where(!x.ge(0.0), accuracy.at_infinity(x.lt(least_normal(x)), f64::NEG_INFINITY, result))
}

pub(in crate::patterns::math) fn log(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    at_edges(x, Logarithm::of(x).natural(), accuracy)
}

pub(in crate::patterns::math) fn log2(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    let Logarithm { k, rest } = Logarithm::of(x);
    at_edges(x, rest.normal() * Pair::constant(&LOG2_E, x) + k, accuracy)
}

pub(in crate::patterns::math) fn log10(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    at_edges(x, Logarithm::of(x).natural().normal() * Pair::constant(&LOG10_E, x), accuracy)
}

pub(in crate::patterns::math) fn log1p(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    let sum = Pair::sum_of(x.like(1.0), x);
    unless_tiny(x, at_edges(sum.high, Logarithm::of(sum).natural(), accuracy))
}

/// `ln(a + sqrt(a^2 + offset))`, for an offset of 1 or -1. Where that is lost beside `a^2`, it is `ln(2a)`.
fn log_with_root(a: Num<'_>, offset: f64, accuracy: Accuracy) -> Num<'_> {
    let is_large = a.gt(two_to(precision(a) / 2 + 1));
    let sum = (Pair::product_of(a, a) + a.like(offset)).normal().sqrt() + a;
    let Logarithm { k, rest } = Logarithm::of(Pair::select(is_large, a.into(), sum));
    let log = Logarithm { k: is_large.select(k + 1.0, k), rest }.natural();
    accuracy.at_infinity(a.eq(f64::INFINITY), a, log.rounded())
}

pub(in crate::patterns::math) fn asinh(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    odd(x, |a| log_with_root(a, 1.0, accuracy))
}

pub(in crate::patterns::math) fn acosh(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    accuracy.nan_where(!x.ge(1.0), log_with_root(x, -1.0, accuracy))
}

pub(in crate::patterns::math) fn atanh(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    let result = odd(x, |a| {
        let ratio = Pair::sum_of(a.like(1.0), a) / Pair::sum_of(a.like(1.0), -a);
        accuracy.at_infinity(a.eq(1.0), f64::INFINITY, 0.5 * Logarithm::of(ratio).natural().rounded())
    });
    accuracy.nan_where(magnitude(x).gt(1.0), result)
}
