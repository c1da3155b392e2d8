//! What counts as a kernel, for a parser that passes over the host code that it does not know.

use spvlower_ir::{Module, Op};

use super::{Func, Launch};

const ENTRY_POINT_ABI: &str = "spirv.entry_point_abi";

/// Text that has none of these words has no kernel.
pub(super) const MARKERS: &[&str] = &["gpu.launch", "gpu.module", "gpu.func", ENTRY_POINT_ABI];

pub(super) fn is_kernel(m: &Module, op: Op) -> bool {
    m.is::<Launch>(op)
        || m.cast::<Func>(op).is_some_and(|func| func.is_kernel(m))
        || m.attr(op, ENTRY_POINT_ABI).is_some()
}
