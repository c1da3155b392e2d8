//! The encodings of floats that are narrower than f32, and held in one.

use rustc_hash::FxHashMap;
use spvlower_ir::{Attrs, FloatFormat, FloatKind, NonFinite, Value};
use spvlower_spirv::{Gl, Opcode, gl, op};

use super::{Num, Nums, splat_bits};
use crate::profile::{Element, NumType};

const F32: FloatFormat = FloatKind::F32.format();
const SIGN: u64 = F32.sign_mask();
const INFINITY: u64 = F32.exponent_mask();

/// For a float that was decoded, what it was decoded from. A copy then moves bits, and decodes nothing.
#[derive(Default)]
pub(crate) struct Encodings(FxHashMap<(Value, FloatKind), (Value, NumType)>);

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

    /// Whether it is just some of the top bits of an f32.
    fn has_range_of_f32(self) -> bool {
        self.0.format().exponent_bits == F32.exponent_bits
    }

    /// What an f32's exponent field exceeds its own by, in the place of that field.
    fn rebias(self) -> u64 {
        ((F32.bias - self.0.format().bias) as u64) << F32.fraction_bits
    }

    /// The distance between its subnormals.
    fn quantum(self) -> f64 {
        self.0.decode(1)
    }

    fn encode(self, x: Num<'_>) -> Num<'_> {
        let (bits, format) = (x.to_bits(), self.0.format());
        if self.0 == FloatKind::F8E8M0FNU {
            return (bits & INFINITY) >> self.dropped();
        } else if self.has_range_of_f32() {
            return bits >> self.dropped();
        }
        let (magnitude, least_normal) = (bits & !SIGN, self.rebias() + (1 << F32.fraction_bits));
        // Clamped, since the conversion is undefined out of range.
        let quanta = magnitude.umin(least_normal).from_bits(FloatKind::F32) * (1.0 / self.quantum());
        let normal = (magnitude - self.rebias()) >> self.dropped();
        let finite = magnitude.ult(least_normal).select(quanta.to_unsigned(32), normal);
        let or_else = |non_finite| magnitude.uge(INFINITY).select(non_finite, finite);
        let unsigned = match format.non_finite {
            NonFinite::None => finite,
            NonFinite::Ieee => or_else(magnitude >> self.dropped() & (format.sign_mask() - 1)),
            _ => or_else(bits.like(format.nan_bits())),
        };
        unsigned | bits >> (32 - self.0.width()) & format.sign_mask()
    }

    /// The bits of `encoded` above the format's width are ignored.
    fn decode(self, encoded: Num<'_>) -> Num<'_> {
        let format = self.0.format();
        if self.0 == FloatKind::F8E8M0FNU {
            // The top bit of the fraction makes a subnormal of the least exponent, and a NaN of the greatest.
            let is_at_an_end = ((encoded + 1) & 0xFE).eq(0);
            let fraction = is_at_an_end.select(encoded.like(F32.nan_bits() - INFINITY), 0);
            return (encoded << self.dropped() & INFINITY | fraction).from_bits(FloatKind::F32);
        }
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
    /// The encoding of this emulated float, in the low bits of an `i32`.
    pub(super) fn encode_small(self, kind: FloatKind) -> Self {
        if let Some(known) = self.known_encoding(kind) {
            return known;
        }
        match self.has_half_instructions(kind) {
            true => self.held_float().map_lanes(|lane| lane.pack_halves(lane.like(0))),
            false => Small(kind).encode(self.held_float()),
        }
    }

    /// The emulated float that the low bits of this `i32` encode.
    pub(super) fn decode_small(self, kind: FloatKind) -> Self {
        let decoded = match self.has_half_instructions(kind) {
            true => self.map_lanes(Self::unpack_half),
            false => Small(kind).decode(self),
        };
        if decoded.as_bits().is_none() {
            let (key, encoding) = ((decoded.value(), kind), (self.value(), self.ty()));
            self.e.shared(|_, lowering| lowering.encodings.0.insert(key, encoding));
        }
        decoded.retyped(Element::Float(kind))
    }

    fn has_half_instructions(self, kind: FloatKind) -> bool {
        kind == FloatKind::F16 && self.e.profile().packs_halves()
    }

    /// The word that holds this scalar and then `next`, where they are f16s and one instruction is the best way.
    pub(crate) fn word_with(self, next: Self) -> Option<Self> {
        let kind = self.element().float_kind().filter(|&kind| self.has_half_instructions(kind))?;
        let needs_encoding =
            |half: Self| !self.e.is_native(self.element()) && half.known_encoding(kind).is_none();
        (needs_encoding(self) && needs_encoding(next))
            .then(|| self.held_float().pack_halves(next.held_float()))
    }

    /// Both f32s are numbers that f16 has, so it does not matter which way the instruction rounds.
    fn pack_halves(self, high: Self) -> Self {
        let pair = self.e.vector(&[self, high]).value();
        self.made(gl(Gl::PackHalf2x16), Element::I32.into(), &[pair], Attrs::EMPTY)
    }

    /// The f16 in the low half of this word. If that was shifted down, the two halves share one instruction.
    fn unpack_half(self) -> Self {
        let value = self.value();
        let unshifted = self.e.read(|m| {
            let shift = m.producer(value).filter(|&made| m.def(made) == op(Opcode::ShiftRightLogical))?;
            let &[word, amount] = m.operands(shift) else { return None };
            (splat_bits(m, amount) == Some(16)).then_some((word, 1))
        });
        let (word, lane) = unshifted.unwrap_or((value, 0));
        self.made(gl(Gl::UnpackHalf2x16), NumType::new(Element::F32, 2), &[word], Attrs::EMPTY).lane(lane)
    }

    /// What this float was decoded from, whole or lane by lane.
    fn known_encoding(self, kind: FloatKind) -> Option<Self> {
        let find = |value| {
            let (encoded, ty) =
                self.e.shared(|_, lowering| lowering.encodings.0.get(&(value, kind)).copied())?;
            Some(self.e.adopt(ty, &[encoded]))
        };
        if let Some(bits) = self.as_bits() {
            return Some(self.e.constant_bits(self.ty().with(Element::I32), bits));
        }
        find(self.value()).or_else(|| match self.lanes() {
            1 => self.e.origin(self.value()).and_then(|(vector, lane)| Some(find(vector)?.lane(lane))),
            _ => {
                let lanes: Option<Nums> = self.each_lane().map(|lane| lane.known_encoding(kind)).collect();
                Some(self.e.vector(&lanes?))
            }
        })
    }
}
