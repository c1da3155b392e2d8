//! Folds conversions: of constants, and those that undo the conversion before them.

use spvlower_ir::def::{Folded, IntRange, RangeQuery};
use spvlower_ir::{Module, Op, Value};

use super::float::{encode, foldable_kind};
use super::integer::Width;
use super::{Lanes, constant, scalar_type_of};
use crate::arith::{Bitcast, ExtF, ExtSI, ExtUI, IndexCast, IndexCastUI, Rounding};
use crate::eval::{Conversion, NumberType};
use crate::index::{CastS, CastU};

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
        let bits = lanes.map(|bits| self.evaluate_portably(op, m, bits))?;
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
    fn evaluate_portably(self, op: Op, m: &Module, bits: u64) -> Option<u64> {
        let (input, result) = (m.operands(op)[0], m.result(op));
        let is_foldable = |value| Width::of(m, value).is_some() || foldable_kind(m, value).is_some();
        if self != Self::Bits && !(is_foldable(input) && is_foldable(result)) {
            return None;
        } else if self == Self::Float {
            // A type with no NaN has no answer for one.
            encode(foldable_kind(m, result)?, foldable_kind(m, input)?.decode(bits))?;
        }
        let mode = m.attr_as(op, "roundingmode").unwrap_or(Rounding::NearestEven);
        let to = NumberType::of(m, scalar_type_of(m, result), 64)?;
        let at = |index_width| {
            self.evaluate(NumberType::of(m, scalar_type_of(m, input), index_width)?, to, mode, bits)
        };
        at(64).filter(|&wide| at(32) == Some(wide))
    }
}
