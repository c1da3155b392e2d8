//! Float quotients and remainders, where the instructions promise too little.
//!
//! An f32 quotient may be 2.5 ULP off, and on Vulkan an f64 one may be no better. Vulkan's `OpFRem` may be
//! `x - y * trunc(x / y)`, which is nonsense once the quotient is large.

use spvlower_dialects::arith::FastMath;
use spvlower_ir::{FloatKind, NonFinite};
use spvlower_spirv::{Cl, Opcode, cl};

use super::{IntoNum, Num};
use crate::profile::{Element, MathTier};

impl<'e> Num<'e> {
    /// The quotient of floats, as `arith.divf` means it. Unlike `/`, it does not trust Vulkan with an f64.
    pub fn quotient(self, rhs: impl IntoNum<'e>, flags: FastMath) -> Self {
        let (a, b) = self.paired(rhs);
        let is_loose = flags.contains(FastMath::ARCP) || flags.contains(FastMath::AFN);
        let is_known = a.as_bits().is_some() && b.as_bits().is_some();
        let is_precise = a.e.math_tier() == MathTier::Precise && !is_known && !a.e.consumer().has_ieee_floats;
        match a.element() {
            _ if is_loose => (a.held_float() / b.held_float()).retyped_after_rounding(a.element()),
            Element::F64 if !is_known && !a.e.consumer().has_ieee_floats => {
                a.zip_lanes(b, |a, b| a.e.routine("quotient", [a, b], |[a, b]| [checked_quotient(a, b)])[0])
            }
            // Past 2^126 a driver that multiplies by the reciprocal gives 0.
            Element::F32 if is_precise => scaled_quotient(a, b),
            // Likewise past 2^14.
            Element::Float(kind @ FloatKind::F16) if is_precise && a.e.is_native(a.element()) => {
                refined_quotient(a.convert(FloatKind::F32), b.convert(FloatKind::F32)).convert(kind)
            }
            _ => a / b,
        }
    }

    /// The exact remainder of floats, which has the sign of `self`.
    pub fn remainder(self, rhs: impl IntoNum<'e>, flags: FastMath) -> Self {
        let (a, b) = self.paired(rhs);
        let Element::Float(kind) = a.element() else {
            return a.e.misused(a.ty(), "took an integer for a float");
        };
        // A remainder is exact, but may be a -0 or a NaN that its format lacks.
        let lacks_some = matches!(kind.format().non_finite, NonFinite::NanIsNegativeZero | NonFinite::None)
            || kind == FloatKind::F8E8M0FNU;
        let in_format = |exact: Self| if lacks_some { exact.rounded() } else { exact };
        if a.e.consumer().has_opencl_std() {
            return in_format(a.held_float().apply(cl(Cl::fmod), &[b.held_float()]).retyped(a.element()));
        }
        if flags.contains(FastMath::AFN) {
            return a.instruction(Opcode::FRem, a.ty(), &[a.value(), b.value()]).rounded();
        }
        let wide = if kind == FloatKind::F64 { kind } else { FloatKind::F32 };
        let exact = |x, y| a.e.routine("remainder", [x, y], |[x, y]| [long_remainder(x, y, wide)])[0];
        in_format(a.convert(wide).zip_lanes(b.convert(wide), exact).convert_exactly(kind))
    }

    /// The quotient of emulated floats, rounded as if from the exact one.
    pub(super) fn small_quotient(self, rhs: Self, kind: FloatKind) -> Self {
        let operands = [self.held_float(), rhs.held_float()];
        let [quotient] = match kind.format().exponent_bits == FloatKind::F32.format().exponent_bits {
            true => self.e.routine("scaled_quotient", operands, |[a, b]| [scaled_quotient(a, b)]),
            false => self.e.routine("refined_quotient", operands, |[a, b]| [refined_quotient(a, b)]),
        };
        quotient.retyped_after_rounding(self.element())
    }

    fn retyped_after_rounding(self, element: Element) -> Self {
        match (self.as_float(), element) {
            (Some(known), _) => self.e.constant(self.ty().with(element), known),
            _ => self.retyped(element).rounded(),
        }
    }
}

/// The quotient of numbers of up to 11 bits, to under 1 ULP of f32. The exact one is further than that from any tie
/// between two such numbers, unless it is the tie, and then so is this.
fn refined_quotient<'e>(a: Num<'e>, b: Num<'e>) -> Num<'e> {
    let rough = a / b;
    // With 13 bits, its product with `b` is exact, and so is the difference from `a`.
    let head = (rough.to_bits() & -(1 << 11)).from_bits(FloatKind::F32);
    let refined = a.e.exactly(|| head + (a - head * b) / b);
    refined.float_test(Opcode::FOrdNotEqual, 0.0).select(refined, rough)
}

/// Vulkan answers for divisors only up to 2^126. Its 2.5 ULP cannot change how a bf16 is rounded.
fn scaled_quotient<'e>(a: Num<'e>, b: Num<'e>) -> Num<'e> {
    let scale = b.abs().gt(2f64.powi(126)).select(b.like(0.25), 1.0);
    a.e.exactly(|| (a * scale) / (b * scale))
}

/// The driver's f64 quotient, improved if its residual shows that it is poor.
fn checked_quotient<'e>(a: Num<'e>, b: Num<'e>) -> Num<'e> {
    // The reciprocal of a greater divisor is subnormal, and may be flushed.
    let scale = b.abs().gt(2f64.powi(1022)).select(b.like(0.25), 1.0);
    let (a, b) = (a * scale, b * scale);
    let rough = a / b;
    let residual = a - rough * b;
    // The second test fails where the product has overflowed, or the quotient has underflowed.
    let is_poor = residual.abs().gt(a.abs() * f64::EPSILON) & residual.abs().lt(a.abs());
    let improved = || {
        let better = rough + residual / b;
        better + (a - better * b) / b
    };
    a.e.if_else(is_poor, improved, || rough)
}

/// Long division of the significands, by as many bits at a time as an integer of the float's width has to spare.
fn long_remainder<'e>(x: Num<'e>, y: Num<'e>, kind: FloatKind) -> Num<'e> {
    let (e, format) = (x.e, kind.format());
    let [dividend, divisor] = [x, y].map(|float| float.to_bits() & !format.sign_mask());
    let split = |magnitude: Num<'e>| {
        let exponent = (magnitude >> format.fraction_bits).umax(1);
        (magnitude - ((exponent - 1) << format.fraction_bits), exponent)
    };
    let ((top, exponent), (modulus, least_exponent)) = (split(dividend), split(divisor));
    let modulus = modulus.umax(1);
    let gap = exponent.truncate(32) - least_exponent.truncate(32);
    let [rest, _] = e.while_loop(
        [top.urem(modulus), gap],
        |[rest, gap]| (gap.sgt(0), [rest, gap]),
        |[rest, gap]| {
            let step = gap.umin(format.exponent_bits);
            [(rest << step.zext(kind.width())).urem(modulus), gap - step]
        },
    );
    let scale = (least_exponent << format.fraction_bits).from_bits(kind);
    let unit = 0.5f64.powi(format.fraction_bits as i32);
    let magnitude = e.exactly(|| rest.unsigned_to_float(kind) * unit * scale);
    let signed = (magnitude.to_bits() | x.to_bits() & format.sign_mask()).from_bits(kind);
    let infinity = format.exponent_mask();
    let is_invalid = dividend.uge(infinity) | (divisor - 1).uge(infinity);
    is_invalid.select(f64::NAN, dividend.ult(divisor).select(x, signed))
}
