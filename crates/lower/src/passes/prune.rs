//! Keeps only the functions that kernels reach.

use spvlower_dialects::func;
use spvlower_ir::builtin::{Unparsed, Unregistered};
use spvlower_ir::def::SymbolRef;
use spvlower_ir::{Builder, Module, Op, Result, SymbolTable, Values};

use super::pass;
use crate::analysis::{CallGraph, children, device_modules, is_function};

pass! {
    /// Removes the functions that no kernel reaches, and refuses recursion among the others. An indirect call of a
    /// `func.constant` becomes a direct one. Modules with no kernel are left alone.
    PruneFunctions = "prune-functions", "Remove functions that no kernel reaches, and refuse recursion", prune
}

fn prune(m: &mut Module, root: Op) -> Result<()> {
    for module in device_modules(m, root) {
        if m.may_have(&[func::Constant::DEF]) {
            let constants: Vec<func::Constant> = m.walk(module).filter_map(|op| m.cast(op)).collect();
            constants.into_iter().for_each(|constant| call_directly(m, constant));
        }
        remove_unreached(m, module)?;
        if m.may_have(&[Unparsed::DEF, Unregistered::DEF]) {
            remove_unknown(m, module)?;
        }
    }
    Ok(())
}

/// Removes the unknown ops that stand beside the functions. One that a function has or names is an error.
fn remove_unknown(m: &mut Module, module: Op) -> Result<()> {
    let symbols = SymbolTable::new(m, module);
    for op in children(m, module).filter(|&op| is_function(m, op)).flat_map(|function| m.walk(function)) {
        let named = m.entries(m.attrs_of(op)).iter().filter_map(|entry| m.read_attr(entry.value));
        let definitions = named.filter_map(|SymbolRef(name)| symbols.get(name));
        // An op in the generic form may yet meet a pattern.
        let mut suspects = definitions.chain(m.is::<Unparsed>(op).then_some(op));
        suspects.find_map(|suspect| m.unknown_op_error(suspect)).map_or(Ok(()), Err)?;
    }
    let unknown: Vec<Op> = children(m, module).filter(|&op| m.is_unknown(op)).collect();
    unknown.into_iter().for_each(|op| m.erase(op));
    Ok(())
}

pub(super) fn remove_unreached(m: &mut Module, module: Op) -> Result<()> {
    let calls = CallGraph::new(m, module);
    calls.check_recursion(m)?;
    calls.unreached().into_iter().for_each(|function| m.erase(function));
    Ok(())
}

fn call_directly(m: &mut Module, constant: func::Constant) {
    let (callee, value) = (constant.value(m), constant.result(m));
    let uses = m.uses(value).filter(|each| each.index == 0);
    for call in uses.filter_map(|each| m.cast::<func::CallIndirect>(each.user)).collect::<Vec<_>>() {
        let (arguments, types) = (Values::from_slice(call.arguments(m)), m.types_of(call.results(m)));
        let direct = func::Call::build(&mut Builder::before(m, call.op()), &arguments, &types, callee);
        m.replace_op(call.op(), &direct.results(m).iter().collect::<Values>());
    }
    if !m.is_used(value) {
        m.erase(constant.op());
    }
}
