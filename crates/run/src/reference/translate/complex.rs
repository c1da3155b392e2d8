//! The `complex` dialect. A complex number is two slots, with the real part first.

use std::rc::Rc;

use num_complex::Complex64 as Complex;
use spvlower::dialects::arith::{FastMath, FloatPredicate};
use spvlower::dialects::complex::*;
use spvlower::dialects::eval::{FloatOp, IntOp};
use spvlower::ir::{FloatKind, Op, OpDef};

use super::{Handlers, Step, Translator};
use crate::Number;
use crate::reference::code::{Estimate, Instr, Slot};
use crate::reference::complex as functions;
use crate::reference::floats::{FloatFunction, FloatTest};

/// A function is built from several real ones, whose errors add up.
const STEPS: f64 = 4.0;

type Unary = fn(Complex) -> Complex;

pub(super) fn register(h: &mut Handlers) {
    let unary: [(&OpDef, Unary); 13] = [
        (Abs::DEF, |z| functions::abs(z).into()),
        (Angle::DEF, |z| functions::angle(z).into()),
        (Sign::DEF, functions::sign),
        (Sqrt::DEF, functions::sqrt),
        (Rsqrt::DEF, functions::rsqrt),
        (Exp::DEF, functions::exp),
        (Expm1::DEF, functions::expm1),
        (Log::DEF, functions::log),
        (Log1p::DEF, functions::log1p),
        (Sin::DEF, functions::sin),
        (Cos::DEF, functions::cos),
        (Tan::DEF, functions::tan),
        (Tanh::DEF, functions::tanh),
    ];
    for (def, function) in unary {
        h.add_for(def, move |t, op| t.complex_formula(op, move |x| (function(joined(x)), 1.0)));
    }
    h.add_for(Div::DEF, |t, op| t.complex_formula(op, |x| (functions::div(joined(x), joined(&x[2..])), 1.0)));
    h.add_for(Atan2::DEF, |t, op| {
        t.complex_formula(op, |x| {
            let (y, x) = (joined(x), joined(&x[2..]));
            // The logarithm of a quotient near 1 has an absolute error, and the squares may cancel.
            let (angle, cancelling) =
                (functions::atan2(y, x), (x.norm_sqr() + y.norm_sqr()) / functions::abs(x * x + y * y));
            (angle, cancelling.max(1.0) * functions::abs(angle).recip().max(1.0))
        })
    });
    h.add_for(Pow::DEF, |t, op| {
        t.complex_formula(op, |x| {
            let (z, exponent) = (joined(x), joined(&x[2..]));
            (functions::pow(z, exponent), functions::abs(exponent * functions::log(z)).clamp(1.0, f64::MAX))
        })
    });
    h.add_for(Powi::DEF, |t, op| {
        t.complex_formula(op, |x| (functions::powi(joined(x), x[2].as_i64()), x[2].as_f64().abs().max(1.0)))
    });
    h.add_for(Add::DEF, |t, op| t.partwise(op, FloatFunction::Arith(FloatOp::Add)));
    h.add_for(Sub::DEF, |t, op| t.partwise(op, FloatFunction::Arith(FloatOp::Sub)));
    h.add_for(Neg::DEF, |t, op| t.partwise(op, FloatFunction::Neg));
    h.add_for(Equal::DEF, |t, op| t.compare_parts(op, FloatPredicate::Oeq, IntOp::And));
    h.add_for(NotEqual::DEF, |t, op| t.compare_parts(op, FloatPredicate::Une, IntOp::Or));
    h.add_for(Create::DEF, |t, op| t.pick_parts(op, 0..2));
    h.add_for(Re::DEF, |t, op| t.pick_parts(op, 0..1));
    h.add_for(Im::DEF, |t, op| t.pick_parts(op, 1..2));
    h.add(|t, op: Bitcast| t.regroup_bits(op.input(t.m), op.result(t.m)));
    h.add(|t, op: Conj| {
        let (kind, z) = (t.floats_of(op.complex(t.m))?, t.slots(op.complex(t.m))?);
        let flipped = t.float(FloatFunction::Neg, kind, FastMath::NONE, &z[1..]);
        t.give([z[0], flipped])
    });
    h.add(|t, op: Constant| {
        let m = t.m;
        t.numbers(op.result(m))?;
        let parts = op.value(m).into_iter().filter_map(|part| m.as_elements(part)).flatten();
        let slots: Vec<Slot> = parts.map(|bits| t.constant(bits)).collect();
        t.set_all([op.result(m)], &slots)
    });
    h.add(multiply);
}

