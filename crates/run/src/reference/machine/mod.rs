//! The register machine. Calls go on a stack of its own, so that an invocation can be put aside while it waits.

mod actions;
mod collective;
mod compute;
mod schedule;

use std::io::Write;

use rustc_hash::FxHashMap;
pub(crate) use schedule::Grid;
use smallvec::SmallVec;
use spvlower::ir::Op;
use spvlower::{Error, Module, Result};

use super::code::{Action, Collective, Function, Instr, Launch, Program, Slot, Variable};
use super::domain::{Domain, Tracked};
use super::fault::{Fault, place_of};
use super::memory::{Handle, Memory, no_room};

/// The most calls that may be under way at once.
const MAX_DEPTH: usize = 100_000;
/// The most slots that they may have together.
const MAX_SLOTS: usize = 1 << 25;
/// The most calls that an error lists.
const MAX_CALLS_SHOWN: usize = 8;

/// The memory that has been made for variables, by their names and the calls that lead to them.
pub(crate) type Variables = FxHashMap<(Variable, Vec<Op>), Handle>;

/// All that a program's host code and kernels share.
pub(crate) struct World<'a> {
    pub m: &'a Module,
    pub program: &'a Program,
    pub memory: Memory,
    pub globals: Variables,
    pub output: &'a mut dyn Write,
}

/// One call of a function.
struct Activation<'a> {
    function: &'a Function,
    /// The instruction after the one that ran last.
    next: usize,
    /// Where its slots start.
    base: usize,
    /// How much was on the stack when it was entered.
    stack_mark: usize,
}

/// An invocation of a kernel, or the host.
pub(crate) struct Thread<'a, N> {
    slots: Vec<N>,
    calls: Vec<Activation<'a>>,
    /// The storages that go when a function or a scope ends.
    stack: Vec<Handle>,
    /// Those that go when the invocation does.
    owned: Vec<Handle>,
    variables: Variables,
    /// Its place in its workgroup, with x running fastest.
    linear_id: u32,
}

/// Why a thread does not go on by itself.
pub(crate) enum Stop<'a> {
    /// Its first function has returned the numbers in these slots.
    Done(&'a [Slot]),
    Wait(&'a Collective),
    Launch(&'a Launch),
    /// It is about to print. What a device prints must come first.
    Flush,
}

impl<'a, N: Tracked> Thread<'a, N> {
    pub fn new() -> Self {
        let (slots, calls, stack, owned, variables) = Default::default();
        Self { slots, calls, stack, owned, variables, linear_id: 0 }
    }

    /// Makes it ready to run `function` from its start.
    pub fn start(&mut self, function: &'a Function, arguments: &[u64]) -> Result<(), Fault> {
        self.calls.clear();
        self.enter(function, 0)?;
        self.slots.iter_mut().zip(arguments).for_each(|(slot, &bits)| *slot = N::exact(bits));
        Ok(())
    }

    /// Begins a call whose slots start at `base`, but for its arguments.
    #[inline(always)]
    fn enter(&mut self, function: &'a Function, base: usize) -> Result<(), Fault> {
        let end = base + function.slot_count;
        if end > self.slots.len() || self.calls.len() == MAX_DEPTH {
            self.make_room(end)?;
        }
        for &(slot, bits) in &function.constants {
            self.slots[base + slot.0 as usize] = N::exact(bits);
        }
        self.calls.push(Activation { function, next: 0, base, stack_mark: self.stack.len() });
        Ok(())
    }

    /// Gives it `count` slots, for one more call.
    #[cold]
    fn make_room(&mut self, count: usize) -> Result<(), Fault> {
        if self.calls.len() == MAX_DEPTH || count > MAX_SLOTS {
            return Err(Fault::new(format!("overflows the stack, at a depth of {} calls", self.calls.len())));
        }
        self.slots
            .try_reserve(count - self.slots.len())
            .map_err(|_| no_room((count * size_of::<N>()) as u64))?;
        self.slots.resize(count, N::poison(0));
        Ok(())
    }

    fn base(&self) -> usize {
        self.calls.last().map_or(0, |call| call.base)
    }

    /// A slot of the function that it is in.
    fn get(&self, slot: Slot) -> N {
        self.slots[self.base() + slot.0 as usize]
    }

    pub fn bits(&self, slot: Slot) -> u64 {
        self.get(slot).bits()
    }

    /// The bits of a slot that the host decides something by.
    pub fn decided(&self, slot: Slot) -> Result<u64, Fault> {
        Some(self.get(slot)).filter(|number| !number.is_poison()).map(N::bits).ok_or_else(poisoned)
    }

    fn set(&mut self, slot: Slot, number: N) {
        let base = self.base();
        self.slots[base + slot.0 as usize] = number;
    }

    /// The op that it is at, and then the call that led there, and so on outwards.
    fn trace(&self) -> impl Iterator<Item = Op> + '_ {
        self.calls.iter().rev().filter_map(|call| call.function.ops.get(call.next.checked_sub(1)?).copied())
    }

    /// The op that it is at.
    pub fn op(&self, m: &Module) -> Op {
        self.trace().next().unwrap_or(m.root())
    }

    /// Where it is in the program. Later places compare as greater.
    fn position(&self) -> impl Iterator<Item = (*const Function, usize)> + '_ {
        self.calls.iter().map(|call| (std::ptr::from_ref(call.function), call.next))
    }
}

