//! Decides where each block goes.
//!
//! Each list of steps is planned with the goals that control may be heading for. A goal can be placed once every
//! edge to it has been, in that list or under it. If it is the only goal it simply follows; otherwise the edges
//! raise a flag and the goal runs under a test of it. What a list cannot place it hands to the list around it.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::graph::Graph;

/// How deep choices may nest. Past it, blocks follow one another under their flags.
const CHOICE_DEPTH: usize = 24;

/// Where an edge leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    Node(usize),
    /// A loop, from outside.
    Enter(usize),
    /// The next iteration of a loop.
    Repeat(usize),
}

pub(super) enum Step {
    /// The ops of a node, but for its terminator.
    Run(usize),
    /// Passes the arguments of one of a node's edges, and raises the flag of its goal.
    Jump {
        node: usize,
        edge: usize,
        goal: Goal,
    },
    /// The terminator of a node, with steps for each edge.
    Choose {
        node: usize,
        arms: Vec<Vec<Step>>,
    },
    /// Steps that run if the flag of a goal is raised.
    Guard(Goal, Vec<Step>),
    Loop(Repetition),
}

/// The two regions of an `scf.while`.
pub(super) struct Repetition {
    pub id: usize,
    pub before: Vec<Step>,
    /// The edge that stays in the loop, if its entry alone decides that. If not, the flag of [`Goal::Repeat`] does.
    pub staying_edge: Option<usize>,
    pub after: Vec<Step>,
}

pub(super) struct Plan {
    pub steps: Vec<Step>,
    /// The goals whose flags are read.
    pub tested: Vec<Goal>,
}

impl Plan {
    pub fn new(graph: &Graph) -> Self {
        let mut planner = Planner { graph, is_open: vec![false; graph.loops.len()], tested: Vec::new() };
        let mut list = List::new(None, 0);
        list.start_at(Goal::Node(0));
        planner.place_all(&mut list);
        Self { steps: list.steps, tested: planner.tested }
    }
}

/// A list of steps that is being planned.
struct List {
    steps: Vec<Step>,
    /// The goals that are not placed, each with the number of its edges that are.
    goals: IndexMap<Goal, usize, FxBuildHasher>,
    ready: VecDeque<Goal>,
    within: Option<usize>,
    depth: usize,
}

impl List {
    fn new(within: Option<usize>, depth: usize) -> Self {
        Self { steps: Vec::new(), goals: IndexMap::default(), ready: VecDeque::new(), within, depth }
    }

    fn nested(&self) -> Self {
        Self::new(self.within, self.depth + 1)
    }

    fn start_at(&mut self, goal: Goal) {
        self.goals.insert(goal, 0);
        self.ready.push_back(goal);
    }
}

struct Planner<'g> {
    graph: &'g Graph,
    /// By loop: whether its body is being planned.
    is_open: Vec<bool>,
    tested: Vec<Goal>,
}

impl Planner<'_> {
    fn place_all(&mut self, list: &mut List) {
        while let Some(goal) = list.ready.pop_front() {
            list.goals.swap_remove(&goal);
            if list.goals.is_empty() {
                self.place(goal, list);
            } else {
                let mut guarded = list.nested();
                self.place(goal, &mut guarded);
                let steps = self.finish(guarded, list);
                list.steps.push(Step::Guard(goal, steps));
                self.tested.push(goal);
            }
        }
    }

    /// Places what `inner` has room for, hands its other goals to `outer`, and returns its steps.
    fn finish(&mut self, mut inner: List, outer: &mut List) -> Vec<Step> {
        if inner.depth < CHOICE_DEPTH {
            self.place_all(&mut inner);
        }
        inner.goals.into_iter().for_each(|(goal, edges)| self.arrive(goal, edges, outer));
        inner.steps
    }

    fn place(&mut self, goal: Goal, list: &mut List) {
        match goal {
            Goal::Node(node) => self.place_node(node, list),
            Goal::Enter(id) | Goal::Repeat(id) => self.place_loop(id, list),
        }
    }

    fn place_node(&mut self, node: usize, list: &mut List) {
        list.steps.push(Step::Run(node));
        match self.graph.nodes[node].edges.len() {
            0 => {}
            1 => self.jump(node, 0, list),
            count => {
                let arm = |edge| {
                    let mut arm = list.nested();
                    self.jump(node, edge, &mut arm);
                    self.finish(arm, list)
                };
                let arms = (0..count).map(arm).collect();
                list.steps.push(Step::Choose { node, arms });
            }
        }
    }

    fn place_loop(&mut self, id: usize, list: &mut List) {
        self.is_open[id] = true;
        let entries = &self.graph.loops[id].entries;
        let mut body = List::new(Some(id), list.depth + 1);
        let staying_edge = self.staying_edge(id);
        let mut before = Vec::new();
        if staying_edge.is_some() {
            // Both edges can pass their arguments at once, since they have different targets.
            body.steps.push(Step::Run(entries[0]));
            (0..2).for_each(|edge| self.jump(entries[0], edge, &mut body));
            before = std::mem::take(&mut body.steps);
        } else {
            entries.iter().for_each(|&entry| body.start_at(Goal::Node(entry)));
            self.tested.push(Goal::Repeat(id));
        }
        let leaving = staying_edge.and_then(|edge| body.goals.swap_remove_index(1 - edge));
        self.place_all(&mut body);
        self.is_open[id] = false;

        body.goals.swap_remove(&Goal::Repeat(id));
        body.goals.into_iter().chain(leaving).for_each(|(goal, edges)| self.arrive(goal, edges, list));
        let (before, after) =
            if staying_edge.is_some() { (before, body.steps) } else { (body.steps, before) };
        list.steps.push(Step::Loop(Repetition { id, before, staying_edge, after }));
    }

    /// For a loop that only a condition in its one entry leaves, the other edge of that condition.
    fn staying_edge(&self, id: usize) -> Option<usize> {
        let (nodes, repeated) = (&self.graph.nodes, &self.graph.loops[id]);
        let &[entry] = &repeated.entries[..] else { return None };
        let [first, second] = &nodes[entry].edges[..] else { return None };
        let stays = |target: usize| {
            std::iter::successors(nodes[target].within, |&inner| self.graph.loops[inner].within)
                .any(|each| each == id)
        };
        let is_condition = second.cases.is_empty();
        let leaves_here = repeated.outgoing_edges == 1 && stays(first.target) != stays(second.target);
        (is_condition && leaves_here).then(|| usize::from(stays(second.target)))
    }

    fn jump(&mut self, node: usize, edge: usize, list: &mut List) {
        let target = self.graph.nodes[node].edges[edge].target;
        let goal = match self.graph.nodes[target].within.filter(|_| self.graph.nodes[target].is_entry) {
            Some(id) if self.is_open[id] => Goal::Repeat(id),
            Some(id) => Goal::Enter(id),
            None => Goal::Node(target),
        };
        list.steps.push(Step::Jump { node, edge, goal });
        self.arrive(goal, 1, list);
    }

    /// Counts `edges` more edges to `goal` as placed in `list`.
    fn arrive(&self, goal: Goal, edges: usize, list: &mut List) {
        let count = list.goals.entry(goal).or_default();
        *count += edges;
        let (total, within) = match goal {
            Goal::Node(node) if node != self.graph.exit() => {
                (self.graph.nodes[node].sources.len(), self.graph.nodes[node].within)
            }
            Goal::Enter(id) => (self.graph.loops[id].incoming_edges, self.graph.loops[id].within),
            _ => return,
        };
        if *count == total && within == list.within {
            list.ready.push_back(goal);
        }
    }
}
