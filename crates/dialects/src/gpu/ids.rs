//! Where an invocation is in the grid, and how large the grid is.

use spvlower_ir::def::{EnumForm, IntRange, RangeQuery};
use spvlower_ir::{Op, enum_attr, op};

use crate::rules::INDEX;

enum_attr! {
    /// An axis of the grid.
    pub enum Dimension = "gpu.dim", EnumForm::Bracketed { X = 0 "x", Y = 1 "y", Z = 2 "z" }
}

macro_rules! along_an_axis {
    ($($(#[$doc:meta])* $view:ident = $name:literal, $least:literal [$($uniform:ident)?];)*) => {op! {$(
        $(#[$doc])*
        pub $view = $name {
            results: [result: One = INDEX],
            attrs: [dimension: Dimension],
            options: [upper_bound: isize],
            traits: [PURE, $($uniform)?],
            format: "$dimension (`upper_bound` $upper_bound^)? attr-dict",
            range: |op, query| range(op, query, $least),
        }
    )*}};
}

along_an_axis! {
    /// The invocation's position in its workgroup.
    ThreadId = "gpu.thread_id", 0 [];
    /// The workgroup's position in the grid.
    BlockId = "gpu.block_id", 0 [UNIFORM];
    /// The invocation's position in the grid.
    GlobalId = "gpu.global_id", 0 [];
    /// The number of invocations in a workgroup.
    BlockDim = "gpu.block_dim", 1 [UNIFORM];
    /// The number of workgroups in the grid.
    GridDim = "gpu.grid_dim", 1 [UNIFORM];
    /// The cluster's position in the grid.
    ClusterId = "gpu.cluster_id", 0 [UNIFORM];
    /// The workgroup's position in its cluster.
    ClusterBlockId = "gpu.cluster_block_id", 0 [UNIFORM];
    /// The number of clusters in the grid.
    ClusterDim = "gpu.cluster_dim", 1 [UNIFORM];
    /// The number of workgroups in a cluster.
    ClusterDimBlocks = "gpu.cluster_dim_blocks", 1 [UNIFORM];
}

macro_rules! of_subgroups {
    ($($(#[$doc:meta])* $view:ident = $name:literal, $least:literal [$($uniform:ident)?], $ending:literal;)*) => {op! {$(
        $(#[$doc])*
        pub $view = $name {
            results: [result: One = INDEX],
            options: [upper_bound: isize],
            traits: [PURE, $($uniform)?],
            format: concat!("(`upper_bound` $upper_bound^)? attr-dict", $ending),
            range: |op, query| range(op, query, $least),
        }
    )*}};
}

of_subgroups! {
    /// The invocation's position in its subgroup.
    LaneId = "gpu.lane_id", 0 [], "";
    /// The subgroup's position in its workgroup.
    SubgroupId = "gpu.subgroup_id", 0 [], " `:` type($result)";
    /// The number of invocations in a subgroup.
    SubgroupSize = "gpu.subgroup_size", 1 [], " `:` type($result)";
    /// The number of subgroups in a workgroup.
    NumSubgroups = "gpu.num_subgroups", 1 [UNIFORM], " `:` type($result)";
}

/// The range of an id, which counts from a `least` of 0, or of a size, whose `least` is 1. `upper_bound` bounds the size.
fn range(op: Op, query: &RangeQuery<'_>, least: i64) -> Option<IntRange> {
    let greatest = IntRange::any(query.width_of(query.value())).max;
    let stated = query.attr_as::<isize>(op, "upper_bound").filter(|&size| size > 0);
    Some(IntRange::new(least, stated.map_or(greatest, |size| size as i64 - 1 + least).min(greatest)))
}
