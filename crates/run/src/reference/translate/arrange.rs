//! The ops that build, take apart and rearrange vectors. Most only give slots new names.

use spvlower::dialects::arith::IntPredicate;
use spvlower::dialects::eval::{Conversion, IntOp, NumberType};
use spvlower::dialects::memref::Mixed;
use spvlower::dialects::vector::*;
use spvlower::ir::Value;

use super::{Handlers, Step, Translator};
use crate::reference::code::{Instr, Slot, Width};

pub(super) fn register(h: &mut Handlers) {
    for def in [FromElements::DEF, ToElements::DEF, ShapeCast::DEF] {
        h.add_for(def, |t, op| {
            let slots = t.all_slots(t.m.operands(op))?;
            t.set_all(t.m.results(op), &slots)
        });
    }
    h.add(|t, op: spvlower::dialects::vector::Step| {
        let slots: Vec<Slot> =
            (0..t.numbers(op.result(t.m))?.count).map(|lane| t.index(lane as i64)).collect();
        t.give(slots)
    });
    h.add(|t, op: CreateMask| {
        let bounds = t.all_slots(op.bounds(t.m))?;
        t.give_mask(op.result(t.m), &bounds)
    });
    h.add(|t, op: ConstantMask| {
        let bounds: Vec<Slot> = op.bounds(t.m).into_iter().map(|bound| t.index(bound)).collect();
        t.give_mask(op.result(t.m), &bounds)
    });
    h.add(|t, op: BitCast| t.regroup_bits(op.source(t.m), op.result(t.m)));
    h.add(|t, op: Interleave| {
        let (lhs, rhs) = (t.slots(op.lhs(t.m))?, t.slots(op.rhs(t.m))?);
        t.give(lhs.iter().zip(rhs.iter()).flat_map(|(&even, &odd)| [even, odd]).collect::<Vec<_>>())
    });
    h.add(|t, op: Deinterleave| {
        let source = t.slots(op.source(t.m))?;
        for (first, result) in [op.even(t.m), op.odd(t.m)].into_iter().enumerate() {
            t.set(result, source.iter().copied().skip(first).step_by(2).collect::<Vec<_>>());
        }
        Ok(())
    });
    h.add(broadcast);
    h.add(extract);
    h.add(insert);
    h.add(extract_slice);
    h.add(insert_slice);
    h.add(shuffle);
    h.add(transpose);
}

/// The coordinates of each lane of a box, in row-major order.
pub(super) fn coordinates(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> + '_ {
    (0..shape.iter().product()).map(move |mut lane: usize| {
        let mut at = vec![0; shape.len()];
        for (coordinate, &size) in at.iter_mut().zip(shape).rev() {
            (*coordinate, lane) = (lane % size, lane / size);
        }
        at
    })
}

/// The lane of a box at some coordinates.
pub(super) fn lane_at(shape: &[usize], coordinates: impl IntoIterator<Item = usize>) -> usize {
    shape.iter().zip(coordinates).fold(0, |outer, (&size, coordinate)| outer * size + coordinate)
}

/// The row that a position picks.
enum Row {
    Fixed(usize),
    /// It is negative where the position is out of range.
    Computed(Slot),
    Poison,
}

impl Translator<'_, '_> {
    /// The shape and the slots of a vector, or of a scalar.
    pub(super) fn vector(&mut self, value: Value) -> Step<(Vec<usize>, Vec<Slot>)> {
        Ok((self.numbers(value)?.shape, self.slots(value)?.to_vec()))
    }

    /// Gives each lane of the op's result the slot that `pick` finds for its coordinates.
    fn give_each(&mut self, pick: impl FnMut(Vec<usize>) -> Slot) -> Step {
        let shape = self.numbers(self.m.result(self.op))?.shape;
        self.give(coordinates(&shape).map(pick).collect::<Vec<_>>())
    }

    fn give_mask(&mut self, result: Value, bounds: &[Slot]) -> Step {
        let mut lanes = vec![self.index(-1)];
        for (&bound, size) in bounds.iter().zip(self.numbers(result)?.shape.into_iter().chain([1])) {
            let tests: Vec<Slot> =
                (0..size as i64).map(|at| self.compare_to(IntPredicate::Sgt, bound, at)).collect();
            let pairs = lanes.iter().flat_map(|&outer| tests.iter().map(move |&test| [outer, test]));
            lanes = pairs.map(|pair| self.all(pair)).collect();
        }
        self.give(lanes)
    }

    fn row(&mut self, shape: &[usize], position: &[Mixed]) -> Step<Row> {
        if position.contains(&Mixed::Static(POISON_POSITION)) {
            return Ok(Row::Poison);
        }
        let (mut row, mut tests) = (self.index(0), Vec::new());
        for (coordinate, &size) in self.mixed(position)?.into_iter().zip(shape) {
            let size = self.index(size as i64);
            tests.push(self.compare(IntPredicate::Ult, coordinate, size));
            row = self.advance(coordinate, row, size);
        }
        let (is_inside, outside) = (self.all(tests), self.index(-1));
        let row = self.select(None, is_inside, row, outside);
        Ok(match self.known(row) {
            Some(row) => usize::try_from(row).map_or(Row::Poison, Row::Fixed),
            None => Row::Computed(row),
        })
    }

