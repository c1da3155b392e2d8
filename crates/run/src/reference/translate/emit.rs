//! Appending instructions: slots, labels, and short ways to compute.

use rustc_hash::{FxHashMap, FxHashSet};
use spvlower::dialects::arith::{FastMath, IntPredicate, Rounding};
use spvlower::dialects::eval::{Conversion, IntOp, NumberType};
use spvlower::dialects::memref::Mixed;
use spvlower::ir::{FloatKind, Op};

use super::{Side, Step, Translator};
use crate::reference::code::*;
use crate::reference::floats::{FloatFunction, FloatStep};
use crate::reference::types::Scalar;

/// A function that is being written.
#[derive(Default)]
pub(super) struct Code {
    function: Function,
    /// The place of each label.
    labels: Vec<u32>,
    constants: FxHashMap<u64, Slot>,
    known: FxHashMap<Slot, u64>,
    /// The slots for temporaries, and how many of them are taken, if any may be.
    scratch: Vec<Slot>,
    scratch_used: Option<usize>,
}

impl Code {
    pub fn len(&self) -> usize {
        self.function.code.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.function.code.truncate(length);
        self.function.ops.truncate(length);
    }

    fn push(&mut self, instr: Instr, op: Op) {
        self.function.code.push(instr);
        self.function.ops.push(op);
    }

    fn new_slot(&mut self) -> Slot {
        self.function.slot_count += 1;
        Slot(self.function.slot_count as u32 - 1)
    }

    pub fn finish(mut self) -> Function {
        for instr in &mut self.function.code {
            if let Instr::Jump(label)
            | Instr::Branch { otherwise: label, .. }
            | Instr::Next { body: label, .. } = instr
            {
                *label = Label(self.labels[label.0 as usize]);
            }
        }
        self.function
    }
}

/// Slots and labels.
impl Translator<'_, '_> {
    pub(super) fn emit(&mut self, instr: Instr) {
        self.linker.budget = self.linker.budget.saturating_sub(1);
        self.code.push(instr, self.op);
    }

    pub(super) fn fresh(&mut self) -> Slot {
        let code = &mut self.code;
        let Some(used) = code.scratch_used else { return code.new_slot() };
        if used == code.scratch.len() {
            let slot = code.new_slot();
            code.scratch.push(slot);
        }
        code.scratch_used = Some(used + 1);
        code.scratch[used]
    }

    pub(super) fn fresh_slots(&mut self, count: usize) -> Vec<Slot> {
        self.linker.budget = self.linker.budget.saturating_sub(count / 2);
        (0..count).map(|_| self.fresh()).collect()
    }

    /// Sets `to` to what `compute` gives. The slots that it takes on the way are used again, which keeps the frames of a
    /// long reduction small.
    pub(super) fn assign(&mut self, to: Slot, compute: impl FnOnce(&mut Self) -> Slot) {
        let outer = self.code.scratch_used;
        self.code.scratch_used = outer.or(Some(0));
        let from = compute(self);
        self.code.scratch_used = outer;
        self.emit(Instr::Move { to, from });
    }

    /// Emits what `instr` makes of a new slot, and gives that slot.
    pub(super) fn compute(&mut self, instr: impl FnOnce(Slot) -> Instr) -> Slot {
        let to = self.fresh();
        self.emit(instr(to));
        to
    }

    pub(super) fn constant(&mut self, bits: u64) -> Slot {
        if let Some(&slot) = self.code.constants.get(&bits) {
            return slot;
        }
        let slot = self.code.new_slot();
        self.linker.budget = self.linker.budget.saturating_sub(1);
        self.code.constants.insert(bits, slot);
        self.code.known.insert(slot, bits);
        self.code.function.constants.push((slot, bits));
        slot
    }

    pub(super) fn index(&mut self, number: i64) -> Slot {
        self.constant(number as u64)
    }

    /// The number in `slot`, if it is a constant.
    pub(super) fn known(&self, slot: Slot) -> Option<i64> {
        self.code.known.get(&slot).map(|&bits| bits as i64)
    }

