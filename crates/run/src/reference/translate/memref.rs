//! Allocating memory, and reading and writing its elements.

use std::rc::Rc;

use spvlower::dialects::arith::{FastMath, IntPredicate};
use spvlower::dialects::eval::{IntOp, NumberType};
use spvlower::dialects::memref::*;
use spvlower::dialects::{bufferization, tensor};
use spvlower::ir::{Attr, AttrKind, DYNAMIC, Op, Value};

use super::loops::Range;
use super::reductions::combiner_of_atomic;
use super::views::MemRef;
use super::{Handlers, Side, Step, Translator};
use crate::reference::code::{self, Access, Action, Allocation, Instr, MemRefSlots, Slot, Update, Variable};
use crate::reference::memory::Lifetime;
use crate::reference::types::{Layout, MemRefType, Space};

pub(super) fn register(h: &mut Handlers) {
    h.add(|t, op: Alloc| t.allocation_op(op.op(), Lifetime::Heap));
    h.add(|t, op: Alloca| t.allocation_op(op.op(), Lifetime::Stack));
    h.add(|t, op: Dealloc| t.free(op.memref(t.m)));
    h.add(|t, op: Copy| t.copy_op(op.source(t.m), op.target(t.m)));
    h.add(|t, op: Load| {
        let indices = t.all_slots(op.indices(t.m))?;
        t.load_op(op.memref(t.m), &indices)
    });
    h.add(|t, op: Store| {
        let indices = t.all_slots(op.indices(t.m))?;
        t.store_op(op.value(t.m), op.memref(t.m), &indices)
    });
    h.add(|t, op: tensor::Extract| {
        let indices = t.all_slots(op.indices(t.m))?;
        t.load_op(op.tensor(t.m), &indices)
    });
    h.add(clone);
    h.ignore(&[Prefetch::DEF, DmaWait::DEF]);
    h.add(get_global);
    h.add(realloc);
    h.add(alloca_scope);
    h.add(atomic);
    h.add(generic_atomic);
    h.add(dma_start);
}

/// Allocations.
impl Translator<'_, '_> {
    /// The instruction that allocates a memref of type `ty` with these dynamic sizes, to be adjusted and emitted.
    pub(super) fn allocation(&mut self, ty: Rc<MemRefType>, sizes: &[Slot], wanted: Lifetime) -> Allocation {
        let (lifetime, name) = match (self.side, ty.space, wanted) {
            (Side::Device, Space::Workgroup, _) => (Lifetime::Workgroup, Some(Variable::Site(self.op))),
            (Side::Device, _, Lifetime::Heap) => (Lifetime::Invocation, None),
            _ => (wanted, None),
        };
        let to = MemRefSlots { slots: self.fresh_slots(ty.slot_count()).into(), ty };
        Allocation {
            to,
            sizes: sizes.into(),
            symbols: [].into(),
            lifetime,
            name,
            initial: None,
            is_constant: false,
        }
    }

    pub(super) fn allocate(&mut self, memref: Value, allocation: Allocation) -> Step {
        self.set(memref, allocation.to.slots.clone());
        self.action(Action::Allocate(allocation));
        Ok(())
    }

    /// An op whose operands `dynamic_sizes` and `symbols` describe its result.
    pub(super) fn allocation_op(&mut self, op: Op, lifetime: Lifetime) -> Step {
        let (m, result) = (self.m, self.m.result(op));
        let (ty, sizes) = (self.memref_type(result)?, self.all_slots(m.operands_named(op, "dynamic_sizes"))?);
        let symbols = self.all_slots(m.operands_named(op, "symbols"))?.into();
        let allocation = Allocation { symbols, ..self.allocation(ty, &sizes, lifetime) };
        self.allocate(result, allocation)
    }

    /// Gives memory to the memrefs that a kernel attributes to its workgroups and its invocations.
    pub(super) fn attributions(&mut self, memrefs: &[Value]) -> Step {
        for &memref in memrefs {
            let ty = self.memref_type(memref)?;
            let mut allocation = self.allocation(ty, &[], Lifetime::Stack);
            allocation.name = allocation.name.map(|_| Variable::Attribution(memref));
            self.allocate(memref, allocation)?;
        }
        Ok(())
    }

    /// A constant tensor is held as a constant global would be.
    pub(super) fn constant_tensor(&mut self, op: Op, value: Attr) -> Step {
        let result = self.m.result(op);
        let ty = self.memref_type(result)?;
        let (name, initial) = (Some(Variable::Symbol(op)), Some(value));
        let allocation =
            Allocation { name, initial, is_constant: true, ..self.allocation(ty, &[], Lifetime::Program) };
        self.allocate(result, allocation)
    }

    pub(super) fn free(&mut self, memref: Value) -> Step {
        let storage = self.memref(memref)?.storage;
        self.action(Action::Free { storage });
        Ok(())
    }

