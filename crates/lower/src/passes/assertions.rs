//! Drops assertions, which a kernel has no way to report.

use spvlower_dialects::cf;
use spvlower_ir::{Module, Op, Result};

use super::{device_functions, pass};

pass! {
    /// Removes each `cf.assert` from the modules that have kernels.
    DropAssertions = "drop-assertions", "Remove the assertions of device code", run
}

fn run(m: &mut Module, root: Op) -> Result<()> {
    let ops = device_functions(m, root).into_iter().flat_map(|function| m.walk(function));
    let assertions: Vec<Op> = ops.filter(|&op| m.is::<cf::Assert>(op)).collect();
    assertions.into_iter().for_each(|op| m.erase(op));
    Ok(())
}
