//! Removes ops that have no effect and no use.

use spvlower_ir::{Module, Op};

#[inline]
pub(crate) fn is_dead(m: &Module, op: Op) -> bool {
    !m.results(op).iter().any(|result| m.is_used(result)) && m.is_removable(op)
}

/// Removes the dead ops under `root`, in one backward sweep, so that users go before what they use.
pub fn remove_dead_code(m: &mut Module, root: Op) {
    // For each block that is not finished, the op to go back from.
    let mut pending: Vec<Op> = Vec::new();
    push_last_ops(m, root, &mut pending);
    let mut next = pending.pop();
    while let Some(op) = next {
        next = m.prev_op(op);
        if is_dead(m, op) {
            m.erase(op);
        } else if !m.regions(op).is_empty() {
            pending.extend(next.take());
            push_last_ops(m, op, &mut pending);
        }
        next = next.or_else(|| pending.pop());
    }
}

fn push_last_ops(m: &Module, op: Op, pending: &mut Vec<Op>) {
    for &region in m.regions(op) {
        pending.extend(m.blocks(region).filter_map(|block| m.last_op(block)));
    }
}