fn joined(parts: &[Number]) -> Complex {
    Complex::new(parts[0].as_f64(), parts[1].as_f64())
}

impl Translator<'_, '_> {
    /// `function` gives the result, and by how much its formula magnifies rounding errors.
    fn complex_formula(
        &mut self,
        op: Op,
        function: impl Fn(&[Number]) -> (Complex, f64) + Copy + 'static,
    ) -> Step {
        let mut operands = Vec::new();
        for &operand in self.m.operands(op) {
            let ty = self.numbers(operand)?.scalar.number;
            operands.extend(self.slots(operand)?.iter().map(|&slot| (slot, ty)));
        }
        let result = self.numbers(self.m.result(op))?;
        let part = |part: usize| {
            let estimate = move |x: &[Number]| {
                let (z, magnification) = function(x);
                Estimate {
                    value: Number::Float([z.re, z.im][part]),
                    scale: functions::abs(z) * magnification,
                }
            };
            self.formula(result.scalar.number, operands.clone(), STEPS, Rc::new(estimate))
        };
        let slots: Vec<Slot> = (0..result.count).map(part).collect();
        self.give(slots)
    }

    fn partwise(&mut self, op: Op, function: FloatFunction) -> Step {
        let (kind, flags) = (self.floats_of(self.m.result(op))?, FastMath::of(self.m, op));
        self.lanewise(self.m.result(op), |t, x| t.float(function, kind, flags, x))
    }

    fn compare_parts(&mut self, op: Op, predicate: FloatPredicate, join: IntOp) -> Step {
        let (kind, x) = (self.floats_of(self.m.operands(op)[0])?, self.all_slots(self.m.operands(op))?);
        let test = FloatTest::Compare(predicate);
        let [re, im] = [0, 1]
            .map(|part| self.compute(|to| Instr::Test { test, kind, to, operands: [x[part], x[2 + part]] }));
        let holds = self.address(join, re, im);
        self.give([holds])
    }

    fn pick_parts(&mut self, op: Op, parts: std::ops::Range<usize>) -> Step {
        let slots = self.all_slots(self.m.operands(op))?;
        self.give(&slots[parts])
    }
}

/// Parts that are narrower than `f32` are computed in `f32`, and rounded once.
fn multiply(t: &mut Translator<'_, '_>, op: Mul) -> Step {
    let (kind, flags) = (t.floats_of(op.result(t.m))?, FastMath::of(t.m, op.op()));
    let wide = if kind.width() < 32 { FloatKind::F32 } else { kind };
    let parts = t.all_slots(t.m.operands(op.op()))?;
    let [a, b, c, d] = [0, 1, 2, 3].map(|part| t.resize_float(kind, wide, parts[part]));
    let mut part = |join, pairs: [[Slot; 2]; 2]| {
        let products =
            pairs.map(|factors| t.float(FloatFunction::Arith(FloatOp::Mul), wide, flags, &factors));
        let total = t.float(FloatFunction::Arith(join), wide, flags, &products);
        t.resize_float(wide, kind, total)
    };
    let slots = [part(FloatOp::Sub, [[a, c], [b, d]]), part(FloatOp::Add, [[a, d], [b, c]])];
    t.give(slots)
}
