//! The results that need no rounding. A function of floats gives `None` for any other.

use crate::eval::Whole;

/// Below this, the rounding error of a product may itself be rounded away.
const LEAST_CHECKABLE: f64 = f64::MIN_POSITIVE / (f64::EPSILON * f64::EPSILON);

fn product(a: f64, b: f64) -> Option<f64> {
    let rounded = a * b;
    let checkable = rounded.abs() >= LEAST_CHECKABLE || a == 0.0 || b == 0.0;
    (checkable && a.mul_add(b, -rounded) == 0.0).then_some(rounded)
}

fn reciprocal(x: f64) -> Option<f64> {
    (product(x, 1.0 / x)? == 1.0).then_some(1.0 / x)
}

pub(super) fn whole(way: Whole) -> impl Fn(f64) -> Option<f64> {
    move |x| Some(way.evaluate(x))
}

pub(super) fn abs(x: f64) -> Option<f64> {
    Some(x.abs())
}

pub(super) fn zero_at_zero(x: f64) -> Option<f64> {
    (x == 0.0).then_some(x)
}

pub(super) fn one_at_zero(x: f64) -> Option<f64> {
    (x == 0.0).then_some(1.0)
}

pub(super) fn zero_at_one(x: f64) -> Option<f64> {
    (x == 1.0).then_some(0.0)
}

pub(super) fn sqrt(x: f64) -> Option<f64> {
    Some(x.sqrt()).filter(|&root| product(root, root) == Some(x))
}

pub(super) fn rsqrt(x: f64) -> Option<f64> {
    reciprocal(sqrt(x)?)
}

pub(super) fn cbrt(x: f64) -> Option<f64> {
    // An exact root has at most 18 bits, so rounding to those removes any error of the host's.
    const DROPPED: u32 = f64::MANTISSA_DIGITS - 18;
    let root = f64::from_bits((x.cbrt().to_bits() + (1 << (DROPPED - 1))) >> DROPPED << DROPPED);
    (power(root, 3.0)? == x).then_some(root)
}

pub(super) fn exp2(x: f64) -> Option<f64> {
    power(2.0, x)
}

pub(super) fn log2(x: f64) -> Option<f64> {
    Some(binary_exponent(x)).filter(|&n| power(2.0, n) == Some(x))
}

pub(super) fn log10(x: f64) -> Option<f64> {
    Some((binary_exponent(x) * std::f64::consts::LOG10_2).round()).filter(|&n| power(10.0, n) == Some(x))
}

/// That of the leading bit, if `x` is positive and normal.
fn binary_exponent(x: f64) -> f64 {
    (x.to_bits() >> 52) as f64 - 1023.0
}

pub(super) fn power(x: f64, y: f64) -> Option<f64> {
    if x == 1.0 {
        return Some(1.0);
    }
    let steps = Some(y.abs() as u32).filter(|&steps| f64::from(steps) == y.abs())?;
    let mut result = 1.0;
    for bit in (0..u32::BITS - steps.leading_zeros()).rev() {
        result = product(product(result, result)?, if steps >> bit & 1 == 1 { x } else { 1.0 })?;
    }
    if y < 0.0 { reciprocal(result) } else { Some(result) }
}

pub(super) fn atan2(y: f64, x: f64) -> Option<f64> {
    (y == 0.0 && x.is_sign_positive()).then_some(y)
}

pub(super) fn copysign(magnitude: f64, sign: f64) -> Option<f64> {
    Some(magnitude.copysign(sign))
}

pub(super) fn fma([a, b, c]: [f64; 3]) -> Option<f64> {
    let product = product(a, b)?;
    Some(product + c).filter(|sum| sum - product == c && sum - c == product)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithms_fold_where_they_are_whole() {
        for n in -1022..=1023 {
            assert_eq!(log2(2f64.powi(n)).map(f64::to_bits), Some(f64::from(n).to_bits()));
        }
        for n in 0..=22 {
            assert_eq!(log10(10u128.pow(n) as f64).map(f64::to_bits), Some(f64::from(n).to_bits()));
        }
        for x in [0.0, -1.0, -8.0, 0.1, 3.0, 1e23, f64::INFINITY, f64::NAN] {
            assert_eq!((log2(x), log10(x)), (None, None), "{x}");
        }
    }
}
