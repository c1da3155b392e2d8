//! Where an invocation is, and its workgroup: built-in variables, the workgroup's size, and its barrier.

use spvlower_ir::def::SymbolRef;
use spvlower_ir::{DiagnosticKind, Type};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::ops::ReferenceOf;
use spvlower_spirv::{BuiltIn, MemorySemantics, Opcode, Scope, StorageClass, types};

use super::{Emitter, Num};
use crate::analysis::{Fence, stated_size};
use crate::profile::{Element, NumType, Passing};

/// A built-in variable, and what a module calls it.
#[derive(Clone, Copy)]
pub(crate) struct Variable(BuiltIn, &'static str);

macro_rules! variables {
    ($($constant:ident = $built_in:ident;)*) => {$(
        pub(crate) const $constant: Variable = Variable(BuiltIn::$built_in, stringify!($built_in));
    )*};
}

variables! {
    THREAD_ID = LocalInvocationId;
    BLOCK_ID = WorkgroupId;
    GLOBAL_ID = GlobalInvocationId;
    BLOCK_DIM = WorkgroupSize;
    GRID_DIM = NumWorkgroups;
    LANE_ID = SubgroupLocalInvocationId;
    SUBGROUP_ID = SubgroupId;
    SUBGROUP_SIZE = SubgroupSize;
    SUBGROUP_COUNT = NumSubgroups;
}

impl Variable {
    /// A variable of subgroups, which is an `i32` on both APIs.
    pub fn scalar(self, e: Emitter<'_>) -> Num<'_> {
        self.load(e, Element::I32.into())
    }

    /// One of three numbers, which are as wide as an address where there are addresses.
    pub fn along(self, e: Emitter<'_>, axis: usize) -> Num<'_> {
        let is_size_t = e.consumer().has_physical_addressing && e.is_native(e.index());
        if e.consumer().has_physical_addressing && !is_size_t {
            warn_of_narrow_ids(e);
        }
        self.load(e, NumType::new(if is_size_t { e.index() } else { Element::I32 }, 3)).lane(axis)
    }

    fn load(self, e: Emitter<'_>, ty: NumType) -> Num<'_> {
        let (Self(built_in, name), value_type) = (self, e.value_type(ty));
        let key = e.rewrite(|rw| rw.scope()).map(|entry| (entry, built_in));
        let known = e.shared(|_, lowering| lowering.built_ins.get(&key?).copied());
        let value = known.unwrap_or_else(|| {
            let pointer = e.build(|b| types::pointer(b, value_type, StorageClass::Input));
            let value = e.at_function_start(|| {
                let variable = e.shared_variable(name, pointer, |m, new| new.set_built_in(m, built_in));
                e.value(Opcode::Load, value_type, &[variable])
            });
            e.shared(|_, lowering| lowering.built_ins.extend(key.map(|key| (key, value))));
            value
        });
        e.adopt(ty, &[value])
    }
}

/// Many drivers take such a module all the same, so this is no error.
#[cold]
fn warn_of_narrow_ids(e: Emitter<'_>) {
    e.rewrite(|rw| {
        let kind = DiagnosticKind::MissingCapability("Int64".into());
        if !rw.warnings().iter().any(|earlier| earlier.kind == kind) {
            let problem = "reads 32 bits where OpenCL has a 64-bit size_t, since the target lacks Int64; \
                           a driver may fail on that";
            let warning = rw.error(rw.op(), problem).with_kind(kind);
            rw.warn(warning);
        }
    });
}

impl<'e> Emitter<'e> {
    /// The size of the workgroups that run the matched op, if that is known now.
    pub(crate) fn workgroup_size(self) -> Option<[u32; 3]> {
        self.rewrite(|rw| match &rw.converter().kernel {
            Some(kernel) => kernel.workgroup_size,
            None => stated_size(rw, rw.block_owner(rw.scope()?)?),
        })
    }

    /// The invocation's position in its workgroup.
    pub(crate) fn thread_id(self, axis: usize) -> Num<'e> {
        match self.workgroup_size() {
            Some(size) if size[axis] == 1 => self.constant(Element::I32, 0),
            _ => THREAD_ID.along(self, axis),
        }
    }

    /// The size of the workgroup along an axis, whoever sets it.
    pub(crate) fn block_dim(self, axis: usize) -> Num<'e> {
        let constants = self.shared(|_, lowering| lowering.kernel.as_ref().and(lowering.size_constants));
        match (self.workgroup_size(), constants) {
            (Some(size), _) => self.constant(Element::I32, size[axis]),
            (None, Some(names)) => {
                let size = self.build(|b| ReferenceOf::emit(b, Type::I32, SymbolRef(names[axis])));
                self.adopt(Element::I32, &[size])
            }
            _ if self.consumer().passing == Passing::Parameters => BLOCK_DIM.along(self, axis),
            _ => {
                let problem = "it needs the size of its workgroup; give its kernel a `known_block_size`";
                self.refuse(NoMatch::new(problem).with_kind(DiagnosticKind::WorkgroupSize));
                self.constant(Element::I32, 1)
            }
        }
    }

    /// Waits for the workgroup, and orders its accesses to the memory that `fence` names.
    pub(crate) fn barrier(self, fence: Fence) {
        // OpenCL 1.2 has only the one ordering, and Vulkan only the other.
        let (ordering, buffers) = match self.consumer().has_physical_addressing {
            true => (MemorySemantics::SEQUENTIALLY_CONSISTENT, MemorySemantics::CROSS_WORKGROUP_MEMORY),
            false => (MemorySemantics::ACQUIRE_RELEASE, MemorySemantics::UNIFORM_MEMORY),
        };
        let mut semantics = MemorySemantics::empty();
        semantics.set(buffers, fence.buffers);
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, fence.workgroup_memory);
        // An ordering needs some memory to order.
        semantics.set(ordering, fence.buffers || fence.workgroup_memory);
        let operands = [Scope::Workgroup.into(), Scope::Workgroup.into(), semantics.into()];
        self.instruction(Opcode::ControlBarrier, None, &operands);
    }
}
