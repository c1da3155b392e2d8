//! What each argument of a kernel is, and what the kernel does with it.

use spvlower_dialects::func;
use spvlower_ir::def::Effects;
use spvlower_ir::text::signature::ARG_ATTRS;
use spvlower_ir::{DYNAMIC, DiagnosticKind, Op, Use, Value};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::types::Pointer;
use spvlower_spirv::{InterfaceVarAbi, StorageClass};

use super::{Argument, Context, DynamicValue, InterfaceOptions, KernelInterface, Kind, LayoutPart, Slot};
use crate::analysis::{Fence, Layout, Summary, is_memref, shared_buffers};
use crate::profile::{Passing, stored_bits};

/// What an argument has until the slots are assigned.
const UNASSIGNED: Slot = Slot::Block { offset: 0, bytes: 0 };

impl Context<'_> {
    /// Gives `interface` the arguments `values`, and their dynamic values: all sizes, then offsets and strides.
    pub(super) fn add_arguments(
        &self,
        kernel: Op,
        values: &[Value],
        summary: &Summary,
        interface: &mut KernelInterface,
    ) {
        let mut others = Vec::new();
        for (position, &value) in values.iter().enumerate() {
            self.warn_of_attributes(kernel, position, interface);
            match self.argument(position, value) {
                Ok(argument) => interface.arguments.push(argument),
                Err(problem) => {
                    interface.problems.push(problem.about(format_args!("argument {position}")));
                    continue;
                }
            }
            let layout = is_memref(self.m, self.m.type_of(value)).then(|| self.layout(value).ok()).flatten();
            for part in layout.iter().flat_map(|layout| open_parts(layout)) {
                let list =
                    if let LayoutPart::Size(_) = part { &mut interface.dynamic_values } else { &mut others };
                list.push(DynamicValue { argument: position, part, slot: UNASSIGNED });
            }
        }
        interface.dynamic_values.append(&mut others);
        self.find_coherent(kernel, summary, interface);
    }

    fn layout(&self, memref: Value) -> Result<std::rc::Rc<Layout>, NoMatch> {
        self.analyses.layout(self.m, self.profile, self.m.type_of(memref))
    }

    fn argument(&self, position: usize, value: Value) -> Result<Argument, NoMatch> {
        let (m, ty) = (self.m, self.m.type_of(value));
        let mut argument = Argument {
            position,
            ty,
            slot: UNASSIGNED,
            element_bits: None,
            span: None,
            reads: true,
            writes: false,
            value,
            kind: Kind::Opaque(None),
            is_coherent: false,
        };
        if is_memref(m, ty) {
            let (layout, usage) = (self.layout(value)?, self.analyses.usage(m, value));
            check_passable(&layout, self.profile.consumer.passing)?;
            argument.kind = Kind::MemRef(layout.class);
            (argument.element_bits, argument.span) = (Some(layout.element_bits()), layout.span());
            (argument.reads, argument.writes) = (usage.reads, usage.writes);
        } else if let Ok(chunks) = self.profile.chunks(m, ty) {
            argument.kind = Kind::Number(chunks);
            argument.element_bits = Some(u64::from(stored_bits(chunks.element())) * chunks.lanes() as u64);
        } else {
            let pointer = Pointer::of(m, self.profile.stand_ins.get(&ty).copied().unwrap_or(ty));
            argument.kind = Kind::Opaque(pointer.map(|pointer| pointer.class));
            argument.writes = pointer.is_some_and(|pointer| pointer.class != StorageClass::Uniform);
        }
        Ok(argument)
    }

    /// Of the attributes in our own namespaces, a kernel's argument takes only a few.
    fn warn_of_attributes(&self, kernel: Op, position: usize, interface: &mut KernelInterface) {
        let m = self.m;
        let known = [InterfaceVarAbi::NAME, InterfaceOptions::AS_PUSH_CONSTANT, InterfaceOptions::SPEC_ID];
        let names =
            m.entries(m.item_attrs(kernel, ARG_ATTRS, position)).iter().map(|entry| m.str(entry.name));
        let ours = names.filter(|name| name.starts_with("spirv.") || name.starts_with("spvlower."));
        for name in ours.filter(|name| !known.contains(name)) {
            let name = name.escape_debug();
            let problem = format!("has `{name}` on argument {position}, where it has no effect");
            let cure = format!("an argument takes `{}`", known.join("`, `"));
            interface
                .warnings
                .push(m.error(kernel, problem).note(cure).with_kind(DiagnosticKind::IgnoredAttribute));
        }
    }

    /// Finds the buffers whose accesses a barrier or an atomic update has to order.
    fn find_coherent(&self, kernel: Op, summary: &Summary, interface: &mut KernelInterface) {
        let m = self.m;
        let is_buffer = |argument: &Argument| matches!(argument.kind, Kind::MemRef(_));
        let has_atomics = |argument: &Argument| !self.analyses.usage(m, argument.value).atomics.is_empty();
        let mut buffers = interface.arguments.iter().filter(|argument| is_buffer(argument));
        let is_ordered = summary.fences_buffers || buffers.any(has_atomics);
        // In the Vulkan memory model, which matrices bring, it is each access that says so and not its buffer.
        if !is_ordered || self.profile.consumer.passing != Passing::Descriptors || self.has_vulkan_model {
            return;
        }
        let shared = shared_buffers(m, kernel, |op| self.orders_buffers(op));
        // What is written through one argument may be read through any that overlaps it.
        let are_all_shared = interface.may_overlap && interface.arguments.iter().any(|each| each.writes);
        for argument in &mut interface.arguments {
            argument.is_coherent = match argument.kind {
                Kind::Opaque(_) => argument.writes,
                Kind::MemRef(_) => are_all_shared || shared.contains(&argument.value),
                Kind::Number(_) => false,
            };
        }
    }

    fn orders_buffers(&self, op: Op) -> bool {
        let m = self.m;
        let is_atomic =
            |index| m.effects(Use { user: op, index }).is_some_and(|each| each.contains(Effects::ATOMIC));
        let callee = m.cast::<func::Call>(op).and_then(|call| self.calls.by_name.get(&call.callee(m).0));
        Fence::of(m, op).is_some_and(|fence| fence.buffers)
            || callee.is_some_and(|callee| self.summaries[callee.index()].fences_buffers)
            || (0..m.operands(op).len()).any(is_atomic)
    }
}

