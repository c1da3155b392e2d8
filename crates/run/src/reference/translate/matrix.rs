//! Cooperative matrices.
//!
//! Every lane has slots for the whole matrix, in row-major order. Element *e* belongs to the lane *e* modulo the subgroup
//! size, and only that lane's copy counts.

use spvlower::dialects::arith::{FastMath, IntPredicate};
use spvlower::dialects::eval::{FloatOp, IntOp, NumberType};
use spvlower::dialects::gpu::*;
use spvlower::dialects::vector::CombiningKind;
use spvlower::ir::{Op, Value};

use super::arrange::coordinates;
use super::reductions::combiner_of_vector;
use super::{Handlers, Step, Translator};
use crate::reference::code::{Access, Collective, Id, Instr, Slot, Source};
use crate::reference::floats::FloatFunction;

pub(super) fn register(h: &mut Handlers) {
    h.add(|t, op: SubgroupMmaConstantMatrix| {
        let (value, count) = (t.slot(op.value(t.m))?, t.numbers(op.result(t.m))?.count);
        t.give(vec![value; count])
    });
    h.add(|t, op: SubgroupMmaLoadMatrix| {
        let accesses = t.matrix_accesses(op.op(), op.result(t.m), op.lead_dimension(t.m))?;
        let slots: Vec<Slot> = accesses.into_iter().map(|access| t.load(access)).collect();
        t.give(slots)
    });
    h.add(store);
    h.add(compute);
    h.add(elementwise);
    h.add(extract);
    h.add(insert);
}

impl Translator<'_, '_> {
    /// Where each element of `matrix` lies. The memref may have elements of another type, whose bytes it then takes.
    fn matrix_accesses(&mut self, op: Op, matrix: Value, lead_dimension: isize) -> Step<Vec<Access>> {
        let (m, matrix) = (self.m, self.numbers(matrix)?);
        let (memref, indices) = (
            self.memref(m.operands_named(op, "memref")[0])?,
            self.all_slots(m.operands_named(op, "indices"))?,
        );
        let start = self.flattened(&memref, &indices)?;
        let first = self.accesses(&start, &[]).swap_remove(0);
        let (line_bits, scalar) = (lead_dimension as u64 * first.element_bits, matrix.scalar);
        let is_transposed = m.attr(op, "transpose").is_some();
        let access = |at: Vec<usize>| {
            let (line, along) = if is_transposed { (at[1], at[0]) } else { (at[0], at[1]) };
            let shift = (line as u64)
                .wrapping_mul(line_bits)
                .wrapping_add(along as u64 * u64::from(scalar.stored_bits));
            Access { scalar, shift, ..first.clone() }
        };
        Ok(coordinates(&matrix.shape).map(access).collect())
    }

    /// The slots of `matrix`, with each element as its own lane has it.
    fn assembled(&mut self, matrix: Value) -> Step<Vec<Slot>> {
        let slots = self.slots(matrix)?;
        self.exchange(Source::Owner, &slots)
    }

    /// Emits `body` for one lane to run on behalf of all.
    fn in_first_lane(&mut self, body: impl FnOnce(&mut Self)) -> Step {
        let (invocation, lanes) = (self.id(Id::Linear)?, self.id(Id::SubgroupSize)?);
        let lane = self.address(IntOp::RemU, invocation, lanes);
        let is_first = self.compare_to(IntPredicate::Eq, lane, 0);
        self.when(is_first, body);
        Ok(())
    }

    /// The element that is this lane's at `indices`.
    fn own_element(&mut self, indices: &[Value]) -> Step<Slot> {
        let &[index] = indices else { return Err("needs one index".into()) };
        let (index, lane, lanes) = (self.slot(index)?, self.id(Id::Lane)?, self.id(Id::SubgroupSize)?);
        let element = self.advance(lane, index, lanes);
        // Each device shares the elements out in its own way.
        Ok(self.unspecified(element))
    }
}

