//! The patterns for `gpu`.

mod all_reduce;
mod exchange;
mod function;
mod ids;
mod matrices;

mod printf;
mod reduction;
mod subgroup_reduce;

mod words;

use spvlower_dialects::gpu;

use crate::analysis::Fence;
use crate::emit::Patterns;

pub(crate) fn populate(patterns: &mut Patterns) {
    ids::populate(patterns);
    matrices::populate(patterns);
    patterns.add(function::lower).add_for(gpu::Return::DEF, crate::patterns::func::lower_return);
    patterns.add(exchange::shuffle).add(exchange::rotate).add(exchange::broadcast);
    patterns.add(subgroup_reduce::lower).add(all_reduce::lower).add(printf::lower);
    patterns.add_for(gpu::Barrier::DEF, |op, m| {
        let fence = Fence::of(&m, op).ok_or("it is no barrier")?;
        m.emit(|e| e.barrier(fence))
    });
    patterns.refuse(
        gpu::DynamicSharedMemory::DEF,
        "SPIR-V fixes the size of workgroup memory, so the pass `allocate-shared-memory` must find it first",
    );
}