fn check_passable(layout: &Layout, passing: Passing) -> Result<(), NoMatch> {
    use StorageClass::{Function, Generic, Private, Uniform, Workgroup};
    match layout.class {
        _ if !layout.is_ranked => {
            Err("a kernel's argument needs a rank; use a memref such as memref<?x?xf32>".into())
        }
        Uniform if layout.span().is_none() => {
            Err("a uniform buffer needs a static size and layout; use a storage buffer".into())
        }
        Workgroup if passing == Passing::Descriptors => {
            Err("a shader's workgroup memory needs a static size and no layout; allocate it in the kernel"
                .into())
        }
        class @ (Function | Private | Generic) => {
            let cure = "allocate it in the kernel, or leave the `gpu.launch` to be outlined here";
            Err(format!("the host cannot pass memory in {class:?} storage; {cure}").into())
        }
        _ => Ok(()),
    }
}

/// The numbers that `layout` leaves open, in the order in which values stand for them.
fn open_parts(layout: &Layout) -> impl Iterator<Item = LayoutPart> {
    let dims = 0..layout.sizes.len();
    let parts =
        dims.clone().map(LayoutPart::Size).chain([LayoutPart::Offset]).chain(dims.map(LayoutPart::Stride));
    parts.zip(layout.numbers()).filter(|&(_, number)| number == DYNAMIC).map(|(part, _)| part)
}