    pub(super) fn copy_op(&mut self, source: Value, target: Value) -> Step {
        let (source, target) = (self.memref(source)?.to_slots(), self.memref(target)?.to_slots());
        self.action(Action::Copy { source, target });
        Ok(())
    }
}

fn get_global(t: &mut Translator<'_, '_>, op: GetGlobal) -> Step {
    let m = t.m;
    let global = t.linker.symbol(m.symbol_scope(op.op()), op.name(m).0)?;
    let global = m.cast::<Global>(global).ok_or("names no global")?;
    let (ty, is_constant) = (t.memref_type(op.result(m))?, global.constant(m).is_some());
    let lifetime = match (t.side, ty.space) {
        (Side::Device, Space::Workgroup) => Lifetime::Workgroup,
        (Side::Device, Space::Invocation) if !is_constant => Lifetime::Invocation,
        _ => Lifetime::Program,
    };
    let initial = match global.initial_value(m) {
        Some(value) => Some(value).filter(|&value| *m.attr_kind(value) != AttrKind::Unit),
        None if lifetime == Lifetime::Program => {
            return Err("names a global that is defined elsewhere".into());
        }
        None => None,
    };
    let name = Some(Variable::Symbol(global.op()));
    let allocation = Allocation { lifetime, name, initial, is_constant, ..t.allocation(ty, &[], lifetime) };
    t.allocate(op.result(m), allocation)
}

fn clone(t: &mut Translator<'_, '_>, op: bufferization::CloneOp) -> Step {
    let (input, output) = (op.input(t.m), op.output(t.m));
    let (source, ty) = (t.memref(input)?, t.memref_type(output)?);
    let open = source.sizes.iter().zip(&ty.shape).filter(|&(_, &stated)| stated == DYNAMIC);
    let sizes: Vec<Slot> = open.map(|(&size, _)| size).collect();
    let allocation = t.allocation(ty, &sizes, Lifetime::Heap);
    // An unranked one is allocated with all its padding, which its rank then hides.
    let slots: Vec<Slot> = match (allocation.to.ty.is_ranked, allocation.to.slots.split_last()) {
        (false, Some((_, rest))) => [rest, &[source.rank(t)]].concat(),
        _ => allocation.to.slots.to_vec(),
    };
    t.action(Action::Allocate(allocation));
    t.set(output, slots);
    t.copy_op(input, output)
}

fn realloc(t: &mut Translator<'_, '_>, op: Realloc) -> Step {
    let m = t.m;
    let (ty, sizes) = (t.memref_type(op.result(m))?, t.all_slots(op.size(m).as_slice())?);
    let allocation = t.allocation(ty, &sizes, Lifetime::Heap);
    t.allocate(op.result(m), allocation)?;
    let (mut old, mut new) = (t.memref(op.source(m))?, t.memref(op.result(m))?);
    let (&[before], &[after]) = (&old.sizes[..], &new.sizes[..]) else {
        return Err("needs memrefs of rank 1".into());
    };
    let kept = t.address(IntOp::MinS, before, after);
    (old.sizes, new.sizes) = (vec![kept], vec![kept]);
    t.action(Action::Copy { source: old.to_slots(), target: new.to_slots() });
    t.free(op.source(m))
}

fn alloca_scope(t: &mut Translator<'_, '_>, op: AllocaScope) -> Step {
    let mark = t.fresh();
    t.action(Action::Mark { to: mark });
    let results = t.inline(op.body(t.m), &[])?;
    t.action(Action::Unwind { mark });
    t.set_all(op.results(t.m), &results)
}

/// Accesses.
impl Translator<'_, '_> {
    /// Each scalar of the element of `memref` at `indices`.
    pub(super) fn accesses(&self, memref: &MemRef, indices: &[Slot]) -> Vec<Access> {
        let (element, &MemRef { storage, base, offset, .. }) = (&memref.ty.element, memref);
        let dims = indices.iter().zip(&memref.sizes).zip(&memref.strides);
        let first = Access {
            ty: memref.ty.clone(),
            scalar: element.scalar,
            element_bits: element.stored_bits(),
            is_mapped: matches!(memref.ty.layout, Layout::Mapped { .. }),
            storage,
            base,
            offset,
            dims: dims.map(|((&index, &size), &stride)| code::Dim { index, size, stride }).collect(),
            shift: 0,
            update: None,
        };
        let shifts = (0..element.count as u64).map(|scalar| scalar * u64::from(element.scalar.stored_bits));
        shifts.map(|shift| Access { shift, ..first.clone() }).collect()
    }

    pub(super) fn load(&mut self, access: Access) -> Slot {
        self.compute(|to| Instr::Load { to, access: Box::new(access) })
    }

