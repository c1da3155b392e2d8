//! Rounding a float to the numbers of a narrower format, while it stays in its own type.
//!
//! Nearly all of it works on bits, or on floats in ways that are exact, so that the driver's rounding mode never shows.
//! The exception is the common one, f32 to the nearest f16, which lets a sum do the rounding.

use spvlower_dialects::arith::Rounding;
use spvlower_ir::{FloatKind, NonFinite};
use spvlower_spirv::{Cl, Gl};

use super::{Num, Strictness};
use crate::profile::{Element, MathTier};

impl Num<'_> {
    /// If this is an emulated float that an instruction has just made: the nearest number that its format has.
    #[inline]
    pub(super) fn rounded(self) -> Self {
        match self.element() {
            Element::Float(kind) if self.promoted() != self.element() => {
                self.held_float().round_to(kind, Rounding::NearestEven).retyped(self.element())
            }
            _ => self,
        }
    }

    /// The result of `compute` on two emulated floats, left as the f32 that it is. Only a sum, a product, a widening and
    /// `PackHalf2x16` may take it: all else relies on an exact value.
    pub(crate) fn unrounded(self, rhs: Self, compute: impl FnOnce(Self, Self) -> Self) -> Self {
        compute(self.held_float(), rhs.held_float()).retyped(self.element())
    }

    /// naga would cancel the sum against the difference, and the precise tier trusts no GLSL instruction with a NaN.
    fn rounds_by_sum(self) -> bool {
        let consumer = self.e.consumer();
        consumer.has_ieee_floats || (!consumer.is_naga && self.e.math_tier() != MathTier::Precise)
    }

    /// The number of the format `kind` that `mode` picks for this f32 or f64, in the same type.
    pub(super) fn round_to(self, kind: FloatKind, mode: Rounding) -> Self {
        let wide = if self.element() == Element::F64 { FloatKind::F64 } else { FloatKind::F32 };
        let grid = Grid { wide, narrow: kind, mode };
        match (mode, self.as_float()) {
            (Rounding::NearestEven, Some(known)) => self.like(kind.decode(kind.encode(known))),
            (Rounding::NearestEven, None)
                if (wide, kind) == (FloatKind::F32, FloatKind::F16) && self.rounds_by_sum() =>
            {
                self.e.routine(kind.name(), [self], |[x]| {
                    [x.e.with_strictness(Strictness::Fusing, || nearest_half(x))]
                })[0]
            }
            (Rounding::NearestEven, None) => self.e.routine(kind.name(), [self], |[x]| [grid.round(x)])[0],
            _ => grid.round(self),
        }
    }
}

