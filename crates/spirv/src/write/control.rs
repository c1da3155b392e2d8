//! Writes regions and branches.
//!
//! A region's first block continues the block that its op is in, and what follows the op continues its last block.

use smallvec::SmallVec;
use spvlower_ir::{Attr, Block, Op, Region, Result, Value};

use super::section::Words;
use super::{Id, Writer, Written, writer_error};
use crate::Opcode;
use crate::grammar::{Instruction, Kind};
use crate::items::{self, elements};
use crate::ops::*;

/// SPIR-V's universal limits on the nesting of control flow, and on the cases of a switch.
const DEEPEST: usize = 1023;
const MOST_CASES: usize = 16_383;

/// What is known of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    label: Id,
    state: State,
    /// Its latest edge in the function's list of them.
    latest_edge: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unseen,
    /// A branch to it has been written.
    Reached,
    /// Its turn came before any branch to it.
    Waiting,
    Written,
}

/// A branch that gives a block its arguments.
pub(super) struct Edge<'m> {
    pub to: Block,
    pub from: Id,
    pub branch: Op,
    pub passed: &'m [Value],
}

impl<'m> Writer<'m> {
    fn label(&mut self, block: Block) -> Id {
        if self.body.places.at(block.index()).label == 0 {
            self.body.places.entry(block.index()).label = self.fresh();
        }
        self.body.places.at(block.index()).label
    }

    /// Writes the blocks of a function, a selection or a loop.
    ///
    /// A block must follow those that dominate it, and it does if it follows a branch to it. So a block whose turn
    /// comes too early waits for one.
    pub(super) fn region(&mut self, owner: Op, region: Region) -> Result<()> {
        let m = self.m;
        let Some(entry) = m.entry(region) else { return Ok(()) };
        let merge = m.last_block(region).filter(|_| !m.is::<Func>(owner));
        let others = || m.blocks(region).skip(1).filter(move |&block| Some(block) != merge);
        for block in m.blocks(region) {
            if let Some(label) = m.first_op(block).and_then(|op| m.cast::<Label>(op)) {
                self.body.numbered.insert(label.label(m), block);
            }
        }
        self.block(owner, entry)?;
        for block in others() {
            match &mut self.body.places.entry(block.index()).state {
                State::Reached => self.block_and_waiting(owner, block)?,
                state => *state = State::Waiting,
            }
        }
        for block in others() {
            if self.body.places.at(block.index()).state == State::Waiting {
                self.block_and_waiting(owner, block)?;
            }
        }
        merge.inspect(|&merge| self.start(merge));
        Ok(())
    }

    fn block_and_waiting(&mut self, owner: Op, block: Block) -> Result<()> {
        let m = self.m;
        let mut due = SmallVec::<[Block; 4]>::from_slice(&[block]);
        self.body.places.entry(block.index()).state = State::Written;
        while let Some(block) = due.pop() {
            self.start(block);
            self.block(owner, block)?;
            for &next in m.last_op(block).map_or(&[][..], |op| m.successors(op)).iter().rev() {
                if let state @ State::Waiting = &mut self.body.places.entry(next.index()).state {
                    *state = State::Written;
                    due.push(next);
                }
            }
        }
        Ok(())
    }

    fn start(&mut self, block: Block) {
        let label = self.label(block);
        self.open(label);
        if !self.m.args(block).is_empty() {
            self.body.phis.push((self.body.code.0.len(), block));
        }
    }

    fn block(&mut self, owner: Op, block: Block) -> Result<()> {
        let m = self.m;
        let is_header = m.is::<Loop>(owner) && m.prev_block(block) == m.body(owner);
        let mut heads =
            (is_header || (m.is::<Selection>(owner) && m.prev_block(block).is_none())).then_some(owner);
        // The block that a loop comes back to must be the one with its merge instruction.
        if is_header && !self.stays_whole(block) {
            let rest = self.fresh();
            self.merge(owner).map_err(|why| writer_error(m, owner, why))?;
            self.body.code.put(Opcode::Branch, &[rest]);
            self.open(rest);
            heads = None;
        }
        for op in m.ops(block) {
            if self.repeat_instruction(op).map_err(|why| writer_error(m, op, why))? || m.is::<Constant>(op) {
                continue;
            } else if m.is::<Selection>(op) || m.is::<Loop>(op) {
                self.construct(op)?;
                continue;
            }
            let written =
                if m.successors(op).is_empty() { self.simple_op(op) } else { self.branch(op, heads) };
            written.map_err(|why| writer_error(m, op, why))?;
        }
        Ok(())
    }

    /// Whether a loop's header is written as one block that ends in a branch which a merge instruction may precede.
    fn stays_whole(&self, header: Block) -> bool {
        let m = self.m;
        let splits = |op| m.is::<Selection>(op) || m.is::<Loop>(op) || m.is::<SelectionMerge>(op);
        m.last_op(header).is_some_and(|op| m.is::<Branch>(op) || m.is::<BranchConditional>(op))
            && !m.ops(header).any(splits)
    }

    fn construct(&mut self, op: Op) -> Result<()> {
        self.body.depth += 1;
        if self.body.depth > DEEPEST && self.options.target.is_some() {
            let why = format!("it is nested more than {DEEPEST} deep, which is SPIR-V's limit");
            return Err(writer_error(self.m, op, why));
        }
        // As from `mlir-translate`, a function that starts with a selection branches to its header.
        if self.m.is::<Selection>(op) && self.body.code.0.is_empty() {
            let header = self.fresh();
            self.body.code.put(Opcode::Branch, &[header]);
            self.open(header);
        }
        self.region(op, self.m.regions(op)[0])?;
        self.body.depth -= 1;
        Ok(())
    }

