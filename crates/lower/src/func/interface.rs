//! The kernel interface: how the host passes each argument, and the numbers that memref types leave open.
//!
//! Argument *i* is parameter *i* of the new function. The dynamic sizes of all memrefs follow, and then, argument by
//! argument, dynamic offsets and strides. For Vulkan, `spirv-lower-abi-attrs` makes variables of these parameters.

use spvlower_dialects::{func, memref};
use spvlower_ir::def::Unit;
use spvlower_ir::text::signature::ARG_ATTRS;
use spvlower_ir::{Attrs, DYNAMIC, Module, Op, Params, Traits, Type, TypeKind, Types, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};
use spvlower_spirv::types::Pointer;
use spvlower_spirv::{Case, EntryPointAbi, InterfaceVarAbi, StorageClass, Target};

use super::{PARAMETER_LIMIT, define};
use crate::prepare::is_memref;
use crate::{Element, Emitter, Matcher};

/// MLIR refuses the spellings of these that start with `spirv.`.
const PUSH_CONSTANT: &str = "spvlower.push_constant";
const NON_WRITABLE: &str = "spvlower.non_writable";

/// How an argument arrives.
#[derive(Clone, Copy)]
enum Passing {
    /// As the one value that stands for it.
    Value,
    /// As a pointer and some numbers.
    MemRef(Open),
    /// As the only element of a memref of this type, since its bytes are not those of the value that holds it.
    Boxed(Type),
    /// As an integer that holds its encoding, for the same reason.
    Encoded(Element),
}

/// How many of a memref's offset, sizes and strides the host gives.
#[derive(Clone, Copy)]
struct Open {
    offset: usize,
    sizes: usize,
    strides: usize,
}

impl Open {
    fn of(m: &Module, ty: Type) -> Self {
        let count = |numbers: &[i64]| numbers.iter().filter(|&&number| number == DYNAMIC).count();
        let is_strided = matches!(m.type_kind(ty), TypeKind::MemRef { layout: Some(_), .. });
        let (strides, offset) = m.strides_and_offset(ty).filter(|_| is_strided).unwrap_or_default();
        Self {
            offset: count(&[offset]),
            sizes: count(m.shape(ty).unwrap_or_default()),
            strides: count(&strides),
        }
    }
}

struct Argument {
    passing: Passing,
    parameter: Type,
    /// Where Vulkan binds it.
    binding: InterfaceVarAbi,
    is_read_only: bool,
}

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
    m.emit(|e| {
        let described = sources.iter().enumerate().map(|(index, &source)| {
            describe(e, op, index, source)
                .map_err(|reason| NoMatch::from(format!("argument {index}: {reason}")))
        });
        match described.collect::<Result<Vec<_>, _>>().and_then(|all| check_limits(e.target(), &abi, all)) {
            Ok(arguments) => define_kernel(e, op, abi, &arguments, prologue),
            Err(reason) => e.refuse(reason),
        }
    })
}

fn describe(e: Emitter<'_>, function: Op, index: usize, source: Value) -> Result<Argument, NoMatch> {
    let (ty, attrs) = e.read(|m| (m.type_of(source), m.item_attrs(function, ARG_ATTRS, index)));
    let stated = e.read(|m| m.read_attr(m.lookup(attrs, InterfaceVarAbi::NAME)?));
    let mut binding = stated.unwrap_or(InterfaceVarAbi { set: 0, binding: index as u32, class: None });
    let convert = |ty| e.rewrite(|rw| rw.convert_type(ty).map(Types::from_slice));
    let held = convert(ty)?;
    let class = binding.class.take().unwrap_or(StorageClass::StorageBuffer);

    let (passing, parameter) = match e.read(|m| e.settings.chunks(m, ty)) {
        _ if e.read(|m| is_memref(m, ty)) => (Passing::MemRef(e.read(|m| Open::of(m, ty))), held[0]),
        Err(_) => (Passing::Value, held[0]),
        Ok(chunks) if e.target().is_kernel() => match chunks.element() {
            element if held.len() == 1 && e.is_native(element) && element != Element::BOOL => {
                (Passing::Value, held[0])
            }
            element => {
                let bits = Element::Int(element.width().next_power_of_two().max(8));
                if held.len() > 1 || e.read(|m| m.element_type(ty).is_some()) || !e.is_native(bits) {
                    let ty = e.read(|m| m.show_type(ty));
                    return Err(
                        format!("the target has no parameter of type {ty}: pass it in a memref").into()
                    );
                }
                (Passing::Encoded(element), e.value_type(bits))
            }
        },
        Ok(chunks)
            if held.len() == 1
                && held[0] == e.value_type(chunks.element())
                && chunks.element().width() >= 32
                && e.is_native(chunks.element()) =>
        {
            binding.class = Some(class);
            (Passing::Value, held[0])
        }
        Ok(_) => {
            let boxed = e.build(|b| {
                let space = Some(b.to_attr(Case(class)));
                b.intern_type(TypeKind::MemRef {
                    shape: Default::default(),
                    element: ty,
                    layout: None,
                    space,
                })
            });
            (Passing::Boxed(boxed), convert(boxed)?[0])
        }
    };
    let class = e.read(|m| Pointer::of(m, parameter)).map(|pointer| pointer.class);
    if let Some(class @ (StorageClass::Function | StorageClass::Private | StorageClass::Generic)) = class {
        return Err(format!("the host cannot pass memory in {class:?} storage").into());
    }
    let is_read_only = match passing {
        Passing::MemRef(_) => e.read(|m| is_only_read(m, source)),
        _ => matches!(passing, Passing::Boxed(_)),
    };
    Ok(Argument { passing, parameter, binding, is_read_only })
}