    /// Gives `result` the bits of `source`, which fill each from its lowest.
    pub(super) fn regroup_bits(&mut self, source: Value, result: Value) -> Step {
        let (from, into, slots) =
            (self.numbers(source)?.scalar.number, self.numbers(result)?, self.slots(source)?);
        let (count, into) = (into.count as u32, into.scalar.number);
        if from.width() * slots.len() as u32 != into.width() * count {
            return Err("needs as many bits as it gives, which on this target it has not".into());
        } else if from.width() == into.width() {
            return self.lanewise(result, |t, x| t.convert(Conversion::Bits, from, into, x[0]));
        }
        let word = NumberType::Int(64);
        let words: Vec<Slot> =
            slots.iter().map(|&slot| self.convert(Conversion::Bits, from, word, slot)).collect();
        let mut lanes = Vec::new();
        for start in (0..count).map(|lane| lane * into.width()) {
            let mut bits = self.index(0);
            for part in start / from.width()..(start + into.width()).div_ceil(from.width()) {
                let distance = i64::from(part * from.width()) - i64::from(start);
                let (shift, amount) =
                    (if distance < 0 { IntOp::ShrU } else { IntOp::Shl }, self.index(distance.abs()));
                let moved = self.int(shift, Width::ADDRESS, words[part as usize], amount);
                bits = self.address(IntOp::Or, bits, moved);
            }
            lanes.push(self.convert(Conversion::Bits, word, into, bits));
        }
        self.give(lanes)
    }
}

fn broadcast(t: &mut Translator<'_, '_>, op: Broadcast) -> Step {
    let (shape, source) = t.vector(op.source(t.m))?;
    t.give_each(|at| {
        let inner = at[at.len() - shape.len()..].iter().zip(&shape);
        source[lane_at(&shape, inner.map(|(&coordinate, &size)| coordinate % size))]
    })
}

fn extract(t: &mut Translator<'_, '_>, op: Extract) -> Step {
    let (shape, source) = (t.numbers(op.source(t.m))?.shape, t.slots(op.source(t.m))?);
    let length = t.numbers(op.result(t.m))?.count;
    let slots = match t.row(&shape, &op.position(t.m))? {
        Row::Fixed(row) => source[row * length..][..length].to_vec(),
        Row::Poison => vec![t.poison(); length],
        Row::Computed(index) => {
            t.linker.budget = t.linker.budget.saturating_sub(source.len() / 8);
            let column = |lane: usize| source[lane..].iter().copied().step_by(length).collect();
            (0..length).map(|lane| t.compute(|to| Instr::Pick { to, index, choices: column(lane) })).collect()
        }
    };
    t.give(slots)
}

fn insert(t: &mut Translator<'_, '_>, op: Insert) -> Step {
    let ((shape, mut lanes), value) = (t.vector(op.dest(t.m))?, t.slots(op.value(t.m))?);
    let ty = Some(t.numbers(op.value(t.m))?.scalar.number);
    match t.row(&shape, &op.position(t.m))? {
        Row::Fixed(row) => lanes[row * value.len()..][..value.len()].copy_from_slice(&value),
        Row::Poison => lanes.fill(t.poison()),
        Row::Computed(index) => {
            // A position out of range makes every lane poison.
            let (is_inside, poison) = (t.compare_to(IntPredicate::Sge, index, 0), t.poison());
            let index = t.select(None, is_inside, index, poison);
            for (row, own) in (0..).zip(lanes.chunks_mut(value.len())) {
                let is_chosen = t.compare_to(IntPredicate::Eq, index, row);
                for (lane, &new) in own.iter_mut().zip(value.iter()) {
                    *lane = t.select(ty, is_chosen, new, *lane);
                }
            }
        }
    }
    t.give(lanes)
}

fn extract_slice(t: &mut Translator<'_, '_>, op: ExtractStridedSlice) -> Step {
    let ((shape, source), offsets) = (t.vector(op.source(t.m))?, op.offsets(t.m));
    let offset = |dim: usize| offsets.get(dim).map_or(0, |&offset| offset as usize);
    t.give_each(|at| {
        source[lane_at(&shape, at.into_iter().enumerate().map(|(dim, coordinate)| coordinate + offset(dim)))]
    })
}

fn insert_slice(t: &mut Translator<'_, '_>, op: InsertStridedSlice) -> Step {
    let ((shape, mut lanes), (inner, value)) = (t.vector(op.dest(t.m))?, t.vector(op.value(t.m))?);
    let offsets = op.offsets(t.m);
    for (at, slot) in coordinates(&inner).zip(value) {
        let padded = std::iter::repeat_n(0, shape.len() - inner.len()).chain(at);
        lanes[lane_at(
            &shape,
            padded.zip(offsets.iter()).map(|(coordinate, &offset)| coordinate + offset as usize),
        )] = slot;
    }
    t.give(lanes)
}

fn shuffle(t: &mut Translator<'_, '_>, op: Shuffle) -> Step {
    let (mask, both) = (op.mask(t.m), t.all_slots(t.m.operands(op.op()))?);
    let length = t.numbers(op.result(t.m))?.count / mask.len().max(1);
    let mut lanes = Vec::new();
    for row in mask {
        match usize::try_from(row) {
            Ok(row) => lanes.extend_from_slice(&both[row * length..][..length]),
            Err(_) => lanes.extend(std::iter::repeat_n(t.poison(), length)),
        }
    }
    t.give(lanes)
}

fn transpose(t: &mut Translator<'_, '_>, op: Transpose) -> Step {
    let ((shape, source), permutation) = (t.vector(op.source(t.m))?, op.permutation(t.m));
    t.give_each(|at| {
        let mut original = vec![0; at.len()];
        permutation.iter().zip(at).for_each(|(&dim, coordinate)| original[dim as usize] = coordinate);
        source[lane_at(&shape, original)]
    })
}
