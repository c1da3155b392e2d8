//! The call graph of a module, and what each function does, itself or through its calls.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeRef};
use rustc_hash::FxHashMap;
use spvlower_dialects::{func, gpu, memref};
use spvlower_ir::def::SymbolRef;
use spvlower_ir::{Extent, Module, Name, Op, OpDef, Result};

use super::{Fence, children, is_function, is_kernel};

/// Who calls whom in one module.
pub(crate) struct CallGraph {
    /// The functions in the order of the text, joined by the ops that name them.
    pub graph: DiGraph<Op, Op>,
    pub by_name: FxHashMap<Name, NodeIndex>,
    /// What the kernels reach, each function after all that it calls, unless it is recursive.
    pub callees_first: Vec<NodeIndex>,
}

impl CallGraph {
    /// The graph of the functions of `module`.
    pub fn new(m: &Module, module: Op) -> Self {
        Self::among(m, children(m, module))
    }

    /// The graph of those of `ops` that are functions.
    pub fn among(m: &Module, ops: impl Iterator<Item = Op>) -> Self {
        let (mut graph, mut by_name) = (DiGraph::new(), FxHashMap::default());
        for function in ops.filter(|&op| is_function(m, op) || is_kernel(m, op)) {
            let node = graph.add_node(function);
            by_name.extend(m.symbol_name(function).map(|name| (name, node)));
        }
        // A `gpu.func` kernel cannot be called, so a module of nothing else has no calls to look for.
        if graph.node_weights().any(|&op| m.is::<func::Func>(op) || !is_kernel(m, op)) {
            for caller in graph.node_indices() {
                for (op, name) in references(m, graph[caller]) {
                    by_name.get(&name).inspect(|&&callee| _ = graph.add_edge(caller, callee, op));
                }
            }
        }
        let (mut search, mut callees_first) = (DfsPostOrder::empty(&graph), Vec::new());
        for kernel in graph.node_indices().filter(|&node| is_kernel(m, graph[node])) {
            search.move_to(kernel);
            callees_first.extend(std::iter::from_fn(|| search.next(&graph)));
        }
        Self { graph, by_name, callees_first }
    }

    /// Refuses a cycle that a kernel reaches.
    pub fn check_recursion(&self, m: &Module) -> Result<()> {
        let mut is_finished = vec![false; self.graph.node_count()];
        for &node in &self.callees_first {
            if let Some(call) = self.graph.edges(node).find(|call| !is_finished[call.target().index()]) {
                let name =
                    m.symbol_name(self.graph[call.target()]).map_or("", |name| m.str(name)).escape_debug();
                let problem = format!("makes @{name} recursive, which SPIR-V forbids: rewrite it as a loop");
                return Err(m.error(*call.weight(), problem));
            }
            is_finished[node.index()] = true;
        }
        Ok(())
    }

    /// The functions that no kernel reaches.
    pub fn unreached(&self) -> Vec<Op> {
        let mut functions: Vec<_> = self.graph.node_weights().copied().map(Some).collect();
        self.callees_first.iter().for_each(|node| functions[node.index()] = None);
        functions.into_iter().flatten().collect()
    }

    /// By node, the summary of each function that a kernel reaches.
    pub fn summaries(&self, m: &Module) -> Vec<Summary> {
        let mut summaries = vec![Summary::default(); self.graph.node_count()];
        let is_matrix = |ty| gpu::MmaMatrix::of(m, ty).is_some();
        let is_little =
            |&function: &Op| m.parent(function).is_some_and(|module| m.extent(module) == Extent::Little);
        let may_have_matrices =
            self.graph.node_weights().next().is_some_and(is_little) || m.all_types().any(is_matrix);
        if !may_have_matrices && !m.may_have(Summary::OF_INTEREST) {
            return summaries;
        }
        for &node in &self.callees_first {
            let mut summary = Summary::default();
            for op in m.walk(self.graph[node]) {
                summary.has_matrices |=
                    may_have_matrices && m.results(op).iter().any(|each| is_matrix(m.type_of(each)));
                summary.add_op(m, op);
            }
            self.graph.neighbors(node).for_each(|callee| summary.add(summaries[callee.index()]));
            summaries[node.index()] = summary;
        }
        summaries
    }
}

