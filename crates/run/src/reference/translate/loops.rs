//! The loops of `scf`. One whose trips may run in any order runs them in order.

use spvlower::dialects::arith::IntPredicate;
use spvlower::dialects::scf;
use spvlower::ir::{DYNAMIC, Region, Value};

use super::{Handlers, Side, Step, Translator};
use crate::reference::code::{Collective, Instr, Label, Slot, Width};

pub(super) fn register(h: &mut Handlers) {
    h.add(counted);
    h.add(general);
    h.add(parallel);
    h.add(forall);
}

/// What a counter goes through.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub start: Slot,
    pub end: Slot,
    pub step: Slot,
    pub width: Width,
    pub is_unsigned: bool,
}

impl Range {
    pub fn of_indices(start: Slot, end: Slot, step: Slot) -> Self {
        Self { start, end, step, width: Width::ADDRESS, is_unsigned: false }
    }
}

/// A loop whose body is being emitted.
struct OpenLoop {
    range: Range,
    counter: Slot,
    body: Label,
    exit: Label,
}

impl Translator<'_, '_> {
    /// Emits a nest of loops, from the outermost, around `body`, which gets the counters.
    pub(super) fn nest(&mut self, ranges: &[Range], body: impl FnOnce(&mut Self, &[Slot]) -> Step) -> Step {
        let meetings = self.meetings;
        let loops: Vec<OpenLoop> = ranges.iter().map(|&range| self.open_loop(range)).collect();
        body(self, &loops.iter().map(|open| open.counter).collect::<Vec<_>>())?;
        for OpenLoop { range: Range { end, step, width, is_unsigned, .. }, counter, body, exit } in
            loops.into_iter().rev()
        {
            self.converge_since(meetings)?;
            self.emit(Instr::Next { width, is_unsigned, counter, step, end, body });
            self.place(exit);
        }
        Ok(())
    }

    fn open_loop(&mut self, range: Range) -> OpenLoop {
        let (below, above) = match range.is_unsigned {
            true => (IntPredicate::Ult, IntPredicate::Ugt),
            false => (IntPredicate::Slt, IntPredicate::Sgt),
        };
        let (body, exit, condition) =
            (self.label(), self.label(), self.compare(below, range.start, range.end));
        self.emit(Instr::Branch { condition, otherwise: exit });
        let is_positive = self.compare_to(above, range.step, 0);
        self.require(is_positive, "has the step {}, which is not positive", &[range.step]);
        let counter = self.copy(range.start);
        self.place(body);
        OpenLoop { range, counter, body, exit }
    }

    /// Ends a trip of a loop. If lanes may meet in it, they wait here for each other.
    fn converge_since(&mut self, meetings: usize) -> Step {
        if self.meetings > meetings && self.side == Side::Device {
            self.wait(Collective::Converge)
        } else {
            Ok(())
        }
    }

    /// Gives the op's results new slots, which start as `inits` and are carried from trip to trip.
    fn carry(&mut self, inits: &[Value]) -> Step<Vec<Slot>> {
        let (inits, carried) = (self.all_slots(inits)?, self.declare(self.m.results(self.op))?);
        self.move_all(&carried, &inits);
        Ok(carried)
    }

    /// A loop whose body takes the counter and the carried values, and yields the next ones.
    pub(super) fn carrying_loop(&mut self, range: Range, inits: &[Value], body: Region) -> Step {
        let carried = self.carry(inits)?;
        self.nest(&[range], |t, counter| {
            let next = t.inline(body, &[counter, &carried].concat())?;
            t.move_all(&carried, &next);
            Ok(())
        })
    }
}

fn counted(t: &mut Translator<'_, '_>, op: scf::For) -> Step {
    let m = t.m;
    let (start, end, step) = (t.slot(op.lower_bound(m))?, t.slot(op.upper_bound(m))?, t.slot(op.step(m))?);
    let width = t.width(t.numbers(op.step(m))?.scalar);
    t.carrying_loop(
        Range { start, end, step, width, is_unsigned: op.unsigned(m).is_some() },
        op.inits(m),
        op.body(m),
    )
}

fn general(t: &mut Translator<'_, '_>, op: scf::While) -> Step {
    let (m, meetings) = (t.m, t.meetings);
    let inits = t.all_slots(op.inits(m))?;
    let carried: Vec<Slot> = inits.into_iter().map(|init| t.copy(init)).collect();
    let (start, exit) = (t.label(), t.label());
    t.place(start);
    let passed = t.inline(op.before(m), &carried)?;
    let (&condition, passed) = passed.split_first().ok_or("has no condition")?;
    t.emit(Instr::Branch { condition, otherwise: exit });
    let next = t.inline(op.after(m), passed)?;
    t.move_all(&carried, &next);
    t.converge_since(meetings)?;
    t.emit(Instr::Jump(start));
    t.place(exit);
    t.set_all(op.results(m), passed)
}

fn ranges([starts, ends, steps]: [Vec<Slot>; 3]) -> Vec<Range> {
    starts
        .into_iter()
        .zip(ends)
        .zip(steps)
        .map(|((start, end), step)| Range::of_indices(start, end, step))
        .collect()
}

fn parallel(t: &mut Translator<'_, '_>, op: scf::Parallel) -> Step {
    let m = t.m;
    let lists =
        [t.all_slots(op.lower_bounds(m))?, t.all_slots(op.upper_bounds(m))?, t.all_slots(op.steps(m))?];
    t.carry(op.inits(m))?;
    t.nest(&ranges(lists), |t, counters| {
        t.inline(op.body(m), counters)?;
        let reduce = m.body(op.op()).and_then(|body| m.terminator(body)).ok_or("has no reduction")?;
        for ((total, &term), &region) in op.results(m).iter().zip(m.operands(reduce)).zip(m.regions(reduce)) {
            let (pair, total) = (t.all_slots(&[total, term])?, t.slots(total)?);
            let combined = t.inline(region, &pair)?;
            t.move_all(&total, &combined);
        }
        Ok(())
    })
}

fn forall(t: &mut Translator<'_, '_>, op: scf::Forall) -> Step {
    let m = t.m;
    if !op.outputs(m).is_empty() {
        return Err("has shared outputs; bufferize it first".into());
    } else if t.side == Side::Device && op.mapping(m).is_some_and(|mapping| !mapping.is_empty()) {
        return Err("has a mapping; distribute it first".into());
    }
    let mut lists = [Vec::new(), Vec::new(), Vec::new()];
    for (list, (numbers, values)) in lists.iter_mut().zip(op.ranges(m)) {
        let mut values = t.all_slots(values)?.into_iter();
        let slot = |number| if number == DYNAMIC { values.next() } else { Some(t.index(number)) };
        *list = numbers.into_iter().map_while(slot).collect();
    }
    t.nest(&ranges(lists), |t, counters| t.inline(op.body(m), counters).map(drop))
}
