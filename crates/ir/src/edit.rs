//! Changing the structure of a module. Every method keeps the lists of ops, blocks and uses consistent;
//! whether the result is a valid program is the verifier's question.

use crate::id::UseId;
use crate::module::{BlockData, Nest, OpData, Owner, RegionData, UseData, ValueData};
use crate::*;

/// Editing ops.
impl Module {
    /// Makes an op that is in no block yet. A [`Builder`] also places it.
    #[inline(always)] // Callers with one result then have no loop.
    pub fn create_op(
        &mut self,
        def: &'static OpDef,
        loc: Loc,
        operands: &[Value],
        result_types: &[Type],
        attrs: Attrs,
    ) -> Op {
        self.create_op_at(None, def, loc, operands, result_types, attrs)
    }

    /// [`create_op`](Self::create_op), and puts the op at `cursor` if there is one.
    #[inline(always)]
    pub(crate) fn create_op_at(
        &mut self,
        cursor: Option<Cursor>,
        def: &'static OpDef,
        loc: Loc,
        operands: &[Value],
        result_types: &[Type],
        attrs: Attrs,
    ) -> Op {
        let op = self.ops.next_id();
        *self.kinds_made.entry(def.index()) = true;
        let results = ValueRange { start: self.values.len() as u32, len: result_types.len() as u32 };
        for &ty in result_types {
            self.values.push(ValueData { ty, owner: Owner::op(op, def), first_use: None });
        }
        let (first_operand, operand_count) = (self.push_operands(op, operands), operands.len() as u32);
        let (block, prev, next) = cursor.map_or((None, None, None), |cursor| self.link_to(op, cursor));
        self.ops.push(OpData {
            def,
            attrs,
            loc,
            block,
            prev,
            next,
            first_operand,
            operand_count,
            results,
            nest: None,
        });
        op
    }

    /// Puts `op` at `cursor`, taking it from where it was.
    #[inline]
    pub fn place(&mut self, op: Op, cursor: Cursor) {
        if cursor == Cursor::Before(op) {
            return;
        }
        self.detach(op);
        self.attach(op, cursor);
    }

    /// Puts `op`, which is in no block, at `cursor`.
    #[inline(always)] // Most callers know the kind of cursor.
    pub(crate) fn attach(&mut self, op: Op, cursor: Cursor) {
        let links = self.link_to(op, cursor);
        let data = &mut self.ops[op];
        (data.block, data.prev, data.next) = links;
    }

    /// Makes what is around `cursor` lead to `op`, and returns the block and the neighbours that `op` is to have.
    #[inline(always)]
    fn link_to(&mut self, op: Op, cursor: Cursor) -> (Option<Block>, Option<Op>, Option<Op>) {
        let (block, prev, next) = match cursor {
            Cursor::End(block) => (block, self.blocks[block].last.replace(op), None),
            Cursor::Before(next) => {
                let data = &mut self.ops[next];
                let Some(block) = data.block else { return (None, None, None) };
                (block, data.prev.replace(op), Some(next))
            }
        };
        match prev {
            Some(prev) => self.ops[prev].next = Some(op),
            None => self.blocks[block].first = Some(op),
        }
        (Some(block), prev, next)
    }

    /// Takes `op` out of its block, keeping its operands and regions.
    #[inline]
    pub fn detach(&mut self, op: Op) {
        let data = &mut self.ops[op];
        if let Some(block) = data.block.take() {
            let (prev, next) = (data.prev.take(), data.next.take());
            self.link_ops(block, prev, next);
        }
    }

    #[inline]
    fn link_ops(&mut self, block: Block, prev: Option<Op>, next: Option<Op>) {
        match prev {
            Some(prev) => self.ops[prev].next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.ops[next].prev = prev,
            None => self.blocks[block].last = prev,
        }
    }

    /// Removes `op` and everything under it. The ops under it still name their blocks, but have no operands.
    #[inline]
    pub fn erase(&mut self, op: Op) {
        self.drop_operands(op);
        if self.ops[op].nest.is_some() {
            self.drop_operands_under(op);
        }
        self.detach(op);
    }

    fn drop_operands_under(&mut self, op: Op) {
        let mut next = self.walk_step(op, op);
        while let Some(inner) = next {
            self.drop_operands(inner);
            next = self.walk_step(inner, op);
        }
    }

