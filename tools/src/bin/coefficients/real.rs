//! Numbers with far more bits than any table needs, and the functions of them that the library lacks.

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;

pub type Real = FBig<HalfEven>;

/// The working precision, in bits.
pub const PRECISION: usize = 192;

pub fn real(value: f64) -> Real {
    rounded(&Real::try_from(value).expect("a finite number"), PRECISION)
}

/// `x` with a significand of `bits` bits.
pub fn rounded(x: &Real, bits: usize) -> Real {
    x.clone().with_precision(bits).value()
}

pub fn approximately(x: &Real) -> f64 {
    x.to_f64().value()
}

pub fn pi() -> Real {
    Real::pi(PRECISION)
}

pub fn sqrt(x: &Real) -> Real {
    x.nth_root(2)
}

/// `erfc(a) * exp(a^2)` for `a >= 0`.
pub fn scaled_erfc(a: &Real) -> Real {
    if *a < real(4.0) {
        // erf(a) exp(a^2) = 2 / sqrt(pi) * the sum of (2 a^2)^n a / (2n + 1)!!
        let (mut term, mut sum) = (a.clone(), a.clone());
        for n in 1..160 {
            term = term * a.sqr() * 2 / (2 * n + 1);
            sum += &term;
        }
        return a.sqr().exp() - sum * 2 / sqrt(&pi());
    }
    // The continued fraction a + (1/2) / (a + (2/2) / (a + (3/2) / ...)).
    let fraction = (1..200).rev().fold(a.clone(), |rest, n| a + real(f64::from(n) / 2.0) / rest);
    1 / (fraction * sqrt(&pi()))
}

pub fn erfc(a: &Real) -> Real {
    scaled_erfc(a) / a.sqr().exp()
}
