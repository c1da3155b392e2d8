//! Reading the structure of a module: ops, values, blocks and regions.

use std::iter::successors;

use crate::*;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueDef {
    /// It is a result of this op.
    Result(Op),
    /// It is an argument of this block.
    Argument(Block),
    /// It stands in for a value that is yet to be defined, or was removed from its block.
    Placeholder,
}

/// One operand of one op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The op.
    pub user: Op,
    /// The operand's position.
    pub index: usize,
}

/// Ops.
impl Module {
    /// What kind of op this is.
    #[inline]
    pub fn def(&self, op: Op) -> &'static OpDef {
        self.ops[op].def
    }

    /// The op's full name, as in `arith.addi`.
    pub fn op_name(&self, op: Op) -> &str {
        let stated = self.is_unknown(op).then(|| self.attr_as(op, builtin::NAME)).flatten();
        stated.map_or(self.def(op).name(), |name| self.str(name))
    }

    /// The typed view of `op`, if it is a `T`.
    #[inline]
    pub fn cast<T: OpView>(&self, op: Op) -> Option<T> {
        (self.def(op) == T::DEF).then(|| T::wrap(op))
    }

    /// Whether `op` is a `T`.
    #[inline]
    pub fn is<T: OpView>(&self, op: Op) -> bool {
        self.def(op) == T::DEF
    }

    /// Whether `op` has all of `traits`.
    #[inline]
    pub fn has(&self, op: Op, traits: Traits) -> bool {
        self.def(op).has(traits)
    }

    /// The op's location.
    #[inline]
    pub fn loc(&self, op: Op) -> Loc {
        self.ops[op].loc
    }

    /// All the operands of `op`.
    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        &self.operands[self.ops[op].operand_range()]
    }

    /// All the results of `op`.
    #[inline]
    pub fn results(&self, op: Op) -> ValueRange {
        self.ops[op].results
    }

    /// The first result of `op`. If it has none, the verifier reports whatever op is given this value.
    #[inline]
    pub fn result(&self, op: Op) -> Value {
        self.results(op).get(0).unwrap_or(Value::MISSING)
    }

    /// The regions of `op`.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        self.ops[op].nest.map_or(&[], |nest| &self.nests[nest].regions)
    }

    /// The blocks that `op` may branch to.
    #[inline]
    pub fn successors(&self, op: Op) -> &[Block] {
        self.ops[op].nest.map_or(&[], |nest| &self.nests[nest].successors)
    }

    /// Each block that `op` may branch to, with the values that it passes there. Those are its last operands.
    pub fn edges(&self, op: Op) -> impl Iterator<Item = (Block, &[Value])> {
        let (successors, operands) = (self.successors(op), self.operands(op));
        let count = move |index| self.def(op).passed_count.map_or(0, |count| count(op, self, index));
        let total = (0..successors.len()).map(count).fold(0, usize::saturating_add);
        let mut rest = &operands[operands.len().saturating_sub(total)..];
        let edge = move |(index, &block)| (block, rest.split_off(..count(index)).unwrap_or_default());
        successors.iter().enumerate().map(edge)
    }

    /// The entry block of the op's first region.
    pub fn body(&self, op: Op) -> Option<Block> {
        self.entry(*self.regions(op).first()?)
    }

    /// The block that holds `op`. The root has none, nor has a detached or erased op.
    #[inline]
    pub fn parent_block(&self, op: Op) -> Option<Block> {
        self.ops[op].block
    }

    /// The op whose region holds `op`.
    #[inline]
    pub fn parent(&self, op: Op) -> Option<Op> {
        self.block_owner(self.parent_block(op)?)
    }

    /// `op`, its parent, and so on outwards.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> + '_ {
        successors(Some(op), |&op| self.parent(op))
    }

    /// The op after `op` in its block.
    #[inline]
    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.ops[op].next
    }

    /// The op before `op` in its block.
    #[inline]
    pub fn prev_op(&self, op: Op) -> Option<Op> {
        self.ops[op].prev
    }

    /// `root` and every op under it, each before its children, in the order of the text.
    pub fn walk(&self, root: Op) -> impl Iterator<Item = Op> + '_ {
        successors(Some(root), move |&op| self.walk_step(op, root))
    }

    /// The op that follows `op` in [`walk`](Self::walk), for loops that change the module as they go.
    #[inline]
    pub fn walk_step(&self, op: Op, root: Op) -> Option<Op> {
        match &self.ops[op] {
            data if data.nest.is_none() && data.next.is_some() && op != root => data.next,
            _ => self.walk_into_or_past(op, root),
        }
    }

    #[inline(never)]
    fn walk_into_or_past(&self, op: Op, root: Op) -> Option<Op> {
        self.first_op_in(self.regions(op)).or_else(|| self.walk_past(op, root))
    }

    /// The op that follows `op` and everything under it in [`walk`](Self::walk).
    #[inline]
    pub fn walk_past(&self, mut op: Op, root: Op) -> Option<Op> {
        while op != root {
            if let Some(next) = self.next_op(op) {
                return Some(next);
            }
            let block = self.parent_block(op)?;
            let mut later_blocks = successors(self.next_block(block), |&block| self.next_block(block));
            if let Some(next) = later_blocks.find_map(|block| self.first_op(block)) {
                return Some(next);
            }
            let region = self.parent_region(block)?;
            op = self.region_owner(region)?;
            let siblings = self.regions(op);
            let position = self.region_position(siblings, region)?;
            if let Some(next) = self.first_op_in(&siblings[position + 1..]) {
                return Some(next);
            }
        }
        None
    }

    /// Regions are nearly always made in order, so a switch with thousands of them is not scanned for each.
    fn region_position(&self, siblings: &[Region], region: Region) -> Option<usize> {
        siblings.binary_search(&region).ok().or_else(|| siblings.iter().position(|&each| each == region))
    }

    #[inline]
    fn first_op_in(&self, regions: &[Region]) -> Option<Op> {
        regions.iter().find_map(|&region| self.blocks(region).find_map(|block| self.first_op(block)))
    }

    /// Whether removing `op` changes nothing, provided that its results are unused.
    pub fn is_removable(&self, op: Op) -> bool {
        let traits = self.def(op).traits;
        if traits.contains(Traits::TERMINATOR) {
            return false;
        } else if traits.contains(Traits::RECURSIVE) {
            let harmless = Traits::REMOVABLE | Traits::RECURSIVE;
            return self.walk(op).all(|inner| self.def(inner).traits.intersects(harmless));
        }
        traits.intersects(Traits::REMOVABLE)
    }
}

