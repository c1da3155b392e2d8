//! The ops that work lane by lane: `arith`, `index`, `math` and `ub`, and those that a user gives a meaning.

use std::rc::Rc;

use spvlower::dialects::arith::{self, FastMath, IntPredicate, Overflow, Rounding};
use spvlower::dialects::eval::{Conversion, FloatClass, FloatOp, IntOp, IntUnary, NumberType, Whole};
use spvlower::dialects::{index, math, ub, vector};
use spvlower::ir::{FloatKind, Op, OpDef, Value, builtin};

use super::emit::float_kind;
use super::{Handlers, Step, Translator};
use crate::Number;
use crate::meanings::Elementwise;
use crate::reference::code::{Cast, Formula, FormulaFn, Instr, IntFunction, Slot, Width};
use crate::reference::constant;
use crate::reference::floats::{Elementary, FloatFunction, FloatTest};
use crate::reference::types::Kind;

/// The type that the scaling conversions first round their scale to.
const SCALE: FloatKind = FloatKind::F8E8M0FNU;

pub(super) fn register(h: &mut Handlers) {
    for &def in
        [&arith::DIALECT, &index::DIALECT, &math::DIALECT].into_iter().flat_map(|dialect| dialect.ops())
    {
        if let Some(kind) = IntOp::of(def) {
            h.add_for(def, move |t, op| t.int_op(op, kind));
        } else if let Some(kind) = IntUnary::of(def) {
            h.add_for(def, move |t, op| t.int_function_op(op, IntFunction::Unary(kind)));
        } else if let Some(function) = float_function(def) {
            h.add_for(def, move |t, op| t.float_op(op, function));
        } else if let Some(class) = FloatClass::of(def) {
            h.add_for(def, move |t, op| t.test_op(op, FloatTest::Class(class)));
        } else if let Some(conversion) = Conversion::of(def) {
            h.add_for(def, move |t, op| t.cast_op(op, conversion));
        }
    }
    for def in [arith::Constant::DEF, index::Constant::DEF, index::BoolConstant::DEF] {
        h.add_for(def, |t, op| t.constant_op(op));
    }
    h.add_for(vector::Fma::DEF, |t, op| t.float_op(op, FloatFunction::Fma));
    h.add_for(math::IPowI::DEF, |t, op| t.int_function_op(op, IntFunction::Power));
    h.add_for(arith::MulSIExtended::DEF, |t, op| t.extended_product(op, true));
    h.add_for(arith::MulUIExtended::DEF, |t, op| t.extended_product(op, false));
    h.add_for(arith::AddUIExtended::DEF, |t, op| t.extended_sum(op, IntOp::Add));
    h.add_for(arith::SubUIExtended::DEF, |t, op| t.extended_sum(op, IntOp::Sub));
    h.add(|t, op: arith::CmpI| t.compare_op(op.op(), op.predicate(t.m)));
    h.add(|t, op: index::Cmp| t.compare_op(op.op(), op.predicate(t.m).into()));
    h.add(|t, op: arith::CmpF| t.test_op(op.op(), FloatTest::Compare(op.predicate(t.m))));
    h.add(|t, _: index::SizeOf| {
        let bits = t.index(t.index_width().for_operands(0, 0).into());
        t.give([bits])
    });
    h.add(|t, op: ub::Poison| {
        let (count, poison) = (t.kind(op.result(t.m))?.slot_count(), t.poison());
        t.give(vec![poison; count])
    });
    h.add(select);
    h.add(sincos);
    h.add(float_power);
    h.add(scaling_extf);
    h.add(scaling_truncf);
    h.add(unrealized_cast);
}

fn float_function(def: &OpDef) -> Option<FloatFunction> {
    let others = [
        (arith::NegF::DEF, FloatFunction::Neg),
        (math::AbsF::DEF, FloatFunction::Abs),
        (math::CopySign::DEF, FloatFunction::CopySign),
        (math::ClampF::DEF, FloatFunction::Clamp),
        (math::Fma::DEF, FloatFunction::Fma),
    ];
    let elementary =
        Elementary::OPS.iter().map(|&(def, function)| (def, FloatFunction::Elementary(function)));
    let listed = others.into_iter().chain(elementary).find(|entry| entry.0 == def).map(|entry| entry.1);
    listed.or(FloatOp::of(def).map(FloatFunction::Arith)).or(Whole::of(def).map(FloatFunction::Whole))
}

