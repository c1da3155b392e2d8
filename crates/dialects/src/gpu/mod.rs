//! The `gpu` dialect: kernels, what their invocations do together, and the host code that launches them.

mod barrier;
mod binary;
mod collective;
mod function;
mod host;
mod ids;
mod kernels;
mod launch;
mod matrix;

use spvlower_ir::def::EnumForm;
use spvlower_ir::{Dialect, enum_attr};

pub use barrier::Barrier;
pub use binary::*;
pub use collective::*;
pub use function::*;
pub use host::*;
pub use ids::*;
pub use launch::*;
pub use matrix::*;

/// The dialect.
pub static DIALECT: Dialect = Dialect::new(
    "gpu",
    &[
        ModuleOp::DEF,
        Func::DEF,
        Return::DEF,
        DynamicSharedMemory::DEF,
        Printf::DEF,
        ThreadId::DEF,
        BlockId::DEF,
        GlobalId::DEF,
        BlockDim::DEF,
        GridDim::DEF,
        ClusterId::DEF,
        ClusterBlockId::DEF,
        ClusterDim::DEF,
        ClusterDimBlocks::DEF,
        LaneId::DEF,
        SubgroupId::DEF,
        SubgroupSize::DEF,
        NumSubgroups::DEF,
        Barrier::DEF,
        Shuffle::DEF,
        Rotate::DEF,
        SubgroupBroadcast::DEF,
        SubgroupReduce::DEF,
        AllReduce::DEF,
        Yield::DEF,
        SubgroupMmaLoadMatrix::DEF,
        SubgroupMmaStoreMatrix::DEF,
        SubgroupMmaCompute::DEF,
        SubgroupMmaConstantMatrix::DEF,
        SubgroupMmaElementwise::DEF,
        SubgroupMmaExtractThreadLocal::DEF,
        SubgroupMmaInsertThreadLocal::DEF,
        Launch::DEF,
        Terminator::DEF,
        LaunchFunc::DEF,
        Alloc::DEF,
        Dealloc::DEF,
        Memcpy::DEF,
        Memset::DEF,
        Wait::DEF,
        HostRegister::DEF,
        HostUnregister::DEF,
        SetDefaultDevice::DEF,
        Binary::DEF,
    ],
)
.with_types(&[&ASYNC_TOKEN, &MMA_MATRIX])
.with_attrs(&[&OBJECT, &SELECT_OBJECT])
.with_kernels(kernels::MARKERS, kernels::is_kernel)
.with_enums(&[
    AddressSpace::DEF,
    barrier::BarrierScope::DEF,
    Dimension::DEF,
    ShuffleMode::DEF,
    BroadcastType::DEF,
    Reduction::DEF,
    MmaElementwise::DEF,
]);

enum_attr! {
    /// Who shares a memref's memory: the whole device, one workgroup, or one invocation.
    pub enum AddressSpace = "gpu.address_space", EnumForm::Dotted {
        Global = 1 "global", Workgroup = 2 "workgroup", Private = 3 "private",
    }
}