    /// Writes the merge instruction of a selection or a loop.
    fn merge(&mut self, construct: Op) -> Written {
        let m = self.m;
        let last = m.last_block(m.regions(construct)[0]).ok_or("it has no merge block")?;
        let merge = self.label(last);
        match m.cast::<Selection>(construct) {
            Some(selection) => {
                self.body.code.put(Opcode::SelectionMerge, &[merge, selection.selection_control(m).0.bits()]);
                Ok(())
            }
            None => {
                let latch = self.label(m.prev_block(last).ok_or("it has no continue block")?);
                self.loop_merge(construct, [merge, latch])
            }
        }
    }

    fn loop_merge(&mut self, op: Op, labels: [Id; 2]) -> Written {
        let m = self.m;
        let parameters: Option<Attr> = m.attr(op, "parameters");
        let list = parameters.iter().flat_map(|list| elements(m, list)).copied();
        let slots = &Instruction::core(Opcode::LoopMerge).slots()[labels.len()..];
        let control = items::of_list(m, slots, m.attr(op, "loop_control").into_iter().chain(list));
        let control = self.encode(&control.map_err(|why| format!("it {why}"))?)?;
        self.body.code.put_parts(Opcode::LoopMerge as u16, &[&labels, &control])
    }

    /// Writes a [`SelectionMerge`] or a [`LoopMerge`].
    pub(super) fn flat_merge(&mut self, op: Op) -> Written {
        let m = self.m;
        let mut label = |number| match self.body.numbered.get(&number) {
            Some(&block) if m.prev_block(block).is_some() => Ok(self.label(block)),
            _ => Err(format!("no block around it starts with the 'spirv.Label' {number}")),
        };
        if let Some(merge) = m.cast::<SelectionMerge>(op) {
            let operands = [label(merge.merge_block(m))?, merge.selection_control(m).0.bits()];
            self.need_enumerant(Kind::SelectionControl, operands[1])?;
            self.body.code.put(Opcode::SelectionMerge, &operands);
            Ok(())
        } else if let Some(merge) = m.cast::<LoopMerge>(op) {
            let labels = [label(merge.merge_block(m))?, label(merge.continue_target(m))?];
            self.loop_merge(op, labels)
        } else {
            Err("it is no instruction that a SPIR-V function can hold".into())
        }
    }

    /// `heads` is the construct whose merge instruction is due.
    fn branch(&mut self, op: Op, heads: Option<Op>) -> Written {
        let m = self.m;
        self.line(op)?;
        if let Some(construct) = heads.filter(|&construct| m.is::<Loop>(construct) || !m.is::<Branch>(op)) {
            self.merge(construct)?;
        }
        let mut detours = Vec::new();
        let mut labels = Words::new();
        for edge in m.edges(op) {
            labels.push(self.edge(op, edge, &mut detours));
        }
        if m.is::<Branch>(op) {
            self.body.code.put(Opcode::Branch, &[labels[0]]);
        } else if let Some(branch) = m.cast::<BranchConditional>(op) {
            let condition = self.value(branch.condition(m))?;
            let weights = branch.branch_weights(m).into_iter().flatten();
            labels.extend(weights.filter_map(|weight| Some(m.as_int(weight)? as u32)));
            self.body.code.put_parts(Opcode::BranchConditional as u16, &[&[condition], &labels])?;
        } else {
            self.switch(m.cast(op).ok_or("it is no instruction of SPIR-V")?, &labels)?;
        }
        for (from, to) in detours {
            self.open(from);
            self.body.code.put(Opcode::Branch, &[to]);
        }
        Ok(())
    }

    /// Records an edge, and returns the label to branch to.
    ///
    /// A phi has one value for each block, so a second edge with other arguments takes a detour through a new one.
    fn edge(&mut self, branch: Op, (to, passed): (Block, &'m [Value]), detours: &mut Vec<(Id, Id)>) -> Id {
        let label = self.label(to);
        let place = self.body.places.entry(to.index());
        if place.state == State::Unseen {
            place.state = State::Reached;
        }
        if self.m.args(to).is_empty() {
            return label;
        }
        let earlier = self.body.edges.get(place.latest_edge as usize);
        let (from, target) = match earlier.filter(|edge| edge.branch == branch && edge.to == to) {
            None => {
                place.latest_edge = self.body.edges.len() as u32;
                (self.body.label, label)
            }
            Some(edge) if edge.passed == passed => return label,
            Some(_) => {
                let detour = self.fresh();
                detours.push((detour, label));
                (detour, detour)
            }
        };
        self.body.edges.push(Edge { to, from, branch, passed });
        target
    }

    fn switch(&mut self, switch: Switch, labels: &[Id]) -> Written {
        let (m, selector) = (self.m, switch.selector(self.m));
        if labels.len() > MOST_CASES + 1 && self.options.target.is_some() {
            return Err(format!("it has {} cases, and SPIR-V's limit is {MOST_CASES}", labels.len() - 1));
        }
        let mut operands = Words::from_slice(&[self.value(selector)?, labels[0]]);
        self.need_arithmetic(m.type_of(selector))?;
        for (literal, &label) in switch.cases(m).into_iter().zip(&labels[1..]) {
            operands.extend(self.literal(m.type_of(selector), literal as u64));
            operands.push(label);
        }
        self.body.code.put_parts(Opcode::Switch as u16, &[&operands])
    }
}
