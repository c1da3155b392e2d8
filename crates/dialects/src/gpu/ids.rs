//! Where an invocation is in the grid, and how large the grid is.

use spvlower_ir::def::EnumForm;
use spvlower_ir::{enum_attr, op};

use crate::rules::INDEX;

enum_attr! {
    /// An axis of the grid.
    pub enum Dimension = "gpu.dim", EnumForm::Bracketed { X = 0 "x", Y = 1 "y", Z = 2 "z" }
}

macro_rules! along_an_axis {
    ($($(#[$doc:meta])* $view:ident = $name:literal;)*) => {op! {$(
        $(#[$doc])*
        pub $view = $name {
            results: [result: One = INDEX],
            attrs: [dimension: Dimension],
            options: [upper_bound: isize],
            traits: [PURE],
            format: "$dimension (`upper_bound` $upper_bound^)? attr-dict",
        }
    )*}};
}

along_an_axis! {
    /// The invocation's position in its workgroup.
    ThreadId = "gpu.thread_id";
    /// The workgroup's position in the grid.
    BlockId = "gpu.block_id";
    /// The invocation's position in the grid.
    GlobalId = "gpu.global_id";
    /// The number of invocations in a workgroup.
    BlockDim = "gpu.block_dim";
    /// The number of workgroups in the grid.
    GridDim = "gpu.grid_dim";
    /// The cluster's position in the grid.
    ClusterId = "gpu.cluster_id";
    /// The workgroup's position in its cluster.
    ClusterBlockId = "gpu.cluster_block_id";
    /// The number of clusters in the grid.
    ClusterDim = "gpu.cluster_dim";
    /// The number of workgroups in a cluster.
    ClusterDimBlocks = "gpu.cluster_dim_blocks";
}

macro_rules! of_subgroups {
    ($($(#[$doc:meta])* $view:ident = $name:literal, $ending:literal;)*) => {op! {$(
        $(#[$doc])*
        pub $view = $name {
            results: [result: One = INDEX],
            options: [upper_bound: isize],
            traits: [PURE],
            format: concat!("(`upper_bound` $upper_bound^)? attr-dict", $ending),
        }
    )*}};
}

of_subgroups! {
    /// The invocation's position in its subgroup.
    LaneId = "gpu.lane_id", "";
    /// The subgroup's position in its workgroup.
    SubgroupId = "gpu.subgroup_id", " `:` type($result)";
    /// The number of invocations in a subgroup.
    SubgroupSize = "gpu.subgroup_size", " `:` type($result)";
    /// The number of subgroups in a workgroup.
    NumSubgroups = "gpu.num_subgroups", " `:` type($result)";
}