/// Runs the host, or the invocations of one launch.
pub(crate) struct Machine<'w, 'a, D: Domain> {
    pub world: &'w mut World<'a>,
    domain: &'w mut D,
    /// The host has none.
    grid: Option<Grid>,
    group: [u32; 3],
    group_variables: Variables,
    /// What each invocation gave to the last [`Collective::Share`].
    shared: Vec<D::Number>,
}

impl<'w, 'a, D: Domain> Machine<'w, 'a, D> {
    pub fn new(world: &'w mut World<'a>, domain: &'w mut D) -> Self {
        Self {
            world,
            domain,
            grid: None,
            group: [0; 3],
            group_variables: Variables::default(),
            shared: Vec::new(),
        }
    }

    /// Runs `thread` until it stops.
    pub fn resume(&mut self, thread: &mut Thread<'a, D::Number>) -> Result<Stop<'a>> {
        self.run(thread).map_err(|fault| self.locate(thread, fault))
    }

    fn run(&mut self, thread: &mut Thread<'a, D::Number>) -> Result<Stop<'a>, Fault> {
        loop {
            match self.compute(thread)? {
                Action::Call { callee, arguments, .. } => self.call(thread, *callee, arguments)?,
                Action::Return(values) if thread.calls.len() == 1 => return Ok(Stop::Done(values)),
                Action::Return(values) => self.leave(thread, values),
                Action::Wait(collective) => return Ok(Stop::Wait(collective)),
                Action::Launch(launch) => return Ok(Stop::Launch(launch)),
                Action::Flush => return Ok(Stop::Flush),
                action => self.act(thread, action)?,
            }
        }
    }

    fn call(
        &mut self,
        thread: &mut Thread<'a, D::Number>,
        callee: Slot,
        arguments: &[Slot],
    ) -> Result<(), Fault> {
        let callee = self.decide(thread, callee)? as usize;
        let callee =
            self.world.program.functions.get(callee).ok_or_else(|| Fault::new("calls no function"))?;
        let base = thread.base();
        let next_base = base + thread.calls.last().map_or(0, |caller| caller.function.slot_count);
        thread.enter(callee, next_base)?;
        // A function that could not be translated has no slots for its parameters.
        let (outer, inner) = thread.slots[base..next_base + callee.slot_count].split_at_mut(next_base - base);
        for (parameter, argument) in inner.iter_mut().zip(arguments) {
            *parameter = outer[argument.0 as usize];
        }
        Ok(())
    }

    fn leave(&mut self, thread: &mut Thread<'a, D::Number>, values: &[Slot]) {
        let Some(callee) = thread.calls.pop() else { return };
        if thread.stack.len() > callee.stack_mark {
            self.unwind(thread, callee.stack_mark, callee.function.ops[callee.next - 1]);
        }
        if let Some(caller) = thread.calls.last()
            && let Instr::Action(call) = &caller.function.code[caller.next - 1]
            && let Action::Call { results, .. } = &**call
        {
            for (result, value) in results.iter().zip(values) {
                thread.slots[caller.base + result.0 as usize] = thread.slots[callee.base + value.0 as usize];
            }
        }
    }

    /// Frees what is on the stack above `mark`.
    fn unwind(&mut self, thread: &mut Thread<'a, D::Number>, mark: usize, op: Op) {
        for handle in thread.stack.drain(mark.min(thread.stack.len())..) {
            self.world.memory.release(handle, Some(op));
        }
    }

    /// The bits of a number that decides what happens next.
    #[inline]
    fn decide(&mut self, thread: &Thread<'a, D::Number>, slot: Slot) -> Result<u64, Fault> {
        let number = thread.get(slot);
        if !number.is_exact() {
            doubt(self.domain, number, thread.op(self.world.m))?;
        }
        Ok(number.bits())
    }

    /// As [`decide`](Self::decide), for each of `slots`.
    fn decide_all(
        &mut self,
        thread: &Thread<'a, D::Number>,
        slots: &[Slot],
    ) -> Result<SmallVec<[u64; 12]>, Fault> {
        slots.iter().map(|&slot| self.decide(thread, slot)).collect()
    }

    /// The error for a fault of `thread`, which names the invocation and the calls that it is in.
    #[cold]
    pub fn locate(&self, thread: &Thread<'a, D::Number>, fault: Fault) -> Error {
        let m = self.world.m;
        let who = self.grid.map(|grid| format!(", in {}", self.name(grid, thread))).unwrap_or_default();
        let calls = thread.trace().skip(1).take(MAX_CALLS_SHOWN);
        calls.fold(fault.at(m, thread.op(m), &who), |error, call| {
            error.note(format!("called by {}", place_of(m, call)))
        })
    }

    fn name(&self, grid: Grid, thread: &Thread<'a, D::Number>) -> String {
        let ([x, y, z], [a, b, c]) = (grid.local_id(thread.linear_id), self.group);
        format!("invocation ({x}, {y}, {z}) of workgroup ({a}, {b}, {c})")
    }
}

/// Deals with a number that decides something at `op`, and is not exact.
#[cold]
fn doubt<D: Domain>(domain: &mut D, number: D::Number, op: Op) -> Result<(), Fault> {
    if number.is_poison() {
        return Err(poisoned());
    }
    domain.stray(op);
    Ok(())
}

#[cold]
fn poisoned() -> Fault {
    Fault::new("depends on poison for a branch, an address, a size or a divisor")
}
