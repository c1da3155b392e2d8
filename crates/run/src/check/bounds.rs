//! The check's domain: how each op passes on the doubt about its operands, and adds its own.

use rustc_hash::FxHashSet;
use spvlower::dialects::arith::{FastMath, Rounding};
use spvlower::dialects::eval::{self, Conversion, FloatOp, NumberType};
use spvlower::ir::{FloatKind, NonFinite, Op};

use super::allowance::{Accuracy, Allowance};
use super::bounded::{Bounded, Doubt, unknown};
use super::shadow::Shadow;
use super::span::{Span, image, ulp};
use crate::Number;
use crate::reference::code::{Cast, Formula};
use crate::reference::domain::{Domain, Store, Tracked};
use crate::reference::fault::Fault;
use crate::reference::floats::{Elementary, FloatFunction, FloatStep, FloatTest, decode, nearest};
use crate::reference::memory::Storage;
use crate::reference::types::Scalar;

/// The most operands that a formula may have, if any of them is not exact.
const MAX_SAMPLED: usize = 6;

/// Follows one launch.
pub(crate) struct Bounds {
    allowance: Allowance,
    /// Whether the invocations of a workgroup can see what the others write. If so it is one *party*; else each is.
    cooperates: bool,
    pub(super) party: u64,
    pub(super) invocation: u64,
    /// How often invocations have met. Nothing orders the stores of two in one phase.
    pub(super) phase: u64,
    /// The parties that may take another path on a device, or write elsewhere.
    pub(super) strays: FxHashSet<u64>,
    /// Where the first of them did.
    pub first_stray: Option<Op>,
}

impl Bounds {
    pub fn new(allowance: Allowance, cooperates: bool) -> Self {
        Self {
            allowance,
            cooperates,
            party: 0,
            invocation: 0,
            phase: 0,
            strays: FxHashSet::default(),
            first_stray: None,
        }
    }

    pub(super) fn lose(&mut self, party: u64, op: Op) {
        self.strays.insert(party);
        self.first_stray.get_or_insert(op);
    }

    /// `result`, with what flushing and these flags add, unless they promise nothing of it or of its operands.
    #[inline]
    fn finish(
        &self,
        result: Span,
        kind: FloatKind,
        operands: &[Span],
        flags: FastMath,
        computes: bool,
    ) -> Option<Span> {
        let is_promised = |span: &Span| match span.is_nan() {
            _ if span.is_finite() => true,
            true => span.low.is_nan() == span.high.is_nan() && !flags.contains(FastMath::NNAN),
            false => !self.allowance.loses_infinity(flags, computes),
        };
        let result = Some(result.flushed(kind))
            .filter(|result| is_promised(result) && operands.iter().all(is_promised))?;
        Some(if flags.contains(FastMath::NSZ) { result.without_sign_of_zero() } else { result })
    }

    /// What `step` may give for exact operands, before it is rounded.
    #[inline]
    fn outcomes(&self, step: FloatStep, [x, y, z]: [f64; 3]) -> Option<Span> {
        let sum = |a, b| Span::point(eval::fma(step.kind, a, 1.0, b));
        let value = match step.function {
            // An operand may be an unrounded product, whose sum `f64` would round twice.
            FloatFunction::Arith(FloatOp::Add) => return Some(sum(x, y)),
            FloatFunction::Arith(FloatOp::Sub) => return Some(sum(x, -y)),
            FloatFunction::Arith(FloatOp::MaxNum | FloatOp::MinNum) if x == 0.0 && y == 0.0 => {
                return Span::point(x).hull(Span::point(y));
            }
            // The sign of a computed NaN is any.
            FloatFunction::CopySign if y.is_nan() => return None,
            _ => Span::point(step.unrounded([x, y, z])),
        };
        if step.function != FloatFunction::Fma {
            return Some(value);
        }
        let fused = if step.kind.width() < 32 { value.hull(value.rounded(FloatKind::F32))? } else { value };
        match self.allowance.may_contract(step.kind, step.flags) {
            true => {
                let product = Span::point(x * y).rounded(step.kind).flushed(step.kind);
                fused.hull(sum(product.low, z))?.hull(sum(product.high, z))
            }
            false => Some(fused),
        }
    }

