//! The inner loop: the instructions that need only a function's own slots, and memory.

use smallvec::SmallVec;
use spvlower::dialects::arith::Overflow;
use spvlower::dialects::eval::{self, IntOp};
use spvlower::ir::{AffineOp, Ints, Op, sign_extend, zero_extend};

use super::{Machine, Thread, doubt};
use crate::Number;
use crate::reference::code::{Access, Action, Complaint, Formula, Function, Instr, IntFunction, Slot};
use crate::reference::domain::{Domain, Store, Tracked};
use crate::reference::fault::Fault;
use crate::reference::floats::decode;
use crate::reference::memory::Handle;
use crate::reference::view::{bit_position, mapped_offset};

/// The function that is running.
struct Frame<'t, 'a, N> {
    function: &'a Function,
    slots: &'t mut [N],
    next: usize,
}

impl<N: Tracked> Frame<'_, '_, N> {
    #[inline(always)]
    fn get(&self, slot: Slot) -> N {
        self.slots[slot.0 as usize]
    }

    #[inline(always)]
    fn set(&mut self, slot: Slot, number: N) {
        self.slots[slot.0 as usize] = number;
    }

    #[inline(always)]
    fn op(&self) -> Op {
        self.function.ops[self.next - 1]
    }

    /// The number in a slot that decides what happens next.
    #[inline(always)]
    fn decide(&self, domain: &mut impl Domain<Number = N>, slot: Slot) -> Result<i64, Fault> {
        let number = self.get(slot);
        if !number.is_exact() {
            doubt(domain, number, self.op())?;
        }
        Ok(number.bits() as i64)
    }

    /// The storage of an access, and the bit of it.
    #[inline(always)]
    fn address(&self, domain: &mut impl Domain<Number = N>, access: &Access) -> Result<(Handle, u64), Fault> {
        let (storage, base, offset) =
            (self.get(access.storage), self.get(access.base), self.get(access.offset));
        // Nearly every access is exact and inside, so that is tested once, at the end.
        let mut is_usual = storage.is_exact() & base.is_exact() & offset.is_exact() & !access.is_mapped;
        let mut element = offset.bits();
        for dim in &*access.dims {
            let (index, stride) = (self.get(dim.index), self.get(dim.stride));
            let is_inside = (0..self.get(dim.size).bits() as i64).contains(&(index.bits() as i64));
            is_usual &= index.is_exact() & stride.is_exact() & is_inside;
            element = element.wrapping_add(index.bits().wrapping_mul(stride.bits()));
        }
        if !is_usual {
            element = unusual_element(domain, self.slots, self.op(), access)?.unwrap_or(element);
        }
        let start = bit_position(base.bits(), element as i64, access.element_bits);
        Ok((Handle::from_bits(storage.bits()), start.wrapping_add(access.shift)))
    }
}

/// Deals with an access that is not exact, not inside or not strided. Gives its element, if the strides do not.
#[cold]
fn unusual_element<D: Domain>(
    domain: &mut D,
    slots: &[D::Number],
    op: Op,
    access: &Access,
) -> Result<Option<u64>, Fault> {
    let get = |slot: Slot| slots[slot.0 as usize];
    let deciding = access.dims.iter().flat_map(|dim| [dim.index, dim.stride]).chain([
        access.storage,
        access.base,
        access.offset,
    ]);
    for number in deciding.map(get).filter(|number| !number.is_exact()) {
        doubt(domain, number, op)?;
    }
    let (indices, sizes): (Ints, Ints) =
        access.dims.iter().map(|dim| (get(dim.index).bits() as i64, get(dim.size).bits() as i64)).unzip();
    if indices.iter().zip(&sizes).any(|(index, &size)| !(0..size).contains(index)) {
        return Err(Fault::new(format!(
            "is out of bounds: the indices are {indices:?} and the sizes {sizes:?}"
        )));
    }
    Ok(mapped_offset(&access.ty, &indices).map(|element| element as u64))
}

