//! Deep copies of ops.

use rustc_hash::FxHashMap;

use crate::*;

/// What the values and blocks of an original are called in its copy.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Mapping {
    /// Makes copies use `new` where the original uses `old`.
    pub fn insert(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// What stands for `value`: itself unless it is mapped.
    pub fn get(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }
}

impl Module {
    /// Copies `op` and everything under it to `cursor`, and records the copied values in `mapping`.
    pub fn clone_op(&mut self, op: Op, cursor: Cursor, mapping: &mut Mapping) -> Op {
        let originals: Vec<Op> = self.walk(op).collect();
        let copy = self.clone_shell(op, mapping);
        for &inner in &originals[1..] {
            let inner_copy = self.clone_shell(inner, mapping);
            if let Some(block) = self.parent_block(inner).and_then(|block| mapping.blocks.get(&block)) {
                self.place(inner_copy, Cursor::End(*block));
            }
        }
        // Operands come last, because a use may stand before its definition.
        let mut next = Some(copy);
        for &original in &originals {
            let Some(inner_copy) = next else { break };
            let operands: Values = self.operands(original).iter().map(|&value| mapping.get(value)).collect();
            self.set_operands(inner_copy, &operands);
            next = self.walk_step(inner_copy, copy);
        }
        self.place(copy, cursor);
        copy
    }

    /// A copy of `op` with no operands, whose blocks are empty.
    fn clone_shell(&mut self, op: Op, mapping: &mut Mapping) -> Op {
        let types = self.types_of(self.results(op));
        let copy = self.create_op(self.def(op), self.loc(op), &[], &types, self.attrs_of(op));
        mapping.values.extend(self.results(op).iter().zip(self.results(copy)));
        if !self.successors(op).is_empty() {
            let mapped = |block| *mapping.blocks.get(block).unwrap_or(block);
            let successors: Vec<Block> = self.successors(op).iter().map(mapped).collect();
            self.set_successors(copy, &successors);
        }
        for index in 0..self.regions(op).len() {
            let region = self.add_region(copy);
            let mut next = self.entry(self.regions(op)[index]);
            while let Some(block) = next {
                let block_copy = self.add_block(region, &self.types_of(self.args(block)));
                mapping.blocks.insert(block, block_copy);
                mapping
                    .values
                    .extend(self.args(block).iter().copied().zip(self.args(block_copy).iter().copied()));
                next = self.next_block(block);
            }
        }
        copy
    }
}
