//! Lowers the `func` dialect, and any other op that is a function or a return.
//!
//! A function takes a parameter for each SPIR-V value of each argument. If its results come to more than one value,
//! it returns a struct of them.

mod kernel;

use spvlower_dialects::func;
use spvlower_ir::def::{Symbol, SymbolRef};
use spvlower_ir::{Block, Cursor, Module, Op, Type, Types, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};
use spvlower_spirv::{Case, FunctionControl, ops, types};

pub(crate) use kernel::lower_kernel;

use crate::analysis::{is_in_spirv_module, is_kernel, is_memref};
use crate::emit::{Emitter, Matcher, Patterns};
use crate::interface::PARAMETER_LIMIT;

/// The most members that SPIR-V allows a struct.
const MEMBER_LIMIT: usize = 16383;

pub(crate) fn populate(patterns: &mut Patterns) {
    patterns.add(function).add(call).add_for(func::Return::DEF, lower_return);
    patterns.refuse(
        func::CallIndirect::DEF,
        "SPIR-V has no function pointers, so only a `func.constant` can be called",
    );
}

/// The SPIR-V values that stand for the source values `olds`, one after another.
pub(crate) fn values_of(e: Emitter<'_>, olds: &[Value]) -> Values {
    olds.iter().flat_map(|&old| e.values(old)).collect()
}

/// The inverse of [`values_of`]: gives each of `olds` as many of `values` as its type takes.
pub(crate) fn map_all(e: Emitter<'_>, olds: &[Value], mut values: &[Value]) {
    e.rewrite(|rw| {
        for &old in olds {
            let ty = rw.type_of(old);
            let count = rw.convert_type(ty).map_or(0, <[_]>::len);
            rw.map(old, values.split_off(..count).unwrap_or_default());
        }
    });
}

fn convert_types(m: &mut Matcher<'_>, types: &[Type]) -> Result<Types, NoMatch> {
    types.iter().try_fold(Types::new(), |mut all, &ty| {
        all.extend(m.convert_type(ty)?);
        Ok(all)
    })
}

/// What a function returns in order to give `values`.
fn returned_type(m: &mut Module, values: &[Type]) -> Option<Type> {
    match values {
        [] | [_] => values.first().copied(),
        _ => Some(types::structure(m, &values.iter().map(|&ty| (ty, None)).collect::<Vec<_>>())),
    }
}

fn function(op: func::Func, m: Matcher<'_>) -> Outcome {
    match is_kernel(&m, op.op()) {
        true => lower_kernel(op.op(), m, |_| {}),
        false => lower_helper(op.op(), m, |_| {}),
    }
}

/// Lowers a function-like op that is no kernel. `prologue` gives values to any further arguments of its entry block.
pub(crate) fn lower_helper(op: Op, mut m: Matcher<'_>, prologue: impl FnOnce(Emitter<'_>)) -> Outcome {
    let (inputs, results) = func::signature_of(&m, op);
    let (inputs, results) = (Types::from_slice(inputs), Types::from_slice(results));
    let (parameters, returned) = (convert_types(&mut m, &inputs)?, convert_types(&mut m, &results)?);
    if is_in_spirv_module(&m, op) {
        if m.body(op).is_none() {
            return Err("it has no body, and a kernel can call only what its module defines".into());
        } else if inputs.iter().chain(&results).any(|&ty| is_memref(&m, ty)) {
            return Err(
                "it takes or returns a memref, so the pass `inline-memref-calls` must inline it".into()
            );
        } else if parameters.len() > PARAMETER_LIMIT || returned.len() > MEMBER_LIMIT {
            let (taken, given) = (parameters.len(), returned.len());
            let problem = format!(
                "it takes {taken} and returns {given} SPIR-V values, but the limits are {PARAMETER_LIMIT} and \
                 {MEMBER_LIMIT}: pass long vectors in memrefs"
            );
            return Err(problem.into());
        }
    }
    m.emit(|e| {
        let returned = e.build(|b| returned_type(b, &returned));
        define(e, op, &parameters, returned, |_, arguments, parameters| {
            map_all(e, &arguments[..inputs.len()], parameters);
            prologue(e);
        });
    })
}

/// Makes the `spirv.func` for `source`, and converts the body into it. `receive` runs first, at its start: it gets
/// the new function, the arguments of the source's entry block and the new parameters.
fn define(
    e: Emitter<'_>,
    source: Op,
    parameters: &[Type],
    returned: Option<Type>,
    receive: impl FnOnce(Op, &[Value], &[Value]),
) {
    let (function, body) = e.build(|b| {
        let name = b.symbol_name(source).unwrap_or_else(|| b.name("function"));
        let control =
            b.attr(source, "no_inline").map_or(FunctionControl::NONE, |_| FunctionControl::DONT_INLINE);
        let ty = b.function_type(parameters, returned.as_slice());
        let function = ops::Func::build(b, Symbol(name), ty, Case(control));
        let (old, body) = (b.regions(source)[0], function.body(b));
        b.move_blocks(old, body);
        (function.op(), body)
    });
    if let Some(entry) = e.read(|m| m.entry(body)) {
        let arguments = e.rewrite(|rw| rw.retire_arguments(entry));
        let parameters: Values = e.rewrite(|rw| parameters.iter().map(|&ty| rw.add_arg(entry, ty)).collect());
        at_start(e, entry, || receive(function, &arguments, &parameters));
        e.rewrite(|rw| rw.convert_region(body));
    }
}

fn at_start(e: Emitter<'_>, entry: Block, body: impl FnOnce()) {
    e.in_function(entry, || {
        e.rewrite(|rw| rw.set_cursor(Cursor::start(rw, entry)));
        body();
    });
}

/// Lowers an op that leaves a function with its operands.
pub(crate) fn lower_return(op: Op, m: Matcher<'_>) -> Outcome {
    let operands = Values::from_slice(m.operands(op));
    if !operands.is_empty() && m.parent(op).is_none_or(|function| !m.is::<ops::Func>(function)) {
        return Err("its function was not converted".into());
    }
    m.emit(|e| {
        let returned = (!operands.is_empty()).then(|| e.pack(&values_of(e, &operands)));
        e.build(|b| match returned {
            Some(value) => ops::ReturnValue::build(b, value).op(),
            None => ops::Return::build(b).op(),
        });
    })
}

fn call(op: func::Call, mut m: Matcher<'_>) -> Outcome {
    let (callee, arguments): (SymbolRef, _) = (op.callee(&m), Values::from_slice(op.arguments(&m)));
    let (results, types): (Values, _) = (op.results(&m).iter().collect(), m.types_of(op.results(&m)));
    let returned = convert_types(&mut m, &types)?;
    m.emit(|e| {
        let arguments = values_of(e, &arguments);
        let value = e.build(|b| {
            let ty = returned_type(b, &returned);
            ops::FunctionCall::build(b, &arguments, ty, callee).result(b)
        });
        let values = value
            .map(|value| if returned.len() > 1 { e.unpack(value) } else { Values::from_slice(&[value]) });
        map_all(e, &results, &values.unwrap_or_default());
    })
}
