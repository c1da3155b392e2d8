//! The error function and its complement. Each is computed where it is the lesser, and the other from it.

use super::Pair;
use super::exponential::Exponential;
use crate::emit::Num;
use crate::patterns::math::coefficients::{ERF, ERFC};
use crate::patterns::math::float::{at_most, is_double, magnitude, times_sign};

/// Where the two polynomials meet.
const SEAM: f64 = 0.75;

/// erf, up to the seam. It is a product, since a second term could be flushed.
fn central(x: Num<'_>) -> Num<'_> {
    x * (1.0 + ERF.at(x * x))
}

/// erfc, from the seam on.
fn tail(a: Num<'_>) -> Num<'_> {
    // By here it is 0.
    let a = at_most(a, if is_double(a) { 28.0 } else { 11.0 });
    let inverse = (Pair::from(a.like(1.0)) / Pair::sum_of(a, a.like(3.0))).rounded();
    Exponential::of(-Pair::product_of(a, a)).times(ERFC.at((a - 3.0) * inverse) * inverse)
}

pub(in crate::patterns::math) fn erf(x: Num<'_>) -> Num<'_> {
    let a = magnitude(x);
    a.ge(SEAM).select(times_sign(1.0 - tail(a), x), central(x))
}

pub(in crate::patterns::math) fn erfc(x: Num<'_>) -> Num<'_> {
    let a = magnitude(x);
    let rest = tail(a);
    a.ge(SEAM).select(x.lt(0.0).select(2.0 - rest, rest), 1.0 - central(x))
}