    /// The span of the result of `step`, with `slack` more on each side before it is rounded.
    #[inline]
    fn span_of(&self, step: FloatStep, operands: [Bounded; 3], slack: f64) -> Option<Span> {
        use FloatFunction::*;
        let (kind, arity) = (step.kind, step.function.arity());
        let takes_products = matches!(step.function, Arith(FloatOp::Add | FloatOp::Sub) | Neg);
        let mut spans = [Span::point(0.0); 3];
        for (span, operand) in spans.iter_mut().zip(&operands[..arity]) {
            *span = if takes_products { operand.unrounded(kind)? } else { operand.span(kind)? }.flushed(kind);
        }
        let exact = image(spans, |point| self.outcomes(step, point))?;
        if is_lost(exact, kind) {
            return None;
        }
        let real = match self.allowance.accuracy(step, spans[0], spans[1]) {
            Accuracy::Correct => exact.widened(|_| slack),
            Accuracy::Within(tolerance) => exact.widened(|end| tolerance.at(end)),
            Accuracy::Unpromised => return None,
        };
        let result = match step.function {
            Neg => real,
            Arith(FloatOp::Mul) => self.product(step, real)?,
            _ => real.rounded(kind),
        };
        let picks = matches!(step.function, Neg | Abs | CopySign | Clamp)
            || matches!(
                step.function,
                Arith(FloatOp::Maximum | FloatOp::Minimum | FloatOp::MaxNum | FloatOp::MinNum)
            );
        self.finish(result, kind, &spans[..arity], step.flags, !picks)
    }

    /// The span of a product: rounded, and as it is if it may be fused.
    #[inline]
    fn product(&self, step: FloatStep, mut real: Span) -> Option<Span> {
        let kind = step.kind;
        if step.flags.contains(FastMath::REASSOC) {
            // This rounding and the device's may each come anywhere in the chain.
            real = real.widened(|end| if end == 0.0 { 0.0 } else { 2.0 * ulp(kind, end) });
        }
        match self.allowance.is_native(kind) && self.allowance.may_contract(kind, step.flags) {
            true if kind == FloatKind::F64 => Some(real.widened(|end| ulp(kind, end))),
            true => real.hull(real.rounded(kind)),
            false => Some(real.rounded(kind)),
        }
    }

    /// A sum that may be reordered with others.
    ///
    /// In any order, *n* terms of mass *m* are summed within (*n* - 1) *u* *m* of the truth, where *u* is the unit of
    /// rounding. So two orders differ by at most twice that. The spans of the operands have their shares of it already.
    fn free_sum(&self, step: FloatStep, bits: u64, operands: [Bounded; 3]) -> Bounded {
        let [(left_terms, left_mass), (right_terms, right_mass)] =
            [0, 1].map(|side| operands[side].as_sum(step.kind));
        let share = f64::from(right_terms) * left_mass + f64::from(left_terms) * right_mass;
        let slack = if share.is_finite() { ulp(step.kind, 1.0) * share } else { 0.0 };
        match self.span_of(step, operands, slack) {
            Some(span) => {
                let (terms, mass) = (left_terms.saturating_add(right_terms), left_mass + right_mass);
                Bounded { bits, doubt: Doubt::Within { span, terms, mass } }
            }
            None => unknown(bits, &operands),
        }
    }

