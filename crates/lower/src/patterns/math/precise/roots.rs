//! Square and cube roots: an estimate for the significand, corrected by its exact residual.

use spvlower_ir::FloatKind;
use spvlower_spirv::Gl;

use super::Pair;
use crate::emit::Num;
use crate::patterns::math::Accuracy;
use crate::patterns::math::float::{
    gl, is_double, kind, least_normal, magnitude, power_of_two, split_exponent, times_sign,
};

/// The `m`, from 1 up to `2^degree`, and the whole `k` for which `a` is `m * 2^(degree * k)`.
fn split_for_root(a: Num<'_>, degree: f64) -> [Num<'_>; 2] {
    let [m, exponent] = split_exponent(a, 1.0);
    let k = gl(Gl::Floor, [(exponent + 0.5) * (1.0 / degree)]);
    [m * power_of_two(exponent - k * degree), k]
}

/// `usual` for a positive normal `x`, and else what a square root has at zero, with its sign, or at infinity.
fn at_edges<'e>(x: Num<'e>, usual: Num<'e>, [zero, infinity]: [f64; 2], accuracy: Accuracy) -> Num<'e> {
    let result = accuracy.at_infinity(x.eq(f64::INFINITY), infinity, usual);
    let result = x.lt(least_normal(x)).select(times_sign(x.like(zero), x), result);
    accuracy.nan_where(!x.ge(0.0), result)
}

pub(in crate::patterns::math) fn sqrt(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    let [m, k] = split_for_root(x, 2.0);
    at_edges(x, Pair::from(m).sqrt().rounded() * power_of_two(k), [0.0, f64::INFINITY], accuracy)
}

pub(in crate::patterns::math) fn rsqrt(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    // Vulkan's bound for f32 is OpenCL's.
    let mut inverse = gl(Gl::InverseSqrt, [x]);
    if is_double(x) {
        let [m, k] = split_for_root(x, 2.0);
        inverse = (Pair::from(x.like(1.0)) / Pair::from(m).sqrt()).rounded() * power_of_two(-k);
    }
    at_edges(x, inverse, [f64::INFINITY, 0.0], accuracy)
}

pub(in crate::patterns::math) fn cbrt(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    let a = magnitude(x);
    let [m, k] = split_for_root(a, 3.0);
    let mut root = gl(Gl::Exp2, [gl(Gl::Log2, [m.convert(FloatKind::F32)]) * (1.0 / 3.0)]).convert(kind(x));
    // The estimate has 19 bits, and each of Newton's steps gains about as many.
    for _ in 0..if is_double(x) { 2 } else { 1 } {
        let square = Pair::product_of(root, root);
        root = root + Pair::from(m).excess_over(square * root) / (3.0 * square.high);
    }
    let size = a.lt(least_normal(a)).select(0.0, root * power_of_two(k));
    accuracy.nan_where(x.is_nan(), times_sign(accuracy.at_infinity(a.eq(f64::INFINITY), a, size), x))
}
