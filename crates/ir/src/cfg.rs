//! The control-flow graph of a region: order, predecessors and dominance.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use rustc_hash::FxHashMap;

use crate::dominators::immediate_dominators;
use crate::*;

/// A snapshot of the branches between the blocks of one region.
#[derive(Clone, Debug)]
pub struct Cfg {
    graph: DiGraph<Block, ()>,
    nodes: FxHashMap<Block, NodeIndex>,
    order: Vec<Block>,
    /// By node, for reachable ones: the immediate dominator, and the node's interval in the dominator tree.
    dominance: Vec<Option<Dominance>>,
}

#[derive(Clone, Copy, Debug)]
struct Dominance {
    parent: Option<Block>,
    enter: usize,
    leave: usize,
}

impl Cfg {
    /// Analyses `region`. Branches to blocks of other regions are ignored.
    pub fn new(m: &Module, region: Region) -> Self {
        let mut graph = DiGraph::new();
        let nodes: FxHashMap<_, _> = m.blocks(region).map(|block| (block, graph.add_node(block))).collect();
        for block in m.blocks(region) {
            let successors = m.last_op(block).map_or(&[][..], |op| m.successors(op));
            // Added last to first, so that the order puts a first successor before a second.
            for &to in successors.iter().rev().filter_map(|successor| nodes.get(successor)) {
                graph.add_edge(nodes[&block], to, ());
            }
        }
        let mut cfg = Self { dominance: vec![None; nodes.len()], graph, nodes, order: Vec::new() };
        if !cfg.nodes.is_empty() {
            cfg.analyse();
        }
        cfg
    }

    fn analyse(&mut self) {
        let (graph, entry) = (&self.graph, NodeIndex::new(0));
        let mut order: Vec<NodeIndex> = DfsPostOrder::new(graph, entry).iter(graph).collect();
        order.reverse();
        let dominators = immediate_dominators(graph, entry);

        // A dominator precedes what it dominates, so sizes add up backwards and intervals divide forwards.
        let mut sizes = vec![1; graph.node_count()];
        for &node in order.iter().rev() {
            if let Some(parent) = dominators[node.index()] {
                sizes[parent.index()] += sizes[node.index()];
            }
        }
        let mut next_free = vec![0; graph.node_count()];
        for &node in &order {
            let (parent, size) = (dominators[node.index()], sizes[node.index()]);
            let enter = parent.map_or(0, |parent| next_free[parent.index()]);
            if let Some(parent) = parent {
                next_free[parent.index()] += size;
            }
            next_free[node.index()] = enter + 1;
            let parent = parent.map(|parent| graph[parent]);
            self.dominance[node.index()] = Some(Dominance { parent, enter, leave: enter + size });
        }
        self.order = order.into_iter().map(|node| graph[node]).collect();
    }

    fn dominance(&self, block: Block) -> Option<Dominance> {
        self.dominance[self.nodes.get(&block)?.index()]
    }

    /// The reachable blocks in reverse postorder: each after all that dominate it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The reachable blocks in a preorder of the dominator tree: each is followed by all that it dominates.
    pub fn dominator_preorder(&self) -> Vec<Block> {
        let mut blocks = self.order.clone();
        blocks.sort_by_cached_key(|&block| self.dominance(block).map(|dominance| dominance.enter));
        blocks
    }

    /// Whether the entry block leads to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.dominance(block).is_some()
    }

    /// The blocks that branch to `block`, once for each edge, unreachable ones included.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let incoming = |&node| self.graph.neighbors_directed(node, petgraph::Incoming);
        self.nodes.get(&block).into_iter().flat_map(incoming).map(|node| self.graph[node])
    }

    /// The nearest other block that dominates `block`.
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.dominance(block)?.parent
    }

    /// Whether both are reachable and every path to `block` goes through `dominator`.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let both = self.dominance(dominator).zip(self.dominance(block));
        both.is_some_and(|(outer, inner)| (outer.enter..outer.leave).contains(&inner.enter))
    }
}
