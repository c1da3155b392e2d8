//! A workgroup's size, and its barrier.

use spvlower_ir::def::I32s;
use spvlower_ir::{Module, Op};
use spvlower_spirv::{EntryPointAbi, MemorySemantics, Opcode, Scope};

use crate::Emitter;
use crate::select::is_kernel;

/// The workgroup size that a function states, in either dialect's way.
fn stated_size(m: &Module, function: Op) -> Option<[u32; 3]> {
    let known = |name| {
        let I32s(sizes) = m.attr_as(function, name)?;
        Some(<[i64; 3]>::try_from(&sizes[..]).ok()?.map(|size| size as u32))
    };
    let abi = m.attr_as::<EntryPointAbi>(function, EntryPointAbi::NAME);
    abi.and_then(|abi| abi.workgroup_size)
        .or_else(|| known("known_block_size"))
        .or_else(|| known("gpu.known_block_size"))
}

/// The `spirv.entry_point_abi` of a kernel, with the workgroup size wherever that is stated.
pub(crate) fn kernel_abi(m: &Module, kernel: Op) -> EntryPointAbi {
    let mut abi: EntryPointAbi = m.attr_as(kernel, EntryPointAbi::NAME).unwrap_or_default();
    abi.workgroup_size = stated_size(m, kernel);
    abi
}

/// The size of the workgroups that run the matched op, if that is known now. A shader that states none has 1.
pub(super) fn size(e: Emitter<'_>) -> Option<[u32; 3]> {
    let function = e.rewrite(|rw| rw.block_owner(rw.scope()?))?;
    e.read(|m| {
        stated_size(m, function).or((is_kernel(m, function) && !e.target().is_kernel()).then_some([1; 3]))
    })
}

/// [`size`], for an op that cannot do without it.
pub(super) fn required_size(e: Emitter<'_>) -> [u32; 3] {
    size(e).unwrap_or_else(|| {
        e.refuse("it needs the size of its workgroup; give its kernel a `known_block_size`");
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
    let function = e.rewrite(|rw| rw.scope());
    e.shared(|_, lowering| lowering.gpu.with_barriers.extend(function));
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
