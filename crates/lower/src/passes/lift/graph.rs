//! The reachable blocks of a region, the edges between them, and how its loops nest.
//!
//! A loop is a strongly connected set of blocks. Its entries are those that a block outside branches to; an
//! irreducible loop has several. The loops inside it are what stays connected without the edges to its entries.

use std::ops::Range;

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use spvlower_dialects::{cf, ub};
use spvlower_ir::{Block, Module, Op, OpDef, Region, Result};

/// How many loops may nest. The innermost then takes over the back edges of all that it holds.
const LOOP_DEPTH: usize = 16;

pub(super) struct Graph {
    /// In reverse postorder, and then the exit: a block in no region, whose arguments are the region's results.
    pub nodes: Vec<Node>,
    pub loops: Vec<Loop>,
}

pub(super) struct Node {
    pub block: Block,
    /// For a condition, the true edge and then the false; for a switch, the default first. Equal edges are one.
    pub edges: Vec<Edge>,
    /// The source of each edge that comes here.
    pub sources: Vec<usize>,
    /// The innermost loop that holds it.
    pub within: Option<usize>,
    /// Whether it is an entry of that loop.
    pub is_entry: bool,
}

pub(super) struct Edge {
    pub target: usize,
    /// Which operands of the terminator it passes.
    pub operands: Range<usize>,
    /// The cases of a switch that take it.
    pub cases: Vec<i64>,
}

pub(super) struct Loop {
    pub within: Option<usize>,
    pub entries: Vec<usize>,
    pub incoming_edges: usize,
    pub outgoing_edges: usize,
    /// If it stands for loops inside it too, its blocks, whose values may then outlast an iteration.
    pub flattened: Vec<usize>,
}

impl Graph {
    /// Reads `region`, where the op `end` counts as a branch to `exit`.
    pub fn new(m: &Module, region: Region, exit: Block, end: &'static OpDef) -> Result<Self> {
        let mut blocks = reverse_postorder(m, region);
        blocks.push(exit);
        let numbers: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let mut nodes = Vec::with_capacity(blocks.len());
        for &block in &blocks {
            let edges = match m.last_op(block) {
                Some(op) if m.def(op) == end => {
                    vec![Edge {
                        target: numbers[&exit],
                        operands: 0..m.operands(op).len(),
                        cases: Vec::new(),
                    }]
                }
                Some(op) => edges(m, op, &numbers)?,
                None => Vec::new(),
            };
            nodes.push(Node { block, edges, sources: Vec::new(), within: None, is_entry: false });
        }
        for source in 0..nodes.len() {
            for index in 0..nodes[source].edges.len() {
                let target = nodes[source].edges[index].target;
                nodes[target].sources.push(source);
            }
        }
        let mut graph = Self { nodes, loops: Vec::new() };
        graph.find_loops(&Vec::from_iter(0..blocks.len()), None, 1);
        Ok(graph)
    }

    /// The node that stands for leaving the region.
    pub fn exit(&self) -> usize {
        self.nodes.len() - 1
    }

    /// Finds the loops among `members`, which are sorted and are those of the loop `within`.
    fn find_loops(&mut self, members: &[usize], within: Option<usize>, depth: usize) {
        let mut inner = DiGraph::<usize, ()>::new();
        members.iter().for_each(|&member| _ = inner.add_node(member));
        for (source, &member) in members.iter().enumerate() {
            let edges = self.nodes[member].edges.iter().filter(|edge| !self.nodes[edge.target].is_entry);
            for target in edges.filter_map(|edge| members.binary_search(&edge.target).ok()) {
                inner.add_edge(NodeIndex::new(source), NodeIndex::new(target), ());
            }
        }
        for component in kosaraju_scc(&inner) {
            if component.len() > 1 || inner.contains_edge(component[0], component[0]) {
                let mut members: Vec<usize> = component.into_iter().map(|node| inner[node]).collect();
                members.sort_unstable();
                let id = self.add_loop(&members, within, depth == LOOP_DEPTH);
                self.find_loops(&members, Some(id), depth + 1);
            }
        }
    }

    fn add_loop(&mut self, members: &[usize], within: Option<usize>, flattens: bool) -> usize {
        let id = self.loops.len();
        members.iter().for_each(|&member| self.nodes[member].within = Some(id));
        let mut new =
            Loop { within, entries: Vec::new(), incoming_edges: 0, outgoing_edges: 0, flattened: Vec::new() };
        for &member in members {
            let (node, is_outside) = (&self.nodes[member], |node: usize| self.nodes[node].within != Some(id));
            let incoming = node.sources.iter().filter(|&&source| is_outside(source)).count();
            new.incoming_edges += incoming;
            new.outgoing_edges += node.edges.iter().filter(|edge| is_outside(edge.target)).count();
            let heads_inner_loop =
                flattens && incoming == 0 && node.sources.iter().any(|&source| source >= member);
            if heads_inner_loop && new.flattened.is_empty() {
                new.flattened = members.to_vec();
            }
            if incoming > 0 || heads_inner_loop {
                self.nodes[member].is_entry = true;
                new.entries.push(member);
            }
        }
        self.loops.push(new);
        id
    }
}

fn reverse_postorder(m: &Module, region: Region) -> Vec<Block> {
    let mut graph = DiGraph::<Block, ()>::new();
    let nodes: FxHashMap<_, _> = m.blocks(region).map(|block| (block, graph.add_node(block))).collect();
    for block in m.blocks(region) {
        for successor in m.last_op(block).map_or(&[][..], |op| m.successors(op)) {
            graph.add_edge(nodes[&block], nodes[successor], ());
        }
    }
    let mut order: Vec<_> =
        DfsPostOrder::new(&graph, NodeIndex::new(0)).iter(&graph).map(|n| graph[n]).collect();
    order.reverse();
    order
}

fn edges(m: &Module, op: Op, numbers: &FxHashMap<Block, usize>) -> Result<Vec<Edge>> {
    let destinations: Vec<_> = if let Some(switch) = m.cast::<cf::Switch>(op) {
        let cases = switch.cases(m).map(|(case, block, arguments)| (Some(case), block, arguments));
        std::iter::once((None, switch.default_dest(m), switch.default_arguments(m))).chain(cases).collect()
    } else if m.is::<cf::Br>(op) || m.is::<cf::CondBr>(op) || m.is::<ub::Unreachable>(op) {
        m.edges(op).map(|(block, arguments)| (None, block, arguments)).collect()
    } else {
        return Err(m.error(op, "ends a block, but is no branch or return that can be structured"));
    };

    let mut edges = IndexMap::<_, Edge, FxBuildHasher>::default();
    let mut seen = FxHashSet::default();
    let mut next_operand = usize::from(!m.is::<cf::Br>(op));
    for (case, block, arguments) in destinations {
        let operands = next_operand..next_operand + arguments.len();
        next_operand = operands.end;
        if case.is_none_or(|case| seen.insert(case)) {
            let edge = Edge { target: numbers[&block], operands, cases: Vec::new() };
            edges.entry((block, arguments)).or_insert(edge).cases.extend(case);
        }
    }
    Ok(edges.into_values().collect())
}
