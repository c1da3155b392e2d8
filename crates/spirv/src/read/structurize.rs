//! Lifts the constructs of a function into regions.
//!
//! A construct is lifted if it is entered only at its header and left only for its own merge block, or by leaving the
//! function. Any other stays flat, with ops for its merge instruction and labels.
//!
//! Headers are taken from last to first, so inner constructs are done before outer ones. A lifted construct and its
//! merge block then count as one node, a chain. A chain's blocks are joined only when it is complete, since joining them
//! earlier would move the ops at its end once for each link.

use smallvec::SmallVec;
use spvlower_ir::{
    Attr, Block, Builder, Cursor, Loc, Module, Op, OpState, Params, Region, Use, Value, Values,
};

use crate::grammar::Kind;
use crate::ops::{Branch, Label, Loop, LoopMerge, Merge, Selection, SelectionMerge};
use crate::{Case, SelectionControl};

/// A merge instruction. Blocks are given by their numbers.
pub(super) struct Construct {
    pub merge: usize,
    /// The continue target of a loop.
    pub latch: Option<usize>,
    /// Its control as a word, and as an attribute.
    pub mask: u32,
    pub control: Attr,
    pub parameters: Params,
    pub loc: Loc,
}

/// A block of the binary, or the chain that starts with it.
pub(super) struct Node {
    pub block: Block,
    /// Those of the chain's last block.
    pub successors: SmallVec<[u32; 2]>,
    /// Its merge instruction, until that is lifted.
    pub construct: Option<Box<Construct>>,
    /// The next block of its chain, and the last.
    next: Option<usize>,
    last: Option<usize>,
    /// How many edges lead here, and where the first comes from.
    edges: usize,
    first_predecessor: usize,
    /// How many other blocks name it in a merge instruction that is not lifted.
    mentions: usize,
    is_reachable: bool,
    /// Whether it is in a region, or follows another block of its chain.
    is_taken: bool,
    /// How deeply the regions of its chain nest.
    depth: usize,
    /// One more than the header of the latest search that found it, and the edges and mentions which that search met.
    found_by: usize,
    met: (usize, usize),
}

impl Node {
    pub fn new(block: Block) -> Self {
        Node {
            block,
            successors: SmallVec::new(),
            construct: None,
            next: None,
            last: None,
            edges: 0,
            first_predecessor: 0,
            mentions: 0,
            is_reachable: false,
            is_taken: false,
            depth: 0,
            found_by: 0,
            met: (0, 0),
        }
    }
}

impl Construct {
    /// The blocks that it names, but for its own header.
    fn mentioned(&self, header: usize) -> impl Iterator<Item = usize> + use<> {
        [Some(self.merge), self.latch].into_iter().flatten().filter(move |&node| node != header)
    }
}

/// `nesting_limit` is that of the module, or 0 to lift nothing.
#[inline(never)]
pub(super) fn run(m: &mut Module, nodes: &mut [Node], nesting_limit: usize) {
    /// The module, a `builtin.module` around it and the function take a level each, and text needs some for types.
    const RESERVED_LEVELS: usize = 16;
    /// A search that fails is repeated by each construct around it. This bounds the work for each edge.
    const SEARCHES: usize = 64;
    if nodes.iter().all(|node| node.construct.is_none()) {
        return;
    }
    let budget = SEARCHES * nodes.iter().map(|node| 1 + node.successors.len()).sum::<usize>();
    let mut lifter = Lifter { m, nodes, budget, deepest: nesting_limit.saturating_sub(RESERVED_LEVELS) };
    lifter.count_edges();
    for header in (0..lifter.nodes.len()).rev() {
        if let Some(members) = lifter.members(header) {
            lifter.lift(header, &members);
        }
    }
    lifter.finish();
}

struct Lifter<'a> {
    m: &'a mut Module,
    nodes: &'a mut [Node],
    budget: usize,
    deepest: usize,
}

