//! Combining numbers: the reductions and products of `vector`, and what atomics and collectives share with them.

use spvlower::dialects::arith::{AtomicKind, FastMath};
use spvlower::dialects::eval::{Conversion, FloatOp, IntOp, NumberType};
use spvlower::dialects::vector::{CombiningKind, Contract, MultiReduction, OuterProduct, Reduction, Scan};
use spvlower::ir::{AffineMap, AffineNode, FloatKind, NonFinite, Region, Value};

use super::arrange::{coordinates, lane_at};
use super::emit::float_kind;
use super::{Handlers, Step, Translator};
use crate::reference::code::{Combiner, Slot};
use crate::reference::floats::{FloatFunction, nearest};
use crate::reference::types::Scalar;

pub(super) fn register(h: &mut Handlers) {
    h.add(reduction);
    h.add(multi_reduction);
    h.add(scan);
    h.add(outer_product);
    h.add(contract);
}

/// Declares the function that gives the combiner for an enum with the cases of `vector.kind`.
macro_rules! combiners {
    ($name:ident, $kinds:ty) => {
        pub(super) fn $name(kind: $kinds, scalar: Scalar) -> Combiner {
            let is_float = matches!(scalar.number, NumberType::Float(_));
            match kind {
                <$kinds>::Add if is_float => Combiner::Float(FloatOp::Add),
                <$kinds>::Mul if is_float => Combiner::Float(FloatOp::Mul),
                <$kinds>::Add => Combiner::Int(IntOp::Add),
                <$kinds>::Mul => Combiner::Int(IntOp::Mul),
                <$kinds>::MinUi => Combiner::Int(IntOp::MinU),
                <$kinds>::MinSi => Combiner::Int(IntOp::MinS),
                <$kinds>::MaxUi => Combiner::Int(IntOp::MaxU),
                <$kinds>::MaxSi => Combiner::Int(IntOp::MaxS),
                <$kinds>::And => Combiner::Int(IntOp::And),
                <$kinds>::Or => Combiner::Int(IntOp::Or),
                <$kinds>::Xor => Combiner::Int(IntOp::XOr),
                <$kinds>::MinNumF => Combiner::Float(FloatOp::MinNum),
                <$kinds>::MaxNumF => Combiner::Float(FloatOp::MaxNum),
                <$kinds>::MinimumF => Combiner::Float(FloatOp::Minimum),
                <$kinds>::MaximumF => Combiner::Float(FloatOp::Maximum),
            }
        }
    };
}

combiners!(combiner_of_vector, CombiningKind);
combiners!(combiner_of_gpu, spvlower::dialects::gpu::Reduction);

/// `assign` has none.
pub(super) fn combiner_of_atomic(kind: AtomicKind) -> Option<Combiner> {
    Some(match kind {
        AtomicKind::Assign => return None,
        AtomicKind::AddF => Combiner::Float(FloatOp::Add),
        AtomicKind::MulF => Combiner::Float(FloatOp::Mul),
        AtomicKind::MaximumF => Combiner::Float(FloatOp::Maximum),
        AtomicKind::MinimumF => Combiner::Float(FloatOp::Minimum),
        AtomicKind::MaxNumF => Combiner::Float(FloatOp::MaxNum),
        AtomicKind::MinNumF => Combiner::Float(FloatOp::MinNum),
        AtomicKind::AddI => Combiner::Int(IntOp::Add),
        AtomicKind::MulI => Combiner::Int(IntOp::Mul),
        AtomicKind::AndI => Combiner::Int(IntOp::And),
        AtomicKind::OrI => Combiner::Int(IntOp::Or),
        AtomicKind::XOrI => Combiner::Int(IntOp::XOr),
        AtomicKind::MaxS => Combiner::Int(IntOp::MaxS),
        AtomicKind::MaxU => Combiner::Int(IntOp::MaxU),
        AtomicKind::MinS => Combiner::Int(IntOp::MinS),
        AtomicKind::MinU => Combiner::Int(IntOp::MinU),
    })
}

impl Translator<'_, '_> {
    pub(super) fn combine(
        &mut self,
        combiner: Combiner,
        scalar: Scalar,
        flags: FastMath,
        lhs: Slot,
        rhs: Slot,
    ) -> Slot {
        match combiner {
            Combiner::Int(op) => self.int(op, self.width(scalar), lhs, rhs),
            Combiner::Float(op) => {
                // The verifier pairs each combiner with its sort of number.
                let kind = float_kind(scalar.number).unwrap_or(FloatKind::F64);
                self.float(FloatFunction::Arith(op), kind, flags, &[lhs, rhs])
            }
        }
    }

