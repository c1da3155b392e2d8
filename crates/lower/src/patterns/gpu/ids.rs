//! Ids and sizes, which are built-in variables or, where the workgroup's size decides them, constants.

use spvlower_dialects::gpu::{self, Dimension};
use spvlower_ir::{Op, OpDef};
use spvlower_rewrite::Outcome;

use crate::emit::*;

type AlongAxis = for<'e> fn(Emitter<'e>, usize) -> Num<'e>;

pub(super) fn populate(patterns: &mut Patterns) {
    let along_axes: [(&OpDef, AlongAxis); 5] = [
        (gpu::ThreadId::DEF, |e, axis| e.thread_id(axis)),
        (gpu::BlockDim::DEF, |e, axis| e.block_dim(axis)),
        (gpu::BlockId::DEF, |e, axis| BLOCK_ID.along(e, axis)),
        (gpu::GlobalId::DEF, |e, axis| GLOBAL_ID.along(e, axis)),
        (gpu::GridDim::DEF, |e, axis| GRID_DIM.along(e, axis)),
    ];
    for (def, read) in along_axes {
        patterns.add_for(def, move |op, m| {
            let axis: Dimension = m.attr_as(op, "dimension").ok_or("it has no dimension")?;
            give_index(op, m, |e| read(e, axis as usize))
        });
    }
    for (def, variable) in [
        (gpu::LaneId::DEF, LANE_ID),
        (gpu::SubgroupId::DEF, SUBGROUP_ID),
        (gpu::SubgroupSize::DEF, SUBGROUP_SIZE),
        (gpu::NumSubgroups::DEF, SUBGROUP_COUNT),
    ] {
        patterns.add_for(def, move |op, m| give_index(op, m, |e| variable.scalar(e)));
    }
    for def in
        [gpu::ClusterId::DEF, gpu::ClusterBlockId::DEF, gpu::ClusterDim::DEF, gpu::ClusterDimBlocks::DEF]
    {
        patterns.refuse(def, "SPIR-V has no clusters of workgroups");
    }
}

fn give_index(op: Op, m: Matcher<'_>, read: impl for<'e> FnOnce(Emitter<'e>) -> Num<'e>) -> Outcome {
    let result = m.result(op);
    m.emit(|e| e.set(result, [read(e).zext(e.index().width())]))
}
