//! Turns any graph of branches, reducible or not, into `scf.if`, `scf.index_switch` and `scf.while`.
//!
//! No block is copied. [`graph`] finds the loops, [`plan`] decides where each block goes and which ones run under
//! a flag, and [`emit`] moves the ops there, threading values through the new ops' results. Nesting is cut off at
//! a fixed depth, which bounds both the recursion and the number of results that one value needs.

mod choice;
mod emit;
mod graph;
mod plan;
mod variables;

use spvlower_dialects::{func, gpu, scf, ub};
use spvlower_ir::{Cursor, Extent, Module, Op, OpDef, Region, Result, Traits, Types};

use super::{check_nesting, is_function, pass};

pass! {
    /// Leaves every function, `scf.execute_region` and `gpu.all_reduce` with one block.
    LiftCfToScf = "lift-cf-to-scf", "Turn branches into structured control flow", run
}

fn run(m: &mut Module, root: Op) -> Result<()> {
    if m.extent(root) == Extent::Much && !m.may_have_many_blocks() && !m.may_have(&[ub::Unreachable::DEF]) {
        return Ok(());
    }
    let needs_lifting = |&op: &Op| match m.regions(op) {
        &[region] if is_function(m, op) || m.is::<scf::ExecuteRegion>(op) || m.is::<gpu::AllReduce>(op) => {
            let end = m.entry(region).and_then(|entry| m.last_op(entry));
            m.has_many_blocks(region) || end.is_some_and(|end| m.is::<ub::Unreachable>(end))
        }
        _ => false,
    };
    let owners: Vec<Op> = m.walk(root).filter(needs_lifting).collect();
    // Inner regions come first, since an outer one may erase them as unreachable.
    for &owner in owners.iter().rev() {
        lift(m, owner, m.regions(owner)[0])?;
    }
    if owners.is_empty() { Ok(()) } else { check_nesting(m, root, "branches are structured") }
}

/// The op that leaves the region of `owner`, and the types of what it hands over.
fn ending(m: &Module, owner: Op) -> (&'static OpDef, Types) {
    if m.is::<scf::ExecuteRegion>(owner) {
        return (scf::Yield::DEF, m.types_of(m.results(owner)));
    } else if m.is::<gpu::AllReduce>(owner) {
        return (gpu::Yield::DEF, m.types_of(m.results(owner)));
    }
    let def = if m.is::<gpu::Func>(owner) { gpu::Return::DEF } else { func::Return::DEF };
    (def, func::signature_of(m, owner).1.into())
}

fn lift(m: &mut Module, owner: Op, region: Region) -> Result<()> {
    let Some(entry) = m.entry(region) else { return Ok(()) };
    let (end, types) = ending(m, owner);
    let exit = m.create_block(&types);
    let graph = graph::Graph::new(m, region, exit, end)?;

    // A constant in the entry block need not be handed from region to region.
    let others = || m.blocks(region).skip(1);
    let constants = others().flat_map(|block| m.ops(block)).filter(|&op| m.has(op, Traits::CONSTANT));
    let (constants, others): (Vec<_>, Vec<_>) = (constants.collect(), others().collect());
    let start = Cursor::start(m, entry);
    constants.into_iter().for_each(|op| m.place(op, start));

    emit::emit(m, &graph, &plan::Plan::new(&graph), end);
    others.into_iter().for_each(|block| m.erase_block(block));
    Ok(())
}
