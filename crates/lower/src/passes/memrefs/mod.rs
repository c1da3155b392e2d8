//! Takes memrefs out of loops, branches and selects, since logical addressing cannot choose between pointers.
//!
//! Every memref views a *base*: a kernel's argument, an allocation or a global. [`flow`] finds the bases that can
//! reach each carried memref. [`carry`] makes the op carry numbers in its place: the offset, sizes and strides that
//! its type leaves open and, if it has several bases, the number of one. [`choose`] then repeats each access to
//! such a memref for each base, under a test of that number.

mod carry;
mod choose;
mod flow;

use spvlower_ir::{Module, Op, Result};

use super::{check_nesting, device_functions, pass};

pass! {
    /// Rewrites the `scf` ops, `arith.select`s and `memref.alloca_scope`s that carry memrefs, so that they carry only
    /// numbers. Run it after [`LiftCfToScf`](super::LiftCfToScf) and [`InlineMemRefCalls`](super::InlineMemRefCalls).
    ResolveMemRefs = "resolve-memrefs", "Replace memrefs in loops, branches and selects by numbers", run
}

fn run(m: &mut Module, root: Op) -> Result<()> {
    for function in device_functions(m, root) {
        let Some(flow) = flow::Flow::new(m, function)? else { continue };
        let choices = carry::carry_numbers(m, &flow);
        if !choices.is_empty() {
            choose::repeat_uses(m, function, choices)?;
            check_nesting(m, function, "accesses choose their buffers")?;
        }
    }
    Ok(())
}
