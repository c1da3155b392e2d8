//! Inlines the calls that SPIR-V cannot make.
//!
//! A memref's type says neither which buffer it views nor, often, in which storage class, and Vulkan cannot pass
//! a pointer to a buffer at all. Inlining works from the callers down, so each op of the output is copied once.

use petgraph::visit::EdgeRef;
use spvlower_dialects::func;
use spvlower_ir::{Cursor, Mapping, Module, Op, Result, Values};

use super::prune::remove_unreached;
use super::{check_nesting, pass};
use crate::analysis::{CallGraph, device_modules, is_kernel, is_memref};

pass! {
    /// Inlines every call of a kernel, and of a function that takes or returns a memref, depends on the workgroup size
    /// or allocates memory of a dynamic size. Other calls stay. If it inlines any, it removes the functions that no
    /// kernel then reaches. A function of several blocks must have been through [`LiftCfToScf`](super::LiftCfToScf).
    InlineMemRefCalls = "inline-memref-calls", "Inline the functions that take or return memrefs", run
}

fn run(m: &mut Module, root: Op) -> Result<()> {
    for module in device_modules(m, root) {
        let calls = CallGraph::new(m, module);
        if calls.graph.edge_count() == 0 {
            continue;
        }
        calls.check_recursion(m)?;
        let functions: Vec<Op> = calls.graph.node_weights().copied().collect();
        let is_inlined: Vec<bool> = (functions.iter().zip(calls.summaries(m)))
            .map(|(&function, summary)| must_inline(m, function, summary.needs_its_caller))
            .collect();
        if !calls.graph.edge_references().any(|call| is_inlined[call.target().index()]) {
            continue;
        }
        let stays = |m: &Module, index: usize| !is_inlined[index] || is_kernel(m, functions[index]);
        let budget = m.budget_left();
        check_growth(m, &calls, &is_inlined, budget, |index| stays(m, index))?;
        for &node in &calls.callees_first {
            if stays(m, node.index()) && calls.graph.neighbors(node).any(|callee| is_inlined[callee.index()])
            {
                inline_into(m, calls.graph[node], &calls, &is_inlined)?;
            }
        }
        remove_unreached(m, module)?;
    }
    Ok(())
}

fn must_inline(m: &Module, function: Op, needs_its_caller: bool) -> bool {
    let (inputs, results) = func::signature_of(m, function);
    let is_one_block = m
        .body(function)
        .is_some_and(|entry| m.terminator(entry).is_some_and(|end| m.is::<func::Return>(end)));
    is_one_block
        && (needs_its_caller
            || is_kernel(m, function)
            || inputs.iter().chain(results).any(|&ty| is_memref(m, ty)))
}

/// Counts the copies before any is made, since a few lines of calls can ask for exponentially many.
fn check_growth(
    m: &Module,
    calls: &CallGraph,
    is_inlined: &[bool],
    budget: usize,
    stays: impl Fn(usize) -> bool,
) -> Result<()> {
    let mut sizes = vec![0usize; is_inlined.len()];
    let own_sizes: Vec<usize> =
        calls.graph.node_weights().map(|&function| m.walk(function).count()).collect();
    let mut allowance = budget.saturating_add(own_sizes.iter().sum());
    for &node in &calls.callees_first {
        let inlined = calls.graph.neighbors(node).filter(|callee| is_inlined[callee.index()]);
        let size =
            inlined.map(|callee| sizes[callee.index()]).fold(own_sizes[node.index()], usize::saturating_add);
        sizes[node.index()] = size;
        if stays(node.index()) {
            allowance = allowance.checked_sub(size).ok_or_else(|| {
                let cause = "the functions that take or return memrefs are inlined into it; call them in loops, or pass \
                             them elements in place of memrefs";
                m.over_budget(calls.graph[node], cause)
            })?;
        }
    }
    Ok(())
}

fn inline_into(m: &mut Module, caller: Op, calls: &CallGraph, is_inlined: &[bool]) -> Result<()> {
    let inlined_call = |m: &Module, op: Op| {
        let callee = *calls.by_name.get(&m.cast::<func::Call>(op)?.callee(m).0)?;
        Some((op, m.body(calls.graph[callee])?)).filter(|_| is_inlined[callee.index()])
    };
    let mut pending: Vec<_> = m.walk(caller).filter_map(|op| inlined_call(m, op)).collect();
    while let Some((call, body)) = pending.pop() {
        let mut mapping = Mapping::default();
        m.args(body).iter().zip(m.operands(call)).for_each(|(&arg, &value)| mapping.insert(arg, value));
        let mut next = m.first_op(body);
        while let Some(op) = next {
            next = m.next_op(op);
            if m.is::<func::Return>(op) {
                let values: Values = m.operands(op).iter().map(|&value| mapping.get(value)).collect();
                m.replace_op(call, &values);
            } else {
                let copy = m.clone_op(op, Cursor::Before(call), &mut mapping);
                pending.extend(m.walk(copy).filter_map(|op| inlined_call(m, op)));
            }
        }
    }
    check_nesting(m, caller, "calls are inlined")
}