/// The ops of `function` that name a symbol. One of a user's dialect may name a function too, for its pattern to call.
pub(crate) fn references(m: &Module, function: Op) -> impl Iterator<Item = (Op, Name)> {
    m.walk(function).skip(1).flat_map(move |op| {
        let names = m.entries(m.attrs_of(op)).iter().filter_map(|entry| m.read_attr(entry.value));
        names.map(move |SymbolRef(name)| (op, name))
    })
}

/// What a function asks of the kernel and the device that it runs in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    /// It can be compiled only inside its caller: it depends on the workgroup's size or on the launch's shared memory,
    /// or it allocates memory of a size that the caller may bound.
    pub needs_its_caller: bool,
    /// It has a barrier that orders accesses to buffers.
    pub fences_buffers: bool,
    /// It has an op in which the lanes of a subgroup may take part together.
    pub has_subgroup_ops: bool,
    pub has_matrices: bool,
    pub has_all_reduce: bool,
    /// It could tell how many invocations its workgroup has.
    pub sees_workgroup: bool,
    /// The most lanes of a subgroup that one of its ops spans, where that is a constant.
    pub lanes_spanned: u32,
}

impl Summary {
    const OF_INTEREST: &[&OpDef] = &[
        gpu::AllReduce::DEF,
        gpu::Barrier::DEF,
        gpu::BlockDim::DEF,
        gpu::DynamicSharedMemory::DEF,
        gpu::Rotate::DEF,
        gpu::Shuffle::DEF,
        gpu::SubgroupBroadcast::DEF,
        gpu::SubgroupReduce::DEF,
        gpu::ThreadId::DEF,
        gpu::LaneId::DEF,
        gpu::SubgroupId::DEF,
        gpu::NumSubgroups::DEF,
        memref::Alloc::DEF,
        memref::Alloca::DEF,
    ];

    fn add_op(&mut self, m: &Module, op: Op) {
        if !Self::OF_INTEREST.contains(&m.def(op)) {
            return;
        }
        let is_allocation = m.is::<memref::Alloc>(op) || m.is::<memref::Alloca>(op);
        let is_of_launch = m.is::<gpu::BlockDim>(op) || m.is::<gpu::DynamicSharedMemory>(op);

        let lanes = lanes_spanned(m, op);
        self.add(Self {
            needs_its_caller: is_of_launch
                || m.is::<gpu::AllReduce>(op)
                || (is_allocation && !m.operands(op).is_empty()),
            fences_buffers: Fence::of(m, op).is_some_and(|fence| fence.buffers),
            has_subgroup_ops: lanes.is_some() || m.is::<gpu::AllReduce>(op),
            has_matrices: false,
            has_all_reduce: m.is::<gpu::AllReduce>(op),
            sees_workgroup: !is_allocation
                && !m.is::<gpu::Barrier>(op)
                && !m.is::<gpu::DynamicSharedMemory>(op),
            lanes_spanned: lanes.unwrap_or(0).clamp(0, u32::MAX.into()) as u32,
        });
    }

    fn add(&mut self, other: Self) {
        self.needs_its_caller |= other.needs_its_caller;
        self.fences_buffers |= other.fences_buffers;
        self.has_subgroup_ops |= other.has_subgroup_ops;
        self.has_matrices |= other.has_matrices;
        self.has_all_reduce |= other.has_all_reduce;
        self.sees_workgroup |= other.sees_workgroup;
        self.lanes_spanned = self.lanes_spanned.max(other.lanes_spanned);
    }
}

/// For an op of subgroups, how many lanes it is known to span. That is 0 where any number will do.
pub(crate) fn lanes_spanned(m: &Module, op: Op) -> Option<i64> {
    if let Some(shuffle) = m.cast::<gpu::Shuffle>(op) {
        Some(m.constant_int(shuffle.width(m)).unwrap_or(0))
    } else if let Some(rotate) = m.cast::<gpu::Rotate>(op) {
        Some(rotate.width(m).into())
    } else if let Some(broadcast) = m.cast::<gpu::SubgroupBroadcast>(op) {
        Some(broadcast.lane(m).and_then(|lane| m.constant_int(lane)).map_or(0, |lane| lane + 1))
    } else {
        let reduce = m.cast::<gpu::SubgroupReduce>(op)?;
        Some(
            i64::from(reduce.cluster_size(m).unwrap_or(0)) * i64::from(reduce.cluster_stride(m).unwrap_or(1)),
        )
    }
}
