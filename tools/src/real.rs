//! Numbers with far more bits than any table needs, and the functions of them that the library lacks.

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;

/// A binary float of any precision.
pub type Real = FBig<HalfEven>;

/// The working precision, in bits.
pub const PRECISION: usize = 192;

/// A finite `value`, exactly.
pub fn real(value: f64) -> Real {
    rounded(&Real::try_from(value).expect("a finite number"), PRECISION)
}

/// `x` with a significand of `bits` bits.
pub fn rounded(x: &Real, bits: usize) -> Real {
    x.clone().with_precision(bits).value()
}

/// The nearest f64.
pub fn approximately(x: &Real) -> f64 {
    x.to_f64().value()
}

/// Half a turn.
pub fn pi() -> Real {
    Real::pi(PRECISION)
}

/// The square root.
pub fn sqrt(x: &Real) -> Real {
    x.nth_root(2)
}

/// `erf(a) * exp(a^2)` for `a < 4`: `2 / sqrt(pi)` times the sum of `(2 a^2)^n a / (2n + 1)!!`.
fn scaled_erf(a: &Real) -> Real {
    let (mut term, mut sum, ratio) = (a.clone(), a.clone(), a.sqr() * 2);
    for n in 1..160 {
        term = term * &ratio / (2 * n + 1);
        sum += &term;
    }
    sum * 2 / sqrt(&pi())
}

/// The error function, for `a >= 0`.
pub fn erf(a: &Real) -> Real {
    if *a < real(4.0) { scaled_erf(a) / a.sqr().exp() } else { 1 - erfc(a) }
}

/// `erfc(a) * exp(a^2)` for `a >= 0`.
pub fn scaled_erfc(a: &Real) -> Real {
    if *a < real(4.0) {
        return a.sqr().exp() - scaled_erf(a);
    }
    // The continued fraction a + (1/2) / (a + (2/2) / (a + (3/2) / ...)).
    let fraction = (1..200).rev().fold(a.clone(), |rest, n| a + real(f64::from(n) / 2.0) / rest);
    1 / (fraction * sqrt(&pi()))
}

/// `1 - erf(a)`, for `a >= 0`.
pub fn erfc(a: &Real) -> Real {
    scaled_erfc(a) / a.sqr().exp()
}
