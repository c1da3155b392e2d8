//! Ids and sizes, which are built-in variables or, where the workgroup's size decides them, constants.

use spvlower_dialects::gpu::{self, Dimension};
use spvlower_ir::{Op, OpDef};
use spvlower_rewrite::Outcome;
use spvlower_spirv::{BuiltIn, Opcode, StorageClass, types};

use super::workgroup;
use crate::{Element, Emitter, Matcher, Num, NumType, Patterns};

/// A built-in variable, and what a module calls it.
#[derive(Clone, Copy)]
pub(super) struct Variable(BuiltIn, &'static str);

macro_rules! variables {
    ($($constant:ident = $built_in:ident;)*) => {$(
        pub(super) const $constant: Variable = Variable(BuiltIn::$built_in, stringify!($built_in));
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

type AlongAxis = for<'e> fn(Emitter<'e>, usize) -> Num<'e>;

pub(super) fn populate(patterns: &mut Patterns) {
    let along_axes: [(&OpDef, AlongAxis); 5] = [
        (gpu::ThreadId::DEF, thread_id),
        (gpu::BlockDim::DEF, block_dim),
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
        patterns.add_for(def, |_, _| Err("SPIR-V has no clusters of workgroups".into()));
    }
}

fn give_index(op: Op, m: Matcher<'_>, read: impl for<'e> FnOnce(Emitter<'e>) -> Num<'e>) -> Outcome {
    let result = m.result(op);
    m.emit(|e| e.set(result, [read(e).zext(e.index().width())]))
}

pub(super) fn thread_id(e: Emitter<'_>, axis: usize) -> Num<'_> {
    match workgroup::size(e) {
        Some(size) if size[axis] == 1 => e.constant(Element::I32, 0),
        _ => THREAD_ID.along(e, axis),
    }
}

fn block_dim(e: Emitter<'_>, axis: usize) -> Num<'_> {
    // Vulkan has no variable for it.
    if e.target().is_kernel() && workgroup::size(e).is_none() {
        return BLOCK_DIM.along(e, axis);
    }
    e.constant(Element::I32, workgroup::required_size(e)[axis])
}

impl Variable {
    /// A variable of subgroups, which is an `i32` on both APIs.
    pub fn scalar(self, e: Emitter<'_>) -> Num<'_> {
        self.load(e, Element::I32.into())
    }

    fn along(self, e: Emitter<'_>, axis: usize) -> Num<'_> {
        let is_size_t = e.target().is_kernel() && e.is_native(e.index());
        self.load(e, NumType::new(if is_size_t { e.index() } else { Element::I32 }, 3)).lane(axis)
    }

    fn load(self, e: Emitter<'_>, ty: NumType) -> Num<'_> {
        let (Self(built_in, name), value_type) = (self, e.value_type(ty));
        let key = e.rewrite(|rw| rw.scope()).map(|entry| (entry, built_in));
        let known = e.shared(|_, lowering| lowering.gpu.built_ins.get(&key?).copied());
        let value = known.unwrap_or_else(|| {
            let pointer = e.build(|b| types::pointer(b, value_type, StorageClass::Input));
            let value = e.at_function_start(|| {
                let variable = e.shared_variable(name, pointer, |m, new| new.set_built_in(m, built_in));
                e.value(Opcode::Load, value_type, &[variable])
            });
            e.shared(|_, lowering| lowering.gpu.built_ins.extend(key.map(|key| (key, value))));
            value
        });
        e.adopt(ty, &[value])
    }
}
