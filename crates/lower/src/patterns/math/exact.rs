//! The float ops that are exact in every tier: signs, rounding to integers, clamping and classification.

use spvlower_dialects::arith::AtomicKind;
use spvlower_ir::FloatKind;
use spvlower_spirv::{Cl, Gl};

use super::Accuracy;
use super::float::{cl, format, gl, kind, least_normal, magnitude, times_sign, widened};
use crate::emit::Num;

/// Runs `compute` in the type that the target holds these floats in. It must give a number of their own format.
fn as_held<'e, const N: usize>(operands: [Num<'e>; N], compute: impl Fn([Num<'e>; N]) -> Num<'e>) -> Num<'e> {
    let (x, e) = (operands[0], operands[0].emitter());
    if e.is_native(x.element()) {
        return compute(operands);
    }
    let result = compute(operands.map(widened));
    // The smallest formats may lack minus zero, or the integer above their greatest number.
    if x.width() < 16 { result.convert(kind(x)) } else { e.adopt(x.ty(), &[result.value()]) }
}

pub(super) fn abs(x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
    if accuracy.trusts_instructions() { x.abs() } else { as_held([x], |[x]| magnitude(x)) }
}

pub(super) fn copysign<'e>(x: Num<'e>, sign: Num<'e>) -> Num<'e> {
    as_held([x, sign], |[x, sign]| match x.emitter().consumer().has_opencl_std() {
        true => cl(Cl::copysign, [x, sign]),
        false => times_sign(magnitude(x), sign),
    })
}

pub(super) fn clamp<'e>(x: Num<'e>, min: Num<'e>, max: Num<'e>, accuracy: Accuracy) -> Num<'e> {
    let below = x.combine_with(AtomicKind::MinimumF, max, accuracy.flags);
    below.combine_with(AtomicKind::MaximumF, min, accuracy.flags)
}

/// Rounds to an integer, in the way that the instructions name.
pub(super) fn integral(x: Num<'_>, vulkan: Gl, opencl: Cl, accuracy: Accuracy) -> Num<'_> {
    as_held([x], |[x]| match vulkan {
        _ if !accuracy.trusts_instructions() => integral_by_floor(x, vulkan, accuracy),
        Gl::Round if !accuracy.is_opencl => round_half_away(x),
        _ => x.extended(vulkan, opencl, &[]),
    })
}

/// Gives `Floor` or `Ceil` nothing but a fraction to drop. lavapipe's `Trunc` and `RoundEven` are wrong for f64.
fn integral_by_floor(x: Num<'_>, way: Gl, accuracy: Accuracy) -> Num<'_> {
    let (a, floor) = (magnitude(x), |value| gl(Gl::Floor, [value]));
    let size = match way {
        Gl::Floor | Gl::Ceil if !accuracy.keeps_zero_sign() => None,
        Gl::Floor | Gl::Ceil => Some(magnitude(gl(way, [x]))),
        Gl::Trunc => Some(floor(a)),
        _ => {
            let (below, half) = (floor(a), a * 0.5);
            let fraction = a - below;
            let is_odd = (half - floor(half)).ge(0.5);
            let goes_up = if way == Gl::Round {
                fraction.ge(0.5)
            } else {
                fraction.gt(0.5) | fraction.eq(0.5) & is_odd
            };
            Some(goes_up.select(below + 1.0, below))
        }
    };
    let whole = size.map_or_else(|| gl(way, [x]), |size| times_sign(size, x));
    let is_guarded = accuracy.keeps_nan() || accuracy.keeps_infinity();
    if is_guarded { a.lt(f64::INFINITY).select(whole, x) } else { whole }
}

/// `Round` may take a half either way, and adding a half would itself round. Each step here is exact.
fn round_half_away(x: Num<'_>) -> Num<'_> {
    let whole = gl(Gl::Trunc, [x]);
    // Fused with a product that made `x`, this would see bits that `x` has lost.
    let fraction = x.emitter().exactly(|| x - whole);
    fraction.abs().ge(0.5).select(whole + gl(Gl::FSign, [x]), whole)
}

/// The bits of the magnitude of `x` as an f32 or an f64, and those of infinity.
///
/// A Vulkan driver may assume that no float is NaN or infinite, and so answer `OpIsNan` without looking.
fn magnitude_bits(x: Num<'_>) -> (Num<'_>, u64) {
    let x = widened(x);
    (x.to_bits() & !format(x).sign_mask(), format(x).exponent_mask())
}

pub(super) fn is_nan(x: Num<'_>) -> Num<'_> {
    if x.emitter().consumer().has_ieee_floats {
        return x.is_nan();
    }
    let (bits, infinity) = magnitude_bits(x);
    bits.ugt(infinity)
}

pub(super) fn is_infinite(x: Num<'_>) -> Num<'_> {
    if x.emitter().consumer().has_ieee_floats {
        return x.is_infinite();
    }
    let (bits, infinity) = magnitude_bits(x);
    bits.eq(infinity)
}

pub(super) fn is_finite(x: Num<'_>) -> Num<'_> {
    let (bits, infinity) = magnitude_bits(x);
    bits.ult(infinity)
}

pub(super) fn is_normal(x: Num<'_>) -> Num<'_> {
    let (bits, infinity) = magnitude_bits(x);
    let least = if x.width() == 64 { FloatKind::F64 } else { FloatKind::F32 }.encode(least_normal(x));
    (bits - least).ult(infinity - least)
}