    pub(super) fn mixed(&mut self, list: &[Mixed]) -> Step<Vec<Slot>> {
        let slot = |&mixed| match mixed {
            Mixed::Static(number) => Ok(self.index(number)),
            Mixed::Dynamic(value) => self.slot(value),
        };
        list.iter().map(slot).collect()
    }

    pub(super) fn label(&mut self) -> Label {
        self.code.labels.push(0);
        Label(self.code.labels.len() as u32 - 1)
    }

    /// Makes `label` stand for the next instruction.
    pub(super) fn place(&mut self, label: Label) {
        self.code.labels[label.0 as usize] = self.code.len() as u32;
    }

    /// Emits `body`, to be run only if `condition` holds.
    pub(super) fn when<T>(&mut self, condition: Slot, body: impl FnOnce(&mut Self) -> T) -> T {
        let otherwise = self.label();
        if self.known(condition).is_none_or(|known| known == 0) {
            self.emit(Instr::Branch { condition, otherwise });
        }
        let outcome = body(self);
        self.place(otherwise);
        outcome
    }

    /// Sets each of `targets` to what its source held before any of them was set.
    pub(super) fn move_all(&mut self, targets: &[Slot], sources: &[Slot]) {
        let pairs = || targets.iter().copied().zip(sources.iter().copied()).filter(|(to, from)| to != from);
        let changed: FxHashSet<Slot> = pairs().map(|(to, _)| to).collect();
        let save = |(to, from)| (to, if changed.contains(&from) { self.copy(from) } else { from });
        for (to, from) in pairs().map(save).collect::<Vec<_>>() {
            self.emit(Instr::Move { to, from });
        }
    }

    /// A new slot that starts as `from`.
    pub(super) fn copy(&mut self, from: Slot) -> Slot {
        self.compute(|to| Instr::Move { to, from })
    }

    /// Stops the run unless `condition` holds. Each `{}` in the complaint stands for the next of `numbers`.
    pub(super) fn require(&mut self, condition: Slot, complaint: &str, numbers: &[Slot]) {
        if self.known(condition).is_none_or(|known| known == 0) {
            let numbers = numbers.iter().copied().map(Some).chain([None]);
            let pieces = complaint.splitn(numbers.clone().count(), "{}").map(String::from).zip(numbers);
            self.emit(Instr::Require { condition, complaint: Box::new(Complaint(pieces.collect())) });
        }
    }

    pub(super) fn wait(&mut self, collective: Collective) -> Step {
        self.on_device()?;
        self.meetings += usize::from(!collective.spans_workgroup());
        self.code.function.cooperates = true;
        self.action(Action::Wait(collective));
        Ok(())
    }

    pub(super) fn on_device(&self) -> Step {
        if self.side == Side::Device { Ok(()) } else { Err("can run only in a kernel".into()) }
    }

    pub(super) fn on_host(&self) -> Step {
        if self.side == Side::Host { Ok(()) } else { Err("can run only on the host".into()) }
    }
}

/// Arithmetic.
impl Translator<'_, '_> {
    pub(super) fn index_width(&self) -> Width {
        match (self.side, self.linker.types.index_width) {
            (Side::Device, 32) if !self.has_wide_operand() => Width::NarrowIndex,
            _ => Width::Bits(64),
        }
    }

    pub(super) fn width(&self, scalar: Scalar) -> Width {
        if scalar.is_index { self.index_width() } else { Width::Bits(scalar.number.width() as u8) }
    }

    pub(super) fn int(&mut self, op: IntOp, width: Width, lhs: Slot, rhs: Slot) -> Slot {
        self.compute(|to| Instr::Int { op, width, to, lhs, rhs })
    }

    pub(super) fn int_function(&mut self, function: IntFunction, width: Width, lhs: Slot, rhs: Slot) -> Slot {
        self.compute(|to| Instr::IntFunction { function, width, to, lhs, rhs })
    }

