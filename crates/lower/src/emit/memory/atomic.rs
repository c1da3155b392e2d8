//! Indivisible updates: one instruction where the target has it, and else a loop around a compare-exchange.

use spvlower_dialects::arith::AtomicKind;
use spvlower_ir::Value;
use spvlower_rewrite::NoMatch;
use spvlower_spirv::{Capability, MemorySemantics, Opcode, Scope, StorageClass, Target};

use super::Place;
use super::storage::Storage;
use crate::emit::Num;
use crate::profile::{Element, is_shared, lacks, stored_bits};

/// What an atomic instruction orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Relaxed,
    /// The other accesses to its storage class.
    AcquireRelease,
}

/// The instruction that updates the float `element` as `kind` says, if the target has one.
pub(super) fn float_instruction(
    target: &Target,
    element: Element,
    kind: Option<AtomicKind>,
) -> Option<Opcode> {
    let [add, extreme] = match element {
        Element::F32 => [Capability::AtomicFloat32AddEXT, Capability::AtomicFloat32MinMaxEXT],
        Element::F64 => [Capability::AtomicFloat64AddEXT, Capability::AtomicFloat64MinMaxEXT],
        _ => return None,
    };
    match kind? {
        AtomicKind::AddF if target.has(add) => Some(Opcode::AtomicFAddEXT),
        AtomicKind::MaxNumF if target.has(extreme) => Some(Opcode::AtomicFMaxEXT),
        AtomicKind::MinNumF if target.has(extreme) => Some(Opcode::AtomicFMinEXT),
        _ => None,
    }
}

fn integer_instruction(kind: AtomicKind) -> Option<Opcode> {
    Some(match kind {
        AtomicKind::AddI => Opcode::AtomicIAdd,
        AtomicKind::AndI => Opcode::AtomicAnd,
        AtomicKind::OrI => Opcode::AtomicOr,
        AtomicKind::XOrI => Opcode::AtomicXor,
        AtomicKind::MaxS => Opcode::AtomicSMax,
        AtomicKind::MaxU => Opcode::AtomicUMax,
        AtomicKind::MinS => Opcode::AtomicSMin,
        AtomicKind::MinU => Opcode::AtomicUMin,
        AtomicKind::Assign => Opcode::AtomicExchange,
        _ => return None,
    })
}

impl<'e> Storage<'e> {
    /// Emits an atomic instruction on the scalar at `pointer`, and returns what that was.
    #[inline]
    pub(super) fn atomic(&self, opcode: Opcode, pointer: Value, order: Order, operands: &[Value]) -> Num<'e> {
        let target = self.e.target();
        // OpenCL 1.2 has no other order, and 3.0 promises none. Generic pointers came and went with the others.
        let is_basic = self.e.consumer().has_physical_addressing && !target.has(Capability::GenericPointer);
        let (scope, memory) = match self.array.class {
            // Nor has 1.2 any other scope, even for local memory.
            StorageClass::Workgroup if is_basic => (Scope::Device, MemorySemantics::WORKGROUP_MEMORY),
            StorageClass::Workgroup => (Scope::Workgroup, MemorySemantics::WORKGROUP_MEMORY),
            StorageClass::CrossWorkgroup => (Scope::Device, MemorySemantics::CROSS_WORKGROUP_MEMORY),
            StorageClass::Generic => {
                (Scope::Device, MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::WORKGROUP_MEMORY)
            }
            _ => (Scope::Device, MemorySemantics::UNIFORM_MEMORY),
        };
        let is_ordered = order == Order::AcquireRelease && !is_basic;
        let semantics = if is_ordered { (MemorySemantics::ACQUIRE_RELEASE | memory).bits() } else { 0 };
        // A compare-exchange that fails is tried again, so it need order nothing.
        let literals =
            &[scope as u32, semantics, 0][..2 + usize::from(opcode == Opcode::AtomicCompareExchange)];
        let old =
            self.instruction(opcode, Some(self.e.value_type(self.scalar())), &[pointer], literals, operands);
        self.e.adopt(self.scalar(), &[old])
    }
}

