//! Floats that are narrower than f32, held in one: rounding to them, and their encodings.
//!
//! All of it works on bits, or on floats in ways that are exact, so no driver's rounding or flushing shows.

use spvlower_ir::{FloatFormat, FloatKind, NonFinite};
use spvlower_spirv::{Cl, Gl};

use super::{Element, Num};

const F32: FloatFormat = FloatKind::F32.format();
const SIGN: u64 = F32.sign_mask();
const INFINITY: u64 = F32.exponent_mask();

/// The bits of the f32 that holds the `kind` encoded by `bits`. A NaN keeps its payload where f32 can.
pub(super) fn widen(kind: FloatKind, bits: u64) -> u32 {
    let (value, format) = (kind.decode(bits), Small(kind));
    let sign = if bits & kind.format().sign_mask() != 0 { SIGN } else { 0 };
    match kind.format().non_finite {
        NonFinite::Ieee if value.is_nan() => (sign | INFINITY | (bits << format.dropped()) & !SIGN) as u32,
        _ if value.is_nan() => (sign | F32.nan_bits()) as u32,
        _ => (value as f32).to_bits(),
    }
}

/// A format, in terms of the bits of an f32.
#[derive(Clone, Copy)]
struct Small(FloatKind);

impl Small {
    /// How many bits of an f32's fraction it lacks.
    fn dropped(self) -> u32 {
        F32.fraction_bits - self.0.format().fraction_bits
    }

    /// Whether it is just the top bits of an f32.
    fn has_range_of_f32(self) -> bool {
        self.0.format().exponent_bits == F32.exponent_bits
    }

    /// What an f32's exponent field exceeds its own by, in the place of that field.
    fn rebias(self) -> u64 {
        ((F32.bias - self.0.format().bias) as u64) << F32.fraction_bits
    }

    fn least_normal(self) -> u64 {
        self.rebias() + (1 << F32.fraction_bits)
    }

    fn greatest(self) -> u64 {
        widen(self.0, self.0.format().max_finite_bits()).into()
    }

    /// The distance between its subnormals.
    fn quantum(self) -> f64 {
        self.0.decode(1)
    }

    /// A magnitude that is subnormal in this format, in units of the quantum. A greater one is clamped.
    fn quanta(self, magnitude: Num<'_>) -> Num<'_> {
        magnitude.umin(self.least_normal()).from_bits(FloatKind::F32) * (1.0 / self.quantum())
    }

    fn round(self, x: Num<'_>) -> Num<'_> {
        let bits = x.to_bits();
        let (magnitude, half) = (bits & !SIGN, 1u64 << (self.dropped() - 1));
        let mut rounded = (magnitude + (half - 1) + (magnitude >> self.dropped() & 1)) & !(2 * half - 1);
        let non_finite = self.0.format().non_finite;
        if !self.has_range_of_f32() {
            let subnormal = self.quanta(magnitude).extended(Gl::RoundEven, Cl::rint, &[]) * self.quantum();
            let overflow = match non_finite {
                NonFinite::Ieee => INFINITY,
                NonFinite::None => self.greatest(),
                _ => F32.nan_bits(),
            };
            rounded = rounded.ugt(self.greatest()).select(overflow, rounded);
            rounded = magnitude.ult(self.least_normal()).select(subnormal.to_bits(), rounded);
        }
        if non_finite != NonFinite::None {
            rounded = magnitude.ugt(INFINITY).select(F32.nan_bits(), rounded);
        }
        let mut sign = bits & SIGN;
        if non_finite == NonFinite::NanIsNegativeZero {
            sign = rounded.eq(0).select(0, sign);
        }
        (rounded | sign).from_bits(FloatKind::F32)
    }

    fn encode(self, x: Num<'_>) -> Num<'_> {
        let (bits, format) = (x.to_bits(), self.0.format());
        if self.has_range_of_f32() {
            return bits >> self.dropped();
        }
        let magnitude = bits & !SIGN;
        let normal = (magnitude - self.rebias()) >> self.dropped();
        let finite =
            magnitude.ult(self.least_normal()).select(self.quanta(magnitude).to_unsigned(32), normal);
        let non_finite = match format.non_finite {
            NonFinite::Ieee => magnitude >> self.dropped() & (format.sign_mask() - 1),
            _ => bits.like(format.nan_bits()),
        };
        magnitude.uge(INFINITY).select(non_finite, finite)
            | bits >> (32 - self.0.width()) & format.sign_mask()
    }

    /// The bits of `encoded` above the format's width are ignored.
    fn decode(self, encoded: Num<'_>) -> Num<'_> {
        let format = self.0.format();
        let top = encoded << (32 - self.0.width());
        if self.has_range_of_f32() {
            return top.from_bits(FloatKind::F32);
        }
        let magnitude = encoded & (format.sign_mask() - 1);
        let shifted = magnitude << self.dropped();
        let subnormal = (magnitude.unsigned_to_float(FloatKind::F32) * self.quantum()).to_bits();
        let finite = magnitude.ule(format.fraction_mask()).select(subnormal, shifted + self.rebias());
        let is_past_finite = || magnitude.ugt(format.max_finite_bits());
        let unsigned = match format.non_finite {
            NonFinite::Ieee => is_past_finite().select(shifted | INFINITY, finite),
            NonFinite::NanIsAllOnes => is_past_finite().select(F32.nan_bits(), finite),
            NonFinite::NanIsNegativeZero => top.eq(SIGN).select(F32.nan_bits(), finite),
            _ => finite,
        };
        (unsigned | top & SIGN).from_bits(FloatKind::F32)
    }
}

impl Num<'_> {
    /// If this is an emulated float that an instruction has just made: the nearest number that its format has.
    #[inline]
    pub(super) fn rounded(self) -> Self {
        match self.element() {
            Element::Float(kind) if self.holder() != self.element() => {
                self.held_float().round_f32(kind).retyped(self.element())
            }
            _ => self,
        }
    }

    /// The nearest `kind` to this f32, ties to even, as an f32.
    pub(super) fn round_f32(self, kind: FloatKind) -> Self {
        match self.as_float() {
            Some(known) => self.like(kind.decode(kind.encode(known))),
            None => self.e.routine(kind.name(), [self], |[x]| [Small(kind).round(x)])[0],
        }
    }

    /// The encoding of this emulated float, in the low bits of an `i32`.
    pub(super) fn encode_small(self, kind: FloatKind) -> Self {
        Small(kind).encode(self.held_float())
    }

    /// The emulated float that the low bits of this `i32` encode.
    pub(super) fn decode_small(self, kind: FloatKind) -> Self {
        Small(kind).decode(self).retyped(Element::Float(kind))
    }
}
