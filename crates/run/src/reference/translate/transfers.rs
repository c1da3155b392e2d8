//! The loads and stores of vectors, and `vector.mask`. A lane that is masked off never touches memory.

use spvlower::dialects::arith::IntPredicate;
use spvlower::dialects::eval::IntOp;
use spvlower::dialects::vector::{
    CompressStore, ExpandLoad, Gather, Load, Mask, MaskedLoad, MaskedStore, Scatter, Store, TransferRead,
    TransferWrite,
};
use spvlower::ir::def::ArrayOf;
use spvlower::ir::{AffineMap, AffineNode, Op, TypeKind, Value};

use super::arrange::{coordinates, lane_at};
use super::views::MemRef;
use super::{Handlers, Step, Translator};
use crate::reference::code::{Access, Instr, Slot};

pub(super) fn register(h: &mut Handlers) {
    for def in [Load::DEF, Store::DEF, MaskedLoad::DEF, MaskedStore::DEF] {
        h.add_for(def, |t, op| {
            let indices = t.all_slots(t.m.operands_named(op, "indices"))?;
            t.boxed_access(t.m.operands_named(op, "base")[0], &indices)
        });
    }
    for def in [Gather::DEF, Scatter::DEF] {
        h.add_for(def, indexed);
    }
    for def in [ExpandLoad::DEF, CompressStore::DEF] {
        h.add_for(def, compressed);
    }
    for def in [TransferRead::DEF, TransferWrite::DEF] {
        h.add_for(def, transfer);
    }
    h.add(mask);
}

/// What a `vector.mask` adds to the op inside it.
#[derive(Clone, Copy)]
pub(super) struct Masking {
    pub mask: Value,
    passthru: Option<Value>,
}

/// One scalar that an op may touch.
struct Cell {
    access: Access,
    is_inside: Slot,
    /// Its lane of the op's masks.
    mask_lane: usize,
}

impl Translator<'_, '_> {
    /// The operand of the op called `field`, if it has one.
    fn field(&self, field: &str) -> Option<Value> {
        self.m.operands_named(self.op, field).first().copied()
    }

    /// The vector that the op stores or loads.
    fn moved_vector(&self) -> Value {
        self.field("value").unwrap_or_else(|| self.m.result(self.op))
    }

    fn base(&mut self) -> Step<MemRef> {
        match self.field("base") {
            Some(base) if matches!(self.m.type_kind(self.m.type_of(base)), TypeKind::MemRef { .. }) => {
                self.memref(base)
            }
            _ => Err("works on a tensor; bufferize it first".into()),
        }
    }

    fn push_cells(
        &self,
        cells: &mut Vec<Cell>,
        (memref, indices): (&MemRef, &[Slot]),
        is_inside: Slot,
        mask_lane: usize,
    ) -> Step {
        cells.extend(self.accesses(memref, indices).into_iter().map(|access| Cell {
            access,
            is_inside,
            mask_lane,
        }));
        self.reserve(cells.len() * (4 + indices.len()))
    }

    /// Loads or stores `cells`, which are the op's lanes in order.
    fn touch(&mut self, cells: Vec<Cell>) -> Step {
        let masks = [self.field("mask"), self.masking.map(|masking| masking.mask)];
        let masks: Vec<_> = masks.into_iter().flatten().map(|mask| self.slots(mask)).collect::<Step<_>>()?;
        let guard = |t: &mut Self, cell: &Cell| {
            t.all(masks.iter().map(|mask| mask[cell.mask_lane]).chain([cell.is_inside]))
        };
        if cells.len() != self.numbers(self.moved_vector())?.count {
            return Err("needs a vector that is made of its memref's elements".into());
        }
        if let Some(value) = self.field("value") {
            for (cell, &from) in cells.into_iter().zip(self.slots(value)?.iter()) {
                let guard = guard(self, &cell);
                self.when(guard, |t| t.store(cell.access, from));
            }
            return Ok(());
        }
        // Padding is one element, and a pass-through vector all of them.
        let otherwise =
            self.field("pass_thru").or(self.field("padding")).map(|value| self.slots(value)).transpose()?;
        let mask_lanes: Vec<usize> = cells.iter().map(|cell| cell.mask_lane).collect();
        let mut lanes = Vec::new();
        for (lane, cell) in cells.into_iter().enumerate() {
            let guard = guard(self, &cell);
            let to = match &otherwise {
                Some(otherwise) if self.known(guard) != Some(-1) => {
                    self.copy(otherwise[lane % otherwise.len()])
                }
                _ => self.fresh(),
            };
            self.when(guard, |t| t.emit(Instr::Load { to, access: Box::new(cell.access) }));
            lanes.push(to);
        }
        self.give(lanes)?;
        self.pass_through(mask_lanes)
    }

    /// Replaces the lanes of the op's result that the `vector.mask` around it clears, if that has a passthru.
    pub(super) fn pass_through(&mut self, mask_lanes: impl IntoIterator<Item = usize>) -> Step {
        let Some(Masking { mask, passthru: Some(passthru) }) = self.masking else { return Ok(()) };
        let ty = Some(self.numbers(passthru)?.scalar.number);
        let (mask, own, others) =
            (self.slots(mask)?, self.slots(self.m.result(self.op))?, self.slots(passthru)?);
        let lanes = mask_lanes.into_iter().zip(own.iter().zip(others.iter()));
        let slots: Vec<Slot> =
            lanes.map(|(lane, (&own, &other))| self.select(ty, mask[lane], own, other)).collect();
        self.give(slots)
    }