    /// An op on addresses, sizes or flags, of which the source has no say. Constants fold.
    pub(super) fn address(&mut self, op: IntOp, lhs: Slot, rhs: Slot) -> Slot {
        match (op, self.known(lhs), self.known(rhs)) {
            (_, Some(a), Some(b)) if let Some(result) = op.evaluate(a as u64, b as u64, 64) => {
                self.index(result)
            }
            (IntOp::Add, Some(0), _) | (IntOp::Mul, Some(1), _) | (IntOp::And, Some(-1), _) => rhs,
            (IntOp::Add, _, Some(0)) | (IntOp::Mul, _, Some(1)) | (IntOp::And, _, Some(-1)) => lhs,
            _ => self.int(op, Width::ADDRESS, lhs, rhs),
        }
    }

    /// `start + count * stride`
    pub(super) fn advance(&mut self, start: Slot, count: Slot, stride: Slot) -> Slot {
        let distance = self.address(IntOp::Mul, count, stride);
        self.address(IntOp::Add, start, distance)
    }

    pub(super) fn product(&mut self, factors: &[Slot]) -> Slot {
        let one = self.index(1);
        factors.iter().fold(one, |product, &factor| self.address(IntOp::Mul, product, factor))
    }

    /// Whether all of `conditions` hold.
    pub(super) fn all(&mut self, conditions: impl IntoIterator<Item = Slot>) -> Slot {
        let always = self.index(-1);
        conditions.into_iter().fold(always, |all, condition| self.address(IntOp::And, all, condition))
    }

    pub(super) fn compare(&mut self, predicate: IntPredicate, lhs: Slot, rhs: Slot) -> Slot {
        match self.known(lhs).zip(self.known(rhs)) {
            Some((a, b)) => self.index(-i64::from(predicate.holds(a, b))),
            None => self.compute(|to| Instr::Compare { predicate, to, lhs, rhs }),
        }
    }

    pub(super) fn compare_to(&mut self, predicate: IntPredicate, lhs: Slot, number: i64) -> Slot {
        let rhs = self.index(number);
        self.compare(predicate, lhs, rhs)
    }

    /// One of two numbers of type `ty`, which is `None` for the parts of a memref.
    pub(super) fn select(&mut self, ty: Option<NumberType>, condition: Slot, yes: Slot, no: Slot) -> Slot {
        let kind = ty.and_then(float_kind);
        match self.known(condition) {
            Some(0) => no,
            Some(_) => yes,
            None => self.compute(|to| Instr::Select { kind, to, condition, yes, no }),
        }
    }

    /// `operands` are as many as the function takes.
    pub(super) fn float(
        &mut self,
        function: FloatFunction,
        kind: FloatKind,
        flags: FastMath,
        operands: &[Slot],
    ) -> Slot {
        let operands = std::array::from_fn(|position| operands[position.min(operands.len() - 1)]);
        self.compute(|to| Instr::Float { step: FloatStep { function, kind, flags }, to, operands })
    }

    pub(super) fn cast(&mut self, cast: Cast, from: Slot) -> Slot {
        self.compute(|to| Instr::Convert { cast: Box::new(cast), to, from })
    }

    pub(super) fn convert(
        &mut self,
        conversion: Conversion,
        from: NumberType,
        into: NumberType,
        operand: Slot,
    ) -> Slot {
        let cast = Cast { conversion, from, into, mode: Rounding::NearestEven, is_loose: false };
        if from == into { operand } else { self.cast(cast, operand) }
    }

    /// A float as the nearest of another kind.
    pub(super) fn resize_float(&mut self, from: FloatKind, into: FloatKind, operand: Slot) -> Slot {
        self.convert(Conversion::Float, NumberType::Float(from), NumberType::Float(into), operand)
    }

    pub(super) fn poison(&mut self) -> Slot {
        self.compute(|to| Instr::Poison { to })
    }

    pub(super) fn unspecified(&mut self, from: Slot) -> Slot {
        self.compute(|to| Instr::Unspecified { to, from })
    }

    pub(super) fn id(&mut self, id: Id) -> Step<Slot> {
        self.on_device()?;
        Ok(self.compute(|to| Instr::Id { id, to }))
    }
}

pub(super) fn float_kind(ty: NumberType) -> Option<FloatKind> {
    match ty {
        NumberType::Float(kind) => Some(kind),
        NumberType::Int(_) => None,
    }
}
