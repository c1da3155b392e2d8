//! Which functions are kernels, which modules hold them, and what a kernel states about itself.

use spvlower_dialects::{func, gpu};
use spvlower_ir::def::I32s;
use spvlower_ir::{Module, Op, Traits, Type, TypeKind};
use spvlower_spirv::{EntryPointAbi, ops};

/// On a kernel: the workgroup size that all its launches give, or `unit` if they do not agree on a constant.
pub(crate) const LAUNCH_SIZE: &str = "spvlower.launch_size";
/// On a kernel: the bytes of dynamic shared memory that all its launches give.
pub(crate) const LAUNCH_SHARED_BYTES: &str = "spvlower.launch_shared_bytes";
/// On a kernel: the symbol that it had in the input, with the modules around it.
pub(crate) const SOURCE_SYMBOL: &str = "spvlower.source";

/// Whether `op` is a `gpu.func ... kernel`, or another function with `spirv.entry_point_abi`.
pub(crate) fn is_kernel(m: &Module, op: Op) -> bool {
    match m.cast::<gpu::Func>(op) {
        Some(function) => function.is_kernel(m),
        None => m.has(op, Traits::SYMBOL) && m.attr(op, EntryPointAbi::NAME).is_some(),
    }
}

pub(crate) fn is_function(m: &Module, op: Op) -> bool {
    m.is::<func::Func>(op) || m.is::<gpu::Func>(op)
}

#[inline]
pub(crate) fn is_memref(m: &Module, ty: Type) -> bool {
    matches!(m.type_kind(ty), TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. })
}

/// Whether `op` is on its way into a binary. Elsewhere a conversion is partial, and later passes may mend what it leaves.
pub(crate) fn is_in_spirv_module(m: &Module, op: Op) -> bool {
    m.symbol_scope(op).is_some_and(|module| m.is::<ops::ModuleOp>(module))
}

/// The ops directly in the body of `op`.
pub(crate) fn children(m: &Module, op: Op) -> impl Iterator<Item = Op> {
    m.body(op).into_iter().flat_map(|body| m.ops(body))
}

/// `root` and the modules under it, in the order of the text. Functions are not looked into.
pub(crate) fn modules(m: &Module, root: Op) -> Vec<Op> {
    let (mut found, mut next) = (Vec::new(), Some(root));
    while let Some(op) = next {
        found.extend(Some(op).filter(|_| m.has(op, Traits::SYMBOL_TABLE)));
        next = if is_function(m, op) { m.walk_past(op, root) } else { m.walk_step(op, root) };
    }
    found
}

/// Those of the [`modules`] that have a kernel. The rest is host code.
pub(crate) fn device_modules(m: &Module, root: Op) -> Vec<Op> {
    let mut found = modules(m, root);
    found.retain(|&module| children(m, module).any(|op| is_kernel(m, op)));
    found
}

/// The three sizes in the attribute of `op` called `name`.
pub(crate) fn three_sizes(m: &Module, op: Op, name: &str) -> Option<[u32; 3]> {
    let I32s(sizes) = m.attr_as(op, name)?;
    Some(<[i64; 3]>::try_from(&sizes[..]).ok()?.map(|size| size as u32))
}

/// The number of workgroups that a function states.
pub(crate) fn stated_grid_size(m: &Module, function: Op) -> Option<[u32; 3]> {
    let stated = three_sizes(m, function, "known_grid_size")
        .or_else(|| three_sizes(m, function, "gpu.known_grid_size"));
    // An empty grid runs nothing, and would leave its ids no range.
    stated.filter(|sizes| !sizes.contains(&0))
}

/// The workgroup size that a function states, in either dialect's way.
pub(crate) fn stated_size(m: &Module, function: Op) -> Option<[u32; 3]> {
    let abi = m.attr_as::<EntryPointAbi>(function, EntryPointAbi::NAME);
    abi.and_then(|abi| abi.workgroup_size)
        .or_else(|| three_sizes(m, function, "known_block_size"))
        .or_else(|| three_sizes(m, function, "gpu.known_block_size"))
}