impl<'a, D: Domain> Machine<'_, 'a, D> {
    /// Runs `thread` up to its next action, and gives that.
    #[inline]
    pub(super) fn compute(&mut self, thread: &mut Thread<'a, D::Number>) -> Result<&'a Action, Fault> {
        let call = thread.calls.last_mut().ok_or_else(|| Fault::new("is in no function"))?;
        let mut frame =
            Frame { function: call.function, slots: &mut thread.slots[call.base..], next: call.next };
        let outcome = self.steps(&mut frame, thread.linear_id);
        call.next = frame.next;
        outcome
    }

    #[inline(always)]
    fn steps(&mut self, f: &mut Frame<'_, 'a, D::Number>, linear_id: u32) -> Result<&'a Action, Fault> {
        let code = &f.function.code[..];
        loop {
            let instr = &code[f.next];
            f.next += 1;
            match *instr {
                Instr::Move { to, from } => f.set(to, f.get(from)),
                Instr::Int { op, width, to, lhs, rhs } => {
                    let (a, b) = (f.get(lhs), f.get(rhs));
                    if divides(op) {
                        f.decide(self.domain, rhs)?;
                    }
                    f.set(to, integer(op, width.for_operands(a.bits(), b.bits()), a, b)?);
                }
                Instr::IntFunction { function, width, to, lhs, rhs } => {
                    let (a, b) = (f.get(lhs), f.get(rhs));
                    f.set(to, int_function(function, width.for_operands(a.bits(), b.bits()), a, b)?);
                }
                Instr::Compare { predicate, to, lhs, rhs } => {
                    let (a, b) = (f.get(lhs), f.get(rhs));
                    f.set(
                        to,
                        Tracked::derived(truth(predicate.holds(a.bits() as i64, b.bits() as i64)), &[a, b]),
                    );
                }
                Instr::Float { step, to, operands: [x, y, z] } => {
                    let (x, y, z) = (f.get(x), f.get(y), f.get(z));
                    f.set(
                        to,
                        self.domain.float(step, step.evaluate([x.bits(), y.bits(), z.bits()]), [x, y, z]),
                    );
                }
                Instr::Test { test, kind, to, operands: [x, y] } => {
                    let (x, y) = (f.get(x), f.get(y));
                    let holds = test.holds(kind, decode(kind, x.bits()), decode(kind, y.bits()));
                    f.set(to, self.domain.test(test, kind, truth(holds), [x, y]));
                }
                Instr::Convert { ref cast, to, from } => {
                    let x = f.get(from);
                    let bits = cast.conversion.evaluate(cast.from, cast.into, cast.mode, x.bits());
                    f.set(to, bits.map_or(Tracked::poison(0), |bits| self.domain.convert(**cast, bits, x)));
                }
                Instr::Select { kind, to, condition, yes, no } => {
                    let condition = f.get(condition);
                    let (chosen, other) = if condition.bits() != 0 { (yes, no) } else { (no, yes) };
                    let number = match f.get(chosen) {
                        chosen if condition.is_exact() => chosen,
                        chosen if condition.is_poison() => Tracked::poison(chosen.bits()),
                        chosen => self.domain.either(kind, chosen, f.get(other)),
                    };
                    f.set(to, number);
                }
                Instr::Pick { to, index, ref choices } => {
                    let index = f.get(index);
                    let number = match usize::try_from(index.bits()).ok().and_then(|index| choices.get(index))
                    {
                        Some(&choice) if index.is_exact() => f.get(choice),
                        Some(&choice) => Tracked::derived(f.get(choice).bits(), &[index]),
                        None => Tracked::poison(0),
                    };
                    f.set(to, number);
                }
                Instr::Poison { to } => f.set(to, Tracked::poison(0)),
                Instr::Unspecified { to, from } => f.set(to, f.get(from).unspecified()),
                Instr::Id { id, to } => f.set(to, self.id(id, linear_id)),
                Instr::Formula(ref formula) => f.set(formula.to, self.formula(f.slots, formula)),
                Instr::Load { to, ref access } => {
                    let (handle, position) = f.address(self.domain, access)?;
                    let storage = self.world.memory.readable(handle)?;
                    let bits =
                        storage.read(position, access.scalar).ok_or_else(|| storage.overrun(position))?;
                    f.set(to, self.domain.loaded(storage, position, access.scalar, bits));
                }
                Instr::Store { from, ref access } => {
                    let (handle, position) = f.address(self.domain, access)?;
                    let (scalar, update) = (access.scalar, access.update);
                    self.store(handle, Store { op: f.op(), position, scalar, number: f.get(from), update })?;
                }
                Instr::Jump(label) => f.next = label.0 as usize,
                Instr::Branch { condition, otherwise } => {
                    if f.decide(self.domain, condition)? == 0 {
                        f.next = otherwise.0 as usize;
                    }
                }
                Instr::Next { width, is_unsigned, counter, step, end, body } => {
                    let (now, step, end) = (f.get(counter).bits(), f.get(step).bits(), f.get(end).bits());
                    // The counter is below the end, so what is left is positive, and cannot wrap as a sum could.
                    let (mut left, mut stride) = (end.wrapping_sub(now), step);
                    let mut next = now.wrapping_add(step);
                    if is_unsigned {
                        let width = width.for_operands(now, end).max(width.for_operands(step, step));
                        (left, stride) = (zero_extend(left as i64, width), zero_extend(step as i64, width));
                        next = sign_extend(next as i64, width) as u64;
                    }
                    if stride < left {
                        f.set(counter, Tracked::exact(next));
                        f.next = body.0 as usize;
                    }
                }
                Instr::Require { condition, ref complaint } => {
                    if f.decide(self.domain, condition)? == 0 {
                        return Err(complain(f.slots, complaint));
                    }
                }
                Instr::Action(ref action) => return Ok(action),
            }
        }
    }

    #[inline(always)]
    pub(super) fn store(&mut self, handle: Handle, store: Store<D::Number>) -> Result<(), Fault> {
        let (position, scalar, bits) = (store.position, store.scalar, store.number.bits());
        let storage = self.world.memory.writable(handle)?;
        self.domain.storing(storage, store)?;
        storage.write(position, scalar, bits).ok_or_else(|| storage.overrun(position))
    }

    #[inline(never)]
    fn formula(&self, slots: &[D::Number], formula: &Formula) -> D::Number {
        let operands: SmallVec<[_; 4]> =
            formula.operands.iter().map(|(slot, _)| slots[slot.0 as usize]).collect();
        let typed = operands.iter().zip(&formula.operands);
        let numbers: SmallVec<[_; 4]> = typed.map(|(x, &(_, ty))| Number::from_bits(ty, x.bits())).collect();
        self.domain.formula(formula, (formula.function)(&numbers).value.to_bits(formula.result), &operands)
    }
}