    /// Replaces the results of `op` by `values`, and erases it.
    pub fn replace_op(&mut self, op: Op, values: &[Value]) {
        for (result, &value) in self.results(op).iter().zip(values) {
            self.replace_uses(result, value);
        }
        self.erase(op);
    }

    /// Changes the location of `op`.
    pub fn set_loc(&mut self, op: Op, loc: Loc) {
        self.ops[op].loc = loc;
    }

    /// Changes the blocks that `op` may branch to.
    pub fn set_successors(&mut self, op: Op, successors: &[Block]) {
        self.nest_mut(op).successors = successors.into();
    }

    fn nest_mut(&mut self, op: Op) -> &mut Nest {
        let nest = *self.ops[op].nest.get_or_insert_with(|| self.nests.push(Nest::default()));
        &mut self.nests[nest]
    }
}

/// Editing values and their uses.
impl Module {
    /// A value with no definition, to be used now and replaced when the real one is known.
    pub fn placeholder(&mut self, ty: Type) -> Value {
        self.values.push(ValueData { ty, owner: Owner::NOBODY, first_use: None })
    }

    /// Changes the type of `value` in place.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    /// Changes one operand of `op`.
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        if let Some(slot) = self.ops[op].operand_range().nth(index) {
            self.redirect(UseId::at(slot), value);
        }
    }

    /// Changes all the operands of `op`, and perhaps their number.
    pub fn set_operands(&mut self, op: Op, operands: &[Value]) {
        self.drop_operands(op);
        let first = self.push_operands(op, operands);
        let data = &mut self.ops[op];
        (data.first_operand, data.operand_count) = (first, operands.len() as u32);
    }

    /// Makes every user of `old` use `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old != new {
            while let Some(id) = self.values[old].first_use {
                self.redirect(id, new);
            }
        }
    }

    /// Makes `placeholder` the one result of `op`, in place of one that nothing uses. Unlike
    /// [`replace_uses`](Self::replace_uses), this visits no user.
    #[doc(hidden)]
    pub fn define_placeholder(&mut self, placeholder: Value, op: Op) {
        let own = self.result(op);
        debug_assert!(self.value_def(placeholder) == ValueDef::Placeholder && !self.is_used(own));
        let owner = std::mem::replace(&mut self.values[own].owner, Owner::NOBODY);
        (self.values[placeholder].ty, self.values[placeholder].owner) = (self.type_of(own), owner);
        self.ops[op].results = ValueRange { start: placeholder.index() as u32, len: 1 };
    }

    #[inline(always)]
    fn push_operands(&mut self, user: Op, operands: &[Value]) -> u32 {
        let first = self.operands.len() as u32;
        for &value in operands {
            let id = self.uses.next_id();
            let (value, next) = match self.values.get_mut(value) {
                Some(data) => (value, data.first_use.replace(id)),
                None => (self.stand_in_for_foreign(id), None),
            };
            self.operands.push(value);
            self.uses.push(UseData { user, prev: None, next });
            if let Some(next) = next {
                self.uses[next].prev = Some(id);
            }
        }
        first
    }

    /// What an op gets in place of a value that this module has not made. The verifier reports it.
    #[cold]
    fn stand_in_for_foreign(&mut self, only_use: UseId) -> Value {
        self.values.push(ValueData { ty: Type::NONE, owner: Owner::NOBODY, first_use: Some(only_use) })
    }

    #[inline(always)]
    fn drop_operands(&mut self, op: Op) {
        let data = &mut self.ops[op];
        let slots = data.operand_range();
        data.operand_count = 0;
        slots.for_each(|slot| self.unlink_use(UseId::at(slot)));
    }

    fn redirect(&mut self, id: UseId, value: Value) {
        self.unlink_use(id);
        self.operands[id.index()] = value;
        self.link_use(id, value);
    }

    #[inline]
    fn link_use(&mut self, id: UseId, value: Value) {
        let next = self.values[value].first_use.replace(id);
        let data = &mut self.uses[id];
        (data.prev, data.next) = (None, next);
        if let Some(next) = next {
            self.uses[next].prev = Some(id);
        }
    }

    #[inline(always)]
    fn unlink_use(&mut self, id: UseId) {
        let UseData { prev, next, .. } = self.uses[id];
        match prev {
            Some(prev) => self.uses[prev].next = next,
            None => self.values[self.operands[id.index()]].first_use = next,
        }
        if let Some(next) = next {
            self.uses[next].prev = prev;
        }
    }
}

