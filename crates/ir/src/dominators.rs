//! Immediate dominators, by Lengauer and Tarjan's algorithm with path compression.
//!
//! petgraph's iterative algorithm is quadratic in a long chain of blocks that each also branch to one exit.

use petgraph::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};

/// By node: its immediate dominator. `entry` has none, nor has a node that it does not reach.
pub(crate) fn immediate_dominators<N>(graph: &DiGraph<N, ()>, entry: NodeIndex) -> Vec<Option<NodeIndex>> {
    // From here on a node is its number in a depth-first preorder.
    let (mut numbers, mut nodes, mut parents) = (vec![None; graph.node_count()], Vec::new(), Vec::new());
    let mut pending = vec![(entry, 0)];
    while let Some((node, parent)) = pending.pop() {
        if numbers[node.index()].is_none() {
            numbers[node.index()] = Some(nodes.len());
            pending.extend(graph.neighbors(node).map(|next| (next, nodes.len())));
            nodes.push(node);
            parents.push(parent);
        }
    }

    let own = Vec::from_iter(0..nodes.len());
    let mut dominators = own.clone();
    let mut forest = Forest { semi: own.clone(), best: own, up: vec![None; nodes.len()], path: Vec::new() };
    let mut semidominated = vec![Vec::new(); nodes.len()];
    for node in (1..nodes.len()).rev() {
        for source in graph.neighbors_directed(nodes[node], Incoming).filter_map(|each| numbers[each.index()])
        {
            let best = forest.best_above(source);
            forest.semi[node] = forest.semi[node].min(forest.semi[best]);
        }
        semidominated[forest.semi[node]].push(node);
        let parent = parents[node];
        forest.up[node] = Some(parent);
        for below in semidominated[parent].drain(..) {
            let best = forest.best_above(below);
            dominators[below] = if forest.semi[best] < forest.semi[below] { best } else { parent };
        }
    }
    let mut found = vec![None; graph.node_count()];
    for node in 1..nodes.len() {
        if dominators[node] != forest.semi[node] {
            dominators[node] = dominators[dominators[node]];
        }
        found[nodes[node].index()] = Some(nodes[dominators[node]]);
    }
    found
}

/// The part of the search tree that has been processed. Each list is by node.
struct Forest {
    semi: Vec<usize>,
    /// Of the nodes from this one up to `up`, which is left out, the one with the least semidominator.
    best: Vec<usize>,
    up: Vec<Option<usize>>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    /// Of the nodes from `node` up to its root, which is left out, the one with the least semidominator.
    fn best_above(&mut self, node: usize) -> usize {
        let mut at = node;
        while let Some(up) = self.up[at].filter(|&up| self.up[up].is_some()) {
            self.path.push((at, up));
            at = up;
        }
        while let Some((at, up)) = self.path.pop() {
            if self.semi[self.best[up]] < self.semi[self.best[at]] {
                self.best[at] = self.best[up];
            }
            self.up[at] = self.up[up];
        }
        self.best[node]
    }
}

#[cfg(test)]
mod tests {
    use petgraph::algo::dominators::simple_fast;
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn it_agrees_with_the_iterative_algorithm() {
        let check = |edges: Vec<(u32, u32)>| {
            let (graph, entry) =
                (DiGraph::<(), ()>::from_edges(edges.iter().chain(&[(0, 1)])), NodeIndex::new(0));
            let reference = simple_fast(&graph, entry);
            let wanted: Vec<_> =
                graph.node_indices().map(|node| reference.immediate_dominator(node)).collect();
            prop_assert_eq!(immediate_dominators(&graph, entry), wanted);
            Ok(())
        };
        TestRunner::deterministic().run(&prop::collection::vec((0..14u32, 0..14u32), 10..40), check).unwrap();
    }
}
