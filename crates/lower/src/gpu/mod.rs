//! The patterns for `gpu`.

mod ids;
mod workgroup;

use rustc_hash::FxHashMap;
use spvlower_dialects::gpu;
use spvlower_ir::{Block, Op, Value};
use spvlower_spirv::BuiltIn;

use crate::Patterns;

/// What these patterns remember through one conversion.
#[derive(Default)]
pub(crate) struct State {
    /// Each built-in variable's value, loaded at the start of a function.
    built_ins: FxHashMap<(Block, BuiltIn), Value>,
    /// For each module, the workgroup size of its kernels, if they agree.
    common_sizes: FxHashMap<Op, Option<[u32; 3]>>,
}

pub(crate) fn populate(patterns: &mut Patterns) {
    ids::populate(patterns);
    patterns.add(|_: gpu::Barrier, m| m.emit(workgroup::barrier));
    patterns.add(|_: gpu::DynamicSharedMemory, _| {
        Err("SPIR-V fixes the size of workgroup memory; use a workgroup attribution or memref.alloc".into())
    });
}
