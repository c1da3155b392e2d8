//! A workgroup's size, and its barrier.

use spvlower_ir::def::I32s;
use spvlower_ir::{Module, Op};
use spvlower_spirv::{EntryPointAbi, MemorySemantics, Opcode, Scope};

use crate::Emitter;
use crate::select::is_kernel;

/// The workgroup size that a function states, in either dialect's way.
pub(super) fn stated_size(m: &Module, function: Op) -> Option<[u32; 3]> {
    let known = |name| {
        let I32s(sizes) = m.attr_as(function, name)?;
        Some(<[i64; 3]>::try_from(&sizes[..]).ok()?.map(|size| size as u32))
    };
    let abi = m.attr_as::<EntryPointAbi>(function, EntryPointAbi::NAME);
    abi.and_then(|abi| abi.workgroup_size)
        .or_else(|| known("known_block_size"))
        .or_else(|| known("gpu.known_block_size"))
}

/// The size of the workgroups that run the matched op, if that is known now. A shader that states none has 1.
pub(super) fn size(e: Emitter<'_>) -> Option<[u32; 3]> {
    let unstated = (!e.target().is_kernel()).then_some([1; 3]);
    let function = e.rewrite(|rw| rw.block_owner(rw.scope()?))?;
    e.shared(|m, lowering| {
        let own = stated_size(m, function);
        if is_kernel(m, function) || own.is_some() {
            return own.or(unstated);
        }
        let module = m.parent(function)?;
        *lowering.gpu.common_sizes.entry(module).or_insert_with(|| {
            let kernels = m.ops(m.body(module)?).filter(|&op| is_kernel(m, op));
            let mut sizes = kernels.map(|kernel| stated_size(m, kernel).or(unstated));
            sizes.next()?.filter(|&first| sizes.all(|other| other == Some(first)))
        })
    })
}

/// [`size`], for an op that cannot do without it.
pub(super) fn required_size(e: Emitter<'_>) -> [u32; 3] {
    size(e).unwrap_or_else(|| {
        e.refuse(
            "it needs the size of its workgroup; state one `known_block_size` for the kernels that reach it",
        );
        [1; 3]
    })
}

/// Waits for the workgroup, and orders its accesses to workgroup memory and to buffers.
pub(super) fn barrier(e: Emitter<'_>) {
    let buffers = match e.target().is_kernel() {
        true => MemorySemantics::CROSS_WORKGROUP_MEMORY,
        false => MemorySemantics::UNIFORM_MEMORY,
    };
    barrier_on(e, MemorySemantics::WORKGROUP_MEMORY | buffers);
}

pub(super) fn barrier_on(e: Emitter<'_>, memory: MemorySemantics) {
    // OpenCL 1.2 has only the one ordering, and Vulkan only the other.
    let ordering = match e.target().is_kernel() {
        true => MemorySemantics::SEQUENTIALLY_CONSISTENT,
        false => MemorySemantics::ACQUIRE_RELEASE,
    };
    let operands = [Scope::Workgroup.into(), Scope::Workgroup.into(), (ordering | memory).into()];
    e.instruction(Opcode::ControlBarrier, None, &operands);
}
