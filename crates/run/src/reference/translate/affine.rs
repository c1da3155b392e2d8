//! The `affine` dialect. No sum or product may overflow `index`, so maps are computed in 64 bits on any target.

use spvlower::dialects::affine::*;
use spvlower::dialects::arith::{FastMath, IntPredicate};
use spvlower::dialects::eval::IntOp;
use spvlower::ir::{AffineMap, AffineOp, Value};

use super::loops::Range;
use super::reductions::combiner_of_atomic;
use super::{Handlers, Step, Translator};
use crate::reference::code::{Instr, IntFunction, Slot, Width};

pub(super) fn register(h: &mut Handlers) {
    h.add(|t, op: Apply| t.give_extreme(IntOp::MinS, &op.map(t.m), op.inputs(t.m)));
    h.add(|t, op: Min| t.give_extreme(IntOp::MinS, &op.map(t.m), op.inputs(t.m)));
    h.add(|t, op: Max| t.give_extreme(IntOp::MaxS, &op.map(t.m), op.inputs(t.m)));
    h.add(|t, op: Load| {
        let indices = t.apply(&op.map(t.m), op.inputs(t.m))?;
        t.load_op(op.memref(t.m), &indices)
    });
    h.add(|t, op: Store| {
        let indices = t.apply(&op.map(t.m), op.inputs(t.m))?;
        t.store_op(op.value(t.m), op.memref(t.m), &indices)
    });
    h.add(|t, op: VectorLoad| {
        let indices = t.apply(&op.map(t.m), op.inputs(t.m))?;
        t.boxed_access(op.memref(t.m), &indices)
    });
    h.add(|t, op: VectorStore| {
        let indices = t.apply(&op.map(t.m), op.inputs(t.m))?;
        t.boxed_access(op.memref(t.m), &indices)
    });
    h.ignore(&[Prefetch::DEF]);
    h.add(counted);
    h.add(choice);
    h.add(parallel);
    h.add(linearize);
    h.add(delinearize);
}

impl Translator<'_, '_> {
    fn affine(&mut self, op: AffineOp, lhs: Slot, rhs: Slot) -> Slot {
        match op {
            AffineOp::Add => self.address(IntOp::Add, lhs, rhs),
            AffineOp::Mul => self.address(IntOp::Mul, lhs, rhs),
            _ => self.int_function(IntFunction::Affine(op), Width::ADDRESS, lhs, rhs),
        }
    }

    fn apply(&mut self, map: &AffineMap, inputs: &[Value]) -> Step<Vec<Slot>> {
        let inputs = self.all_slots(inputs)?;
        // Both closures emit.
        let t = std::cell::RefCell::new(self);
        let results = map.evaluate(
            &inputs,
            |number| t.borrow_mut().index(number),
            |op, a, b| t.borrow_mut().affine(op, a, b),
        );
        results.ok_or_else(|| "has a map that does not fit its operands".into())
    }

    /// The least or the greatest of `candidates`, as `pick` says.
    fn extreme(&mut self, pick: IntOp, candidates: &[Slot]) -> Step<Slot> {
        candidates
            .iter()
            .copied()
            .reduce(|a, b| self.address(pick, a, b))
            .ok_or_else(|| "has a map with no results".into())
    }

    fn extreme_result(&mut self, pick: IntOp, map: &AffineMap, inputs: &[Value]) -> Step<Slot> {
        let results = self.apply(map, inputs)?;
        self.extreme(pick, &results)
    }

    fn give_extreme(&mut self, pick: IntOp, map: &AffineMap, inputs: &[Value]) -> Step {
        let result = self.extreme_result(pick, map, inputs)?;
        self.give([result])
    }
}

fn counted(t: &mut Translator<'_, '_>, op: For) -> Step {
    let m = t.m;
    let start = t.extreme_result(IntOp::MaxS, &op.lower_map(m), op.lower_inputs(m))?;
    let end = t.extreme_result(IntOp::MinS, &op.upper_map(m), op.upper_inputs(m))?;
    let step = t.index(m.as_int(op.step(m)).unwrap_or(1));
    t.carrying_loop(Range::of_indices(start, end, step), op.inits(m), op.body(m))
}