    fn convert_float(&self, cast: Cast, from: FloatKind, bits: u64, operand: Bounded) -> Option<Bounded> {
        let span = operand.span(from)?;
        if cast.conversion == Conversion::Bits {
            return (operand.is_exact() || span.is_point()).then_some(Bounded::exact(bits));
        }
        let NumberType::Float(into) = cast.into else {
            let whole = |end| cast.conversion.evaluate(cast.from, cast.into, cast.mode, nearest(from, end));
            return (whole(span.low) == Some(bits) && whole(span.high) == Some(bits))
                .then_some(Bounded::exact(bits));
        };
        if is_lost(span, into) {
            return None;
        }
        let is_loose = cast.is_loose || self.allowance.is_fast();
        let modes = if is_loose { [Rounding::Downward, Rounding::Upward] } else { [cast.mode; 2] };
        let result = image([span.flushed(from)], |[end]| Span::point(end).rounded_by(into, modes))?;
        Some(Bounded::within(
            bits,
            into,
            self.finish(result, into, &[span], self.allowance.flags(FastMath::NONE), true),
        ))
    }

    fn formula_span(&self, formula: &Formula, operands: &[Bounded]) -> Option<Span> {
        let mut numbers: Vec<Number> = Vec::new();
        let (mut spans, mut places) = ([Span::point(0.0); MAX_SAMPLED], Vec::new());
        for (operand, &(_, ty)) in operands.iter().zip(&formula.operands) {
            if let NumberType::Float(kind) = ty {
                let span = operand.span(kind).filter(|span| span.is_finite())?.flushed(kind);
                if !span.is_point() {
                    *spans.get_mut(places.len())? = span;
                    places.push(numbers.len());
                }
            } else if !operand.is_exact() {
                return None;
            }
            numbers.push(Number::from_bits(ty, operand.bits));
        }
        let flags = self.allowance.flags(formula.flags);
        image(spans, |point| {
            places.iter().zip(point).for_each(|(&place, value)| numbers[place] = Number::Float(value));
            let estimate = (formula.function)(&numbers);
            let NumberType::Float(kind) = formula.result else {
                // Any change of an integer is to be seen, and an `f64` may not hold it.
                return Some(Span::point(f64::from_bits(estimate.value.to_bits(formula.result))));
            };
            let error =
                self.allowance.of_function(Elementary::PowF, kind, flags, formula.steps).at(estimate.scale);
            Some(Span::point(estimate.value.as_f64()).widened(|_| error))
                .filter(|span| span.is_finite() && estimate.scale.is_finite())
        })
    }
}

/// Whether `span` is a NaN that `kind` cannot hold. What takes its place has its sign, which may be either.
fn is_lost(span: Span, kind: FloatKind) -> bool {
    span.is_nan() && kind.format().non_finite == NonFinite::None
}

impl Domain for Bounds {
    type Number = Bounded;

    const IS_CHECK: bool = true;

    fn float(&self, step: FloatStep, bits: u64, operands: [Bounded; 3]) -> Bounded {
        use FloatFunction::*;
        let step = FloatStep { flags: self.allowance.flags(step.flags), ..step };
        match step.function {
            // The sign of a NaN that was loaded is known, though no span can say it.
            CopySign
                if operands.iter().all(|each| each.is_exact()) && !step.flags.contains(FastMath::NNAN) =>
            {
                let magnitude = Span::point(decode(step.kind, bits));
                Bounded::within(bits, step.kind, self.finish(magnitude, step.kind, &[], step.flags, false))
            }
            Arith(FloatOp::Add | FloatOp::Sub) if step.flags.contains(FastMath::REASSOC) => {
                self.free_sum(step, bits, operands)
            }
            _ => match self.span_of(step, operands, 0.0) {
                None => unknown(bits, &operands),
                span => Bounded::within(bits, step.kind, span),
            },
        }
    }

