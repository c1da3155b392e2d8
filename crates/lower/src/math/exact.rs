//! The float ops that are exact in every tier: signs, rounding to integers, clamping and classification.

use spvlower_dialects::arith::AtomicKind;
use spvlower_ir::FloatKind;
use spvlower_spirv::{Cl, Gl};

use super::Promise;
use super::float::{cl, format, gl, kind, least_normal, magnitude, precision, times_sign, two_to, widened};
use crate::Num;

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

pub(super) fn abs(x: Num<'_>, promise: Promise) -> Num<'_> {
    if promise.trusts_instructions() { x.abs() } else { as_held([x], |[x]| magnitude(x)) }
}

pub(super) fn copysign<'e>(x: Num<'e>, sign: Num<'e>) -> Num<'e> {
    as_held([x, sign], |[x, sign]| match x.emitter().target().is_kernel() {
        true => cl(Cl::copysign, [x, sign]),
        false => times_sign(magnitude(x), sign),
    })
}

pub(super) fn clamp<'e>(x: Num<'e>, min: Num<'e>, max: Num<'e>, promise: Promise) -> Num<'e> {
    let below = x.combine_with(AtomicKind::MinimumF, max, promise.flags);
    below.combine_with(AtomicKind::MaximumF, min, promise.flags)
}

/// Rounds to an integer, in the way that the instructions name.
pub(super) fn integral(x: Num<'_>, vulkan: Gl, opencl: Cl, promise: Promise) -> Num<'_> {
    as_held([x], |[x]| {
        let mut whole = match vulkan {
            Gl::Round if !promise.is_opencl => round_half_away(x),
            _ => x.extended(vulkan, opencl, &[]),
        };
        if !promise.trusts_instructions() && promise.keeps_zero_sign() {
            whole = times_sign(magnitude(whole), x);
        }
        if !promise.trusts_instructions() && (promise.keeps_nan() || promise.keeps_infinity()) {
            whole = magnitude(x).lt(two_to(precision(x) - 1)).select(whole, x);
        }
        whole
    })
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
    if x.emitter().target().is_kernel() {
        return x.is_nan();
    }
    let (bits, infinity) = magnitude_bits(x);
    bits.ugt(infinity)
}

pub(super) fn is_infinite(x: Num<'_>) -> Num<'_> {
    if x.emitter().target().is_kernel() {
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