/// Values.
impl Module {
    /// The value's type.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.values.get(value).map_or(Type::NONE, |data| data.ty)
    }

    /// The types of `values`.
    pub fn types_of(&self, values: impl IntoIterator<Item = impl std::borrow::Borrow<Value>>) -> Types {
        values.into_iter().map(|value| self.type_of(*value.borrow())).collect()
    }

    /// Where `value` comes from.
    #[inline]
    pub fn value_def(&self, value: Value) -> ValueDef {
        self.values.get(value).map_or(ValueDef::Placeholder, |data| data.owner.unpack())
    }

    /// The op that `value` is a result of.
    #[inline]
    pub fn producer(&self, value: Value) -> Option<Op> {
        match self.value_def(value) {
            ValueDef::Result(op) => Some(op),
            _ => None,
        }
    }

    /// The op that `value` is a result of, if it is a `T`.
    #[inline]
    pub fn produced_by<T: OpView>(&self, value: Value) -> Option<T> {
        self.cast(self.producer(value)?)
    }

    /// The block that defines `value`.
    #[inline]
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.value_def(value) {
            ValueDef::Result(op) => self.parent_block(op),
            ValueDef::Argument(block) => Some(block),
            ValueDef::Placeholder => None,
        }
    }

    /// The `value` attribute of the [`CONSTANT`](Traits::CONSTANT) op that defines `value`.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Attr> {
        let entries = self.entries(self.attrs_of(self.values.get(value)?.owner.constant()?));
        entries.iter().find(|entry| entry.name == Name::VALUE).map(|entry| entry.value)
    }

    /// The number that `value` is, if it is a scalar integer constant.
    #[inline]
    pub fn constant_int(&self, value: Value) -> Option<i64> {
        self.as_int(self.constant(value)?)
    }

    /// Whether anything uses `value`.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.values[value].first_use.is_some()
    }

    /// The uses of `value`, latest first.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + '_ {
        successors(self.values[value].first_use, |&id| self.uses[id].next).map(|id| {
            let user = self.uses[id].user;
            Use { user, index: id.index() - self.ops[user].first_operand as usize }
        })
    }
}

/// Blocks and regions.
impl Module {
    /// The block's arguments.
    #[inline]
    pub fn args(&self, block: Block) -> &[Value] {
        &self.blocks[block].args
    }

    /// The block's ops in order.
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + '_ {
        successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// The block's first op.
    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first
    }

    /// The block's last op.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last
    }

    /// The block's last op, if that is a terminator.
    pub fn terminator(&self, block: Block) -> Option<Op> {
        self.last_op(block).filter(|&op| self.has(op, Traits::TERMINATOR))
    }

    /// The block after `block` in its region.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next
    }

    /// The block before `block` in its region.
    #[inline]
    pub fn prev_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].prev
    }

    /// The region that holds `block`.
    #[inline]
    pub fn parent_region(&self, block: Block) -> Option<Region> {
        self.blocks[block].region
    }

    /// The op whose region holds `block`.
    #[inline]
    pub fn block_owner(&self, block: Block) -> Option<Op> {
        self.region_owner(self.parent_region(block)?)
    }

    /// The region's blocks in order.
    pub fn blocks(&self, region: Region) -> impl Iterator<Item = Block> + '_ {
        successors(self.entry(region), |&block| self.next_block(block))
    }

    /// The region's first block.
    #[inline]
    pub fn entry(&self, region: Region) -> Option<Block> {
        self.regions[region].first
    }

    /// The region's last block.
    #[inline]
    pub fn last_block(&self, region: Region) -> Option<Block> {
        self.regions[region].last
    }

    /// Whether the region has two blocks or more.
    #[inline]
    pub fn has_many_blocks(&self, region: Region) -> bool {
        self.entry(region) != self.last_block(region)
    }

    /// Whether any region has two blocks or more, in the program or out of it.
    #[doc(hidden)]
    pub fn may_have_many_blocks(&self) -> bool {
        self.regions.iter().any(|region| region.first != region.last)
    }

    /// The op that holds `region`.
    #[inline]
    pub fn region_owner(&self, region: Region) -> Option<Op> {
        self.regions[region].op
    }
}
