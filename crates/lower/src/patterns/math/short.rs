//! The fast and default tiers on Vulkan, for f32: GLSL.std.450's instructions, and what they need around them.
//!
//! The default formulas stay within 2^-11 if `Exp` is off by 3 + 2|x| ULP, `Log` by 2^-21 near 1, and a quotient by
//! 2.5 ULP, which is all that Vulkan promises.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, LN_2, LOG10_2};

use spvlower_spirv::Gl;

use super::Accuracy;
use super::coefficients::{FAST_ERF, SHORT_ERF, SHORT_ERFC, SHORT_LOG2};
use super::float::{Octant, at_most, gl, least_normal, negated_where, polynomial, times_sign, two_to};
use crate::emit::Num;

/// Below this, a formula that cancels gives way to the start of its series.
const SMALL: f64 = two_to(-6);

/// Above this, `x^2 + 1` is `x^2`.
const LARGE: f64 = two_to(12);

/// `usual`, or `series` where the magnitude `a` is small or NaN.
fn near_zero<'e>(a: Num<'e>, series: Num<'e>, usual: Num<'e>) -> Num<'e> {
    a.ge(SMALL).select(usual, series)
}

pub(super) fn cbrt(x: Num<'_>) -> Num<'_> {
    let a = x.abs();
    let root = gl(Gl::Exp2, [gl(Gl::Log2, [a]) * (1.0 / 3.0)]);
    a.ge(least_normal(x)).select(times_sign(root, x), x)
}

pub(super) fn fast_expm1(x: Num<'_>) -> Num<'_> {
    gl(Gl::Exp, [x]) - 1.0
}

pub(super) fn expm1(x: Num<'_>) -> Num<'_> {
    near_zero(x.abs(), x * (1.0 + 0.5 * x), fast_expm1(x))
}

pub(super) fn log10(x: Num<'_>) -> Num<'_> {
    gl(Gl::Log2, [x]) * LOG10_2
}

pub(super) fn fast_log1p(x: Num<'_>) -> Num<'_> {
    gl(Gl::Log, [1.0 + x])
}

pub(super) fn log1p(x: Num<'_>) -> Num<'_> {
    near_zero(x.abs(), x * (1.0 - 0.5 * x), fast_log1p(x))
}

/// `a^y` for a positive `a`. Near 1 the absolute error of `Log2` would be magnified by a great `y`.
pub(super) fn power<'e>(a: Num<'e>, y: Num<'e>) -> Num<'e> {
    let f = a.emitter().exactly(|| a - 1.0);
    let log = f.abs().lt(0.125).select(f * polynomial(SHORT_LOG2, f), gl(Gl::Log2, [a]));
    gl(Gl::Exp2, [y * log])
}

/// `Atan2` is undefined at the origin.
pub(super) fn fast_atan2<'e>(y: Num<'e>, x: Num<'e>, accuracy: Accuracy) -> Num<'e> {
    let one = if accuracy.keeps_zero_sign() { times_sign(x.like(1.0), x) } else { x.like(1.0) };
    gl(Gl::Atan2, [y, (y.eq(0.0) & x.eq(0.0)).select(one, x)])
}

pub(super) fn atan2<'e>(y: Num<'e>, x: Num<'e>, accuracy: Accuracy) -> Num<'e> {
    let Octant { rise, run, quarters, is_mirrored } = Octant::of(y, x);
    // A quotient is accurate only for a divisor of up to 2^126.
    let scale = run.gt(LARGE).select(0.25, run.like(1.0));
    let slope = x.emitter().exactly(|| (rise * scale) / (run * scale));
    let slope = accuracy.at_infinity(rise.eq(f64::INFINITY), 1.0, rise.eq(0.0).select(0.0, slope));
    let angle = quarters * FRAC_PI_2 + negated_where(is_mirrored, gl(Gl::Atan, [slope]));
    accuracy.nan_where(x.is_nan() | y.is_nan(), times_sign(angle, y))
}

/// `e^x / 2` and `e^-x / 2`, which overflow only where their sum does.
fn half_exponentials(x: Num<'_>) -> [Num<'_>; 2] {
    [x - LN_2, -LN_2 - x].map(|exponent| gl(Gl::Exp, [exponent]))
}

pub(super) fn sinh(x: Num<'_>) -> Num<'_> {
    let [rising, falling] = half_exponentials(x);
    near_zero(x.abs(), x, rising - falling)
}

pub(super) fn cosh(x: Num<'_>) -> Num<'_> {
    let [rising, falling] = half_exponentials(x);
    rising + falling
}

/// `Tanh` may overflow on the way. At 10 it is already 1.
pub(super) fn tanh(x: Num<'_>) -> Num<'_> {
    near_zero(x.abs(), x, gl(Gl::Tanh, [gl(Gl::NClamp, [x, x.like(-10.0), x.like(10.0)])]))
}

/// `ln(a + sqrt(square))`, where `square` is `a^2` give or take 1, and may have overflowed.
fn log_with_root<'e>(a: Num<'e>, square: Num<'e>) -> Num<'e> {
    let is_large = a.gt(LARGE);
    let log = gl(Gl::Log, [is_large.select(a, a + gl(Gl::Sqrt, [square]))]);
    is_large.select(log + LN_2, log)
}

pub(super) fn asinh(x: Num<'_>) -> Num<'_> {
    let a = x.abs();
    near_zero(a, x, times_sign(log_with_root(a, a * a + 1.0), x))
}

pub(super) fn acosh(x: Num<'_>) -> Num<'_> {
    let excess = x - 1.0;
    excess.ge(two_to(-10)).select(log_with_root(x, x * x - 1.0), gl(Gl::Sqrt, [excess + excess]))
}

pub(super) fn atanh(x: Num<'_>) -> Num<'_> {
    near_zero(x.abs(), x, gl(Gl::Atanh, [x]))
}

/// Past its range the polynomial keeps rising, so the clamp takes over.
pub(super) fn fast_erf(x: Num<'_>) -> Num<'_> {
    gl(Gl::NClamp, [x * polynomial(FAST_ERF, x * x), x.like(-1.0), x.like(1.0)])
}

pub(super) fn erf(x: Num<'_>) -> Num<'_> {
    let a = x.abs();
    // At 4 it is already 1.
    let bounded = gl(Gl::NMin, [a, a.like(4.0)]);
    let rising = 1.0 - gl(Gl::Exp2, [bounded * polynomial(SHORT_ERF, bounded)]);
    near_zero(a, x * FRAC_2_SQRT_PI, gl(Gl::FSign, [x]) * rising)
}

/// At 11 it is already 0.
pub(super) fn erfc(x: Num<'_>) -> Num<'_> {
    let a = at_most(x.abs(), 11.0);
    let t = 1.0 / (a + 2.0);
    let rest = gl(Gl::Exp, [-a * a]) * (t * polynomial(SHORT_ERFC, t));
    x.lt(0.0).select(2.0 - rest, rest)
}
