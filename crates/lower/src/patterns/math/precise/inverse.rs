//! The inverse trigonometric functions.

use super::{Pair, odd};
use crate::emit::Num;
use crate::patterns::math::Accuracy;
use crate::patterns::math::coefficients::{ASIN, ATAN, HALF_PI};
use crate::patterns::math::float::{
    Octant, at_least, at_most, format, least_normal, magnitude, precision, scaled, split_exponent,
    times_sign, two_to,
};

/// Zero to two quarter turns, less `angle` where `is_mirrored` and else plus it.
fn turned<'e>(quarters: Num<'e>, is_mirrored: Num<'e>, angle: Pair<'e>) -> Num<'e> {
    let turns = Pair::constant(&HALF_PI, quarters).each_times(quarters);
    (turns + Pair::select(is_mirrored, -angle, angle)).rounded()
}

/// Whether the magnitude `a` is over 1/2. If so `acos(a)`, which is `2 asin(sqrt((1 - a) / 2))`, and else `asin(a)`.
fn lesser_angle(a: Num<'_>) -> (Num<'_>, Pair<'_>) {
    let (is_high, gap) = (a.gt(0.5), 0.5 - 0.5 * a);
    let z = is_high.select(gap, a * a);
    let s = Pair::select(is_high, Pair::from(gap).sqrt().normal().each_times(a.like(2.0)), a.into());
    (is_high, s.plus_small(s.high * z * ASIN.at(z)))
}

pub(in crate::patterns::math) fn asin(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    let result = odd(x, |a| {
        let (is_high, angle) = lesser_angle(a);
        turned(is_high.select(1.0, a.like(0.0)), is_high, angle)
    });
    accuracy.nan_where(magnitude(x).gt(1.0), result)
}

pub(in crate::patterns::math) fn acos(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    let (a, is_positive) = (magnitude(x), x.gt(0.0));
    let (is_high, angle) = lesser_angle(a);
    let quarters = is_high.select(is_positive.select(0.0, x.like(2.0)), 1.0);
    accuracy.nan_where(a.gt(1.0), turned(quarters, is_high ^ is_positive, angle))
}

/// For a slope from 0 to 1.
fn shallow_atan(slope: Num<'_>) -> Pair<'_> {
    let z = slope * slope;
    Pair { high: slope, low: slope * z * ATAN.at(z) }
}

pub(in crate::patterns::math) fn atan(x: Num<'_>) -> Num<'_> {
    odd(x, |a| {
        let is_steep = a.gt(1.0);
        let inverse = Pair::from(a.like(1.0)) / at_most(a, two_to(2 * precision(a)));
        turned(
            is_steep.select(1.0, a.like(0.0)),
            is_steep,
            shallow_atan(is_steep.select(inverse.rounded(), a)),
        )
    })
}

pub(in crate::patterns::math) fn atan2<'e>(y: Num<'e>, x: Num<'e>, accuracy: Accuracy) -> Num<'e> {
    let Octant { rise, run, quarters, is_mirrored } = Octant::of(y, x);
    // Only significands are divided, so that nothing underflows on the way. Infinity's is 1.
    let ([upper, upper_k], [lower, lower_k]) = (split_exponent(rise, 1.0), split_exponent(run, 1.0));
    let k = at_least(upper_k - lower_k, (2 - 2 * format(x).bias).into());
    let slope = scaled((Pair::from(upper) / lower).rounded(), k);
    let slope = accuracy.at_infinity(run.eq(f64::INFINITY) & rise.lt(run), 0.0, slope);
    let angle = turned(quarters, is_mirrored, shallow_atan(rise.lt(least_normal(x)).select(0.0, slope)));
    accuracy.nan_where(x.is_nan() | y.is_nan(), times_sign(angle, y))
}