    pub(super) fn store(&mut self, access: Access, from: Slot) {
        if access.scalar.is_index && access.scalar.number == NumberType::Int(32) && self.side == Side::Host {
            let bounds = [(IntPredicate::Sge, i32::MIN.into()), (IntPredicate::Sle, i32::MAX.into())];
            let tests = bounds.map(|(predicate, bound)| self.compare_to(predicate, from, bound));
            let fits = self.all(tests);
            self.require(
                fits,
                "stores the index {}, but in this target's memory an index has 32 bits",
                &[from],
            );
        }
        self.emit(Instr::Store { from, access: Box::new(access) });
    }

    pub(super) fn load_op(&mut self, memref: Value, indices: &[Slot]) -> Step {
        let memref = self.memref(memref)?;
        let slots: Vec<Slot> =
            self.accesses(&memref, indices).into_iter().map(|access| self.load(access)).collect();
        self.give(slots)
    }

    pub(super) fn store_op(&mut self, value: Value, memref: Value, indices: &[Slot]) -> Step {
        let (memref, slots) = (self.memref(memref)?, self.slots(value)?);
        for (access, &from) in self.accesses(&memref, indices).into_iter().zip(slots.iter()) {
            self.store(access, from);
        }
        Ok(())
    }

    /// Replaces an element by what `change` makes of it, and gives the op the old one.
    fn update(
        &mut self,
        combiner: Option<code::Combiner>,
        change: impl FnOnce(&mut Self, &[Slot]) -> Step<Vec<Slot>>,
    ) -> Step {
        let (m, op) = (self.m, self.op);
        let (memref, indices) = (
            self.memref(m.operands_named(op, "memref")[0])?,
            self.all_slots(m.operands_named(op, "indices"))?,
        );
        let accesses = self.accesses(&memref, &indices);
        let old: Vec<Slot> = accesses.iter().map(|access| self.load(access.clone())).collect();
        let update = Some(Update { combiner, is_observed: m.is_used(m.result(op)) });
        for (access, new) in accesses.into_iter().zip(change(self, &old)?) {
            self.store(Access { update, ..access }, new);
        }
        self.give(old)
    }
}

fn atomic(t: &mut Translator<'_, '_>, op: AtomicRmw) -> Step {
    let (value, combiner) = (op.value(t.m), combiner_of_atomic(op.kind(t.m)));
    t.update(combiner, |t, old| match combiner {
        Some(combiner) => t.combine_freely(combiner, old, value),
        None => Ok(t.slots(value)?.to_vec()),
    })
}

fn generic_atomic(t: &mut Translator<'_, '_>, op: GenericAtomicRmw) -> Step {
    let (m, body) = (t.m, op.atomic_body(t.m));
    let current = m.entry(body).and_then(|entry| m.args(entry).first().copied());
    match current.and_then(|current| t.as_combination(body, current)) {
        Some((combiner, term)) => t.update(Some(combiner), |t, old| t.combine_freely(combiner, old, term)),
        None => t.update(None, |t, old| t.inline(body, old)),
    }
}

impl Translator<'_, '_> {
    /// `old` combined with `term`, as one step of a reduction whose order is free.
    fn combine_freely(&mut self, combiner: code::Combiner, old: &[Slot], term: Value) -> Step<Vec<Slot>> {
        let (scalar, terms) = (self.numbers(term)?.scalar, self.slots(term)?);
        let pairs = old.iter().zip(terms.iter());
        Ok(pairs.map(|(&old, &term)| self.combine(combiner, scalar, FastMath::REASSOC, old, term)).collect())
    }
}

/// The transfer is over when the op is.
fn dma_start(t: &mut Translator<'_, '_>, op: DmaStart) -> Step {
    let mut rest = op.inputs(t.m);
    let mut take = |t: &mut Translator<'_, '_>, extra: usize| {
        let memref = t.memref(*rest.split_off_first().ok_or("has too few operands")?)?;
        let indices = rest.split_off(..memref.sizes.len() + extra).ok_or("has too few operands")?;
        Step::Ok((memref, t.all_slots(indices)?))
    };
    let ((source, from), (target, to), _tag) = (take(t, 0)?, take(t, 1)?, take(t, 0)?);
    let Some((&count, to)) =
        to.split_last().filter(|_| rest.is_empty() && source.ty.element == target.ty.element)
    else {
        return Err("can be run only with no stride and one element type; use memref.copy".into());
    };
    let (source, target) = (t.flattened(&source, &from)?, t.flattened(&target, to)?);
    let (zero, one) = (t.index(0), t.index(1));
    t.nest(&[Range::of_indices(zero, count, one)], |t, counter| {
        let [source, target] = [&source, &target].map(|end| t.advanced(end, counter[0], one));
        for (from, to) in t.accesses(&source, &[]).into_iter().zip(t.accesses(&target, &[])) {
            let number = t.load(from);
            t.store(to, number);
        }
        Ok(())
    })
}