fn choice(t: &mut Translator<'_, '_>, op: If) -> Step {
    let m = t.m;
    let (map, equalities) = op.constraints(m).ok_or("has no affine set")?;
    let results = t.apply(map, op.inputs(m))?.into_iter().zip(equalities);
    let predicate = |is_equality| if is_equality { IntPredicate::Eq } else { IntPredicate::Sge };
    let tests: Vec<Slot> =
        results.map(|(result, &is_equality)| t.compare_to(predicate(is_equality), result, 0)).collect();
    let condition = t.all(tests);
    t.choose(&[(condition, op.then_region(m))], op.else_region(m))
}

fn parallel(t: &mut Translator<'_, '_>, op: Parallel) -> Step {
    let ranges = parallel_ranges(t, op)?;
    let (m, mut totals) = (t.m, Vec::new());
    for (result, &kind) in op.results(m).iter().zip(op.reductions(m).iter()) {
        let (combiner, scalar) =
            (combiner_of_atomic(kind).ok_or("cannot reduce by `assign`")?, t.numbers(result)?.scalar);
        let from = t.identity(combiner, scalar);
        for to in t.declare([result])? {
            t.emit(Instr::Move { to, from });
            totals.push((to, combiner, scalar));
        }
    }
    t.nest(&ranges, |t, counters| {
        for (term, &(total, combiner, scalar)) in t.inline(op.body(m), counters)?.into_iter().zip(&totals) {
            t.assign(total, |t| t.combine(combiner, scalar, FastMath::NONE, total, term));
        }
        Ok(())
    })
}

fn parallel_ranges(t: &mut Translator<'_, '_>, op: Parallel) -> Step<Vec<Range>> {
    let mut ends = [Vec::new(), Vec::new()];
    for ((map, inputs, groups), (pick, ends)) in
        op.bounds(t.m).into_iter().zip([IntOp::MaxS, IntOp::MinS].into_iter().zip(&mut ends))
    {
        let results = t.apply(&map, inputs)?;
        let mut rest = &results[..];
        for size in groups {
            ends.push(t.extreme(pick, rest.split_off(..size as usize).unwrap_or_default())?);
        }
    }
    let steps = op.steps(t.m);
    let bounds = ends[0].iter().zip(&ends[1]).zip(steps.iter());
    Ok(bounds.map(|((&start, &end), &step)| Range::of_indices(start, end, t.index(step))).collect())
}

/// The sizes of all dimensions but the first, which bounds nothing.
fn inner_sizes(sizes: &[Slot], rank: usize) -> &[Slot] {
    &sizes[(sizes.len() + 1).saturating_sub(rank).min(sizes.len())..]
}

fn linearize(t: &mut Translator<'_, '_>, op: LinearizeIndex) -> Step {
    let (coordinates, sizes) = (t.all_slots(op.coordinates(t.m))?, t.mixed(&op.basis(t.m))?);
    let first = coordinates.first().copied().unwrap_or_else(|| t.index(0));
    let rest = coordinates.iter().skip(1).zip(inner_sizes(&sizes, coordinates.len()));
    let index = rest.fold(first, |outer, (&coordinate, &size)| t.advance(coordinate, outer, size));
    t.give([index])
}

fn delinearize(t: &mut Translator<'_, '_>, op: DelinearizeIndex) -> Step {
    let (mut rest, sizes, results) = (t.slot(op.index(t.m))?, t.mixed(&op.basis(t.m))?, op.coordinates(t.m));
    let mut coordinates = Vec::new();
    for &size in inner_sizes(&sizes, results.len()).iter().rev() {
        coordinates.push(t.affine(AffineOp::Mod, rest, size));
        rest = t.affine(AffineOp::FloorDiv, rest, size);
    }
    coordinates.push(rest);
    coordinates.reverse();
    t.set_all(results, &coordinates)
}