/// Whether nothing can write through `memref` or a view of it.
fn is_only_read(m: &Module, memref: Value) -> bool {
    let (mut pending, mut seen) = (vec![memref], rustc_hash::FxHashSet::default());
    while let Some(view) = pending.pop() {
        for each in m.uses(view) {
            let user = each.user;
            let is_harmless = m.has(user, Traits::PURE) || m.has(user, Traits::READS);
            let is_source = m.is::<memref::Copy>(user) && each.index == 0;
            if !(is_harmless || is_source) || m.has(user, Traits::TERMINATOR) {
                return false;
            }
            let views = m.results(user).iter().filter(|&result| is_memref(m, m.type_of(result)));
            pending.extend(views.filter(|&view| seen.insert(view)));
        }
    }
    true
}

fn number_count(arguments: &[Argument]) -> usize {
    let count = |argument: &Argument| match argument.passing {
        Passing::MemRef(open) => open.offset + open.sizes + open.strides,
        _ => 0,
    };
    arguments.iter().map(count).sum()
}

fn check_limits(
    target: &Target,
    abi: &EntryPointAbi,
    arguments: Vec<Argument>,
) -> Result<Vec<Argument>, NoMatch> {
    let (limits, numbers) = (target.limits(), number_count(&arguments));
    let size = abi.workgroup_size.unwrap_or([1; 3]);
    let invocations = size.iter().fold(1u128, |all, &each| all * u128::from(each));
    let problem = if size.iter().zip(limits.workgroup_size).any(|(&size, limit)| size == 0 || size > limit) {
        format!(
            "its workgroup size is {size:?}, but the target allows [1, 1, 1] to {:?}",
            limits.workgroup_size
        )
    } else if invocations > limits.workgroup_invocations.into() {
        let limit = limits.workgroup_invocations;
        format!("its workgroup has {invocations} invocations, but the target allows {limit}")
    } else if target.is_kernel() && arguments.len() + numbers > PARAMETER_LIMIT {
        format!("it needs {} parameters, but SPIR-V allows {PARAMETER_LIMIT}", arguments.len() + numbers)
    } else if !target.is_kernel() && 4 * numbers > limits.push_constant_bytes as usize {
        format!(
            "its dynamic sizes, offsets and strides need {} bytes of push constants, but the target has {}: make \
             some of them static",
            4 * numbers,
            limits.push_constant_bytes
        )
    } else {
        return Ok(arguments);
    };
    Err(problem.into())
}

fn define_kernel(
    e: Emitter<'_>,
    source: Op,
    abi: EntryPointAbi,
    arguments: &[Argument],
    prologue: impl FnOnce(Emitter<'_>),
) {
    let mut parameters: Types = arguments.iter().map(|argument| argument.parameter).collect();
    parameters.extend(std::iter::repeat_n(e.value_type(e.index()), number_count(arguments)));
    let function = define(e, source, &parameters, None, |sources, parameters| {
        // The patterns of the body read the workgroup size from it.
        e.rewrite(|rw| {
            if let Some(function) = rw.scope().and_then(|entry| rw.block_owner(entry)) {
                rw.set_attr(function, EntryPointAbi::NAME, abi);
            }
        });
        receive(e, arguments, sources, parameters);
        prologue(e);
    });
    let is_shader = !e.target().is_kernel();
    e.build(|b| {
        let mut all = Params::new();
        for index in 0..parameters.len() {
            let mut attrs = Attrs::EMPTY;
            match arguments.get(index) {
                Some(argument) if is_shader => {
                    attrs = b.with_attr(attrs, InterfaceVarAbi::NAME, argument.binding)
                }
                None if is_shader => attrs = b.with_attr(attrs, PUSH_CONSTANT, Unit),
                _ => {}
            }
            if arguments.get(index).is_some_and(|argument| argument.is_read_only) {
                attrs = b.with_attr(attrs, NON_WRITABLE, Unit);
            }
            all.push(b.to_attr(attrs));
        }
        if !all.is_empty() {
            b.set_attr(function, ARG_ATTRS, all);
        }
    });
}

/// Gives each of `sources` its value from `parameters`.
fn receive(e: Emitter<'_>, arguments: &[Argument], sources: &[Value], parameters: &[Value]) {
    let size_count =
        |argument: &Argument| if let Passing::MemRef(open) = argument.passing { open.sizes } else { 0 };
    let (mut sizes, mut layouts) =
        parameters[arguments.len()..].split_at(arguments.iter().map(size_count).sum());
    for ((argument, &source), &parameter) in arguments.iter().zip(sources).zip(parameters) {
        match argument.passing {
            Passing::Value => e.map(source, &[parameter]),
            Passing::MemRef(open) => {
                let offset = layouts.split_off(..open.offset).unwrap_or_default();
                let strides = layouts.split_off(..open.strides).unwrap_or_default();
                let sizes = sizes.split_off(..open.sizes).unwrap_or_default();
                e.map(source, &[&[parameter], offset, sizes, strides].concat());
            }
            Passing::Boxed(ty) => e.rewrite(|rw| {
                // The load is converted with the rest of the body.
                let boxed = rw.placeholder(ty);
                rw.map(boxed, &[parameter]);
                let loaded = memref::Load::emit(&mut rw.builder(), boxed, &[]);
                rw.replace_uses(source, loaded);
            }),
            Passing::Encoded(element) => {
                let bits = e.adopt(Element::Int(element.width().next_power_of_two().max(8)), &[parameter]);
                e.set(source, [bits.truncate(element.width()).reinterpret(element)]);
            }
        }
    }
}
