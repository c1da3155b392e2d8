//! What the host does with a device. Everything happens in the program's order, so waiting takes no code.

use indexmap::IndexSet;
use spvlower::dialects::arith::IntPredicate;
use spvlower::dialects::func;
use spvlower::dialects::gpu::{self, Alloc, Dealloc, LaunchFunc, Memcpy, Memset};
use spvlower::ir::{AttrKind, Block, Module, Op, Value};

use super::{Handlers, Side, Step, Translator};
use crate::reference::code::{Action, Id, Launch};
use crate::reference::memory::Lifetime;

pub(super) fn register(h: &mut Handlers) {
    h.ignore(&[gpu::Wait::DEF, gpu::HostRegister::DEF, gpu::HostUnregister::DEF]);
    h.add(|t, op: Alloc| t.allocation_op(op.op(), Lifetime::Heap));
    h.add(|t, op: Dealloc| t.free(op.memref(t.m)));
    h.add(|t, op: Memcpy| t.copy_op(op.src(t.m), op.dst(t.m)));
    h.add(|t, op: Memset| t.fill(op.dst(t.m), op.value(t.m)));
    h.add(|t, op: gpu::SetDefaultDevice| {
        let device = t.slot(op.device(t.m))?;
        let is_first = t.compare_to(IntPredicate::Eq, device, 0);
        t.require(is_first, "asks for device {}, but a run has only device 0", &[device]);
        Ok(())
    });
    h.add(|t, op: gpu::Launch| t.launch(op.op(), &captures(t.m, op.op())));
    h.add(|t, op: LaunchFunc| {
        let AttrKind::Symbol(module, nested) = t.m.attr_kind(op.kernel(t.m)) else {
            return Err("names no kernel".into());
        };
        let module = t.linker.symbol(t.m.symbol_scope(op.op()), *module)?;
        let kernel = nested.iter().try_fold(module, |table, &name| t.linker.symbol(Some(table), name))?;
        t.launch(kernel, op.arguments(t.m))
    });
}

/// The values from outside `launch` that its body uses.
fn captures(m: &Module, launch: Op) -> Vec<Value> {
    let inside = || m.walk(launch).skip(1);
    let is_outside = |&value: &Value| {
        let owner = m.defining_block(value).and_then(|block| m.block_owner(block));
        !owner.is_some_and(|owner| m.ancestors(owner).any(|op| op == launch))
    };
    let used: IndexSet<Value> = inside().flat_map(|op| m.operands(op)).copied().collect();
    used.into_iter().filter(is_outside).collect()
}

impl Translator<'_, '_> {
    pub(super) fn fill(&mut self, memref: Value, element: Value) -> Step {
        let (target, element) = (self.memref(memref)?.to_slots(), self.slots(element)?);
        self.action(Action::Fill { target, element });
        Ok(())
    }

    /// Launches `kernel` with the sizes that the op gives.
    fn launch(&mut self, kernel: Op, arguments: &[Value]) -> Step {
        self.on_host()?;
        let (m, op) = (self.m, self.op);
        if !m.operands_named(op, "cluster_size_x").is_empty() {
            return Err("has clusters, which SPIR-V lacks".into());
        } else if kernel != op && func::signature_of(m, kernel).0 != &m.types_of(arguments)[..] {
            return Err("passes arguments that are not those of its kernel".into());
        }
        let mut field =
            |name: &str| m.operands_named(op, name).first().map(|&value| self.slot(value)).transpose();
        let mut size = |name| field(name)?.ok_or_else(|| String::from("lacks a size"));
        let groups = [size("grid_size_x")?, size("grid_size_y")?, size("grid_size_z")?];
        let group_size = [size("block_size_x")?, size("block_size_y")?, size("block_size_z")?];
        let pool_bytes = field("dynamic_shared_memory_size")?;
        let kinds = arguments.iter().map(|&argument| self.kind(argument)).collect::<Step<_>>()?;
        let (arguments, function) =
            (self.all_slots(arguments)?.into(), self.linker.function(kernel, Side::Device));
        self.action(Action::Launch(Launch {
            function,
            kernel,
            groups,
            group_size,
            pool_bytes,
            kinds,
            arguments,
        }));
        Ok(())
    }

    /// Starts the function that the body of `launch` is. Its parameters are what it captures.
    pub(super) fn launch_prologue(&mut self, launch: gpu::Launch, entry: Block) -> Step {
        self.declare(captures(self.m, launch.op()))?;
        let ids = [Id::Group, Id::Local, Id::GroupCount, Id::GroupSize]
            .into_iter()
            .flat_map(|id| [0, 1, 2].map(id));
        let ids: Vec<_> = ids.map(|id| self.id(id)).collect::<Step<_>>()?;
        let (indices, memrefs) = self.m.args(entry).split_at_checked(ids.len()).ok_or("lacks its ids")?;
        self.set_all(indices.iter().copied(), &ids)?;
        self.attributions(memrefs)
    }
}