    pub(super) fn multiply(&mut self, scalar: Scalar, lhs: Slot, rhs: Slot) -> Slot {
        self.combine(combiner_of_vector(CombiningKind::Mul, scalar), scalar, FastMath::NONE, lhs, rhs)
    }

    /// The number that changes nothing that it is combined with.
    pub(super) fn identity(&mut self, combiner: Combiner, scalar: Scalar) -> Slot {
        let least = i64::MIN >> (64 - self.width(scalar).for_operands(0, 0));
        let kind = float_kind(scalar.number).unwrap_or(FloatKind::F64);
        let format = kind.format();
        let farthest = if format.non_finite == NonFinite::Ieee {
            f64::INFINITY
        } else {
            kind.decode(format.max_finite_bits())
        };
        let float = |value| nearest(kind, value) as i64;
        self.index(match combiner {
            Combiner::Int(IntOp::Mul) => 1,
            Combiner::Int(IntOp::And | IntOp::MinU) => -1,
            Combiner::Int(IntOp::MaxS) => least,
            Combiner::Int(IntOp::MinS) => !least,
            Combiner::Int(_) => 0,
            Combiner::Float(FloatOp::Add) => float(-0.0),
            Combiner::Float(FloatOp::Mul) => float(1.0),
            Combiner::Float(FloatOp::MinNum | FloatOp::MaxNum) if format.non_finite != NonFinite::None => {
                float(f64::NAN)
            }
            Combiner::Float(FloatOp::Minimum | FloatOp::MinNum) => float(farthest),
            Combiner::Float(_) => float(-farthest),
        })
    }

    /// The combiner and the other operand, if all that `body` does is combine `current` with something else.
    pub(super) fn as_combination(&self, body: Region, current: Value) -> Option<(Combiner, Value)> {
        let (m, block) = (self.m, self.m.entry(body)?);
        let (op, end) = (m.first_op(block)?, m.terminator(block)?);
        let is_alone =
            !m.has_many_blocks(body) && m.next_op(op) == Some(end) && m.operands(end) == [m.result(op)];
        let other = match *m.operands(op) {
            [a, b] if is_alone && a != b && a == current => b,
            [a, b] if is_alone && a != b && b == current => a,
            _ => return None,
        };
        let combiner =
            IntOp::of(m.def(op)).map(Combiner::Int).or(FloatOp::of(m.def(op)).map(Combiner::Float))?;
        m.has(op, spvlower::ir::Traits::COMMUTATIVE).then_some((combiner, other))
    }

    /// The slots of the mask around the op, if it has one.
    fn mask_lanes(&mut self) -> Step<Option<Vec<Slot>>> {
        self.masking.map(|masking| Ok(self.slots(masking.mask)?.to_vec())).transpose()
    }

    /// Gives the op `acc`, combined at each point of the box `space`, in row-major order, with what `term` makes there.
    /// The lane of `acc` is the one at the coordinates `kept`.
    fn accumulate(
        &mut self,
        (space, kept): (&[usize], &[usize]),
        (kind, flags): (CombiningKind, FastMath),
        acc: &[Slot],
        mut term: impl FnMut(&mut Self, &[usize]) -> Slot,
    ) -> Step {
        let scalar = self.numbers(self.m.result(self.op))?.scalar;
        let (combiner, mask) = (combiner_of_vector(kind, scalar), self.mask_lanes()?);
        self.reserve(space.iter().fold(4, |count: usize, &size| count.saturating_mul(size)))?;
        let shape: Vec<usize> = kept.iter().map(|&dim| space[dim]).collect();
        let totals: Vec<Slot> = acc.iter().map(|&start| self.copy(start)).collect();
        for (point, at) in coordinates(space).enumerate() {
            let total = totals[lane_at(&shape, kept.iter().map(|&dim| at[dim]))];
            self.assign(total, |t| {
                let term = term(t, &at);
                let next = t.combine(combiner, scalar, flags, total, term);
                mask.as_ref().map_or(next, |mask| t.select(Some(scalar.number), mask[point], next, total))
            });
        }
        self.give(totals)
    }
}

fn reduction(t: &mut Translator<'_, '_>, op: Reduction) -> Step {
    let m = t.m;
    let (source, scalar, kind) = (t.slots(op.source(m))?, t.numbers(op.result(m))?.scalar, op.kind(m));
    let (start, terms) = match op.acc(m) {
        Some(acc) => (t.slot(acc)?, &source[..]),
        None if t.masking.is_some() => (t.identity(combiner_of_vector(kind, scalar), scalar), &source[..]),
        None => (source[0], &source[1..]),
    };
    t.accumulate((&[terms.len()], &[]), (kind, FastMath::of(m, op.op())), &[start], |_, at| terms[at[0]])
}

