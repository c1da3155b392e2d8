//! The walk that checks nesting, terminators, branches and dominance.

use std::num::NonZeroU32;

use super::{check_fields, ends_unknown_op};

use crate::memo::{Key, Memo};
use crate::*;

/// Returns the ops that have checks of their own to run, without those that are like an earlier one if `skips_alike`.
pub(super) fn check(m: &Module, skips_alike: bool) -> Result<Vec<Op>> {
    let mut walk = Walk::new(m, skips_alike);
    walk.op(m.root())?;
    Ok(walk.with_own_checks)
}

/// As [`check`], for the root itself and for `ops`, which stand in its only block and use no value of it.
pub(super) fn check_part(m: &Module, ops: &[Op]) -> Result<Vec<Op>> {
    let (mut walk, root) = (Walk::new(m, true), m.root());
    walk.check_op(root).map_err(|message| m.error(root, message))?;
    if let (&[region], Some(body)) = (m.regions(root), m.body(root)) {
        walk.open_region(root, region, body);
    }
    ops.iter().try_for_each(|&op| walk.op(op))?;
    Ok(walk.with_own_checks)
}

struct Walk<'m> {
    m: &'m Module,
    /// The regions around the current op, outermost first.
    open: Vec<OpenRegion>,
    /// By region: its position in `open`, if it is there.
    level_of: Vec<u32>,
    /// By value: its block, once the walk has left its definition behind.
    passed_in: Vec<Option<Block>>,
    /// By block: the horizon under which it dominates the walk, if it is the entry or current block of an open region.
    shown_to: Vec<Option<NonZeroU32>>,
    with_own_checks: Vec<Op>,
    /// The ops whose fields were found sound.
    seen: Memo<()>,
}

struct OpenRegion {
    region: Region,
    /// The block that the walk is in.
    block: Block,
    /// Absent if there is one block.
    dominance: Option<Dominance>,
    /// Whether any order of definitions and uses will do.
    is_graph: bool,
    /// The outermost level whose values may be used here.
    horizon: usize,
}

#[inline]
fn has_own_checks(def: &OpDef) -> bool {
    def.verify.is_some() || def.passed_count.is_some() || def.has(Traits::SYMBOL)
}

impl<'m> Walk<'m> {
    fn new(m: &'m Module, skips_alike: bool) -> Self {
        Walk {
            m,
            open: Vec::new(),
            level_of: vec![0; m.regions.len()],
            passed_in: vec![None; m.value_bound()],
            shown_to: vec![None; m.block_bound()],
            with_own_checks: Vec::with_capacity(128),
            seen: if skips_alike { Memo::new(m) } else { Memo::default() },
        }
    }

    fn op(&mut self, op: Op) -> Result<()> {
        let m = self.m;
        self.check_op(op).map_err(|message| m.error(op, message))?;
        for &region in m.regions(op) {
            self.region(op, region)?;
        }
        Ok(())
    }

    /// Whether `op` uses only values that are plainly in sight, and nothing else about it is new. Most ops are so.
    #[inline]
    fn is_routine(&self, op: Op, horizon: Option<NonZeroU32>) -> bool {
        let is_in_sight = |value: &Value| {
            self.passed_in[value.index()].is_some_and(|block| self.shown_to[block.index()] == horizon)
        };
        let (m, def) = (self.m, self.m.def(op));
        let is_checked_by_key = def.has(Traits::BY_TYPES) || !has_own_checks(def);
        let stands_alone = m.ops[op].nest.is_none() && !def.has(Traits::TERMINATOR) && def.parents.is_empty();
        (is_checked_by_key && stands_alone)
            && m.operands(op).iter().all(is_in_sight)
            && Key::of(m, op).is_some_and(|key| self.seen.get(&key).is_some())
    }

    #[inline(never)] // Keeps the frames of the recursion small.
    fn check_op(&mut self, op: Op) -> Verdict {
        let (m, def) = (self.m, self.m.def(op));
        for (index, &value) in m.operands(op).iter().enumerate() {
            self.check_use(value)
                .map_err(|problem| format!("has an operand, number {index}, that {problem}"))?;
        }
        let key = Key::of(m, op);
        let is_new = key.is_none_or(|key| self.seen.get(&key).is_none());
        if is_new {
            check_fields(m, op)?;
            key.inspect(|&key| self.seen.insert(key, ()));
        }
        if def.has(Traits::TERMINATOR) || !m.successors(op).is_empty() {
            self.check_terminator(op)?;
        }
        if !def.parents.is_empty()
            && !m.parent(op).is_some_and(|parent| def.parents.contains(&m.op_name(parent)))
            && !ends_unknown_op(m, op)
        {
            return Err(format!("must be directly inside '{}'", def.parents.join("' or '")));
        }
        if !m.regions(op).is_empty() {
            self.check_regions(op)?;
        }
        // What a branch passes must suit its successors, which are no part of the key.
        if has_own_checks(def) && (is_new || !def.has(Traits::BY_TYPES) || !m.successors(op).is_empty()) {
            self.with_own_checks.push(op);
        }
        Ok(())
    }

