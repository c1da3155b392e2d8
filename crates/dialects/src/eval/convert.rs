//! Rounding, and the conversions between number types.

use std::fmt;

use spvlower_ir::{FloatKind, Module, OpDef, Type, sign_extend, zero_extend};

use crate::arith::{self, Rounding};
use crate::index;

/// A scalar type of up to 64 bits. A number of it is held in a `u64`: an integer sign-extended, a float as its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    /// An integer of this width.
    Int(u32),
    /// A float.
    Float(FloatKind),
}

impl NumberType {
    /// What `ty` is, where `index` has `index_width` bits.
    pub fn of(m: &Module, ty: Type, index_width: u32) -> Option<Self> {
        let width = if ty == Type::INDEX { Some(index_width) } else { m.int_width(ty) };
        let found = width.map(Self::Int).or_else(|| m.float_kind(ty).map(Self::Float));
        found.filter(|found| (1..=64).contains(&found.width()))
    }

    /// Its size in bits.
    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Int(width) => width,
            Self::Float(kind) => kind.width(),
        }
    }

    /// The number that the low bits of `bits` are.
    #[inline]
    pub fn wrap(self, bits: u64) -> u64 {
        match self {
            Self::Int(width) => sign_extend(bits as i64, width) as u64,
            Self::Float(kind) => zero_extend(bits as i64, kind.width()),
        }
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(f, "i{width}"),
            Self::Float(kind) => f.write_str(kind.name()),
        }
    }
}

/// What a cast of `arith` or `index` computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conversion {
    /// Between integers, widening with copies of the sign.
    Signed,
    /// Between integers, widening with zeros.
    Unsigned,
    /// As [`arith::SIToFP`].
    SignedToFloat,
    /// As [`arith::UIToFP`].
    UnsignedToFloat,
    /// As [`arith::FPToSI`].
    FloatToSigned,
    /// As [`arith::FPToUI`].
    FloatToUnsigned,
    /// Between floats.
    Float,
    /// As [`arith::Bitcast`].
    Bits,
}

impl Conversion {
    /// What ops of kind `def` compute, if they are casts.
    pub fn of(def: &OpDef) -> Option<Self> {
        static CASTS: [(&OpDef, Conversion); 14] = [
            (arith::ExtSI::DEF, Conversion::Signed),
            (arith::IndexCast::DEF, Conversion::Signed),
            (index::CastS::DEF, Conversion::Signed),
            (arith::ExtUI::DEF, Conversion::Unsigned),
            (arith::TruncI::DEF, Conversion::Unsigned),
            (arith::IndexCastUI::DEF, Conversion::Unsigned),
            (index::CastU::DEF, Conversion::Unsigned),
            (arith::SIToFP::DEF, Conversion::SignedToFloat),
            (arith::UIToFP::DEF, Conversion::UnsignedToFloat),
            (arith::FPToSI::DEF, Conversion::FloatToSigned),
            (arith::FPToUI::DEF, Conversion::FloatToUnsigned),
            (arith::ExtF::DEF, Conversion::Float),
            (arith::TruncF::DEF, Conversion::Float),
            (arith::Bitcast::DEF, Conversion::Bits),
        ];
        CASTS.iter().find(|cast| cast.0 == def).map(|cast| cast.1)
    }

    /// The number `bits` of type `from` as one of type `to`, unless that is poison. `mode` rounds a float result.
    #[inline]
    pub fn evaluate(self, from: NumberType, to: NumberType, mode: Rounding, bits: u64) -> Option<u64> {
        use NumberType::{Float, Int};
        let signed = || sign_extend(bits as i64, from.width());
        let unsigned = || zero_extend(bits as i64, from.width());
        match (self, from, to) {
            (Self::Signed, ..) => Some(to.wrap(signed() as u64)),
            (Self::Unsigned | Self::Bits, ..) => Some(to.wrap(unsigned())),
            (Self::SignedToFloat, _, Float(kind)) => Some(from_integer(kind, signed().into(), mode)),
            (Self::UnsignedToFloat, _, Float(kind)) => Some(from_integer(kind, unsigned().into(), mode)),
            (Self::FloatToSigned | Self::FloatToUnsigned, Float(kind), Int(width @ 1..=64)) => {
                let value = kind.decode(bits);
                let least = if self == Self::FloatToSigned { -1 << (width - 1) } else { 0 };
                let whole = value as i128;
                let fits = !value.is_nan() && (least..least + (1 << width)).contains(&whole);
                fits.then(|| to.wrap(whole as u64))
            }
            (Self::Float, Float(from), Float(to)) => Some(round(to, from.decode(bits), mode)),
            _ => None,
        }
    }
}

