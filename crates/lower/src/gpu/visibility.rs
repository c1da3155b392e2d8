//! Makes a shader's writes visible across its barriers, once the whole module is converted.
//!
//! A barrier orders only the accesses that are marked as shared. In the GLSL450 memory model that is a decoration of
//! the buffer. In the Vulkan one, which cooperative matrices require, it is a flag of each access.

use spvlower_ir::def::Unit;
use spvlower_ir::text::signature::ARG_ATTRS;
use spvlower_ir::{Attrs, Module, Op, Params, Value};
use spvlower_spirv::types::Pointer;
use spvlower_spirv::{
    Case, MemoryAccess, MemoryModel, MemorySemantics, Opcode, Scope, StorageClass, opcode_of, ops,
};

use crate::Lowering;
use crate::func::NON_WRITABLE;
use crate::select::is_kernel;

const COHERENT: &str = "spvlower.coherent";

/// Finishes the `spirv.module` that `lowering` has converted.
pub(crate) fn finish(m: &mut Module, module: Op, lowering: &Lowering) {
    let (state, is_shader) = (&lowering.gpu, !lowering.target().is_kernel());
    let Some(body) = m.body(module).filter(|_| is_shader && m.is::<ops::ModuleOp>(module)) else { return };
    if state.has_matrices {
        return adopt_vulkan_model(m, module);
    }
    let has_barrier = |m: &Module, op| m.body(op).is_some_and(|entry| state.with_barriers.contains(&entry));
    let helpers_have = m.ops(body).any(|op| has_barrier(m, op) && !is_kernel(m, op));
    let kernels = m.ops(body).filter(|&op| is_kernel(m, op) && (helpers_have || has_barrier(m, op)));
    kernels.collect::<Vec<_>>().into_iter().for_each(|kernel| make_coherent(m, kernel));
}

fn class_of(m: &Module, pointer: Value) -> Option<StorageClass> {
    Some(Pointer::of(m, m.type_of(pointer))?.class)
}

/// Decorates the buffers that `kernel` may write.
fn make_coherent(m: &mut Module, kernel: Op) {
    let (Some(mut all), Some(entry)) = (m.attr_as::<Params>(kernel, ARG_ATTRS), m.body(kernel)) else {
        return;
    };
    for (each, parameter) in all.iter_mut().zip(m.args(entry).to_vec()) {
        let attrs = m.read_attr(*each).unwrap_or(Attrs::EMPTY);
        if class_of(m, parameter) == Some(StorageClass::StorageBuffer)
            && m.lookup(attrs, NON_WRITABLE).is_none()
        {
            let attrs = m.with_attr(attrs, COHERENT, Unit);
            *each = m.to_attr(attrs);
        }
    }
    m.set_attr(kernel, ARG_ATTRS, all);
}

/// In this model Device scope is a capability of its own, and QueueFamily means what Device did.
fn adopt_vulkan_model(m: &mut Module, module: Op) {
    let has_barriers = m.walk(module).any(|op| opcode_of(m.def(op)) == Some(Opcode::ControlBarrier));
    m.set_attr(module, "memory_model", Case(MemoryModel::Vulkan));
    for op in m.walk(module).collect::<Vec<_>>() {
        match opcode_of(m.def(op)) {
            Some(Opcode::Load | Opcode::Store) if has_barriers => share(m, op, "memory_access"),
            Some(Opcode::CooperativeMatrixLoadKHR | Opcode::CooperativeMatrixStoreKHR) if has_barriers => {
                share(m, op, "memory_operand");
            }
            Some(Opcode::ControlBarrier) => {
                if let Some(Case(semantics)) = m.attr_as::<Case<MemorySemantics>>(op, "memory_semantics") {
                    let both = MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
                    m.set_attr(op, "memory_semantics", Case(semantics | both));
                }
            }
            _ if m.attr_as(op, "memory_scope") == Some(Case(Scope::Device)) => {
                m.set_attr(op, "memory_scope", Case(Scope::QueueFamily));
            }
            _ => {}
        }
    }
}

fn share(m: &mut Module, access: Op, flags: &str) {
    let class = m.operands(access).first().and_then(|&pointer| class_of(m, pointer));
    if matches!(
        class,
        Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Workgroup)
    ) {
        let own = m.attr_as(access, flags).map_or(MemoryAccess::NONE, |Case(own)| own);
        m.set_attr(access, flags, Case(own | MemoryAccess::NON_PRIVATE_POINTER));
    }
}
