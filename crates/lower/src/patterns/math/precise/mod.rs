//! The precise tier on Vulkan, for scalars of f32 and f64: OpenCL's error bounds, from sums and products.
//!
//! Every function here runs with contraction and reordering forbidden, and counts on nothing else than that sums and
//! products round to nearest. Quotients and roots start from estimates that are only as good as an f32's. A subnormal
//! operand is taken for zero, and no step relies on a subnormal of its own. Both sides of a selection are computed,
//! so the one that is dropped may be NaN; none does what is undefined behaviour.

mod erf;
mod exponential;
mod fma;
mod inverse;
mod logarithm;
mod pair;
mod reduction;
mod roots;
mod trigonometric;

pub(super) use erf::{erf, erfc};
pub(super) use exponential::{cosh, exp, exp2, expm1, power, sinh, tanh};
pub(super) use fma::fma;
pub(super) use inverse::{acos, asin, atan, atan2};
pub(super) use logarithm::{acosh, asinh, atanh, log, log1p, log2, log10};
pub(super) use pair::Pair;
pub(super) use roots::{cbrt, rsqrt, sqrt};
pub(super) use trigonometric::{cos, sin, sincos, tan};

use super::float::{magnitude, precision, times_sign, two_to};
use crate::emit::Num;

/// An odd function with slope 1 at 0, from its values for magnitudes. Where `x^3` is lost beside `x`, it is `x`.
fn odd<'e>(x: Num<'e>, of_magnitude: impl FnOnce(Num<'e>) -> Num<'e>) -> Num<'e> {
    let a = magnitude(x);
    a.ge(two_to(-precision(x) / 2 - 1)).select(times_sign(of_magnitude(a), x), x)
}

/// `usual`, for a function with slope 1 at 0. Where `x^2` is lost beside `x`, it is `x`.
fn unless_tiny<'e>(x: Num<'e>, usual: Num<'e>) -> Num<'e> {
    magnitude(x).lt(two_to(-precision(x) - 1)).select(x, usual)
}
