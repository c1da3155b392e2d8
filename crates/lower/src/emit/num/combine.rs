//! The extremes of two floats, and the operations that atomics and reductions name by a kind.

use spvlower_dialects::arith::{AtomicKind, FastMath};
use spvlower_ir::FloatKind;
use spvlower_spirv::{Cl, Gl, Opcode};

use super::integer::methods;
use super::{IntoNum, Num};
use crate::profile::{Element, MathTier};

methods! {
    /// The greater float, with -0 below +0. A NaN gives NaN.
    maximum = |a, b| a.combine(AtomicKind::MaximumF, b);
    /// The lesser float, with -0 below +0. A NaN gives NaN.
    minimum = |a, b| a.combine(AtomicKind::MinimumF, b);
    /// The greater float, or either of two zeros. A NaN gives the other operand.
    maxnum = |a, b| a.combine(AtomicKind::MaxNumF, b);
    /// The lesser float, or either of two zeros. A NaN gives the other operand.
    minnum = |a, b| a.combine(AtomicKind::MinNumF, b);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Greater,
    Lesser,
}

impl<'e> Num<'e> {
    /// What an atomic update or a reduction of this `kind` makes of `self`, the old value, and `rhs`.
    pub fn combine(self, kind: AtomicKind, rhs: impl IntoNum<'e>) -> Self {
        self.combine_with(kind, rhs, FastMath::NONE)
    }

    /// [`combine`](Self::combine), without the guards that `flags` make needless.
    pub fn combine_with(self, kind: AtomicKind, rhs: impl IntoNum<'e>, flags: FastMath) -> Self {
        let (a, b) = self.paired(rhs);
        match kind {
            AtomicKind::Assign => b,
            AtomicKind::AddF | AtomicKind::AddI => a + b,
            AtomicKind::MulF | AtomicKind::MulI => a * b,
            AtomicKind::AndI => a & b,
            AtomicKind::OrI => a | b,
            AtomicKind::XOrI => a ^ b,
            AtomicKind::MaxS => a.smax(b),
            AtomicKind::MaxU => a.umax(b),
            AtomicKind::MinS => a.smin(b),
            AtomicKind::MinU => a.umin(b),
            AtomicKind::MaximumF => a.extreme(Side::Greater, b, flags),
            AtomicKind::MinimumF => a.extreme(Side::Lesser, b, flags),
            AtomicKind::MaxNumF => a.extreme_number(Side::Greater, b, flags),
            AtomicKind::MinNumF => a.extreme_number(Side::Lesser, b, flags),
        }
    }

    /// The result is one of the operands, so an emulated one needs no rounding.
    fn extreme_number(self, side: Side, rhs: Self, flags: FastMath) -> Self {
        let trusts_instructions =
            self.e.consumer().has_ieee_floats || self.e.math_tier() != MathTier::Precise;
        if !trusts_instructions && !flags.contains(FastMath::NNAN | FastMath::NINF) {
            let wins = if side == Side::Greater { self.gt(rhs) } else { self.lt(rhs) };
            return (wins | rhs.is_nan()).select(self, rhs);
        }
        let (gl, cl) = match (side, flags.contains(FastMath::NNAN)) {
            (Side::Greater, true) => (Gl::FMax, Cl::fmax),
            (Side::Greater, false) => (Gl::NMax, Cl::fmax),
            (Side::Lesser, true) => (Gl::FMin, Cl::fmin),
            (Side::Lesser, false) => (Gl::NMin, Cl::fmin),
        };
        self.held_float().extended(gl, cl, &[rhs.held_float()]).retyped(self.element())
    }

    fn extreme(self, side: Side, rhs: Self, flags: FastMath) -> Self {
        if flags.contains(FastMath::NNAN | FastMath::NSZ) {
            return self.extreme_number(side, rhs, flags);
        }
        let (a, b) = if self.as_bits().is_some() { (rhs, self) } else { (self, rhs) };
        let has_nan_in_f32 =
            matches!(a.element(), Element::Float(FloatKind::F16 | FloatKind::BF16 | FloatKind::F32))
                && a.promoted() == Element::F32;
        if b.as_bits().is_none() && has_nan_in_f32 && a.e.math_tier() != MathTier::Precise {
            return a.mended_extreme(side, b, flags);
        }
        let (high, low) = if side == Side::Greater { (a, b) } else { (b, a) };
        // Equal numbers differ only if they are zeros, and then the sign of one of them decides.
        let takes_a = match b.as_float() {
            Some(known) if known.is_nan() => return b,
            Some(known) if known == 0.0 && known.is_sign_negative() == (side == Side::Greater) => {
                high.float_test(Opcode::FUnordGreaterThanEqual, low)
            }
            Some(_) => high.float_test(Opcode::FUnordGreaterThan, low),
            None => {
                let wins = match flags.contains(FastMath::NSZ) {
                    true => high.gt(low),
                    false => low.is_sign_negative().select(high.ge(low), high.gt(low)),
                };
                if flags.contains(FastMath::NNAN) { wins } else { wins | a.is_nan() }
            }
        };
        takes_a.select(a, b)
    }

    /// The instruction, mended where it may differ: it may take either of two zeros, and it passes over a NaN.
    fn mended_extreme(self, side: Side, rhs: Self, flags: FastMath) -> Self {
        let (a, b, sign) = (self.held_float(), rhs.held_float(), FloatKind::F32.format().sign_mask());
        let number = a.extreme_number(side, b, flags);
        // The greater is negative only if both are, and the lesser if either is.
        let signed = match side {
            _ if flags.contains(FastMath::NSZ) => number,
            Side::Greater => {
                (number.to_bits() & (a.to_bits() & b.to_bits() | !sign)).from_bits(FloatKind::F32)
            }
            Side::Lesser => (number.to_bits() | (a.to_bits() | b.to_bits()) & sign).from_bits(FloatKind::F32),
        };
        let mended = if flags.contains(FastMath::NNAN) {
            signed
        } else {
            (a.is_nan() | b.is_nan()).select(f64::NAN, signed)
        };
        mended.retyped(self.element())
    }

    /// Whether the sign bit of a float is set, as it is in -0.
    pub fn is_sign_negative(self) -> Self {
        self.held_float().to_bits().slt(0)
    }
}
