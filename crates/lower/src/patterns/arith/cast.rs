//! The conversions between number types.

use spvlower_dialects::arith::{self, FastMath, Rounding};
use spvlower_ir::{FloatKind, Op};
use spvlower_rewrite::Outcome;

use crate::emit::{Extension, Matcher, Num, Patterns};
use crate::profile::Element;

/// The type that the scaling conversions first round their scale to.
const SCALE: FloatKind = FloatKind::F8E8M0FNU;

pub(super) fn populate(patterns: &mut Patterns) {
    patterns
        .add_for(arith::ExtSI::DEF, |op, m| resize(op, m, Extension::Sign))
        .add_for(arith::ExtUI::DEF, |op, m| resize(op, m, Extension::Zero))
        .add_for(arith::TruncI::DEF, |op, m| resize(op, m, Extension::Any))
        .add_for(arith::IndexCast::DEF, |op, m| resize(op, m, Extension::Sign))
        .add_for(arith::IndexCastUI::DEF, |op, m| resize(op, m, Extension::Zero))
        .add_for(arith::Bitcast::DEF, |op, m| cast(op, m, |x, to| x.reinterpret(to)))
        .add_for(arith::FPToSI::DEF, |op, m| cast(op, m, |x, to| x.to_signed(to.width())))
        .add_for(arith::FPToUI::DEF, |op, m| cast(op, m, |x, to| x.to_unsigned(to.width())))
        .add_for(arith::SIToFP::DEF, |op, m| to_float(op, m, |[x], kind| x.signed_to_float(kind)))
        .add_for(arith::UIToFP::DEF, |op, m| to_float(op, m, |[x], kind| x.unsigned_to_float(kind)))
        .add_for(arith::ExtF::DEF, |op, m| to_float(op, m, |[x], kind| x.convert(kind)))
        .add(|op: arith::TruncF, m| match op.rounding(&m) {
            Some(mode) => to_float(op.op(), m, |[x], kind| x.convert_rounding(kind, mode)),
            None if FastMath::of(&m, op.op()).contains(FastMath::AFN) => {
                to_float(op.op(), m, |[x], kind| x.convert_loosely(kind))
            }
            None => to_float(op.op(), m, |[x], kind| x.convert(kind)),
        })
        .add_for(arith::ScalingExtF::DEF, |op, m| {
            to_float(op, m, |[x, scale], kind| x.convert(kind) * scale.convert(SCALE).convert(kind))
        })
        .add(|op: arith::ScalingTruncF, m| {
            let mode = op.rounding(&m).unwrap_or(Rounding::NearestEven);
            to_float(op.op(), m, |[x, scale], kind| {
                unscale(x, scale.convert(SCALE)).convert_rounding(kind, mode)
            })
        });
}

/// Divides by a power of two. Where the type has every such power, that is a product, which a driver gets right.
fn unscale<'e>(x: Num<'e>, scale: Num<'e>) -> Num<'e> {
    match x.element().float_kind() {
        Some(kind) if kind.holds_all(SCALE) => {
            x * (2 * SCALE.format().bias - scale.to_bits()).from_bits(SCALE).convert(kind)
        }
        kind => x / scale.convert(kind.unwrap_or(SCALE)),
    }
}

/// Lowers an op that gives an integer another width.
pub(crate) fn resize(op: Op, m: Matcher<'_>, extension: Extension) -> Outcome {
    cast(op, m, |x, to| x.resize(to.width(), extension))
}

fn cast(op: Op, m: Matcher<'_>, convert: impl for<'e> Fn(Num<'e>, Element) -> Num<'e>) -> Outcome {
    let to = m.element(m.type_of(m.result(op)))?;
    m.elementwise(|[x]| convert(x, to))
}

fn to_float<const N: usize>(
    op: Op,
    m: Matcher<'_>,
    convert: impl for<'e> Fn([Num<'e>; N], FloatKind) -> Num<'e>,
) -> Outcome {
    let kind = m.element(m.type_of(m.result(op)))?.float_kind().ok_or("its result is not a float")?;
    m.elementwise(|operands| convert(operands, kind))
}