/// The bits of `value` as a float of `kind`. Every NaN gives the same one, so that nothing depends on the host.
///
/// Where `mode` leads past the greatest number, the result is infinity, else NaN, else that number.
#[inline]
pub fn round(kind: FloatKind, value: f64, mode: Rounding) -> u64 {
    if value.is_nan() {
        kind.format().nan_bits()
    } else if mode == Rounding::NearestEven || value.is_infinite() {
        kind.encode(value)
    } else {
        round_directed(kind, value, mode)
    }
}

fn round_directed(kind: FloatKind, value: f64, mode: Rounding) -> u64 {
    let (magnitude, greatest) = (value.abs(), kind.format().max_finite_bits());
    let nearest = kind.encode(magnitude.min(kind.decode(greatest)));
    if kind.decode(nearest) == magnitude {
        return kind.encode(value);
    }
    // Magnitudes are in the order of their bits.
    let below = nearest.saturating_sub((kind.decode(nearest) > magnitude).into());
    let low = kind.decode(below);
    let step = if below < greatest { kind.decode(below + 1) - low } else { low - kind.decode(below - 1) };
    let goes_out = match mode {
        Rounding::Upward => value > 0.0,
        Rounding::Downward => value < 0.0,
        Rounding::TowardZero => false,
        Rounding::NearestAway | Rounding::NearestEven => 2.0 * (magnitude - low) >= step,
    };
    let chosen = match goes_out && magnitude > low {
        true if below == greatest => f64::INFINITY,
        true => low + step,
        false => low,
    };
    kind.encode(chosen.copysign(value))
}

/// The float for `value`, rounded once.
fn from_integer(kind: FloatKind, value: i128, mode: Rounding) -> u64 {
    if kind == FloatKind::F64 {
        let nearest = value as f64;
        let is_past = (nearest as i128).unsigned_abs() > value.unsigned_abs();
        let inner = if is_past { f64::from_bits(nearest.to_bits() - 1) } else { nearest };
        let outer = if inner as i128 == value { inner } else { f64::from_bits(inner.to_bits() + 1) };
        let goes_out = match mode {
            Rounding::NearestEven => is_past,
            Rounding::Upward => value > 0,
            Rounding::Downward => value < 0,
            Rounding::TowardZero => false,
            Rounding::NearestAway => value.abs_diff(inner as i128) >= value.abs_diff(outer as i128),
        };
        return if goes_out { outer } else { inner }.to_bits();
    }
    // The bits that `f64` would round away are gathered into its last one, where they still break a tie.
    let magnitude = value.unsigned_abs();
    let excess = (u128::BITS - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let sticky = u128::from(magnitude.trailing_zeros() < excess);
    round(kind, (((magnitude >> excess | sticky) << excess) as f64).copysign(value as f64), mode)
}

#[cfg(test)]
mod tests {
    use Rounding::*;

    use super::*;

    const MODES: [Rounding; 5] = [NearestEven, Downward, Upward, TowardZero, NearestAway];

    fn halves(value: f64) -> [f64; 5] {
        MODES.map(|mode| FloatKind::F16.decode(round(FloatKind::F16, value, mode)))
    }

    #[test]
    fn each_mode_picks_its_neighbour() {
        assert_eq!(halves(2049.0), [2048.0, 2048.0, 2050.0, 2048.0, 2050.0]);
        assert_eq!(halves(-2050.5), [-2050.0, -2052.0, -2050.0, -2050.0, -2050.0]);
        assert_eq!(halves(1e-30), [0.0, 0.0, 2f64.powi(-24), 0.0, 0.0]);
    }

    #[test]
    fn only_an_outward_mode_overflows() {
        assert_eq!(halves(1e9), [f64::INFINITY, 65504.0, f64::INFINITY, 65504.0, f64::INFINITY]);
        assert_eq!(halves(65505.0), [65504.0, 65504.0, f64::INFINITY, 65504.0, 65504.0]);
    }

    #[test]
    fn an_integer_is_rounded_once_in_each_mode() {
        let base = 1i128 << 53;
        let offsets =
            MODES.map(|mode| f64::from_bits(from_integer(FloatKind::F64, -base - 1, mode)) as i128 + base);
        assert_eq!(offsets, [0, -2, 0, 0, -2]);
        let just_past_a_tie = (1 << 60) + (1 << 36) + 1;
        let rounded = FloatKind::F32.decode(from_integer(FloatKind::F32, just_past_a_tie, NearestEven));
        assert_eq!(rounded as i128, (1 << 60) + (1 << 37));
    }
}