impl<'e> Place<'e> {
    /// Combines the scalar with `operand`, indivisibly, and returns what it was.
    pub fn atomic(&self, kind: AtomicKind, operand: Num<'e>) -> Num<'e> {
        let direct = self.can_be_atomic().then(|| self.atomic_instruction(kind, operand)).flatten();
        direct.unwrap_or_else(|| self.update(|old| old.combine(kind, operand)))
    }

    fn atomic_instruction(&self, kind: AtomicKind, operand: Num<'e>) -> Option<Num<'e>> {
        let (storage, stored) = (&self.storage, self.storage.scalar());
        let emit = |opcode, position, operand: Num<'e>| {
            storage.atomic(opcode, storage.address(position), Order::AcquireRelease, &[operand.value()])
        };
        if self.is_packed() {
            let is_bitwise = matches!(kind, AtomicKind::AndI | AtomicKind::OrI | AtomicKind::XOrI);
            let opcode = integer_instruction(kind).filter(|_| is_bitwise)?;
            let ((word, shift), field) = (self.word_and_shift(), self.encode(operand));
            let operand =
                if kind == AtomicKind::AndI { !((field ^ self.mask(1)) << shift) } else { field << shift };
            return Some(self.decode(emit(opcode, word, operand) >> shift));
        }
        let opcode = match stored {
            Element::Float(_) if stored == self.element => {
                float_instruction(storage.e.target(), stored, Some(kind))
            }
            // naga takes an atomic's sign from its buffer, whose integers are unsigned.
            _ if storage.e.consumer().is_naga && matches!(kind, AtomicKind::MaxS | AtomicKind::MinS) => None,
            Element::Int(_) if stored == self.element || kind == AtomicKind::Assign => {
                integer_instruction(kind)
            }
            _ => None,
        }?;
        Some(self.decode(emit(opcode, self.position, self.encode(operand))))
    }

    /// Replaces the scalar by what `compute` makes of it, indivisibly, and returns what it was. What `compute` emits
    /// may run many times.
    pub fn update(&self, compute: impl FnOnce(Num<'e>) -> Num<'e>) -> Num<'e> {
        let (storage, e) = (&self.storage, self.storage.e);
        if !self.can_be_atomic() || storage.scalar().float_kind().is_some() {
            if is_shared(storage.array.class) {
                e.refuse(self.why_not_atomic());
            }
            let old = self.load();
            self.store(compute(old));
            return old;
        }
        let (position, shift) = match self.is_packed() {
            true => self.word_and_shift(),
            false => (self.position, e.constant(storage.scalar(), 0)),
        };
        let others = if self.is_packed() { !(self.mask(1) << shift) } else { shift.like(0) };
        let pointer = storage.address(position);
        let attempt = |seen: Num<'e>| {
            let new = seen & others | self.encode(compute(self.decode(seen >> shift))) << shift;
            let operands = [new.value(), seen.value()];
            let found =
                storage.atomic(Opcode::AtomicCompareExchange, pointer, Order::AcquireRelease, &operands);
            (found.ne(seen), found)
        };
        let first = storage.atomic(Opcode::AtomicLoad, pointer, Order::Relaxed, &[]);
        self.decode(e.while_loop(first, attempt, |found| found) >> shift)
    }

    /// Whether the scalar lies in one of the base's that atomic instructions can reach.
    fn can_be_atomic(&self) -> bool {
        let has_width = match self.storage.scalar() {
            Element::I64 => self.storage.e.target().has(Capability::Int64Atomics),
            stored => stored.width() >= 32,
        };
        has_width && self.parts() == 1 && is_shared(self.storage.array.class)
    }

    fn why_not_atomic(&self) -> NoMatch {
        if stored_bits(self.element) == 64 && !self.storage.e.target().has(Capability::Int64Atomics) {
            return lacks("an atomic update of 64 bits", Capability::Int64Atomics);
        }
        NoMatch::new(if self.parts() > 1 {
            "an atomic update of 64 bits needs a buffer that is accessed at no other element type"
        } else {
            "its buffer is passed between functions, and so is not stored as the integers that this atomic update \
             needs; inline the calls first"
        })
    }
}