fn multi_reduction(t: &mut Translator<'_, '_>, op: MultiReduction) -> Step {
    let ((shape, source), acc, reduced) =
        (t.vector(op.source(t.m))?, t.slots(op.acc(t.m))?, op.reduction_dims(t.m));
    let kept: Vec<usize> = (0..shape.len()).filter(|&dim| !reduced.contains(&(dim as i64))).collect();
    t.accumulate((&shape, &kept), (op.kind(t.m), FastMath::NONE), &acc, |_, at| {
        source[lane_at(&shape, at.iter().copied())]
    })
}

fn scan(t: &mut Translator<'_, '_>, op: Scan) -> Step {
    let m = t.m;
    let ((shape, source), mut running) = (t.vector(op.source(m))?, t.slots(op.initial_value(m))?.to_vec());
    let (scalar, dim) = (t.numbers(op.source(m))?.scalar, op.reduction_dim(m) as usize);
    let (combiner, is_inclusive) = (combiner_of_vector(op.kind(m), scalar), op.inclusive(m));
    let stride: usize = shape[dim + 1..].iter().product();
    let mut lanes = Vec::new();
    for lane in 0..source.len() {
        let (step, line) =
            (lane / stride % shape[dim], lane / (stride * shape[dim]) * stride + lane % stride);
        running[line] = match (step, is_inclusive) {
            (0, true) => source[lane],
            (0, false) => running[line],
            (_, true) => t.combine(combiner, scalar, FastMath::NONE, running[line], source[lane]),
            (_, false) => t.combine(combiner, scalar, FastMath::NONE, running[line], source[lane - stride]),
        };
        lanes.push(running[line]);
    }
    t.set(op.last(m), running);
    t.give(lanes)
}

fn outer_product(t: &mut Translator<'_, '_>, op: OuterProduct) -> Step {
    let m = t.m;
    let (lhs, rhs, result) = (t.slots(op.lhs(m))?, t.slots(op.rhs(m))?, t.numbers(op.result(m))?);
    let product = |t: &mut Translator<'_, '_>, at: &[usize]| {
        t.multiply(result.scalar, lhs[at[0]], rhs[at.get(1).map_or(0, |&j| j)])
    };
    match op.acc(m) {
        Some(acc) => {
            let (acc, all): (_, Vec<usize>) = (t.slots(acc)?, (0..result.shape.len()).collect());
            t.accumulate(
                (&result.shape, &all),
                (op.kind(m).unwrap_or(CombiningKind::Add), FastMath::NONE),
                &acc,
                product,
            )?;
        }
        None => {
            let slots: Vec<Slot> = coordinates(&result.shape).map(|at| product(t, &at)).collect();
            t.give(slots)?;
        }
    }
    t.pass_through(0..result.count)
}

fn contract(t: &mut Translator<'_, '_>, op: Contract) -> Step {
    let m = t.m;
    let dims_of = |map: &AffineMap| -> Vec<usize> {
        map.results()
            .filter_map(|result| if let AffineNode::Dim(dim) = result { Some(dim) } else { None })
            .collect()
    };
    let (maps, scalar) = (op.indexing_maps(m), t.numbers(op.acc(m))?.scalar);
    let space: Vec<usize> = op.iteration_shape(m).into_iter().map(|size| size as usize).collect();
    let mut factors = Vec::new();
    for (factor, map) in [op.lhs(m), op.rhs(m)].into_iter().zip(maps.iter()) {
        factors.push((t.numbers(factor)?.shape, t.widened(factor, scalar)?, dims_of(map)));
    }
    let (acc, kind) = (t.slots(op.acc(m))?, op.kind(m).unwrap_or(CombiningKind::Add));
    t.accumulate((&space, &dims_of(&maps[2])), (kind, FastMath::NONE), &acc, |t, at| {
        let [a, b] = [&factors[0], &factors[1]]
            .map(|(shape, slots, dims)| slots[lane_at(shape, dims.iter().map(|&dim| at[dim]))]);
        t.multiply(scalar, a, b)
    })
}

impl Translator<'_, '_> {
    /// The lanes of `value` as numbers of type `into`. Integers are extended by their sign, unless their type has none.
    pub(super) fn widened(&mut self, value: Value, into: Scalar) -> Step<Vec<Slot>> {
        let from = self.numbers(value)?.scalar;
        let conversion = match (from.number, into.number) {
            (NumberType::Float(_), NumberType::Float(_)) => Conversion::Float,
            (NumberType::Int(_), NumberType::Int(_)) if from.is_unsigned => Conversion::Unsigned,
            (NumberType::Int(_), NumberType::Int(_)) => Conversion::Signed,
            _ => return Err("mixes integers and floats".into()),
        };
        Ok(self
            .slots(value)?
            .iter()
            .map(|&slot| self.convert(conversion, from.number, into.number, slot))
            .collect())
    }
}