impl Lifter<'_> {
    fn count_edges(&mut self) {
        let nodes = &mut *self.nodes;
        for from in (0..nodes.len()).rev() {
            for to in nodes[from].successors.clone() {
                let to = &mut nodes[to as usize];
                (to.edges, to.first_predecessor) = (to.edges + 1, from);
            }
            let mentioned = nodes[from].construct.as_ref().map(|construct| construct.mentioned(from));
            mentioned.into_iter().flatten().for_each(|named| nodes[named].mentions += 1);
        }
        let mut due = vec![0];
        while let Some(node) = due.pop() {
            if !std::mem::replace(&mut nodes[node].is_reachable, true) {
                due.extend(nodes[node].successors.iter().map(|&next| next as usize));
            }
        }
    }

    fn last(&self, node: usize) -> usize {
        self.nodes[node].last.unwrap_or(node)
    }

    /// The chains between `header` and its merge block, in order, if they can be a region.
    fn members(&mut self, header: usize) -> Option<Vec<usize>> {
        let construct = self.nodes[header].construct.as_deref()?;
        let (merge, latch) = (construct.merge, construct.latch);
        let kind = if latch.is_some() { Kind::LoopControl } else { Kind::SelectionControl };
        let branches = self.nodes[header].successors.len();
        let is_plain_jump =
            self.m.last_op(self.nodes[header].block).is_some_and(|op| self.m.is::<Branch>(op));
        if !kind.is_in_mlir(construct.mask) || branches == 0 || (is_plain_jump && latch.is_none()) {
            return None;
        }
        if self.deepest == 0 || !self.nodes[header].is_reachable || !self.can_follow(header, merge) {
            return None;
        }
        let mut members = self.search(header, merge)?;
        let is_closed = |&node: &usize| {
            let node = &self.nodes[node];
            node.met == (node.edges, node.mentions) && !node.is_taken
        };
        let is_shallow = members.iter().all(|&node| self.nodes[node].depth < self.deepest);
        if !is_shallow || !members.iter().chain([&merge]).all(is_closed) {
            return None;
        }
        members.sort_unstable_by_key(|&node| (Some(node) == latch, node));
        let goes_back =
            |node: usize| self.nodes[node].successors.iter().filter(|&&to| to as usize == header).count();
        let has_one_way_back = match latch {
            None => self.nodes[header].met.0 == 0,
            Some(latch) => {
                let is_alone = latch == header || self.nodes[latch].mentions == 1;
                self.nodes[header].met.0 == 1 && goes_back(latch) == 1 && is_alone
            }
        };
        (has_one_way_back && self.nodes[header].met.1 == 0).then_some(members)
    }

    /// Whether the ops of `merge` can follow those of `header` in one block.
    fn can_follow(&self, header: usize, merge: usize) -> bool {
        let node = &self.nodes[merge];
        // After a region, code that could not run seems able to, which must not change what dominates what.
        let is_harmless = node.is_reachable || node.successors.is_empty();
        let is_flat_loop = node.construct.as_ref().is_some_and(|own| own.latch.is_some());
        merge > header && node.mentions == 1 && is_harmless && !is_flat_loop
    }

    /// What `header` leads to without passing `merge`. Gives up at a block that belongs to a construct around it.
    fn search(&mut self, header: usize, merge: usize) -> Option<Vec<usize>> {
        let stamp = header + 1;
        for end in [header, merge] {
            (self.nodes[end].found_by, self.nodes[end].met) = (stamp, (0, 0));
        }
        let (mut found, mut visited) = (vec![header], 0);
        while let Some(&from) = found.get(visited) {
            visited += 1;
            // A header is met before the blocks that it names.
            let last = self.last(from);
            let mentioned = self.nodes[last].construct.as_ref().map(|construct| construct.mentioned(last));
            let mentioned = mentioned.into_iter().flatten().map(|to| (to, true));
            let successors = self.nodes[from].successors.clone();
            self.budget = self.budget.checked_sub(1 + successors.len())?;
            for (to, is_mention) in mentioned.chain(successors.into_iter().map(|to| (to as usize, false))) {
                let node = &mut self.nodes[to];
                if node.found_by != stamp {
                    if to < header || (!is_mention && node.mentions > 0) {
                        return None;
                    }
                    (node.found_by, node.met) = (stamp, (0, 0));
                    found.push(to);
                }
                *(if is_mention { &mut node.met.1 } else { &mut node.met.0 }) += 1;
            }
        }
        found.swap_remove(0);
        Some(found)
    }

    fn lift(&mut self, header: usize, members: &[usize]) {
        let Some(construct) = self.nodes[header].construct.take() else { return };
        construct.mentioned(header).for_each(|named| self.nodes[named].mentions -= 1);
        let region = self.m.create_region();
        let entry = self.m.add_block(region, &[]);
        let block = self.nodes[header].block;
        let loop_header = match construct.latch {
            Some(_) => Some(self.split_header(header, region)),
            None => {
                self.m.last_op(block).inspect(|&branch| self.m.place(branch, Cursor::End(entry)));
                None
            }
        };
        for &member in members {
            self.join(member);
            self.nodes[member].is_taken = true;
            self.m.place_block(self.nodes[member].block, region, None);
        }
        if let Some((latch, loop_header)) = construct.latch.zip(loop_header) {
            let latch = if latch == header { None } else { Some(self.nodes[latch].block) };
            self.close_loop(region, [block, loop_header], latch, construct.loc);
            self.enter_loop(header, entry, loop_header, construct.loc);
        }

        // The merge block stays in the region with its arguments, and its ops follow the region.
        let (merge, rest) = (self.nodes[construct.merge].block, self.m.create_block(&[]));
        self.move_all(merge, rest);
        self.nodes[construct.merge].block = rest;
        self.m.place_block(merge, region, None);
        self.wrap(&construct, region, [block, merge]);

        let inner = members.iter().map(|&member| self.nodes[member].depth).max().unwrap_or(0);
        self.nodes[header].depth = inner + 1;
        self.link(header, construct.merge);
        if self.nodes[header].is_taken {
            self.link(self.nodes[header].first_predecessor, header);
        }
    }

    fn move_all(&mut self, from: Block, to: Block) {
        self.m.first_op(from).inspect(|&first| self.m.move_ops(first, Cursor::End(to)));
    }

    /// Makes the chain `next` the rest of the chain `node`.
    fn link(&mut self, node: usize, next: usize) {
        self.nodes[next].is_taken = true;
        self.nodes[node].successors = std::mem::take(&mut self.nodes[next].successors);
        self.nodes[node].depth = self.nodes[node].depth.max(self.nodes[next].depth);
        (self.nodes[node].next, self.nodes[node].last) = (Some(next), Some(self.last(next)));
    }

    /// Moves the ops of a whole chain into its first block.
    fn join(&mut self, node: usize) {
        let (first, mut next) = (self.nodes[node].block, self.nodes[node].next.take());
        while let Some(link) = next {
            self.move_all(self.nodes[link].block, first);
            self.m.detach_block(self.nodes[link].block);
            next = self.nodes[link].next.take();
            self.nodes[link].block = first;
        }
    }

    /// Moves the ops of a loop's header to a new block in `region`. The old one is left to hold the loop.
    fn split_header(&mut self, header: usize, region: Region) -> Block {
        let (m, old) = (&mut *self.m, self.nodes[header].block);
        let new = m.add_block(region, &m.types_of(m.args(old)));
        for index in 0..m.args(old).len() {
            m.replace_uses(m.args(old)[index], m.args(new)[index]);
        }
        self.move_all(old, new);
        self.nodes[header].edges -= 1;
        new
    }

    /// Leads the back edge to the new header. A loop of one block gets a continue block that only passes it on.
    fn close_loop(&mut self, region: Region, [old, new]: [Block; 2], latch: Option<Block>, loc: Loc) {
        let m = &mut *self.m;
        let Some(branch) = m.last_op(latch.unwrap_or(new)) else { return };
        let mut target = new;
        if latch.is_none() {
            target = m.add_block(region, &m.types_of(m.args(new)));
            let passed = Values::from_slice(m.args(target));
            Branch::build(&mut Builder::new(m, Cursor::End(target), loc), &passed, new);
        }
        let successors: Vec<_> =
            m.successors(branch).iter().map(|&to| if to == old { target } else { to }).collect();
        m.set_successors(branch, &successors);
    }

    /// Fills the entry of a loop. If one plain branch is the only way in, it becomes that entry's.
    fn enter_loop(&mut self, header: usize, entry: Block, loop_header: Block, loc: Loc) {
        let (m, node) = (&mut *self.m, &self.nodes[header]);
        let before = &self.nodes[node.first_predecessor];
        let is_only_way = node.edges == 1 && node.mentions == 0 && node.first_predecessor < header;
        match m
            .last_op(before.block)
            .filter(|&op| is_only_way && before.construct.is_none() && m.is::<Branch>(op))
        {
            Some(branch) => {
                m.place(branch, Cursor::End(entry));
                m.set_successors(branch, &[loop_header]);
                self.nodes[header].is_taken = true;
            }
            None => {
                let passed = Values::from_slice(m.args(node.block));
                Branch::build(&mut Builder::new(m, Cursor::End(entry), loc), &passed, loop_header);
            }
        }
    }

    /// Ends `block` with the op that holds `region`. Its results are the values inside that are used outside.
    fn wrap(&mut self, construct: &Construct, region: Region, [block, merge]: [Block; 2]) {
        let m = &mut *self.m;
        let (mut escaping, mut outside) = (Values::new(), Vec::<(usize, Use)>::new());
        for inner in m.blocks(region) {
            let results = m.ops(inner).flat_map(|op| m.results(op));
            for value in m.args(inner).iter().copied().chain(results) {
                let before = outside.len();
                outside.extend(uses_outside(m, value, inner, region).map(|found| (escaping.len(), found)));
                escaping.extend((outside.len() > before).then_some(value));
            }
        }
        Merge::build(&mut Builder::new(m, Cursor::End(merge), construct.loc), &escaping);
        let (def, control) = match construct.latch {
            Some(_) => (Loop::DEF, "loop_control"),
            None => (Selection::DEF, "selection_control"),
        };
        let mut state = OpState::new(def);
        state.add_results("results", &m.types_of(&escaping));
        state.set_attr(m, control, construct.control);
        state.add_region(region);
        let op = Builder::new(m, Cursor::End(block), construct.loc).finish(state);
        set_parameters(m, op, &construct.parameters);
        for (position, Use { user, index }) in outside {
            m.results(op).get(position).inspect(|&result| m.set_operand(user, index, result));
        }
    }

    /// Joins the chains that are in no region, and makes the ops for the constructs that stay flat.
    fn finish(&mut self) {
        for node in 0..self.nodes.len() {
            if !self.nodes[node].is_taken {
                self.join(node);
            }
        }
        let m = &mut *self.m;
        for (number, node) in (0..).zip(self.nodes.iter()) {
            let is_own_latch =
                node.construct.as_ref().is_some_and(|own| own.latch == Some(number) || own.merge == number);
            if let Some(first) = m.first_op(node.block).filter(|_| node.mentions > 0 || is_own_latch) {
                Label::build(&mut Builder::before(m, first), number as u32);
            }
            let Some((construct, branch)) = node.construct.as_ref().zip(m.last_op(node.block)) else {
                continue;
            };
            let (b, merge) =
                (&mut Builder::new(m, Cursor::Before(branch), construct.loc), construct.merge as u32);
            let op = match construct.latch {
                Some(latch) => LoopMerge::build(b, merge, latch as u32, construct.control).op(),
                None => {
                    SelectionMerge::build(b, merge, Case(SelectionControl::from_bits_retain(construct.mask)))
                        .op()
                }
            };
            set_parameters(m, op, &construct.parameters);
        }
    }
}

fn set_parameters(m: &mut Module, op: Op, parameters: &Params) {
    if !parameters.is_empty() {
        m.set_attr(op, "parameters", parameters.clone());
    }
}

/// The uses outside `region` of a value that `block` defines.
fn uses_outside(m: &Module, value: Value, block: Block, region: Region) -> impl Iterator<Item = Use> {
    m.uses(value).filter(move |found| {
        let mut around = m.ancestors(found.user).filter_map(|op| m.parent_block(op));
        !around.any(|own| own == block || m.parent_region(own) == Some(region))
    })
}
