//! Through which buffers the invocations of a kernel may pass data to each other.

use rustc_hash::{FxHashMap, FxHashSet};
use spvlower_dialects::{gpu, scf};
use spvlower_ir::def::Effects;
use spvlower_ir::{Module, Op, Use, Value};

use super::is_memref;

/// The memory that a barrier orders.
#[derive(Clone, Copy)]
pub(crate) struct Fence {
    pub buffers: bool,
    pub workgroup_memory: bool,
}

impl Fence {
    /// That of `op`, if it is a barrier. One that names no memory orders all of it.
    pub fn of(m: &Module, op: Op) -> Option<Self> {
        let named = m.cast::<gpu::Barrier>(op)?.address_spaces(m);
        let has = |space| named.as_ref().is_none_or(|all| all.contains(&space));
        Some(Self {
            buffers: has(gpu::AddressSpace::Global),
            workgroup_memory: has(gpu::AddressSpace::Workgroup),
        })
    }
}

/// When something may happen in a run of the kernel, counted in steps of its outermost ops.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    last: usize,
}

impl Span {
    const NEVER: Self = Self { first: usize::MAX, last: 0 };

    fn include(&mut self, other: Self) {
        *self = Self { first: self.first.min(other.first), last: self.last.max(other.last) };
    }
}

/// The base buffers that `kernel` may write before it `synchronizes`, and access afterwards. A read that is followed by a
/// write is not among them: ordering those two needs no visibility.
pub(crate) fn shared_buffers(m: &Module, kernel: Op, synchronizes: impl Fn(Op) -> bool) -> FxHashSet<Value> {
    let is_straight = !m.has_many_blocks(m.regions(kernel)[0]);
    let mut bases = FxHashMap::<Value, Value>::default();
    let mut accesses = FxHashMap::<Value, [Span; 2]>::default();
    let mut syncs = Span::NEVER;
    let (mut next, mut step) = (m.walk_step(kernel, kernel), 1);
    while let Some(outer) = next {
        // Whatever is under an op that may repeat it can come before or after anything else there.
        let may_repeat = !m.regions(outer).is_empty() && !m.is::<scf::If>(outer);
        let span = match (is_straight, may_repeat) {
            (false, _) => Span { first: 1, last: usize::MAX },
            _ => Span { first: step, last: step + usize::from(may_repeat) },
        };
        for op in m.walk(outer).take(if may_repeat { usize::MAX } else { 1 }) {
            if synchronizes(op) {
                syncs.include(span);
            }
            for (index, &memref) in m.operands(op).iter().enumerate() {
                if !is_memref(m, m.type_of(memref)) {
                    continue;
                }
                let (operand, base) =
                    (Use { user: op, index }, bases.get(&memref).copied().unwrap_or(memref));
                let view = m.view_made_of(operand);
                bases.extend(view.map(|(view, _)| (view, base)));
                let undeclared = if view.is_some() { Effects::NONE } else { Effects::READ_WRITE };
                let effects = m.effects(operand).unwrap_or(undeclared);
                let [writes, all] = accesses.entry(base).or_insert([Span::NEVER; 2]);
                writes.include(if effects.contains(Effects::WRITE) { span } else { Span::NEVER });
                all.include(if effects.is_empty() { Span::NEVER } else { span });
            }
        }
        next = if may_repeat { m.walk_past(outer, kernel) } else { m.walk_step(outer, kernel) };
        step += 2;
    }
    // An atomic update is both an access and a synchronization, so equal steps count.
    let is_shared = |[writes, all]: [Span; 2]| writes.first <= syncs.last && syncs.first <= all.last;
    accesses.into_iter().filter(|&(_, spans)| is_shared(spans)).map(|(base, _)| base).collect()
}
