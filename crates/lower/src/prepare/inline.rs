//! Inlines the calls that SPIR-V cannot make.
//!
//! A memref's type says neither which buffer it views nor, often, in which storage class, and Vulkan cannot pass
//! a pointer to a buffer at all. Inlining works from the callers down, so each op of the output is copied once.

use petgraph::visit::EdgeRef;
use spvlower_dialects::{func, gpu};
use spvlower_ir::{Cursor, Mapping, Module, Op, Result, Values};

use super::calls::{CallGraph, remove_unreached};
use super::{GROWTH_LIMIT, check_nesting, device_functions, is_kernel, is_memref, pass};

pass! {
    /// Inlines every call of a kernel, and of a function that takes or returns a memref or depends on the
    /// workgroup size. Other calls stay. If it inlines any, it removes the functions that no kernel then reaches. A function of several
    /// blocks must have been through [`LiftCfToScf`](super::LiftCfToScf).
    InlineMemRefCalls = "inline-memref-calls", "Inline the functions that take or return memrefs", run
}

fn run(m: &mut Module, root: Op) -> Result<()> {
    for functions in device_functions(m, root) {
        let Some(calls) = CallGraph::new(m, &functions)? else { continue };
        let is_inlined: Vec<bool> = (functions.iter().zip(need_their_kernel(m, &calls)))
            .map(|(&function, needs_kernel)| must_inline(m, function, needs_kernel))
            .collect();
        if !calls.graph.edge_references().any(|call| is_inlined[call.target().index()]) {
            continue;
        }
        let stays = |m: &Module, index: usize| !is_inlined[index] || is_kernel(m, functions[index]);
        check_growth(m, &calls, &is_inlined, |index| stays(m, index))?;
        for &node in &calls.callees_first {
            if stays(m, node.index()) && calls.graph.neighbors(node).any(|callee| is_inlined[callee.index()])
            {
                inline_into(m, calls.graph[node], &calls, &is_inlined)?;
            }
        }
        remove_unreached(m, &functions)?;
    }
    Ok(())
}

/// For each function, whether it or one that it calls depends on the workgroup size, which each kernel has its own of.
fn need_their_kernel(m: &Module, calls: &CallGraph) -> Vec<bool> {
    let mut needs = vec![false; calls.graph.node_count()];
    for &node in calls.callees_first.iter().filter(|&&node| !is_kernel(m, calls.graph[node])) {
        needs[node.index()] = calls.graph.neighbors(node).any(|callee| needs[callee.index()])
            || m.walk(calls.graph[node]).any(|op| m.is::<gpu::BlockDim>(op) || m.is::<gpu::AllReduce>(op));
    }
    needs
}

fn must_inline(m: &Module, function: Op, needs_kernel: bool) -> bool {
    let (inputs, results) = func::signature_of(m, function);
    let is_one_block = m
        .body(function)
        .is_some_and(|entry| m.terminator(entry).is_some_and(|end| m.is::<func::Return>(end)));
    is_one_block
        && (needs_kernel
            || is_kernel(m, function)
            || inputs.iter().chain(results).any(|&ty| is_memref(m, ty)))
}

/// Counts the copies before any is made, since a few lines of calls can ask for exponentially many.
fn check_growth(
    m: &Module,
    calls: &CallGraph,
    is_inlined: &[bool],
    stays: impl Fn(usize) -> bool,
) -> Result<()> {
    let mut sizes = vec![0usize; is_inlined.len()];
    let own_sizes: Vec<usize> =
        calls.graph.node_weights().map(|&function| m.walk(function).count()).collect();
    let mut allowance = GROWTH_LIMIT + own_sizes.iter().sum::<usize>();
    for &node in &calls.callees_first {
        let inlined = calls.graph.neighbors(node).filter(|callee| is_inlined[callee.index()]);
        let size =
            inlined.map(|callee| sizes[callee.index()]).fold(own_sizes[node.index()], usize::saturating_add);
        sizes[node.index()] = size;
        if stays(node.index()) {
            allowance = allowance.checked_sub(size).ok_or_else(|| {
                let problem = format!(
                    "grows by more than {GROWTH_LIMIT} ops once the functions that take or return memrefs are \
                     inlined: call them in loops, or pass them elements in place of memrefs"
                );
                m.error(calls.graph[node], problem)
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
