//! naga lets an invocation know its place in a subgroup only where the workgroup is one row.

use rustc_hash::FxHashSet;
use spvlower_ir::{DiagnosticKind, Module, Op, Result, SymbolTable};
use spvlower_spirv::ops::GlobalVariable;

use crate::analysis::{children, references, stated_size};

/// Refuses a kernel with several rows that asks for the id of a lane or of a subgroup.
pub(super) fn check_built_ins(m: &Module, module: Op) -> Result<()> {
    let has_rows = |&kernel: &Op| stated_size(m, kernel).is_some_and(|[_, y, z]| y > 1 || z > 1);
    let mut pending: Vec<Op> = children(m, module).filter(has_rows).collect();
    let (table, mut seen) = (SymbolTable::new(m, module), FxHashSet::default());
    while let Some(function) = pending.pop() {
        for (user, symbol) in
            references(m, function).filter_map(|(user, name)| Some((user, table.get(name)?)))
        {
            let built_in = m.cast::<GlobalVariable>(symbol).and_then(|variable| variable.built_in(m));
            if built_in.is_some_and(|name| matches!(m.str(name), "SubgroupId" | "SubgroupLocalInvocationId"))
            {
                let problem = "cannot go through wgpu: it needs the id of a lane or a subgroup, which naga has only in a \
                               workgroup whose y and z are 1";
                return Err(m.error(user, problem).with_kind(DiagnosticKind::Unsupported));
            }
            pending.extend(seen.insert(symbol).then_some(symbol));
        }
    }
    Ok(())
}
