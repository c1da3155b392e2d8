//! The patterns for `gpu`.

mod all_reduce;
mod exchange;
mod function;
mod ids;
mod matrices;
mod modules;
mod printf;
mod reduction;
mod subgroup_reduce;
mod uniformity;
mod visibility;
mod words;
mod workgroup;

pub(crate) use matrices::convert_type as matrix_type;
pub(crate) use modules::ConvertModules;
use rustc_hash::{FxHashMap, FxHashSet};
use spvlower_dialects::gpu;
use spvlower_ir::{Block, Value};
use spvlower_spirv::BuiltIn;
pub(crate) use visibility::finish;
pub(crate) use workgroup::kernel_abi;

use crate::Patterns;

/// What these patterns remember through one conversion.
#[derive(Default)]
pub(crate) struct State {
    /// Each built-in variable's value, loaded at the start of a function.
    built_ins: FxHashMap<(Block, BuiltIn), Value>,
    /// For each source value that was asked about, whether it is the same in all of a workgroup.
    uniform: FxHashMap<Value, bool>,
    /// The entry blocks of the functions that have a `gpu.barrier`.
    with_barriers: FxHashSet<Block>,
    has_matrices: bool,
}

pub(crate) fn populate(patterns: &mut Patterns) {
    ids::populate(patterns);
    matrices::populate(patterns);
    patterns.add(function::lower).add_for(gpu::Return::DEF, crate::func::lower_return);
    patterns.add(exchange::shuffle).add(exchange::rotate).add(exchange::broadcast);
    patterns.add(subgroup_reduce::lower).add(all_reduce::lower).add(printf::lower);
    patterns.add(|_: gpu::Barrier, m| m.emit(workgroup::barrier));
    patterns.add(|_: gpu::DynamicSharedMemory, _| {
        Err("SPIR-V fixes the size of workgroup memory; use a workgroup attribution or memref.alloc".into())
    });
}