/// Editing blocks and regions.
impl Module {
    /// Makes an empty region that belongs to no op yet.
    pub fn create_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// Makes `region`, which belongs to no op, the last region of `op`.
    pub fn attach_region(&mut self, op: Op, region: Region) {
        self.regions[region].op = Some(op);
        self.nest_mut(op).regions.push(region);
    }

    /// Gives `op` one more region, empty.
    pub fn add_region(&mut self, op: Op) -> Region {
        let region = self.create_region();
        self.attach_region(op, region);
        region
    }

    /// Makes an empty block that is in no region yet.
    pub fn create_block(&mut self, arg_types: &[Type]) -> Block {
        let block = self.blocks.push(BlockData::default());
        for &ty in arg_types {
            self.add_arg(block, ty);
        }
        block
    }

    /// Makes an empty block at the end of `region`.
    pub fn add_block(&mut self, region: Region, arg_types: &[Type]) -> Block {
        let block = self.create_block(arg_types);
        self.place_block(block, region, None);
        block
    }

    /// Puts `block` into `region`, before the block `next` or else at the end, taking it from where it was.
    pub fn place_block(&mut self, block: Block, region: Region, next: Option<Block>) {
        if next == Some(block) {
            return;
        }
        self.detach_block(block);
        let prev = next.map_or(self.last_block(region), |next| self.prev_block(next));
        self.blocks[block].region = Some(region);
        self.link_blocks(region, prev, Some(block));
        self.link_blocks(region, Some(block), next);
    }

    /// Takes `block` out of its region, keeping its ops.
    pub fn detach_block(&mut self, block: Block) {
        let data = &mut self.blocks[block];
        if let Some(region) = data.region.take() {
            let (prev, next) = (data.prev.take(), data.next.take());
            self.link_blocks(region, prev, next);
        }
    }

    fn link_blocks(&mut self, region: Region, prev: Option<Block>, next: Option<Block>) {
        match prev {
            Some(prev) => self.blocks[prev].next = next,
            None => self.regions[region].first = next,
        }
        match next {
            Some(next) => self.blocks[next].prev = prev,
            None => self.regions[region].last = prev,
        }
    }

    /// Removes `block` and erases its ops.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(op) = self.last_op(block) {
            self.erase(op);
        }
        self.detach_block(block);
    }

    /// Moves all the blocks of `from` to the end of `to`, another region.
    pub fn move_blocks(&mut self, from: Region, to: Region) {
        while let Some(block) = self.entry(from).filter(|_| from != to) {
            self.place_block(block, to, None);
        }
    }

    /// Moves `first` and all the ops after it in its block to `cursor`, which is in another block.
    pub fn move_ops(&mut self, first: Op, cursor: Cursor) {
        let Some(from) = self.parent_block(first) else { return self.place(first, cursor) };
        let Some(to) = cursor.block(self).filter(|&to| to != from) else { return };
        let (before, last) = (cursor.previous(self), self.last_op(from));
        let after = before.map_or(self.first_op(to), |before| self.next_op(before));
        self.link_ops(from, self.prev_op(first), None);
        let mut next = Some(first);
        while let Some(op) = next {
            let data = &mut self.ops[op];
            (data.block, next) = (Some(to), data.next);
        }
        self.link_ops(to, before, Some(first));
        self.link_ops(to, last, after);
    }

    /// Gives `block` one more argument.
    pub fn add_arg(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push(ValueData { ty, owner: Owner::block(block), first_use: None });
        self.blocks[block].args.push(value);
        value
    }

    /// Removes the arguments of `block` for which `keep`, given the position, says no. They become placeholders.
    pub fn retain_args(&mut self, block: Block, mut keep: impl FnMut(usize) -> bool) {
        let mut positions = 0..;
        self.blocks[block].args.retain(|&mut arg| {
            let kept = positions.next().is_some_and(&mut keep);
            if !kept {
                self.values[arg].owner = Owner::NOBODY;
            }
            kept
        });
    }
}