    fn test(&self, test: FloatTest, kind: FloatKind, bits: u64, operands: [Bounded; 2]) -> Bounded {
        let is_settled = || {
            let [x, y] = [operands[0].span(kind)?.flushed(kind), operands[1].span(kind)?.flushed(kind)];
            self.finish(
                x,
                kind,
                &[y],
                self.allowance.flags(FastMath::NONE),
                matches!(test, FloatTest::Class(_)),
            )?;
            let answer = |[x, y]: [f64; 2]| Some(Span::point(u8::from(test.holds(kind, x, y)).into()));
            // Where the spans overlap, the operands may also be equal.
            let common = x.low.max(y.low);
            let may_be_equal = !x.is_nan() && !y.is_nan() && common <= x.high.min(y.high);
            let answers = image([x, y], answer)?;
            Some(if may_be_equal { answers.hull(answer([common; 2])?)? } else { answers }.is_point())
        };
        if is_settled() == Some(true) { Bounded::exact(bits) } else { unknown(bits, &operands) }
    }

    fn convert(&self, cast: Cast, bits: u64, operand: Bounded) -> Bounded {
        match (cast.from, cast.into) {
            (NumberType::Float(from), _) => {
                self.convert_float(cast, from, bits, operand).unwrap_or_else(|| unknown(bits, &[operand]))
            }
            (_, NumberType::Float(into)) if operand.is_exact() && cast.conversion != Conversion::Bits => {
                let end = |mode| {
                    cast.conversion
                        .evaluate(cast.from, cast.into, mode, operand.bits)
                        .map(|bits| into.decode(bits))
                };
                let is_loose = self.allowance.converts_loosely(into) || self.allowance.is_fast();
                let [low, high] =
                    if is_loose { [Rounding::Downward, Rounding::Upward] } else { [cast.mode; 2] }.map(end);
                let span = low.zip(high).map(|(low, high)| Span { low, high });
                Bounded::within(
                    bits,
                    into,
                    span.filter(|span| {
                        span.is_finite() || !self.allowance.loses_infinity(FastMath::NONE, true)
                    }),
                )
            }
            _ => Bounded::derived(bits, &[operand]),
        }
    }

    fn formula(&self, formula: &Formula, bits: u64, operands: &[Bounded]) -> Bounded {
        match (self.formula_span(formula, operands), formula.result) {
            (Some(span), NumberType::Float(kind)) => {
                let flags = FastMath::NNAN | FastMath::NINF | FastMath::NSZ;
                Bounded::within(bits, kind, self.finish(span.rounded(kind), kind, &[], flags, true))
            }
            (Some(span), _) if span.low.to_bits() == span.high.to_bits() => Bounded::exact(bits),
            _ => unknown(bits, operands),
        }
    }

    fn either(&self, kind: Option<FloatKind>, chosen: Bounded, other: Bounded) -> Bounded {
        match kind {
            _ if chosen.is_poison()
                || (chosen.is_exact() && other.is_exact() && chosen.bits == other.bits) =>
            {
                chosen
            }
            Some(kind) => {
                let spans = chosen.unrounded(kind).zip(other.unrounded(kind));
                Bounded::within(chosen.bits, kind, spans.and_then(|(a, b)| a.hull(b)))
            }
            None => Bounded::open(chosen.bits),
        }
    }

    #[inline]
    fn loaded(&self, storage: &Storage, position: u64, scalar: Scalar, bits: u64) -> Bounded {
        Bounded {
            bits,
            doubt: storage.shadow.as_ref().map_or(Doubt::Exact, |shadow| shadow.doubt(position, scalar)),
        }
    }

    fn storing(&mut self, storage: &mut Storage, store: Store<Bounded>) -> Result<(), Fault> {
        // A store that is out of bounds is about to fail.
        let Some(old) = storage.read(store.position, store.scalar) else { return Ok(()) };
        storage.shadow.get_or_insert_default().record(self, store, old)
    }

    fn allocated(&self, storage: &mut Storage) {
        storage.shadow = Some(Box::new(Shadow::undefined()));
    }

    fn enter(&mut self, group: u64, invocation: u64) {
        (self.party, self.invocation) = (if self.cooperates { group } else { invocation }, invocation);
    }

    fn meet(&mut self) {
        self.phase += 1;
    }

    fn stray(&mut self, op: Op) {
        self.lose(self.party, op);
    }
}
