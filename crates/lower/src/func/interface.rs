//! The kernel interface: the order of a kernel's parameters, their attributes, and the target's limits on them.
//!
//! Argument *i* is parameter *i* of the new function. The dynamic sizes of all memrefs follow, and then, argument by
//! argument, dynamic offsets and strides. For Vulkan, `spirv-lower-abi-attrs` makes variables of these parameters.

use spvlower_dialects::func;
use spvlower_ir::def::Unit;
use spvlower_ir::text::signature::ARG_ATTRS;
use spvlower_ir::{Attrs, Module, Op, Params, Types, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};
use spvlower_spirv::{EntryPointAbi, InterfaceVarAbi, Target};

use super::argument::Argument;
use super::{PARAMETER_LIMIT, define};
use crate::{Emitter, Matcher};

/// MLIR refuses the spellings of these that start with `spirv.`.
const PUSH_CONSTANT: &str = "spvlower.push_constant";
pub(crate) const NON_WRITABLE: &str = "spvlower.non_writable";

/// Lowers a function-like op as a kernel. `prologue` gives values to any further arguments of its entry block.
pub(crate) fn lower_kernel(
    op: Op,
    m: Matcher<'_>,
    abi: EntryPointAbi,
    prologue: impl FnOnce(Emitter<'_>),
) -> Outcome {
    let (inputs, results) = func::signature_of(&m, op);
    let Some(entry) = m.body(op).filter(|_| results.is_empty()) else {
        return Err("a kernel needs a body, and may return nothing".into());
    };
    let sources = Values::from_slice(&m.args(entry)[..inputs.len()]);
    // After a refusal the body is converted all the same, so that one run reports every error.
    m.emit(|e| {
        let describe = |(index, &source)| {
            let argument = Argument::new(e, op, index, source);
            argument.map_err(|reason| e.refuse(format!("argument {index}: {reason}"))).ok()
        };
        let arguments: Vec<Argument> = sources.iter().enumerate().filter_map(describe).collect();
        let numbers = arguments.iter().map(|argument| argument.sizes + argument.layout).sum();
        if let Err(reason) = check_limits(e.target(), &abi, arguments.len(), numbers) {
            e.refuse(reason);
        }

        let mut parameters: Types = arguments.iter().map(|argument| argument.parameter).collect();
        parameters.extend(std::iter::repeat_n(e.value_type(e.index()), numbers));
        define(e, op, &parameters, None, |function, _, parameters| {
            e.build(|b| {
                b.set_attr(function, EntryPointAbi::NAME, abi);
                annotate(b, function, &arguments, numbers, !e.target().is_kernel());
            });
            receive(e, &arguments, parameters);
            prologue(e);
        });
    })
}

/// Checks a kernel that is passed `numbers` sizes, offsets and strides after its `arguments`.
fn check_limits(
    target: &Target,
    abi: &EntryPointAbi,
    arguments: usize,
    numbers: usize,
) -> Result<(), NoMatch> {
    const RAISE: &str = "; if the device allows more, raise the target's limit, as --max-workgroup-size does";
    let limits = target.limits();
    let size = abi.workgroup_size.unwrap_or([1; 3]);
    let invocations = size.iter().fold(1u128, |all, &each| all * u128::from(each));
    let problem = if size.iter().zip(limits.workgroup_size).any(|(&size, limit)| size == 0 || size > limit) {
        format!(
            "its workgroup size is {size:?}, but the target allows [1, 1, 1] to {:?}{RAISE}",
            limits.workgroup_size
        )
    } else if invocations > limits.workgroup_invocations.into() {
        let limit = limits.workgroup_invocations;
        format!("its workgroup has {invocations} invocations, but the target allows {limit}{RAISE}")
    } else if target.is_kernel() && arguments + numbers > PARAMETER_LIMIT {
        format!("it needs {} parameters, but SPIR-V allows {PARAMETER_LIMIT}", arguments + numbers)
    } else if !target.is_kernel() && 4 * numbers > limits.push_constant_bytes as usize {
        format!(
            "its dynamic sizes, offsets and strides need {} bytes of push constants, but the target has {}: make \
             some of them static",
            4 * numbers,
            limits.push_constant_bytes
        )
    } else {
        return Ok(());
    };
    Err(problem.into())
}

/// Gives the parameters of `function` the attributes that `spirv-lower-abi-attrs` reads.
fn annotate(m: &mut Module, function: Op, arguments: &[Argument], numbers: usize, is_shader: bool) {
    let mut all = Params::new();
    for argument in arguments {
        let mut attrs = Attrs::EMPTY;
        if is_shader {
            attrs = m.with_attr(attrs, InterfaceVarAbi::NAME, argument.binding);
        }
        if argument.is_read_only {
            attrs = m.with_attr(attrs, NON_WRITABLE, Unit);
        }
        all.push(m.to_attr(attrs));
    }
    let number = if is_shader { m.with_attr(Attrs::EMPTY, PUSH_CONSTANT, Unit) } else { Attrs::EMPTY };
    all.extend(std::iter::repeat_n(m.to_attr(number), numbers));
    if !all.is_empty() {
        m.set_attr(function, ARG_ATTRS, all);
    }
}

fn receive(e: Emitter<'_>, arguments: &[Argument], parameters: &[Value]) {
    let (own, numbers) = parameters.split_at(arguments.len());
    let (mut sizes, mut layouts) = numbers.split_at(arguments.iter().map(|argument| argument.sizes).sum());
    for (argument, &parameter) in arguments.iter().zip(own) {
        let sizes = sizes.split_off(..argument.sizes).unwrap_or_default();
        let layout = layouts.split_off(..argument.layout).unwrap_or_default();
        argument.receive(e, &[&[parameter], sizes, layout].concat());
    }
}
