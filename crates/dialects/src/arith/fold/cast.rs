//! Folds conversions: of constants, and those that undo the conversion before them.

use spvlower_ir::def::{Folded, IntRange, RangeQuery};
use spvlower_ir::{FloatKind, Module, Op, Value, sign_extend, zero_extend};

use super::float::{encode, foldable_kind};
use super::integer::Width;
use super::{Lanes, constant, scalar_type_of};
use crate::arith::{Bitcast, ExtF, ExtSI, ExtUI, IndexCast, IndexCastUI, Rounding};
use crate::index::{CastS, CastU};

/// What a cast of `arith` or `index` computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conversion {
    /// Between integers, widening with copies of the sign.
    Signed,
    /// Between integers, widening with zeros.
    Unsigned,
    SignedToFloat,
    UnsignedToFloat,
    FloatToSigned,
    FloatToUnsigned,
    Float,
    Bits,
}

impl Conversion {
    #[inline]
    pub(crate) fn fold(self, op: Op, m: &mut Module) -> Option<Folded> {
        let (input, result) = (*m.operands(op).first()?, m.result(op));
        if m.type_of(input) == m.type_of(result) {
            return Some(Folded::Value(input));
        }
        let Some(lanes) = Lanes::of(m, input) else {
            return self.undone(m, input, result).map(Folded::Value);
        };
        let bits = lanes.map(|bits| self.evaluate(op, m, bits))?;
        constant(op, m, &bits)
    }

    /// The `range` function of an op that converts so.
    pub(crate) fn range(self, op: Op, query: &RangeQuery<'_>) -> Option<IntRange> {
        let is_resize = matches!(self, Self::Signed | Self::Unsigned);
        is_resize.then(|| crate::eval::of_resize(op, query, self == Self::Signed))?
    }

    /// The value that `input` was made from, if this conversion gives it back.
    fn undone(self, m: &Module, input: Value, result: Value) -> Option<Value> {
        let earlier = m.producer(input)?;
        let &[original] = m.operands(earlier) else { return None };
        if m.type_of(original) != m.type_of(result) {
            return None;
        }
        let loses_nothing = match self {
            Self::Bits => m.is::<Bitcast>(earlier),
            Self::Float => {
                m.is::<ExtF>(earlier) && foldable_kind(m, input)?.holds_all(foldable_kind(m, result)?)
            }
            Self::Signed | Self::Unsigned => {
                let resizes =
                    [ExtSI::DEF, ExtUI::DEF, IndexCast::DEF, IndexCastUI::DEF, CastS::DEF, CastU::DEF];
                resizes.contains(&m.def(earlier))
                    && Width::of(m, original)?.bounds().1 <= Width::of(m, input)?.bounds().0
            }
            _ => false,
        };
        loses_nothing.then_some(original)
    }

    /// One element of the result of `op`, unless it is poison or depends on the target.
    fn evaluate(self, op: Op, m: &Module, bits: u64) -> Option<u64> {
        let (input, result) = (m.operands(op)[0], m.result(op));
        let read = |width| match self {
            Self::Signed | Self::SignedToFloat => i128::from(sign_extend(bits as i64, width)),
            _ => i128::from(zero_extend(bits as i64, width)),
        };
        match self {
            Self::Signed | Self::Unsigned => {
                let (least, greatest) = Width::of(m, input)?.bounds();
                let kept = Width::of(m, result)?.bounds().1;
                let at = |width| zero_extend(read(width) as i64, kept);
                (at(least) == at(greatest)).then_some(at(greatest))
            }
            Self::SignedToFloat | Self::UnsignedToFloat => {
                Some(from_integer(foldable_kind(m, result)?, read(Width::of(m, input)?.bounds().1)))
            }
            Self::FloatToSigned | Self::FloatToUnsigned => {
                let (value, width) =
                    (foldable_kind(m, input)?.decode(bits), Width::of(m, result)?.bounds().1);
                let least = if self == Self::FloatToSigned { -1 << (width - 1) } else { 0 };
                let whole = value as i128;
                (!value.is_nan() && (least..least + (1 << width)).contains(&whole)).then_some(whole as u64)
            }
            Self::Float => {
                let (value, kind) = (foldable_kind(m, input)?.decode(bits), foldable_kind(m, result)?);
                let nearest = encode(kind, value)?;
                let rounding = m.attr_as(op, "roundingmode").unwrap_or(Rounding::NearestEven);
                (rounding == Rounding::NearestEven || kind.decode(nearest) == value).then_some(nearest)
            }
            Self::Bits => {
                let width = m.bit_width(scalar_type_of(m, input)).filter(|&width| width <= 64)?;
                Some(zero_extend(bits as i64, width))
            }
        }
    }
}

/// The float nearest to `value`, rounded once.
fn from_integer(kind: FloatKind, value: i128) -> u64 {
    if kind == FloatKind::F64 {
        return kind.encode(value as f64);
    }
    // The bits that `f64` would round away are gathered into its last one, where they still break a tie.
    let magnitude = value.unsigned_abs();
    let excess = (u128::BITS - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let sticky = u128::from(magnitude.trailing_zeros() < excess);
    kind.encode((((magnitude >> excess | sticky) << excess) as f64).copysign(value as f64))
}