impl Translator<'_, '_> {
    /// Gives `result` what `lane` makes of each lane of the operands of the op.
    pub(super) fn lanewise(
        &mut self,
        result: Value,
        mut lane: impl FnMut(&mut Self, &[Slot]) -> Slot,
    ) -> Step {
        let (m, count) = (self.m, self.numbers(result)?.count);
        let operands: Vec<_> =
            m.operands(self.op).iter().map(|&operand| self.slots(operand)).collect::<Step<_>>()?;
        if operands.iter().any(|slots| slots.len() != count) {
            return Err("needs operands with the shape of its result".into());
        }
        let each =
            |position: usize| lane(self, &operands.iter().map(|slots| slots[position]).collect::<Vec<_>>());
        let slots: Vec<Slot> = (0..count).map(each).collect();
        self.set(result, slots);
        Ok(())
    }

    /// The kind of the floats in `value`.
    pub(super) fn floats_of(&self, value: Value) -> Step<FloatKind> {
        float_kind(self.numbers(value)?.scalar.number).ok_or_else(|| "needs floats".into())
    }

    fn operand_width(&self, op: Op) -> Step<Width> {
        Ok(self.width(self.numbers(self.m.operands(op)[0])?.scalar))
    }

    fn constant_op(&mut self, op: Op) -> Step {
        let (result, value) = (self.m.result(op), self.m.attr(op, "value").ok_or("has no value")?);
        let numbers = match self.kind(result)? {
            Kind::Numbers(numbers) => numbers,
            _ => return self.constant_tensor(op, value),
        };
        let scalars = constant::scalars(self.m, value, numbers.scalar)?.take(numbers.count);
        // An index keeps all its bits, also where the target's has fewer.
        let held = |bits| if numbers.scalar.is_index { bits } else { numbers.scalar.number.wrap(bits) };
        let slots: Vec<Slot> = scalars.map(|bits| self.constant(held(bits))).collect();
        self.set_all([result], &slots)
    }

    fn int_op(&mut self, op: Op, kind: IntOp) -> Step {
        let (overflow, is_exact) = (Overflow::of(self.m, op), self.m.attr(op, "isExact").is_some());
        if overflow != Overflow::NONE || is_exact {
            return self.int_function_op(op, IntFunction::Promising { op: kind, overflow, is_exact });
        }
        let width = self.operand_width(op)?;
        self.lanewise(self.m.result(op), |t, x| t.int(kind, width, x[0], x[1]))
    }

    fn int_function_op(&mut self, op: Op, function: IntFunction) -> Step {
        let width = self.operand_width(op)?;
        self.lanewise(self.m.result(op), |t, x| t.int_function(function, width, x[0], x[x.len() - 1]))
    }

    fn compare_op(&mut self, op: Op, predicate: IntPredicate) -> Step {
        self.lanewise(self.m.result(op), |t, x| t.compare(predicate, x[0], x[1]))
    }

    fn two_results(&self, op: Op) -> Step<[Value; 2]> {
        let results = self.m.results(op);
        results.get(0).zip(results.get(1)).map(Into::into).ok_or_else(|| "needs two results".into())
    }

    fn extended_product(&mut self, op: Op, is_signed: bool) -> Step {
        let (width, [low, high]) = (self.operand_width(op)?, self.two_results(op)?);
        self.lanewise(low, |t, x| t.int(IntOp::Mul, width, x[0], x[1]))?;
        self.lanewise(high, |t, x| t.int_function(IntFunction::HighProduct { is_signed }, width, x[0], x[1]))
    }

    /// A sum and its carry, or a difference and its borrow.
    fn extended_sum(&mut self, op: Op, kind: IntOp) -> Step {
        let (width, [wrapped, flag]) = (self.operand_width(op)?, self.two_results(op)?);
        self.lanewise(wrapped, |t, x| t.int(kind, width, x[0], x[1]))?;
        self.lanewise(flag, |t, x| {
            let lesser = if kind == IntOp::Add { t.int(kind, width, x[0], x[1]) } else { x[0] };
            t.compare(IntPredicate::Ult, lesser, x[1])
        })
    }