/// An `i1`, which is sign-extended like any integer.
#[inline(always)]
fn truth(holds: bool) -> u64 {
    u64::from(holds).wrapping_neg()
}

#[inline(always)]
fn divides(op: IntOp) -> bool {
    use IntOp::*;
    matches!(op, DivS | DivU | CeilDivS | CeilDivU | FloorDivS | RemS | RemU)
}

#[inline(always)]
pub(super) fn integer<N: Tracked>(op: IntOp, width: u32, a: N, b: N) -> Result<N, Fault> {
    match op.evaluate(a.bits(), b.bits(), width) {
        Some(result) => Ok(N::derived(result as u64, &[a, b])),
        None if divides(op) => Err(bad_division(a.bits() as i64, b.bits() as i64)),
        None => Ok(N::poison(0)),
    }
}

#[inline(never)]
fn int_function<N: Tracked>(function: IntFunction, width: u32, a: N, b: N) -> Result<N, Fault> {
    let (x, y) = (a.bits() as i64, b.bits() as i64);
    let result = match function {
        IntFunction::Unary(op) => op.evaluate(x, width),
        IntFunction::ZeroExtend => zero_extend(x, width) as i64,
        IntFunction::HighProduct { is_signed } => eval::high_product(x, y, width, is_signed),
        IntFunction::Power => {
            let power =
                eval::int_power(x, y).ok_or_else(|| Fault::new(format!("raises zero to the power {y}")))?;
            sign_extend(power, width)
        }
        IntFunction::Affine(op) => match op.apply(x, y) {
            Some(result) => result,
            None if a.is_poison() || b.is_poison() => 0,
            None => return Err(bad_affine(op, x, y)),
        },
        IntFunction::Promising { op, overflow, is_exact } => {
            let result = integer(op, width, a, b)?;
            let is_kept = keeps_promise(op, [x, y, result.bits() as i64], width, overflow, is_exact);
            return Ok(if is_kept { result } else { N::poison(result.bits()) });
        }
    };
    Ok(N::derived(result as u64, &[a, b]))
}

/// Whether `op` of `x` and `y` came to `result` with no wrap that `overflow` forbids, and with no loss if it `is_exact`.
fn keeps_promise(
    op: IntOp,
    [x, y, result]: [i64; 3],
    width: u32,
    overflow: Overflow,
    is_exact: bool,
) -> bool {
    let unwrapped = |read: &dyn Fn(i64) -> i128| {
        let whole = match op {
            IntOp::Add => read(x).checked_add(read(y)),
            IntOp::Sub => read(x).checked_sub(read(y)),
            IntOp::Mul => read(x).checked_mul(read(y)),
            _ => read(x).checked_mul(1 << (y & 63)),
        };
        whole == Some(read(result))
    };
    let undo = if divides(op) { IntOp::Mul } else { IntOp::Shl };
    (!overflow.contains(Overflow::NSW) || unwrapped(&i128::from))
        && (!overflow.contains(Overflow::NUW) || unwrapped(&|number| zero_extend(number, width).into()))
        && (!is_exact || undo.evaluate(result as u64, y as u64, width) == Some(x))
}

#[cold]
fn bad_division(dividend: i64, divisor: i64) -> Fault {
    match divisor {
        0 => Fault::new(format!("divides {dividend} by zero")),
        _ => Fault::new(format!("overflows: it divides {dividend} by {divisor}")),
    }
}

#[cold]
fn bad_affine(op: AffineOp, x: i64, y: i64) -> Fault {
    match op {
        AffineOp::Add | AffineOp::Mul => Fault::new(format!("overflows 64 bits with {x} and {y}")),
        _ => Fault::new(format!("divides {x} by {y}, which is not positive")),
    }
}

#[cold]
fn complain<N: Tracked>(slots: &[N], complaint: &Complaint) -> Fault {
    let shown = |slot: Slot| (slots[slot.0 as usize].bits() as i64).to_string();
    let pieces =
        complaint.0.iter().map(|(text, slot)| format!("{text}{}", slot.map(shown).unwrap_or_default()));
    Fault::new(pieces.collect::<String>())
}
