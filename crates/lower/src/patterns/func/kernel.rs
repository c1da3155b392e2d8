//! Lowers a kernel as its interface says.
//!
//! What has a binding or is a parameter of the entry point becomes a parameter of the new function, in order. For
//! Vulkan, `spirv-lower-abi-attrs` then makes variables of those. All else is read at the start of the body.

use spvlower_dialects::func;
use spvlower_ir::def::{Symbol, SymbolRef, Unit};
use spvlower_ir::text::signature::ARG_ATTRS;
use spvlower_ir::{Attrs, Module, Op, Params, Type, Types, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};
use spvlower_spirv::ops::{AddressOf, GlobalVariable, ReferenceOf, SpecConstant};
use spvlower_spirv::types::Pointer;
use spvlower_spirv::{EntryPointAbi, InterfaceVarAbi, Opcode, StorageClass};

use super::define;
use crate::analysis::stated_grid_size;
use crate::emit::{Emitter, Matcher, Num, Place, memory};
use crate::interface::{Argument, Block, KernelInterface, Kind, Slot};
use crate::profile::{Chunks, Element, stored_bits};

/// Lowers a function-like op as a kernel. `prologue` gives values to any further arguments of its entry block.
pub(crate) fn lower_kernel(op: Op, m: Matcher<'_>, prologue: impl FnOnce(Emitter<'_>)) -> Outcome {
    let is_sound = m.body(op).is_some() && func::signature_of(&m, op).1.is_empty();
    let interface = m.lowering().interfaces.of(op).filter(|_| is_sound);
    let interface = interface.ok_or("a kernel needs a body, and may return nothing")?;
    let mut abi: EntryPointAbi = m.attr_as(op, EntryPointAbi::NAME).unwrap_or_default();
    abi.workgroup_size = interface.workgroup_size;
    // After a refusal the body is converted all the same, so that one run reports every error.
    m.emit(|e| {
        interface.problems.iter().for_each(|problem| e.refuse(problem.clone()));
        e.shared(|b, lowering| {
            interface.warnings.iter().for_each(|warning| b.warn(warning.clone()));
            lowering.analyses.ranges.workgroup_size = interface.workgroup_size;
            lowering.analyses.ranges.grid_size = stated_grid_size(b, op);
            lowering.kernel = Some(interface.clone());
            lowering.is_second_half = false;
        });
        let (types, attrs): (Types, Vec<Attrs>) = parameters(e, &interface).into_iter().unzip();
        let mut defined = None;
        define(e, op, &types, None, |function, _, parameters| {
            e.build(|b| b.set_attr(function, EntryPointAbi::NAME, abi));
            let block = interface.block.map(|block| declare_block(e, &interface, block));
            Receiver { e, parameters, block }.receive(&interface);
            prologue(e);
            defined = Some((function, Values::from_slice(parameters)));
        });
        if let Some((function, parameters)) = defined.filter(|_| !attrs.is_empty()) {
            set_parameter_attrs(e, function, &parameters, attrs, &interface);
        }
        e.shared(|_, lowering| {
            // A helper may be called by kernels of any shape.
            let ranges = &mut lowering.analyses.ranges;
            (lowering.kernel, ranges.workgroup_size, ranges.grid_size) = (None, None, None);
        });
    })
}

/// Whether a buffer is `Aliased` is known only once the body has been converted.
fn set_parameter_attrs(
    e: Emitter<'_>,
    function: Op,
    parameters: &[Value],
    attrs: Vec<Attrs>,
    interface: &KernelInterface,
) {
    let finish = |(&parameter, attrs): (&Value, Attrs)| {
        let is_aliased = memory::finish_aliases(e, parameter, interface.may_overlap);
        e.build(|b| {
            let attrs = if is_aliased { b.with_attr(attrs, "spvlower.aliased", Unit) } else { attrs };
            b.to_attr(attrs)
        })
    };
    let all: Params = parameters.iter().zip(attrs).map(finish).collect();
    e.build(|b| b.set_attr(function, ARG_ATTRS, all));
}

fn is_parameter(slot: Slot) -> bool {
    matches!(slot, Slot::Binding { .. } | Slot::Parameter { .. })
}

/// The type and the attributes of each parameter.
fn parameters(e: Emitter<'_>, interface: &KernelInterface) -> Vec<(Type, Attrs)> {
    let mut all = Vec::new();
    for argument in interface.arguments.iter().filter(|argument| is_parameter(argument.slot)) {
        let ty = parameter_type(e, argument).unwrap_or_else(|reason| {
            e.refuse(reason.about(format_args!("argument {}", argument.position)));
            Type::I32
        });
        all.push((ty, e.build(|b| parameter_attrs(b, argument, ty, e.consumer().is_naga))));
    }
    let numbers = interface.dynamic_values.iter().filter(|value| is_parameter(value.slot));
    all.extend(numbers.map(|_| (e.value_type(e.profile().index_parameter()), Attrs::EMPTY)));
    all
}