fn store(t: &mut Translator<'_, '_>, op: SubgroupMmaStoreMatrix) -> Step {
    let (accesses, slots) =
        (t.matrix_accesses(op.op(), op.matrix(t.m), op.lead_dimension(t.m))?, t.assembled(op.matrix(t.m))?);
    t.in_first_lane(|t| accesses.into_iter().zip(slots).for_each(|(access, from)| t.store(access, from)))?;
    t.wait(Collective::Converge)
}

fn compute(t: &mut Translator<'_, '_>, op: SubgroupMmaCompute) -> Step {
    let m = t.m;
    let (result, depth) = (t.numbers(op.result(m))?, t.numbers(op.lhs(m))?.shape[1]);
    t.reserve(4 * result.count * depth)?;
    let (scalar, columns) = (result.scalar, result.shape[1]);
    let (lhs, rhs) = (t.widened(op.lhs(m), scalar)?, t.widened(op.rhs(m), scalar)?);
    let (lhs, rhs, totals) =
        (t.exchange(Source::Owner, &lhs)?, t.exchange(Source::Owner, &rhs)?, t.assembled(op.acc(m))?);
    let add = combiner_of_vector(CombiningKind::Add, scalar);
    t.in_first_lane(|t| {
        for (element, &total) in totals.iter().enumerate() {
            for k in 0..depth {
                t.assign(total, |t| {
                    let product = t.multiply(
                        scalar,
                        lhs[element / columns * depth + k],
                        rhs[k * columns + element % columns],
                    );
                    t.combine(add, scalar, FastMath::REASSOC, total, product)
                });
            }
        }
    })?;
    let slots = t.exchange(Source::FirstActive, &totals)?;
    t.give(slots)
}

fn elementwise(t: &mut Translator<'_, '_>, op: SubgroupMmaElementwise) -> Step {
    use MmaElementwise::*;
    let result = op.result(t.m);
    let scalar = t.numbers(result)?.scalar;
    let (width, zero) = (t.width(scalar), t.index(0));
    let float = |t: &mut Translator<'_, '_>, function| match scalar.number {
        NumberType::Float(kind) => t.lanewise(result, |t, x| t.float(function, kind, FastMath::NONE, x)),
        NumberType::Int(_) => Err("needs floats".into()),
    };
    let int = |t: &mut Translator<'_, '_>, op| t.lanewise(result, |t, x| t.int(op, width, x[0], x[1]));
    match op.kind(t.m) {
        AddF => float(t, FloatFunction::Arith(FloatOp::Add)),
        SubF => float(t, FloatFunction::Arith(FloatOp::Sub)),
        MulF => float(t, FloatFunction::Arith(FloatOp::Mul)),
        DivF => float(t, FloatFunction::Arith(FloatOp::Div)),
        MaxF => float(t, FloatFunction::Arith(FloatOp::Maximum)),
        MinF => float(t, FloatFunction::Arith(FloatOp::Minimum)),
        NegateF => float(t, FloatFunction::Neg),
        AddI => int(t, IntOp::Add),
        SubI => int(t, IntOp::Sub),
        MulI => int(t, IntOp::Mul),
        DivS => int(t, IntOp::DivS),
        DivU => int(t, IntOp::DivU),
        NegateS => t.lanewise(result, |t, x| t.int(IntOp::Sub, width, zero, x[0])),
        ExtF => t.widened(op.args(t.m)[0], scalar).and_then(|slots| t.give(slots)),
    }
}

fn extract(t: &mut Translator<'_, '_>, op: SubgroupMmaExtractThreadLocal) -> Step {
    let (index, choices) = (t.own_element(op.indices(t.m))?, t.slots(op.matrix(t.m))?[..].into());
    let element = t.compute(|to| Instr::Pick { to, index, choices });
    t.give([element])
}

fn insert(t: &mut Translator<'_, '_>, op: SubgroupMmaInsertThreadLocal) -> Step {
    let (chosen, new) = (t.own_element(op.indices(t.m))?, t.slot(op.value(t.m))?);
    let (old, mut slots) = (t.slots(op.matrix(t.m))?, Vec::new());
    for (element, &old) in (0..).zip(old.iter()) {
        let is_chosen = t.compare_to(IntPredicate::Eq, chosen, element);
        slots.push(t.select(None, is_chosen, new, old));
    }
    t.give(slots)
}