    fn check_terminator(&self, op: Op) -> Verdict {
        let m = self.m;
        if m.next_op(op).is_some() {
            return Err("must be the last op of its block".into());
        }
        let region = self.open.last().map(|open| open.region);
        for &successor in m.successors(op) {
            if m.parent_region(successor) != region {
                return Err("branches to a block of another region".into());
            } else if m.prev_block(successor).is_none() {
                return Err("branches to an entry block".into());
            }
        }
        Ok(())
    }

    fn check_regions(&self, op: Op) -> Verdict {
        let (m, def) = (self.m, self.m.def(op));
        if self.open.len() >= m.nesting_limit() {
            return Err(format!("is nested more than {} deep, which is the limit", m.nesting_limit()));
        }
        for &region in m.regions(op) {
            if def.has(Traits::SINGLE_BLOCK) && m.has_many_blocks(region) {
                return Err("may have only one block in a region".into());
            }
            for block in m.blocks(region).filter(|_| !def.has(Traits::NO_TERMINATOR)) {
                let last = m.last_op(block);
                let may_end = |last| m.has(last, Traits::TERMINATOR) || m.is_unknown(last);
                match def.terminator {
                    Some(wanted) if last.is_none_or(|last| m.def(last) != wanted) => {
                        return Err(format!("needs its blocks to end with '{}'", wanted.name()));
                    }
                    None if !last.is_some_and(may_end) => return Err("has a block with no terminator".into()),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn check_use(&self, value: Value) -> Result<(), &'static str> {
        const NOT_DOMINATED: &str = "is not defined before this use on every path";
        let m = self.m;
        let passed_in = self.passed_in[value.index()];
        let block = passed_in
            .or_else(|| m.defining_block(value))
            .ok_or("is no longer defined, or never was in this module")?;
        let region = m.parent_region(block).ok_or("is no longer defined")?;
        let level = self.level_of[region.index()] as usize;
        let open = self.open.get(level).filter(|open| open.region == region).ok_or(NOT_DOMINATED)?;
        if self.open.last().is_some_and(|innermost| level < innermost.horizon) {
            return Err("comes from outside its function or module");
        }
        let dominates = match &open.dominance {
            Some(dominance) if block != open.block => dominance.holds(block, open.block),
            _ => passed_in.is_some(),
        };
        if dominates || open.is_graph { Ok(()) } else { Err(NOT_DOMINATED) }
    }

    fn region(&mut self, owner: Op, region: Region) -> Result<()> {
        let m = self.m;
        let Some(entry) = m.entry(region) else { return Ok(()) };
        let level = self.open.len();
        self.open_region(owner, region, entry);
        let horizon = NonZeroU32::new(self.open[level].horizon as u32 + 1);
        for block in m.blocks(region) {
            (self.open[level].block, self.shown_to[block.index()]) = (block, horizon);
            m.args(block).iter().for_each(|argument| self.passed_in[argument.index()] = Some(block));
            for op in m.ops(block) {
                if !self.is_routine(op, horizon) {
                    self.op(op)?;
                }
                m.results(op).iter().for_each(|result| self.passed_in[result.index()] = Some(block));
            }
            self.shown_to[block.index()] = horizon.filter(|_| block == entry);
        }
        self.shown_to[entry.index()] = None;
        self.open.truncate(level);
        Ok(())
    }

    #[inline(never)]
    fn open_region(&mut self, owner: Op, region: Region, block: Block) {
        let (m, level) = (self.m, self.open.len());
        let inherited = self.open.last().map_or(0, |outer| outer.horizon);
        self.level_of[region.index()] = level as u32;
        self.open.push(OpenRegion {
            region,
            block,
            dominance: m.has_many_blocks(region).then(|| Dominance::new(m, region)),
            is_graph: m.has(owner, Traits::GRAPH),
            horizon: if m.has(owner, Traits::ISOLATED) { level } else { inherited },
        });
    }
}