    /// `start`, and the `count - 1` indices after it.
    fn run_from(&mut self, start: Slot, count: usize) -> Vec<Slot> {
        let next = |step| {
            let step = self.index(step);
            self.address(IntOp::Add, start, step)
        };
        (0..count as i64).map(next).collect()
    }

    /// An access to a box that lies along the last dimensions, or to one element that is a vector.
    pub(super) fn boxed_access(&mut self, base: Value, indices: &[Slot]) -> Step {
        let (memref, vector, always) =
            (self.memref(base)?, self.numbers(self.moved_vector())?, self.index(-1));
        let shape = &vector.shape[..vector.shape.len().saturating_sub(memref.ty.element.shape.len())];
        let along = indices.iter().rev().zip(shape.iter().rev());
        let runs: Vec<Vec<Slot>> = along.map(|(&start, &count)| self.run_from(start, count)).collect();
        if shape.iter().rev().skip(indices.len()).any(|&size| size != 1) {
            return Err("has a vector of more dimensions than its memref".into());
        }
        let mut cells = Vec::new();
        for (lane, at) in coordinates(shape).enumerate() {
            let mut moved = indices.to_vec();
            for ((index, run), &coordinate) in moved.iter_mut().rev().zip(&runs).zip(at.iter().rev()) {
                *index = run[coordinate];
            }
            self.push_cells(&mut cells, (&memref, &moved), always, lane)?;
        }
        self.touch(cells)
    }

    /// An access whose lanes are each some `distances` along the last dimension from the element at `field`. They may
    /// pass the end of that dimension, as a vectorizer's flattened indices do.
    fn spread_access(&mut self, field: &str, distances: &[Slot]) -> Step {
        let (memref, indices, always) =
            (self.base()?, self.all_slots(self.m.operands_named(self.op, field))?, self.index(-1));
        let stride = memref.strides.last().copied().unwrap_or_else(|| self.index(1));
        let (first, mut cells) = (self.flattened(&memref, &indices)?, Vec::new());
        for (lane, &distance) in distances.iter().enumerate() {
            let element = self.advanced(&first, distance, stride);
            self.push_cells(&mut cells, (&element, &[]), always, lane)?;
        }
        self.touch(cells)
    }
}

fn indexed(t: &mut Translator<'_, '_>, op: Op) -> Step {
    let distances = t.all_slots(t.m.operands_named(op, "indices"))?;
    t.spread_access("offsets", &distances)
}

fn compressed(t: &mut Translator<'_, '_>, op: Op) -> Step {
    let mut distances = vec![t.index(0)];
    for is_set in t.all_slots(t.m.operands_named(op, "mask"))? {
        // A lane that is set holds -1.
        distances.push(t.address(IntOp::Sub, distances[distances.len() - 1], is_set));
    }
    t.spread_access("indices", &distances[..distances.len() - 1])
}

/// A dimension of a transfer's vector that runs along one of its memref.
struct Axis {
    in_memref: usize,
    in_vector: usize,
    indices: Vec<Slot>,
    /// For each index, whether it is inside the memref, or is promised to be.
    tests: Vec<Slot>,
}

fn transfer(t: &mut Translator<'_, '_>, op: Op) -> Step {
    let m = t.m;
    let (memref, starts) = (t.base()?, t.all_slots(m.operands_named(op, "indices"))?);
    let map: AffineMap = m.attr_as(op, "permutation_map").unwrap_or_default();
    let in_bounds: ArrayOf<bool> = m.attr_as(op, "in_bounds").ok_or("has no `in_bounds`")?;
    let shape = &t.numbers(t.moved_vector())?.shape[..in_bounds.len()];
    let mut axes = Vec::new();
    for (in_vector, result) in map.results().enumerate() {
        let AffineNode::Dim(in_memref) = result else { continue };
        let indices = t.run_from(starts[in_memref], shape[in_vector]);
        let test = |&index| match in_bounds[in_vector] {
            true => t.index(-1),
            false => t.compare(IntPredicate::Ult, index, memref.sizes[in_memref]),
        };
        axes.push(Axis { in_memref, in_vector, tests: indices.iter().map(test).collect(), indices });
    }
    // A mask's dimensions are in the memref's order.
    axes.sort_by_key(|axis| axis.in_memref);
    let mask_shape: Vec<usize> = axes.iter().map(|axis| axis.indices.len()).collect();
    let mut cells = Vec::new();
    for at in coordinates(shape) {
        let mut indices = starts.clone();
        axes.iter().for_each(|axis| indices[axis.in_memref] = axis.indices[at[axis.in_vector]]);
        let is_inside = t.all(axes.iter().map(|axis| axis.tests[at[axis.in_vector]]));
        let mask_lane = lane_at(&mask_shape, axes.iter().map(|axis| at[axis.in_vector]));
        t.push_cells(&mut cells, (&memref, &indices), is_inside, mask_lane)?;
    }
    t.touch(cells)
}

fn mask(t: &mut Translator<'_, '_>, op: Mask) -> Step {
    let (m, masking) = (t.m, Masking { mask: op.mask(t.m), passthru: op.passthru(t.m) });
    t.masking = Some(masking);
    let outcome = t.inline(op.body(m), &[]).and_then(|yielded| {
        t.set_all(op.results(m), &yielded)?;
        if op.masked(m).is_none() { t.pass_through(0..yielded.len()) } else { Ok(()) }
    });
    t.masking = None;
    outcome
}
