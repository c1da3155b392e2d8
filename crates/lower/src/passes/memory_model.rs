//! Moves a finished shader to the Vulkan memory model, which cooperative matrices require.
//!
//! A barrier or an atomic update orders only the accesses that are marked as shared. In the GLSL450 memory model that is
//! a decoration of the buffer. In this one it is a flag of each access.

use spvlower_ir::{Module, Op, Value};
use spvlower_spirv::types::Pointer;
use spvlower_spirv::{
    Case, MemoryAccess, MemoryModel, MemorySemantics, Opcode, Scope, StorageClass, opcode_of,
};

fn class_of(m: &Module, pointer: Value) -> Option<StorageClass> {
    Some(Pointer::of(m, m.type_of(pointer))?.class)
}

/// In this model Device scope is a capability of its own, and QueueFamily means what Device did.
pub(super) fn adopt_vulkan_model(m: &mut Module, module: Op) {
    let synchronizes = m.walk(module).any(|op| m.attr(op, "memory_scope").is_some());
    m.set_attr(module, "memory_model", Case(MemoryModel::Vulkan));
    for op in m.walk(module).collect::<Vec<_>>() {
        match opcode_of(m.def(op)) {
            Some(Opcode::Load | Opcode::Store) if synchronizes => share(m, op, "memory_access"),
            Some(Opcode::CooperativeMatrixLoadKHR | Opcode::CooperativeMatrixStoreKHR) if synchronizes => {
                share(m, op, "memory_operand");
            }

            _ if m.attr_as(op, "memory_scope") == Some(Case(Scope::Device)) => {
                m.set_attr(op, "memory_scope", Case(Scope::QueueFamily));
                publish(m, op);
            }
            _ => publish(m, op),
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

/// Lets an op that acquires and releases make the shared accesses around it available and visible.
fn publish(m: &mut Module, op: Op) {
    for name in ["memory_semantics", "semantics", "equal_semantics"] {
        if let Some(Case(semantics)) = m.attr_as::<Case<MemorySemantics>>(op, name)
            && semantics.contains(MemorySemantics::ACQUIRE_RELEASE)
        {
            m.set_attr(
                op,
                name,
                Case(semantics | MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE),
            );
        }
    }
}
