//! What is done with a root, through all its views. That decides its unit, and what a host must allow.

use smallvec::SmallVec;
use spvlower_dialects::arith::AtomicKind;
use spvlower_dialects::{memref, vector};
use spvlower_ir::{Module, Op, Traits, Type, Use, Value};

/// A summary of the uses of a root.
#[derive(Clone, Debug, Default)]
pub(crate) struct Usage {
    pub reads: bool,
    pub writes: bool,
    /// It goes to an op that is no access and no view, such as a call.
    pub escapes: bool,
    /// The element types that it is accessed at.
    pub(super) elements: SmallVec<[Type; 2]>,
    /// Its atomic ops, where `None` is one with a body.
    pub(super) atomics: SmallVec<[Option<AtomicKind>; 2]>,
    /// A view starts at some byte of it.
    pub(super) is_shifted: bool,
    /// A view may reach past the elements that its own type has.
    pub(super) is_reinterpreted: bool,
}

impl Usage {
    /// The uses of `roots`, which all stand for the same memory.
    pub fn of(m: &Module, roots: &[Value]) -> Self {
        let mut usage = Self::default();
        let mut pending = SmallVec::<[Value; 8]>::from_slice(roots);
        while let Some(view) = pending.pop() {
            let mut is_accessed = false;
            for Use { user, index } in m.uses(view) {
                if usage.note_access(m, user, index) {
                    is_accessed = true;
                } else if let Some(next) = view_of(m, user, index) {
                    usage.is_shifted |= m.is::<memref::View>(user);
                    usage.is_reinterpreted |= m.is::<memref::ReinterpretCast>(user);
                    pending.push(next);
                } else if !is_query(m, user) {
                    is_accessed = true;
                    usage.note_other(m, user);
                }
            }
            let element = m.element_type(m.type_of(view)).filter(|_| is_accessed);
            // Two are enough to know that there are several.
            if usage.elements.len() < 2 && element != usage.elements.first().copied() {
                usage.elements.extend(element);
            }
        }
        usage
    }

    #[inline]
    fn note_access(&mut self, m: &Module, user: Op, operand: usize) -> bool {
        let copies = [memref::Copy::DEF, memref::DmaStart::DEF, memref::Realloc::DEF].contains(&m.def(user));
        if m.is::<memref::Load>(user) || (copies && operand == 0) {
            self.reads = true;
        } else if m.is::<memref::Store>(user) || copies {
            self.writes = true;
        } else if m.is::<memref::AtomicRmw>(user) || m.is::<memref::GenericAtomicRmw>(user) {
            let kind = m.cast::<memref::AtomicRmw>(user).map(|atomic| atomic.kind(m));
            if !self.atomics.contains(&kind) {
                self.atomics.push(kind);
            }
            (self.reads, self.writes) = (true, true);
        } else {
            return false;
        }
        true
    }

    fn note_other(&mut self, m: &Module, user: Op) {
        let is_access = ["vector.", "affine.", "gpu.subgroup_mma_", "memref.reshape"]
            .iter()
            .any(|prefix| m.op_name(user).starts_with(prefix));
        if is_access && !m.has(user, Traits::TERMINATOR) && m.regions(user).is_empty() {
            self.reads |= m.is_removable(user);
            self.writes |= !m.is_removable(user);
        } else {
            (self.reads, self.writes, self.escapes) = (true, true, true);
        }
    }
}

/// The memref whose memory `view` shows.
pub(super) fn viewed(m: &Module, view: Value) -> Option<Value> {
    memref::viewed(m, view).or_else(|| Some(m.produced_by::<vector::TypeCast>(view)?.source(m)))
}

/// The view that `user` makes of its operand at `index`.
fn view_of(m: &Module, user: Op, index: usize) -> Option<Value> {
    m.results(user).get(index).filter(|&result| viewed(m, result).is_some())
}

fn is_query(m: &Module, user: Op) -> bool {
    use memref::{Dealloc, Dim, DmaWait, Prefetch, Rank};
    [Dim::DEF, Rank::DEF, Dealloc::DEF, Prefetch::DEF, DmaWait::DEF].contains(&m.def(user))
}
