//! The sine, the cosine and the tangent.

use super::reduction::reduce;
use super::{Pair, odd};
use crate::emit::Num;
use crate::patterns::math::Accuracy;
use crate::patterns::math::coefficients::{COS, SIN};
use crate::patterns::math::float::{magnitude, negated_where, times_sign};

/// The quarter turns in the magnitude `a`, and but for their signs its sine and cosine, which are not normal pairs.
fn unsigned_sincos(a: Num<'_>, accuracy: Accuracy) -> (Num<'_>, [Pair<'_>; 2]) {
    let (quarters, r) = reduce(a, accuracy);
    let z = r.high * r.high;
    let sine = Pair { high: r.high, low: r.high * z * SIN.at(z) + r.low * (1.0 - 0.5 * z) };
    let cosine = Pair { high: a.like(1.0), low: z * COS.at(z) - r.high * r.low };
    let is_turned = quarters.truncate(1);
    (quarters, [Pair::select(is_turned, cosine, sine), Pair::select(is_turned, sine, cosine)])
}

pub(in crate::patterns::math) fn sincos(x: Num<'_>, accuracy: Accuracy) -> [Num<'_>; 2] {
    accuracy.call("math.sincos", [x], |[x]| {
        let a = magnitude(x);
        let (quarters, [sine, cosine]) = unsigned_sincos(a, accuracy);
        let sine = times_sign(negated_where((quarters & 2).ne(0), sine.rounded()), x);
        let cosine = negated_where(((quarters + 1) & 2).ne(0), cosine.rounded());
        [sine, cosine].map(|result| accuracy.at_infinity(a.eq(f64::INFINITY), f64::NAN, result))
    })
}

pub(in crate::patterns::math) fn sin(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    sincos(x, accuracy)[0]
}

pub(in crate::patterns::math) fn cos(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    sincos(x, accuracy)[1]
}

pub(in crate::patterns::math) fn tan(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    odd(x, |a| {
        let (quarters, [sine, cosine]) = unsigned_sincos(a, accuracy);
        let ratio = negated_where(quarters.truncate(1), (sine.normal() / cosine.normal()).rounded());
        accuracy.at_infinity(a.eq(f64::INFINITY), f64::NAN, ratio)
    })
}