fn parameter_type(e: Emitter<'_>, argument: &Argument) -> Result<Type, NoMatch> {
    let converted = e.rewrite(|rw| rw.convert_type(argument.ty).map(Types::from_slice))?;
    let no_parameter = || {
        let ty = e.read(|m| m.show_type(argument.ty));
        NoMatch::new(format!("the target has no parameter of type {ty}: pass it in a memref"))
    };
    match (argument.kind, argument.slot) {
        (Kind::MemRef(class), _) => {
            e.shared(|m, lowering| memory::argument_pointer(m, lowering, argument, class))
        }
        (Kind::Number(chunks), _) if is_passed_as_held(e, argument, chunks) => Ok(converted[0]),
        (Kind::Number(_), Slot::Binding { class, .. }) => {
            e.shared(|m, lowering| memory::buffer_type(m, lowering, argument.ty, class))
        }
        (Kind::Number(chunks), _) if chunks.lanes() == 1 && e.is_native(container(chunks.element())) => {
            Ok(e.value_type(container(chunks.element())))
        }
        (Kind::Number(chunks), Slot::Parameter { bytes, .. }) => e
            .build(|b| memory::by_value_type(b, e.profile(), chunks.element(), bytes))
            .ok_or_else(no_parameter),
        (Kind::Opaque(_), _) if converted.len() == 1 => Ok(converted[0]),
        _ => Err(no_parameter()),
    }
}

/// Whether the bytes that the host passes are those of the one SPIR-V value that stands for a number.
fn is_passed_as_held(e: Emitter<'_>, argument: &Argument, chunks: Chunks) -> bool {
    let element = chunks.element();
    let fits = match argument.slot {
        // A buffer may lack a narrow type that the target computes in, and would pad a vector.
        Slot::Binding { .. } => chunks.lanes() == 1 && element.width() >= 32,
        _ => chunks.count() == 1 && element != Element::BOOL,
    };
    fits && e.is_native(element)
}

/// The integer that has as many bytes as `element` takes.
fn container(element: Element) -> Element {
    Element::Int(element.width().next_power_of_two().max(8))
}

/// What `spirv-lower-abi-attrs` reads. MLIR refuses the spellings of these decorations that start with `spirv.`.
fn parameter_attrs(m: &mut Module, argument: &Argument, ty: Type, is_naga: bool) -> Attrs {
    let (mut attrs, is_pointer) = (Attrs::EMPTY, Pointer::of(m, ty).is_some());
    let mut is_buffer = false;
    if let Slot::Binding { set, binding, class } = argument.slot {
        // MLIR lets only a scalar state its class, so any other value leaves out the usual one.
        let states_class = !is_pointer && (m.bit_width(ty).is_some() || class != StorageClass::StorageBuffer);
        let abi = InterfaceVarAbi { set, binding, class: states_class.then_some(class) };
        attrs = m.with_attr(attrs, InterfaceVarAbi::NAME, abi);
        // wgpu's buffers are all coherent within a workgroup, and it refuses a launch in which two overlap.
        is_buffer = class == StorageClass::StorageBuffer && !is_naga;
    }
    let decorations = [
        (
            "spvlower.non_writable",
            is_pointer && !argument.writes && !matches!(argument.kind, Kind::Opaque(_)),
        ),
        ("spvlower.coherent", is_buffer && argument.is_coherent),
    ];
    for (name, _) in decorations.into_iter().filter(|&(_, holds)| holds) {
        attrs = m.with_attr(attrs, name, Unit);
    }
    attrs
}

/// Adds the variable of the push constants, or of the uniform buffer that takes their place, and returns its address.
fn declare_block(e: Emitter<'_>, interface: &KernelInterface, block: Block) -> Value {
    let class = if block.binding.is_some() { StorageClass::Uniform } else { StorageClass::PushConstant };
    let pointer = e.build(|b| memory::words_pointer(b, e.profile(), class, block.bytes));
    let stem = e.read(|m| format!("{}_values", m.str(interface.name)));
    let (_, name) = e.define(&stem, |b, name| {
        let variable = GlobalVariable::build(b, Symbol(name), pointer);
        block.binding.into_iter().for_each(|binding| variable.bind(b, 0, binding));
        variable.op()
    });
    e.build(|b| AddressOf::emit(b, pointer, SymbolRef(name)))
}

/// Gives the source arguments their values, at the start of the body.
struct Receiver<'e, 'p> {
    e: Emitter<'e>,
    /// Those that are not taken yet.
    parameters: &'p [Value],
    block: Option<Value>,
}