    fn float_op(&mut self, op: Op, function: FloatFunction) -> Step {
        let result = self.m.result(op);
        let (kind, flags) = (self.floats_of(result)?, FastMath::of(self.m, op));
        self.lanewise(result, |t, x| t.float(function, kind, flags, x))
    }

    fn test_op(&mut self, op: Op, test: FloatTest) -> Step {
        let kind = self.floats_of(self.m.operands(op)[0])?;
        let has_promises =
            [FastMath::NNAN, FastMath::NINF].iter().any(|&flag| FastMath::of(self.m, op).contains(flag));
        self.lanewise(self.m.result(op), |t, x| {
            let mut operands = [x[0], x[x.len() - 1]];
            if has_promises {
                // This changes no number, but lets the check see a NaN or an infinity that breaks the promise.
                let (same, flags) = (FloatFunction::Arith(FloatOp::Maximum), FastMath::of(t.m, op));
                operands = operands.map(|x| t.float(same, kind, flags, &[x, x]));
            }
            t.compute(|to| Instr::Test { test, kind, to, operands })
        })
    }

    fn cast_op(&mut self, op: Op, conversion: Conversion) -> Step {
        let (m, result) = (self.m, self.m.result(op));
        let (from, into) = (self.numbers(m.operands(op)[0])?.scalar, self.numbers(result)?.scalar);
        let index_width = self.index_width();
        let stated = m.attr_as::<Rounding>(op, "roundingmode");
        let cast = Cast {
            conversion,
            from: if from.is_index { NumberType::Int(64) } else { from.number },
            into: if into.is_index { NumberType::Int(index_width.for_operands(0, 0)) } else { into.number },
            mode: stated.unwrap_or(Rounding::NearestEven),
            is_loose: stated.is_none() && FastMath::of(m, op).contains(FastMath::AFN),
        };
        self.lanewise(result, |t, x| match from.is_index && conversion == Conversion::Unsigned {
            true => {
                let extended = t.int_function(IntFunction::ZeroExtend, index_width, x[0], x[0]);
                t.cast(cast, extended)
            }
            false => t.cast(cast, x[0]),
        })
    }

    /// A number of type `result` that `function` computes, and that a device makes of so many `steps`.
    pub(super) fn formula(
        &mut self,
        result: NumberType,
        operands: Vec<(Slot, NumberType)>,
        steps: f64,
        function: Rc<FormulaFn>,
    ) -> Slot {
        let flags = FastMath::of(self.m, self.op);
        self.compute(|to| Instr::Formula(Box::new(Formula { to, result, operands, function, steps, flags })))
    }

    /// Gives the op its result by applying `function` to each lane.
    fn lanewise_formula(&mut self, op: Op, function: Rc<FormulaFn>) -> Step {
        let held_type = |t: &Self, value| {
            let scalar = t.numbers(value)?.scalar;
            Ok(if scalar.is_index {
                NumberType::Int(t.index_width().for_operands(0, 0))
            } else {
                scalar.number
            })
        };
        let (m, result) = (self.m, self.m.result(op));
        let types: Vec<NumberType> =
            m.operands(op).iter().map(|&operand| held_type(self, operand)).collect::<Step<_>>()?;
        let into = held_type(self, result)?;
        self.lanewise(result, |t, x| {
            t.formula(into, x.iter().copied().zip(types.iter().copied()).collect(), 1.0, function.clone())
        })
    }

    pub(super) fn user_elementwise(&mut self, op: Op, meaning: &Elementwise) -> Step {
        if self.m.results(op).len() != 1 {
            return Err("has a meaning for each lane, so it needs exactly one result".into());
        }
        let function = meaning(op, self.m);
        self.lanewise_formula(op, Rc::new(move |operands| function(operands).into()))
    }
}