/// The f16 nearest to an f32, as an f32.
fn nearest_half(x: Num<'_>) -> Num<'_> {
    let (wide, bits) = (FloatKind::F32.format(), x.to_bits());
    let [least, most] = [-14, 15].map(|exponent| bits.like(FloatKind::F32.encode(2f64.powi(exponent))));
    // The power of two at or below the magnitude, within the exponents that f16 has. Its subnormals share the least.
    let binade = (bits & wide.exponent_mask())
        .extended(Gl::UClamp, Cl::u_clamp, &[least, most])
        .from_bits(FloatKind::F32);
    // The last bit of 2^13 times that is the last bit of the f16, so adding it rounds there and taking it off is exact.
    // So are the products, fused or not.
    let rounded = binade.mul_add(-8192.0, binade.mul_add(8192.0, x.abs()));
    // Just what is past the greatest f16 overflows on the way.
    let limited = rounded * 2f64.powi(112) * 2f64.powi(-112);
    (limited.to_bits() | bits & wide.sign_mask()).from_bits(FloatKind::F32)
}

/// The numbers of a narrow format among those of a wide one, and how one of them is picked.
#[derive(Clone, Copy)]
struct Grid {
    wide: FloatKind,
    narrow: FloatKind,
    mode: Rounding,
}

impl Grid {
    fn round(self, x: Num<'_>) -> Num<'_> {
        let (wide, narrow) = (self.wide.format(), self.narrow.format());
        let bits = x.to_bits();
        let magnitude = bits & !wide.sign_mask();
        if self.narrow == FloatKind::F8E8M0FNU {
            return self.round_to_power(magnitude);
        }
        if wide.exponent_bits == narrow.exponent_bits {
            // Adding to a NaN could carry out of it, and cutting one could leave an infinity.
            let is_nan = magnitude.ugt(wide.exponent_mask());
            let carried = is_nan.select(bits | wide.nan_bits(), bits + self.increment(bits));
            return (carried & !self.dropped_mask()).from_bits(self.wide);
        }
        let rounded = self.round_magnitude(magnitude, bits);
        // The instructions that round to a whole number need not keep NaN and infinity.
        let is_precise = x.e.math_tier() == MathTier::Precise && !x.e.consumer().has_ieee_floats;
        let rounded =
            if is_precise { magnitude.uge(wide.exponent_mask()).select(magnitude, rounded) } else { rounded };
        let rounded = self.limit(rounded, bits);
        let mut sign = bits & wide.sign_mask();
        if narrow.non_finite == NonFinite::NanIsNegativeZero {
            sign = rounded.eq(0).select(0, sign);
        }
        (rounded | sign).from_bits(self.wide)
    }

    /// The bits of the wide fraction that the narrow one lacks.
    fn dropped_mask(self) -> u64 {
        self.wide.format().fraction_mask() >> self.narrow.format().fraction_bits
    }

    /// Whether a directed mode takes the float with these `bits` toward zero.
    fn is_inward(self, bits: Num<'_>) -> Num<'_> {
        match self.mode {
            Rounding::Upward => bits.slt(0),
            Rounding::Downward => bits.sge(0),
            mode => bits.e.constant(bits.ty().with(Element::BOOL), mode == Rounding::TowardZero),
        }
    }

    /// What carries out of the dropped bits just when the magnitude is to grow.
    fn increment(self, bits: Num<'_>) -> Num<'_> {
        let mask = self.dropped_mask();
        match self.mode {
            Rounding::NearestEven => (bits >> mask.count_ones() & 1) + mask / 2,
            Rounding::NearestAway => bits.like(mask / 2 + 1),
            _ => self.is_inward(bits).select(0, bits.like(mask)),
        }
    }

    /// Scales the magnitude so that the grid around it is the whole numbers, rounds that, and scales it back.
    fn round_magnitude<'e>(self, magnitude: Num<'e>, bits: Num<'e>) -> Num<'e> {
        let (wide, narrow) = (self.wide.format(), self.narrow.format());
        let field = |exponent: i32| (exponent as u64) << wide.fraction_bits;
        let binade = (magnitude & wide.exponent_mask()).umax(field(wide.bias - narrow.bias + 1));
        let step = (binade - field(narrow.fraction_bits as i32)).from_bits(self.wide);
        let inverse = bits.like(field(2 * wide.bias)) + field(narrow.fraction_bits as i32) - binade;
        let steps = magnitude.from_bits(self.wide) * inverse.from_bits(self.wide);
        let floor = || steps.extended(Gl::Floor, Cl::floor, &[]);
        let whole = match self.mode {
            // Lavapipe's `RoundEven` takes an f64 tie toward zero.
            Rounding::NearestEven if self.wide == FloatKind::F64 => {
                let below = floor();
                let is_even = (below * 0.5).extended(Gl::Floor, Cl::floor, &[]).eq(below * 0.5);
                is_even.select(steps.gt(below + 0.5), steps.ge(below + 0.5)).select(below + 1.0, below)
            }
            Rounding::NearestEven => steps.extended(Gl::RoundEven, Cl::rint, &[]),
            Rounding::NearestAway => {
                let below = floor();
                steps.ge(below + 0.5).select(below + 1.0, below)
            }
            _ => self.is_inward(bits).select(floor(), steps.extended(Gl::Ceil, Cl::ceil, &[])),
        };
        (whole * step).to_bits()
    }

    /// Replaces a rounded magnitude that is past the greatest of the narrow format.
    fn limit<'e>(self, rounded: Num<'e>, bits: Num<'e>) -> Num<'e> {
        let (wide, narrow) = (self.wide.format(), self.narrow.format());
        let greatest = self.wide.encode(self.narrow.decode(narrow.max_finite_bits()));
        let beyond = match narrow.non_finite {
            NonFinite::None => return rounded.umin(greatest),
            NonFinite::Ieee => rounded.umax(wide.exponent_mask()),
            _ => rounded.like(wide.nan_bits()),
        };
        let stays_finite = self.is_inward(bits) & rounded.ult(wide.exponent_mask());
        rounded.ugt(greatest).select(stays_finite.select(greatest, beyond), rounded)
    }

    /// For the format that has only an exponent, from an f32. The sign is ignored, and a tie goes up.
    fn round_to_power(self, magnitude: Num<'_>) -> Num<'_> {
        // Its least number is a subnormal in f32, with the bits of half a step. `next` rounds to the one after it.
        let (mask, least) = (self.dropped_mask(), self.dropped_mask() / 2 + 1);
        let (increment, next) = match self.mode {
            Rounding::NearestEven | Rounding::NearestAway => (least, least + least / 2),
            Rounding::Upward => (mask, least + 1),
            _ => (0, 0),
        };
        let exponent = ((magnitude + increment) >> mask.count_ones()).umin(u32::from(u8::MAX));
        magnitude.ult(next).select(0, exponent).decode_small(self.narrow).held_float()
    }
}