impl<'e> Receiver<'e, '_> {
    fn receive(mut self, interface: &KernelInterface) {
        let e = self.e;
        let count = interface.arguments.last().map_or(0, |last| last.position + 1);
        let mut memrefs = vec![Values::new(); count];
        for argument in &interface.arguments {
            let parameter = self.next_parameter(argument.slot);
            match (argument.kind, argument.slot, parameter) {
                (Kind::Number(chunks), ..) => self.receive_number(argument, chunks, parameter),
                (_, Slot::Block { offset, .. }, _) => {
                    memrefs[argument.position].extend(self.address(argument, offset))
                }
                (Kind::MemRef(_), _, Some(pointer)) => {
                    memory::allow_aliases(e, argument, pointer);
                    memrefs[argument.position].push(pointer);
                }
                _ => memrefs[argument.position].extend(parameter),
            }
        }
        // The sizes of all memrefs come first, so each memref's own numbers are in the order that it takes them in.
        for value in &interface.dynamic_values {
            let number = match value.slot {
                Slot::Block { offset, .. } => self.in_block(offset, e.index()).load(),
                slot => {
                    let passed = e.adopt(e.profile().index_parameter(), self.next_parameter(slot).as_slice());
                    passed.sext(e.index().width())
                }
            };
            memrefs.get_mut(value.argument).into_iter().for_each(|all| all.extend(number.values()));
        }
        for argument in
            interface.arguments.iter().filter(|argument| !matches!(argument.kind, Kind::Number(_)))
        {
            e.map(argument.value, &memrefs[argument.position]);
        }
    }

    fn next_parameter(&mut self, slot: Slot) -> Option<Value> {
        is_parameter(slot).then(|| self.parameters.split_off_first().copied())?
    }

    fn in_block(&self, offset: u32, element: Element) -> Place<'e> {
        Place::start(self.e, self.block, element).advanced(offset * 8 / stored_bits(element))
    }

    /// The pointer to a memref whose address is at `offset`. As two words, it needs no 64-bit integers.
    fn address(&self, argument: &Argument, offset: u32) -> Option<Value> {
        let (e, class) = (self.e, StorageClass::PhysicalStorageBuffer);
        let pointer = e.shared(|m, lowering| memory::argument_pointer(m, lowering, argument, class));
        let words = e.vector(&self.in_block(offset, Element::I32).load_lanes(2));
        Some(e.value(Opcode::Bitcast, pointer.map_err(|reason| e.refuse(reason)).ok()?, &[words.value()]))
    }

    fn receive_number(&self, argument: &Argument, chunks: Chunks, parameter: Option<Value>) {
        let (e, old, element) = (self.e, argument.value, chunks.element());
        let from_bits = |bits: Num<'e>| bits.truncate(element.width()).reinterpret(element);
        match (argument.slot, parameter) {
            (_, Some(parameter)) if is_passed_as_held(e, argument, chunks) => e.map(old, &[parameter]),
            // The host may set a constant that goes unused, and wgpu then wants it to exist.
            (Slot::Specialization { id, .. }, _) => {
                let is_own_type = element.width() >= 32 && e.is_native(element);
                let number = spec_constant(
                    e,
                    id,
                    if is_own_type { element } else { Element::Int(element.width().next_multiple_of(32)) },
                );
                e.set(old, [if is_own_type { number } else { from_bits(number) }]);
            }
            _ if !e.read(|m| m.is_used(old)) => {}
            (Slot::Block { offset, .. }, _) => {
                e.set_lanes(old, &self.in_block(offset, element).load_lanes(chunks.lanes()))
            }
            (Slot::Binding { .. }, _) => {
                e.set_lanes(old, &Place::start(e, parameter, element).load_lanes(chunks.lanes()))
            }
            _ if chunks.lanes() == 1 && e.is_native(container(element)) => {
                e.set(old, [from_bits(e.adopt(container(element), parameter.as_slice()))])
            }
            (_, Some(copy)) if e.read(|m| Pointer::of(m, m.type_of(copy)).is_some()) => {
                e.set_lanes(old, &Place::start(e, parameter, element).load_lanes(chunks.lanes()))
            }
            // It has been refused.
            _ => {}
        }
    }
}

/// A new specialization constant, which is 0 unless the host sets it.
fn spec_constant(e: Emitter<'_>, id: u32, element: Element) -> Num<'_> {
    let ty = e.value_type(element);
    let (_, name) = e.define("argument", |b, name| {
        let zero = b.elements_attr(ty, &[0]);
        let constant = SpecConstant::build(b, Symbol(name), zero).op();
        b.set_attr(constant, "spec_id", id);
        constant
    });
    e.adopt(element, &[e.build(|b| ReferenceOf::emit(b, ty, SymbolRef(name)))])
}