fn select(t: &mut Translator<'_, '_>, op: arith::Select) -> Step {
    let m = t.m;
    let (conditions, yes, no) =
        (t.slots(op.condition(m))?, t.slots(op.true_value(m))?, t.slots(op.false_value(m))?);
    t.numbers(op.condition(m))?;
    let ty = t.numbers(op.result(m)).ok().map(|numbers| numbers.scalar.number);
    let lanes = conditions.iter().cycle().zip(yes.iter().zip(no.iter()));
    let slots: Vec<Slot> = lanes.map(|(&condition, (&yes, &no))| t.select(ty, condition, yes, no)).collect();
    t.give(slots)
}

fn sincos(t: &mut Translator<'_, '_>, op: math::Sincos) -> Step {
    let (kind, flags) = (t.floats_of(op.operand(t.m))?, FastMath::of(t.m, op.op()));
    for (result, function) in [(op.sin(t.m), Elementary::Sin), (op.cos(t.m), Elementary::Cos)] {
        t.lanewise(result, |t, x| t.float(FloatFunction::Elementary(function), kind, flags, x))?;
    }
    Ok(())
}

fn float_power(t: &mut Translator<'_, '_>, op: math::FPowI) -> Step {
    // No `f64` holds every exponent, so the last bits, which give the sign, are raised apart.
    const LOW_PART: i64 = 1 << 12;
    let power = |operands: &[Number]| {
        let (x, n) = (operands[0].as_f64(), operands[1].as_i64());
        let (high, low) = if n.unsigned_abs() >> 53 == 0 { (0, n) } else { (n - n % LOW_PART, n % LOW_PART) };
        Number::Float(libm::pow(x, high as f64) * libm::pow(x, low as f64)).into()
    };
    t.lanewise_formula(op.op(), Rc::new(power))
}

fn scaling_extf(t: &mut Translator<'_, '_>, op: arith::ScalingExtF) -> Step {
    let m = t.m;
    let (from, scale, into) =
        (t.floats_of(op.input(m))?, t.floats_of(op.scale(m))?, t.floats_of(op.result(m))?);
    t.lanewise(op.result(m), |t, x| {
        let power = t.resize_float(scale, SCALE, x[1]);
        let factors = [t.resize_float(from, into, x[0]), t.resize_float(SCALE, into, power)];
        t.float(FloatFunction::Arith(FloatOp::Mul), into, FastMath::of(m, op.op()), &factors)
    })
}

fn scaling_truncf(t: &mut Translator<'_, '_>, op: arith::ScalingTruncF) -> Step {
    let m = t.m;
    let (from, scale, into) =
        (t.floats_of(op.input(m))?, t.floats_of(op.scale(m))?, t.floats_of(op.result(m))?);
    let cast = Cast {
        conversion: Conversion::Float,
        from: NumberType::Float(from),
        into: NumberType::Float(into),
        mode: op.rounding(m).unwrap_or(Rounding::NearestEven),
        is_loose: false,
    };
    t.lanewise(op.result(m), |t, x| {
        let power = t.resize_float(scale, SCALE, x[1]);
        let divisor = t.resize_float(SCALE, from, power);
        let quotient =
            t.float(FloatFunction::Arith(FloatOp::Div), from, FastMath::of(m, op.op()), &[x[0], divisor]);
        t.cast(cast, quotient)
    })
}

/// It may stand between types that are held alike, such as `ui8` and `i8`.
fn unrealized_cast(t: &mut Translator<'_, '_>, op: builtin::UnrealizedCast) -> Step {
    let m = t.m;
    let (&[input], 1) = (op.inputs(m), op.outputs(m).len()) else {
        return Err("can be run only on one value".into());
    };
    let are_alike = match (t.kind(input)?, t.kind(m.result(op.op()))?) {
        (Kind::Numbers(a), Kind::Numbers(b)) => a.is_held_as(&b),
        (Kind::MemRef(a), Kind::MemRef(b)) => a.element.is_held_as(&b.element) && a.shape == b.shape,
        _ => false,
    };
    if !are_alike {
        return Err("can be run only between types that differ in signedness alone".into());
    }
    let slots = t.slots(input)?;
    t.give(slots)
}
